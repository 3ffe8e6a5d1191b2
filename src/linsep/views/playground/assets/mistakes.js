// A bar for each epoch's mistakes. In a race, it shows who settles down.

import { html, percent, replace, svg } from "linsep/dom.js";
import { count } from "linsep/numbers.js";

export class Mistakes {
  element = html("section", { class: "mistakes" });
  bars = [];

  /** `all` has every lane's mistakes by epoch, so that their charts share one scale. */
  load(mistakes, all) {
    this.element.hidden = !mistakes;
    if (!mistakes) return;
    const epochs = Math.max(...all.map(({ length }) => length));
    const most = Math.max(1, ...all.flat());
    this.bars = mistakes.map((made, i) => {
      const place = { x: percent(i / epochs), y: percent(1 - made / most) };
      const size = { width: percent(0.85 / epochs), height: percent(made / most) };
      return svg("rect", { ...place, ...size }, svg("title", {}, `Epoch ${i + 1}: ${count(made)}`));
    });
    const scale = [
      [0, most].map((made) => svg("text", { y: percent(1 - made / most), dx: "-.5em", dy: ".35em" }, count(made))),
      svg("text", { x: "100%", y: "100%", dy: "1.3em" }, `epoch ${epochs}`),
      svg("line", { y1: "100%", y2: "100%", x2: "100%", class: "zero" }),
    ];
    const chart = svg("svg", { role: "img", "aria-label": mistakes.join(", ") }, svg("g", { class: "grid" }, scale), this.bars);
    replace(this.element, html("h3", {}, "Mistakes by epoch"), chart);
  }

  show(epoch) {
    this.bars.forEach((bar, i) => bar.classList.toggle("future", i >= epoch));
  }
}
