// The page has no logic of its own. Whenever `state` changes, it asks the server and shows the
// answers: first the drawing with its verdict, and then what the open tab needs.

import { showDetails, showQuestion, verdictOf } from "./answer.js";
import { call } from "./api.js";
import { draw, shown } from "./canvas.js";
import { showChanges } from "./changes.js";
import { byId, counted, errorOf, fill, html } from "./dom.js";
import { showEffects } from "./effects.js";
import "./files.js";
import { ask, canRedo, redo, undo } from "./graph.js";
import { showIndependencies } from "./independencies.js";
import { focus, goTo, readAddress, record, state } from "./state.js";
import { advanceTool, complain, showTools } from "./tools.js";

const NO_VIEW = { nodes: [], edges: [], info: { kind: "dag", node_count: 0 }, width: 0, height: 0 };
const TABS = {
  answer: showDetails,
  independencies: showIndependencies,
  effects: showEffects,
  changes: showChanges,
};
// These do not depend on the question, so they keep their place while one of their rows is asked.
const OF_THE_GRAPH_ALONE = ["independencies", "effects"];

let aliases = [];
let listed = {}; // the digest of the graph that each tab was last filled for
let isNewGraph = true;

const openTab = () => (Object.hasOwn(TABS, state.tab) ? state.tab : "answer");

function refresh() {
  showQuestion();
  byId("undo").disabled = !state.edit.length;
  byId("redo").disabled = !canRedo();
  byId("edit-count").textContent = state.edit.length || "";
  fill("verdict", showView);
}

async function showView(signal) {
  try {
    const view = await ask("GetView", { focus: focus() }, signal);
    const { x, y, given, show } = view.focus;
    record({ x, y, given, show });
    present(view);
    return verdictOf(view);
  } catch (error) {
    signal.throwIfAborted();
    await showWithoutAnswer(signal);
    if (openTab() !== "answer") complain(error); // the verdict's place is hidden
    return errorOf(error);
  }
}

// The server has refused the question, but may still show the graph.
async function showWithoutAnswer(signal) {
  const attempt = async (question) => present(await ask("GetView", { focus: question }, signal));
  try {
    await attempt({ ...focus(), show: "roles" }).catch(() => attempt({}));
  } catch (error) {
    signal.throwIfAborted();
    draw(NO_VIEW);
    byId("size").textContent = byId("hint").textContent = "";
    for (const id of ["sets", "formula", "statements", "effect-rows", "diff"]) fill(id, () => []);
    listed = {};
    complain(error);
  }
}

function present(view) {
  const { kind, node_count: nodes, edge_count: edges } = view.info;
  byId("size").textContent = `${kind} · ${counted(nodes, "node")} · ${counted(edges, "edge")}`;
  draw(view);
  complain();
  if (isNewGraph) advanceTool();
  isNewGraph = false;
  showTools();
  showQuestion();
  showTab();
}

function showTab() {
  const tab = openTab();
  for (const name of Object.keys(TABS)) {
    Object.assign(byId(`tab-${name}`), {
      ariaSelected: name === tab,
      tabIndex: name === tab ? 0 : -1,
    });
    byId(name).hidden = name !== tab;
  }
  const { digest } = shown.info;
  if (!digest || (OF_THE_GRAPH_ALONE.includes(tab) && listed[tab] === digest)) return;
  listed[tab] = digest;
  TABS[tab]();
}

function chooseTab(name) {
  record({ tab: name === "answer" ? "" : name });
  showTab();
  byId(`tab-${name}`).focus();
}

function openAddress() {
  readAddress();
  if (!location.hash && aliases.length) record({ graph: aliases[0] });
  const title = state.graph || (state.file ? "Opened graph" : "New graph");
  const others = aliases.filter((alias) => alias !== state.graph);
  const options = [title, ...others].map((name) => html("option", { value: name }, name));
  byId("graphs").replaceChildren(...options);
  document.title = `${title} – fastsep`;
  isNewGraph = true;
  refresh();
}

async function start() {
  try {
    const { graphs } = await call("GetServerInfo", {});
    aliases = Object.keys(graphs).filter((alias) => graphs[alias].kind !== "ensemble");
    aliases.sort();
    openAddress();
  } catch (error) {
    complain(error);
  }
}

const tabNames = Object.keys(TABS);
tabNames.forEach((name, i) => {
  byId(`tab-${name}`).addEventListener("click", () => chooseTab(name));
  byId(`tab-${name}`).addEventListener("keydown", ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) chooseTab(tabNames.at((i + step) % tabNames.length));
  });
});
byId("undo").addEventListener("click", undo);
byId("redo").addEventListener("click", redo);
byId("new").addEventListener("click", () => goTo({ show: "bias" }));
byId("graphs").addEventListener("change", (event) => goTo({ graph: event.target.value }));
addEventListener("statechange", refresh);
addEventListener("popstate", openAddress);
readAddress();
start();
