// node node_client.mjs ADDRESS DIGEST names|positions ROWS.json REPEATS
//
// Times the example client by name, or its packing and calls with positions. After one turn to
// warm up, this prints the seconds of each, and the last answers.
import { readFileSync } from "node:fs";
import { areSeparated, connect, flagsOf, inParts, pack } from "../examples/node/fastsep.js";

const [address, digest, way, path, repeats] = process.argv.slice(2);
const client = connect(address);

function batchByPosition(rows) {
  const batch = { rows: rows.length };
  for (const title of ["x", "y", "given"]) {
    const [nodes, sizes] = pack(rows, title, (position) => position);
    batch[title] = { nodes, sizes };
  }
  return batch;
}

const ways = {
  names: (rows) => areSeparated(client, { digest }, rows),
  positions: async (rows) =>
    flagsOf(await inParts(client, "testSeparation", { digest }, rows, batchByPosition)),
};
const seconds = [];
let answers;
for (let turn = 0; turn <= Number(repeats); turn++) {
  // Parsed anew, since V8 remembers the hash of a string that it has looked up.
  const rows = JSON.parse(readFileSync(path, "utf8"));
  const start = performance.now();
  answers = await ways[way](rows);
  seconds.push((performance.now() - start) / 1000);
}
console.log(JSON.stringify({ seconds: seconds.slice(1), answers }));
client.close();
