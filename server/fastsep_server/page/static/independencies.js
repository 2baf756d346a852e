// The list of the independencies that the graph implies.

import { button, byId, errorOf, fill, html, namesOf, quiet } from "./dom.js";
import { ask } from "./graph.js";
import { pose } from "./state.js";

const PAGE = 50;

export function showIndependencies() {
  fill("statements", async (signal) => {
    const list = html("ul", { class: "options" });
    const end = await appendPage(list, "", signal);
    return list.children.length ? [list, end] : quiet("The graph implies no independency.");
  });
}

// Add the next statements to the list, and return what follows them.
async function appendPage(list, token, signal) {
  const request = { basis: byId("basis").value, limit: PAGE, resume_token: token };
  const { statements, progress } = await ask("ListImpliedIndependencies", request, signal);
  list.append(...statements.map(statementOf));
  if (!progress.truncated) return quiet("That is all of them.");
  const click = async () => {
    const next = list.children.length;
    more.disabled = true;
    more.replaceWith(await appendPage(list, progress.resume_token, signal).catch(errorOf));
    list.children[next]?.firstChild.focus();
  };
  const more = button({ click }, "More");
  return more;
}

function statementOf({ x, y, given }) {
  const sign = (text, label) =>
    html("span", { class: "operator", role: "img", "aria-label": label }, text);
  const words = [
    [namesOf(x), sign(" ⊥ ", "is independent of"), namesOf(y)],
    given.length > 0 && [sign(" | ", "given"), namesOf(given)],
  ];
  return html(
    "li",
    {},
    button({ click: () => pose("separation", x, y, given) }, html("span", {}, words)),
  );
}

byId("basis").addEventListener("change", showIndependencies);
