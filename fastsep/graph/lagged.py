"""The public `LaggedGraph`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from fastsep.algorithms.cycles import check_acyclic
from fastsep.algorithms.windows import LaggedLinks, Stationary
from fastsep.core.errors import InvalidGraph, InvalidQuery
from fastsep.core.names import Name, Names, Nodes, as_name, listed, positions_of, show
from fastsep.graph import validation
from fastsep.graph.graph import Graph
from fastsep.interop import lagged_objects
from fastsep.interop.series import lagged_columns

Link: TypeAlias = tuple[Name, str, Name, int]

MAX_LAG = 1_000_000
_TYPES = ("->", "<->")
_TIMED = re.compile(r"(.*)\[t(?:-([1-9][0-9]{0,8}))?\]", re.DOTALL)


class LaggedGraph:
    """An immutable causal graph of a time series, whose links are the same at every time.

    A link is `(cause, effect, lag)`: the cause at time t - lag acts on the effect at time t. It may
    also be `(u, type, v, lag)` as `links()` gives it, where `<->` is a hidden common cause of u at
    t - lag and v at t. The `->` links of lag 0 must make no cycle. Queries take a `window`.

    >>> lagged = LaggedGraph([("U", "A", 0), ("U", "B", 0), ("A", "A", 5), ("B", "B", 3)])
    >>> lagged.variables, lagged.longest_lag
    (('U', 'A', 'B'), 5)
    >>> from fastsep import is_separated
    >>> is_separated(lagged.window(1), "A[t]", "B[t-1]")  # both descend from U at t - 10
    False
    """

    __slots__ = ("_latent", "_names", "_stationary")

    def __init__(
        self,
        links: Iterable[Sequence[Name]] = (),
        latent: Nodes = (),
        *,
        bidirected: Iterable[Sequence[Name]] = (),
        variables: Nodes = (),
    ) -> None:
        position = {name: i for i, name in enumerate(Names(listed(variables)).nodes)}
        rows: dict[str, set[tuple[int, int, int]]] = {link_type: set() for link_type in _TYPES}
        for usual_type, given in zip(_TYPES, (links, bidirected), strict=True):
            if hasattr(given, "columns"):  # iterating over a table gives its columns
                raise InvalidGraph(
                    "give a table's links as rows: zip(t['from'], t['to'], t['lag'])"
                )
            for u, link_type, v, lag in (_parts(link, usual_type) for link in listed(given)):
                i, j = (position.setdefault(name, len(position)) for name in (u, v))
                is_swapped = link_type == "<->" and not lag and j < i
                rows[link_type].add((j, i, lag) if is_swapped else (i, j, lag))
        self._names = Names(position)
        if len(set(map(str, position))) < len(position):
            twice = next(name for name in position if type(name) is int and str(name) in position)
            raise InvalidGraph(
                f"the variables {twice} and '{twice}' would share their nodes' names"
            )
        tables = {t: LaggedLinks(*np.array(sorted(rows[t]), int).reshape(-1, 3).T) for t in _TYPES}
        at_once = {t: (u[lag == 0], v[lag == 0]) for t, (u, v, lag) in tables.items()}
        marks = positions_of(self._names, {"latent": latent})
        try:
            one_step = validation.checked(self._names, at_once, marks, "cyclic")
            check_acyclic(one_step)
        except InvalidGraph as error:
            raise InvalidGraph(f"at lag 0, {error}") from None
        self._latent = one_step.marks["latent"]
        self._stationary = Stationary(len(position), *tables.values())

    @classmethod
    def from_tigramite(
        cls, links_or_graph: object, variables: Sequence[Name] | None = None, latent: Nodes = ()
    ) -> LaggedGraph:
        """Read tigramite's dict of `links`, its `graph` array, or a result that holds the array.

        The dict may also be that of `PCMCI.graph_to_dict`, with a mark for each link. `variables`
        names them in order, in the place of their numbers. Marks are read as a causal
        model, so a link that a learner left without a direction is refused.

        >>> LaggedGraph.from_tigramite({0: [(0, -1)], 1: [((0, -2), 0.5, abs)]}, ["A", "B"]).links()
        [('A', '->', 'A', 1), ('A', '->', 'B', 2)]
        """
        count, links = lagged_objects.of_tigramite(links_or_graph)
        names = range(count) if variables is None else listed(variables)
        if len(names) != count:
            raise InvalidGraph(f"there are {len(names):,} names for {count:,} variables")
        return cls(
            [(names[i], t, names[j], lag) for i, t, j, lag in links], latent, variables=names
        )

    @classmethod
    def from_pgmpy(cls, model: object, latent: Nodes = ()) -> LaggedGraph:
        """Read the transition model of pgmpy's `DynamicBayesianNetwork`."""
        variables, links, own_latent = lagged_objects.of_pgmpy(model)
        return cls(links, [*own_latent, *listed(latent)], variables=variables)

    @property
    def variables(self) -> Sequence[Name]:
        """The names, ordered as in `variables` and then by first appearance in a link."""
        return self._names.nodes

    @property
    def latent(self) -> frozenset[Name]:
        """The variables that are observed at no time."""
        return self._names.at(self._latent.tolist())

    @property
    def longest_lag(self) -> int:
        """The longest lag of any link."""
        return self._stationary.longest_lag

    def links(self) -> list[Link]:
        """Every link as `(u, type, v, lag)`, by type and then by the positions of u and v."""
        names, tables = self.variables, (self._stationary.directed, self._stationary.bidirected)
        return [
            (names[u], link_type, names[v], lag)
            for link_type, table in zip(_TYPES, tables, strict=True)
            for u, v, lag in np.column_stack(table).tolist()
        ]

    def window(self, p: int) -> Graph:
        """The graph of the times t - p to t, with nodes such as "A[t]" and "A[t-1]".

        It is exact: its separations and effects are those that its nodes have in the graph whose
        past is infinite. Nodes that share a cause before the window are joined by `<->`, or by a
        latent node named "past_1", "past_2" and so on. A search can only offer nodes of the window,
        so a longer window may have a set where this one has none.

        >>> LaggedGraph([("U", "A", 1), ("U", "B", 1)]).window(0).edges()
        [('A[t]', '<->', 'B[t]')]
        """
        window, n = self._stationary.window(p := _length(p)), len(self.variables)
        timed = [self.node(name, lag) for lag in range(p, -1, -1) for name in self.variables]
        names = Names([*timed, *(f"past_{i + 1}" for i in range(window.causes))])
        latent = np.add.outer(n * np.arange(p + 1), self._latent).ravel()
        edges = {"->": window.directed, "<->": window.bidirected}
        marks = {"latent": np.r_[latent, len(timed) : len(names)]}
        return Graph.from_structure(validation.checked(names, edges, marks))

    def columns(self, series: Any, p: int, *, by: Name | None = None, step: int = 1) -> Any:
        """A time series as a pandas data frame, with a column for each observed node of a window.

        `series` is a data frame, a dict of columns, or an array with a column for each observed
        variable. It has a row for each step of time, in order; a gap or disorder that its index
        shows is refused. If it holds several series, `by` names the column or the level of the
        index that tells them apart, which is kept. Rows that overlap depend on each other, so for
        tests that need independent rows, keep only every `step`-th row.

        >>> LaggedGraph([("A", "A", 1)]).columns({"A": [5, 6, 7]}, 1).to_dict("list")
        {'A[t-1]': [5, 6], 'A[t]': [6, 7]}
        """
        if not _is_count(step) or not step:
            raise InvalidQuery(f"step is a whole number from 1, not {show(step)}")
        latent, lags = self.latent, range(_length(p), -1, -1)
        observed = [name for name in self.variables if name not in latent]
        columns = {self.node(name, lag): (name, lag) for lag in lags for name in observed}
        return lagged_columns(series, observed, columns, by, step)

    @staticmethod
    def node(variable: Name, lag: int = 0) -> str:
        """The name in a window of a variable at time t - lag.

        >>> LaggedGraph.node("A"), LaggedGraph.node("A", 2)
        ('A[t]', 'A[t-2]')
        """
        if lag < 0:
            raise InvalidQuery(f"a lag counts steps into the past, so it cannot be {lag}")
        return f"{variable}[t-{lag}]" if lag else f"{variable}[t]"

    def _identity(self) -> tuple[frozenset[Any], ...]:
        links = (
            frozenset((u, v)) if t == "<->" and not lag else (u, t, v, lag)
            for u, t, v, lag in self.links()
        )
        return frozenset(self.variables), frozenset(links), self.latent

    def __eq__(self, other: object) -> bool:
        """Whether variables, links and marks agree, in whatever order the variables are."""
        if not isinstance(other, LaggedGraph):
            return NotImplemented
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        counts = f"{len(self.variables):,} variables, {len(self.links()):,} links"
        return f"<LaggedGraph: {counts}, longest lag {self.longest_lag:,}>"


def variable_and_lag(node: Name) -> tuple[str, int] | None:
    """The reverse of `LaggedGraph.node`, or None for a name of another form."""
    found = _TIMED.fullmatch(str(node))
    return (found[1], int(found[2] or 0)) if found else None


def _is_count(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and int(value) >= 0


def _length(p: int) -> int:
    if not _is_count(p) or p > MAX_LAG:
        raise InvalidQuery(
            f"a window's length is a whole number from 0 to {MAX_LAG:,}, not {show(p)}"
        )
    return int(p)


def _parts(link: Any, usual_type: str) -> Link:
    parts = [] if isinstance(link, set | frozenset) else listed(link)
    if len(parts) == 3:
        parts.insert(1, usual_type)
    if len(parts) != 4 or parts[1] not in _TYPES:
        raise InvalidGraph(
            "a link is (cause, effect, lag), or (u, type, v, lag) with the type '->' or '<->', "
            f"not {show(link)}"
        )
    u, link_type, v, lag = parts
    if not _is_count(lag) or lag > MAX_LAG:
        raise InvalidGraph(
            f"the link {show(link)} has the lag {show(lag)}; a lag counts the steps from cause to "
            f"effect, as a whole number from 0 to {MAX_LAG:,}"
        )
    return as_name(u), link_type, as_name(v), int(lag)
