"""The traps of compiled code: a stale or damaged cache, no place for one, threads and forks."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastsep as fs

CALLEE = """
from fastsep.kernels.runtime.jit import step

@step
def increment():
    return {}
"""
CALLER = """
from fastsep.kernels.runtime.jit import kernel

@kernel
def probe(n):
    return n + increment()
"""
PROGRAM = """
{}
print(probe(10), "compiled" if probe._dispatcher.stats.cache_misses else "loaded")
"""


class Copy:
    """The kernels' runtime with one small kernel, whose sources a test may change."""

    def __init__(self, root):
        self.root, self.cache = root, root / "cache"
        kernels = root / "fastsep/kernels"
        shutil.copytree(Path(fs.__file__).parent / "kernels/runtime", kernels / "runtime")
        (root / "fastsep/__init__.py").touch()
        (kernels / "caller.py").write_text(CALLER)
        self.callee = kernels / "callee.py"
        self.callee.write_text(CALLEE.format(1))

    def run(self, after_import=""):
        command = [sys.executable, "-B", "-c", PROGRAM.format(after_import)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.cache)}
        return subprocess.check_output(command, cwd=self.root, env=environment, text=True).strip()


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path)


def test_a_change_to_a_callee_in_another_file_is_never_answered_from_the_cache(copy):
    upgrade = f"open({str(copy.callee)!r}, 'w').write({CALLEE.format(2)!r})"
    # The files change under a running program, which must not store its code under their name.
    assert copy.run(upgrade) == "11 compiled"
    assert copy.run() == "12 compiled"
    assert copy.run() == "12 loaded"


def test_a_truncated_file_is_compiled_again_and_replaced(copy):
    copy.run()
    (stored,) = copy.cache.rglob("probe-*")
    stored.write_bytes(stored.read_bytes()[:-100])
    assert [copy.run(), copy.run()] == ["11 compiled", "11 loaded"]


def test_a_cache_that_cannot_be_written_costs_only_time(copy):
    copy.cache.write_text("a file in the folder's place, which stops even the superuser")
    assert copy.run() == "11 compiled"


def separated(g, threads=2):
    x = np.arange(200_000) % 990
    given = fs.NodeSets(x + 1 + x % 3)
    return fs.batch.is_separated(g, fs.NodeSets(x), fs.NodeSets(x + 10), given, threads=threads)


@pytest.fixture
def chain_with_detours():
    return fs.Graph([(v, v + 1) for v in range(999)] + [(v, v + 2) for v in range(0, 990, 7)])


def test_many_threads_share_a_new_graph(chain_with_detours):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(separated, [chain_with_detours] * 6))
    expected = separated(chain_with_detours, threads=1)
    assert 0 < expected.sum() < len(expected)
    assert all(np.array_equal(each, expected) for each in answers)


FORKING = """
import multiprocessing
import fastsep as fs
from tests.kernels.test_runtime import separated

g = fs.Graph([(v, v + 1) for v in range(999)] + [(0, 500)])
expected = separated(g)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print((pool.apply_async(separated, [g]).get(120) == expected).all())
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_child_that_is_forked_after_a_batch_answers_too():
    checkout = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", FORKING], cwd=checkout).strip() == b"True"
