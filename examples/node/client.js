// With `fastsep serve` running:
//
//     npm install && node client.js [ADDRESS]
//
// This uploads a graph, asks one question and then a million, all by name, and checks the answers.
import assert from "node:assert/strict";
import { areSeparated, call, connect, findSeparators, putGraph } from "./fastsep.js";

const NODES = 1000;
const ROWS = 1_000_000;

const client = connect(process.argv[2] ?? "127.0.0.1:50051");

// The chain v0 -> v1 -> v2 -> ...
const names = Array.from({ length: NODES }, (_, i) => `v${i}`);
const graph = await putGraph(client, names.slice(1).map((name, i) => [names[i], name]));

const one = await call(client, "testSeparation", { graph, x: ["v0"], y: ["v2"], given: ["v1"] });
assert.equal(one.separated, true);
console.log("v0 and v2 are separated given v1.");

const pairs = [{ x: "v0", y: "v1" }, { x: "v5", y: "v9" }, { x: "v0", y: "v9", exclude: ["v1"] }];
assert.deepEqual(await findSeparators(client, graph, pairs), [null, ["v6"], ["v2"]]);
console.log("Nothing separates v0 from v1, and v6 separates v5 from v9.");

// In a chain, two nodes are separated just when a given node lies between them.
const random = () => Math.floor(Math.random() * NODES);
const [rows, expected] = [[], []];
while (rows.length < ROWS) {
  const [x, y, z] = [random(), random(), random()];
  if (x >= y || z === x || z === y) continue;
  const given = rows.length % 4 ? [names[z]] : [];
  rows.push({ x: names[x], y: names[y], given });
  expected.push(given.length > 0 && x < z && z < y);
}
const start = performance.now();
const answers = await areSeparated(client, graph, rows);
const elapsed = performance.now() - start;
assert.deepEqual(answers, expected);
console.log(`${ROWS} answers in ${elapsed.toFixed(0)} ms, all right.`);

// An error names the first bad row.
rows[70_000].y = "v1000";
await assert.rejects(areSeparated(client, graph, rows), { row: 70_000, details: /unknown node/ });
client.close();
