"""`fs.aio` among other tasks: it blocks no loop, and may be cancelled, shared and closed."""

import asyncio
import contextvars
import copy
import pickle
import subprocess
import sys
import threading
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import fastsep as fs
from tests.remote.aio_clients import (
    CHAIN,
    STUDY,
    frozen,
    resolved,
    stream_readers,
    wait_until,
    with_client,
)
from tests.servers import (
    Server,
    confounded_treatments,
    parallel_paths,
    random_graph,
    until,
)


def test_cancelling_a_task_cancels_its_calls(server):
    """Each of these would run for long."""
    n = 200_000
    x, y = (fs.NodeSets(np.full(5_000_000, v)) for v in (n // 2, n - 1))

    async def read_all(listing):
        async for _ in listing:
            pass

    async def ask(client):
        deep = await client.put(random_graph(n, window=400))
        g, treatments = confounded_treatments(n)
        confounded = await client.put(g)
        wide = await client.put(parallel_paths(60))
        listing = fs.aio.minimal_separators(wide, "x", "y")
        for rpc, start in {
            "FindSeparators": lambda: fs.aio.batch.find_separator(deep, x, y),
            "FindSequentialBackdoors": lambda: fs.aio.find_sequential_backdoor(
                confounded, treatments, n - 1
            ),
            "ListMinimalSeparators": lambda: read_all(listing),
        }.items():
            before = server.metric("fastsep_calls_total", rpc=rpc, code="CANCELLED")
            task = asyncio.create_task(start())
            await wait_until(lambda: server.metric("fastsep_open_calls"))
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await wait_until(lambda: not server.metric("fastsep_open_calls"))
            assert server.metric("fastsep_calls_total", rpc=rpc, code="CANCELLED") > before
        with pytest.raises(fs.Cancelled, match="interrupted"):
            await anext(listing)

        async for _ in fs.aio.minimal_separators(wide, "x", "y"):
            break
        await wait_until(lambda: not server.metric("fastsep_open_calls"))
        assert await fs.aio.ancestors(confounded, 1) == {0, 1}

    with_client(server.address, ask)
    until(lambda: not stream_readers())


def test_the_loop_goes_on_while_any_call_waits_and_closing_ends_them(server):
    async def ask(client):
        remote, rows = await client.put(CHAIN), ["A"] * 600_000
        with frozen(server):
            waiting = [
                client.put(STUDY),
                client.get("smoking"),
                remote.edit([("A", "C")]),
                fs.aio.ancestors(remote, "A"),
                fs.aio.batch.is_separated(remote, rows, "C"),
                fs.aio.moralize(remote),
                anext(fs.aio.implied_independencies(remote)),
            ]
            tasks = list(map(asyncio.ensure_future, waiting))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(fs.aio.connect(server.address), 0.5)
            assert not any(task.done() for task in tasks)
            await client.close()
            errors = await asyncio.gather(*tasks, return_exceptions=True)
        assert {type(error) for error in errors} == {fs.ServerUnavailable}

    with_client(server.address, ask, deadline=30)


def test_names_are_resolved_beside_the_loop(server):
    def names():
        threads.append(threading.current_thread())
        yield "A"

    async def ask(client):
        return await fs.aio.batch.ancestors(await client.put(CHAIN), names())

    threads = []
    assert with_client(server.address, ask).tolist() == [[0]]
    assert threads != [threading.current_thread()]


def test_the_callers_context_variables_reach_its_own_code(server):
    tenant, seen = contextvars.ContextVar("tenant", default=None), []

    def spied(*items):
        seen.append(tenant.get())
        yield from items

    async def use(client):
        remote = await client.put(CHAIN)
        tenant.set("acme")
        await fs.aio.is_separated(remote, "A", "C", spied("B"))
        await fs.aio.batch.ancestors(remote, spied("A", "B"))  # read on another thread
        await remote.edit(spied(("A", "C")))
        assert [s async for s in fs.aio.minimal_separators(remote, spied("A"), "C")] == [{"B"}]
        # A blocking call in the same task still blocks, and does not try to switch to the loop.
        assert fs.ancestors(remote, "A") == {"A"}

    with_client(server.address, use)
    assert seen == ["acme"] * 4


def test_other_tasks_run_between_the_items_of_one_message(server):
    async def ask(client):
        listing = fs.aio.implied_independencies(
            await client.put(random_graph(200)), basis="pairwise"
        )
        runs, turn = Counter(), 0

        def take_turn():
            nonlocal turn
            turn += 1
            asyncio.get_running_loop().call_soon(take_turn)

        take_turn()
        async for _ in listing:
            runs[turn] += 1
        assert runs.total() > 10_000 and max(runs.values()) <= 128

    with_client(server.address, ask)


@pytest.fixture(scope="module")
def eight_calls():
    with Server(max_calls=8) as server:
        yield server


def test_more_listings_than_the_server_takes_may_be_open_and_nested(eight_calls, monkeypatch):
    monkeypatch.setattr("fastsep.aio.listing._IDLE_SECONDS", 0.02)
    g = parallel_paths(60)
    expected = list(islice(fs.minimal_separators(g, "x", "y"), 600))

    async def nested(remote, chain):
        listing = fs.aio.minimal_separators(remote, "x", "y")
        first = await anext(listing)
        assert await fs.aio.is_separated(remote, "x", "y", first)
        assert await resolved(fs.aio.minimal_separators(chain, "A", "C")) == [{"B"}]
        return listing, first

    async def ask(client):
        remote, chain = await client.put(g), await client.put(CHAIN)
        async with asyncio.timeout(60):
            opened = await asyncio.gather(*(nested(remote, chain) for _ in range(12)))
            assert eight_calls.metric("fastsep_open_calls") <= 4 + 2  # some may be ending
            for listing, first in opened:
                assert [first] + [await anext(listing) for _ in expected[1:]] == expected

    with_client(eight_calls.address, ask)
    until(lambda: not eight_calls.metric("fastsep_open_calls"))


def test_tasks_may_share_a_listing_and_close_it_for_each_other(server):
    g = parallel_paths(9)

    async def ask(client):
        remote = await client.put(g)
        listing = fs.aio.minimal_separators(remote, "x", "y")
        shares = await asyncio.gather(*(resolved(listing) for _ in range(3)))
        assert all(shares)
        assert Counter(sum(shares, [])) == Counter(fs.minimal_separators(g, "x", "y"))  # noqa: RUF017
        listing = fs.aio.minimal_separators(remote, "x", "y")
        with frozen(server):
            steps = [asyncio.ensure_future(anext(listing)) for _ in range(2)]
            await asyncio.sleep(0.05)
            await listing.aclose()
            ends = await asyncio.wait_for(asyncio.gather(*steps, return_exceptions=True), 10)
        assert list(map(type, ends)) == [fs.Cancelled] * 2

    with_client(server.address, ask)


def test_a_graph_outlives_its_loop_and_may_be_copied_or_asked_by_blocking(server):
    async def start():
        client = await fs.aio.connect(server.address)
        return client, await client.put(CHAIN)

    client, remote = asyncio.run(start())
    assert fs.is_separated(remote, "A", "C", "B")
    for each in (remote, copy.deepcopy(remote), pickle.loads(pickle.dumps(remote))):
        edited = asyncio.run(each.edit([("A", "C")]))
        assert not asyncio.run(fs.aio.is_separated(edited, "A", "C", "B"))
    asyncio.run(client.close())
    with pytest.raises(fs.ServerUnavailable, match="closed"):
        asyncio.run(fs.aio.ancestors(remote, "A"))


def test_it_loads_late_and_a_program_ends_cleanly_with_calls_open(server):
    script = f"""
import asyncio, sys, fastsep as fs
assert not {{"grpc", "greenlet"}} & sys.modules.keys()
from tests.servers import parallel_paths
async def main():
    global listing
    remote = await (await fs.aio.connect("{server.address}")).put(parallel_paths(60))
    await anext(listing := fs.aio.minimal_separators(remote, "x", "y"))
    tasks = [asyncio.create_task(fs.aio.to_cpdag(remote)) for _ in range(20)]
    await asyncio.sleep(0)
asyncio.run(main())
assert "numba" not in sys.modules
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")
