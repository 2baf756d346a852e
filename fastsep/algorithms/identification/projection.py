"""The latent projection of a snapshot, walked without being built: it can be of quadratic size."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from fastsep.core.control import Control


class Projection:
    """The ancestors of some nodes in a `Snapshot`. Sets hold the positions of observed nodes."""

    def __init__(self, g: Any, roots: Iterable[int], control: Control) -> None:
        self._control = control
        self._parents: dict[int, list[int]] = {}
        self._latent: set[int] = set()
        self.rank: dict[int, int] = {}
        position, start, parent = g.position.data, g.parent_start.data, g.parent.data
        todo = [int(g.rank[v]) for v in roots]
        while todo:
            if (v := position[rank := todo.pop()]) not in self.rank:
                control.check()
                above = parent[start[rank] : start[rank + 1]]
                self.rank[v], self._parents[v] = rank, [position[u] for u in above]
                todo += above
                if g.marks[rank]:
                    self._latent.add(v)
        self.observed = self.rank.keys() - self._latent

    def in_order(self, nodes: Iterable[int]) -> list[int]:
        """Causes before their effects."""
        return sorted(nodes, key=self.rank.__getitem__)

    def ancestors(self, nodes: set[int], within: Container[int]) -> set[int]:
        """The ancestors of some nodes in the subgraph on `within`."""
        self._control.check()
        reached, todo = set(nodes), list(nodes)
        while todo:
            for u in self._parents[todo.pop()]:
                if u not in reached and (u in within or u in self._latent):
                    reached.add(u)
                    todo.append(u)
        return reached - self._latent

    def districts(self, nodes: Iterable[int]) -> list[set[int]]:
        """The districts of the subgraph on some nodes, by their first node."""
        order, growing = self.in_order(nodes), _Districts(self._parents, self._latent)
        for v in order:
            self._control.check()
            growing.add(v)
        districts: dict[int, set[int]] = {}
        for v in order:
            districts.setdefault(growing.leader(v), set()).add(v)
        return list(districts.values())

    def blankets(self, district: set[int]) -> Iterator[tuple[int, set[int]]]:
        """Each node, with what shields it from all earlier ones: its district among those, and
        that district's parents."""
        growing = _Districts(self._parents, self._latent)
        for v in self.in_order(district):
            growing.add(v)
            yield v, growing.families[growing.leader(v)] - {v}


class _Districts:
    """A union-find over the observed nodes added so far, and the latent nodes above them."""

    def __init__(self, parents: dict[int, list[int]], latent: set[int]) -> None:
        self._parents, self._latent = parents, latent
        self._leader: dict[int, int] = {}
        self.families: dict[int, set[int]] = {}  # each district with its parents, by its leader

    def leader(self, v: int) -> int:
        while (above := self._leader[v]) != v:
            self._leader[v] = self._leader[above]
            v = self._leader[v]
        return v

    def add(self, v: int) -> None:
        self._leader[v] = v
        self.families[v] = family = {v}
        joined, todo = [], [v]
        while todo:
            for u in self._parents[todo.pop()]:
                if u not in self._latent:
                    family.add(u)
                elif u in self._leader:
                    joined.append(u)
                else:
                    self._leader[u] = v
                    todo.append(u)
        for u in joined:
            self._unite(self.leader(u), self.leader(v))

    def _unite(self, one: int, other: int) -> None:
        if one != other:
            small, large = sorted((one, other), key=lambda v: len(self.families[v]))
            self._leader[small] = large
            self.families[large] |= self.families.pop(small)
