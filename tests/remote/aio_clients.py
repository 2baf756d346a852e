"""What the tests of `fs.aio` share."""

import asyncio
import inspect
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil

import fastsep as fs
from tests.servers import (
    until,
)

CHAIN = fs.Graph([("A", "B"), ("B", "C")])
STUDY = fs.parse("dag { i -> x -> m -> y; x <- c -> y; j -> x }")


def with_client(address, use, **options):
    async def main():
        async with fs.aio.connect(address, **options) as client:
            return await use(client)

    return asyncio.run(main())


async def wait_until(condition):
    return await asyncio.to_thread(until, condition)


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        until(lambda: psutil.Process(server.process.pid).status() == psutil.STATUS_STOPPED)
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def plain(answer):
    if isinstance(answer, fs.SetAnswers):
        return answer.found.tolist(), answer.sets.tolist()
    if isinstance(answer, fs.MethodSets):
        return answer.method.tolist(), answer.sets.tolist()
    if isinstance(answer, fs.Independencies):
        return list(answer.rows())
    if isinstance(answer, Iterator | list):
        return list(map(plain, answer))
    return answer.tolist() if isinstance(answer, np.ndarray | fs.NodeSets) else answer


async def resolved(asked):
    return plain(await asked if inspect.isawaitable(asked) else [item async for item in asked])


def stream_readers():
    return [each for each in threading.enumerate() if each.name.startswith("fastsep-stream")]
