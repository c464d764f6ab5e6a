// The page's flow: take a file, list its columns, cross-validate, draw.

import { columnOptions, roleOf, setColumns, setRole, setTarget } from "./columns.js";
import { byId, element, number, prose } from "./dom.js";
import { showPlot, showResult } from "./results.js";
import { columnNames, crossValidate, curl, post, send } from "./service.js";

/** The file, and the choices that come with it if it is the example. */
let source;
let running;

/** The file and `options` as a request, read as the form says. */
function job(options) {
  const { file } = source;
  // The service knows a format by the file's name and bytes better than the browser does.
  const type = byId("charset").value && `text/csv;charset=${byId("charset").value}`;
  for (const id of ["delimiter", "decimal"]) if (byId(id).value) options[id] = byId(id).value;
  return { file: new File([file], file.name, { type }), options };
}

/** Runs `work` in place of whatever is running, and shows how it ends. */
async function run(status, work) {
  running?.abort();
  const controller = (running = new AbortController());
  for (const id of ["error", "results", "welcome"]) byId(id).hidden = true;
  byId("progress").removeAttribute("value");
  byId("working").hidden = false;
  byId("status").textContent = status;
  const failure = await work(controller.signal).catch((error) => error);
  if (running !== controller) return;
  byId("working").hidden = true;
  byId("status").textContent = controller.signal.aborted ? "Cancelled." : "";
  if (failure && !controller.signal.aborted) showError(failure);
  byId("welcome").hidden = !(byId("error").hidden && byId("results").hidden);
}

function choose(file, preset) {
  source = { file, preset };
  byId("file-name").textContent = file.name;
  for (const id of ["delimiter", "decimal", "charset"]) byId(id).value = "";
  setColumns([]);
  readColumns();
}

function readColumns() {
  if (!source) return;
  const bytes = source.file.size;
  const size = bytes < 1e6 ? `${number(bytes / 1e3, 3)} kB` : `${number(bytes / 1e6, 3)} MB`;
  byId("file-facts").textContent = size;
  run("Reading the columns…", async (signal) => {
    const names = await columnNames(job({}), signal);
    byId("file-facts").textContent = `${size}, ${names.length} columns`;
    setColumns(names);
    source.preset?.();
    source.preset = undefined;
    byId("target").focus();
  });
}

function fit() {
  const shared = { ...columnOptions(), family: byId("family").value, missing: byId("missing").value };
  const l1_ratios = byId("penalty").value.split(" ").map(Number);
  const search = job({ ...shared, l1_ratios, select: byId("select").value });
  run("Cross-validating…", async (signal) => {
    const advance = ({ done, total }) => Object.assign(byId("progress"), { max: total, value: done });
    const result = await crossValidate(search, advance, signal);
    showResult(result, shared.target, curl("cv", search));
    byId("status").textContent = "Drawing the plots…";
    const path = job({ ...shared, l1_ratio: result.l1_ratio });
    const plot = (route, job) => post(route, job, "image/svg+xml", signal);
    await Promise.all([
      showPlot("cv-plot", "Held-out error against lambda", plot("cv", search)),
      showPlot("path-plot", "Weights against lambda", plot("path", path)),
    ]);
  });
}

function showError({ message, problem = {} }) {
  if (problem.code === "unauthorized") {
    message = `This server needs ${byId("key").value ? "another" : "an"} API key. Enter it at the top.`;
  }
  if (problem.code === "unreadable" || ["delimiter", "decimal"].includes(problem.field)) {
    byId("format").open = true;
  }
  const buttons = remedies(problem).map(([text, apply]) =>
    element("button", { type: "button", onclick: () => (apply(), fit()) }, text),
  );
  const heading = element("h2", {}, "That did not work");
  byId("error").replaceChildren(heading, element("p", {}, prose(message)), ...buttons);
  byId("error").hidden = false;
  byId(problem.code === "unauthorized" ? "key" : "error").focus();
}

/** The changes to the form that could answer an error. */
function remedies({ code, column }) {
  const missing = code === "missing_value";
  const role = roleOf(column);
  return [
    missing && ["Drop those rows", () => (byId("missing").value = "drop")],
    missing && role !== "target" && ["Fill them in", () => (byId("missing").value = "impute")],
    role && role !== "target" && [`Leave out ${column}`, () => setRole(column, "exclude")],
    role === "feature" && !missing && ["Read it as categories", () => setRole(column, "categorical")],
  ].filter(Boolean);
}

byId("example").onclick = () =>
  run("Fetching the example…", async (signal) => {
    const wine = await (await send("assets/wine.csv", { signal })).blob();
    choose(new File([wine], "wine.csv"), () => {
      setTarget("alcohol");
      setRole("cultivar", "exclude");
      byId("family").value = "gaussian";
    });
  });

byId("file").onchange = ({ target: input }) => {
  if (input.files.length) choose(input.files[0]);
  // So that choosing the same file again, once it is mended, counts as a change.
  input.value = "";
};
document.ondragover = (event) => {
  event.preventDefault();
  byId("drop").className = "over";
};
document.ondragleave = () => (byId("drop").className = "");
document.ondrop = (event) => {
  event.preventDefault();
  byId("drop").className = "";
  if (event.dataTransfer.files.length) choose(event.dataTransfer.files[0]);
};
byId("format").onchange = readColumns;
byId("key").onchange = () => byId("model").disabled && readColumns();
byId("cancel").onclick = () => {
  running.abort();
  byId(byId("model").disabled ? "file" : "fit").focus();
};
byId("form").onsubmit = (event) => {
  event.preventDefault();
  // Enter in the charset box asks only for the file to be read again.
  if (document.activeElement !== byId("charset")) fit();
};
