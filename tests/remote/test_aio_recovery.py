"""`fs.aio` goes on when a server dies or restarts, with many calls in flight."""

import asyncio
import gc
import json
from collections import Counter
from contextlib import ExitStack
from itertools import cycle, islice

import numpy as np

import fastsep as fs
from tests import corpus
from tests.remote.aio_clients import (
    CHAIN,
    frozen,
    resolved,
    stream_readers,
    wait_until,
    with_client,
)
from tests.servers import (
    Server,
    parallel_paths,
)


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
        del listing  # which must end its call and its thread, with no help from the collector
        await wait_until(lambda: not second.metric("fastsep_open_calls"))
        await wait_until(lambda: not stream_readers())

    with Server(max_calls=200) as first, ExitStack() as stack:
        stack.callback(gc.enable)
        gc.disable()
        with_client(first.address, ask, timeout=60)
