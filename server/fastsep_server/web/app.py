"""The routes: a POST for each RPC, the OpenAPI description, and the page's files."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from grpc import StatusCode
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

import fastsep.v1
from fastsep.core.names import show
from fastsep.remote.rpcs import SERVICE, Rpc
from fastsep_server.calls import Admission, Body, Failure
from fastsep_server.security import TokenCheck, token_refusal
from fastsep_server.settings import Settings
from fastsep_server.web.browsers import BrowserGuard, allowed_origins
from fastsep_server.web.calls import JsonCall, cancel_once
from fastsep_server.web.errors import TRAILERS, as_headers, error_response

_PAGE = Path(__file__).parents[1] / "page" / "static"
_OPENAPI = Path(fastsep.v1.__file__).with_name("openapi.json")
_JSON = "application/json"
# An answer is sent in pieces, so that it stays counted until the client has read it.
_PIECE_BYTES = 2**18


def application(
    admission: Admission,
    bodies: Mapping[Rpc, Body],
    tokens: TokenCheck,
    settings: Settings,
    ip: str,
) -> ASGIApp:
    """All that the HTTP port serves. Only the page's files and the health check need no token."""

    async def health(_: Request) -> Response:
        return Response(status_code=200 if admission.ready.is_set() else 503)

    routes: list[BaseRoute] = [
        Route(f"/{SERVICE}/{{method}}", _WithToken(_Calls(admission, bodies), tokens)),
        Route("/openapi.json", _WithToken(_openapi, tokens), methods=["GET"]),
        Route("/healthz", health),
        Mount("/", StaticFiles(directory=_PAGE, html=True)),
    ]
    app: ASGIApp = Starlette(routes=routes, exception_handlers={HTTPException: _no_such_route})
    if origins := allowed_origins(settings):
        app = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=[f"trailer-{name}" for name in TRAILERS],
        )
    return BrowserGuard(app, settings, ip)


async def _openapi(scope: Scope, receive: Receive, send: Send) -> None:
    await FileResponse(_OPENAPI)(scope, receive, send)


async def _no_such_route(request: Request, error: Any) -> Response:
    message = (
        f"there is no {request.method} {show(request.scope['path'])}; "
        f"a call is a POST to /{SERVICE}/METHOD, and /openapi.json lists the methods"
    )
    return error_response(Failure(StatusCode.UNIMPLEMENTED, message), error.status_code)


class _WithToken:
    """Refuses a request without a token, before its body is read."""

    def __init__(self, app: ASGIApp, tokens: TokenCheck) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, app = Request(scope), self._app
        if not self._tokens.admits(request.headers.get("authorization", "")):
            peer = ":".join(map(str, request.client or ()))
            app = error_response(Failure(*token_refusal(peer)))
        await app(scope, receive, send)


class _Calls:
    def __init__(self, admission: Admission, bodies: Mapping[Rpc, Body]) -> None:
        self._admission = admission
        self._methods = {rpc.name: (rpc, body) for rpc, body in bodies.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if (name := request.path_params["method"]) not in self._methods:
            raise HTTPException(404)
        if request.method != "POST":
            raise HTTPException(405)
        if refusal := _refusal_of_headers(request):
            await refusal(scope, receive, send)
            return
        rpc, body = self._methods[name]
        call = JsonCall(self._admission, rpc, request)
        with call.sending:
            outcome = await self._outcome(call, body, request.headers.get("connect-timeout-ms"))
            if isinstance(outcome, Failure):
                await error_response(outcome)(scope, receive, send)
            else:
                await _send_answer(outcome, as_headers(call.trailers), send)

    async def _outcome(self, call: JsonCall, body: Body, timeout_ms: str | None) -> bytes | Failure:
        """A call is a task of its own, so that a deadline does not wait for its threads to stop."""
        task = asyncio.create_task(self._admission.serve(call, lambda _: call.answer(body)))
        try:
            await asyncio.wait([task], timeout=int(timeout_ms) / 1000 if timeout_ms else None)
        finally:
            cancel_once(task)
        if not task.done():
            return Failure(StatusCode.DEADLINE_EXCEEDED, f"the deadline of {timeout_ms} ms passed")
        if task.cancelled():
            return Failure(StatusCode.CANCELLED, "the client has gone")
        return task.result() or b""


def _refusal_of_headers(request: Request) -> Response | None:
    headers = request.headers
    # A browser sends this type to another site only after asking that site for permission.
    if headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
        message = f"a call needs the header Content-Type: {_JSON}"
        return error_response(Failure(StatusCode.INVALID_ARGUMENT, message), 415)
    if (encoding := headers.get("content-encoding", "identity")) not in ("identity", "gzip"):
        message = f"Content-Encoding must be gzip or identity, not {show(encoding)}"
        return error_response(Failure(StatusCode.UNIMPLEMENTED, message))
    if not re.fullmatch("[0-9]{1,10}", headers.get("connect-timeout-ms", "0")):
        message = "Connect-Timeout-Ms must be a whole number of up to 10 digits"
        return error_response(Failure(StatusCode.INVALID_ARGUMENT, message))
    return None


async def _send_answer(answer: bytes, headers: dict[str, str], send: Send) -> None:
    headers = {**headers, "content-type": _JSON, "content-length": str(len(answer))}
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": 200, "headers": encoded})
    for start in range(0, len(answer), _PIECE_BYTES):
        end = start + _PIECE_BYTES
        more = end < len(answer)
        await send({"type": "http.response.body", "body": answer[start:end], "more_body": more})
