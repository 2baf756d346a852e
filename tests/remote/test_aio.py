"""`fs.aio` has the answers and the errors of the blocking client."""

import inspect
from collections.abc import Iterator

import numpy as np
import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from tests.remote.aio_clients import CHAIN, STUDY, plain, resolved, with_client
from tests.servers import (
    random_graph,
    random_rows,
)

ARGUMENTS = {"x": "x", "y": "y", "z": "c", "history": ["c", "x"], "rule": 2, "h": CHAIN}
ARGUMENTS |= {"arrows": [("A", "B")], "guess": fs.intervene(STUDY, "x"), "metric": "parent_aid"}
ARGUMENTS |= {"count": 2}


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
