"""What answers requests: the local engine, or a graph on a server or a cluster."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, TypeVar

from fastsep.answers.rows import Answers
from fastsep.backend.arguments import single_request
from fastsep.backend.query import Query
from fastsep.backend.request import Request
from fastsep.core.errors import InvalidQuery
from fastsep.core.names import Names, Nodes
from fastsep.core.structure import Structure

T = TypeVar("T")


class Backend:
    """A graph that can be asked. Every public query takes one in place of a `Graph`.

    It is no `ABC`, since `isinstance` would then run Python code in every call of a query.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        self.names: Names = structure.names

    @abstractmethod
    def answer(self, request: Request, threads: int | None = None) -> Any:
        """The answer, in the form that the query's `Shape` gives.

        A listing refuses bad input now, and makes its chunks as they are read.
        """
        raise NotImplementedError

    def answer_short(self, query: Query[Any], arguments: Mapping[str, Any]) -> Answers | None:
        """A fast path for a few rows of `NodeSets`. None tells the caller to use `answer`."""
        return None

    def check(self, request: Request) -> None:
        """Raise the error of a batch's first bad row, if it has one."""
        self.answer(request)

    def require_readable(self, request: Request) -> None:
        """Refuse a batch with an unknown name. The error is that of its first bad row."""
        if request.unreadable:
            self.check(request)
            raise request.unreadable

    def ask(self, query: Query[T], arguments: Mapping[str, Any]) -> T:
        """Answer one question by name."""
        request = single_request(query, self.names, arguments)
        try:
            answer = self.answer(request, arguments.get("threads"))
        except InvalidQuery as error:
            raise InvalidQuery(error.reason) from None  # one question has no row to name
        return query.answer.decode(self.structure, request.options, answer)

    def separates(self, x: Nodes, y: Nodes, given: Nodes) -> bool | None:
        """A fast path for one test of separation. None tells the caller to use `ask`."""
        return None
