"""What it costs to measure each node, for searches with `method="minimum"`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypeAliasType

from fastsep.core.arrays import Int64s, first_outside
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, show

CostsLike = TypeAliasType("CostsLike", Mapping[Any, float] | Iterable[float])

# Past this, adding the least cost to the total would hardly change it as a float.
MAX_SPREAD = 1e15
_FREE_OR_OUT_OF_REACH = (
    "in a search for an adjustment set or a separator, use include for a node that is free, "
    "and exclude for one that is out of reach"
)


@dataclass(frozen=True)
class Costs:
    """The costs of the nodes at some positions, not yet checked. Any other node costs 1."""

    nodes: NDArray[np.integer[Any]]
    values: NDArray[np.float64]

    @classmethod
    def of(cls, names: Names, costs: CostsLike) -> Costs:
        """From costs by name, or from one for each node in the order of the graph."""
        if hasattr(costs, "items"):
            pairs = list(costs.items())
            nodes = np.array([names.position(name) for name, _ in pairs], np.int32)
            return cls(nodes, _numbers([cost for _, cost in pairs]))
        if not np.iterable(costs) or isinstance(costs, str | bytes | set | frozenset):
            raise InvalidQuery(f"costs must map names to numbers, not be {show(costs)}")
        values = _numbers(costs)
        if len(values) != len(names):
            raise InvalidQuery(
                f"costs has {len(values):,} numbers, but the graph has {len(names):,} nodes; "
                "to give only some, map their names to them"
            )
        return cls(np.arange(len(names), dtype=np.int32), values)

    @property
    def nbytes(self) -> int:
        return self.nodes.nbytes + self.values.nbytes

    def units(self, names: Names, bits: int) -> Int64s:
        """Each node's cost as an integer, such that all add up to about 2**bits at most.

        The scale is a power of two, so whole numbers with a lesser sum keep their ratios exactly.
        """
        if len(self.nodes) != len(self.values):
            raise InvalidQuery(f"costs has {len(self.nodes)} nodes but {len(self.values)} values")
        if (bad := first_outside(self.nodes, len(names))) is not None:
            raise InvalidQuery(
                f"costs holds position {self.nodes[bad]}, but the graph has {len(names)} nodes"
            )
        if len(at := np.flatnonzero(~(np.isfinite(self.values) & (self.values > 0)))):
            node, cost = names.nodes[self.nodes[at[0]]], self.values[at[0]]
            raise InvalidQuery(
                f"the cost of {show(node)} is {cost}, but must be positive and finite; "
                + _FREE_OR_OUT_OF_REACH
            )
        costs = np.ones(len(names))
        costs[self.nodes] = self.values
        if len(twice := self.nodes[costs[self.nodes] != self.values]):
            raise InvalidQuery(f"costs gives {show(names.nodes[twice[0]])} two different costs")
        scaled = np.ldexp(costs, -np.frexp(costs.max(initial=0))[1])  # so the sum cannot overflow
        if scaled.sum() > MAX_SPREAD * scaled.min(initial=1):
            least, most = (
                f"{costs[v]:g} for {show(names.nodes[int(v)])}"
                for v in (costs.argmin(), costs.argmax())
            )
            raise InvalidQuery(
                f"the costs add up to over {MAX_SPREAD:.0e} times the least, which would be lost "
                f"in rounding. They range from {least} to {most}; {_FREE_OR_OUT_OF_REACH}"
            )
        return np.asarray(np.rint(np.ldexp(scaled, bits - np.frexp(scaled.sum())[1])), np.int64)


def _numbers(values: Iterable[Any]) -> NDArray[np.float64]:
    # Not a subclass: a masked array would give the values that it hides.
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "iuf":
        return values.astype(np.float64)
    return np.array([_number(value) for value in values], np.float64)


def _number(value: Any) -> float:
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            return float(value)
    raise InvalidQuery(f"a cost must be a number below 1e308, not {show(value)}")
