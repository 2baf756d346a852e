"""Finding the first bad row of a batch."""

import functools
from typing import Any

import numpy as np

from fastsep.backend.query import Query
from fastsep.backend.request import Request
from fastsep.backend.rules import fault_of
from fastsep.core.errors import InvalidQuery
from fastsep.engine.compiled import Compiled
from fastsep.kernels import checks
from fastsep.kernels.questions import SLOTS, Questions

_FLAGS = {
    "required": checks.NON_EMPTY,
    "single": checks.SINGLE,
    "ordered": checks.ORDERED,
    "observed": checks.OBSERVED,
    "unselected": checks.UNSELECTED,
}


@functools.cache
def rules_of(query: Query[Any]) -> checks.RowRules:
    """The rules of a query's columns, as the kernel takes them."""
    required, disjoint = np.zeros(len(SLOTS), np.uint8), np.zeros(len(SLOTS), np.uint8)
    for name, column in query.columns.items():
        slot = SLOTS.index(name)
        required[slot] = sum(flag for rule, flag in _FLAGS.items() if getattr(column, rule))
        for other in map(SLOTS.index, column.apart_from):
            disjoint[slot] |= 1 << other
            disjoint[other] |= 1 << slot
    return checks.RowRules(required=required, disjoint=disjoint)


def find_fault(
    compiled: Compiled, request: Request, q: Questions, rows: range
) -> InvalidQuery | None:
    """The error for the first bad row of a range, if it has one."""
    rules = rules_of(request.query)
    with compiled.scratch() as scratch:
        row = checks.first_bad_row(compiled.snapshot, scratch, q, rules, rows.start, rows.stop)
    return None if row < 0 else InvalidQuery(str(fault_of(compiled.graph, request, row)), row)
