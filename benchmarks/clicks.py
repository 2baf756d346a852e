"""A click on the page, in Chromium: from the click until the drawing and all answers are shown."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import numpy as np

import fastsep as fs
from benchmarks.networks import Network, Unavailable
from benchmarks.run import Disagreement, Record, Run
from tests.page.browser import CHROMIUM, NO_CHROMIUM, chromium, settle
from tests.servers import Server

GRAPHS = ("alarm", "munin", "deep-100000")
# Clicks a node, waits until no section is busy, and has the browser lay the page out. Waiting for a
# frame as well would add the same idle time to every graph.
_CLICK = """async (name) => {
  const node = [...document.querySelectorAll(".node")].find((each) => each.dataset.name === name);
  performance.clearResourceTimings();
  const start = performance.now();
  node.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  await new Promise((resolve) => {
    const check = () => document.querySelector("[aria-busy=true]") || resolve();
    new MutationObserver(check).observe(document.body, { subtree: true, attributes: true });
  });
  document.body.getBoundingClientRect();
  const total = performance.now() - start;
  const calls = performance.getEntriesByType("resource");
  const view = calls.find((entry) => entry.name.endsWith("GetView"));
  return { total, view: view.duration, holds: document.querySelector(".verdict.holds") !== null };
}"""


def clicks(run: Run) -> Iterator[Record]:
    first: Record | None = None
    for record in run.each_graph(GRAPHS, lambda network: [_measure(run, network)]):
        if "click" in record:
            first = first or record
            record[f"click / {first['graph']}'s"] = record["click"] / first["click"]
        yield record


def _measure(run: Run, network: Network) -> Record:
    if not CHROMIUM:
        raise Unavailable(NO_CHROMIUM)
    g, rng = network.graph(), run.rng()
    with tempfile.TemporaryDirectory() as folder:
        fs.write(g, path := Path(folder, "graph.npz"))
        with Server(path, http_port=0) as server, chromium() as browser:
            page, url = browser.new_page(), server.events("ready")[0]["http"]
            times = [_click(page, url, g, rng) for _ in range(1 + run.sized(60, tiny=2))]
    totals, views = np.array(times[1:]).T  # the first has started a worker process
    return {
        "click": float(np.median(totals)),
        "click, p90": float(np.percentile(totals, 90)),
        "its GetView call": float(np.median(views)),
    }


def _click(page: Any, url: str, g: fs.Graph, rng: np.random.Generator) -> tuple[float, float]:
    """Ask about a random effect, and time a click that conditions on a node on the screen."""
    others: list[str] = []
    while not others:
        y = int(rng.integers(len(g.nodes)))
        x = int(rng.choice(sorted(fs.ancestors(g, y))))
        if x != y:
            page.goto(f"{url}/#{urlencode({'graph': 'graph', 'x': x, 'y': y})}")
            settle(page)
            nodes = page.locator(".node:not(.exposure, .outcome, .latent)")
            others = nodes.evaluate_all("nodes => nodes.map((node) => node.dataset.name)")
    given = str(rng.choice(others))
    result = page.evaluate(_CLICK, given)
    if page.locator(".error:visible").count():
        raise Disagreement(f"the page shows an error for {x} on {y} given {given}")
    if result["holds"] != fs.is_adjustment_set(g, x, y, int(given)):
        raise Disagreement(f"the page has another verdict for {x} on {y} given {given}")
    return result["total"], result["view"]
