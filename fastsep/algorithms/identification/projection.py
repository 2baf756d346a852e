"""The latent projection of a snapshot, walked without being built: it can be of quadratic size."""

from collections.abc import Container, Iterable, Iterator
from typing import Any, NamedTuple

from fastsep.algorithms.links import search
from fastsep.core.control import Control


class _District(NamedTuple):
    members: list[int]  # with the latent nodes above them
    family: set[int]  # the observed members and their parents

    def size(self) -> int:
        return len(self.members) + len(self.family)


class Projection:
    """The ancestors of some nodes in a `Snapshot`. Sets hold the positions of observed nodes."""

    def __init__(self, g: Any, roots: Iterable[int], control: Control) -> None:
        self._control = control
        position, start, parent = g.position.data, g.parent_start.data, g.parent.data

        def above(rank: int) -> Any:
            control.check()
            return parent[start[rank] : start[rank + 1]]

        self.rank = {position[r]: r for r in search((int(g.rank[v]) for v in roots), above)}
        self._parents = {v: [position[u] for u in above(r)] for v, r in self.rank.items()}
        self._latent = {v for v, r in self.rank.items() if g.marks[r]}
        self.observed = self.rank.keys() - self._latent

    @property
    def size(self) -> int:
        """The number of its nodes and edges, latent ones included."""
        return len(self._parents) + sum(map(len, self._parents.values()))

    def hide(self, nodes: set[int]) -> None:
        """Make some nodes latent."""
        self._latent |= nodes
        self.observed -= nodes

    def parents(self, nodes: set[int]) -> set[int]:
        """The observed nodes with a directed path to one of `nodes` through latent ones alone."""
        parents, latent = self._parents, self._latent
        own = search(nodes, lambda v: [u for u in parents[v] if u in latent])
        return {u for v in own for u in parents[v]} - latent

    def in_order(self, nodes: Iterable[int]) -> list[int]:
        """Causes before their effects."""
        return sorted(nodes, key=self.rank.__getitem__)

    def ancestors(self, nodes: set[int], within: Container[int]) -> set[int]:
        """The ancestors of some nodes in the subgraph on `within`."""
        self._control.check()
        parents, latent = self._parents, self._latent
        reached = search(nodes, lambda v: [u for u in parents[v] if u in within or u in latent])
        return set(reached) - latent

    def districts(self, nodes: Iterable[int]) -> list[set[int]]:
        """The districts of the subgraph on some nodes, by their first node."""
        order, district_of = self.in_order(nodes), dict[int, _District]()
        for v in order:
            self._add(v, district_of)
        districts: dict[int, set[int]] = {}
        for v in order:
            districts.setdefault(id(district_of[v]), set()).add(v)
        return list(districts.values())

    def blankets(self, district: set[int]) -> Iterator[tuple[int, set[int]]]:
        """Each node, with its Markov blanket among the earlier nodes.

        That is its district among those nodes, and that district's parents.
        """
        district_of: dict[int, _District] = {}
        for v in self.in_order(district):
            self._add(v, district_of)
            yield v, district_of[v].family - {v}

    def _add(self, v: int, district_of: dict[int, _District]) -> None:
        """Give v a district, and unite that with those that share a latent node above it."""
        self._control.check()
        district_of[v] = own = _District([v], {v})
        shared = []
        for member in own.members:
            for u in self._parents[member]:
                if u not in self._latent:
                    own.family.add(u)
                elif u in district_of:
                    shared.append(u)
                else:
                    district_of[u] = own
                    own.members.append(u)
        for u in shared:
            if district_of[u] is not district_of[v]:
                small, large = sorted((district_of[u], district_of[v]), key=_District.size)
                large.members.extend(small.members)
                large.family.update(small.family)
                district_of.update(dict.fromkeys(small.members, large))
