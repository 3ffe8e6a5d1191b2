// A run as Python's `replay.py` describes it. Frame 0 is the start, and the last frame is the result.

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

  isWrong(picture, point) {
    return Boolean(this.pictures.wrong[picture][point >> 3] & (128 >> (point & 7)));
  }
}
