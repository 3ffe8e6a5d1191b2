// Each change is an entry in the browser's history, so Back is also Undo.

const DELAY = 150; // milliseconds; browsers limit how often a page may change its address

let depth = history.state ?? 0; // how many entries of this page lie behind
let pending = null;

export const canUndo = () => depth > 0;

/** Put an address in a new entry or, if it only `amends` the last change, in that one's. */
export function remember(hash, amends) {
  if (amends) {
    if (!pending) setTimeout(flush, DELAY);
    pending = hash;
    return;
  }
  flush();
  if (hash !== location.hash) history.pushState(++depth, "", hash);
}

export function flush() {
  if (pending) history.replaceState(depth, "", pending);
  pending = null;
}

export function undo() {
  flush();
  if (canUndo()) history.back();
}

/** `arrive()` is called after Back or Forward, and for an address that was typed in. */
export function onTravel(arrive) {
  addEventListener("popstate", ({ state }) => {
    depth = state ?? depth + 1;
    pending = null;
    arrive();
  });
  addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() !== "z" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (event.shiftKey) history.forward();
    else undo();
  });
}
