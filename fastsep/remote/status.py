"""Between fastsep's exceptions and gRPC's statuses."""

from typing import Any

import grpc

from fastsep.core.errors import (
    AccessDenied,
    FastsepError,
    GraphNotFound,
    InvalidGraph,
    InvalidQuery,
    LimitExceeded,
    ServerUnavailable,
    UnsupportedQuery,
)


class CannotResume(ServerUnavailable):
    """A listing was interrupted, and the server that took over may list in another order."""


class ServerBusy(LimitExceeded):
    """Other calls have taken the room, so the same call may pass later."""


class TooLarge(LimitExceeded):
    """The request or its answer is too large for one call, so fewer rows may pass."""


# The values of the trailer fastsep-retry.
_RETRIES = {"later": ServerBusy, "smaller": TooLarge}


# InvalidQuery comes after InvalidGraph so that it is the default for their shared code.
_CODES: dict[type[FastsepError], grpc.StatusCode] = {
    InvalidGraph: grpc.StatusCode.INVALID_ARGUMENT,
    InvalidQuery: grpc.StatusCode.INVALID_ARGUMENT,
    UnsupportedQuery: grpc.StatusCode.FAILED_PRECONDITION,
    GraphNotFound: grpc.StatusCode.NOT_FOUND,
    LimitExceeded: grpc.StatusCode.RESOURCE_EXHAUSTED,
    AccessDenied: grpc.StatusCode.UNAUTHENTICATED,
    CannotResume: grpc.StatusCode.ABORTED,
    ServerUnavailable: grpc.StatusCode.UNAVAILABLE,
}
_BY_CODE = {code: kind for kind, code in _CODES.items()}
_BY_NAME = {kind.__name__: kind for kind in _CODES}

# A status is lost if its headers pass about 7 kB, and percent-encoding can triple a message.
_MESSAGE_BYTES = 2000

Status = tuple[grpc.StatusCode, str, tuple[tuple[str, str], ...]]


def status_of(error: FastsepError) -> Status:
    """The code, message and trailers that stand for an error."""
    kind = next((kind for kind in type(error).__mro__ if kind in _CODES), ServerUnavailable)
    trailers = [("fastsep-error", kind.__name__)]
    if isinstance(error, InvalidQuery) and error.row is not None:
        trailers.append(("fastsep-row", str(error.row)))
    trailers += [("fastsep-retry", how) for how, cls in _RETRIES.items() if isinstance(error, cls)]
    message = str(error).encode(errors="replace")[:_MESSAGE_BYTES].decode(errors="ignore")
    return _CODES[kind], message, tuple(trailers)


def error_of(failure: Any, first_row: int = 0) -> FastsepError:
    """The error that a failed call stands for. Its rows were a batch's from `first_row` on."""
    code, message = failure.code(), failure.details() or ""
    trailers = dict(failure.trailing_metadata() or ())
    if (row := trailers.get("fastsep-row")) is not None:
        return InvalidQuery(message.removeprefix(f"row {row}: "), first_row + int(row))
    if (how := trailers.get("fastsep-retry")) in _RETRIES:
        return _RETRIES[how](message)
    if kind := _BY_NAME.get(trailers.get("fastsep-error", "")) or _BY_CODE.get(code):
        return kind(message)
    return ServerUnavailable(f"the call ended with {code.name}: {message}")
