"""A query's record and its public function, from one declaration.

The declaration is the function's signature and docstring. The annotation of each parameter after
`g` says what it is:

- `Literal[...]`: an option with those values. `Narrower` may be attached to it;
- `Annotated[..., role]`, where the role is a `NodeArgument`, a `WholeNumber`, `COSTS`,
  `OTHER_GRAPH` or `THREADS`.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from fastsep.backend.arguments import single_request
from fastsep.backend.query import Answer, NodeArgument, OneOf, Query, Scope, WholeNumber
from fastsep.core.errors import InvalidQuery
from fastsep.core.loading import load
from fastsep.queries.asking import EnsembleLike, backend_of, ensemble_backend_of, structure_of

F = TypeVar("F", bound=Callable[..., Any])
Role = TypeVar("Role")

COSTS, OTHER_GRAPH, THREADS = "costs", "another graph", "threads"


class Narrower:
    """The values of an option that take fewer graphs than the query does, each with its scope."""

    def __init__(self, **scopes: Scope) -> None:
        self.scopes = scopes


def record_of(
    function: Callable[..., Any],
    answer: Answer[Any],
    scope: Scope,
    *,
    rpc: str,
    kernels: str | None = None,
    run: Callable[[Any], Any] | str | None = None,
    batch_name: str | None = None,
    takes_ensembles: bool = False,
) -> Query[Any]:
    """The record of a function's query.

    A `run` that needs numba, or is slow to import, is given as `"module:function"` within
    `fastsep`. A query with `kernels` is in `fastsep.batch` too, by default under its own name.
    """
    name = function.__name__.lstrip("_")
    _, *parameters = inspect.signature(function).parameters.values()
    roles = {parameter.name: _role_of(parameter, name) for parameter in parameters}
    record = Query(
        name=name,
        columns=_of_type(roles, NodeArgument),
        options=_of_type(roles, OneOf),
        numbers=_of_type(roles, WholeNumber),
        takes_costs=COSTS in roles.values(),
        other_graph=next((each for each, role in roles.items() if role == OTHER_GRAPH), None),
        answer=answer,
        scope=scope,
        rpc=rpc,
        kernels=kernels,
        run=(lambda job: load(f"fastsep.{run}")(job)) if isinstance(run, str) else run,
        function=function,
        batch_name=batch_name or (name if kernels else None),
        takes_ensembles=takes_ensembles,
    )
    # The roles are in the record now, and would only clutter `help`.
    for parameter in parameters:
        function.__annotations__[parameter.name] = _type_and_role(parameter.annotation)[0]
    return record


def _type_and_role(annotation: Any) -> tuple[Any, Any]:
    if get_origin(annotation) is Annotated:
        plain_type, role = get_args(annotation)
        return plain_type, role
    return annotation, None


def _role_of(parameter: inspect.Parameter, query_name: str) -> object:
    plain_type, role = _type_and_role(parameter.annotation)
    if get_origin(plain_type) is Literal:
        values = tuple(map(str, get_args(plain_type)))
        default = None if parameter.default is parameter.empty else str(parameter.default)
        return OneOf(values, default, role.scopes if role else {})
    if role is None:
        raise TypeError(f"{parameter.name} of {query_name} must be annotated with what it is")
    return role


def _of_type(roles: Mapping[str, object], wanted: type[Role]) -> dict[str, Role]:
    return {name: role for name, role in roles.items() if isinstance(role, wanted)}


def query(answer: Answer[Any], scope: Scope, **record: Any) -> Callable[[F], F]:
    """Make a declaration into its `record_of`, and the function that asks one question."""

    def declare(declared: F) -> F:
        query = record_of(declared, answer, scope, **record)
        bind = binder(declared)

        @functools.wraps(declared)
        def ask(*args: Any, **kwargs: Any) -> Any:
            arguments = bind(*args, **kwargs)
            if query.other_graph:
                arguments[query.other_graph] = structure_of(arguments[query.other_graph])
            if "threads" in arguments:
                checked_threads(arguments["threads"])
            if query.takes_ensembles and isinstance(arguments["g"], EnsembleLike):
                return _ask_ensemble(query, arguments)
            return backend_of(arguments["g"]).ask(query, arguments)

        return cast(F, ask)

    return declare


def _ask_ensemble(query: Query[Any], arguments: Mapping[str, Any]) -> Any:
    backend = ensemble_backend_of(arguments["g"])
    request = single_request(query, backend.names, arguments)
    answer = backend.answer(request, arguments.get("threads"))
    return query.answer.decode(backend.members.nodes_alone, request.options, answer)


def binder(function: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """A function with the same parameters, which returns its arguments by name.

    It is ten times as quick as `Signature.bind`, and is written out as `dataclasses` writes
    `__init__`.
    """
    parameters = inspect.signature(function).parameters
    defaults = {name: p.default for name, p in parameters.items() if p.default is not p.empty}
    heads = [f"{name}={name}" if name in defaults else name for name in parameters]
    heads.insert(sum(p.kind is not p.KEYWORD_ONLY for p in parameters.values()), "*")
    body = ", ".join(f"{name!r}: {name}" for name in parameters)
    bind = eval(f"lambda {', '.join(heads).removesuffix(', *')}: {{{body}}}", defaults)
    bind.__qualname__ = function.__name__  # for the TypeError of a wrong call
    return cast(Callable[..., dict[str, Any]], bind)


def checked_threads(threads: int | None) -> int | None:
    """The argument `threads` of a public function."""
    if threads is not None and not (isinstance(threads, int) and threads >= 1):
        raise InvalidQuery(f"threads must be a whole number from 1, or None, not {threads!r}")
    return threads
