// A viewer for the parts of OpenAPI that enetd's spec uses.

import { attach, byId, element, prose } from "./dom.js";
import { send } from "./service.js";

/** The browser slows to a halt on a larger block of text. */
const MOST_CHARACTERS = 100_000;

/** The spec's paths are in alphabetical order. A newcomer wants these first. */
const FOREMOST = ["/fit", "/path", "/cv", "/predict", "/batch", "/moments"];

const spec = await (await fetch("openapi.json")).json();

const entries = (object) => Object.entries(object ?? {});
const nameOf = (reference) => reference.split("/").pop();
const code = (text) => element("code", {}, text);
const paragraphs = (text = "") => text.split("\n\n").map((part) => element("p", {}, prose(part)));
const joined = (items, word) => items.map((item, index) => [index > 0 && word, item]);

/** `object`, or what it refers to. */
function resolve(object) {
  return object.$ref?.split("/").slice(1).reduce((parent, key) => parent[key], spec) ?? object;
}

/** A schema's type in a few words, with links to those that it names. */
function typeOf(schema = {}) {
  if (schema.$ref) return element("a", { href: `#${nameOf(schema.$ref)}` }, nameOf(schema.$ref));
  if (schema.enum) return joined(schema.enum.map((value) => code(String(value))), ", ");
  if (schema.allOf) return joined(schema.allOf.map(typeOf), " and ");
  const choices = schema.oneOf ?? schema.anyOf;
  if (choices) return joined(choices.map(typeOf), " or ");
  if (schema.items) return ["[", typeOf(schema.items), "]"];
  if (schema.properties) return `{${Object.keys(schema.properties).join(", ")}}`;
  if (schema.additionalProperties) return ["{name: ", typeOf(schema.additionalProperties), "}"];
  return schema.format === "binary" ? "file" : [schema.type ?? "any"].flat().join(" or ");
}

/** The fields of an object, with those of its parts. */
function fieldsOf(schema) {
  const { properties, required = [], allOf = [] } = resolve(schema);
  const own = entries(properties).map(([name, schema]) => ({ name, schema, required: required.includes(name) }));
  return [...own, ...allOf.flatMap(fieldsOf)];
}

function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th", headings), rows.map((cells) => row("td", cells)));
}

function fieldTable(fields) {
  const rows = fields.map(({ name, schema = {}, required, description }) => [
    [code(name), required && element("small", {}, " required")],
    typeOf(schema),
    prose(description ?? schema.description ?? resolve(schema).description),
  ]);
  return table(["Field", "Type", "Meaning"], rows);
}

const folded = (title, ...content) => element("details", {}, element("summary", {}, title), content);
const contentOf = (body) =>
  entries(body?.content).map(([type, { schema }]) =>
    element("div", {}, code(type), (schema?.$ref || schema?.properties) && [" ", typeOf(schema)]),
  );

/** JSON with a line for each field, but with whatever is short kept on one line. */
function layOut(value, indent = "") {
  const line = JSON.stringify(value);
  const nested = typeof value === "object" && (!Array.isArray(value) || typeof value[0] === "object");
  if (line.length <= 72 || !nested) return line;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const items = entries(value).map(
    ([key, item]) => `${indent}  ${open === "{" ? `${JSON.stringify(key)}: ` : ""}${layOut(item, `${indent}  `)}`,
  );
  return `${open}\n${items.join(",\n")}\n${indent}${close}`;
}

async function bodyOf(reply) {
  const type = reply.headers.get("Content-Type") ?? "";
  if (type.startsWith("image/")) return attach(element("img", { alt: "The plot" }), "src", await reply.blob());
  const text = /[/+]json/.test(type) ? layOut(await reply.json()) : await reply.text();
  return element("pre", { tabIndex: 0 }, text.slice(0, MOST_CHARACTERS), text.length > MOST_CHARACTERS && "…");
}

/** A form that sends one of the operation's examples, as it is or edited. */
function trial(method, path, { requestBody, responses }) {
  const json = requestBody?.content["application/json"];
  const examples = json?.examples ?? { example: { value: json?.example ?? {} } };
  const editor = json && element("textarea", { ariaLabel: `Body for ${path}`, spellcheck: false });
  const picker = element("select", {}, entries(examples).map(([key, { summary }]) => new Option(summary ?? key, key)));
  const accept = element("select", {}, entries(responses[200]?.content).map(([type]) => new Option(type)));
  const output = element("output");
  if (editor) {
    picker.onchange = () => {
      editor.value = layOut(examples[picker.value].value);
      editor.rows = Math.min(18, editor.value.split("\n").length + 1);
    };
    picker.onchange();
  }
  const onsubmit = async (event) => {
    event.preventDefault();
    const headers = { Accept: accept.value || "*/*", ...(json && { "Content-Type": "application/json" }) };
    try {
      const reply = await send(`.${path}`, { method, headers, body: editor?.value });
      const status = element("p", { className: reply.ok ? "good" : "bad" }, `${reply.status} ${reply.statusText}`);
      output.replaceChildren(status, await bodyOf(reply));
    } catch (error) {
      output.replaceChildren(element("p", { className: "bad" }, error.message));
    }
  };
  const controls = [
    element("button", { className: "primary" }, "Send"),
    picker.length > 1 && element("label", {}, "Example ", picker),
    accept.length > 1 && element("label", {}, "Accept ", accept),
  ];
  return element("form", { onsubmit }, editor, element("div", { className: "controls" }, controls), output);
}

function operationSection({ method, path, operation }) {
  const { summary, description, requestBody, parameters = [], responses } = operation;
  const schema = requestBody?.content["application/json"]?.schema;
  const replies = entries(responses).map(([status, reply]) => [
    status,
    contentOf(resolve(reply)),
    prose(resolve(reply).description),
  ]);
  return element(
    "section",
    { id: path, className: "card" },
    element("h2", {}, element("span", { className: "method" }, method), ` ${path}`),
    [summary, description].filter(Boolean).map(paragraphs),
    trial(method, path, operation),
    schema && folded("JSON fields", fieldTable(fieldsOf(schema))),
    requestBody && folded("Formats of the body", paragraphs(requestBody.description), contentOf(requestBody)),
    parameters.length > 0 && folded("Parameters", fieldTable(parameters.map(resolve))),
    folded("Replies", table(["Status", "Body", "Meaning"], replies)),
  );
}

function schemaSection([name, schema]) {
  const fields = fieldsOf(schema);
  const body = fields.length ? fieldTable(fields) : element("p", {}, typeOf(schema));
  return element("section", { id: name, className: "card" }, element("h3", {}, name), paragraphs(schema.description), body);
}

const operations = [...new Set([...FOREMOST, ...Object.keys(spec.paths)])].flatMap((path) =>
  entries(spec.paths[path]).map(([method, operation]) => ({ method: method.toUpperCase(), path, operation })),
);

byId("contents").append(
  ...operations.map(({ method, path }) => element("a", { href: `#${path}` }, element("small", {}, method), path)),
  element("a", { href: "#schemas" }, "Schemas"),
);
byId("reference").append(
  element("section", { className: "card" }, element("h2", {}, `${spec.info.title} ${spec.info.version}`), paragraphs(spec.info.description)),
  ...operations.map(operationSection),
  element("h2", { id: "schemas" }, "Schemas"),
  ...entries(spec.components.schemas).map(schemaSection),
);
// The sections did not exist when the browser looked for the one in the address.
byId(location.hash.slice(1))?.scrollIntoView();
