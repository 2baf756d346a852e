"""Running the kernels of `kernels/members.py`, which read an ensemble's edges where they lie."""

from typing import cast

import numpy as np

from fastsep.backend.request import EMPTY, Request
from fastsep.core.arrays import Bools, Int32s, offsets_of
from fastsep.core.control import Control
from fastsep.core.members import Members
from fastsep.core.sets import NodeSets
from fastsep.core.structure import CLASSES, PLAIN
from fastsep.engine.classes.transformations import TO_MEMBER
from fastsep.engine.memory import questions_of
from fastsep.engine.plan import Plan
from fastsep.engine.threads import run_all
from fastsep.kernels.members import MemberArrows, MemberTests, all_acyclic, answer_tests
from fastsep.kernels.method import Method
from fastsep.kernels.primitives import room_for_order
from fastsep.kernels.questions import SetColumn
from fastsep.kernels.runtime.bundle import MARGIN_BYTES
from fastsep.kernels.separation import ADJUSTS, IS_SEPARATED

# With more rows for each member, a snapshot earns what it costs to build.
_FEW_ROWS = 16
# The nodes and edges of one call of a kernel, which takes about a millisecond for each row.
_RUN_SIZE = 1 << 19


def _shared(indices: Int32s) -> SetColumn:
    return SetColumn(indices=indices, offsets=np.zeros(1, np.int64))


def _column(sets: NodeSets | None) -> SetColumn:
    if sets is None:
        return _shared(EMPTY.indices)
    return SetColumn(indices=sets.indices, offsets=sets.offsets)


def _most(sets: NodeSets | None) -> int:
    return 0 if sets is None else int(sets.sizes.max())


def _arrows(members: Members) -> MemberArrows:
    """With working arrays for one thread, padded so that no other thread's share a cache line."""
    sources, targets = members.edges.get("->", (None, None))
    n, edges = len(members.names), _most(sources)
    return MemberArrows(
        sources=_column(sources),
        targets=_column(targets),
        nodes=n,
        start=np.empty(n + MARGIN_BYTES, np.int32),
        item=np.empty(edges + MARGIN_BYTES, np.int32),
        queue=np.empty(n + MARGIN_BYTES, np.int32),
        spare=np.empty(room_for_order(n, edges) + MARGIN_BYTES, np.int32),
    )


def are_acyclic(members: Members) -> bool:
    """Whether no member has a cycle of `->` edges."""
    arrows = _arrows(members)
    return all(all_acyclic(arrows, run.start, run.stop) for run in members.runs(_RUN_SIZE))


def _method(request: Request) -> Method | None:
    if request.query.name == "is_separated":
        return IS_SEPARATED
    is_total = request.query.name == "is_adjustment_set" and request.options["effect"] == "total"
    return ADJUSTS["total"] if is_total else None


def serves(members: Members, request: Request, rows_a_member: int, plan: Plan | None) -> bool:
    """Whether `verdicts` can answer a request, and is quicker than compiling the members."""
    is_wanted = rows_a_member <= _FEW_ROWS if plan is None else plan.path == "members"
    method, kinds = _method(request), set(members.kinds)
    # A class has the separations of any member, which is an ADMG unless there is selection.
    fitting = {*PLAIN, *CLASSES} if method is IS_SEPARATED else set(PLAIN)
    has_selection = "selected" in members.marks or (
        "--" in members.edges and kinds & {"mag", "pag"}
    )
    return is_wanted and method is not None and kinds <= fitting and not has_selection


def verdicts(members: Members, request: Request, threads: int, control: Control) -> Bools:
    """The answers to a checked request that `serves` accepts."""
    if not set(members.kinds) <= set(PLAIN):
        members = TO_MEMBER.of_members(members, threads, control.with_limit(members.edge_count))
    n, count = len(members.names), len(members)
    if request.member is None:
        stride, rows = request.rows, _shared(np.arange(request.rows, dtype=np.int32))
    else:
        asked = request.member.astype(int)
        stride, offsets = 0, offsets_of(np.bincount(asked, minlength=count))
        rows = SetColumn(indices=np.argsort(asked).astype(np.int32), offsets=offsets)
    verdict = np.empty(stride * count or request.rows, np.uint8)
    method = cast(Method, _method(request))
    batch = questions_of(request.rows, request.columns, method, control.flag)
    left, right = members.edges.get("<->", (None, None))

    def work(run: slice) -> None:
        tests = MemberTests(
            arrows=_arrows(members),
            left=_column(left),
            right=_column(right),
            latent=_column(members.marks.get("latent")),
            rows=rows,
            stride=stride,
            verdict=verdict,
            flags=np.zeros(n + MARGIN_BYTES, np.uint8),
        )
        answer_tests(tests, batch, run.start, run.stop)
        control.check()

    run_all(work, list(members.runs(_RUN_SIZE)), threads, control.cancel)
    return verdict.view(np.bool_)
