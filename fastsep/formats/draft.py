"""What a reader gathers, and the spellings of edges and marks that formats share."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.graph import Names, Structure
from fastsep.graph.structure import MARKS

# The attribute that holds a node's name, percent-encoded, where the format cannot spell it.
EXACT_NAME = "fastsep_name"
EDGE_TYPE = "edge_type"
TYPE_WORDS = {"directed": "->", "bidirected": "<->", "undirected": "--"}

_SPELLED = TYPE_WORDS | {"→": "->", "←": "<-", "↔": "<->"}
_SPELLED |= dict.fromkeys(("bi-directed", "bidirectional", "bi-directional"), "<->")
_ARROW = re.compile(r"([<o@]?)-{1,3}([>o@]?)")
_FORWARD = {("", ">"): "->", ("<", ">"): "<->", ("", ""): "--"}
_FORWARD |= {("o", ">"): "o->", ("o", "o"): "o-o", ("o", ""): "o--"}
_MIRROR = str.maketrans("<>", "><")
_MARK_WORDS = {mark: mark for mark in MARKS} | {"unobserved": "latent", "hidden": "latent"}
NODE_ATTRIBUTES = {*_MARK_WORDS, "observed", "pos", EXACT_NAME}
_YES, _NO = {"1", "1.0", "true", "yes", "t", "y"}, {"0", "0.0", "false", "no", "f", "n"}


def edge_type(arrow: str) -> tuple[str, bool] | None:
    """The type that an arrow such as `<--` or `@->` spells, and whether its ends are swapped."""
    if len(arrow) < 2 or not (found := _ARROW.fullmatch(arrow)):
        return None
    left, right = (end.replace("@", "o") for end in found.groups())
    if (left, right) in _FORWARD:
        return _FORWARD[left, right], False
    return _FORWARD[right.translate(_MIRROR), left.translate(_MIRROR)], True


def arrow_of(text: str) -> str | None:
    """The arrow that a cell or an attribute spells, in signs or in words, if any."""
    arrow = _SPELLED.get(text.lower(), text)
    return arrow if edge_type(arrow) else None


def declared_arrow(attributes: Mapping[str, str], directed: bool) -> str:
    """The arrow of an edge in GML or GraphML, where an attribute may give its type."""
    if attributes.get(EDGE_TYPE):
        return arrow_of(attributes[EDGE_TYPE]) or attributes[EDGE_TYPE]
    if truth("bidirected", attributes.get("bidirected") or "no"):
        return "<->"
    return arrow_of(attributes.get("type", "")) or ("->" if directed else "--")


def drawn_arrow(source: str, target: str) -> str:
    """The arrow of an edge that yEd draws with these shapes at its two ends."""
    ends = {"none": "", "transparent_circle": "o"}
    return f"{ends.get(source, '<')}--{ends.get(target, '>')}"


def clipped(attributes: Mapping[str, str]) -> dict[str, str]:
    """Attributes for many nodes or edges, cut so that a long one is not paid for by each."""
    return {key: value[:200] for key, value in attributes.items()}


def refuse_twins(names: Sequence[str]) -> None:
    """Refuse names that are one text to Unicode and the eye, and would split a node in two."""
    spellings: dict[str, str] = {}
    for name in filterfalse(str.isascii, names):
        if (twin := spellings.setdefault(unicodedata.normalize("NFC", name), name)) != name:
            raise InvalidGraph(
                f"{show(name)} is spelled in two ways that look the same, "
                f"{twin[:80]!a} and {name[:80]!a}; use one of them"
            )


def truth(attribute: str, value: str) -> bool:
    """The value of a yes-or-no attribute."""
    word = value.strip().lower()
    if word not in _YES and word not in _NO:
        raise InvalidGraph(f"{attribute} must be true or false, not {show(value)}")
    return word in _YES


class Draft:
    """A graph being read. Nodes are numbered as they come, under the file's own identifiers."""

    def __init__(self, kind: str | None = None) -> None:
        self.kind = kind
        self.ids: dict[str, int] = {}
        self.names: list[str] = []
        self.edges: dict[str, tuple[Any, Any]] = defaultdict(lambda: ([], []))
        self.marks: dict[str, set[int]] = defaultdict(set)
        self.layout: dict[int, tuple[float, float]] = {}
        self._types: dict[str, tuple[str, bool] | None] = {}

    def node(self, id: str) -> int:
        """The number of a node, which is added if it is new."""
        number = self.ids.setdefault(id, len(self.names))
        if number == len(self.names):
            self.names.append(id)
        return number

    def declare(self, id: str) -> int:
        """Add a node, in a format that lists each node once."""
        if id in self.ids:
            raise InvalidGraph(f"the node {show(id)} is declared twice")
        return self.node(id)

    def declared(self, id: str) -> int:
        """The number of a node, in a format whose edges may only join the nodes that it lists."""
        if id not in self.ids:
            raise InvalidGraph(f"an edge has the node {show(id)}, which is not declared")
        return self.ids[id]

    def edge(self, u: int, arrow: str, v: int) -> None:
        """Add an edge, with its arrow as the file spells it."""
        if arrow not in self._types:
            self._types[arrow] = edge_type(arrow)
        if (found := self._types[arrow]) is None:
            raise InvalidGraph(f"{show(arrow)} is no type of edge")
        sources, targets = self.edges[found[0]]
        sources.append(v if found[1] else u)
        targets.append(u if found[1] else v)

    def families(self, families: Iterable[tuple[str, Iterable[str]]]) -> None:
        """Add the edges of a Bayesian network: each declared child, with its declared parents."""
        for child, parents in families:
            v = self.declared(child)
            for parent in parents:
                self.edge(self.declared(parent), "->", v)

    def describe(self, v: int, attributes: Mapping[str, str]) -> None:
        """Take a node's marks, place and exact name from its attributes, and ignore the rest."""
        for key, value in attributes.items():
            word = key.lower()
            if word in _MARK_WORDS or word == "observed":
                # Graphviz and igraph write an empty value for each node that has none.
                is_marked = value.strip() and truth(key, value) != (word == "observed")
                marked = self.marks[_MARK_WORDS.get(word, "latent")]
                (marked.add if is_marked else marked.discard)(v)
            elif word == "pos":
                self.place(v, *f"{value.rstrip('!')},".split(",")[:2])
            elif word == EXACT_NAME:
                self.names[v] = _unquote(value)
        if "x" in attributes and "y" in attributes:
            self.place(v, attributes["x"], attributes["y"])

    def place(self, v: int, x: str, y: str) -> None:
        """Note where a node is drawn. No answer depends on that, so a bad place is just dropped."""
        try:
            place = float(x), float(y)
        except ValueError:
            return
        if all(map(math.isfinite, place)):
            self.layout[v] = place

    def rename(self, labels: Mapping[int, str]) -> None:
        """Name nodes by their labels, unless two nodes would then share a name."""
        names = [labels.get(v) or name for v, name in enumerate(self.names)]
        if len(set(names)) == len(names):
            self.names = names

    def finish(self, kind: str | None) -> Structure:
        """The checked graph. The caller's `kind` counts for more than the file's."""
        refuse_twins(self.names)
        layout = None
        if self.layout:
            layout = np.full((len(self.names), 2), np.nan)
            layout[list(self.layout)] = list(self.layout.values())
        marks = {mark: list(nodes) for mark, nodes in self.marks.items()}
        return Structure.checked(Names(self.names), self.edges, marks, kind or self.kind, layout)


def _unquote(value: str) -> str:
    try:
        return unquote(value, errors="surrogatepass")
    except UnicodeError:
        raise InvalidGraph(f"{EXACT_NAME} is not percent-encoded UTF-8: {show(value)}") from None
