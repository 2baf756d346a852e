"""How much a server with a 64 MiB queue grows under more than it can hold. Linux only.

    python -m benchmarks.service_memory [LOAD ...]

Each load gets a fresh server. Its growth is the peak of its resident memory, less that at the
start. Meanwhile a client that knows only the protos keeps asking a tiny question.
"""

import argparse
import multiprocessing
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import grpc

import fastsep as fs
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2 as pb
from fastsep.v1.service_pb2_grpc import FastsepServiceStub
from tests.servers import DIRECT, Server, parallel_paths, until

SEPARATION = f"/{SERVICE}/TestSeparation"
MB = 10**6
QUEUE = 64 * 2**20
CONNECTIONS, REQUEST_BYTES = 40, 32 * MB
TARGET_MB = 350


@dataclass
class Outcome:
    growth_mb: float
    queued_mb: float
    slowest_tiny_call: float
    statuses: Counter[str]


def large_request(server: Server, width: int = 4, form: str = "nodes") -> bytes:
    """A valid batch, with 1,000 nodes given in each row, in the field `form` of its columns."""
    with fs.connect(server.address) as client:
        digest = client.put(fs.Graph(nodes=range(3))).digest
    rows = REQUEST_BYTES // width // 1000
    given = {
        form: {"data": bytes(REQUEST_BYTES), "width": width},
        "sizes": {"data": (1000).to_bytes(4, "little") * rows},
    }
    x, y = ({form: {"data": bytes([v]), "width": 1}, "shared": True} for v in (1, 2))
    batch = {"rows": rows, "x": x, "y": y, "given": given}
    batch["names"] = ["0", "1", "2"] if form == "named" else []
    request = pb.TestSeparationRequest(graph={"digest": digest}, batch=batch)
    return request.SerializeToString()


def send_all(
    stack: ExitStack, address: str, request: bytes, path: str = SEPARATION, **options: Any
) -> list[Any]:
    """Start the same call on many connections."""
    channels: list[Any] = [
        stack.enter_context(grpc.insecure_channel(address, DIRECT)) for _ in range(CONNECTIONS)
    ]
    return [each.unary_unary(path).future(request, **options) for each in channels]


@contextmanager
def stalling_link(port: int, passed: int) -> Iterator[str]:
    """An address that leads to the port, for the first bytes that each connection sends."""

    def relay(source: socket.socket, target: socket.socket, left: int) -> None:
        with suppress(OSError):
            while left and (data := source.recv(min(left, 2**20))):
                target.sendall(data)
                left -= len(data)

    def accept() -> None:
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", port))
                sockets.extend((near, far))
                for way in ((near, far, passed), (far, near, sys.maxsize)):
                    threading.Thread(target=relay, args=way, daemon=True).start()

    sockets = [listener := socket.create_server(("127.0.0.1", 0))]
    threading.Thread(target=accept, daemon=True).start()
    try:
        yield f"127.0.0.1:{listener.getsockname()[1]}"
    finally:
        for each in sockets:
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)


def burst(
    server: Server, stack: ExitStack, width: int = 4, form: str = "nodes", **options: Any
) -> list[Any]:
    calls = send_all(stack, server.address, large_request(server, width, form), **options)
    until(lambda: all(call.done() for call in calls))
    return calls


def stalled(server: Server, stack: ExitStack) -> list[Any]:
    address = stack.enter_context(stalling_link(server.port, REQUEST_BYTES - MB))
    calls = send_all(stack, address, large_request(server))
    wait_until_still(server)
    return calls


def empty_names(server: Server, stack: ExitStack) -> list[Any]:
    request = pb.TestSeparationRequest(x=[""]).SerializeToString() * (30 * 2**20)
    channel: Any = server.channel()
    call = channel.unary_unary(SEPARATION).future(request)
    call.exception()
    return [call]


def unread_listings(server: Server, stack: ExitStack) -> list[Any]:
    digest = stack.enter_context(fs.connect(server.address)).put(parallel_paths(60)).digest
    request = pb.ListImpliedIndependenciesRequest(graph={"digest": digest}, as_columns=True)
    stub = server.stub()
    calls = [stub.ListImpliedIndependencies(request) for _ in range(5 * CONNECTIONS)]
    wait_until_still(server)
    return calls


LOADS: dict[str, Callable[[Server, ExitStack], list[Any]]] = {
    "burst": burst,
    "narrow": partial(burst, width=1),
    "named": partial(burst, width=1, form="named"),
    "gzip": partial(burst, compression=grpc.Compression.Gzip),
    "health": partial(burst, path="/grpc.health.v1.Health/Check"),
    "stalled": stalled,
    "names": empty_names,
    "listings": unread_listings,
}


def memory_mb(server: Server, field: str) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / MB


def reset_peak(server: Server) -> float:
    """Have the peak start again from the present memory, and return that."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")
    return memory_mb(server, "VmRSS")


def wait_until_still(server: Server) -> None:
    """Wait until the server's peak has stood for a second and a half."""
    peak = -MB
    while (now := round(memory_mb(server, "VmHWM"))) > peak + 1:
        peak = now
        time.sleep(1.5)


def keep_asking(address: str, pipe: Connection) -> None:
    """Say that the first tiny call is answered; then, once told to stop, how long the slowest took.

    This needs a process of its own, as gRPC holds up other threads while a client compresses.
    """
    stub = FastsepServiceStub(grpc.insecure_channel(address, DIRECT))  # type: ignore[no-untyped-call]
    tiny = pb.GetAncestorsRequest(graph={"text": "dag { A -> B }"}, x=["B"])
    stub.GetAncestors(tiny)
    pipe.send(None)
    seconds = list[float]()
    while not (pipe.poll(0.05) and seconds):
        start = time.perf_counter()
        answered = stub.GetAncestors.future(tiny).code() is grpc.StatusCode.OK
        seconds.append(time.perf_counter() - start if answered else float("inf"))
    pipe.send(max(seconds))


def measure(server: Server, load: str) -> Outcome:
    done, queued = threading.Event(), [0.0]

    def watch() -> None:
        while not done.wait(0.05):
            queued.append(server.metric("fastsep_queued_bytes") / MB)

    pipe, its_end = multiprocessing.Pipe()
    spawn = multiprocessing.get_context("spawn")
    (asker := spawn.Process(target=keep_asking, args=(server.address, its_end))).start()
    its_end.close()
    pipe.recv()
    before = reset_peak(server)
    (watcher := threading.Thread(target=watch)).start()
    with ExitStack() as stack:
        try:
            calls = LOADS[load](server, stack)
        finally:
            done.set()
            pipe.send(None)
            watcher.join()
            asker.join()
        statuses = Counter(call.code().name if call.done() else "open" for call in calls)
        for call in calls:
            call.cancel()
    return Outcome(memory_mb(server, "VmHWM") - before, max(queued), pipe.recv(), statuses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=" ".join(LOADS))
    is_within = True
    for load in parser.parse_args().loads or LOADS:
        with Server(max_queued_bytes=QUEUE) as server:
            outcome = measure(server, load)
        is_within &= outcome.growth_mb < TARGET_MB
        print(
            f"{load:9} grew {outcome.growth_mb:5,.0f} MB; most queued {outcome.queued_mb:4.0f} MB; "
            f"slowest tiny call {outcome.slowest_tiny_call:.2f} s; {dict(outcome.statuses)}",
            flush=True,
        )
    sys.exit(0 if is_within else 1)


if __name__ == "__main__":
    main()
