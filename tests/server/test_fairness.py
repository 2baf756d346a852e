"""Light work and reloads never wait for heavy work to end. `benchmarks` has how long they take."""

import asyncio
import signal
from contextlib import contextmanager
from functools import partial

import grpc
import psutil
import pytest
from fastsep_server.processes import Processes
from fastsep_server.settings import Limits
from fastsep_server.trials import SmallestFirst, TookTooLong
from fastsep_server.workers import Workers

import fastsep as fs
from fastsep.core.control import Control
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, random_graph, until


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    fs.write(random_graph(100), path := tmp_path_factory.mktemp("served") / "model.npz")
    return path


@pytest.fixture(scope="module")
def served(path):
    with Server(path) as server, fs.connect(server.address, deadline=20) as client:
        yield server, client


@contextmanager
def running(server, method, request, count):
    before = server.metric("fastsep_open_calls")
    calls = [method.future(request) for _ in range(count)]
    try:
        until(lambda: server.metric("fastsep_open_calls") >= before + count)
        yield calls
    finally:
        for call in calls:
            call.cancel()
        until(lambda: server.metric("fastsep_open_calls") <= before)


@pytest.fixture(scope="class")
def distances(served):
    """Four calls that would each take minutes."""
    server, client = served
    truth, guess = ({"digest": client.put(random_graph(30_000, s, 50)).digest} for s in (0, 1))
    request = pb.GetDistanceRequest(graph=truth, other=guess, metric="oset_aid")
    with running(server, server.stub().GetDistance, request, 4) as calls:
        yield calls
        assert not any(call.done() for call in calls)


def tangled_chain(n):
    """Identifying the effect of its first node on its last takes a second at 2,000 nodes."""
    return fs.Graph(
        [(i, i + 1) for i in range(n - 1)], bidirected=[(i, i + 2) for i in range(n - 2)]
    )


@pytest.mark.usefixtures("distances")
class TestBesideHeavyDistances:
    def test_light_work_of_every_kind_is_done(self, served):
        server, client = served
        g = random_graph(60)
        remote, cpdag = client.put(g), fs.to_cpdag(g)
        assert fs.to_cpdag(remote) == cpdag
        assert fs.are_equivalent(client.put(cpdag), g)
        assert fs.distance(remote, cpdag, "parent_aid") == fs.distance(g, cpdag, "parent_aid")
        text = "dag { " + " -> ".join(f"v{i}" for i in range(500)) + " }"
        request = pb.GetAncestorsRequest(graph={"text": text}, x=["v1"])
        assert server.stub().GetAncestors(request, timeout=20).nodes == ["v0", "v1"]

    def test_a_reload_is_logged_and_done(self, served, path):
        server, client = served
        fs.write(new := random_graph(100, seed=1), path)
        server.process.send_signal(signal.SIGHUP)
        until(lambda: server.events("reloading") and server.events("reloaded"), 20)
        assert client.get("model").graph == new

    def test_a_light_identification_passes_heavy_ones(self, served):
        server, client = served
        graph = {"digest": client.put(tangled_chain(2000)).digest}
        request = pb.IdentifyRequest(graph=graph, x=["0"], y=["1999"])
        small = client.put(g := tangled_chain(6))
        with running(server, server.stub().Identify, request, 4) as calls:
            assert str(fs.identify(small, 0, 5)) == str(fs.identify(g, 0, 5))
            assert not any(call.done() for call in calls)

    def test_heavy_work_has_two_processes_at_a_lower_priority(self, served):
        server, _ = served
        until(lambda: server.metric("fastsep_heavy_jobs") == 4, 20)
        parent = psutil.Process(server.process.pid)
        assert sum(child.nice() > parent.nice() for child in parent.children()) == 2


def test_heavy_work_gets_the_local_answer_after_its_trials(server, client):
    g = tangled_chain(2000)
    assert fs.identify(client.put(g), 0, 1999) == fs.identify(g, 0, 1999)
    request = pb.IdentifyRequest(graph={"text": "dag { a -> b }"}, x=["a"], y=["a"])
    with pytest.raises(grpc.RpcError) as refusal:
        server.stub().Identify(request)
    assert refusal.value.details().startswith("x and y must be disjoint")


# It gives the id of its process. In a trial, which has the usual niceness, it first runs `loop`.
JOB = "(__import__('os').nice(0) > {niceness} or {loop}) and __import__('os').getpid()"


@pytest.mark.parametrize(
    ("loop", "survives"), [("all(True for _ in iter(int, 1))", True), ("sum(range(10**12))", False)]
)
def test_a_trial_is_interrupted_or_else_killed(loop, survives):
    async def main():
        processes = Processes(Limits())

        def run(loop):
            job = JOB.format(niceness=psutil.Process().nice(), loop=loop)
            return processes.run(partial(eval, job, {}), 1)

        light = await run("True")
        heavy = await run(loop)
        again = await run("True")
        for pid in {heavy, again}:
            psutil.Process(pid).kill()
        assert heavy != light and (again == light) == survives

    asyncio.run(main())


@pytest.mark.parametrize("ending", [int, partial(divmod, 1, 0)], ids=["returns", "raises"])
def test_nothing_counts_that_a_stopped_trial_gives(ending):
    control = Control()

    def work():
        until(lambda: control.flag[0])
        return ending()

    async def main():
        with pytest.raises(TookTooLong):
            await Workers(1).trial(work, 1, control)

    asyncio.run(main())


def test_the_smallest_waiting_job_goes_first_and_a_cancelled_one_takes_no_place():
    async def main():
        turns, order = SmallestFirst(1), []

        async def job(size, name):
            async with turns.turn(size):
                order.append(name)

        async with turns.turn(9):
            jobs = [(5, "large"), (1, "cancelled"), (2, "small"), (2, "later"), (0, "admitted")]
            tasks = [asyncio.create_task(job(*each)) for each in jobs]
            await asyncio.sleep(0)
            tasks[1].cancel()
            await asyncio.sleep(0)
        tasks[4].cancel()  # it has just been given the place
        await asyncio.wait(tasks, timeout=20)
        assert order == ["small", "later", "large"]

    asyncio.run(main())
