"""Tables, the plot, and what the figures were taken on."""

import os
import platform
import re
import statistics
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from benchmarks.networks import GENERATED
from benchmarks.peers import PEERS, r_dagitty
from benchmarks.run import Record

PACKAGES = (
    "fastsep",
    "numba",
    "numpy",
    "rustworkx",
    "ciflypy",
    "pyAgrum",
    "networkx",
    "pgmpy",
    "causal-learn",
)
TOOLS = ("fastsep", "fastsep, singly", *PEERS)


def machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    versions = {name: d.version for name in PACKAGES for d in metadata.distributions(name=name)}
    return {
        "processor": models[0] if models else platform.processor(),
        "cores": os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "Python": platform.python_version(),
        **versions,
        "dagitty": r_dagitty.version() or "not installed",
    }


def table(records: list[Record]) -> str:
    """Markdown. Where there are several gains, a line after it sums them up."""
    keys = dict.fromkeys(key for record in records for key in record if key != "details")
    columns = sorted(keys, key=lambda key: key == "note")
    cells = [[cell(record.get(column, "")) for column in columns] for record in records]
    words = ("graph", "shape", "task", "kind", "note")
    sides = ["left" if column in words else "right" for column in columns]
    text: str = tabulate(cells, columns, "pipe", colalign=sides, disable_numparse=True)
    for title in ("gain", "gain over Bayes-ball"):
        if len(gains := [record[title] for record in records if title in record]) > 3:
            mean = statistics.geometric_mean(gains)
            text += f"\n\nThe {title}: geometric mean {cell(mean)}, least {cell(min(gains))}."
    return text


def cell(value: object) -> str:
    if isinstance(value, float):
        rounded = float(f"{value:.3g}")
        return (
            f"{rounded:,.0f}" if rounded >= 100 else np.format_float_positional(rounded, trim="-")
        )
    if isinstance(value, int):
        return f"{value:,}"
    # A file name stays text, in a terminal and in Markdown.
    return re.sub(r"([|<\[`])", r"\\\1", repr(str(value))[1:-1])


def plot(records: list[Record], path: Path) -> None:
    """Time against size, a panel for each generated shape."""
    by_shape: dict[str, list[Record]] = {}
    for record in records:
        if (match := GENERATED.fullmatch(record["graph"])) and "nodes" in record:
            by_shape.setdefault(match[1], []).append(record)
    if not by_shape:
        return
    figure = Figure(figsize=(2 + 4 * len(by_shape), 4.4), layout="constrained")
    panels = figure.subplots(1, len(by_shape), sharey=True, squeeze=False)[0]
    lines = {}
    for panel, (shape, rows) in zip(panels, by_shape.items(), strict=True):
        for i, tool in enumerate(TOOLS):
            points = sorted((r["nodes"], r[tool]) for r in rows if isinstance(r.get(tool), float))
            if points:
                style = {"color": f"C{max(i - 1, 0)}", "marker": "oos^vDPX"[i]}
                style["linestyle"] = "--" if tool == "fastsep, singly" else "-"
                (lines[tool],) = panel.loglog(*zip(*points, strict=True), **style)
        panel.set(title=f"{shape} graphs", xlabel="nodes")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("µs a separation query, one thread")
    names = [tool for tool in reversed(TOOLS) if tool in lines]
    figure.legend([lines[tool] for tool in names], names, loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)
