// Calls to the service. Paths are relative, so the pages work behind a proxy's prefix.

import { byId } from "./dom.js";

/** An error whose `problem` is the service's own account of it. */
export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

const key = () => byId("key").value.trim();

/** `fetch`, with the API key. */
export async function send(route, { headers, ...request }) {
  const all = new Headers({ ...headers, ...(key() && { Authorization: `Bearer ${key()}` }) });
  return fetch(route, { ...request, headers: all }).catch(explainLoss);
}

function explainLoss(error) {
  if (error.name === "AbortError") throw error;
  throw new Error(
    "The connection to the server failed. Check that it is running. " +
      "If you have saved the file since choosing it, choose it again.",
  );
}

/** Posts a table with its options. Anything but success is thrown. */
export async function post(route, { file, options }, accept, signal) {
  const body = new FormData();
  body.append("options", JSON.stringify(options));
  body.append("data", file);
  const reply = await send(route, { method: "POST", headers: { Accept: accept }, body, signal });
  if (reply.ok) return reply;
  // A proxy in front of the service answers in its own way.
  const other = { detail: `The server answered ${reply.status} ${reply.statusText}.` };
  throw new Refusal({ ...other, ...(await reply.json().catch(() => other)) });
}

/** The names of a table's columns. The service lists them when it is given no target. */
export async function columnNames(job, signal) {
  try {
    await post("cv", job, "application/json", signal);
  } catch (error) {
    if (error.problem?.columns) return error.problem.columns;
    throw error;
  }
}

/** The reply of /cv, reporting progress on the way. */
export async function crossValidate(job, onProgress, signal) {
  const reply = await post("cv", job, "application/x-ndjson", signal);
  for await (const line of lines(reply)) {
    const { progress, result, error } = JSON.parse(line);
    if (result) return result;
    if (error) throw new Refusal(error);
    if (progress) onProgress(progress);
  }
  throw new Error("The server stopped before it had answered.");
}

async function* lines(reply) {
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read().catch(explainLoss);
    if (done) return;
    const parts = value.split("\n");
    parts[0] = unfinished + parts[0];
    unfinished = parts.pop();
    yield* parts.filter(Boolean);
  }
}

/** The command that makes the same request from a POSIX shell. The key itself is never shown. */
export function curl(route, { file, options }) {
  const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
  const name = file.name.replace(/["\\]/g, "\\$&");
  return [
    `curl ${quoted(new URL(route, document.baseURI).href)}`,
    key() && '-H "Authorization: Bearer $ENETD_API_KEY"',
    `-F ${quoted(`data=@"${name}"${file.type && `;type=${file.type}`}`)}`,
    `--form-string ${quoted(`options=${JSON.stringify(options)}`)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}
