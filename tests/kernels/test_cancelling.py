"""Every loop that can run long reads the stop flag, and cancelled work leaves nothing behind.

No clock is needed to cancel in the middle of a kernel: the flag is made a byte of the memory that
the kernel writes, so it goes up at a known point of the work.
"""

import signal
import threading
import time

import numpy as np
import pytest

import fastsep as fs
from fastsep.algorithms.identification.algebra import Algebra
from fastsep.backend.query import QUERIES
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.engine import blocks, memory
from fastsep.engine.engine import Engine
from fastsep.engine.plan import Plan
from fastsep.engine.solver import Solver
from fastsep.engine.validate import rules_of
from fastsep.kernels.answers import NO, OPEN, YES
from fastsep.kernels.checks import first_bad_row
from fastsep.kernels.collect import collect
from fastsep.kernels.criteria.preconditions import rule_out
from fastsep.kernels.flow.network import FlowScratch
from fastsep.kernels.lanes.block import PLANES, RuleBlock
from fastsep.kernels.lanes.rows import Queue, block_class, over_blocks
from fastsep.kernels.local.rows import over_rows
from fastsep.kernels.questions import UNLIMITED, SetColumn
from fastsep.kernels.separation import SEPARATOR
from tests.servers import random_graph, random_rows

N = 2000


def chain(n=N):
    return fs.Graph.from_arrays(n, range(n - 1), range(1, n))


def raised_by(array, index):
    """A control that is cancelled once the lowest byte of an element is not zero."""
    control = Control()
    control.flag = array[index : index + 1].view(np.uint8)[:1]
    return control


class Call:
    """The arguments of the kernels for a request. Each column is a list of rows."""

    def __init__(self, g, query, **columns):
        engine = Engine(g.structure)
        sets = {name: fs.NodeSets.from_rows(rows) for name, rows in columns.items()}
        self.request = Request.of(query, max(map(len, sets.values())), sets, {})
        self.method = engine.method_of(query, self.request.options)
        self.compiled = engine.prepare(self.method.follows)
        self.g, self.scratch = self.compiled.snapshot, memory.new_scratch(self.compiled.snapshot)
        self.answers = memory.new_answers(self.request.rows, self.request.rows * len(g.nodes))
        self.answers.pool[:] = 0

    def questions(self, control):
        return memory.questions_of(
            self.request.rows, self.request.columns, self.method, control.flag
        )

    def visits(self, control):
        """The work of the local search on the first row."""
        self.answers.verdict[0], self.answers.credit = OPEN, 0
        q = self.questions(control)
        over_rows(self.method.local)(self.g, self.scratch, q, self.answers, 0, 1, UNLIMITED, 0)
        assert not self.scratch.flags.any() and not self.scratch.sides.any()
        return self.scratch.work


TREATMENTS = list(range(1, N - 1, 2))


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        (QUERIES["find_sequential_backdoor"], {}),
        (QUERIES["is_sequential_backdoor"], {"history": [range(N - 2)]}),
    ],
    ids=["find_sequential_backdoor", "is_sequential_backdoor"],
)
def test_a_search_for_each_treatment_stops_between_treatments(query, columns):
    """Each treatment has a confounder of its own."""
    arrows = [(v - 1, head) for v in TREATMENTS for head in (v, N - 1)]
    call = Call(fs.Graph(arrows, range(N)), query, x=[TREATMENTS], y=[[N - 1]], **columns)
    stopped = call.visits(raised_by(call.scratch.found, 1))
    assert 0 < stopped < 50 * N < call.visits(Control()) / 10


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        (QUERIES["find_sequential_backdoor"], {}),
        (QUERIES["is_sequential_backdoor"], {"history": [TREATMENTS]}),
        (QUERIES["is_backdoor_set"], {}),
    ],
    ids=["find_sequential_backdoor", "is_sequential_backdoor", "is_backdoor_set"],
)
def test_treatments_that_need_no_covariate_share_their_searches(query, columns):
    """These passes are too few to need a look at the flag."""
    call = Call(chain(), query, x=[TREATMENTS], y=[[N - 1]], **columns)
    assert call.visits(Control()) < 20 * N
    assert call.answers.verdict[0] == YES


def test_a_flow_stops_between_pushes():
    """Each node costs less than the last, so each leaves excess behind."""
    call = Call(chain(), QUERIES["find_separator"], x=[[0]], y=[[N - 1]])
    call.method = SEPARATOR["minimum"]
    s = call.scratch = memory.flow_scratch(call.g, call.scratch, np.arange(N) + 1, Control().flag)
    whole = call.visits(Control())
    fields = {name: getattr(s, name) for name in FlowScratch.numba_type.fields}
    call.scratch = FlowScratch(**fields | {"stop": raised_by(s.flow, N - 10).flag})
    assert call.visits(Control()) < 20 * N < whole / 2
    assert not any(getattr(call.scratch, name).any() for name in ("flow", "excess", "level"))


@pytest.fixture
def ctrl_c(monkeypatch):
    """The signal comes as a row starts. Gives the controls of the work that it came to."""
    controls = []

    def interrupted(solver):
        controls.append(solver.control)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        for _ in range(10_000):
            solver.control.check()
            time.sleep(0.001)

    monkeypatch.setattr(Solver, "solve", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    yield controls
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", ["find_sequential_backdoor", "find_separator"])
def test_ctrl_c_raises_the_flag_of_one_long_row(name, ctrl_c):
    n, query, control = 600_000, QUERIES[name], Control()
    sets = {"x": fs.NodeSets(range(50), [0, 50]), "y": fs.NodeSets([n - 1])}
    request = Request.of(query, 1, sets, {"method": "minimum"} if query.options else {})
    with pytest.raises(KeyboardInterrupt):
        Engine(chain(n).structure).answer(request, 1, control)
    assert control.flag[0]


def test_ctrl_c_stops_the_search_for_a_hedge_in_one_large_district(ctrl_c):
    links = [(v, v + 1) for v in range(10_000)]
    with pytest.raises(KeyboardInterrupt):
        fs.find_hedge(fs.Graph(links, bidirected=links), 0, 10_000)
    assert ctrl_c[0].flag[0]


def test_the_search_from_both_sides_stops_between_passes_over_a_large_given_set():
    g = fs.Graph(undirected=[(v, v + 1) for v in range(N - 1)], kind="undirected")
    call = Call(g, QUERIES["is_separated"], x=[[0]], y=[[N - 1]], given=[[N // 2]])
    second_from_y = raised_by(call.scratch.frontiers, len(call.g.position) + 1)
    assert call.visits(second_from_y) < 10 < N < call.visits(Control())


def test_the_amenability_check_stops_between_treatments():
    """Only the last treatment has a path to y."""
    lines = [(0, 1), *((v, v + 1) for v in range(2, 20))]
    call = Call(
        fs.Graph(undirected=lines, kind="cpdag"), QUERIES["is_amenable"], x=[[0, 2]], y=[[20]]
    )
    for control, verdict in ((raised_by(call.scratch.queue, 0), OPEN), (Control(), NO)):
        graph, q = call.compiled.preconditions(call.method), call.questions(control)
        rule_out(graph, call.scratch, q, call.answers, 0, 1)
        assert call.answers.verdict[0] == verdict


def test_a_block_stops_while_it_writes_its_sets():
    call = Call(chain(), QUERIES["ancestors"], x=[[N - 1]] * 8)
    control, queue = raised_by(call.answers.pool, 1), Queue(rows=np.arange(8))
    with blocks.borrow_block(RuleBlock, call.g, call.compiled.plan, control) as block:
        run = over_blocks(call.method.lanes)
        run(call.g, block, call.questions(control), call.answers, queue, 0, 8)
    assert np.count_nonzero(call.answers.pool) == 8


@pytest.mark.parametrize("query", [QUERIES["find_separator"], QUERIES["find_sequential_backdoor"]])
def test_collecting_stops_between_long_sets(query):
    call = Call(chain(), query, x=[[0]] * 3, y=[[1]])
    call.answers.pool[:100], call.answers.start[:], call.answers.size[:] = range(1, 101), 0, 100
    out = SetColumn(indices=np.zeros(300, np.int32), offsets=np.arange(0, 301, 100))
    collect(
        call.g, call.scratch, call.questions(raised_by(out.indices, 0)), call.answers, out, 0, 3
    )
    assert out.indices.tolist() == [*range(1, 101), *[0] * 200]


def test_checking_stops_between_rows():
    call = Call(chain(), QUERIES["is_separated"], x=[[0, 1], [2, 3]], y=[[4], [2]])
    q, rules = call.questions(control := Control()), rules_of(QUERIES["is_separated"])
    assert first_bad_row(call.g, call.scratch, q, rules, 0, 2) == 1
    control.cancel()
    assert first_bad_row(call.g, call.scratch, q, rules, 0, 2) < 0


def test_a_treatment_that_is_named_many_times_is_expanded_once():
    """Otherwise this is 10^11 steps with no look at the flag."""
    n = 100_000
    star = fs.Graph.from_arrays(n, [0] * (n - 2), range(1, n - 1))
    x = fs.NodeSets(np.zeros(10 * n, np.int32), [0, 10 * n])
    assert fs.batch.find_frontdoor_set(star, x, fs.NodeSets([n - 1])).found.tolist() == [True]


def test_work_on_terms_that_are_known_already_can_be_cancelled():
    algebra = Algebra(chain(3).structure.names, {0}, int, control := Control())
    product = algebra.probability([1], [0])
    control.cancel()
    for work in (algebra.free, algebra.tree, lambda _: algebra.probability([1], [0])):
        with pytest.raises(fs.Cancelled):
            work(product)


@pytest.mark.parametrize(
    "query",
    [
        QUERIES["is_separated"],
        QUERIES["is_adjustment_set"],
        QUERIES["find_adjustment_set"],
        QUERIES["connected"],
        QUERIES["is_frontdoor_set"],
        QUERIES["is_minimal_separator"],
    ],
    ids=lambda query: query.name,
)
@pytest.mark.parametrize("path", ["lanes", "two_step"])
def test_a_cancelled_sweep_gives_its_planes_back_empty(query, path):
    """Planes are shared between all graphs."""
    engine = Engine(random_graph(20_000, window=100).structure, Plan(path=path))
    columns = dict(zip(query.columns, random_rows(20_000, 1_000_000), strict=False))
    request = Request.of(query, 1_000_000, columns, {})
    kind = block_class(engine.method_of(query, request.options).lanes)
    idle = blocks._idle[kind, 512]
    for seconds in (0.03, 0.04, 0.05):
        idle.clear()
        engine.answer(request.part(0, 2), 1)
        threading.Timer(seconds, (control := Control()).cancel).start()
        with pytest.raises(fs.Cancelled):
            engine.answer(request, 1, control)
        ((block, _, _),) = idle
        if kind is RuleBlock:
            arrays = block.flags, block.states, block.planes[-1]
        else:
            arrays = block.s.sides, block.is_active, block.delayed
            arrays += tuple(getattr(block, name) for name in PLANES)
        assert not any(array.any() for array in arrays)
