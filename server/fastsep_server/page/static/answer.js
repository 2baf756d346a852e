// The question, and its answer: the verdict, the sets that work, and the formula.

import { ARROWS, shown } from "./canvas.js";
import { button, byId, counted, fill, html, nameOf, namesOf, quiet } from "./dom.js";
import { makeFinder } from "./finder.js";
import { ask } from "./graph.js";
import { assign, ROLES, state, update, without } from "./state.js";

const SETS_A_PAGE = 5;
const PATH_ENDS = 6; // of a long path, so many nodes are written at each end
const METHODS = {
  "no causal path": "There is no causal path, so setting the exposure changes nothing.",
  adjustment: "Identified by adjustment.",
  "front door": "Identified through the front door.",
  "g-formula": "Identified by the g-formula.",
  ID: "Identified by the ID algorithm.",
};

export function showQuestion() {
  for (const radio of document.getElementsByName("show"))
    radio.checked = radio.value === state.show;
  for (const role of ROLES) {
    const chip = (name) => {
      const click = () => {
        update(without([name]));
        byId(`find-${role}`).focus();
      };
      return button(
        { class: `chip ${role}`, "aria-label": `Remove ${name}`, click },
        nameOf(name),
        " ×",
      );
    };
    byId(`chosen-${role}`).replaceChildren(...state[role].map(chip));
  }
}

export function verdictOf(view) {
  if (!view.verdict) {
    return quiet(
      "Choose an exposure and an outcome. Click on them in the graph, or type their names.",
    );
  }
  return html(
    "div",
    { class: `verdict ${view.holds ? "holds" : "fails"}` },
    html(
      "h2",
      {},
      html("span", { class: "sign", "aria-hidden": true }, view.holds ? "✓" : "✕"),
      view.verdict,
    ),
    view.path_nodes.length > 0 && pathOf(view.path_nodes, view.path_edges),
    view.reasons.map((reason) => html("p", { class: "reason" }, reason)),
  );
}

function pathOf(nodes, edges) {
  const steps = nodes.map((name, i) => [i > 0 && ` ${ARROWS[edges[i - 1]]} `, nameOf(name)]);
  const skipped = nodes.length - 2 * PATH_ENDS;
  if (skipped > 1) {
    steps.splice(PATH_ENDS, skipped, ` ${ARROWS[edges[PATH_ENDS - 1]]} …`);
    steps.push(` (${counted(nodes.length, "node")})`);
  }
  return html("p", { class: "path" }, steps);
}

export function showDetails() {
  const isAsked = Boolean(shown.verdict);
  fill("sets", (signal) => isAsked && sets(SETS_A_PAGE, signal));
  fill("formula", (signal) => isAsked && state.show === "bias" && formula(signal));
}

async function sets(limit, signal) {
  const { x, y } = state;
  const isEffect = state.show === "bias";
  const method = isEffect ? "ListAdjustmentSets" : "ListMinimalSeparators";
  const answer = await ask(method, { x, y, limit }, signal);
  const title = html("h3", {}, isEffect ? "Minimal adjustment sets" : "Minimal separators");
  const more = () => fill("sets", (next) => sets(4 * limit, next));
  if (answer.sets.length) {
    return [
      title,
      html("ul", { class: "options" }, answer.sets.map(setOf)),
      answer.progress.truncated && button({ click: more }, "More sets"),
      answer.inconclusive && quiet("With feedback, other sets may work too."),
    ];
  }
  if (!isEffect) return [title, html("p", {}, "No set of observed nodes separates them.")];
  const { reasons } = await ask("ListReasonsAgainstAdjustment", { x, y }, signal);
  return [
    title,
    html("p", {}, html("b", {}, answer.inconclusive ? "None was found." : "There is none.")),
    reasons.map((reason) => html("p", { class: "reason" }, reason.text)),
  ];
}

function setOf({ nodes }) {
  const isGiven =
    nodes.length === state.given.length && nodes.every((name) => state.given.includes(name));
  const click = () => update({ given: nodes });
  const members = nodes.length ? ["{", namesOf(nodes), "}"] : "The empty set";
  const note = html("small", {}, isGiven ? "✓ given" : "Use");
  return html(
    "li",
    {},
    button({ click, "aria-pressed": `${isGiven}` }, html("span", {}, members), note),
  );
}

async function formula(signal) {
  const answer = await ask("Identify", { x: state.x, y: state.y }, signal);
  const title = html("h3", {}, "The effect as a formula");
  if (!answer.formula) return [title, html("p", {}, answer.text)];
  return [
    title,
    html("p", { class: "formula" }, withSubscripts(answer.text)),
    quiet(METHODS[answer.formula.method] ?? answer.formula.method),
    html("details", {}, html("summary", {}, "LaTeX"), html("code", {}, answer.latex)),
  ];
}

// The text writes a sum as Σ_{A, B}. A name that holds such signs itself is in double quotes.
function withSubscripts(text) {
  const parts = text.matchAll(/Σ_\{((?:"(?:[^"\\]|\\.)*"|[^"}])*)\}|"(?:[^"\\]|\\.)*"|[^"Σ]+|./gs);
  return Array.from(parts, ([whole, over]) =>
    over ? ["Σ", html("sub", {}, over)] : whole.replace(/\) = /, ")\n= "),
  );
}

byId("show").addEventListener("change", (event) => update({ show: event.target.value }));
for (const role of ROLES) makeFinder(`find-${role}`, (name) => assign(name, role, false));
