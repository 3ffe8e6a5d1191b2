// A class's marker. The shapes are those that `geometry.shape` names.

import { html, svg } from "linsep/dom.js";

const SHAPES = {
  circle: "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  "triangle-up": "M0-7.5 7 5H-7z",
  square: "M-5.4-5.4H5.4V5.4H-5.4z",
  diamond: "M0-7.3 7.3 0 0 7.3-7.3 0z",
  "triangle-down": "M0 7.5 7-5H-7z",
  plus: "M-2.5-7h5v4.5H7v5H2.5V7h-5V2.5H-7v-5h4.5z",
  pentagon: "M0-7 6.7-2.2 4.1 5.7H-4.1L-6.7-2.2z",
  star: "M0-8.5 2.4-3.2 8.1-2.6 3.8 1.2 5 6.9 0 4-5 6.9-3.8 1.2-8.1-2.6-2.4-3.2z",
  "triangle-left": "M-7.5 0 5-7V7z",
  cross: "M-3.3-6.7 0-3.4 3.3-6.7 6.7-3.3 3.4 0 6.7 3.3 3.3 6.7 0 3.4-3.3 6.7-6.7 3.3-3.4 0-6.7-3.3z",
};

export const mark = ({ shape, colour }) => svg("path", { class: "mark", d: SHAPES[shape], fill: colour });

/** The marker and the name, for use in text. */
export const tag = (style) =>
  html("span", { class: "tag" }, svg("svg", { viewBox: "-8 -8 16 16", "aria-hidden": true }, mark(style)), style.name);
