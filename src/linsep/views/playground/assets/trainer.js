// Ask Python for runs. One request is under way at a time, so a drag never builds up a queue.

import { unpack } from "linsep/numbers.js";
import { axesOf } from "linsep/setup.js";

const PATIENCE = 300; // milliseconds before the page says that it is waiting

export class Trainer {
  wanted = null;
  busy = false;

  /** `onAnswer` gets the verdict and a run or an error for each lane; `onWait` gets true, and later false. */
  constructor(onAnswer, onWait) {
    Object.assign(this, { onAnswer, onWait });
  }

  async ask(setup) {
    this.wanted = setup;
    if (this.busy) return;
    this.busy = true;
    while (this.wanted) {
      const asked = this.wanted;
      this.wanted = null;
      const timer = setTimeout(() => this.onWait(true), PATIENCE);
      const answer = await run(asked);
      clearTimeout(timer);
      this.onWait(false);
      this.onAnswer(answer, asked);
    }
    this.busy = false;
  }
}

async function run(setup) {
  const { set, points, lanes, epochs, shuffle } = setup;
  const classes = set.classes.map(({ name }) => name);
  const body = JSON.stringify({ points, classes, axes: axesOf(setup), lanes, epochs, shuffle });
  const failure = (error) => ({ verdict: null, lanes: lanes.map(() => ({ error })) });
  try {
    const response = await fetch("run", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    return response.ok ? unpack(await response.json()) : failure(await response.text());
  } catch {
    return failure("The playground has stopped. Run linsep play again; this page keeps your set-up.");
  }
}
