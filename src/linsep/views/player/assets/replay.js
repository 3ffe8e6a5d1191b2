// A run as Python's `replay.py` describes it. Frame 0 is the start, and the last frame is the result.

import { count, figure } from "linsep/numbers.js";

export class Replay {
  constructor(data) {
    Object.assign(this, data);
    this.last = this.number.length - 1;
  }

  /** The latest frame at or before this step. */
  frameAt(moment) {
    if (moment > this.total) return this.last;
    return this.number.findLastIndex((number) => number <= moment);
  }

  /** Whether there is a frame to show for this very step. After the run's end, that is the result. */
  has(moment) {
    return moment > this.total || this.number.includes(moment);
  }

  step(frame) {
    return Object.fromEntries(Object.entries(this.steps).map(([name, column]) => [name, column[frame - 1]]));
  }

  weightNames(features) {
    return [...[...features].map((feature) => this.features[feature]), "bias"];
  }

  borders(picture) {
    return (this.pictures.borders ?? this.pictures.regions)[picture];
  }

  /** Why this picture shows no line, if it does not. */
  remark(picture) {
    if (this.pictures.allZero[picture]) return "No boundary: the weights are 0";
    return this.pictures.undivided[picture] ? "The boundary is out of view" : "";
  }

  /** Points that are a sample give an estimate for all the rows. */
  tally(picture, points) {
    const { wrongCount, wrongShare } = this.pictures;
    if (!wrongShare) return `${count(wrongCount[picture])} of ${count(points)} wrong`;
    return `about ${figure(100 * wrongShare[picture], 2)}% wrong, by a sample of ${count(points)}`;
  }

  isWrong(picture, point) {
    return Boolean(this.pictures.wrong[picture][point >> 3] & (128 >> (point & 7)));
  }
}
