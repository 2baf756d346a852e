// All that the page shows follows from `state`, which is kept in the address after the "#".

export const ROLES = ["x", "y", "given"];

// `graph` is a served graph's alias, and `file` the key of one that was opened here. With
// neither, the graph starts empty. Until `show` is set, the question is that of the graph's marks.
const TEXTS = ["graph", "file", "show", "tab"];
// Each of `edit` is the JSON of an EditGraph request. One that removes a node of the question also
// has `question`, the roles as they were, for undo.
const LISTS = [...ROLES, "expanded", "edit"];

export const state = {};

export function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const name of TEXTS) state[name] = fields.get(name) ?? "";
  for (const name of LISTS) state[name] = fields.getAll(name);
}

function address() {
  const fields = new URLSearchParams();
  for (const name of TEXTS) if (state[name]) fields.set(name, state[name]);
  for (const name of LISTS) for (const value of state[name]) fields.append(name, value);
  return `#${fields}`;
}

// Change the state without asking the server again.
export function record(changes) {
  Object.assign(state, changes);
  history.replaceState(null, "", address());
}

export function update(changes) {
  record(changes);
  dispatchEvent(new Event("statechange"));
}

// Go to another graph. The browser's Back button returns to this one, with its edits.
export function goTo(source) {
  history.pushState(null, "", `#${new URLSearchParams(source)}`);
  dispatchEvent(new Event("popstate"));
}

// The question, as the message Focus.
export function focus() {
  const { x, y, given, show, expanded } = state;
  const isAsked = show || ROLES.some((role) => state[role].length);
  return { x, y, given, show, expanded, use_marks: !isAsked };
}

// The changes to the state that take some nodes out of the question.
export function without(names, lists = ROLES) {
  const kept = (list) => state[list].filter((name) => !names.includes(name));
  return Object.fromEntries(lists.map((list) => [list, kept(list)]));
}

// Give a node a role, alone or beside those that have it. It loses any other role.
export function assign(name, role, isAlone) {
  const question = without([name]);
  question[role] = isAlone ? [name] : [...question[role], name];
  update(question);
}

export function pose(show, x, y, given = []) {
  update({ show, x, y, given, expanded: [] });
}
