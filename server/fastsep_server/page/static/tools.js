// What clicks and keys do on the drawing.

import { ARROWS, elementOf, focusNode, shown } from "./canvas.js";
import { byId, html } from "./dom.js";
import { makeFinder } from "./finder.js";
import { edit, redo, undo } from "./graph.js";
import { assign, ROLES, state, update, without } from "./state.js";
import { fit, zoom } from "./viewport.js";

const MOST_EXPANDED = 30; // the server's limit
const HINTS = {
  x: "Click a node to make it the exposure.",
  y: "Click a node to make it the outcome.",
  given: "Click nodes to condition on them, or to stop doing so.",
  latent: "Click a node to mark it as unobserved, or as observed again.",
  edge: "Click the node where the edge starts.",
  remove: "Click a node or an edge to remove it.",
};
const EDGE_TYPES = { dag: ["->", "<->"], admg: ["->", "<->"], cyclic: ["->", "<->"] };
const ALL_EDGE_TYPES = ["->", "--", "<->", "o->", "o-o", "--o"];
const SYMMETRIC = ["<->", "--", "o-o"];
const TOOL_KEYS = {
  e: "x",
  o: "y",
  g: "given",
  l: "latent",
  a: "edge",
  delete: "remove",
  backspace: "remove",
};
const DIRECTIONS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

let edgeStart; // the first of an edge's two nodes, once it is clicked

const chosenTool = () => document.querySelector("[name=tool]:checked").value;
const nodeNamed = (name) => shown.nodes.find((node) => node.name === name);

// Bring the toolbar and the hint up to date. The question's tools lead from one role to the next.
export function showTools() {
  if (!nodeNamed(edgeStart)) edgeStart = undefined;
  const tool = chosenTool();
  const types = EDGE_TYPES[shown.info.kind] ?? ALL_EDGE_TYPES;
  if (byId("edge-type").length !== types.length) {
    byId("edge-type").replaceChildren(
      ...types.map((value) => html("option", { value }, ARROWS[value])),
    );
  }
  byId("edge-type").hidden = tool !== "edge";
  byId("canvas").dataset.tool = tool;
  byId("collapse").hidden = !state.expanded.length || shown.nodes.length === shown.info.node_count;
  for (const { name } of shown.nodes) elementOf(name).classList.toggle("start", name === edgeStart);
  let hint = HINTS[tool];
  if (edgeStart !== undefined) hint = "Now click the node where it ends. Escape cancels.";
  if (!shown.nodes.length) hint = "The graph is empty. Type a name above to add its first node.";
  byId("hint").textContent = hint;
}

// Choose the tool for the first role that the question lacks.
export function advanceTool() {
  const next = ROLES.find((role) => !state[role].length) ?? "given";
  document.querySelector(`[name=tool][value=${next}]`).checked = true;
}

// Show an error beside an element, or at the top of the drawing. Without one, hide the last.
export function complain(error, beside) {
  const note = byId("board-error");
  note.hidden = !error;
  note.textContent = error?.message ?? "";
  if (!error) return;
  const stage = byId("stage").getBoundingClientRect();
  const box = beside?.isConnected ? beside.getBoundingClientRect() : undefined;
  const left = (box ? box.x + box.width / 2 - stage.x : stage.width / 2) - note.offsetWidth / 2;
  const top = box ? box.bottom - stage.y + 6 : 44;
  const within = (value, most) => `${Math.max(Math.min(value, most - 8), 8)}px`;
  note.style.left = within(left, stage.width - note.offsetWidth);
  note.style.top = within(top, stage.height - note.offsetHeight);
}

const tryEdit = (change, beside) => edit(change).catch((error) => complain(error, beside));

function useTool(tool, name, isAdding) {
  complain();
  focusNode(name);
  if (tool !== "edge") edgeStart = undefined;
  if (ROLES.includes(tool)) toggleRole(tool, name, isAdding);
  if (tool === "latent") toggleLatent(name);
  if (tool === "edge") join(name);
  if (tool === "remove") tryEdit({ remove_nodes: [name] }, elementOf(name));
  showTools();
}

function toggleRole(role, name, isAdding) {
  const wasAsking = state.x.length && state.y.length;
  if (state[role].includes(name)) update(without([name]));
  else assign(name, role, role !== "given" && !isAdding);
  if (!wasAsking && !isAdding && ROLES.includes(chosenTool())) advanceTool();
}

function toggleLatent(name) {
  const field = nodeNamed(name).roles.includes("latent") ? "unmark" : "mark";
  tryEdit({ [field]: [{ name: "latent", nodes: [name] }] }, elementOf(name));
}

// The second node adds the edge, or removes it if it is there.
function join(target) {
  const source = edgeStart;
  edgeStart = source === undefined ? target : undefined;
  if (source === undefined || source === target) return;
  const type = byId("edge-type").value;
  const joins = (edge, u, v) => edge.type === type && edge.source === u && edge.target === v;
  const isThere = shown.edges.some(
    ({ edge, nodes_left_out: isGap }) =>
      !isGap &&
      (joins(edge, source, target) || (SYMMETRIC.includes(type) && joins(edge, target, source))),
  );
  tryEdit({ [isThere ? "remove" : "add"]: [{ source, type, target }] }, elementOf(target));
}

function expand(name) {
  focusNode(name);
  update({ expanded: [...state.expanded, name].slice(-MOST_EXPANDED) });
}

function reveal(name) {
  if (nodeNamed(name)) focusNode(name);
  else expand(name);
}

async function addNode(name) {
  try {
    await edit({ add_nodes: [name] });
    // The box keeps the focus, for the next name.
    if (shown.nodes.length < shown.info.node_count) expand(name);
  } catch (error) {
    complain(error, byId("find"));
  }
}

// Go to the nearest node in a direction, where a step to the side counts double.
function move(name, [dx, dy]) {
  const from = nodeNamed(name);
  const ahead = (node) => (node.x - from.x) * dx + (node.y - from.y) * dy;
  const aside = (node) => Math.abs((node.x - from.x) * dy + (node.y - from.y) * dx);
  const distance = (node) => ahead(node) + 2 * aside(node);
  const [nearest] = shown.nodes
    .filter((node) => ahead(node) > 1)
    .sort((a, b) => distance(a) - distance(b));
  if (nearest) focusNode(nearest.name);
}

function click({ target, shiftKey }) {
  const name = target.closest(".node")?.dataset.name;
  const edge = target.closest("[data-edge]");
  if (target.closest(".more")) expand(name);
  else if (name !== undefined) useTool(chosenTool(), name, shiftKey);
  else if (edge && chosenTool() === "remove")
    tryEdit({ remove: [JSON.parse(edge.dataset.edge)] }, edge);
  else cancel();
}

function cancel() {
  edgeStart = undefined;
  complain();
  showTools();
}

// What a key does, if anything.
function actionOf({ key: typed, target, shiftKey, ctrlKey, metaKey, altKey }) {
  const key = typed.toLowerCase();
  if (target.closest("dialog, select, input:not([type=radio])") || altKey) return undefined;
  if (ctrlKey || metaKey) return { z: shiftKey ? redo : undo, y: redo }[key];
  const name = target.closest(".node")?.dataset.name;
  if (name !== undefined) {
    if (key === "enter" || key === " ") return () => useTool(chosenTool(), name, shiftKey);
    if (key in TOOL_KEYS) return () => useTool(TOOL_KEYS[key], name, shiftKey);
    if (key in DIRECTIONS) return () => move(name, DIRECTIONS[key]);
    if (key === "m") return () => expand(name);
  }
  const anywhere = { "/": () => byId("find").focus(), "+": () => zoom(1.25), "-": () => zoom(0.8) };
  return { ...anywhere, 0: fit, escape: cancel }[key];
}

addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
byId("canvas").addEventListener("click", click);
byId("tools").addEventListener("change", cancel);
byId("collapse").addEventListener("click", () => update({ expanded: [] }));
makeFinder("find", reveal, addNode);
