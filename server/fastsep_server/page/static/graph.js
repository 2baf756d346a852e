// The graph that is explored: a source, and the edits made here.
//
// The server keeps an opened file and each edited copy in memory only, under its digest. If it
// has dropped one, the page makes it again from the source and the edits.

import { call } from "./api.js";
import { ROLES, state, update, without } from "./state.js";
import { keepFile, keptFile } from "./storage.js";

const EMPTY = { text: "dag {}" };
const references = new Map(); // a GraphRef, or the promise of one, for each source and its edits
let undone = [];

const keyOf = (alias, file, edits) => JSON.stringify([alias, file, edits]);

// The GraphRef of the source after some edits.
async function reference(edits) {
  const key = keyOf(state.graph, state.file, edits);
  if (!references.has(key)) references.set(key, edits.length ? edited(edits) : source());
  try {
    return await references.get(key);
  } catch (error) {
    references.delete(key);
    throw error;
  }
}

async function edited(edits) {
  const change = parsed(edits.at(-1));
  if (!change)
    throw new Error("An edit in the address is damaged or cut short. Undo takes it off.");
  const graph = await reference(edits.slice(0, -1));
  const request = { ...change, question: undefined, graph, memory_only: true };
  return { digest: (await call("EditGraph", request)).info.digest };
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function source() {
  const { graph: alias, file: digest } = state;
  if (alias) {
    // By digest, so that all answers are of one graph even if the server reloads its files.
    const { graphs } = await call("GetServerInfo", {});
    return Object.hasOwn(graphs, alias) ? { digest: graphs[alias].digest } : { alias };
  }
  if (!digest) return EMPTY;
  const file = await keptFile(digest);
  return file ? { digest: (await call("ReadGraph", file)).info.digest } : { digest };
}

async function withRecovery(work) {
  try {
    return await work();
  } catch (error) {
    if (error.code !== "not_found") throw error;
    if (state.file && !(await keptFile(state.file))) {
      throw new Error("This graph was opened in another browser, and the server has dropped it.");
    }
    references.clear();
    return work();
  }
}

// Ask about the graph as it now is.
export function ask(method, request, signal) {
  const edits = state.edit;
  return withRecovery(async () =>
    call(method, { graph: await reference(edits), ...request }, signal),
  );
}

export function askWhatChanged(request, signal) {
  const edits = state.edit;
  return withRecovery(async () => {
    const graphs = { graph: await reference([]), other: await reference(edits) };
    return call("GetDiff", { ...graphs, ...request }, signal);
  });
}

// Have the server read a file, given as a ReadGraph request, and return its digest.
export async function openFile(file) {
  const { digest } = (await call("ReadGraph", file)).info;
  await keepFile(digest, file);
  references.set(keyOf("", digest, []), { digest });
  return digest;
}

let lastEdit = Promise.resolve();

// Make an edit, unless the server refuses it. Quick edits are made in order, each on the last.
export function edit(change) {
  const make = async () => {
    const before = state.edit;
    const edits = [...before, JSON.stringify({ ...change, question: questionLostBy(change) })];
    await withRecovery(() => reference(edits));
    if (state.edit !== before) return; // the user has undone an edit, or left the graph
    undone = [];
    update({ edit: edits, ...forgetting(change.remove_nodes) });
  };
  lastEdit = lastEdit.then(make, make);
  return lastEdit;
}

function questionLostBy({ remove_nodes: removed = [] }) {
  const { x, y, given } = state;
  const isLost = [...x, ...y, ...given].some((name) => removed.includes(name));
  return isLost ? { x, y, given } : undefined;
}

const forgetting = (names = []) => without(names, [...ROLES, "expanded"]);

export const canRedo = () => undone.length > 0;

export function undo() {
  if (!state.edit.length) return;
  const last = state.edit.at(-1);
  undone.push(last);
  const { add_nodes: added, question } = parsed(last) ?? {};
  update({ edit: state.edit.slice(0, -1), ...forgetting(added), ...question });
}

export function redo() {
  if (!canRedo()) return;
  const next = undone.pop();
  update({ edit: [...state.edit, next], ...forgetting(parsed(next)?.remove_nodes) });
}

addEventListener("popstate", () => {
  undone = [];
});
