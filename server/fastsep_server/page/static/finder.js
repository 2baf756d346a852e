// A text box that offers the nodes that match what is typed.

import { byId, fill, html, nameOf, number, quiet } from "./dom.js";
import { ask } from "./graph.js";

// `pick(name)` gets the node that is chosen. With `add`, a name that no node has is offered too.
export function makeFinder(id, pick, add) {
  const input = byId(id);
  const list = html("div", { id: `${id}-matches`, class: "matches", role: "listbox", hidden: "" });
  input.after(list);
  Object.assign(input, { role: "combobox", ariaExpanded: "false", autocomplete: "off" });
  input.spellcheck = false;
  input.setAttribute("aria-controls", list.id);
  let searching;
  let active = 0;

  const options = () => [...list.querySelectorAll("[role=option]")];

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
  }

  function reset() {
    input.value = "";
    setOpen(false);
  }

  function highlight(index) {
    const all = options();
    active = (index + all.length) % all.length || 0;
    all.forEach((each, i) => {
      each.id = `${id}-match-${i}`;
      each.ariaSelected = i === active;
    });
    input.setAttribute("aria-activedescendant", all[active]?.id ?? "");
    all[active]?.scrollIntoView({ block: "nearest" });
  }

  function option(choose, ...children) {
    const click = () => {
      reset();
      choose();
    };
    return html("div", { role: "option", click }, children);
  }

  async function matches(signal) {
    const text = input.value.trim();
    const { nodes, labels, count } = await ask("FindNodes", { text }, signal);
    const isNew = Boolean(add && text) && !nodes.includes(text);
    return [
      nodes.map((name, i) => option(() => pick(name), nameOf(name), html("small", {}, labels[i]))),
      isNew && option(() => add(text), "Add the node ", html("b", {}, nameOf(text))),
      count > nodes.length && quiet(`and ${number(count - nodes.length)} more`),
      count === 0 && !isNew && quiet("No node matches."),
    ];
  }

  async function search() {
    await fill(list.id, matches);
    setOpen(document.activeElement === input);
    highlight(0);
  }

  function start() {
    searching = search();
  }

  async function keydown(event) {
    if (event.isComposing) return;
    if (event.key === "Escape") setOpen(false);
    if (event.key === "Enter") {
      await searching; // the matches must be those of all that was typed
      if (!list.hidden) options()[active]?.click();
    }
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (list.hidden) start();
      else highlight(active + (event.key === "ArrowDown" ? 1 : -1));
    }
  }

  input.addEventListener("input", start);
  input.addEventListener("click", start);
  input.addEventListener("keydown", keydown);
  input.addEventListener("blur", reset); // or what was typed would look like a part of the question
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus
}
