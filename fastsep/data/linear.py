"""Linear structural equations."""

import graphlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

import fastsep as fs
from fastsep.data import common
from fastsep.data.common import Array, GraphLike, InvalidData, Name, listed, show
from fastsep.data.tables import require_fits

Edge = tuple[Name, Name]


class LinearModel:
    """Each node is its intercept, plus its parents times their coefficients, plus a normal error.

    `coefficients` has a number for each `->` edge, and `covariances` one for the two errors of
    each `<->` edge. Errors have the variance 1 and intercepts are 0, unless given.

    >>> g = fs.Graph([("A", "B"), ("B", "C")])
    >>> model = LinearModel(g, {("A", "B"): 2, ("B", "C"): 3})
    >>> model.effect("A", "C"), model.covariance().loc["C"].tolist()
    (6.0, [6.0, 15.0, 46.0])
    >>> model.intervene({"B": 1}).mean().tolist()
    [0.0, 1.0, 3.0]
    """

    def __init__(
        self,
        g: GraphLike,
        coefficients: Mapping[Edge, float],
        *,
        variances: Mapping[Name, float] | None = None,
        intercepts: Mapping[Name, float] | None = None,
        covariances: Mapping[Edge, float] | None = None,
    ) -> None:
        self.graph = graph = _causal(g)
        self.coefficients = _on_edges(graph, "->", coefficients)
        self.covariances = _on_edges(graph, "<->", covariances or {})
        common.require_nodes(graph, [*(variances or ()), *(intercepts or ())])
        self.variances = {v: float((variances or {}).get(v, 1)) for v in graph.nodes}
        self.intercepts = {v: float((intercepts or {}).get(v, 0)) for v in graph.nodes}
        for numbers in self.coefficients, self.covariances, self.variances, self.intercepts:
            if bad := [item for item in numbers.items() if not np.isfinite(item[1])]:
                raise InvalidData(f"the number for {show(bad[0][0])} is {show(bad[0][1])}")
        if negative := [v for v, variance in self.variances.items() if variance < 0]:
            raise InvalidData(f"the variance of {show(negative[0])} is negative")
        self._place = {v: i for i, v in enumerate(graph.nodes)}
        self._parents: dict[Name, list[Name]] = {v: [] for v in graph.nodes}
        for u, v in self.coefficients:
            self._parents[v].append(u)
        self._correlated, self._root = self._root_of_covariances()

    @classmethod
    def random(cls, g: GraphLike, seed: int | None = None) -> Self:
        """A model with coefficients of 0.3 to 0.8 in size, and of either sign."""
        graph, rng = _causal(g), np.random.default_rng(seed)
        numbers: dict[str, dict[Edge, float]] = {"->": {}, "<->": {}}
        variances: dict[Name, float] = defaultdict(lambda: 1.0)
        for u, edge_type, v in graph.edges():
            numbers[edge_type][u, v] = number = rng.uniform(0.3, 0.8) * rng.choice([-1, 1])
            if edge_type == "<->":  # as if from a hidden parent, so that the matrix is valid
                variances[u] += abs(number)
                variances[v] += abs(number)
        return cls(graph, numbers["->"], variances=variances, covariances=numbers["<->"])

    def intervene(self, values: Mapping[Name, float]) -> "LinearModel":
        """The model in which these nodes' equations are replaced by constants, and no others."""
        return LinearModel(
            fs.intervene(self.graph, list(values)),
            {(u, v): number for (u, v), number in self.coefficients.items() if v not in values},
            variances=self.variances | dict.fromkeys(values, 0),
            intercepts={**self.intercepts, **values},
            covariances={e: c for e, c in self.covariances.items() if values.keys().isdisjoint(e)},
        )

    def simulate(self, rows: int, seed: int | None = None) -> Any:
        """A data frame of independent draws, without the latent nodes."""
        common.require_count("rows", rows)
        noise = np.random.default_rng(seed).standard_normal((len(self._place), rows))
        values = self._solve(self._errors(noise) + np.c_[[*self.intercepts.values()]])
        return pd.DataFrame({v: values[self._place[v]] for v in common.observed(self.graph)})

    def mean(self) -> Any:
        """The mean of every node, as a series."""
        return pd.Series(self._solve(np.array([*self.intercepts.values()])), list(self._place))

    def covariance(self) -> Any:
        """The implied covariance of all nodes, as a data frame."""
        nodes = list(self._place)
        require_fits(len(nodes) ** 2)
        loadings = self._solve(self._errors(np.eye(len(nodes))))
        return pd.DataFrame(loadings @ loadings.T, nodes, nodes)

    def effect(self, x: Name, y: Name) -> float:
        """The total effect: the sum, over directed paths, of the product of the coefficients."""
        common.require_nodes(self.graph, [x, y])
        return float(self._solve(np.array([v == x for v in self._place], float))[self._place[y]])

    def _solve(self, values: Array) -> Array:
        """Add to each node's own part what its parents pass on, in place."""
        for v in graphlib.TopologicalSorter(self._parents).static_order():
            for u in self._parents[v]:
                values[self._place[v]] += self.coefficients[u, v] * values[self._place[u]]
        return values

    def _errors(self, noise: Array) -> Array:
        errors = noise * np.sqrt(np.c_[[*self.variances.values()]])
        errors[self._correlated] = self._root @ noise[self._correlated]
        return np.asarray(errors)

    def _root_of_covariances(self) -> tuple[list[int], Array]:
        """The places of the nodes with `<->` edges, and the square root of their errors' matrix."""
        at = {v: i for i, v in enumerate(listed(v for edge in self.covariances for v in edge))}
        require_fits(len(at) ** 2)
        matrix = np.diag([self.variances[v] for v in at])
        for (u, v), number in self.covariances.items():
            matrix[at[u], at[v]] = matrix[at[v], at[u]] = number
        values, vectors = np.linalg.eigh(matrix)
        if values.min(initial=0) < -1e-12 * values.max(initial=0):
            raise InvalidData("the covariances are too large for errors with these variances")
        return [self._place[v] for v in at], vectors * np.sqrt(values.clip(0)) @ vectors.T


def _causal(g: GraphLike) -> fs.Graph:
    graph = common.as_graph(g)
    if graph.kind not in ("dag", "admg") or graph.selected:
        what = "one with selection nodes" if graph.selected else f"a graph of kind {graph.kind}"
        raise fs.UnsupportedQuery(f"structural equations take a DAG or an ADMG, not {what}")
    return graph


def _on_edges(g: fs.Graph, edge_type: str, numbers: Mapping[Edge, float]) -> dict[Edge, float]:
    left, found = dict(numbers), {}
    for u, v in ((u, v) for u, each, v in g.edges() if each == edge_type):
        key = (v, u) if edge_type == "<->" and (u, v) not in left else (u, v)
        if key not in left:
            raise InvalidData(f"the edge {show(u)} {edge_type} {show(v)} has no number")
        found[u, v] = float(left.pop(key))
    if left:
        raise InvalidData(f"{show(next(iter(left)))} is no further {edge_type} edge of the graph")
    return found
