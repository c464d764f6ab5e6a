// Tunes a model on an array of records, and predicts rows that it has not seen.
// Needs Node.js 18 or later. Run: node examples/client.mjs tests/data/wine.csv

import { readFile } from "node:fs/promises";

const { ENETD_URL: url = "http://127.0.0.1:8080", ENETD_API_KEY: key } = process.env;

async function call(route, request) {
  const reply = await fetch(`${url}/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(request),
  });
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.detail);
  return body;
}

// This file is all numbers. To use any other, post it as it is, with the type text/csv.
const text = await readFile(process.argv[2], "utf8");
const [names, ...rows] = text.trim().split(/\r?\n/).map((line) => line.split(","));
const wine = rows.map((row) => Object.fromEntries(names.map((name, index) => [name, Number(row[index])])));
const test = wine.filter((_, index) => index % 5 === 0);
const train = wine.filter((_, index) => index % 5 !== 0);

const { fit } = await call("cv", { table: train, target: "alcohol", exclude: ["cultivar"], l1_ratios: [0.5, 1] });
fit.weights.forEach((weight, index) => weight && console.log(fit.feature_names[index], weight));

const { predictions } = await call("predict", { table: test, model: fit.model });
const squares = test.map((row, index) => (row.alcohol - predictions[index]) ** 2);
const error = Math.sqrt(squares.reduce((sum, square) => sum + square) / test.length);
console.log(`lambda ${fit.lambda.toFixed(6)}, held-out RMSE ${error.toFixed(6)}`);
