"""The server process: check the settings, listen, warm up, serve, and drain."""

import asyncio
import ctypes
import gc
import os
import platform
import signal
import socket
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import grpc
import prometheus_client

from fastsep.core.errors import FastsepError
from fastsep.core.extras import require
from fastsep.core.structure import Structure
from fastsep.engine.threads import cores
from fastsep.engine.warm_up import load_first, load_rest
from fastsep.graph.seam import load_engine
from fastsep.remote.channel import TRANSPORT, WINDOW_BYTES, join_address, resolve
from fastsep_server import security, telemetry
from fastsep_server.calls import Admission
from fastsep_server.graphs import Graphs
from fastsep_server.grpc_calls import grpc_handlers
from fastsep_server.intake import Intake
from fastsep_server.reloading import GraphFiles, Reloader
from fastsep_server.service import Service
from fastsep_server.settings import CannotStart, Limits, Settings
from fastsep_server.standard import Health, health_handlers, reflection_handlers
from fastsep_server.store import Store
from fastsep_server.version import VERSION
from fastsep_server.workers import Workers

_OPTIONS = {
    **TRANSPORT,
    # By default a second server would silently share the port.
    "grpc.so_reuseport": 0,
    "grpc.per_message_decompression": 0,  # see compression.py
    # Find clients that have vanished, whose streams would hold their graphs for ever.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}
# By default glibc returns each large message's pages to the system, and the next message pays for
# page faults. The keys are M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX. With one arena, all
# threads reuse the same pages.
_MALLOC = {-1: 64 * 2**20, -3: 32 * 2**20, -8: 1}
_LEAST_WINDOW = 2**16
_HEALTH_PORT = _OPTIONS | dict.fromkeys(
    ("grpc.max_receive_message_length", "grpc.http2.lookahead_bytes"), _LEAST_WINDOW
)


# Where the server listens: "address" for gRPC, and any of "http" (a URL), "health" and "metrics".
Addresses = dict[str, str]


def _print_addresses(addresses: Addresses) -> None:
    print(f"fastsep is serving on {addresses['address']}", flush=True)
    if "http" in addresses:
        print(f"fastsep is serving HTTP on {addresses['http']}", flush=True)


def run(
    files: list[Path],
    settings: Settings,
    limits: Limits,
    when_ready: Callable[[Addresses], None] = _print_addresses,
    unchanging: Mapping[str, Structure] = {},
) -> None:
    """Serve until a signal says to stop. `unchanging` has graphs by alias that are in no file."""
    if settings.http_port is not None:
        for package in ("starlette", "uvicorn"):
            require(package, "serving HTTP", "'fastsep[web]'")
    telemetry.start_logging(settings.log_level)
    # The event loop waits this long for the interpreter lock, whenever a thread is running Python.
    sys.setswitchinterval(0.0005)
    if platform.libc_ver()[0] == "glibc":
        for setting, value in _MALLOC.items():
            ctypes.CDLL(None).mallopt(setting, value)
    load_engine()  # so that uploads are checked by compiled code
    asyncio.run(_serve(files, settings, limits, when_ready, unchanging))


async def _serve(
    files: list[Path],
    settings: Settings,
    limits: Limits,
    when_ready: Callable[[Addresses], None],
    unchanging: Mapping[str, Structure],
) -> None:
    signals, ip = _signals(), resolve(settings.host)[0]
    tokens, certificates = security.TokenCheck(settings.token_file), security.Certificates(settings)
    credentials = await certificates.load()
    security.require_safe(settings, ip, bool(tokens.hashes))
    admission = Admission(limits, Workers(settings.threads or cores()))
    graphs = Graphs(admission, Store(settings.store, limits) if settings.store else None)
    graph_files = GraphFiles(files, graphs.aliases, admission, unchanging)
    reloader = Reloader(tokens, certificates, graph_files)
    if hasattr(signal, "SIGHUP"):  # Windows has none
        asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, reloader.ask)
    graph_files.load()

    health, intake = Health(), Intake(limits, admission.memory)
    probes = health_handlers(health, intake)
    await health.report(serving=False)
    # Each call can send one HTTP/2 window of data before it is read. All must fit the queue.
    window = min(max(limits.max_queued_bytes // limits.max_calls, _LEAST_WINDOW), WINDOW_BYTES)
    options = _OPTIONS | {
        "grpc.max_receive_message_length": limits.max_message_bytes,
        "grpc.http2.lookahead_bytes": window,
        # gRPC clients look a name up again only when a connection ends. Open calls go on.
        "grpc.max_connection_age_ms": int(1000 * settings.reconnect_after),
    }
    bodies = Service(admission, graphs).bodies()
    server = grpc.aio.server(
        handlers=[grpc_handlers(admission, bodies), probes, reflection_handlers(intake)],
        interceptors=[tokens] if tokens.hashes else [],
        options=list(options.items()),
    )
    servers: list[Any] = [server]
    addresses = {"address": _listen(server, ip, settings.port, credentials)}
    if settings.health_port is not None:
        servers.append(grpc.aio.server(handlers=[probes], options=list(_HEALTH_PORT.items())))
        addresses["health"] = _listen(servers[-1], ip, settings.health_port, None)
    if settings.metrics_port is not None:
        addresses["metrics"] = _serve_metrics(settings.metrics_host, settings.metrics_port)
    draining: list[Any] = [server]  # the health port answers until the end
    if settings.http_port is not None:
        # These need the extra `web`.
        from fastsep_server.web.app import application
        from fastsep_server.web.server import HttpServer

        app = application(admission, bodies, tokens, settings, ip)
        listener = _bind(ip, settings.http_port)
        http = HttpServer(app, listener, certificates.for_http, settings, limits)
        addresses["http"] = http.url
        servers.append(http)
        draining.append(http)
    for each in servers:
        await each.start()
    telemetry.log("info", "warming up", None, version=VERSION, **addresses)

    warming = asyncio.create_task(asyncio.to_thread(_warm_up, graphs, admission.workers.threads))
    stop = asyncio.create_task(signals.get())
    await asyncio.wait((warming, stop), return_when=asyncio.FIRST_COMPLETED)
    if not warming.done():
        _exit()
    is_complete = warming.result()
    _ = asyncio.create_task(_compile_the_rest(admission, is_complete))  # noqa: RUF006
    admission.start()
    intake.start()
    await health.report(serving=True)
    guards = {"tls": bool(credentials), "tokens": len(tokens.hashes)}
    telemetry.log("info", "ready", None, **addresses, **guards, graphs=sorted(graphs.aliases))
    when_ready(addresses)

    reloading = asyncio.create_task(reloader.reload_when_asked())
    await stop
    reloading.cancel()
    telemetry.log("info", "draining", calls=admission.calls, grace=settings.grace)
    await health.stop()
    drained = asyncio.gather(*(each.stop(settings.grace) for each in draining))
    ends = (drained, signals.get())  # a second signal cuts the drain short
    await asyncio.wait(map(asyncio.ensure_future, ends), return_when=asyncio.FIRST_COMPLETED)
    _exit()


def _exit() -> None:
    """End now: a thread that is compiling or parsing cannot be stopped, and has nothing to save."""
    telemetry.log("info", "stopped")
    os._exit(0)


def _signals() -> asyncio.Queue[int]:
    loop, queue = asyncio.get_running_loop(), asyncio.Queue[int]()
    for number in (signal.SIGTERM, signal.SIGINT):
        try:
            loop.add_signal_handler(number, queue.put_nowait, number)
        except NotImplementedError:  # on Windows
            signal.signal(number, lambda n, _: loop.call_soon_threadsafe(queue.put_nowait, n))
    return queue


def _warm_up(graphs: Graphs, processes: int) -> bool:
    """Get ready for separation and adjustment. True if nothing else is left to compile."""
    is_complete = load_first(processes)
    for graph in graphs.aliases.values():
        graph.prepare()
    gc.freeze()  # or each full collection would pause all calls while it scans numba's objects
    return is_complete


async def _compile_the_rest(admission: Admission, is_complete: bool) -> None:
    """If this fails, calls still get their answers: each compiles what it lacks."""
    try:
        if not is_complete:
            await asyncio.to_thread(load_rest, admission.workers.threads)
        telemetry.log("info", "compiled")
    except (FastsepError, OSError) as error:
        telemetry.log("error", "compiling failed", error)
    finally:
        admission.compiled.set()


def _bind(ip: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in ip else socket.AF_INET
    try:
        return socket.create_server((ip, port), family=family)
    except OSError as error:
        raise CannotStart(f"cannot listen on {join_address(ip, port)}: {_cause(error)}") from None


def _listen(server: Any, ip: str, port: int, credentials: grpc.ServerCredentials | None) -> str:
    _bind(ip, port).close()  # gRPC does not say why it cannot bind, and a plain socket does
    address = join_address(ip, port)
    try:
        if credentials:
            return join_address(ip, server.add_secure_port(address, credentials))
        return join_address(ip, server.add_insecure_port(address))
    except RuntimeError as error:
        raise CannotStart(f"cannot listen on {address}: {_cause(error)}") from None


def _serve_metrics(host: str, port: int) -> str:
    ip = resolve(host)[0]
    try:
        http, _ = prometheus_client.start_http_server(port, ip)
    except OSError as error:
        address = join_address(ip, port)
        raise CannotStart(f"cannot serve metrics on {address}: {_cause(error)}") from None
    return join_address(ip, http.server_port)


def _cause(error: Exception) -> str:
    return os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)
