"""The exceptions that fastsep raises, in process and over the wire."""


class FastsepError(Exception):
    """Base of every error that fastsep raises on purpose."""


class InvalidGraph(FastsepError, ValueError):
    """The graph, or the file that should hold one, is not valid."""


class InvalidQuery(FastsepError, ValueError):
    """The question is malformed. In a batch, `row` is the first bad row, counted from 0."""

    def __init__(self, reason: str, row: int | None = None) -> None:
        super().__init__(reason, row)
        self.reason = reason
        self.row = row

    def __str__(self) -> str:
        return self.reason if self.row is None else f"row {self.row}: {self.reason}"


class UnsupportedQuery(FastsepError):
    """The question is not defined for this kind of graph, or for one of its marks."""


class GraphNotFound(FastsepError):
    """The server holds no graph under that digest or alias."""


class LimitExceeded(FastsepError):
    """The input or the answer is past a stated limit, which the message names."""


class Cancelled(FastsepError):
    """The work was stopped before it had an answer."""


class AccessDenied(FastsepError):
    """The server refused the token, or the credentials cannot be used as they were given."""


class ServerUnavailable(FastsepError, ConnectionError):
    """No server answered in time, or one failed in a way that is not about the question."""


# Tracebacks and pickles then use the public name.
for _error in (FastsepError, *FastsepError.__subclasses__()):
    _error.__module__ = "fastsep"
