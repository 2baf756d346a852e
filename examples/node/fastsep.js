// A small fastsep client, built from the protos alone. Nodes go by name throughout.
import { endianness } from "node:os";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const ROWS_A_CALL = 65_536;
// Every call is safe to repeat.
const RETRIES = {
  maxAttempts: 5,
  initialBackoff: "0.01s",
  maxBackoff: "0.1s",
  backoffMultiplier: 3,
  retryableStatusCodes: ["UNAVAILABLE"],
};

const definition = protoLoader.loadSync("fastsep/v1/service.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  longs: Number,
});
const { FastsepService } = grpc.loadPackageDefinition(definition).fastsep.v1;

export function connect(address) {
  const options = {
    "grpc.max_receive_message_length": -1,
    "grpc.enable_http_proxy": 0,
    // When the server asks to connect anew, gRPC repeats a refused call only if it fits these.
    "grpc.per_rpc_retry_buffer_size": 2 ** 26,
    "grpc.retry_buffer_size": 2 ** 28,
    "grpc.service_config": JSON.stringify({ methodConfig: [{ name: [{}], retryPolicy: RETRIES }] }),
  };
  return new FastsepService(address, grpc.credentials.createInsecure(), options);
}

export const call = (client, rpc, request) => promisify(client[rpc].bind(client))(request);

// An `Integers` message, from a Uint32Array.
export function integers(values) {
  const data = Buffer.from(values.buffer, values.byteOffset, values.byteLength);
  return { data: endianness() === "LE" ? data : Buffer.from(data).swap32(), width: 4 };
}

// The server picks the width of each array in an answer.
function numbers({ data = Buffer.alloc(0), width = 4 }) {
  return Array.from({ length: data.length / width }, (_, i) => data.readUIntLE(i * width, width));
}

// Gives each distinct name an index, in the order in which they come.
class Names extends Map {
  indexOf = (name) => this.get(name) ?? this.set(name, this.size).size - 1;
}

// Uploads edges such as ["A", "B"], and gives what names the graph in requests.
export function putGraph(client, edges) {
  const names = new Names();
  const ends = (side) => integers(Uint32Array.from(edges, (edge) => names.indexOf(edge[side])));
  const arrows = { type: "->", sources: ends(0), targets: ends(1) };
  const data = { nodeCount: names.size, names: [...names.keys()], edges: [arrows] };
  return new Promise((resolve, reject) => {
    const done = (error, reply) => (error ? reject(error) : resolve({ digest: reply.info.digest }));
    client.putGraph(done).end({ data });
  });
}

// One column of some rows, as `[members, sizes]`. A cell is a node or an array of nodes, and
// `numberOf` gives what stands for a node.
export function pack(rows, title, numberOf) {
  const sizes = new Uint32Array(rows.length);
  let count = 0;
  for (let i = 0; i < rows.length; i++) {
    const cell = rows[i][title] ?? [];
    count += sizes[i] = Array.isArray(cell) ? cell.length : 1;
  }
  const members = new Uint32Array(count);
  for (let i = 0, at = 0; i < rows.length; i++) {
    const cell = rows[i][title] ?? [];
    if (!Array.isArray(cell)) members[at++] = numberOf(cell);
    else for (const node of cell) members[at++] = numberOf(node);
  }
  return [integers(members), sizes.every((size) => size === 1) ? null : integers(sizes)];
}

// A `Batch` by name, of rows such as { x: "A", y: "B", given: ["C"] }.
function batchByName(rows, titles) {
  const names = new Names();
  const batch = { rows: rows.length };
  for (const title of titles) {
    const [named, sizes] = pack(rows, title, names.indexOf);
    batch[title] = { named, sizes };
  }
  return { ...batch, names: [...names.keys()] };
}

// The `Answers` of each part of the rows. The server works on one while the next is packed.
export async function inParts(client, rpc, graph, rows, batchOf) {
  const replies = [];
  for (let start = 0; start < rows.length; start += ROWS_A_CALL) {
    const batch = batchOf(rows.slice(start, start + ROWS_A_CALL));
    const reply = call(client, rpc, { graph, batch }).catch((error) => {
      const [row] = error.metadata?.get("fastsep-row") ?? [];
      return Object.assign(error, row === undefined ? {} : { row: start + Number(row) });
    });
    replies.push(reply);
    // Three calls are in flight at most, and the event loop gets a turn to send this one.
    if ((await replies.at(-3)) instanceof Error) break;
    await new Promise(setImmediate);
  }
  return (await Promise.all(replies)).map((reply) => {
    if (reply instanceof Error) throw reply;
    return reply.batch;
  });
}

// The flags of all parts, as one array of booleans.
export function flagsOf(parts) {
  const all = new Array(parts.reduce((count, part) => count + part.rows, 0));
  let at = 0;
  for (const { rows, flags } of parts) {
    for (let i = 0; i < rows; i++) all[at++] = ((flags[i >> 3] >> (i & 7)) & 1) === 1;
  }
  return all;
}

// Whether x and y are separated, for each row { x, y, given }.
export async function areSeparated(client, graph, rows) {
  const batchOf = (part) => batchByName(part, ["x", "y", "given"]);
  return flagsOf(await inParts(client, "testSeparation", graph, rows, batchOf));
}

// The names of a minimal separator for each row { x, y, include, exclude }, or null if none exists.
export async function findSeparators(client, graph, rows) {
  const batchOf = (part) => batchByName(part, ["x", "y", "include", "exclude"]);
  const parts = await inParts(client, "findSeparators", graph, rows, batchOf);
  const found = flagsOf(parts);
  const sets = parts.flatMap(({ names, sets }) => {
    const members = numbers(sets.named).map((index) => names[index]);
    let at = 0;
    return numbers(sets.sizes).map((size) => members.slice(at, (at += size)));
  });
  return sets.map((set, i) => (found[i] ? set : null));
}
