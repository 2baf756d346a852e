"""`fs.aio` beside the blocking client, against one server on loopback.

python -m benchmarks.service_aio
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

import fastsep as fs
from tests.servers import Server, random_graph, random_rows

NODES, CALLS, IN_FLIGHT, ROWS, ROUNDS = 1000, 1000, 200, 2_000_000, 3


async def best(work: Callable[[], Awaitable[object]]) -> tuple[float, float]:
    """The least seconds that `work` takes, and the longest stall of the loop in that run."""
    runs = []
    for _ in range(ROUNDS):
        task, ticks = asyncio.ensure_future(work()), [time.perf_counter()]
        while not task.done():
            await asyncio.wait([task], timeout=0.005)
            ticks.append(time.perf_counter())
        task.result()
        runs.append((ticks[-1] - ticks[0], max(map(float.__sub__, ticks[1:], ticks))))
    return min(runs)


async def compare(address: str) -> None:
    rows = random_rows(NODES, ROWS)
    names = [column.indices.tolist() for column in rows[:2]]

    async def singles(count: int) -> None:
        for _ in range(count):
            await fs.aio.is_separated(g, 1, 2, 0)

    async def listing() -> None:
        async for _ in fs.aio.implied_independencies(small, basis="pairwise"):
            pass

    def blocking_singles() -> object:
        return [fs.is_separated(g, 1, 2, 0) for _ in range(CALLS)]

    def blocking_listing() -> int:
        return sum(1 for _ in fs.implied_independencies(small, basis="pairwise"))

    async def blocked(work: Callable[[], object]) -> None:
        work()

    async with fs.aio.connect(address) as client:
        g, small = await client.put(random_graph(NODES)), await client.put(random_graph(300))
        cases: dict[str, tuple[int, Callable[[], object], Callable[[], Any]]] = {
            "single calls": (CALLS, blocking_singles, lambda: singles(CALLS)),
            f"{IN_FLIGHT} tasks": (
                CALLS,
                blocking_singles,
                lambda: asyncio.gather(*(singles(CALLS // IN_FLIGHT) for _ in range(IN_FLIGHT))),
            ),
            "batch": (
                ROWS,
                lambda: fs.batch.is_separated(g, *rows),
                lambda: fs.aio.batch.is_separated(g, *rows),
            ),
            "batch of lists": (
                ROWS,
                lambda: fs.batch.is_separated(g, *names),
                lambda: fs.aio.batch.is_separated(g, *names),
            ),
            "listing": (blocking_listing(), blocking_listing, listing),
        }
        for name, (count, blocking, awaited) in cases.items():
            plain, _ = await best(lambda: blocked(blocking))  # noqa: B023
            seconds, stall = await best(awaited)
            print(
                f"{name:15} us each: blocking {1e6 * plain / count:8.3f}, "
                f"aio {1e6 * seconds / count:8.3f}; longest stall of the loop {1e3 * stall:.0f} ms"
            )


if __name__ == "__main__":
    with Server() as server:
        asyncio.run(compare(server.address))
