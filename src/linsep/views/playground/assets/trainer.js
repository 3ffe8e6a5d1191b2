// Ask Python for runs. One request is under way at a time, so a drag never builds up a queue.

import { unpack } from "linsep/numbers.js";
import { axesOf } from "linsep/setup.js";

const PATIENCE = 300; // milliseconds before the page says that it is waiting
const RETRY = 1000; // milliseconds between tries to reach a server that has stopped
const STOPPED = "The playground has stopped. Run linsep play again: this page keeps your set-up, and reconnects.";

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
      this.onAnswer(answer ?? failure(asked, STOPPED), asked);
      if (!answer) {
        this.wanted ??= asked;
        await new Promise((resume) => setTimeout(resume, RETRY));
      }
    }
    this.busy = false;
  }
}

const failure = ({ lanes }, error) => ({ verdict: null, lanes: lanes.map(() => ({ error })) });

/** Returns null if the server cannot be reached. */
async function run(setup) {
  const { set, points, ...choices } = setup;
  const classes = set.classes.map(({ name }) => name);
  const body = JSON.stringify({ ...choices, points: points.map((point) => point.slice(0, 3)), classes, axes: axesOf(setup) });
  try {
    const response = await fetch("run", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    return response.ok ? unpack(await response.json()) : failure(setup, await response.text());
  } catch {
    return null;
  }
}
