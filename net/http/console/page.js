// Whatever comes from the grid enters the page as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Leaves equal text alone, so that a selection lasts and a screen reader doesn't repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setCurrent(link, isCurrent) {
  link.ariaCurrent = isCurrent ? "page" : null;
}

export const grouped = new Intl.NumberFormat("en").format;
export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
export const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
