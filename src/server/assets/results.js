// A reply of /cv, shown.

import { attach, byId, element, number, prose } from "./dom.js";

const MOST_WEIGHTS = 1000;

export function showResult(result, target, command) {
  const { fit, curves, l1_ratio, warnings } = result;
  const curve = curves.find((curve) => curve.l1_ratio === l1_ratio);
  const chosen = curve.lambdas.indexOf(fit.lambda);
  const { nonzero, deviance_explained: explained } = fit.diagnostics;
  byId("outcome").textContent = `A model of ${target}`;
  showFacts("summary", {
    "Features kept": `${nonzero} of ${fit.weights.length}`,
    "Held-out deviance": `${number(curve.mean[chosen])} ± ${number(curve.standard_error[chosen], 2)}`,
    "Training deviance explained": explained === undefined ? undefined : `${number(100 * explained, 3)}%`,
    Lambda: number(fit.lambda),
    "L1 share": number(l1_ratio),
    "Positive class": fit.model.classes?.[1].toString(),
  });
  const notes = [...new Set([...warnings, ...fit.warnings])];
  byId("warnings").replaceChildren(...notes.map((note) => element("li", {}, prose(note))));
  attach(byId("download"), "href", new Blob([JSON.stringify(fit.model)], { type: "application/json" }));
  showWeights(fit);
  showCertificate(fit.diagnostics, result.timing);
  byId("curl").textContent = command;
  byId("copy").textContent = "Copy";
  byId("results").hidden = false;
  byId("outcome").focus();
}

/** Shows the plot that `request` will bring. Its failure leaves the rest of the result standing. */
export async function showPlot(id, description, request) {
  const figure = byId(id);
  URL.revokeObjectURL(figure.querySelector("img")?.src);
  figure.replaceChildren(element("small", {}, "Drawing…"));
  try {
    const blob = await (await request).blob();
    figure.replaceChildren(attach(element("img", { alt: description }), "src", blob));
  } catch (error) {
    const cause = error.name === "AbortError" ? "It was cancelled." : error.message;
    figure.replaceChildren(element("small", {}, `There is no plot. ${cause}`));
  }
}

function showFacts(id, facts) {
  const known = Object.entries(facts).filter(([, value]) => value !== undefined);
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  byId(id).replaceChildren(...known.map(fact));
}

function showWeights({ weights, feature_names: names, intercept }) {
  const terms = weights
    .map((weight, index) => ({ name: names[index], weight }))
    .filter(({ weight }) => weight !== 0)
    .sort((a, b) => Math.abs(b.weight) - Math.abs(a.weight));
  const rows = terms.slice(0, MOST_WEIGHTS).map(({ name, weight }) => {
    const bar = element("div", { className: weight < 0 ? "bar negative" : "bar" });
    bar.style.width = `${50 * Math.abs(weight / terms[0].weight)}%`;
    const value = element("td", { className: "number" }, number(weight, 6));
    return element("tr", {}, element("td", {}, name), value, element("td", { className: "bars" }, bar));
  });
  byId("weights").replaceChildren(...rows);
  byId("weights-note").textContent =
    `The intercept is ${number(intercept, 6)}. Each weight is per unit of its own column.` +
    (terms.length > rows.length ? ` These are the ${rows.length} largest: the model has all.` : "");
}

function showCertificate({ converged, kkt_violation, duality_gap, objective, solver }, timing) {
  byId("verdict").className = converged ? "good" : "bad";
  byId("verdict").textContent = converged
    ? "Optimal: every weight meets its optimality condition."
    : "Not certified: these weights may not be optimal.";
  showFacts("certificate", {
    "KKT violation": number(kkt_violation, 2),
    "Duality gap": duality_gap === undefined ? undefined : number(duality_gap, 2),
    Objective: number(objective, 6),
    Solver: solver,
    "Solve time": `${number(timing.solve_ms, 3)} ms`,
  });
}

byId("copy").onclick = async () => {
  // The clipboard exists only on HTTPS and localhost. Elsewhere the selection serves.
  getSelection().selectAllChildren(byId("curl"));
  await navigator.clipboard?.writeText(byId("curl").textContent);
  byId("copy").textContent = navigator.clipboard ? "Copied" : "Selected";
};
