"""`fastsep compile`, and servers whose cache lacks kernels."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

import fastsep as fs
from fastsep.engine.warm_up import fill_cache
from fastsep.kernels.catalog import first_variants, variants
from fastsep.kernels.runtime import cache, machine
from tests.servers import FASTSEP, Server, random_graph, random_rows, until

GRAPH = fs.Graph([("U", "X"), ("U", "Y"), ("X", "M"), ("M", "Y")])


@pytest.fixture
def lacking(tmp_path, monkeypatch):
    """Gives new processes a full cache, less the kernels that it is called with."""
    fill_cache(False, lambda *_: None)
    folder = tmp_path / "fastsep" / cache.SOURCES
    folder.mkdir(parents=True)
    for path in cache.folder().glob(f"*.{machine.LEVEL}"):
        shutil.copy(path, folder)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def remove(*names):
        paths = [path for name in names for path in folder.glob(f"{name}-*")]
        for path in paths:
            path.unlink()
        return paths

    return remove


def compile_here():
    return subprocess.run([FASTSEP, "compile", "--this-processor"], capture_output=True, text=True)


def test_compile_fills_in_what_is_missing(lacking):
    lacking("write_table", "find_barren")
    assert compile_here().stdout.startswith("Compiled 2 kernels.")
    assert compile_here().stdout.startswith("Compiled 0 kernels.")


def test_compile_fails_if_it_cannot_write(lacking):
    for path in lacking("write_table"):
        path.mkdir()  # in the file's place, which stops even the superuser
    done = compile_here()
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(
        f"fastsep: error: cannot write compiled code to {os.environ['NUMBA_CACHE_DIR']}"
    )


def test_calls_that_wait_for_a_kernel_do_not_hold_up_separation_or_adjustment(lacking):
    # As if other processes were compiling all later kernels, for as long as the test likes.
    first = {each.kernel.name for each in first_variants()}
    held = lacking(*{each.kernel.name for each in variants()} - first)
    locks = [FileLock(path.with_suffix(".lock")) for path in held]
    for lock in locks:
        lock.acquire()
    lacking("write_table")
    # Rows that would take two steps, which the server must do without for now.
    large, rows = random_graph(20_000, window=100), random_rows(20_000, 1024)[:2]
    with Server(threads=1) as server, fs.connect(server.address) as client:
        g, pool = client.put(GRAPH), ThreadPoolExecutor(8)
        waiting = [pool.submit(fs.markov_blanket, g, "X") for _ in range(8)]
        until(lambda: server.metric("fastsep_open_calls") == 8)
        assert fs.is_separated(g, "X", "Y", ["U", "M"])
        assert fs.is_adjustment_set(g, "X", "Y", ["U"])
        assert fs.find_adjustment_set(g, "X", "Y") == fs.find_adjustment_set(GRAPH, "X", "Y")
        here, there = (fs.batch.find_separator(h, *rows).sets for h in (large, client.put(large)))
        assert there.tolist() == here.tolist()
        assert not any(call.done() for call in waiting) and not server.events("compiled")
        for path, lock in zip(held, locks, strict=True):
            shutil.copy(cache.folder() / path.name, path)
            lock.release()
        assert [set(call.result()) for call in waiting] == [{"U", "M"}] * 8
        assert len(server.events("compiled")) == 1


def test_a_server_that_cannot_write_its_cache_says_so_once_and_answers(lacking):
    for path in lacking("write_table", "find_barren", "local_markov_blanket"):
        path.mkdir()
    with Server() as server, fs.connect(server.address) as client:
        assert set(fs.markov_blanket(client.put(GRAPH), "X")) == {"U", "M"}
        (line,) = [line for line in server.log_text().splitlines() if "NUMBA_CACHE_DIR" in line]
        assert '"level": "warning"' in line
