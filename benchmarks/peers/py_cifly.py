"""ciflypy, with the graph and the rule tables parsed beforehand."""

from collections.abc import Sequence
from typing import Any

import ciflypy

from benchmarks.networks import Network
from benchmarks.timing import Timing, one_by_one
from benchmarks.workloads import Row


class Searches:
    def __init__(self, network: Network) -> None:
        # ciflypy counts nodes by the edges, so one more edge takes in any isolated ones.
        edges = {"-->": [*map(tuple, network.directed.tolist()), (network.n, network.n + 1)]}
        if len(network.bidirected):
            edges["<->"] = list(map(tuple, network.bidirected.tolist()))
        also = ", <->" if len(network.bidirected) else ""
        collider = f"-->{also} | <--{also}"

        def table(sets: str, *rules: str) -> Any:
            head = [f"EDGES --> <--{also}", f"SETS {sets}", "START <-- AT From", "OUTPUT ..."]
            return ciflypy.Ruletable("\n".join([*head, *rules]), table_as_string=True)

        self.open_walk = table(
            "From, Given", f"{collider} | current in Given", "... | ... | current not in Given"
        )
        self.upward = table("From", "... | <-- | true")
        self.downward = table("From, Area", "... | --> | next in Area")
        # Within an ancestral area, a walk passes every collider and stops at any other wall.
        passes = "next in Area and current not in Walls"
        self.area_walk = table(
            "From, Area, Walls", f"{collider} | next in Area", f"... | ... | {passes}"
        )
        # The same, without the edges from the exposure to the nodes on causal paths.
        up, down = (
            "(next not in X or current not in Causal)",
            "(current not in X or next not in Causal)",
        )
        self.backdoor_walk = table(
            "From, Area, Walls, X, Causal",
            f"-->{also} | <-- | next in Area and {up}",
            f"{collider} | next in Area",
            f"... | <-- | {passes} and {up}",
            f"... | --> | {passes} and {down}",
            f"... | ... | {passes}",
        )
        self.directed_walk = table("From, Walls", "... | --> | next not in Walls")
        # An open walk, without the edges out of some nodes.
        self.cut_walk = table(
            "From, Given, Cut",
            f"-->{also} | <-- | current in Given and next not in Cut",
            f"{collider} | current in Given",
            "... | <-- | current not in Given and next not in Cut",
            "... | --> | current not in Given and current not in Cut",
            "... | ... | current not in Given",
        )
        self.graph = ciflypy.Graph(edges, self.open_walk)
        self.latent = set(network.latent.tolist())

    def separation(self, x: int, y: int, given: list[int]) -> bool:
        return y not in ciflypy.reach(self.graph, {"From": x, "Given": given}, self.open_walk)

    def separator(self, x: int, y: int, include: list[int]) -> set[int] | None:
        area = self._reach(self.upward, From=[x, y, *include])
        return self._closest(x, y, include, set(area), self.area_walk, Area=area)

    def adjustment(self, x: int, y: int, include: list[int]) -> set[int] | None:
        area = self._reach(self.upward, From=[x, y, *include])
        # Without nodes to include, every descendant of x in the area is on a causal path.
        above_y = self._reach(self.upward, From=y) if include else area
        causal = self._reach(self.downward, From=x, Area=above_y)
        causal.remove(x)
        forbidden = self._reach(self.downward, From=causal, Area=area) if include else causal
        allowed = set(area).difference(forbidden)
        if not allowed.issuperset(include):
            return None
        sets = {"Area": area, "X": x, "Causal": causal}
        return self._closest(x, y, include, allowed, self.backdoor_walk, **sets)

    def frontdoor(self, x: int, y: int, z: list[int]) -> bool:
        return (
            self.latent.isdisjoint(z)
            and y not in self._reach(self.directed_walk, From=x, Walls=z)
            and set(z).isdisjoint(self._reach(self.cut_walk, From=x, Given=[], Cut=x))
            and y not in self._reach(self.cut_walk, From=z, Given=x, Cut=z)
        )

    def _closest(
        self, x: int, y: int, include: list[int], walls: set[int], table: Any, **sets: Any
    ) -> set[int] | None:
        walls = walls - self.latent - {x, y}
        from_x = self._reach(table, From=x, Walls=list(walls), **sets)
        if y in from_x:
            return None
        walls = walls.intersection(from_x).union(include)
        from_y = self._reach(table, From=y, Walls=list(walls), **sets)
        return walls.intersection(from_y).union(include)

    def _reach(self, table: Any, **sets: Any) -> list[int]:
        nodes: list[int] = ciflypy.reach(self.graph, sets, table)
        return nodes


class ChainSearch:
    """A stretch of `---` edges acts as one node: it must touch Given just if it is a collider."""

    def __init__(self, network: Network) -> None:
        rules = [
            "EDGES --> <--, ---",
            "SETS From, Given",
            "COLORS free, head, hit",
            "START <-- [free] AT From",
            "OUTPUT ... [free, head]",
            "... [free] | <--, --- [free] | next not in Given",
            "... [free, head] | --> [head] | next not in Given",
            "... [free, head] | --> [hit] | next in Given",
            "... [head] | --- [head] | next not in Given",
            "... [head] | --- [hit] | next in Given",
            "... [hit] | --- [hit] | true",
            "... [hit] | <-- [free] | next not in Given",
        ]
        self.table = ciflypy.Ruletable("\n".join(rules), table_as_string=True)
        arrows = [*map(tuple, network.directed.tolist()), (network.n, network.n + 1)]
        edges = {"-->": arrows, "---": list(map(tuple, network.undirected.tolist()))}
        self.graph = ciflypy.Graph(edges, self.table)

    def separation(self, x: int, y: int, given: list[int]) -> bool:
        return y not in ciflypy.reach(self.graph, {"From": x, "Given": given}, self.table)


def run(network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    return one_by_one(
        getattr((ChainSearch if len(network.undirected) else Searches)(network), task), rows, budget
    )
