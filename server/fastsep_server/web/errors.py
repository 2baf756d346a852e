"""A call's status as an HTTP response, by the conventions of the Connect protocol."""

from collections.abc import Iterable

from grpc import StatusCode
from starlette.responses import JSONResponse, Response

from fastsep_server.calls import Failure

_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.CANCELLED: 499,
    StatusCode.INTERNAL: 500,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}
TRAILERS = ("fastsep-digest", "fastsep-error", "fastsep-retry", "fastsep-row")


def as_headers(trailers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Connect sends what gRPC has in trailers as headers, with a prefix."""
    return {f"trailer-{name}": value for name, value in trailers}


def error_response(failure: Failure, http_status: int | None = None) -> Response:
    """Give `http_status` for a request that is no call, such as one with the wrong verb."""
    code = "canceled" if failure.code is StatusCode.CANCELLED else failure.code.name.lower()
    headers = as_headers(failure.trailers)
    if failure.code is StatusCode.UNAUTHENTICATED:
        headers["www-authenticate"] = "Bearer"
    body = {"code": code, "message": failure.message}
    return JSONResponse(body, http_status or _HTTP_STATUSES[failure.code], headers)
