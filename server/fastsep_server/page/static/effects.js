// The table of effects, with its filters and its download.

import { shown } from "./canvas.js";
import { button, byId, counted, errorOf, fill, html, nameOf, number, quiet, save } from "./dom.js";
import { ask } from "./graph.js";
import { pose, state } from "./state.js";

const ROWS_A_PAGE = 100;
// Where few rows pass the filters, the search pauses after so many calls.
const CALLS_A_PAGE = 80;
const MOST_PAIRS_TO_DOWNLOAD = 5_000_000;

function filters() {
  const methods = byId("effects-methods").value.split(",").filter(Boolean);
  return {
    x_text: byId("effects-x").value.trim(),
    y_text: byId("effects-y").value.trim(),
    methods,
  };
}

export function tableOf(titles, body) {
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      titles.map((title) => html("th", {}, title)),
    ),
  );
  return html("table", {}, head, body);
}

// A row that asks about its effect when it is chosen.
export function effectRow({ x, y }, ...details) {
  const choose = button({ class: "link" }, nameOf(x), " ", html("span", {}, "on\u00a0", nameOf(y)));
  const click = () => pose("bias", [x], [y]);
  return html("tr", { click }, html("td", {}, choose), html("td", {}, details));
}

export function showEffects() {
  fill("effects-progress", () => []);
  fill("effect-rows", async (signal) => {
    const body = html("tbody");
    const end = await appendPage(body, filters(), 0, signal);
    return [tableOf(["Effect of", "How it is identified"], body), end];
  });
}

// Add the next rows to the table, and return what follows them.
async function appendPage(body, request, first, signal) {
  const wanted = body.rows.length + ROWS_A_PAGE;
  let page = { next: first };
  for (let calls = 0; calls < CALLS_A_PAGE && body.rows.length < wanted; calls++) {
    const limit = wanted - body.rows.length;
    page = await ask("GetEffects", { ...request, start: page.next, limit }, signal);
    body.append(...page.effects.map(rowOf));
    if (page.next === page.pair_count) return quiet(`${counted(body.rows.length, "row")} in all.`);
  }
  const click = async ({ target }) => {
    const next = body.rows.length;
    target.disabled = true;
    end.replaceWith(await appendPage(body, request, page.next, signal).catch(errorOf));
    body.rows[next]?.querySelector("button").focus();
  };
  const end = quiet(button({ click }, "More"), ` ${searched(page)}`);
  return end;
}

const searched = (page) => `${number(page.next)} of ${counted(page.pair_count, "pair")} searched.`;

function rowOf(effect) {
  const method = effect.why ? html("b", {}, effect.method) : effect.method;
  const set = effect.set === "{}" ? "the empty set" : effect.set;
  return effectRow(effect, method, html("small", {}, set ?? effect.why));
}

async function download(signal) {
  // All parts must be of one graph, even if the user edits it or leaves it meanwhile.
  const request = { ...filters(), graph: { digest: shown.info.digest }, as_csv: true };
  const fileName = `${state.graph || "graph"}-effects.csv`;
  const parts = [];
  let page = { next: 0 };
  do {
    page = await ask("GetEffects", { ...request, start: page.next }, signal);
    if (Number(page.pair_count) > MOST_PAIRS_TO_DOWNLOAD) {
      const limit = `the page's limit of ${number(MOST_PAIRS_TO_DOWNLOAD)}`;
      const advice = "Filter the exposures or the outcomes, or run `fastsep effects`.";
      throw new Error(`${counted(page.pair_count, "pair")} are past ${limit}. ${advice}`);
    }
    parts.push(page.csv);
    byId("effects-progress").replaceChildren(quiet(searched(page)));
  } while (page.next !== page.pair_count);
  save(parts, fileName);
}

byId("effect-filters").addEventListener("input", showEffects);
byId("effects-download").addEventListener("click", () => fill("effects-progress", download));
