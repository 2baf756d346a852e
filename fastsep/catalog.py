"""Each query, described once. The engine, the server and the client all work from these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import product
from typing import Any

from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.names import show
from fastsep.core.structure import Structure
from fastsep.graph.kinds import KINDS


class Shape(Enum):
    """What a query answers with."""

    TEST = auto()  # a bool a row
    SEARCH = auto()  # a set a row, or none: SetAnswers
    CLOSURE = auto()  # a set a row: NodeSets
    SETS = auto()  # one row in, chunks of NodeSets out
    STATEMENTS = auto()  # no row in, chunks of Independencies out
    PATHS = auto()  # one row in, chunks of Paths out
    INSTRUMENTS = auto()  # one row in, chunks of Instruments out
    FORMULA = auto()  # one row in, a Formula or a Hedge out
    GRAPH = auto()  # one row in, a Graph out


PLAIN = ("dag", "admg")
CLASSES = ("cpdag", "mpdag", "mag", "pag")
EVERY_KIND = tuple(KINDS)


@dataclass(frozen=True)
class Scope:
    """The kinds of graph that a question takes, and those of them that may have selection."""

    kinds: tuple[str, ...]
    with_selection: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Query:
    """One kind of question.

    `columns` are its node arguments, in the order of the public function. `x` and `y` must not
    be empty, and the others may be. `options` has the allowed values of each option, with the
    default first, unless it is `required`. The columns in `single` take one node. In the column
    `sequence` the order of the nodes counts, and then it does in the answers too.
    `narrower` has the option values that take fewer graphs than the query does.
    A `causal` query takes selection only in a DAG or an ADMG.
    """

    name: str
    shape: Shape
    columns: tuple[str, ...]
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    kinds: tuple[str, ...] = PLAIN
    allows_selection: bool = False
    single: tuple[str, ...] = ()
    sequence: str | None = None
    causal: bool = False
    required: tuple[str, ...] = ()
    narrower: Mapping[str, Scope] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)  # queries are compared by identity

    def settle(self, options: Mapping[str, str]) -> dict[str, str]:
        """The options, checked and with the defaults filled in."""
        defaults = {
            k: "" if k in self.required else values[0] for k, values in self.options.items()
        }
        settled = {name: options.get(name, default) for name, default in defaults.items()}
        for name, value in settled.items():
            if value not in self.options[name]:
                allowed = ", ".join(map(repr, self.options[name]))
                raise InvalidQuery(f"{name} must be one of {allowed}, not {show(value)}")
        return settled

    def variants(self) -> list[dict[str, str]]:
        """Every combination of options."""
        combinations = product(*self.options.values())
        return [dict(zip(self.options, values, strict=True)) for values in combinations]

    def scope(self, options: Mapping[str, str]) -> Scope:
        """The graphs that the query takes with these options."""
        selecting = (PLAIN if self.causal else self.kinds) if self.allows_selection else ()
        limits = [self.narrower[value] for value in options.values() if value in self.narrower]
        kinds = [k for k in self.kinds if all(k in each.kinds for each in limits)]
        selecting = tuple(k for k in selecting if all(k in each.with_selection for each in limits))
        return Scope(tuple(kinds), tuple(k for k in kinds if k in selecting))

    def require_support(self, graph: Structure, options: Mapping[str, str] | None = None) -> None:
        """Refuse a graph on which the answer would have no meaning."""
        selected = graph.marks["selected"]
        if graph.kind in PLAIN and graph.kind in self.kinds and not len(selected):
            return
        options = {k: v for k, v in (options or {}).items() if v in self.narrower}
        scope = self.scope(options)
        asked = self.name + "".join(f" with {k}={v!r}" for k, v in options.items())
        if graph.kind not in scope.kinds:
            raise UnsupportedQuery(
                f"{asked} takes graphs of kind {' or '.join(scope.kinds)}, not {graph.kind}"
            )
        if len(selected) and graph.kind not in scope.with_selection:
            raise UnsupportedQuery(
                f"{asked} does not take a graph of kind {graph.kind} with selection nodes, such as "
                f"{show(graph.names.nodes[selected[0]])}; remove the mark, and condition on the "
                "node where that is what you mean"
            )
        if self.causal and graph.kind == "mag" and len(graph.edges["--"][0]):
            raise UnsupportedQuery(
                f"{asked} does not take a MAG with '--' edges, which mean selection"
            )


_EFFECT = {"effect": ("total", "direct")}
_BOUNDED = ("x", "y", "include", "exclude")

_ANY_GRAPH: dict[str, Any] = {"kinds": EVERY_KIND, "allows_selection": True}
# In these kinds `--` joins the nodes of a chain component.
_BY_COMPONENT: dict[str, Any] = {
    "kinds": (*PLAIN, "chain", "undirected", "cpdag", "mag"),
    "allows_selection": True,
}
_ADJUSTING: dict[str, Any] = {
    "kinds": (*PLAIN, *CLASSES),
    "allows_selection": True,
    "causal": True,
    "narrower": {"direct": Scope(PLAIN, PLAIN), "optimal": Scope((*PLAIN, *CLASSES))},
}
_OF_DAGS: dict[str, Any] = {"kinds": ("dag", "cpdag", "mpdag"), "allows_selection": True}
_CAUSAL_DIAGRAMS: dict[str, Any] = {
    "kinds": (*PLAIN, "chain", "undirected"),
    "allows_selection": True,
}
_CHAINS = ("dag", "chain", "undirected", "cpdag")

ANCESTORS = Query("ancestors", Shape.CLOSURE, ("x",), **_ANY_GRAPH)
DESCENDANTS = Query("descendants", Shape.CLOSURE, ("x",), **_ANY_GRAPH)
ANTERIOR = Query("anterior", Shape.CLOSURE, ("x",), **_BY_COMPONENT)
CONNECTED = Query("connected", Shape.CLOSURE, ("x", "given"), **_ANY_GRAPH)
MARKOV_BLANKET = Query("markov_blanket", Shape.CLOSURE, ("x",), **_ANY_GRAPH)
MORALIZE = Query("moralize", Shape.GRAPH, ("within",), **_BY_COMPONENT)
IS_SEPARATED = Query("is_separated", Shape.TEST, ("x", "y", "given"), **_ANY_GRAPH)
OPEN_PATHS = Query(
    "open_paths",
    Shape.PATHS,
    ("x", "y", "given"),
    {"effect": ("none", "total", "direct")},
    narrower=dict.fromkeys(_EFFECT["effect"], Scope(PLAIN, PLAIN)),
    **_ANY_GRAPH,
)
FIND_SEPARATOR = Query(
    "find_separator", Shape.SEARCH, _BOUNDED, {"method": ("minimal", "minimum")}, **_ANY_GRAPH
)
IS_MINIMAL_SEPARATOR = Query(
    "is_minimal_separator", Shape.TEST, ("x", "y", "z", "include", "exclude"), **_ANY_GRAPH
)
MINIMAL_SEPARATORS = Query("minimal_separators", Shape.SETS, _BOUNDED, **_ANY_GRAPH)
IMPLIED_INDEPENDENCIES = Query(
    "implied_independencies",
    Shape.STATEMENTS,
    (),
    {"basis": ("missing_edge", "pairwise", "local")},
    **_ANY_GRAPH,
)
IS_ADJUSTMENT_SET = Query("is_adjustment_set", Shape.TEST, ("x", "y", "z"), _EFFECT, **_ADJUSTING)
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
    **_ADJUSTING,
)
ADJUSTMENT_SETS = Query("adjustment_sets", Shape.SETS, _BOUNDED, _EFFECT, **_ADJUSTING)
IS_AMENABLE = Query("is_amenable", Shape.TEST, ("x", "y"), kinds=(*PLAIN, *CLASSES), causal=True)
FORBIDDEN_NODES = Query("forbidden_nodes", Shape.CLOSURE, ("x", "y"), _EFFECT)

IDENTIFY = Query("identify", Shape.FORMULA, ("x", "y", "given"))
IS_FRONTDOOR_SET = Query("is_frontdoor_set", Shape.TEST, ("x", "y", "z"))
FIND_FRONTDOOR_SET = Query(
    "find_frontdoor_set", Shape.SEARCH, _BOUNDED, {"method": ("minimal", "maximal")}
)
IS_INSTRUMENT = Query("is_instrument", Shape.TEST, ("x", "y", "z", "given"), single=("x", "y", "z"))
INSTRUMENTS = Query("instruments", Shape.INSTRUMENTS, ("x", "y"), single=("x", "y"))
IS_SEQUENTIAL_BACKDOOR = Query(
    "is_sequential_backdoor", Shape.TEST, ("x", "y", "history"), sequence="history"
)
FIND_SEQUENTIAL_BACKDOOR = Query(
    "find_sequential_backdoor", Shape.SEARCH, ("x", "y", "exclude"), sequence="x"
)
DO_RULE_APPLIES = Query(
    "do_rule_applies",
    Shape.TEST,
    ("x", "y", "given", "do"),
    {"rule": ("1", "2", "3")},
    required=("rule",),
)

CHAIN_COMPONENTS = Query("chain_components", Shape.SETS, (), kinds=_CHAINS, allows_selection=True)
FACTORIZATION = Query("factorization", Shape.SETS, (), kinds=_CHAINS)
TO_CPDAG = Query("to_cpdag", Shape.GRAPH, (), **_OF_DAGS)
TO_DAG = Query("to_dag", Shape.GRAPH, (), **_OF_DAGS)
# Its x and y are lists, not sets: the tails and the heads of the arrows.
ORIENT = Query("orient", Shape.GRAPH, ("x", "y"), kinds=("cpdag", "mpdag"), allows_selection=True)
LATENT_PROJECTION = Query("latent_projection", Shape.GRAPH, (), allows_selection=True)
TO_MAG = Query("to_mag", Shape.GRAPH, (), kinds=(*PLAIN, "mag", "pag"), allows_selection=True)
TO_PAG = Query("to_pag", Shape.GRAPH, (), kinds=(*PLAIN, *CLASSES), causal=True)
INTERVENE = Query("intervene", Shape.GRAPH, ("x",), **_CAUSAL_DIAGRAMS)
INTERVENTION_DIAGRAM = Query("intervention_diagram", Shape.GRAPH, ("x",), **_CAUSAL_DIAGRAMS)

QUERIES = {query.name: query for query in list(globals().values()) if isinstance(query, Query)}


def _named(name: str) -> Query:
    return QUERIES[name]
