"""What other threads do to a caller's arrays, or to the process, changes no answer."""

import os
import subprocess
import sys

import numpy as np
import pytest

import fastsep as fs
from fastsep.algorithms import cycles


@pytest.fixture
def targets():
    """An array that is overwritten as soon as its values have passed a range check."""
    array = np.array([1, 2], np.int32)

    def meddle(frame, event, _):
        is_checked = event == "return" and frame.f_code.co_name == "first_outside"
        if is_checked and np.array_equal(frame.f_locals["array"], array):
            array[0] = 2**30

    sys.setprofile(meddle)
    yield array
    sys.setprofile(None)
    assert array[0] == 2**30


def test_a_graph_holds_the_edges_that_were_checked(targets, monkeypatch):
    monkeypatch.setattr("fastsep.graph.seam.edge_routines", cycles)  # numpy's check
    assert fs.Graph.from_arrays(3, [0, 1], targets).edges() == [(0, "->", 1), (1, "->", 2)]


def test_node_sets_hold_the_positions_that_were_checked(targets):
    assert fs.NodeSets(targets).tolist() == [[1], [2]]


# The thread stops in one function of its first query, for long enough that a fork falls within it.
FORKING = """
import os, signal, sys, threading, time
import fastsep as fs

g, inside = fs.Graph([("A", "B"), ("B", "C")]), threading.Event()

def pause(frame, event, _):
    where = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_name}"
    if event == "call" and where.endswith(sys.argv[1]):
        sys.setprofile(None)
        inside.set()
        time.sleep(0.3)

def first_query():
    sys.setprofile(pause)
    fs.is_separated(g, "A", "C")

threading.Thread(target=first_query).start()
assert inside.wait(120)
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(0 if fs.is_separated(g, "A", "C", ["B"]) else 1)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.parametrize("during", ["numba.<module>", "snapshot_of", "machine.function_of"])
def test_a_child_forked_during_a_first_query_answers(during):
    assert fs.is_separated(fs.Graph([("A", "B")], "C"), "A", "C", ["B"])  # so that it is compiled
    subprocess.run([sys.executable, "-c", FORKING, during], check=True, timeout=120)
