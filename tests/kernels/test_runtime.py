"""The traps of compiled code: threads and forks."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastsep as fs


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
