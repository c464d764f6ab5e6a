// The target, and the part that each other column plays.

import { byId, element } from "./dom.js";

/** A wide table has too many columns to list: the search box reaches the rest. */
const MOST_LISTED = 200;

/** Each role is named for the option that gives it. */
const ROLES = {
  feature: "feature",
  categorical: "categories",
  exclude: "leave out",
  sample_weights: "row weight",
  exposure: "exposure",
  offset: "offset",
};
const SHARED = ["feature", "categorical", "exclude"];

let roles = new Map();

/** Offers `names`, keeping the choices made so far for those that remain. */
export function setColumns(names) {
  const chosen = target();
  roles = new Map(names.map((name) => [name, roles.get(name) ?? "feature"]));
  byId("target").replaceChildren(new Option("choose a column", ""));
  names.forEach((name, index) => byId("target").add(new Option(name, index)));
  byId("model").disabled = names.length === 0;
  byId("search").value = "";
  setTarget(chosen);
}

export const target = () => [...roles.keys()][byId("target").value];

export function setTarget(name) {
  byId("target").selectedIndex = [...roles.keys()].indexOf(name) + 1;
  list();
}

export const roleOf = (name) => (name === target() ? "target" : roles.get(name));

export function setRole(name, role) {
  for (const [other, held] of roles) {
    if (held === role && !SHARED.includes(role)) roles.set(other, "feature");
  }
  roles.set(name, role);
  update();
}

/** The request's options that name columns. */
export function columnOptions() {
  const options = { target: target() };
  for (const [name, role] of roles) {
    if (name === options.target || role === "feature") continue;
    if (SHARED.includes(role)) (options[role] ??= []).push(name);
    else options[role] = name;
  }
  return options;
}

function others() {
  const chosen = target();
  return [...roles.keys()].filter((name) => name !== chosen);
}

function list() {
  const sought = byId("search").value.toLowerCase();
  const found = others().filter((name) => name.toLowerCase().includes(sought));
  const rows = found.slice(0, MOST_LISTED).map((name) => {
    const choices = Object.entries(ROLES).map(([role, text]) => new Option(text, role));
    const select = element("select", { name, onchange: () => setRole(name, select.value) }, choices);
    return element("label", {}, element("span", { title: name }, name), select);
  });
  const rest = found.length - rows.length;
  if (rest) rows.push(element("small", {}, `Search to reach the other ${rest}.`));
  byId("roles").replaceChildren(...rows);
  update();
}

/** Shows the roles without rebuilding the list, which would lose the keyboard's place. */
function update() {
  for (const select of byId("roles").querySelectorAll("select")) select.value = roles.get(select.name);
  const names = others();
  const used = names.filter((name) => roles.get(name) !== "exclude").length;
  byId("column-count").textContent = names.length ? `${used} of ${names.length} in use` : "";
}

byId("target").onchange = list;
byId("search").oninput = list;
// Enter would otherwise submit the form.
byId("search").onkeydown = (event) => event.key !== "Enter";
