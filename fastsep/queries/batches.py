"""The functions of `fastsep.batch`, with their signatures and help, from the queries' records."""

import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterator
from inspect import Parameter
from typing import Any, NamedTuple

from typing_extensions import TypeAliasType

from fastsep import queries
from fastsep.answers.rows import MethodSets, PartialAnswers, SetAnswers
from fastsep.backend.arguments import batch_request, lenient_request, with_table
from fastsep.backend.query import QUERIES, Query, Shape
from fastsep.backend.request import Request
from fastsep.backend.screening import good_rows
from fastsep.core.arrays import Bools
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Nodes
from fastsep.core.sets import Independencies, NodeSets
from fastsep.queries.asking import (
    EnsembleLike,
    GraphLike,
    backend_of,
    ensemble_backend_of,
    structure_of,
)
from fastsep.queries.functions import binder, checked_threads

# Series, arrays and tables of other libraries fit too, and they share no type that can be named.
NodeColumn = TypeAliasType("NodeColumn", NodeSets | Nodes | Any)
GraphOrEnsemble = TypeAliasType("GraphOrEnsemble", GraphLike | EnsembleLike)
Verdicts = TypeAliasType("Verdicts", Bools)


class _Result(NamedTuple):
    """What a batch function returns: its annotation, and a sentence for its help."""

    annotation: Any
    description: str


_RESULTS = {
    Shape.TEST: _Result(Verdicts, "a numpy array with a bool for each row."),
    Shape.SEARCH: _Result(
        SetAnswers,
        "`SetAnswers`: `found[i]` says whether row i has a set, and `sets[i]` has its\n"
        "positions in `g.nodes`. An empty set can be an answer, so read `found` first.",
    ),
    Shape.CLOSURE: _Result(NodeSets, "`NodeSets`, with the positions in `g.nodes` for each row."),
    Shape.METHODS: _Result(
        MethodSets,
        "`MethodSets`: `method[i]` names the method for row i, and `sets[i]` has the\n"
        "positions in `g.nodes` of its set.",
    ),
    Shape.LISTING: _Result(
        Iterator[Independencies],
        "an iterator of chunks, each with columns of positions in `g.nodes`.",
    ),
}
_ROW_KEYWORDS = [
    Parameter("table", Parameter.KEYWORD_ONLY, default=None, annotation=object),
    Parameter("graph", Parameter.KEYWORD_ONLY, default=None, annotation=object),
    Parameter("keep_going", Parameter.KEYWORD_ONLY, default=False, annotation=bool),
]
_THREADS = Parameter("threads", Parameter.KEYWORD_ONLY, default=None, annotation=int | None)
_ROWS_HELP = """\
Each node argument is a column with a name or a collection of names in each row, or one name or
`set` that all rows share. `table=` gives several columns at once. On an `Ensemble` each member
answers each row, unless `graph=` says which member a row asks. With `keep_going=True` a bad row
stops no other, and the result is a `PartialAnswers`. `help(fastsep.batch)` has the details."""


def batch_functions() -> dict[str, Callable[..., Any]]:
    """A function for each query that has a batch form, by its name."""
    for module in pkgutil.iter_modules(queries.__path__, f"{queries.__name__}."):
        importlib.import_module(module.name)  # which makes its records
    return {query.batch_name: _function(query) for query in QUERIES.values() if query.batch_name}


def _function(query: Query[Any]) -> Callable[..., Any]:
    def arguments_of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        return bind(*args, **(with_table(query, kwargs) if "table" in kwargs else kwargs))

    def ask(*args: Any, **kwargs: Any) -> Any:
        arguments = arguments_of(args, kwargs)
        if query.has_rows and isinstance(arguments["g"], EnsembleLike):
            return _ask_ensemble(query, arguments)
        return _ask_graph(query, arguments)

    def request(*args: Any, **kwargs: Any) -> Request:
        """The request that a call with these arguments would send."""
        arguments = arguments_of(args, kwargs)
        _require_no_member(arguments)
        if arguments.get("keep_going"):
            raise InvalidQuery("keep_going is only for answers that come back to this process")
        return batch_request(query, structure_of(arguments["g"]).names, arguments)

    ask.__name__ = ask.__qualname__ = str(query.batch_name)
    ask.__module__ = "fastsep.batch"
    ask.__doc__ = _help(query)
    vars(ask).update(request=request, __signature__=_signature(query))
    bind = binder(ask)
    return ask


def _ask_graph(query: Query[Any], arguments: dict[str, Any]) -> Any:
    threads = checked_threads(arguments["threads"])
    backend = backend_of(arguments["g"])
    _require_no_member(arguments)
    if arguments.get("keep_going"):
        whole, errors = lenient_request(query, backend.names, arguments)
        request = good_rows(backend.structure, whole, errors)
        return PartialAnswers(backend.answer(request, threads), errors)
    is_plain = type(arguments.get("x")) is NodeSets and arguments.get("costs") is None
    if is_plain and (short := backend.answer_short(query, arguments)) is not None:
        return short
    request = batch_request(query, backend.names, arguments)
    backend.require_readable(request)
    return backend.answer(request, threads)


def _ask_ensemble(query: Query[Any], arguments: dict[str, Any]) -> Any:
    threads = checked_threads(arguments["threads"])
    backend = ensemble_backend_of(arguments["g"])
    if not arguments["keep_going"]:
        return backend.ask(batch_request(query, backend.names, arguments), threads)
    whole, errors = lenient_request(query, backend.names, arguments)
    answers = backend.ask(good_rows(backend.members, whole, errors), threads)
    members_a_row = len(backend.members) if whole.member is None else 1
    return PartialAnswers(answers, errors, members_a_row)


def _require_no_member(arguments: dict[str, Any]) -> None:
    if arguments.get("graph") is not None:
        raise InvalidQuery("`graph` says which member of an Ensemble, but this is one graph")


def _signature(query: Query[Any]) -> inspect.Signature:
    """That of the single function, with a column for each node argument."""
    graph, *others = inspect.signature(query.function).parameters.values()
    if query.has_rows:
        others = [
            p.replace(annotation=NodeColumn) if p.name in query.columns else p for p in others
        ]
        parameters = [graph.replace(annotation=GraphOrEnsemble), *others, *_ROW_KEYWORDS]
    else:  # there are no columns, so the options may be given by position
        parameters = [graph, *(p.replace(kind=p.POSITIONAL_OR_KEYWORD) for p in others)]
    returned = _RESULTS[query.shape].annotation
    return inspect.Signature([*parameters, _THREADS], return_annotation=returned)


def _help(query: Query[Any]) -> str:
    single_help = inspect.cleandoc(query.function.__doc__ or "")
    summary = single_help.partition("\n")[0]
    opening = "For each row" if query.has_rows else "In columns"
    paragraphs = [
        f"{opening}: {summary[:1].lower()}{summary[1:]}",
        f"It returns {_RESULTS[query.shape].description}\n"
        f"`fastsep.{query.name}` has the definition and the options.",
        *([_ROWS_HELP] if query.has_rows else []),
    ]
    return "\n\n".join([*paragraphs, _batch_example(single_help)])


def _batch_example(single_help: str) -> str:
    """The example in the single function's help, without the steps that print single answers."""
    steps = re.split(r"^(?=>>> )", single_help, flags=re.MULTILINE)[1:]

    def prints(step: str) -> bool:
        return not all(line.startswith((">>>", "...")) for line in step.splitlines())

    return "".join(step for step in steps if "fs.batch." in step or not prints(step))
