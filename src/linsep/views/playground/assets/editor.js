// Add, drag and remove a plane's points, by pointer or by keyboard.

import { along, clamp } from "linsep/numbers.js";

export const ERASE = -1;

const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const NUDGE = 0.02; // of an axis

export class Editor {
  picked = null; // the point that the keys act on
  dragged = null;

  /** `board` has the `points` and the `tool`, which is a class or ERASE, and takes `setPoints(points)`. */
  constructor(plane, board) {
    Object.assign(this, { plane, board });
    const { canvas } = plane;
    canvas.setAttribute("tabindex", 0);
    canvas.setAttribute("role", "application");
    canvas.addEventListener("pointerdown", (event) => this.onPress(event));
    canvas.addEventListener("pointermove", (event) => this.onMove(event));
    canvas.addEventListener("lostpointercapture", () => (this.dragged = null));
    // A finger on a point drags it; anywhere else it scrolls the page, and only a tap adds one.
    canvas.addEventListener("touchmove", (event) => this.dragged !== null && event.preventDefault());
    canvas.addEventListener("click", (event) => this.onEmptySpace && this.add(plane.shares(event)));
    canvas.addEventListener("contextmenu", (event) => this.onMenu(event));
    canvas.addEventListener("keydown", (event) => this.onKey(event));
    canvas.addEventListener("blur", () => this.pick(null));
  }

  onPress(event) {
    const index = pointAt(event);
    this.onEmptySpace = index === null;
    this.pick(null);
    if (index === null || event.button !== 0) return;
    if (this.board.tool === ERASE) return this.remove(index);
    this.dragged = index;
    this.plane.canvas.setPointerCapture(event.pointerId);
  }

  onMove(event) {
    if (this.dragged !== null) this.move(this.dragged, this.plane.shares(event));
  }

  onMenu(event) {
    if (pointAt(event) === null) return;
    event.preventDefault();
    this.dragged = null;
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
      this.move(this.picked, this.plane.axes.map((axis, i) => along(axis, point[i]) + NUDGE * NUDGES[key][i]));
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

  move(index, shares) {
    const { points } = this.board;
    const moved = [...this.values(shares), points[index][2]];
    if (String(moved) !== String(points[index])) this.board.setPoints(points.with(index, moved));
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
