"""`fs.aio` has the answers, errors and recovery of the blocking client, and blocks no loop."""

import asyncio
import contextvars
import copy
import inspect
import json
import pickle
import signal
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice

import numpy as np
import psutil
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from tests import corpus
from tests.servers import (
    Server,
    confounded_treatments,
    parallel_paths,
    random_graph,
    random_rows,
    until,
)

CHAIN = fs.Graph([("A", "B"), ("B", "C")])
STUDY = fs.parse("dag { i -> x -> m -> y; x <- c -> y; j -> x }")
ARGUMENTS = {"x": "x", "y": "y", "z": "c", "history": ["c", "x"], "rule": 2, "h": CHAIN}
ARGUMENTS |= {"arrows": [("A", "B")], "guess": fs.intervene(STUDY, "x"), "metric": "parent_aid"}
ARGUMENTS |= {"count": 2}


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


def batch_names():
    return [name for name in QUERIES if hasattr(getattr(fs.batch, name, None), "request")]


@pytest.mark.parametrize(
    ("blocking", "twins", "name"),
    [(fs, fs.aio, name) for name in QUERIES] + [(fs.batch, fs.aio.batch, n) for n in batch_names()],
    ids=[*QUERIES, *(f"batch.{name}" for name in batch_names())],
)
def test_every_query_has_a_twin(server, blocking, twins, name):
    function, twin = getattr(blocking, name), getattr(twins, name)
    theirs, ours = (list(inspect.signature(f).parameters.values()) for f in (function, twin))
    assert (ours[0].name, ours[1:]) == (theirs[0].name, theirs[1:])
    _, *parameters = inspect.signature(function).parameters.values()
    arguments = {p.name: ARGUMENTS[p.name] for p in parameters if p.default is p.empty}
    if blocking is fs.batch:
        arguments = {key: v if key == "rule" else [v, v] for key, v in arguments.items()}
    g = fs.to_cpdag(CHAIN) if name == "orient" else STUDY
    expected = function(g, **arguments)

    async def ask(client):
        asked = twin(await client.put(g), **arguments)
        assert inspect.isawaitable(asked) != isinstance(expected, Iterator)
        return await resolved(asked)

    assert with_client(server.address, ask) == plain(expected)


def test_ensembles_distances_edits_and_aliases(server):
    e, rows = fs.Ensemble([random_graph(30, seed) for seed in range(5)]), random_rows(30, 20)

    async def ask(client):
        members, truth = await client.put(e), await client.put(e[0])
        for keywords in ({}, {"graph": np.arange(20) % 5}):
            found = await fs.aio.batch.find_separator(members, *rows[:2], **keywords)
            assert plain(found) == plain(fs.batch.find_separator(e, *rows[:2], **keywords))
        back = await client.get(members.digest)
        far = await fs.aio.distance(truth=truth, guess=back, metric="parent_aid")
        assert far.count.tolist() == fs.distance(e[0], e, "parent_aid").count.tolist()

        smoking = await client.get("smoking")
        assert await client.aliases() == {"smoking": smoking.digest}
        edited = await (await smoking.edit(remove=[("Age", "Cancer")])).edit([("Age", "Tar")])
        assert await fs.aio.find_adjustment_set(edited, "Smoking", "Cancer") == {"Age"}
        assert await fs.aio.is_separated(edited, "Age", "Cancer", "Tar")
        assert not await fs.aio.is_separated(smoking, "Age", "Cancer", "Tar")
        with pytest.raises(fs.InvalidGraph, match="cycle"):
            await smoking.edit([("Cancer", "Age")])

    with_client(server.address, ask)


def test_errors_are_those_of_the_blocking_client(server, client):
    x, y = np.zeros(1_500_000, int), np.ones(1_500_000, int)
    y[[700_000, 1_400_000]] = 0
    mistakes = [
        (CHAIN, lambda api, g: api.ancestors(g, "a")),
        (CHAIN, lambda api, g: api.ancestors(g)),
        (CHAIN, lambda api, g: api.minimal_separators(g, "A", "A")),
        (CHAIN, lambda api, g: api.orient(g, [("A", "B")])),
        (CHAIN, lambda api, g: api.batch.is_separated(g, ["A", "C", "?"], "C")),
        (random_graph(50), lambda api, g: api.batch.is_separated(g, x, y)),
        (fs.Ensemble([CHAIN]), lambda api, g: api.ancestors(g, "A")),
    ]

    async def ask(asyncio_client):
        for g, mistake in mistakes:
            with pytest.raises((fs.FastsepError, TypeError)) as expected:
                mistake(fs, client.put(g))
            with pytest.raises(expected.type) as caught:
                await resolved(mistake(fs.aio, await asyncio_client.put(g)))
            assert str(caught.value) == str(expected.value)
        remote = await asyncio_client.put(CHAIN)
        some = await fs.aio.batch.is_separated(remote, ["A", "?"], "C", "B", keep_going=True)
        assert (some.answers.tolist(), some.answered.tolist()) == ([True], [True, False])
        with pytest.raises(fs.GraphNotFound):
            await asyncio_client.get("nothing")
        with pytest.raises(fs.InvalidGraph, match="not valid Unicode"):
            await asyncio_client.put(fs.Graph([("A", "\udc80")]))
        with pytest.raises(fs.InvalidGraph, match=r"await client\.put"):
            await fs.aio.ancestors(CHAIN, "A")

    with_client(server.address, ask)


def corpus_questions():
    """Each graph, with R dagitty's answers as (function, arguments, keywords, expected)."""
    for path in sorted(corpus.ROOT.glob("answers/*/*.json")):
        if not (known := json.loads(path.read_text(encoding="utf-8")))["acyclic"]:
            continue
        rows = [[row[key] for key in ("x", "y", "z", "separated")] for row in known["separation"]]
        *columns, flags = map(list, zip(*rows, strict=True)) if rows else ([], [], [], [])
        questions = [(fs.aio.is_separated, row[:3], {}, row[3]) for row in rows]
        questions.append((fs.aio.batch.is_separated, columns, {}, flags))
        if (implied := known.get("implied_missing_edge")) is not None:
            sets = Counter((frozenset((r["x"], r["y"])), frozenset(r["z"])) for r in implied)
            questions.append((fs.aio.implied_independencies, [], {}, sets))
        for row in known.get("adjustment", ()):
            ends = [row["x"], row["y"]]
            for effect in ("total", "direct"):
                if (minimal := row.get(f"minimal_{effect}")) is not None:
                    sets = Counter(map(frozenset, minimal))
                    questions.append((fs.aio.adjustment_sets, ends, {"effect": effect}, sets))
            if "canonical" in row:
                one = None if row["canonical"] is None else frozenset(row["canonical"])
                questions.append((fs.aio.find_adjustment_set, ends, {"method": "canonical"}, one))
        yield fs.Graph(known["edges"], known["nodes"], latent=known["latent"]), questions


@corpus.needs_corpus
def test_the_corpus_with_200_calls_in_flight_and_a_replica_killed_among_them(server):
    graphs, answered = list(corpus_questions()), []

    async def work(questions):
        for remote, (function, arguments, keywords, expected) in questions:
            answer = await resolved(function(remote, *arguments, **keywords))
            if isinstance(expected, Counter):
                answer = Counter(
                    (s.x | s.y, s.given) if isinstance(s, tuple) else s for s in answer
                )
            assert answer == expected, (function.__name__, arguments, keywords)
            answered.append(function)

    async def ask(client):
        remotes = await asyncio.gather(*(client.put(g) for g, _ in graphs))
        todo = [(r, q) for r, (_, some) in zip(remotes, graphs, strict=True) for q in some]
        np.random.default_rng(0).shuffle(todo)
        questions = iter(todo)
        workers = asyncio.gather(*(work(questions) for _ in range(200)))
        await wait_until(lambda: len(answered) > len(todo) // 4 or workers.done())
        assert doomed.metric("fastsep_rows_total")
        # Half of all new calls go to the frozen replica, so soon each worker has one there.
        with frozen(doomed):
            count = None
            while count != (count := len(answered)):
                await asyncio.sleep(0.5)
            assert count < len(todo) - 200
            doomed.kill()
        await workers
        assert len(answered) == len(todo) and len(set(answered)) == 5

    with Server() as doomed:
        with_client([server.address, doomed.address], ask, timeout=60)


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
    until(lambda: not any(t.name.startswith("fastsep-stream") for t in threading.enumerate()))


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


def test_after_a_restart_a_listing_resumes_and_many_tasks_send_a_graph_once():
    g = parallel_paths(60)
    expected = fs.minimal_separators(g, "x", "y")

    async def assert_goes_on(listing, count):
        assert [await anext(listing) for _ in range(count)] == list(islice(expected, count))

    async def ask(client):
        listing = fs.aio.minimal_separators(await client.put(g), "x", "y")
        remote = await client.put(CHAIN)
        await assert_goes_on(listing, 100)
        first.kill()
        second = stack.enter_context(Server(port=first.port, max_calls=200))
        await client.aliases()
        # Ten times what the server takes at once.
        asked = (fs.aio.ancestors(remote, v) for v in islice(cycle("AB"), 2000))
        assert await asyncio.gather(*asked) == [{"A"}, {"A", "B"}] * 1000
        assert not second.metric("fastsep_calls_total", code="RESOURCE_EXHAUSTED")
        assert second.metric("fastsep_calls_total", rpc="PutGraph") < 10
        while not second.metric("fastsep_rows_total", rpc="ListMinimalSeparators"):
            await assert_goes_on(listing, 5000)
        await assert_goes_on(listing, 5000)

    with Server(max_calls=200) as first, ExitStack() as stack:
        with_client(first.address, ask, timeout=60)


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
