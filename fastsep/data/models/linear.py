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
from fastsep.data.potentials import require_fits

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
        graph = _causal(g)
        self.graph = graph
        self.coefficients = _on_edges(graph, "->", coefficients)
        self.covariances = _on_edges(graph, "<->", covariances or {})
        common.require_nodes(graph, [*(variances or ()), *(intercepts or ())])
        self.variances = {v: float((variances or {}).get(v, 1)) for v in graph.nodes}
        self.intercepts = {v: float((intercepts or {}).get(v, 0)) for v in graph.nodes}
        for numbers in self.coefficients, self.covariances, self.variances, self.intercepts:
            for key, number in numbers.items():
                if not np.isfinite(number):
                    raise InvalidData(f"the number for {show(key)} is {show(number)}")
        if negative := [v for v, variance in self.variances.items() if variance < 0]:
            raise InvalidData(f"the variance of {show(negative[0])} is negative")
        self._place = {v: i for i, v in enumerate(graph.nodes)}
        self._parents: dict[Name, list[Name]] = {v: [] for v in graph.nodes}
        for u, v in self.coefficients:
            self._parents[v].append(u)
        self._correlated, self._root = self._root_of_covariances()

    @classmethod
    def random(
        cls,
        g: GraphLike,
        seed: int | None = None,
        *,
        weights: tuple[float, float] = (0.3, 0.8),
        standardize: bool = False,
    ) -> Self:
        """A model whose coefficients have either sign, and sizes in the range `weights`.

        Variances tend to grow along the causal order, which a learner could exploit (Reisach,
        Seiler and Weichwald 2021). `standardize` rescales every node to the variance 1.

        >>> model = LinearModel.random(fs.Graph([("A", "B"), ("B", "C")]), 0, standardize=True)
        >>> np.diag(model.covariance()).round(9).tolist()
        [1.0, 1.0, 1.0]
        """
        graph = _causal(g)
        if np.shape(weights) != (2,) or not 0 <= weights[0] <= weights[1] < np.inf:
            raise fs.InvalidQuery(f"weights must be a range of sizes, not {show(weights)}")
        rng = np.random.default_rng(seed)
        coefficients, covariances = {}, {}
        variances: dict[Name, float] = defaultdict(lambda: 1.0)
        for u, edge_type, v in graph.edges():
            number = rng.uniform(*weights) * rng.choice([-1, 1])
            if edge_type == "->":
                coefficients[u, v] = number
            else:  # as if from a hidden parent, so that the errors' matrix is valid
                covariances[u, v] = number
                variances[u] += abs(number)
                variances[v] += abs(number)
        model = cls(graph, coefficients, variances=variances, covariances=covariances)
        if not standardize:
            return model
        scale = dict(zip(graph.nodes, np.sqrt(np.diag(model.covariance())), strict=True))
        return cls(
            graph,
            {(u, v): b * scale[u] / scale[v] for (u, v), b in coefficients.items()},
            variances={v: variances[v] / scale[v] ** 2 for v in graph.nodes},
            covariances={(u, v): c / (scale[u] * scale[v]) for (u, v), c in covariances.items()},
        )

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
        intercepts = np.array(list(self.intercepts.values()))
        values = self._solve(self._errors(noise) + intercepts[:, None])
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
        impulse = np.array([v == x for v in self._place], float)
        return float(self._solve(impulse)[self._place[y]])

    def _solve(self, values: Array) -> Array:
        """Turn each node's own terms into its values, in place, by adding its parents' terms."""
        for v in graphlib.TopologicalSorter(self._parents).static_order():
            for u in self._parents[v]:
                values[self._place[v]] += self.coefficients[u, v] * values[self._place[u]]
        return values

    def _errors(self, noise: Array) -> Array:
        """The errors, from independent standard normal noise with a row for each node."""
        errors = noise * np.sqrt(list(self.variances.values()))[:, None]
        errors[self._correlated] = self._root @ noise[self._correlated]
        return np.asarray(errors)

    def _root_of_covariances(self) -> tuple[list[int], Array]:
        """The places of the nodes with `<->` edges, and the square root of their errors' matrix."""
        correlated = listed(v for edge in self.covariances for v in edge)
        at = {v: i for i, v in enumerate(correlated)}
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
    """The number of each edge of a type. That of a `<->` edge may be given for either order."""
    unused = dict(numbers)
    found = {}
    for u, each_type, v in g.edges():
        if each_type != edge_type:
            continue
        key = (v, u) if edge_type == "<->" and (u, v) not in unused else (u, v)
        if key not in unused:
            raise InvalidData(f"the edge {show(u)} {edge_type} {show(v)} has no number")
        found[u, v] = float(unused.pop(key))
    if unused:
        raise InvalidData(f"{show(next(iter(unused)))} is no further {edge_type} edge of the graph")
    return found
