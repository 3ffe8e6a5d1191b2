// Keep the controls, the pictures and the address in step with the set-up.

import { columnLists, laneFields, liftFields, scheduleFields, setButtons, toolButtons } from "linsep/controls.js";
import { html, replace } from "linsep/dom.js";
import { Editor, ERASE } from "linsep/editor.js";
import { canUndo, flush, onTravel, remember } from "linsep/history.js";
import { Lane } from "linsep/lane.js";
import { Mistakes } from "linsep/mistakes.js";
import { Replay } from "linsep/replay.js";
import { absentTable, addressOf, axesOf, leftOut, menu, readAddress } from "linsep/setup.js";
import { Trainer } from "linsep/trainer.js";
import { Transport } from "linsep/transport.js";

const part = (id) => document.getElementById(id);

let setup;
let opening = true; // the page opens at the start of a run; after an edit it shows the result

const board = {
  tool: 0,
  get points() {
    return setup.points;
  },
  setPoints(points, amends) {
    const fits = points.length <= menu.mostPoints;
    if (fits) change({ points }, amends);
    else part("waiting").textContent = `The playground holds up to ${menu.mostPoints} points.`;
    return fits;
  },
};
const transport = new Transport();
const trainer = new Trainer(showAnswer, showWaiting);
const lanes = [0, 1].map(() => {
  const lane = new Lane(transport);
  lane.fields = html("div", { class: "fields" });
  lane.card = html("section", { class: "card" }, lane.fields, lane.element);
  lane.editor = new Editor(lane.plane, board);
  lane.mistakes = new Mistakes();
  lane.arithmetic.element.after(lane.mistakes.element);
  lane.onShow = (frame) => lane.mistakes.show(frame && (lane.replay.steps?.epoch[frame - 1] ?? Infinity));
  return lane;
});

/** A change that `amends` the last one, as a drag's moves do, is undone together with it. */
function change(changed, amends = false) {
  apply(changed);
  remember(addressOf(setup), amends);
  part("absent").textContent = "";
  part("undo").disabled = !canUndo();
}

function arrive() {
  const absent = absentTable();
  apply(readAddress());
  part("absent").textContent = absent;
  // The address of an absent table stays, for the reader to copy.
  if (!absent) remember(addressOf(setup), true);
}

function apply(changed) {
  setup = { ...setup, ...changed };
  trainer.ask(setup);
  if (Object.keys(changed).some((name) => name !== "points")) showControls();
  for (const { plane } of lanes) plane.setPoints(setup.points, setup.set.classes);
}

function chooseTool(tool) {
  board.tool = tool;
  showControls();
}

function showControls() {
  if (board.tool >= setup.set.classes.length) board.tool = 0;
  refill(part("sets"), setButtons(setup, change));
  refill(part("columns"), columnLists(setup, change));
  refill(part("tools"), toolButtons(setup, board.tool, change, chooseTool));
  refill(part("lifts"), liftFields(setup, change));
  refill(part("schedule"), scheduleFields(setup, change));
  part("undo").disabled = !canUndo();
  part("lesson").textContent = `${setup.set.lesson} ${leftOut(setup)}`;
  part("lanes").classList.toggle("erasing", board.tool === ERASE);
  lanes.forEach((lane, index) => {
    lane.card.hidden = index >= setup.lanes.length;
    if (lane.card.hidden) lane.fail("");
    refill(lane.fields, !lane.card.hidden && laneFields(setup, index, change));
    lane.plane.setAxes(axesOf(setup));
  });
}

/** Replace some controls, and leave the keyboard's focus at the same place among them. */
function refill(element, controls) {
  const focusable = () => [...element.querySelectorAll("button, select, input")];
  const focused = focusable().indexOf(document.activeElement);
  replace(element, controls);
  focusable()[focused]?.focus({ preventScroll: true });
}

function showAnswer({ verdict, lanes: runs }, asked) {
  // In mid-drag a run that is one move behind is worth showing; one for other choices is not.
  if (asked.axes !== setup.axes || asked.lanes !== setup.lanes || asked.lifts !== setup.lifts) return;
  const places = asked.set.places && asked.points.map((point) => asked.set.places[point[3]] ?? "edited point");
  const mistakes = runs.map((run) => runs.length > 1 && run.standing?.mistakes);
  runs.forEach((run, index) => {
    if (run.error) return lanes[index].fail(run.error);
    lanes[index].load(new Replay({ ...run, places }));
    lanes[index].mistakes.load(mistakes[index], mistakes.filter(Boolean));
  });
  transport.follow(lanes.slice(0, runs.length), opening ? 0 : transport.playing ? transport.moment : Infinity);
  opening = false;
  const [word, ...reason] = verdict ? verdict.sentence.split(": ") : ["No verdict", "there is no run to judge."];
  const added = verdict && (asked.kernel ? "in the kernel's space, " : asked.lifts.length > 0 && "with the added features, ");
  const tone = { true: "good", false: "bad" }[verdict?.separable] ?? "";
  replace(part("verdict"), html("span", { class: `badge ${tone}` }, word), " ", added, reason.join(": "));
}

function showWaiting(waiting) {
  part("lanes").ariaBusy = String(waiting);
  part("waiting").textContent = waiting ? "Compiling this learner. It takes a few seconds, once." : "";
}

async function share({ target }) {
  flush();
  // The token opens the user's table, so a link to a built-in set goes without it.
  await navigator.clipboard.writeText(setup.set.key === "file" ? location.href : `${location.origin}/${location.hash}`);
  target.textContent = "Copied";
  setTimeout(() => (target.textContent = "Copy link"), 1500);
}

part("controls").append(transport.element);
part("lanes").append(...lanes.map((lane) => lane.card));
part("share").addEventListener("click", share);
onTravel(arrive);
arrive();
