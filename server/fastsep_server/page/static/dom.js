// Building elements. Strings become text nodes, so a name can never turn into markup.

export const byId = (id) => document.getElementById(id);

// An attribute that is a function listens for the event of that name. A false one is left out.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child !== undefined);
}

export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(attributes, ...children) {
  return html("button", { type: "button", ...attributes }, children);
}

export const quiet = (...children) => html("p", { class: "quiet" }, children);

// A name, isolated so that right-to-left text does not reorder the arrows around it.
export const nameOf = (name) => html("bdi", {}, name);

export const namesOf = (names) => names.map((name, i) => [i > 0 && ", ", nameOf(name)]);

// The server's 64-bit counts come as strings.
export const number = (count) => Number(count).toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

// It is no mistake of the user's that a question is not defined for this kind of graph.
export function errorOf({ code, message }) {
  if (code === "failed_precondition") return quiet(`Not available here. ${message}.`);
  return html("p", { class: "error", role: "alert" }, message);
}

const running = new Map();

// Give a section the children that `work(signal)` returns, or else its error. A newer call for the
// same section aborts this one, so a slow answer to an old question is never shown.
export async function fill(id, work) {
  const section = byId(id);
  const controller = new AbortController();
  running.get(id)?.abort();
  running.set(id, controller);
  section.ariaBusy = "true";
  let children;
  try {
    children = await work(controller.signal);
  } catch (error) {
    children = errorOf(error);
  }
  if (controller.signal.aborted) return;
  section.replaceChildren(...present([children]));
  section.ariaBusy = "false";
}

export function save(parts, fileName) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  html("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
