"""A query's record: all that the engine, the server, the clients and the commands know of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import product
from numbers import Integral
from typing import Any, Generic, TypeVar

from fastsep.core.errors import InvalidQuery, UnsupportedQuery
from fastsep.core.names import Nodes, show
from fastsep.core.sets import Chunk
from fastsep.core.structure import UNCHECKED, Structure

T = TypeVar("T")
Options = Mapping[str, str]
Numbers = Mapping[str, int | None]

# Every record, by its name. `import fastsep` makes them all.
QUERIES: dict[str, Query[Any]] = {}


@dataclass(frozen=True)
class NodeArgument:
    """A node argument, and the rules for what it holds in each row."""

    required: bool = False  # it is not empty
    single: bool = False  # it has exactly one node
    ordered: bool = False  # it is a sequence without repeats, which has all of x and ends in x
    observed: bool = False  # it has no latent node
    unselected: bool = False  # it has no selection node
    apart_from: tuple[str, ...] = ()  # it shares no node with these columns
    # From the public function's argument to its nodes, where those differ.
    read: Callable[[Any], Nodes] | None = None


@dataclass(frozen=True)
class Scope:
    """The kinds of graph that a question takes, and those of them that may have selection nodes.

    A `causal` question takes no MAG or PAG with `--` edges, since those stand for selection too.
    In the kinds that are `inconclusive`, its criterion is only known to be sufficient.
    """

    kinds: tuple[str, ...]
    with_selection: tuple[str, ...] = ()
    causal: bool = False
    inconclusive: tuple[str, ...] = ()


class Shape(Enum):
    """The form in which a backend answers. `remote/codecs.py` has the wire format of each."""

    TEST = auto()  # a bool for each row
    SEARCH = auto()  # a set or none for each row: SetAnswers
    CLOSURE = auto()  # a set for each row: NodeSets
    METHODS = auto()  # a method and a set for each row: MethodSets
    LISTING = auto()  # a generator of Chunks
    FORMULA = auto()  # a Formula or a Hedge
    GRAPH = auto()  # a Structure, or the Members of an ensemble
    COMPARISON = auto()  # one value, about several graphs
    COUNT = auto()  # an integer of any size
    DISTANCE = auto()  # a Distance, from another graph or from each member of an ensemble


@dataclass(frozen=True)
class Answer(Generic[T]):
    """The form of a query's answer. `field` is its field in a response that uses node names.

    `decode` turns a backend's answer to one question into what the public function returns.
    """

    shape: Shape
    field: str
    decode: Callable[[Structure, Options, Any], T]


@dataclass(frozen=True)
class ListingAnswer(Answer[T]):
    """An answer in chunks with these `columns`. `items` makes an `item` of each row of a chunk."""

    columns: tuple[str, ...]
    item: type
    items: Callable[[Structure, Options, Any], Iterable[Any]]
    # About how many bytes an open listing holds for each node of the graph.
    node_bytes: int = 16
    table: type[Chunk] = Chunk


@dataclass(frozen=True)
class OneOf:
    """An option with a fixed list of `values`. Those in `narrower` take fewer kinds of graph."""

    values: tuple[str, ...]
    default: str | None  # None if the option is required
    narrower: Mapping[str, Scope]

    def checked(self, name: str, value: object) -> str:
        """The value as text. The rules of do-calculus are given as numbers."""
        text = str(value) if isinstance(value, Integral) else value
        if not isinstance(text, str) or text not in self.values:
            allowed = ", ".join(map(repr, self.values))
            raise InvalidQuery(f"{name} must be one of {allowed}, not {show(text)}")
        return text


@dataclass(frozen=True)
class WholeNumber:
    """An option that is a whole number, such as a count or a seed."""

    least: int = 0
    most: int = 2**64 - 1  # what the wire can carry
    optional: bool = False  # whether it may be None

    def checked(self, name: str, value: object) -> int | None:
        """The value as a plain `int`."""
        if value is None and self.optional:
            return None
        if isinstance(value, Integral) and not isinstance(value, bool):
            number = int(value)
            if self.least <= number <= self.most:
                return number
        raise InvalidQuery(
            f"{name} must be a whole number from {self.least:,} to {self.most:,}, not {show(value)}"
        )


@dataclass(frozen=True, eq=False)
class Query(Generic[T]):
    """One kind of question. `queries.functions.query` makes it from its public function.

    A test, a search or a closure has `kernels`: where in `fastsep.kernels` its `Method` is, or a
    table of them with a level for each option. Any other query has `run`, which takes a `Job`,
    and so may a closure that needs the graph as it is drawn.
    """

    name: str
    columns: Mapping[str, NodeArgument]
    options: Mapping[str, OneOf]
    numbers: Mapping[str, WholeNumber]
    takes_costs: bool
    other_graph: str | None  # the parameter that is a second graph
    answer: Answer[T]
    scope: Scope
    rpc: str
    kernels: str | None
    run: Callable[[Any], Any] | None
    function: Callable[..., Any]  # the declaration, for its signature and its docstring
    batch_name: str | None  # of its function in `fastsep.batch`, if it has one
    takes_ensembles: bool  # whether a query with `run` takes an ensemble in the place of a graph

    def __post_init__(self) -> None:
        has_kernels = self.shape in (Shape.TEST, Shape.SEARCH) or (
            self.shape is Shape.CLOSURE and self.run is None
        )
        if (self.kernels is not None, self.run is None) != (has_kernels, has_kernels):
            raise TypeError(f"{self.name} needs {'kernels' if has_kernels else 'run'} alone")
        if QUERIES.setdefault(self.name, self) is not self:
            raise TypeError(f"two queries are named {self.name}")

    def __repr__(self) -> str:
        return f"<Query {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)  # queries are compared by identity

    @property
    def shape(self) -> Shape:
        return self.answer.shape

    @cached_property
    def has_rows(self) -> bool:
        """Whether it takes a batch of any number of questions."""
        return self.shape in (Shape.TEST, Shape.SEARCH, Shape.CLOSURE, Shape.METHODS)

    @cached_property
    def has_sets(self) -> bool:
        """Whether the answer to a row is more than a yes or a no, and so may be large."""
        return self.shape is not Shape.TEST

    @cached_property
    def is_ordered(self) -> bool:
        """Whether the order of the nodes matters in any of its columns."""
        return any(column.ordered for column in self.columns.values())

    @property
    def is_listing(self) -> bool:
        """Whether its answer comes lazily, in chunks."""
        return self.shape is Shape.LISTING

    def settle(self, options: Mapping[str, Any]) -> dict[str, str]:
        """The options, checked and with the defaults filled in."""
        return {
            name: option.checked(name, options.get(name, option.default or ""))
            for name, option in self.options.items()
        }

    def settle_numbers(self, options: Mapping[str, Any]) -> Numbers:
        """The options that are numbers, checked."""
        return {name: rule.checked(name, options.get(name)) for name, rule in self.numbers.items()}

    def variants(self) -> list[dict[str, str]]:
        """Every combination of options."""
        combinations = product(*(option.values for option in self.options.values()))
        return [dict(zip(self.options, values, strict=True)) for values in combinations]

    def require_support(self, graph: Structure, options: Options) -> None:
        """Refuse a graph on which the answer would have no meaning."""
        # `identification_method` is also behind `effects` and `diff`, whose users know `identify`.
        asked = self.batch_name or self.name
        _require_within(self.scope, graph, asked)
        for name, value in options.items():
            if scope := self.options[name].narrower.get(value):
                _require_within(scope, graph, f"{asked} with {name}={value!r}")


def require_checked(graph: Structure) -> None:
    """Refuse a graph of kind unchecked, whose edges have no defined meaning."""
    if graph.kind == UNCHECKED:
        raise UnsupportedQuery(
            "a graph of kind unchecked can only be compared as drawn; give it the kind that it "
            "has, or make a valid graph of it with `repair` (or `fastsep transform FILE repaired`)"
        )


def _require_within(scope: Scope, graph: Structure, asked: str) -> None:
    if graph.kind not in scope.kinds:
        require_checked(graph)
        raise UnsupportedQuery(
            f"{asked} takes graphs of kind {' or '.join(scope.kinds)}, not {graph.kind}"
        )
    if len(selected := graph.marks["selected"]) and graph.kind not in scope.with_selection:
        raise UnsupportedQuery(
            f"{asked} does not take a graph of kind {graph.kind} with selection nodes, such as "
            f"{show(graph.names.nodes[selected[0]])}; remove the mark, and condition on the "
            "node where that is what you mean"
        )
    if scope.causal and graph.kind in ("mag", "pag") and len(graph.edges["--"][0]):
        raise UnsupportedQuery(
            f"{asked} does not take a {graph.kind.upper()} with '--' edges, which mean selection"
        )


def _named(name: str) -> Query[Any]:
    return QUERIES[name]
