// A fastsep client, built from the protos alone. With `fastsep serve` running:
//
//     npm install && node client.js [ADDRESS]
//
// It uploads a graph, asks one question by name and a million in columns, and checks the answers.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const NODES = 1000;
const ROWS = 1_000_000;

const definition = protoLoader.loadSync("fastsep/v1/service.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  longs: Number,
});
const { FastsepService } = grpc.loadPackageDefinition(definition).fastsep.v1;
const client = new FastsepService(
  process.argv[2] ?? "127.0.0.1:50051",
  grpc.credentials.createInsecure(),
  { "grpc.max_receive_message_length": -1, "grpc.enable_http_proxy": 0 },
);
const testSeparation = promisify(client.testSeparation.bind(client));

// An `Integers` message, at two bytes each. Graphs of over 65,536 nodes need four.
function integers(values) {
  const data = Buffer.alloc(2 * values.length);
  values.forEach((value, i) => data.writeUInt16LE(value, 2 * i));
  return { data, width: 2 };
}

function putGraph(data) {
  return new Promise((resolve, reject) => {
    const call = client.putGraph((error, reply) => (error ? reject(error) : resolve(reply.info)));
    call.end({ data });
  });
}

// The chain v0 -> v1 -> v2 -> ...
const positions = Array.from({ length: NODES }, (_, i) => i);
const info = await putGraph({
  nodeCount: NODES,
  names: positions.map((i) => `v${i}`),
  edges: [
    { type: "->", sources: integers(positions.slice(0, -1)), targets: integers(positions.slice(1)) },
  ],
});
const graph = { digest: info.digest };
console.log(`Sent a ${info.kind} of ${info.nodeCount} nodes and ${info.edgeCount} edges.`);

const { separated } = await testSeparation({ graph, x: ["v0"], y: ["v2"], given: ["v1"] });
assert.equal(separated, true);
console.log("v0 and v2 are separated given v1.");

const randomNode = () => Math.floor(Math.random() * NODES);
const rows = [];
while (rows.length < ROWS) {
  const [x, y, z] = [randomNode(), randomNode(), randomNode()];
  if (x < y && z !== x && z !== y) rows.push({ x, y, given: rows.length % 4 ? [z] : [] });
}
const batch = {
  rows: ROWS,
  x: { nodes: integers(rows.map((row) => row.x)) },
  y: { nodes: integers(rows.map((row) => row.y)) },
  given: {
    nodes: integers(rows.flatMap((row) => row.given)),
    sizes: integers(rows.map((row) => row.given.length)),
  },
};
const start = performance.now();
const { flags } = (await testSeparation({ graph, batch })).batch;
const elapsed = performance.now() - start;

// In a chain, two nodes are separated just when a given node lies between them.
rows.forEach(({ x, y, given }, i) => {
  const answer = Boolean((flags[i >> 3] >> (i & 7)) & 1);
  assert.equal(answer, given.some((z) => x < z && z < y), `row ${i}`);
});
console.log(`${ROWS} answers in ${elapsed.toFixed(0)} ms, all right.`);
client.close();
