// The lists and buttons that change the set-up. Each function gets it, and `change(part)` to call.

import { choice, html, svg } from "linsep/dom.js";
import { ERASE } from "linsep/editor.js";
import { undo } from "linsep/history.js";
import { tag } from "linsep/markers.js";
import { along } from "linsep/numbers.js";
import { dataOf, KERNELS, laneOf, LIFTS, menu, pointsOf } from "linsep/setup.js";

const RIVALS = { perceptron: "adaline" };
const KERNEL_RIVALS = { perceptron: "svm" };

const TARGETS = [
  ["signed", "−1 and 1"],
  ["binary", "0 and 1"],
];

const button = (content, onclick, more = {}) => html("button", { type: "button", onclick, ...more }, content);

const toggle = (content, pressed, onclick) => button(content, onclick, { "aria-pressed": String(pressed) });

function tick(label, checked, set, title = false) {
  const box = html("input", { type: "checkbox", checked, onchange: () => set(box.checked) });
  return html("label", { class: "field", title }, box, label);
}

export const setButtons = (setup, change) =>
  menu.sets.map((set) =>
    toggle([thumbnail(set), html("span", {}, set.title)], set === setup.set, () => change(dataOf(set))),
  );

function thumbnail(set) {
  const [across, up] = set.axes.map((column) => set.columns[column]);
  const r = set.labels.length < 10 ? 8 : 3.6;
  const dots = pointsOf(set, set.axes).map(([x, y, label]) =>
    svg("circle", { cx: 100 * along(across, x), cy: 100 - 100 * along(up, y), r, fill: set.classes[label].colour }),
  );
  return svg("svg", { viewBox: "0 0 100 100", "aria-hidden": true }, dots);
}

export function columnLists({ set, axes }, change) {
  const columns = set.columns.map(({ name }, column) => [column, name]);
  const list = (label, i) => choice(label, columns, axes[i], (column) => change(dataOf(set, axes.with(i, column))));
  return columns.length > 2 && ["Across", "Up"].map(list);
}

export const toolButtons = ({ set, axes }, tool, change, choose) => [
  set.classes.map((style, code) => toggle(tag(style), code === tool, () => choose(code))),
  toggle("Erase", tool === ERASE, () => choose(ERASE)),
  html(
    "span",
    { class: "wholesale" },
    button("Undo", undo, { id: "undo", title: "Ctrl-Z, or the browser's Back" }),
    button("Clear", () => change({ points: [] })),
    button("Reset", () => change(dataOf(set, axes))),
  ),
];

export const liftFields = ({ set, lifts, kernel }, change) => [
  Object.entries(LIFTS).map(([lift, formula]) =>
    tick(set.key === "file" ? `The ${lift}` : formula, !kernel && lifts.includes(lift), (on) => {
      const ticked = (each) => (each === lift ? on : !kernel && lifts.includes(each));
      change({ lifts: Object.keys(LIFTS).filter(ticked), kernel: null });
    }),
  ),
  choice("Kernel", [[null, "None"], ...Object.entries(KERNELS)], kernel, (kernel) => change({ kernel, lifts: [] })),
];

export const scheduleFields = ({ epochs, shuffle, targets, lanes }, change) => [
  choice("Epochs", menu.epochs.map((limit) => [limit, String(limit)]), epochs, (epochs) => change({ epochs })),
  tick("Shuffle", shuffle, (shuffle) => change({ shuffle })),
  lanes.some(({ learner }) => learner === "perceptron") &&
    choice("Targets", TARGETS, targets, (targets) => change({ targets })),
];

export function laneFields({ lanes, kernel }, index, change) {
  const lane = lanes[index];
  const { rateName, rates, starts } = menu.learners[lane.learner];
  const set = (part) => change({ lanes: lanes.with(index, laneOf({ ...lane, ...part })) });
  const learners = Object.entries(menu.learners).map(([name, { title }]) => [name, title]);
  const hint = "The plain rule. Unticked, linsep adds its usual scaling, margin and averaging.";
  const rival = laneOf({ learner: (kernel ? KERNEL_RIVALS : RIVALS)[lane.learner] ?? "perceptron", textbook: lane.textbook });
  return [
    choice("Learner", learners, lane.learner, (learner) => set({ learner, rate: null, start: null })),
    rates.length > 0 && choice(rateName, rates.map((rate) => [rate, rate]), lane.rate, (rate) => set({ rate })),
    starts.length > 0 && !kernel && choice("Start", starts, lane.start, (start) => set({ start })),
    tick("Textbook", lane.textbook, (textbook) => set({ textbook, rate: null }), hint),
    lanes.length === 1
      ? button("Race another learner", () => change({ lanes: [lane, rival] }), { class: "rival" })
      : button("×", () => change({ lanes: lanes.toSpliced(index, 1) }), {
          class: "rival",
          "aria-label": "Remove this learner",
        }),
  ];
}
