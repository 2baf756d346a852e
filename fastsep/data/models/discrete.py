"""Discrete models on DAGs, undirected graphs and chain graphs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import fastsep as fs
from fastsep.core.structure import Kind
from fastsep.data import common
from fastsep.data.common import Array, GraphLike, InvalidData, Name, Nodes, listed, show
from fastsep.data.potentials import LOGARITHMS, Potential, contract, require_fits

Key = Name | tuple[Name, ...]
States = Mapping[Name, Any]
# Probabilities may miss a sum of 1 by this much, as they are often printed with three digits.
_ROUNDING = 5e-3
_NO_DISTRIBUTION = (
    "the potentials of a component are 0 in all its states, for states of its parents or of the "
    "nodes that were set that can occur"
)


class Policy(NamedTuple):
    """A decision that depends on the nodes it `observes`.

    `rule` takes their states, in that order. It returns a state of the decision, or a mapping
    from states to probabilities.
    """

    observes: Nodes
    rule: Callable[..., Any]


class DiscreteModel:
    """A distribution that is a product over the chain components, each normalised on its own.

    `states` lists each node's values. A key of `tables` names the axes of its array, in order. In
    a DAG, each node has one table over its parents and itself, of probabilities. In other graphs,
    the tables are potentials on sets of nodes that lie within a clique of `fs.factorization`.
    `decisions` have no table, and must be set by an intervention before they matter.

    >>> g = fs.Graph([("Rain", "Wet")])
    >>> tables = {"Rain": [0.8, 0.2], ("Rain", "Wet"): [[0.75, 0.25], [0, 1]]}
    >>> model = DiscreteModel(g, {"Rain": ["no", "yes"], "Wet": ["no", "yes"]}, tables)
    >>> model.probability("Rain", given={"Wet": "yes"}).round(3).to_dict()
    {'no': 0.5, 'yes': 0.5}
    >>> model.probability("Rain", do={"Wet": "yes"}).round(3).to_dict()
    {'no': 0.8, 'yes': 0.2}
    """

    def __init__(
        self,
        g: GraphLike,
        states: Mapping[Name, Sequence[Any]],
        tables: Mapping[Key, ArrayLike],
        *,
        decisions: Nodes = (),
    ) -> None:
        graph = _factorizing(g)
        self.graph = graph
        self.decisions = frozenset(listed(decisions))
        common.require_nodes(graph, [*states, *listed(decisions)])
        self.states = {v: list(states.get(v, ())) for v in graph.nodes}
        for v, own in self.states.items():
            if not own or len(set(own)) < len(own):
                raise InvalidData(f"{show(v)} needs a list of distinct states")
        self._factors = list(fs.factorization(graph))
        self._factor_of = {v: i for i, each in enumerate(self._factors) for v in each.component}
        self._tables: list[list[Potential]] = [[] for _ in self._factors]
        for key, values in tables.items():
            self._add(self._table(key, values))
        if graph.kind == "dag":
            self._require_probabilities()

    @classmethod
    def random(cls, g: GraphLike, states: int = 2, seed: int | None = None) -> Self:
        """A model with the states 0, 1, ... and a positive random table on each clique."""
        graph = _factorizing(g)
        rng = np.random.default_rng(seed)
        tables: dict[Key, ArrayLike] = {}
        for factor in fs.factorization(graph):
            for clique in factor.cliques:
                require_fits(states ** len(clique))
                values = rng.uniform(0.1, 1, [states] * len(clique))
                key = (*listed(clique - factor.component), *listed(clique & factor.component))
                tables[key] = values / values.sum(axis=-1, keepdims=True)
        return cls(graph, dict.fromkeys(graph.nodes, range(states)), tables)

    def probability(self, y: Nodes, given: States | None = None, do: States | None = None) -> Any:
        """P(y | do, given), as a series with an entry for each combination of states."""
        if do:
            return self.intervene(do).probability(y, given)
        nodes = listed(y)
        given = given or {}
        common.require_nodes(self.graph, [*nodes, *given])
        if not nodes or not given.keys().isdisjoint(nodes):
            raise fs.InvalidQuery("y must have some nodes, and none that is given")
        values = self._distribution(nodes, given).ravel()
        index = pd.MultiIndex.from_product([self.states[v] for v in nodes], names=nodes)
        return pd.Series(values, index if len(nodes) > 1 else index.get_level_values(0))

    def intervene(self, strategy: States) -> DiscreteModel:
        """The model in which some nodes are set from outside, each to a state or by a `Policy`.

        The rest of such a node's component responds to it, and is normalised again on its own
        (Lauritzen and Richardson 2002).
        """
        cut = fs.intervene(self.graph, list(strategy)) if strategy else self.graph
        tables: dict[Key, ArrayLike] = {
            table.axes: table.values
            for factor, own in zip(self._factors, self._tables, strict=True)
            for table in own
            if factor.component.intersection(table.axes).difference(strategy)
        }
        edges = cut.edges()
        for v, choice in strategy.items():
            policy = choice if isinstance(choice, Policy) else Policy((), lambda c=choice: c)
            observes = listed(policy.observes)
            common.require_nodes(self.graph, observes)
            edges += [(u, "->", v) for u in observes]
            tables[(*observes, v)] = self._policy_table(v, observes, policy.rule)
        kind: Kind = "dag" if self.graph.kind == "dag" else "chain"
        try:
            graph = fs.Graph(edges, cut.nodes, latent=cut.latent, kind=kind)
        except fs.InvalidGraph as error:
            raise fs.InvalidQuery(f"a decision observes one of its own effects: {error}") from None
        return DiscreteModel(graph, self.states, tables, decisions=self.decisions - set(strategy))

    def value(self, strategy: States, utilities: Mapping[Key, ArrayLike]) -> float:
        """The expected sum of the `utilities`, which are tables, when `strategy` is followed.

        This is the value of a strategy in a limited-memory influence diagram (Lauritzen and
        Nilsson 2001).

        >>> g = fs.Graph([("Ill", "Well"), ("Treat", "Well")])
        >>> tables = {"Ill": [0.7, 0.3], ("Ill", "Treat", "Well"): np.eye(2)[[[1, 1], [0, 1]]]}
        >>> model = DiscreteModel(g, dict.fromkeys(g.nodes, (0, 1)), tables, decisions="Treat")
        >>> if_ill = Policy("Ill", lambda ill: ill)
        >>> round(model.value({"Treat": if_ill}, {"Well": [0, 100], "Treat": [0, -10]}), 6)
        97.0
        """
        model = self.intervene(strategy)
        tables = [self._table(key, values) for key, values in utilities.items()]
        return float(sum((model._distribution(t.axes, {}) * t.values).sum() for t in tables))

    def simulate(self, rows: int, seed: int | None = None) -> Any:
        """A data frame of independent draws, without the latent nodes."""
        common.require_count("rows", rows)
        rng = np.random.default_rng(seed)
        codes: dict[Name, Array] = {}
        for i in range(len(self._factors)):
            codes.update(self._draw_component(i, codes, rng.random(rows)))
        nodes = common.observed(self.graph)
        return pd.DataFrame({v: pd.Index(self.states[v])[codes[v]] for v in nodes})

    def _draw_component(
        self, i: int, codes: Mapping[Name, Array], uniforms: Array
    ) -> dict[Name, Array]:
        """The states of component i given its parents, by inverse transform sampling."""
        parents = listed(self._factors[i].parents)
        members = listed(self._factors[i].component)
        logs = contract(self._conditional(i), parents + members, LOGARITHMS).values
        table = np.broadcast_to(np.exp(logs), self._shape(parents + members))
        # A case is a combination of the parents' states, and has a row of cumulative probabilities.
        cumulative = table.reshape(math.prod(self._shape(parents)), -1).cumsum(axis=1).clip(max=1)
        case = np.ravel_multi_index([codes[v] for v in parents], self._shape(parents))
        totals = cumulative[case, -1]
        if (totals == 0).any():
            raise InvalidData(_NO_DISTRIBUTION)
        # With each case's row shifted by the case's number, one search serves all the data's rows.
        shifted = (cumulative + np.arange(len(cumulative))[:, None]).ravel()
        found = np.searchsorted(shifted, case + uniforms * totals, side="right")
        states = np.unravel_index(found - case * cumulative.shape[1], self._shape(members))
        return dict(zip(members, states, strict=True))

    def _distribution(self, nodes: Sequence[Any], given: States) -> Array:
        fixed = {v: self._code(v, state) for v, state in given.items()}
        require_fits(math.prod(self._shape(nodes)))
        needed = {self._factor_of[v] for v in fs.anterior(self.graph, [*nodes, *given])}
        tables = [table for i in sorted(needed) for table in self._conditional(i)]
        # The total probability is under 1 if some component cannot be normalised.
        if self.graph.kind != "dag" and contract(tables, [], LOGARITHMS).values < -1e-9:
            raise InvalidData(_NO_DISTRIBUTION)
        logs = contract([table.at(fixed) for table in tables], nodes, LOGARITHMS).values
        if logs.max() == -np.inf:
            raise fs.InvalidQuery(f"{common.spell_values(given)} has probability 0")
        weights = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())

    def _conditional(self, i: int) -> list[Potential]:
        """The logarithms of the tables whose product is component i given its parents."""
        factor = self._factors[i]
        if unset := listed(factor.component & self.decisions):
            raise fs.InvalidQuery(f"the decision {show(unset[0])} needs a state or a policy")
        with np.errstate(divide="ignore"):
            logs = [Potential(table.axes, np.log(table.values)) for table in self._tables[i]]
        # A node that is in no table is uniform.
        logs += [Potential((v,), np.zeros(len(self.states[v]))) for v in listed(factor.component)]
        parents = listed(factor.parents.intersection(v for table in logs for v in table.axes))
        total = contract(logs, parents, LOGARITHMS)
        normaliser = np.where(total.values == -np.inf, 0, -total.values)
        return [*logs, Potential(total.axes, normaliser)]

    def _shape(self, nodes: Iterable[Name]) -> list[int]:
        return [len(self.states[v]) for v in nodes]

    def _code(self, v: Name, state: object) -> int:
        if state not in self.states[v]:
            states = ", ".join(map(show, self.states[v][:20]))
            raise fs.InvalidQuery(f"{show(state)} is no state of {show(v)}, which has {states}")
        return self.states[v].index(state)

    def _table(self, key: Key, values: ArrayLike) -> Potential:
        axes = key if isinstance(key, tuple) else (key,)
        common.require_nodes(self.graph, (v for v in axes if v not in self.states))
        try:
            array = np.array(values, float)
        except (TypeError, ValueError):
            raise InvalidData(f"the table of {show(key)} is no array of numbers") from None
        if not axes or len(set(axes)) < len(axes):
            raise InvalidData(f"the axes {show(key)} must be some distinct nodes")
        shape = tuple(self._shape(axes))
        if array.shape != shape or not np.isfinite(array).all():
            raise InvalidData(f"the table of {show(key)} must be finite, with the shape {shape}")
        return Potential(axes, array)

    def _add(self, table: Potential) -> None:
        """Assign a table to the last of the components in which it has a node."""
        i = max(self._factor_of[v] for v in table.axes)
        if (table.values < 0).any():
            raise InvalidData(f"the table of {show(table.axes)} has a negative entry")
        if not any(clique.issuperset(table.axes) for clique in self._factors[i].cliques):
            raise InvalidData(f"the graph has no clique or family that holds {show(table.axes)}")
        self._tables[i].append(table)

    def _require_probabilities(self) -> None:
        """Tables are not normalised for the caller: that would hide axes in the wrong order."""
        for factor, tables in zip(self._factors, self._tables, strict=True):
            (v,) = factor.component
            if len(tables) != (0 if v in self.decisions else 1):
                family = common.spell_list([*listed(factor.parents), v])
                wanted = "no table" if v in self.decisions else f"one table, over ({family})"
                raise InvalidData(f"{show(v)} takes {wanted}")
            for axes, values in tables:
                if np.abs(values.sum(axis=axes.index(v)) - 1).max() > _ROUNDING:
                    raise InvalidData(f"the table of {show(axes)} must sum to 1 over {show(v)}")

    def _policy_table(self, v: Name, observes: list[Name], rule: Callable[..., Any]) -> Array:
        shape = self._shape([*observes, v])
        require_fits(math.prod(shape))
        table = np.zeros(shape)
        cases = product(*(self.states[u] for u in observes))
        for row, seen in zip(table.reshape(-1, shape[-1]), cases, strict=True):
            choice = rule(*seen)
            probabilities = choice if isinstance(choice, Mapping) else {choice: 1}
            for state, probability in probabilities.items():
                row[self._code(v, state)] = probability
            if not abs(row.sum() - 1) <= _ROUNDING:
                raise InvalidData(f"the policy's probabilities for {show(v)} must sum to 1")
        return table


def _factorizing(g: GraphLike) -> fs.Graph:
    graph = common.as_graph(g)
    if graph.kind not in ("dag", "chain", "undirected"):
        advice = "; give each <-> edge a latent parent instead" if graph.kind == "admg" else ""
        kinds = f"the kinds dag, chain and undirected, not {graph.kind}"
        raise fs.UnsupportedQuery(f"a discrete model takes {kinds}{advice}")
    return graph
