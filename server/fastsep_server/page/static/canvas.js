// Drawing the answer of GetView. Roles differ in shape and line, and not by colour alone.

import { byId, counted, html, number, svg } from "./dom.js";
import { bringIntoView, fit } from "./viewport.js";

export const ARROWS = {
  "->": "→",
  "<-": "←",
  "<->": "↔",
  "--": "—",
  "o->": "∘→",
  "o-o": "∘—∘",
  "--o": "—∘",
};

const LINE_HEIGHT = 16;
const ROLE_WORDS = { x: "exposure", y: "outcome", conditioned: "given", "adjustment set": "given" };
const END_MARKS = { "<": "arrow", ">": "arrow", o: "circle" };
const EDGE_STYLES = ["plain", "causal", "open"]; // in the order in which they are drawn

// The view that is on the screen.
export let shown = { nodes: [], edges: [], info: { kind: "dag", node_count: 0 } };
let elements = new Map(); // of the nodes, by name
let current; // the node that the keyboard is on, or was on last
let isFocusWanted = false;

export function draw(view) {
  const hadFocus = byId("canvas").contains(document.activeElement);
  const hasMoved = places(view) !== places(shown);
  shown = view;
  elements = new Map(view.nodes.map((node) => [node.name, nodeElement(node)]));
  const edges = EDGE_STYLES.flatMap((style) =>
    view.edges.filter((edge) => styleOf(edge) === style),
  );
  byId("drawing").replaceChildren(...edges.map(edgeElement), ...elements.values());
  byId("legend").replaceChildren(...legend(view));
  if (hasMoved) fit(view);
  if (!elements.has(current)) current = view.nodes[0]?.name;
  elements.get(current)?.setAttribute("tabindex", 0);
  if (hadFocus || isFocusWanted) focusNode(current);
  isFocusWanted = false;
}

const places = (view) => JSON.stringify(view.nodes.map((node) => [node.x, node.y]));

export const elementOf = (name) => elements.get(name);

// Put the keyboard on a node, now or once it is drawn. The drawing is one stop for the Tab key.
export function focusNode(name) {
  elements.get(current)?.setAttribute("tabindex", -1);
  current = name;
  const element = elements.get(name);
  isFocusWanted = !element;
  if (!element) return;
  element.setAttribute("tabindex", 0);
  element.focus({ preventScroll: true });
  bringIntoView(element);
}

function nodeElement(node) {
  const roles = node.roles.map((role) => ROLE_WORDS[role] ?? role);
  const label = [node.name, ...roles].join(", ");
  const attributes = {
    class: ["node", ...roles, node.roles.includes("adjustment set") ? "valid" : ""].join(" "),
    transform: `translate(${node.x} ${node.y})`,
    role: "button",
    tabindex: -1,
    "aria-label": label,
    "data-name": node.name,
  };
  const top = (-LINE_HEIGHT * (node.lines.length - 1)) / 2;
  return svg(
    "g",
    attributes,
    svg("title", {}, label),
    box(node, -5, 9, "ring"),
    outline(node, roles),
    node.lines.map((line, i) => svg("text", { y: top + LINE_HEIGHT * i }, line)),
    node.edges_left_out > 0 && badge(node),
  );
}

function outline(node, roles) {
  if (roles.includes("exposure")) {
    const [x, y] = [node.width / 2, node.height / 2];
    const corners = [-x, 0, 10 - x, -y, x - 10, -y, x, 0, x - 10, y, 10 - x, y];
    return svg("polygon", { class: "shape", points: corners.join(" ") });
  }
  const radius = roles.includes("given") || roles.includes("selected") ? 0 : 13;
  const isDouble = roles.includes("outcome") || roles.includes("selected");
  return [
    box(node, 0, radius, "shape"),
    isDouble && box(node, 3.5, Math.max(radius - 3, 0), "inner"),
  ];
}

function box(node, inset, radius, className) {
  const [width, height] = [node.width - 2 * inset, node.height - 2 * inset];
  return svg("rect", {
    class: className,
    x: -width / 2,
    y: -height / 2,
    width,
    height,
    rx: radius,
  });
}

function badge(node) {
  const text = `+${number(node.edges_left_out)}`;
  const size = { width: 9 + 6 * text.length, height: 16 };
  return svg(
    "g",
    { class: "more", transform: `translate(${node.width / 2 - 2} ${node.height / 2})` },
    svg("title", {}, `${counted(node.edges_left_out, "edge")} not shown. Click for more.`),
    box(size, 0, 8, ""),
    svg("text", {}, text),
  );
}

function styleOf(edge) {
  if (edge.open) return "open";
  return edge.causal ? "causal" : "plain";
}

function edgeElement(drawn) {
  const { edge, curve, nodes_left_out: skipped } = drawn;
  const style = styleOf(drawn);
  const d = `M ${curve.slice(0, 2).join(" ")} C ${curve.slice(2).join(" ")}`;
  const marker = (end) => end in END_MARKS && `url(#${END_MARKS[end]}-${style})`;
  const ends = { "marker-start": marker(edge.type[0]), "marker-end": marker(edge.type.at(-1)) };
  const title = `${edge.source} ${ARROWS[edge.type]} ${edge.target}`;
  const middle = { x: (curve[0] + curve.at(-2)) / 2, y: (curve[1] + curve.at(-1)) / 2 };
  return svg(
    "g",
    {
      class: `edge ${style} ${edge.type === "<->" ? "bidirected" : ""} ${skipped ? "gap" : ""}`,
      "data-edge": !skipped && JSON.stringify(edge),
    },
    !skipped && svg("title", {}, title),
    svg("path", { class: "band", d }),
    svg("path", { class: "line", d, ...ends }),
    skipped > 0 && svg("text", middle, counted(skipped, "more node")),
  );
}

function legend(view) {
  const entry = (style, text) => html("span", {}, html("i", { class: `stroke ${style}` }), text);
  const answer = [view.verdict, ...(view.reasons ?? [])].join(" ").trim();
  const part = `${number(view.nodes.length)} of ${counted(view.info.node_count, "node")} shown.`;
  return [
    html("b", { title: answer }, answer),
    view.edges.some((edge) => edge.open) && entry("open", "Open path"),
    view.edges.some((edge) => edge.causal) && entry("causal", "Causal path"),
    view.nodes.length < view.info.node_count && html("span", {}, `${part} Click +n for more.`),
  ].filter(Boolean);
}

for (const style of EDGE_STYLES) {
  const marker = (mark, shape) => {
    const frame = {
      markerUnits: "userSpaceOnUse",
      orient: "auto-start-reverse",
      overflow: "visible",
    };
    return svg("marker", { id: `${mark}-${style}`, class: style, ...frame }, shape);
  };
  byId("markers").append(
    marker("arrow", svg("path", { d: style === "open" ? "M-2-6 11 0-2 6z" : "M-1-4 10 0-1 4z" })),
    marker("circle", svg("circle", { cx: 4, r: 4 })),
  );
}
