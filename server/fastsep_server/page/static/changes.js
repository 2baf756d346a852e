// The edits that were made here, and the effects that they changed.

import { ARROWS, shown } from "./canvas.js";
import { counted, fill, html, nameOf, namesOf, quiet } from "./dom.js";
import { effectRow, tableOf } from "./effects.js";
import { askWhatChanged } from "./graph.js";
import { state } from "./state.js";

// In a larger graph, comparing all pairs would take too long to follow each edit.
const MOST_NODES_COMPARED = 300;

const edgeOf = ({ source, type, target }) => [nameOf(source), ` ${ARROWS[type]} `, nameOf(target)];
const WORDS = {
  add: (edge) => ["Added ", edgeOf(edge)],
  remove: (edge) => ["Removed ", edgeOf(edge)],
  add_nodes: (name) => ["Added the node ", nameOf(name)],
  remove_nodes: (name) => ["Removed the node ", nameOf(name)],
  mark: ({ name, nodes }) => ["Marked ", namesOf(nodes), ` as ${name}`],
  unmark: ({ name, nodes }) => ["Marked ", namesOf(nodes), ` as not ${name}`],
};

export function showChanges() {
  fill("edits", edits);
  fill("diff", (signal) => state.edit.length > 0 && diff(signal));
}

function edits() {
  const note = quiet("Edits apply to a private copy, and are kept in this page's address.");
  if (!state.edit.length) return [html("p", {}, "No edits yet."), note];
  const described = (change) =>
    Object.entries(WORDS).map(([field, words]) => change[field]?.map(words));
  const items = state.edit.map((text) => html("li", {}, described(JSON.parse(text))));
  return [note, html("ol", {}, items)];
}

async function diff(signal) {
  const isWhole = shown.info.node_count <= MOST_NODES_COMPARED;
  const isObserved = ({ roles }) => !roles.includes("latent") && !roles.includes("selected");
  const names = isWhole ? [] : shown.nodes.filter(isObserved).map((node) => node.name);
  const answer = await askWhatChanged({ x: names, y: names }, signal);
  const [changed, broken] = [Number(answer.change_count), Number(answer.broken_count)];
  const summary = `${counted(changed, "effect")} changed. Old answers that no longer hold: ${broken}.`;
  return [
    html(
      "h3",
      {},
      isWhole ? "What changed" : `What changed among the ${names.length} observed nodes shown`,
    ),
    html("p", {}, html("b", {}, changed ? summary : "No effect changed.")),
    changed > 0 && tableOf(["Effect of", "Now"], html("tbody", {}, answer.changes.map(rowOf))),
    changed > answer.changes.length && quiet(`These are the first ${answer.changes.length}.`),
  ];
}

function rowOf(change) {
  const before = html("small", {}, `${change.holds ? "" : "✕ "}was ${change.before}`);
  before.classList.toggle("broken", !change.holds);
  return effectRow(change, change.after, before);
}
