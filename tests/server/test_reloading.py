"""SIGHUP: graphs, tokens and certificates change, and no call fails or mixes two graphs."""

import os
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import grpc
import numpy as np
import pyarrow
import pytest
import trustme
from fastsep_server import jobs
from fastsep_server.settings import Limits
from pyarrow import parquet

import fastsep as fs
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, command, random_graph, random_rows, until

CHAIN, COLLIDER = "dag { A; B; C; A -> B -> C }", "dag { A; B; C; A -> B <- C }"
FIRST_AND_THIRD = {
    "rows": 1,
    "x": {"nodes": {"data": b"\0", "width": 1}},
    "y": {"nodes": {"data": b"\2", "width": 1}},
}


def reload(server):
    """The digests by alias, once the server has read its files again."""
    before = len(server.events("reloaded"))
    server.process.send_signal(signal.SIGHUP)
    return until(lambda: server.events("reloaded")[before:])[0]["graphs"]


def are_apart(server, **graph):
    request = pb.TestSeparationRequest(graph=graph, x=["A"], y=["C"])
    return server.stub().TestSeparation(request).separated


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs")


@pytest.fixture(scope="module")
def served(folder):
    (folder / "first.dagitty").write_text(CHAIN)
    with Server(folder, max_rows=1000, max_nodes=5000) as server:
        yield server


def test_a_folder_is_followed_as_files_come_change_and_go(served, folder):
    assert not are_apart(served, alias="first")
    for name in ("README.md", ".first.dagitty", "first.dagitty~"):
        (folder / name).write_text("no graph")
    (folder / "inner.csv").mkdir()
    fs.write(fs.Ensemble([fs.parse(CHAIN), fs.parse(COLLIDER)]), folder / "both.npz")
    fs.write(fs.parse(CHAIN), folder / "second.dot.gz")
    (folder / "first.dagitty").write_text(COLLIDER)
    digests = reload(served)
    with fs.connect(served.address) as client:
        assert client.aliases() == digests and digests.keys() == {"both", "first", "second"}
        assert fs.batch.is_separated(client.get("both"), "A", "C").tolist() == [[False], [True]]
    assert are_apart(served, alias="first") and not are_apart(served, alias="second")
    assert "README.md" in served.events("not graph files")[-1]["names"]

    for name in ("both.npz", "second.dot.gz"):
        (folder / name).unlink()
    assert reload(served).keys() == {"first"}
    with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
        are_apart(served, alias="second")
    assert not are_apart(served, digest=digests["second"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("kept.dagitty", "dag { A -> ", "kept.dagitty"),
        ("kept.dagitty", "", "empty"),
        ("kept.dagitty", "dag { A -> B -> A }", "cycle"),
        ("kept.dagitty", f"dag {{ {' '.join(f'v{i}' for i in range(5001))} }}", "--max-nodes"),
        ("kept.csv", "A,C\n", "would both have the alias"),
        (os.fsdecode(b"\xff.dagitty"), CHAIN, "not UTF-8"),
    ],
    ids=["cut off", "empty", "invalid", "too large", "two files", "name"],
)
def test_a_bad_file_leaves_the_last_good_graph_and_stops_no_other(
    served, folder, name, text, cause
):
    (folder / "kept.dagitty").write_text(COLLIDER)
    (folder / "later.dagitty").write_text(CHAIN)
    before, failures = reload(served), served.metric("fastsep_reload_failures_total")
    (folder / name).write_text(text)
    (folder / "later.dagitty").write_text(COLLIDER)
    after = reload(served)
    (folder / name).unlink()
    assert after == before | {"later": before["kept"]} != before
    assert are_apart(served, alias="kept")
    assert cause in served.events("reload failed")[-1]["cause"]
    assert served.metric("fastsep_reload_failures_total", what="graph") == failures + 1


def test_a_folder_that_is_gone_keeps_its_graphs(served, folder):
    before, away = reload(served), folder.rename(folder.with_name("away"))
    try:
        assert reload(served) == before
    finally:
        away.rename(folder)
    assert any("cannot read the folder" in e["cause"] for e in served.events("reload failed"))


def test_a_file_that_grows_while_it_is_read_is_refused(tmp_path, monkeypatch):
    def read_as_it_grows(path):
        graph = fs.read(path)
        with path.open("a") as file:
            file.write("B,C\n")
        return graph

    (path := tmp_path / "edges.csv").write_text("from,to\nA,B\n")
    monkeypatch.setattr(jobs, "read", read_as_it_grows)
    with pytest.raises(fs.InvalidGraph, match="changed while it was read"):
        jobs.read_file(path, Limits())


def test_positions_are_refused_by_an_alias_whose_nodes_have_changed(served, folder):
    def by_position(**graph):
        request = pb.TestSeparationRequest(graph=graph, batch=FIRST_AND_THIRD)
        response, call = served.stub().TestSeparation.with_call(request)
        return response.batch.flags, dict(call.trailing_metadata()).get("fastsep-digest")

    (path := folder / "moved.dagitty").write_text(CHAIN)
    chain = reload(served)["moved"]
    assert by_position(alias="moved") == (b"\0", chain)
    path.write_text(COLLIDER)
    collider = reload(served)["moved"]
    assert by_position(alias="moved") == (b"\1", collider)
    path.unlink()
    reload(served)
    path.write_text("dag { B; A; C; A -> B <- C }")
    reload(served)
    refused = pytest.raises(grpc.RpcError, match=r"FAILED_PRECONDITION(?s:.*)by the digest")
    with refused:
        by_position(alias="moved")
    listing = pb.ListImpliedIndependenciesRequest(graph={"alias": "moved"}, as_columns=True)
    with pytest.raises(grpc.RpcError, match="FAILED_PRECONDITION"):
        list(served.stub().ListImpliedIndependencies(listing))
    assert by_position(digest=collider)[0] == b"\1" and are_apart(served, alias="moved")


def test_under_load_no_call_fails_and_no_answer_mixes_two_graphs(served, folder):
    """The graphs have the same names at other positions, and other edges."""
    n, done, stub = 60, threading.Event(), served.stub()
    names = [f"v{i}" for i in range(n)]
    graphs = [
        fs.Graph([(f"v{u}", f"v{v}") for u, _, v in random_graph(n, seed).edges()], nodes)
        for seed, nodes in enumerate((names, names[::-1]))
    ]
    rows, named = random_rows(n, 5000), {"rows": 1000, "names": names}
    for key, column in zip(("x", "y", "given"), rows, strict=True):
        parts = {"named": column[:1000].indices, "sizes": column[:1000].sizes}
        named[key] = {part: {"data": v.astype("<u4").tobytes()} for part, v in parts.items()}
    columns = [[[names[v] for v in row] for row in column.tolist()] for column in rows]
    flags = [fs.batch.is_separated(g, *columns).tolist() for g in graphs]
    statements = [list(islice(fs.implied_independencies(g, basis="local"), 40)) for g in graphs]
    ancestors = [fs.ancestors(g, "v59") for g in graphs]
    assert all(one != other for one, other in (flags, statements, ancestors))

    def batch_of_five_calls():
        remote = client.get("busy")
        which = graphs.index(remote.graph)
        assert fs.batch.is_separated(remote, *columns).tolist() == flags[which]
        return which

    def one_by_name():
        request = pb.GetAncestorsRequest(graph={"alias": "busy"}, x=["v59"])
        return ancestors.index(set(stub.GetAncestors(request).nodes))

    def batch_by_name():
        request = pb.TestSeparationRequest(graph={"alias": "busy"}, batch=named)
        bits = np.frombuffer(stub.TestSeparation(request).batch.flags, np.uint8)
        return [each[:1000] for each in flags].index(
            np.unpackbits(bits, bitorder="little").tolist()
        )

    def listing_in_pages(between=lambda: None):
        listed, token = [], ""
        for _ in range(4):
            request = pb.ListImpliedIndependenciesRequest(
                graph={"alias": "busy"}, basis="local", limit=10, resume_token=token
            )
            for message in stub.ListImpliedIndependencies(request):
                listed += [tuple(map(frozenset, (s.x, s.y, s.given))) for s in message.statements]
                token = message.progress.resume_token
            between()
        return statements.index(listed)

    def repeat(ask):
        while not done.is_set():
            seen[ask, ask()] += 1

    def switch_to(which):
        fs.write(graphs[which], folder / "busy.npz")
        reload(served)

    def wait_for_all_to_see(which):
        before = seen.copy()
        until(lambda: any(r.done() for r in runs) or all((seen - before)[a, which] for a in asks))

    seen, asks = Counter(), (batch_of_five_calls, one_by_name, batch_by_name, listing_in_pages)
    switch_to(0)
    with fs.connect(served.address) as client, ThreadPoolExecutor(len(asks)) as threads:
        old = client.get("busy")
        runs = [threads.submit(repeat, ask) for ask in asks]
        try:
            for which in [1, 0] * 5:
                switch_to(which)
                wait_for_all_to_see(which)
            assert listing_in_pages(between=lambda: switch_to(1)) == 0
        finally:
            done.set()
        assert [run.result() for run in runs] == [None] * len(asks)
        assert fs.batch.is_separated(old, *columns).tolist() == flags[0] and one_by_name() == 1


def test_old_graphs_make_room_and_their_handles_go_on(tmp_path):
    graphs, rows = [random_graph(1000, seed) for seed in range(8)], random_rows(1000, 100)
    fs.write(graphs[0], path := tmp_path / "g.npz")
    with Server(path, max_memory_bytes=1_000_000) as server, fs.connect(server.address) as client:
        first = client.get("g")
        for g in graphs[1:]:
            fs.write(g, path)
            digests = reload(server)
            assert client.get("g").graph == g
        with pytest.raises(fs.GraphNotFound):
            client.get(first.digest)
        assert np.array_equal(*(fs.batch.is_separated(g, *rows) for g in (first, graphs[0])))
        fs.write(random_graph(20_000), path)
        assert reload(server) == digests
        path.unlink()
        assert reload(server) == digests
        too_large, missing = server.events("reload failed")
        assert "--max-memory-bytes" in too_large["cause"]
        assert missing["cause"] == f"{path}: No such file or directory"


def test_a_folder_of_parquet_parts_is_one_graph(tmp_path):
    alone, within = tmp_path / "spark", tmp_path / "models" / "dask.parquet"
    for table in (alone, within):
        table.mkdir(parents=True)
        for i, edge in enumerate([("A", "B"), ("B", "C")]):
            part = pyarrow.table({"from": [edge[0]], "to": [edge[1]]})
            parquet.write_table(part, table / f"part-{i}.parquet")
    (alone / "_SUCCESS").touch()
    with Server(alone, within.parent) as server, fs.connect(server.address) as client:
        assert reload(server) == client.aliases()
        edges = {alias: client.get(alias).graph.edges() for alias in client.aliases()}
    assert edges == dict.fromkeys(["dask", "spark"], fs.parse(CHAIN).edges())


def test_tokens_and_certificates_are_rotated_and_never_turned_off(tmp_path):
    def issue(era):
        ca, pem = trustme.CA(), tmp_path / f"{era}.pem"
        ca.cert_pem.write_to_path(trusted := tmp_path / f"{era}_ca.pem")
        pem.write_bytes(ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes())
        both.write_bytes(pem.read_bytes())
        client_ca.write_bytes(trusted.read_bytes())
        tokens.write_text(era)
        return {"tls_ca": trusted, "client_cert": pem, "client_key": pem, "token": era}

    both, client_ca, tokens, mine = (tmp_path / n for n in ("both", "ca", "tokens", "mine"))
    old = issue("old")
    mine.write_text("old")
    flags = {"tls_cert": both, "tls_key": both, "tls_client_ca": client_ca, "token_file": tokens}
    with Server(reconnect_after=1000, **flags) as server:
        revoked = fs.connect(server.address, **old)
        rotated = fs.connect(server.address, **old | {"token": None, "token_file": mine})
        new = issue("new")
        mine.write_text("new")

        def assert_only_the_new_ones_work():
            assert fs.connect(server.address, **new).aliases() == rotated.aliases() == {}
            with pytest.raises(fs.AccessDenied):
                revoked.aliases()
            for stale in (["tls_ca"], ["client_cert", "client_key"]):
                with pytest.raises(fs.ServerUnavailable):
                    fs.connect(server.address, 0.2, **new | {key: old[key] for key in stale})

        reload(server)
        assert_only_the_new_ones_work()
        tokens.write_text("\n")
        both.write_bytes(both.read_bytes()[:100])
        reload(server)
        assert_only_the_new_ones_work()
        assert [e["what"] for e in server.events("reload failed")] == ["tokens", "certificates"]
        assert server.metric("fastsep_reload_failures_total") == 2


def test_a_signal_before_the_server_is_ready_and_a_graph_from_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "piped")
    (path := tmp_path / "g.dagitty").write_text(CHAIN)
    server = Server(path, pipe)
    with pipe.open("w") as file:  # this waits for the server, which has read the first file
        path.write_text(COLLIDER)
        server.process.send_signal(signal.SIGHUP)
        file.write(CHAIN)
    with server:
        until(lambda: server.events("reloaded"))
        assert are_apart(server, alias="g") and not are_apart(server, alias="piped")
        assert not server.events("reload failed")


def test_a_bad_file_in_a_folder_keeps_a_server_from_starting(tmp_path):
    (tmp_path / "bad.dagitty").write_text("dag { A -> ")
    ended = subprocess.run(command(tmp_path), capture_output=True, text=True, timeout=60)
    assert ended.returncode == 2 and "bad.dagitty" in ended.stderr
