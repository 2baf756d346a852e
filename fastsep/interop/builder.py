"""A graph as a file or another library has it, on its way to being checked."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import ArrayLike

from fastsep.core.arrays import Bools
from fastsep.core.edges import among, where
from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Name, show
from fastsep.interop.attributes import Attributes, arrow_of, edge_type, is_weighted, marks_of

# The attribute that holds a node's name, percent-encoded, where a format cannot spell it.
EXACT_NAME = "fastsep_name"


class GraphBuilder:
    """Nodes are numbered as they come, under their source's own identifiers.

    `kind` is what the source says, if anything. Until it is finished, the graph may break its
    rules, as a learner's output from a finite sample does. `is_text` says that the names were typed
    or saved as text, where one name can come in two spellings. A list of `names` becomes the
    builder's own, with no copy.
    """

    def __init__(
        self, kind: str | None = None, names: list[Any] | None = None, is_text: bool = True
    ) -> None:
        self.kind, self.is_text = kind, is_text
        # Set where the source writes MAGs and ADMGs alike, so that `<->` needs a stated kind.
        self.needs_kind = False
        # Set where each `--` was written as an arc each way, which in a cyclic graph is a loop.
        self.lines_are_arcs = False
        # Cleared where two opposite arrows are not the source's way to write `--`: where they
        # carry weights, for example.
        self.arcs_may_be_lines = True
        # Set for a matrix, whose rows may be numbered for want of names.
        self.is_matrix = False
        self.ids: dict[Name, int] = {}
        self.names: list[Any] = names or []
        # The types of all the names, if a reader knows them and adds no more names.
        self.name_types: set[type] | None = None
        self.edges: dict[str, tuple[Any, Any]] = defaultdict(lambda: ([], []))
        self.marks: dict[str, set[int]] = defaultdict(set)
        self.layout: dict[int, tuple[float, float]] = {}
        self.labels: dict[int, str] = {}  # what a picture shows in the place of a name

    def node(self, id: Name) -> int:
        """The number of a node, which is added if it is new."""
        number = self.ids.setdefault(id, len(self.names))
        if number == len(self.names):
            self.names.append(id)
        return number

    def declare(self, id: Name) -> int:
        """Add a node, from a source that lists each node once."""
        if id in self.ids:
            raise InvalidGraph(f"the node {show(id)} is declared twice")
        return self.node(id)

    def declared(self, id: Name) -> int:
        """The number of a node, in a source whose edges may only join the nodes that it lists."""
        if id not in self.ids:
            raise InvalidGraph(f"an edge has the node {show(id)}, which is not declared")
        return self.ids[id]

    def edge(self, u: int, arrow: str, v: int, attributes: Attributes | None = None) -> None:
        """Add an edge, with its arrow as the source spells it, unless attributes give another."""
        if attributes and self.arcs_may_be_lines and is_weighted(attributes):
            self.arcs_may_be_lines = False
        if spelled := arrow_of(attributes, arrow) if attributes else arrow:
            type, is_swapped = _type_of(spelled)
            sources, targets = self.edges[type]
            sources.append(v if is_swapped else u)
            targets.append(u if is_swapped else v)

    def columns(self, u: ArrayLike, arrow: str, v: ArrayLike) -> None:
        """Add many edges with one arrow. No single `edge` of that type may follow."""
        type, is_swapped = _type_of(arrow)
        new = (v, u) if is_swapped else (u, v)
        if type in self.edges:
            new = np.r_[self.edges[type][0], new[0]], np.r_[self.edges[type][1], new[1]]
        if np.size(u):
            self.edges[type] = new

    def family(self, child: str, parents: Iterable[str]) -> None:
        """Add the edges into a declared node of a Bayesian network, from its declared parents."""
        v = self.declared(child)
        for parent in parents:
            self.edge(self.declared(parent), "->", v)

    def mark(self, v: int, attributes: Attributes) -> None:
        """Take a node's marks and exact name from its attributes."""
        for mark, is_marked in marks_of(attributes).items():
            (self.marks[mark].add if is_marked else self.marks[mark].discard)(v)
        if EXACT_NAME in attributes:
            self.names[v] = _unquote(str(attributes[EXACT_NAME]).strip('"'))

    def describe(self, v: int, attributes: Mapping[str, str]) -> None:
        """Take a node's place from a file's attributes, and all that `mark` takes."""
        self.mark(v, attributes)
        if "pos" in attributes:
            self.place(v, *f"{attributes['pos'].rstrip('!')},".split(",")[:2])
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

    def named_edges(self) -> list[tuple[Name, str, Name]]:
        """Every edge so far, as `(u, type, v)`."""
        return [
            (self.names[u], type, self.names[v])
            for type, ends in self.edges.items()
            for u, v in zip(*ends, strict=True)
        ]

    def join_opposite_arcs(self) -> None:
        """Make one `--` edge of each two arrows that point both ways."""
        self.edges.update(self.with_opposite_arcs_joined())

    def opposite_arcs(self) -> Bools:
        """Whether each arrow has another that points back."""
        u, v = np.array(self.edges.get("->", ((), ())), np.int32)
        return among((u, v), where((v, u), u != v))

    def with_opposite_arcs_joined(self) -> dict[str, tuple[Any, Any]]:
        """The `->` and `--` edges as `join_opposite_arcs` would leave them."""
        arcs, lines = (np.array(self.edges.get(t, ((), ())), np.int32) for t in ("->", "--"))
        opposite = self.opposite_arcs()
        arcs, lines = arcs[:, ~opposite], np.c_[lines, arcs[:, opposite]]
        return {"->": (arcs[0], arcs[1]), "--": (lines[0], lines[1])}


def refuse_lookalikes(names: Sequence[str]) -> None:
    """Refuse names that are one text to Unicode and the eye, and would split a node in two."""
    spellings: dict[str, str] = {}
    for name in filterfalse(str.isascii, names):
        if (other := spellings.setdefault(unicodedata.normalize("NFC", name), name)) != name:
            raise InvalidGraph(
                f"{show(name)} is spelled in two ways that look the same, "
                f"{other[:80]!a} and {name[:80]!a}; use one of them"
            )


def _type_of(arrow: str) -> tuple[str, bool]:
    if (found := edge_type(arrow)) is None:
        raise InvalidGraph(f"{show(arrow)} is no type of edge")
    return found


def _unquote(value: str) -> str:
    try:
        return unquote(value, errors="surrogatepass")
    except UnicodeError:
        raise InvalidGraph(f"{EXACT_NAME} is not percent-encoded UTF-8: {show(value)}") from None
