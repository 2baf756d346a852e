"""What the writers share: names as text, each node's attributes, and refusals."""

import math
import re
from collections import Counter
from urllib.parse import quote

from fastsep.algorithms.cycles import find_cycle
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import UNFINISHED, Structure
from fastsep.interop.builder import EXACT_NAME, refuse_lookalikes
from fastsep.text import table


def refusal(format: str, what: str) -> InvalidGraph:
    """The error for a write that would lose something."""
    return InvalidGraph(f"{format} cannot hold {what}; dagitty, DOT and GraphML can")


def texts(graph: Structure) -> list[str]:
    """The names as text, which is how they will be read back."""
    names = list(map(str, graph.names.nodes))
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise InvalidGraph(f"the nodes {twice} and {show(twice)} would be one node in a text file")
    refuse_lookalikes(names)
    return names


def require_spellable(format: str, names: list[str], unspellable: str) -> None:
    """Refuse a name in which the pattern `unspellable` is found."""
    if (name := next(filter(re.compile(unspellable).search, names), None)) is not None:
        raise refusal(format, f"the name {show(name)}")


def table_cells(format: str, names: list[str]) -> list[str]:
    """The names as the cells of a table."""
    require_spellable(format, names, r"(?s)[\0\ud800-\udfff]|\A.{100000}")
    return [table.quote(table.protect(name)) for name in names]


def require_unmarked(format: str, graph: Structure) -> None:
    """Refuse the marks that answers depend on, for a format that has none."""
    for mark in ("latent", "selected"):
        if len(marked := graph.marks[mark]):
            raise refusal(format, f"the {mark} mark of {show(graph.names.nodes[marked[0]])}")


def require_kind_kept(format: str, graph: Structure, implied: str | None = None) -> None:
    """Refuse a graph that a format without kinds would give back as another, without a word.

    `implied` is the kind that the reader takes these edges for, if it has a rule of its own.
    """
    if implied is None:
        # With other edges, or with a cycle, the reader asks for the kind.
        has_cycle = graph.kind == "cyclic" and find_cycle(len(graph.names), *graph.edges["->"])
        is_asked_for = bool(has_cycle or present(graph) - {"->", "<->"})
        is_kept = is_asked_for or graph.kind in ("dag", "admg")
    else:
        is_kept = graph.kind == implied or {graph.kind, implied} <= {"cpdag", "mpdag", UNFINISHED}
    if not is_kept:
        raise refusal(format, f"the kind {graph.kind}, with only these edges")


def described(graph: Structure, unspellable: str) -> tuple[list[str], list[dict[str, str]]]:
    """Each node's identifier and attributes. A mark is an attribute whose value is `true`.

    Whatever in a name matches the pattern `unspellable` becomes `_` in the identifier, and the
    exact name goes into an attribute.
    """
    ids = texts(graph)
    attributes: list[dict[str, str]] = [{} for _ in ids]
    for mark, nodes in graph.marks.items():
        for v in nodes.tolist():
            attributes[v][mark] = "true"
    for v, (x, y) in enumerate([] if graph.layout is None else graph.layout.tolist()):
        if not math.isnan(x):
            attributes[v]["pos"] = f"{x!r},{y!r}"
    taken, pattern = set(ids), re.compile(unspellable)
    for v, name in enumerate(ids):
        if pattern.search(name):
            attributes[v][EXACT_NAME] = quote(name, errors="surrogatepass")
            ids[v] = pattern.sub("_", name)
            while ids[v] in taken:
                ids[v] += f"_{v}"
            taken.add(ids[v])
    return ids, attributes


def present(graph: Structure) -> set[str]:
    """The types of edge that the graph has."""
    return {edge_type for edge_type, (sources, _) in graph.edges.items() if len(sources)}


def plain_kind(graph: Structure) -> bool:
    """Whether the kind goes without saying: a DAG, or an ADMG with a bidirected edge."""
    return graph.kind == "dag" or (graph.kind == "admg" and "<->" in present(graph))
