"""From graphs to adjacency matrices, by the same codes that `adjacency.py` reads."""

from collections.abc import Iterable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fastsep.core.arrays import Int32s
from fastsep.core.errors import LimitExceeded, UnsupportedQuery
from fastsep.core.members import Members
from fastsep.core.names import show
from fastsep.core.structure import EDGE_TYPES, SYMMETRIC
from fastsep.interop.adjacency import CONVENTIONS, Codes, known_convention
from fastsep.interop.attributes import edge_type

# The most cells of all the matrices together. Each takes three bytes while they are made.
MAX_CELLS = 1 << 32

# The codes of a convention in which any number is an arrow.
_PLAIN: Codes = {(1, 0): ("->",), (0, 1): ("<-",), (1, 1): ("--",)}
_NO_CODE = -128


def to_adjacency(members: Members, convention: str | None) -> NDArray[np.int8]:
    """A matrix for each member. What the convention has no code for is refused."""
    name = known_convention(convention)
    count, n = len(members), len(members.names)
    if count * n * n > MAX_CELLS:
        raise LimitExceeded(
            f"{count * n * n:,} cells of a matrix are past the limit of {MAX_CELLS:,}; "
            "`edges()` lists the edges"
        )
    # A pair's code depends on all the edges between the two, so first collect those, as bits.
    between = np.zeros((count, n, n), np.uint16)
    places = _places(members)
    for type, (member, u, v) in places.items():
        between[member, u, v] |= _bit(type, is_swapped=False)
        between[member, v, u] |= _bit(type, is_swapped=True)
    is_cyclic = (np.array(members.kinds) == "cyclic")[members.kind_index]
    matrices = np.zeros((count, n, n), np.int8)
    for member, u, v in places.values():
        codes = _code_table(name)[is_cyclic[member].astype(np.intp), between[member, u, v]]
        if (is_lost := codes[:, 0] == _NO_CODE).any():
            at = np.argmax(is_lost)
            raise _refusal(members, name, int(member[at]), int(u[at]), int(v[at]), between)
        matrices[member, u, v] = codes[:, 0]
        matrices[member, v, u] = codes[:, 1]
    return matrices


def _places(members: Members) -> Mapping[str, tuple[Int32s, Int32s, Int32s]]:
    """The member, the source and the target of the edges of each type."""
    numbers = np.arange(len(members), dtype=np.int32)
    return {
        type: (numbers.repeat(sources.sizes), sources.indices, targets.indices)
        for type, (sources, targets) in members.edges.items()
    }


def _bit(type: str, is_swapped: bool) -> int:
    """The bit of an edge from a cell's row to its column, or if `is_swapped`, the other way."""
    return 1 << 2 * EDGE_TYPES.index(type) + (is_swapped and type not in SYMMETRIC)


def _bits(arrows: Iterable[str]) -> int:
    return sum(_bit(*typed) for typed in map(edge_type, arrows) if typed)


@cache
def _code_table(convention: str) -> NDArray[np.int8]:
    """At [is cyclic, bits of the edges from u to v]: the values at (u, v) and at (v, u)."""
    codes, is_transposed = CONVENTIONS[convention]
    table = np.full((2, 1 << 2 * len(EDGE_TYPES), 2), _NO_CODE, np.int8)
    # Of several codes for one edge the last is written, which for gadjid's `--` is 2 both ways.
    for pair, arrows in (codes or _PLAIN).items():
        table[:, _bits(arrows)] = pair[::-1] if is_transposed else pair
    if codes is None:  # a 1 each way is feedback in a cyclic graph, and `--` in any other
        table[1, _bits(["->", "<-"])] = 1
    return table


def _refusal(
    members: Members, convention: str, member: int, u: int, v: int, between: NDArray[np.uint16]
) -> UnsupportedQuery:
    bits, names = int(between[member, u, v]), members.names.nodes
    edges = dict.fromkeys(
        f"{show(names[a])} {type} {show(names[b])}"
        for type in EDGE_TYPES
        for a, b, is_swapped in ((u, v, False), (v, u, True))
        if bits & _bit(type, is_swapped) and not (is_swapped and type in SYMMETRIC)
    )
    is_cyclic = int(members.kind_of(member) == "cyclic")
    able = [name for name in CONVENTIONS if _code_table(name)[is_cyclic, bits, 0] != _NO_CODE]
    where = f"member {member}: " if len(members) > 1 else ""
    return UnsupportedQuery(
        f"{where}the convention {convention} has no code for {' beside '.join(edges)}; "
        + (f"use {' or '.join(able)}" if able else "nor has any other")
    )
