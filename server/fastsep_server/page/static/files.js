// The dialogs that open a graph, and that download it or its picture.

import { fromBase64, toBase64 } from "./api.js";
import { byId, fill, save } from "./dom.js";
import { ask, openFile } from "./graph.js";
import { focus, goTo, state } from "./state.js";

const SUFFIXES = { edgelist: "csv" };

async function read() {
  const [file] = byId("file").files;
  const header = byId("header").value;
  const request = {
    content: await toBase64(file ?? new Blob([byId("pasted").value])),
    file_name: file?.name ?? "",
    kind: byId("kind").value,
    header: header ? header === "true" : null,
  };
  try {
    goTo({ file: await openFile(request) });
  } catch (error) {
    if (!file) pointAt(error.message);
    throw error;
  }
  byId("open-dialog").close();
  byId("file").value = "";
}

// Select the line of the pasted text that an error names.
function pointAt(message) {
  const line = Number(/\bline (\d+)/i.exec(message)?.[1]);
  const box = byId("pasted");
  const lines = box.value.split("\n");
  if (!(line <= lines.length)) return;
  const end = lines.slice(0, line).join("\n").length;
  box.focus();
  box.setSelectionRange(end - lines[line - 1].length, end);
}

const written = async (format) => (await ask("WriteGraph", { format, focus: focus() })).text;

async function pasteCurrent() {
  byId("pasted").value = await written("dagitty");
  byId("file").value = "";
}

const fileName = (format) => `${state.graph || "graph"}.${SUFFIXES[format] ?? format}`;

async function downloadGraph(format) {
  save([await written(format)], fileName(format));
}

async function downloadPicture(format) {
  const { content } = await ask("DrawPicture", {
    format,
    focus: focus(),
    bare: !byId("captioned").checked,
  });
  save([fromBase64(content)], fileName(format));
}

for (const name of ["open", "download", "help"]) {
  const dialog = byId(`${name}-dialog`);
  byId(name).addEventListener("click", () => {
    byId(`${name}-error`)?.replaceChildren();
    dialog.showModal();
  });
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
}
byId("read").addEventListener("click", () => fill("open-error", read));
byId("file").addEventListener("change", () => fill("open-error", read));
byId("pasted").addEventListener("input", () => {
  byId("file").value = "";
});
byId("paste-current").addEventListener("click", () => fill("open-error", pasteCurrent));
for (const [id, download] of [
  ["graph-formats", downloadGraph],
  ["picture-formats", downloadPicture],
]) {
  for (const each of byId(id).querySelectorAll("button")) {
    each.addEventListener("click", () => fill("download-error", () => download(each.value)));
  }
}
