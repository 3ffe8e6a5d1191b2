// Build elements. Children that are strings become text nodes, so users' text is never read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") element.style.cssText = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const replace = (element, ...children) => element.replaceChildren(...present(children));

export const percent = (fraction) => `${100 * fraction}%`;

/** A labelled drop-down list. `choices` are [value, text] pairs. */
export function choice(label, choices, chosen, choose) {
  const options = choices.map(([value, text]) => html("option", { value, selected: value === chosen }, text));
  const onchange = (event) => choose(choices[event.target.selectedIndex][0]);
  const list = html("select", { "aria-label": label, onchange }, options);
  return html("label", { class: "field" }, html("span", {}, label), list);
}

/** The data that Python put in the page. */
export const pageData = () => JSON.parse(document.getElementById("data").textContent);
