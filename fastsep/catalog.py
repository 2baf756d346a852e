"""Each query, described once. The engine, the server and the client all work from these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import product
from typing import Any

from fastsep.errors import InvalidQuery, UnsupportedQuery
from fastsep.graph import Structure
from fastsep.graph.names import show


class Shape(Enum):
    """What a query answers with."""

    TEST = auto()  # a bool a row
    SEARCH = auto()  # a set a row, or none: SetAnswers
    CLOSURE = auto()  # a set a row: NodeSets
    SETS = auto()  # one row in, chunks of NodeSets out
    STATEMENTS = auto()  # no row in, chunks of Independencies out
    INSTRUMENTS = auto()  # one row in, chunks of Instruments out
    FORMULA = auto()  # one row in, a Formula or a Hedge out
    GRAPH = auto()  # one row in, a Graph out


@dataclass(frozen=True, eq=False)
class Query:
    """One kind of question.

    `columns` are its node arguments, in the order of the public function. `x` and `y` must not
    be empty, and the others may be. `options` has the allowed values of each option, with the
    default first. The columns in `single` take one node. In the column `sequence` the order of
    the nodes counts, and then it does in the answers too.
    """

    name: str
    shape: Shape
    columns: tuple[str, ...]
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    kinds: tuple[str, ...] = ("dag", "admg")
    allows_selection: bool = False
    single: tuple[str, ...] = ()
    sequence: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)  # queries are compared by identity

    def settle(self, options: Mapping[str, str]) -> dict[str, str]:
        """The options, checked and with the defaults filled in."""
        settled = {name: options.get(name, values[0]) for name, values in self.options.items()}
        for name, value in settled.items():
            if value not in self.options[name]:
                allowed = ", ".join(map(repr, self.options[name]))
                raise InvalidQuery(f"{name} must be one of {allowed}, not {show(value)}")
        return settled

    def variants(self) -> list[dict[str, str]]:
        """Every combination of options."""
        combinations = product(*self.options.values())
        return [dict(zip(self.options, values, strict=True)) for values in combinations]

    def require_support(self, graph: Structure) -> None:
        """Refuse a graph on which the answer would have no meaning."""
        if graph.kind not in self.kinds:
            raise UnsupportedQuery(
                f"{self.name} takes graphs of kind {' or '.join(self.kinds)}, not {graph.kind}"
            )
        if len(selected := graph.marks["selected"]) and not self.allows_selection:
            raise UnsupportedQuery(
                f"{self.name} does not take graphs with selection nodes, such as "
                f"{show(graph.names.nodes[selected[0]])}; remove the mark, and condition on the "
                "node where that is what you mean"
            )


_EFFECT = {"effect": ("total", "direct")}
_BOUNDED = ("x", "y", "include", "exclude")

ANCESTORS = Query("ancestors", Shape.CLOSURE, ("x",), allows_selection=True)
DESCENDANTS = Query("descendants", Shape.CLOSURE, ("x",), allows_selection=True)
CONNECTED = Query("connected", Shape.CLOSURE, ("x", "given"))
MORALIZE = Query("moralize", Shape.GRAPH, ("within",))
IS_SEPARATED = Query("is_separated", Shape.TEST, ("x", "y", "given"))
FIND_SEPARATOR = Query("find_separator", Shape.SEARCH, _BOUNDED, {"method": ("minimal", "minimum")})
IS_MINIMAL_SEPARATOR = Query(
    "is_minimal_separator", Shape.TEST, ("x", "y", "z", "include", "exclude")
)
MINIMAL_SEPARATORS = Query("minimal_separators", Shape.SETS, _BOUNDED)
IMPLIED_INDEPENDENCIES = Query(
    "implied_independencies", Shape.STATEMENTS, (), {"basis": ("missing_edge", "pairwise", "local")}
)
IS_ADJUSTMENT_SET = Query("is_adjustment_set", Shape.TEST, ("x", "y", "z"), _EFFECT)
IS_BACKDOOR_SET = Query(
    "is_backdoor_set",
    Shape.TEST,
    ("x", "y", "z"),
    {"criterion": ("pearl", "lauritzen", "BD1", "BD2")},
)
FIND_ADJUSTMENT_SET = Query(
    "find_adjustment_set",
    Shape.SEARCH,
    _BOUNDED,
    {"method": ("minimal", "canonical", "minimum", "optimal"), **_EFFECT},
)
ADJUSTMENT_SETS = Query("adjustment_sets", Shape.SETS, _BOUNDED, _EFFECT)
FORBIDDEN_NODES = Query("forbidden_nodes", Shape.CLOSURE, ("x", "y"), _EFFECT)

_CAUSAL = ("dag", "admg")
IDENTIFY = Query("identify", Shape.FORMULA, ("x", "y", "given"), kinds=_CAUSAL)
IS_FRONTDOOR_SET = Query("is_frontdoor_set", Shape.TEST, ("x", "y", "z"), kinds=_CAUSAL)
FIND_FRONTDOOR_SET = Query(
    "find_frontdoor_set", Shape.SEARCH, _BOUNDED, {"method": ("minimal", "maximal")}, _CAUSAL
)
IS_INSTRUMENT = Query(
    "is_instrument", Shape.TEST, ("x", "y", "z", "given"), kinds=_CAUSAL, single=("x", "y", "z")
)
INSTRUMENTS = Query("instruments", Shape.INSTRUMENTS, ("x", "y"), kinds=_CAUSAL, single=("x", "y"))
IS_SEQUENTIAL_BACKDOOR = Query(
    "is_sequential_backdoor", Shape.TEST, ("x", "y", "history"), kinds=_CAUSAL, sequence="history"
)
FIND_SEQUENTIAL_BACKDOOR = Query(
    "find_sequential_backdoor", Shape.SEARCH, ("x", "y", "exclude"), kinds=_CAUSAL, sequence="x"
)
DO_RULE_APPLIES = Query(
    "do_rule_applies", Shape.TEST, ("x", "y", "given", "do"), {"rule": ("1", "2", "3")}, _CAUSAL
)

QUERIES = {query.name: query for query in list(globals().values()) if isinstance(query, Query)}


def _named(name: str) -> Query:
    return QUERIES[name]
