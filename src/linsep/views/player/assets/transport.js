// The controls, and the clock that all lanes share. A moment is a step's number.

import { choice, html, svg } from "linsep/dom.js";
import { capital, clamp, count } from "linsep/numbers.js";

const SPEEDS = [1, 3, 10, 30, 100, 300]; // frames a second
const PHONE = "(max-width: 700px)"; // as in player.css
const ICONS = {
  "Go to the start": "M5 5h2.5v14H5zM19 5v14L9 12z",
  "Step back": "M15.5 4.5l2 2L12 12l5.5 5.5-2 2L8 12z",
  "Step forward": "M8.5 4.5l-2 2L12 12l-5.5 5.5 2 2L16 12z",
  "Next update": "M5 4.5l-2 2L8.5 12 3 17.5l2 2 7.5-7.5zM13.5 4.5l-2 2L17 12l-5.5 5.5 2 2L21 12z",
  "Go to the result": "M16.5 5H19v14h-2.5zM5 5v14l10-7z",
  Play: "M8 4.5v15L20 12z",
  Pause: "M6.5 5h4v14h-4zM13.5 5h4v14h-4z",
};

export class Transport {
  lanes = [];
  moments = [0];
  position = 0;
  speed = 10;
  playing = false;

  /** The keys work while `listens()` says so. */
  constructor(listens = () => true) {
    this.playButton = button("Play", () => this.toggle());
    this.playButton.classList.add("primary");
    this.scrubber = html("input", {
      type: "range",
      "aria-label": "Position in the run",
      oninput: () => this.stopAt(this.scrubber.valueAsNumber),
      onchange: () => this.reveal(),
    });
    this.counter = html("span", { class: "counter" });
    const buttons = [
      button("Go to the start", () => this.stopAt(0)),
      button("Step back", () => this.stopAt(this.position - 1)),
      this.playButton,
      button("Step forward", () => this.stopAt(this.position + 1)),
      button("Next update", () => this.toNextUpdate()),
      button("Go to the result", () => this.stopAt(Infinity)),
    ];
    const speeds = SPEEDS.map((speed) => [speed, `${speed} / s`]);
    this.element = html(
      "div",
      { class: "transport", role: "group", "aria-label": "Controls" },
      html("div", { class: "buttons", onclick: () => this.reveal() }, buttons),
      html("div", { class: "scrubber" }, this.counter, this.scrubber),
      choice("Speed", speeds, this.speed, (speed) => (this.speed = speed)),
    );
    document.addEventListener("keydown", (event) => listens() && this.onKey(event));
  }

  get moment() {
    return this.moments[this.position];
  }

  get replays() {
    return this.lanes.map((lane) => lane.replay).filter(Boolean);
  }

  /** Take on these lanes, or their new runs, and show them at this moment. */
  follow(lanes, moment) {
    this.lanes = lanes;
    const numbers = this.replays.flatMap((replay) => [...replay.number]);
    const shared = [...new Set([0, ...numbers])].filter((number) => this.replays.every((replay) => replay.has(number)));
    this.moments = shared.sort((a, b) => a - b);
    this.scrubber.max = this.moments.length - 1;
    this.go(this.positionAt(moment));
  }

  positionAt(moment) {
    return this.moments.findLastIndex((number) => number <= moment);
  }

  seek(moment) {
    this.stopAt(this.positionAt(moment));
  }

  stopAt(position) {
    this.setPlaying(false);
    this.go(position);
  }

  go(position) {
    this.position = this.scrubber.value = clamp(position, 0, this.moments.length - 1);
    this.counter.textContent = this.describe();
    this.scrubber.setAttribute("aria-valuetext", this.counter.textContent);
    for (const lane of this.lanes) lane.show(this.moment);
  }

  describe() {
    const [longest] = this.replays.sort((a, b) => b.total - a.total);
    if (!longest) return "No run";
    const { unit, total } = longest;
    if (this.moment > total) return `Result after ${count(total)} ${unit}${total === 1 ? "" : "s"}`;
    return `${capital(unit)} ${count(this.moment)} of ${count(total)}`;
  }

  toNextUpdate() {
    const updates = (moment) => this.replays.some((replay) => replay.changed[replay.frameAt(moment)]);
    this.seek(this.moments.find((moment) => moment > this.moment && updates(moment)) ?? Infinity);
  }

  /** On a phone the controls stay at the foot of the screen, and the nearest lane is brought to them. */
  reveal() {
    if (!matchMedia(PHONE).matches) return;
    const distance = (lane) => Math.abs(lane.picture.getBoundingClientRect().top);
    this.lanes.toSorted((a, b) => distance(a) - distance(b))[0]?.reveal();
  }

  toggle() {
    if (!this.playing && this.position === this.moments.length - 1) this.go(0);
    this.setPlaying(!this.playing);
  }

  setPlaying(playing) {
    this.playing = playing;
    dress(this.playButton, playing ? "Pause" : "Play");
    cancelAnimationFrame(this.timer);
    if (playing) this.tick(performance.now(), 1);
  }

  /** `due` is how many frames are owed. A tab that was hidden takes up where it left off. */
  tick(then, due) {
    if (due >= 1) this.go(this.position + Math.floor(due));
    if (this.position === this.moments.length - 1) return this.setPlaying(false);
    this.timer = requestAnimationFrame((now) =>
      this.tick(now, (due % 1) + (clamp(now - then, 0, 200) / 1000) * this.speed),
    );
  }

  onKey(event) {
    const { key, target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    // Lists and buttons have uses of their own for these keys.
    if (target.matches("select") || (key === " " && target.matches("button, summary, [type=checkbox]"))) return;
    const action = {
      " ": () => this.toggle(),
      ArrowLeft: () => this.stopAt(this.position - 1),
      ArrowRight: () => (event.shiftKey ? this.toNextUpdate() : this.stopAt(this.position + 1)),
      Home: () => this.stopAt(0),
      End: () => this.stopAt(Infinity),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

function button(name, onclick) {
  const icon = svg("svg", { viewBox: "0 0 24 24", "aria-hidden": true }, svg("path"));
  return dress(html("button", { type: "button", onclick }, icon), name);
}

function dress(element, name) {
  element.title = element.ariaLabel = name;
  element.querySelector("path").setAttribute("d", ICONS[name]);
  return element;
}
