// Elements are built from nodes and strings, never from markup, so any text stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** Points `node[property]` at a blob, and frees the one that it held. */
export function attach(node, property, blob) {
  URL.revokeObjectURL(node[property]);
  node[property] = URL.createObjectURL(blob);
  return node;
}

/** A number to `digits` significant digits, with an exponent if it is far from 1. */
export function number(value, digits = 4) {
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e7);
  return plain ? String(rounded) : rounded.toExponential();
}

/** Text in which `backticks` mark code, as they do in the spec and in errors. */
export function prose(text = "") {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 ? element("code", {}, part) : part));
}
