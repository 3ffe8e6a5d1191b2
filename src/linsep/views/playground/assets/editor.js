// Add, drag and remove a plane's points, by pointer or by keyboard.

import { along, clamp } from "linsep/numbers.js";

export const ERASE = -1;

const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const NUDGE = 0.02; // of an axis
const SLIP = { mouse: 4, touch: 10 }; // pixels that a pointer may stray in what is meant as a click
const LONG_PRESS = 500; // milliseconds

export class Editor {
  picked = null; // the point that the keys act on, and that a finger may drag
  press = null; // the latest press of a pointer, and what has come of it

  /** `board` has the `points` and the `tool`, which is a class or ERASE, and takes `setPoints(points, amends)`. */
  constructor(plane, board) {
    Object.assign(this, { plane, board });
    const { canvas } = plane;
    canvas.setAttribute("tabindex", 0);
    canvas.setAttribute("role", "application");
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("lostpointercapture", () => this.press && (this.press.holds = false));
    canvas.addEventListener("touchmove", (event) => this.press?.holds && event.preventDefault());
    canvas.addEventListener("click", (event) => this.onClick(event));
    canvas.addEventListener("contextmenu", (event) => this.onMenu(event));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    canvas.addEventListener("blur", () => this.pick(null));
  }

  /** A press edits nothing: it may yet turn out to be a scroll. So a finger drags only a point that it has tapped. */
  onPress(event) {
    const pointer = event.pointerType === "mouse" ? "mouse" : "touch";
    const index = pointAt(event);
    const mayDrag = index !== null && event.button === 0 && this.board.tool !== ERASE;
    const holds = mayDrag && (pointer === "mouse" || index === this.picked);
    this.press = { event, pointer, index, holds, strayed: false, moved: false };
    if (pointer === "mouse") this.pick(null);
    if (holds) this.plane.canvas.setPointerCapture(event.pointerId);
  }

  onMove(event) {
    const { press } = this;
    if (!press || !event.buttons) return;
    const distance = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
    press.strayed ||= distance > SLIP[press.pointer];
    if (press.holds && press.strayed) press.moved = this.move(press.index, this.plane.shares(event), press.moved) || press.moved;
  }

  onClick(event) {
    const { press } = this;
    this.press = null;
    if (!press || press.strayed) return;
    if (press.pointer === "touch" && event.timeStamp - press.event.timeStamp > LONG_PRESS) return;
    if (press.index === null) {
      this.pick(null);
      this.add(this.plane.shares(event));
    } else if (this.board.tool === ERASE) this.remove(press.index);
    else if (press.pointer === "touch") this.pick(press.index);
  }

  /** A long press on a touch screen asks for the menu too. */
  onMenu(event) {
    if (pointAt(event) === null) return;
    event.preventDefault();
    if (this.press?.pointer === "touch") return;
    this.press = null;
    this.remove(pointAt(event));
  }

  onKey(event) {
    const { key } = event;
    const { length } = this.board.points;
    const point = this.board.points[this.picked];
    if (key === "Enter") this.pick(this.add([0.5, 0.5]));
    else if (key === "]") this.pick(((this.picked ?? -1) + 1) % length);
    else if (key === "[") this.pick(((this.picked ?? 0) + length - 1) % length);
    else if (key === "Escape") this.pick(null);
    else if (point && (key === "Delete" || key === "Backspace")) this.remove(this.picked);
    else if (point && key in NUDGES) {
      const shares = this.plane.axes.map((axis, i) => along(axis, point[i]) + NUDGE * NUDGES[key][i]);
      this.move(this.picked, shares, event.repeat);
    } else return;
    event.preventDefault();
  }

  pick(index) {
    this.picked = index;
    [...this.plane.points.children].forEach((node, i) => node.classList.toggle("picked", i === index));
  }

  /** Returns the new point's index, or null if none can be added. */
  add(shares) {
    const { points, tool } = this.board;
    if (tool === ERASE) return null;
    return this.board.setPoints([...points, [...this.values(shares), tool]]) ? points.length : null;
  }

  /** Returns whether the point has moved. */
  move(index, shares, amends) {
    const { points } = this.board;
    const moved = [...this.values(shares), points[index][2]];
    return String(moved) !== String(points[index].slice(0, 3)) && this.board.setPoints(points.with(index, moved), amends);
  }

  remove(index) {
    this.pick(null);
    this.board.setPoints(this.board.points.toSpliced(index, 1));
  }

  /** Rounded to about a hundredth of the axis, so that the arithmetic stays short. */
  values(shares) {
    return this.plane.axes.map(({ low, high }, i) => {
      const grain = 10 ** Math.floor(Math.log10((high - low) / 99));
      const value = low + clamp(shares[i], 0, 1) * (high - low);
      return Number((Math.round(value / grain) * grain).toPrecision(15));
    });
  }
}

/** Points lie within reach of each other, so the one that is meant is the nearest, not the one on top. */
function pointAt({ target, clientX, clientY }) {
  const hit = target.closest(".point");
  if (!hit) return null;
  const distances = [...hit.parentNode.querySelectorAll(".reach")].map((reach) => {
    const { x, y, width, height } = reach.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  });
  return distances.indexOf(Math.min(...distances));
}
