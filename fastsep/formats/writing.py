"""What the writers share: names as text, each node's attributes, and refusals."""

import math
import re
from collections import Counter
from urllib.parse import quote

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.interop.builder import EXACT_NAME, refuse_lookalikes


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
