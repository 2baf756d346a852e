"""Planes are shared between all graphs, so a cancelled sweep must leave them empty."""

import threading

import pytest

import fastsep as fs
from fastsep import catalog
from fastsep.engine import Control, Engine, Plan, memory
from fastsep.request import Request
from tests.servers import random_graph, random_rows


@pytest.mark.parametrize(
    "query",
    [
        catalog.IS_SEPARATED,
        catalog.IS_ADJUSTMENT_SET,
        catalog.FIND_ADJUSTMENT_SET,
        catalog.CONNECTED,
        catalog.IS_MINIMAL_SEPARATOR,
    ],
    ids=lambda query: query.name,
)
def test_a_cancelled_sweep_gives_its_planes_back_empty(query):
    engine = Engine(random_graph(20_000, window=100).structure, Plan(path="lanes"))
    columns = dict(zip(query.columns, random_rows(20_000, 1_000_000), strict=False))
    request = Request.of(query, 1_000_000, columns, {})
    for seconds in (0.03, 0.04, 0.05):
        memory._idle_buffers.clear()
        engine.answer(request.part(0, 2), 1)
        threading.Timer(seconds, (control := Control()).cancel).start()
        with pytest.raises(fs.Cancelled):
            engine.answer(request, 1, control)
        assert [buffer.any() for buffer in memory._idle_buffers] == [False]
