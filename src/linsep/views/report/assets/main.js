import { pageData } from "linsep/dom.js";
import { Lane } from "linsep/lane.js";
import { unpack } from "linsep/numbers.js";
import { Replay } from "linsep/replay.js";
import { Transport } from "linsep/transport.js";

const { backdrop, replay } = unpack(pageData());
const player = document.getElementById("player");
// Elsewhere in a long page, these keys must scroll.
const transport = new Transport(() => {
  const { top, bottom } = player.getBoundingClientRect();
  return top < innerHeight && bottom > 0;
});
const lane = new Lane(transport);

lane.plane.setAxes(backdrop.axes);
lane.plane.setPoints(backdrop.points, replay.classes);
lane.load(new Replay(replay));
player.append(transport.element, lane.element);
transport.follow([lane], 0);

// On paper the replay stands still, and it is the result that matters.
let moment = 0;
addEventListener("beforeprint", () => {
  moment = transport.moment;
  transport.seek(Infinity);
});
addEventListener("afterprint", () => transport.seek(moment));
