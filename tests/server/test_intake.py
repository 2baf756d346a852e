"""Slow links under the default limits, with the server's size and its calls mocked."""

import asyncio
from types import SimpleNamespace

import pytest
from fastsep_server import intake
from fastsep_server.settings import GiB, Limits


class SlowLink:
    readers = 0

    async def read(self):
        self.readers += 1
        await asyncio.sleep(0.5)
        return b"request"

    async def abort(self, *status):
        pass


@pytest.mark.parametrize(
    ("graphs", "other", "at_once"), [(0, 0, 48), (6 * GiB, 0, 48), (0, 3 * GiB, 35)]
)
def test_twelve_clients_with_four_slow_chunks_each_are_served(monkeypatch, graphs, other, at_once):
    memory, link = SimpleNamespace(nbytes=0), SlowLink()
    reader = intake.Intake(Limits(), memory)
    monkeypatch.setattr(intake, "_resident_bytes", lambda: GiB)
    reader.start()
    memory.nbytes = graphs
    monkeypatch.setattr(intake, "_resident_bytes", lambda: GiB + graphs + other)

    async def read_all():
        reads = [asyncio.create_task(reader.read(link)) for _ in range(48)]
        await asyncio.sleep(0)
        assert link.readers == at_once
        return await asyncio.gather(*reads)

    assert asyncio.run(read_all()) == [b"request"] * 48
