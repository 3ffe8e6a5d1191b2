// The set-up, and its form in the page's address. Whatever an address gets wrong falls back to the default.

import { pageData } from "linsep/dom.js";

export const menu = pageData();

const EPOCHS = 20;

/** A set's own points as [x, y, class], along two of its columns. */
export const pointsOf = ({ columns, labels }, [x, y]) =>
  labels.map((label, i) => [columns[x].values[i], columns[y].values[i], label]);

/** The part of a set-up that a choice of data decides. */
export const dataOf = (set, axes = set.axes) => ({ set, axes, points: pointsOf(set, axes) });

export const isEdited = ({ set, axes, points }) => String(points) !== String(pointsOf(set, axes));

/** A lane whose every choice is one that its learner offers. */
export function laneOf({ learner, rate, start, textbook = true }) {
  if (!Object.hasOwn(menu.learners, learner)) learner = "perceptron";
  const offer = menu.learners[learner];
  const starts = offer.starts.map(([value]) => value);
  const usual = !textbook && offer.rates.includes("auto") ? "auto" : offer.rate;
  return {
    learner,
    rate: offer.rates.includes(rate) ? rate : usual,
    start: starts.includes(start) ? start : (starts[0] ?? "zero"),
    textbook,
  };
}

export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const set = menu.sets.find(({ key }) => key === given.get("data")) ?? menu.sets[0];
  const axes = ["x", "y"].map((axis, i) => {
    const column = set.columns.findIndex(({ name }) => name === given.get(axis));
    return column < 0 ? set.axes[i] : column;
  });
  // A real table comes in any units and is often sorted by class, so it opens with scaling and shuffling.
  const aided = set.key === "file" && !given.has("learner");
  const usual = aided ? "perceptron_auto_zero_tuned" : "perceptron";
  const lanes = (given.has("learner") ? given.getAll("learner").slice(0, 2) : [usual]).map((text) => {
    const [learner, rate, start, form] = text.split("_");
    return laneOf({ learner, rate, start, textbook: form !== "tuned" });
  });
  return {
    ...dataOf(set, axes),
    ...(given.has("points") && { points: readPoints(given.get("points"), set) }),
    lanes,
    epochs: menu.epochs.find((epochs) => String(epochs) === given.get("epochs")) ?? EPOCHS,
    shuffle: aided || given.has("shuffle"),
  };
}

const readPoints = (text, set) =>
  text
    .split("*")
    .map((point) => point.split("_").map(Number))
    .filter((point) => point.length === 3 && point.every(Number.isFinite) && set.classes[point[2]])
    .slice(0, menu.mostPoints);

export function writeAddress(setup) {
  const { set, axes, points, lanes, epochs, shuffle } = setup;
  const parts = new URLSearchParams({ data: set.key });
  if (set.key === "file") ["x", "y"].forEach((axis, i) => parts.set(axis, set.columns[axes[i]].name));
  for (const { learner, rate, start, textbook } of lanes) {
    parts.append("learner", [learner, rate, start, textbook ? "textbook" : "tuned"].join("_"));
  }
  parts.set("epochs", epochs);
  if (shuffle) parts.set("shuffle", "yes");
  if (isEdited(setup)) parts.set("points", points.map((point) => point.join("_")).join("*"));
  history.replaceState(null, "", `#${parts}`);
}

export const axesOf = ({ set, axes }) =>
  axes.map((column) => set.columns[column]).map(({ name, low, high }) => ({ name, low, high }));
