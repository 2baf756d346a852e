"""A query's record and its two functions, from one declaration.

The declaration is the single function's signature and docstring. Each parameter after `g` says in
its annotation what it is: a `NodeArgument`, `OneOf` some values, `COSTS`, or `OTHER_GRAPH`.
A `run` that needs numba, or is slow to import, is given as `"module:function"` within `fastsep`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, Protocol, TypeVar, cast, overload

from fastsep.backend.arguments import batch_request, lenient_request, with_table
from fastsep.backend.query import QUERIES, Answer, NodeArgument, OneOf, Query, Scope
from fastsep.backend.request import Request
from fastsep.backend.screening import good_rows
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.core.sets import NodeSets, PartialAnswers
from fastsep.queries.asking import (
    EnsembleLike,
    GraphLike,
    backend_of,
    ensemble_backend_of,
    structure_of,
)

F = TypeVar("F", bound=Callable[..., Any])
T_co = TypeVar("T_co", covariant=True)

COSTS, OTHER_GRAPH = "costs", "another graph"
# What a batch function with rows takes beside its query's arguments, with the defaults.
_ROW_KEYWORDS = {"table": None, "graph": None, "keep_going": False, "threads": None}


def record_of(
    function: Callable[..., Any],
    answer: Answer[Any],
    scope: Scope,
    *,
    rpc: str,
    kernels: str | None = None,
    run: Callable[[Any], Any] | str | None = None,
) -> Query[Any]:
    """The record of a function's query. A parameter that does not say what it is is an error."""
    _, *parameters = inspect.signature(function).parameters.values()
    if vague := [each.name for each in parameters if not hasattr(each.annotation, "__metadata__")]:
        raise TypeError(f"{vague[0]} of {function.__name__} must be annotated with what it is")
    roles = {each.name: each.annotation.__metadata__[0] for each in parameters}
    columns = {name: role for name, role in roles.items() if isinstance(role, NodeArgument)}
    options = {name: role for name, role in roles.items() if isinstance(role, OneOf)}
    other = next((name for name, role in roles.items() if role == OTHER_GRAPH), None)
    takes_costs, name = COSTS in roles.values(), function.__name__.lstrip("_")
    runner = (lambda job: load(f"fastsep.{run}")(job)) if isinstance(run, str) else run
    return Query(name, columns, options, takes_costs, other, answer, scope, rpc, kernels, runner)


def query(answer: Answer[Any], scope: Scope, **record: Any) -> Callable[[F], F]:
    """Make a declaration into its `record_of`, and the function that asks one question."""

    def declare(declared: F) -> F:
        query, bind = record_of(declared, answer, scope, **record), binder(declared)

        @functools.wraps(declared)
        def ask(*args: Any, **kwargs: Any) -> Any:
            arguments = bind(*args, **kwargs)
            if name := query.other_graph:
                arguments[name] = structure_of(arguments[name])
            return backend_of(arguments["g"]).ask(query, arguments)

        for name, hint in ask.__annotations__.items():  # so that `help` shows the types alone
            ask.__annotations__[name] = hint.__origin__ if hasattr(hint, "__metadata__") else hint
        return cast(F, ask)

    return declare


def binder(function: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """What gives a call's arguments by name, ten times as quickly as `Signature.bind`.

    It is a function with the same parameters, written out as `dataclasses` writes `__init__`.
    """
    parameters = inspect.signature(function).parameters
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    heads = [f"{name}={name}" if name in defaults else name for name in parameters]
    heads.insert(sum(p.kind is not p.KEYWORD_ONLY for p in parameters.values()), "*")
    body = ", ".join(f"{name!r}: {name}" for name in parameters)
    bind = eval(f"lambda {', '.join(heads).removesuffix(', *')}: {{{body}}}", defaults)
    bind.__qualname__ = function.__name__  # for the TypeError of a wrong call
    return cast(Callable[..., dict[str, Any]], bind)


class BatchFunction(Protocol[T_co]):
    """A function of `fastsep.batch`."""

    __name__: str

    @overload
    def __call__(
        self, g: GraphLike | EnsembleLike, *columns: Any, keep_going: Literal[True], **keywords: Any
    ) -> PartialAnswers: ...
    @overload
    def __call__(self, g: GraphLike | EnsembleLike, *columns: Any, **keywords: Any) -> T_co: ...

    def request(self, g: GraphLike, *columns: Any, **keywords: Any) -> Request:
        """The request that a call with these arguments would send."""


def batch_of(single: Callable[..., Any]) -> BatchFunction[Any]:
    """The function that asks a query of each row of some columns."""
    query, signature = QUERIES[single.__name__], inspect.signature(single)
    parameters = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    if not query.columns:  # then the options stand in their place
        parameters = [each.replace(kind=each.POSITIONAL_OR_KEYWORD) for each in parameters]
    for name, default in (_ROW_KEYWORDS if query.has_rows else {"threads": None}).items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))

    def ask(*args: Any, **kwargs: Any) -> Any:
        arguments = bind(*args, **(with_table(query, kwargs) if "table" in kwargs else kwargs))
        g, threads = arguments["g"], checked_threads(arguments["threads"])
        if query.has_rows and isinstance(g, EnsembleLike):
            members = ensemble_backend_of(g)
            if not arguments["keep_going"]:
                return members.ask(batch_request(query, members.names, arguments), threads)
            whole, errors = lenient_request(query, members.names, arguments)
            answers = members.ask(good_rows(members.members, whole, errors), threads)
            return PartialAnswers(
                answers, errors, len(members.members) if whole.member is None else 1
            )
        backend = backend_of(g)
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

    def request(g: GraphLike, *args: Any, **kwargs: Any) -> Request:
        arguments = bind(g, *args, **(with_table(query, kwargs) if "table" in kwargs else kwargs))
        _require_no_member(arguments)
        if arguments.get("keep_going"):
            raise InvalidQuery("keep_going is only for answers that come back to this process")
        return batch_request(query, structure_of(g).names, arguments)

    ask.__name__ = ask.__qualname__ = query.name
    ask.__module__ = "fastsep.batch"
    ask.__doc__ = f"`fastsep.{query.name}` for each row.\n\n    {single.__doc__}"
    vars(ask).update(request=request, __signature__=inspect.Signature(parameters))
    bind = binder(ask)
    return cast(BatchFunction[Any], ask)


def _require_no_member(arguments: dict[str, Any]) -> None:
    if arguments.get("graph") is not None:
        raise InvalidQuery("`graph` says which member of an Ensemble, but this is one graph")


def checked_threads(threads: int | None) -> int | None:
    """The `threads` of a batch function."""
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise InvalidQuery(f"threads must be a whole number from 1, or None, not {threads!r}")
    return threads
