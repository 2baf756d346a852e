"""Background knowledge: which arrows a graph must have, and which it cannot."""

from __future__ import annotations

import graphlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from fastsep.core.constraints import NO_TIER, Constraints
from fastsep.core.edges import Ends, ends_of, first_of
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import Name, Names, Nodes, as_name, each, listed, show

Arrow = tuple[Name, Name]


@dataclass(frozen=True, init=False)
class Knowledge:
    """What is known of a causal graph beside the data.

    `tiers` lists groups of nodes from the earliest to the latest. No arrow points to an earlier
    tier, and a node that is in no tier is free. `required` and `forbidden` are arrows, as
    `(cause, effect)` pairs. Two further rules name tiers by their index in `tiers`: no edge joins
    two nodes of a tier in `no_edges_within`, and no arrow from a tier in `next_tier_only` skips a
    tier. Knowledge that contradicts itself is refused.

    >>> Knowledge(tiers=[["Age", "Sex"], "Smoking"], forbidden=[("Age", "Sex")]).tiers
    (('Age', 'Sex'), ('Smoking',))
    """

    tiers: tuple[tuple[Name, ...], ...]
    required: tuple[Arrow, ...]
    forbidden: tuple[Arrow, ...]
    no_edges_within: tuple[int, ...]
    next_tier_only: tuple[int, ...]

    def __init__(
        self,
        tiers: Iterable[Nodes] = (),
        required: Iterable[Sequence[Name]] = (),
        forbidden: Iterable[Sequence[Name]] = (),
        *,
        no_edges_within: Iterable[int] = (),
        next_tier_only: Iterable[int] = (),
    ) -> None:
        if not isinstance(tiers, Iterable) or isinstance(tiers, str | set | frozenset | dict):
            raise InvalidQuery(f"tiers must be a list of groups of nodes, not {show(tiers)}")
        groups = tuple(tuple(dict.fromkeys(_names(listed(tier)))) for tier in tiers)
        vars(self).update(
            tiers=groups,
            required=arrows_of(required),
            forbidden=arrows_of(forbidden),
            no_edges_within=_tier_indices("no_edges_within", no_edges_within, len(groups)),
            next_tier_only=_tier_indices("next_tier_only", next_tier_only, len(groups)),
        )
        self._require_consistent()

    @property
    def nodes(self) -> tuple[Name, ...]:
        """All the nodes that it names."""
        groups = (*self.tiers, *self.required, *self.forbidden)
        return tuple(dict.fromkeys(node for group in groups for node in group))

    def by_position(self, names: Names) -> Constraints:
        """The same knowledge for the nodes of one graph, which must include all that it names."""

        def ends(arrows: Iterable[Arrow]) -> Ends:
            return ends_of((names.position(u), names.position(v)) for u, v in arrows)

        tier = np.full(len(names), NO_TIER, np.int32)
        for index, group in enumerate(self.tiers):
            tier[names.positions(group)] = index
        earliest = np.where(np.isin(tier, self.no_edges_within), tier + 1, tier)
        latest = np.where(np.isin(tier, self.next_tier_only), tier + 1, len(self.tiers))
        return Constraints(tier, earliest, latest, ends(self.required), ends(self.forbidden))

    def _require_consistent(self) -> None:
        seen: set[Name] = set()
        for group in self.tiers:
            if twice := [node for node in group if node in seen]:
                raise InvalidQuery(f"{show(twice[0])} is in two tiers")
            seen.update(group)
        names = Names(self.nodes)
        constraints = self.by_position(names)
        if arrow := first_of(constraints.required, constraints.forbids(constraints.required)):
            cause, effect = (show(names.nodes[v]) for v in arrow)
            raise InvalidQuery(f"the knowledge both requires and forbids {cause} -> {effect}")
        sorter = graphlib.TopologicalSorter[Name]()
        for u, v in self.required:
            sorter.add(v, u)
        try:
            sorter.prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(map(show, error.args[1]))
            raise InvalidQuery(f"the required arrows form a cycle: {cycle}") from None


def arrows_of(pairs: Iterable[Sequence[Name]]) -> tuple[Arrow, ...]:
    """A caller's `(cause, effect)` pairs, checked and without repeats."""
    arrows = []
    for pair in listed(pairs):
        ends = list(each(pair))
        if isinstance(pair, set | frozenset) or len(ends) != 2:
            raise InvalidQuery(f"an arrow is a (cause, effect) pair, not {show(pair)}")
        cause, effect = _names(ends)
        arrows.append((cause, effect))
    return tuple(dict.fromkeys(arrows))


def _names(values: Iterable[object]) -> list[Name]:
    try:
        return [as_name(value) for value in values]
    except InvalidGraph as error:
        raise InvalidQuery(str(error)) from None


def _tier_indices(what: str, values: Iterable[int], tiers: int) -> tuple[int, ...]:
    indices = list(each(values))
    for index in indices:
        if not isinstance(index, Integral) or isinstance(index, bool) or index not in range(tiers):
            raise InvalidQuery(
                f"{what} takes indices of tiers, from 0 and below {tiers}, not {show(index)}"
            )
    return tuple(sorted(set(map(int, indices))))
