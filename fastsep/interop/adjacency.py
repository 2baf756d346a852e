"""Adjacency matrices, whose numbers mean something else in each tool.

- `row_to_column`: a number other than 0 is an arrow from its row to its column, and a 1 in both
  directions is `--`, or in a cyclic graph a loop. `column_to_row` is the transpose, as in pcalg's
  `amat.cpdag` and LiNGAM.
- `gadjid`: 1 is an arrow from row to column, and 2, in one direction or both, is `--`.
  `gadjid_column_to_row` is the transpose.
- `causal_learn`: the mark at the row's node; -1 is a tail, 1 an arrowhead and 2 a circle. 4 and 5
  are the tail and the head of an arrow that has a `<->` beside it.
- `pcalg_pag`: the mark at the column's node; 1 is a circle, 2 an arrowhead and 3 a tail.
  py-tetrad saves every kind of graph in these codes, CPDAGs too.
"""

from collections.abc import Mapping, Set
from itertools import product
from typing import Any, Literal, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypeAliasType

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import show
from fastsep.core.structure import UNFINISHED
from fastsep.interop.builder import GraphBuilder

Convention = TypeAliasType(
    "Convention",
    Literal[
        "row_to_column",
        "column_to_row",
        "gadjid",
        "gadjid_column_to_row",
        "causal_learn",
        "pcalg_pag",
    ],
)
# For the values at (row, column) and (column, row), the arrows from the row's node.
Codes = Mapping[tuple[int, int], tuple[str, ...]]


def _end_codes(marks: Mapping[int, str]) -> Codes:
    """The codes of a matrix whose entries are the marks at their rows' nodes."""
    pairs = product(marks.items(), repeat=2)
    return {(i, j): (f"{left.replace('>', '<')}--{right}",) for (i, left), (j, right) in pairs}


_GADJID = {(1, 0): ("->",), (0, 1): ("<-",)} | dict.fromkeys([(2, 0), (0, 2), (2, 2)], ("--",))
_CAUSAL_LEARN = {(4, 5): ("->", "<->"), (5, 4): ("<-", "<->"), (4, 4): ("--", "<->")}
# Each convention's codes, or None if any number is an arrow, and whether they are transposed.
CONVENTIONS: dict[str, tuple[Codes | None, bool]] = {
    "row_to_column": (None, False),
    "column_to_row": (None, True),
    "gadjid": (_GADJID, False),
    "gadjid_column_to_row": (_GADJID, True),
    "causal_learn": ({**_end_codes({-1: "", 1: ">", 2: "o"}), **_CAUSAL_LEARN}, False),
    "pcalg_pag": (_end_codes({1: "o", 2: ">", 3: ""}), True),
}


class _Entries(NamedTuple):
    """The entries other than 0, each with the `mirrored` value across the diagonal."""

    rows: NDArray[np.int64]
    columns: NDArray[np.int64]
    values: NDArray[np.float64]
    mirrored: NDArray[np.float64]

    def where(self, pair: tuple[int, int]) -> NDArray[np.bool_]:
        return np.equal(self.values, pair[0]) & np.equal(self.mirrored, pair[1])

    def outside(self, codes: Codes) -> NDArray[np.bool_]:
        return ~np.logical_or.reduce(list(map(self.where, codes)))  # type: ignore[no-any-return]


def add_matrix(builder: GraphBuilder, matrix: NDArray[Any], convention: str | None) -> None:
    """Add the edges of a square array, whose rows and columns are the builder's nodes.

    >>> builder = GraphBuilder(names=["a", "b", "c"])
    >>> add_matrix(builder, np.array([[0, 2, 0], [0, 0, 0], [0, 1, 0]]), "gadjid")
    >>> builder.named_edges(), builder.kind
    ([('c', '->', 'b'), ('a', '--', 'b')], 'cpdag')
    """
    rows, columns = np.nonzero(matrix)
    add_entries(builder, rows, columns, matrix[rows, columns], convention)


def add_entries(
    builder: GraphBuilder,
    rows: ArrayLike,
    columns: ArrayLike,
    values: ArrayLike,
    convention: str | None,
) -> None:
    """Add the edges of a matrix, given by its entries other than 0, and the kind that they imply.

    Without a convention it is `row_to_column`, unless the values could be another tool's codes.
    """
    name = known_convention(convention)
    codes, is_transposed = CONVENTIONS[name]
    entries = _entries(*((columns, rows) if is_transposed else (rows, columns)), values)
    builder.is_matrix = True
    builder.arcs_may_be_lines = False  # only a 1 each way is `--`; other weights form a cycle
    if convention is None:
        _refuse_codes(builder, entries)
    if codes is None:
        is_line = entries.where((1, 1))
        arrows = [(~is_line, "->"), (is_line, "--")]
        builder.lines_are_arcs = bool(is_line.any())
    else:
        if (bad := entries.outside(codes)).any():
            _refuse(builder, entries, bad, f"which is no edge in the convention {name}")
        arrows = [(entries.where(pair), arrow) for pair in codes for arrow in codes[pair]]
    for chosen, arrow in arrows:
        builder.columns(entries.rows[chosen], arrow, entries.columns[chosen])
    if codes is not None:
        builder.kind = implied_kind(builder.edges.keys(), name)
        builder.needs_kind = builder.kind is None and "<->" in builder.edges


def known_convention(convention: str | None) -> str:
    """The key in `CONVENTIONS` of a convention, with or without its dashes and capitals."""
    if convention is None:
        return "row_to_column"
    letters = str(convention).lower().replace("-", "").replace("_", "")
    for name in CONVENTIONS:
        if letters == name.replace("_", ""):
            return name
    raise InvalidGraph(
        f"unknown convention {show(convention)}; the conventions are {', '.join(CONVENTIONS)}"
    )


def _entries(rows: ArrayLike, columns: ArrayLike, values: ArrayLike) -> _Entries:
    u, v = np.asarray(rows, np.int64), np.asarray(columns, np.int64)
    numbers = np.asarray(values, np.float64)
    _, here, there = np.intersect1d(u << 32 | v, v << 32 | u, True, return_indices=True)
    mirrored = np.zeros_like(numbers)
    mirrored[here] = numbers[there]
    mirrored[u == v] = 0  # a loop, which the check for cycles names
    return _Entries(u, v, numbers, mirrored)


def _refuse_codes(builder: GraphBuilder, entries: _Entries) -> None:
    advice = "say what the numbers mean with `convention=` (or --convention)"
    if (entries.values != 1).any():
        fitting = [
            name
            for name, (codes, _) in CONVENTIONS.items()
            if codes is not None and not entries.outside(codes).any()
        ]
        if fitting:
            why = f"which could be weights, or another tool's codes for arrowheads; {advice}: "
            why += f"{', '.join(fitting)}, or for weights row_to_column or column_to_row"
            _refuse(builder, entries, entries.values != 1, why)
    if (both := (entries.mirrored != 0) & ~entries.where((1, 1))).any():
        _refuse(builder, entries, both, f"which is a cycle, or codes for arrowheads; {advice}")


def _refuse(builder: GraphBuilder, entries: _Entries, bad: NDArray[Any], why: str) -> NoReturn:
    u, v, value, mirrored = (column[np.argmax(bad)] for column in entries)
    raise InvalidGraph(
        f"between {show(builder.names[u])} and {show(builder.names[v])} the matrix has "
        f"{value:g} one way and {mirrored:g} the other, {why}"
    )


def implied_kind(edge_types: Set[str], convention: str | None) -> str | None:
    """The kind of graph that a tool with this convention means by edges of these types."""
    name = known_convention(convention)
    if CONVENTIONS[name][0] is None:
        return None
    if any("o" in edge_type for edge_type in edge_types):
        return "pag"
    if "--" in edge_types and "<->" not in edge_types:
        return UNFINISHED if name == "causal_learn" else "cpdag"
    return "mag" if name == "pcalg_pag" else None
