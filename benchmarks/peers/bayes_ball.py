"""The textbook search (Shachter 1998), one question after another, in a compiled loop.

It has no call overhead, clears nothing between questions, and stops at y. What fastsep gains over
it is the algorithm's.
"""

from collections.abc import Sequence

import numba
import numpy as np

from benchmarks.networks import Array, Network
from benchmarks.timing import Timing, timed, wants_more
from benchmarks.workloads import Questions, Row


@numba.njit(cache=True)
def _separated(
    parent_starts: Array,
    parents: Array,
    child_starts: Array,
    children: Array,
    x: Array,
    y: Array,
    z_starts: Array,
    z: Array,
    start: int,
    stop: int,
    stamps: Array,
    queue: Array,
) -> Array:
    """A state is 2v if the ball came to v from a child, and 2v + 1 if from a parent."""
    answers = np.ones(stop - start, np.bool_)
    for row in range(start, stop):
        for v in z[z_starts[row] : z_starts[row + 1]]:
            stamps[v, 2] = row
        queue[0], stamps[x[row], 0] = 2 * x[row], row
        done, size = 0, 1
        while done < size:
            v, from_parent = queue[done] >> 1, queue[done] & 1
            done += 1
            if v == y[row]:
                answers[row - start] = False
                break
            is_given = stamps[v, 2] == row
            if is_given == from_parent:
                for edge in range(parent_starts[v], parent_starts[v + 1]):
                    if stamps[parents[edge], 0] != row:
                        stamps[parents[edge], 0], queue[size] = row, 2 * parents[edge]
                        size += 1
            if not is_given:
                for edge in range(child_starts[v], child_starts[v + 1]):
                    if stamps[children[edge], 1] != row:
                        stamps[children[edge], 1], queue[size] = row, 2 * children[edge] + 1
                        size += 1
    return answers


def run(network: Network, task: str, rows: Sequence[Row], budget: float) -> Timing:
    dag, asked = network.as_dag(), Questions.from_rows(list(rows))
    graph = dag.parents.starts, dag.parents.members, dag.children.starts, dag.children.members
    columns = asked.x, asked.y, asked.z.starts, asked.z.members
    scratch = np.full((dag.n, 3), -1, np.int32), np.full(2 * dag.n, 0, np.int32)
    _separated(*graph, *columns, 0, 0, *scratch)
    answers: list[bool] = []
    spent = 0.0
    while len(answers) < len(rows) and wants_more(len(answers), spent, budget):
        stop = min(len(rows), 2 * len(answers) + 1)
        seconds, block = timed(_separated, *graph, *columns, len(answers), stop, *scratch)
        answers += block.tolist()
        spent += seconds
    return Timing(spent / len(answers), answers)
