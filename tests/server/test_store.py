import copy
import dataclasses
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from fastsep_server.memory import Loaded
from fastsep_server.settings import Limits
from fastsep_server.store import Store

import fastsep as fs
from fastsep.formats.native import digest_of
from fastsep.remote.connection import Upload
from fastsep.v1 import service_pb2 as pb
from tests.servers import FASTSEP, Server, random_graph, until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shared") / "store"


@pytest.fixture(scope="module")
def replicas(folder):
    with (
        Server(store=folder, max_store_bytes=10**6) as one,
        Server(store=folder, max_nodes=5000, max_edges=9000) as other,
    ):
        yield one, other


def ancestors(server, digest):
    request = pb.GetAncestorsRequest(graph={"digest": digest}, x=["50"])
    return set(map(int, server.stub().GetAncestors(request).nodes))


def test_replicas_share_graphs_as_native_files(replicas, folder):
    g = random_graph(100)
    digest = fs.connect(replicas[0].address).put(g).digest
    assert ancestors(replicas[1], digest) == fs.ancestors(g, 50)
    assert fs.read(folder / f"{digest}.npz") == g


@pytest.mark.parametrize(("seed", "damage"), [(1, "cut"), (2, "flipped"), (3, "swapped")])
def test_a_damaged_file_is_reported_and_healed_by_a_client(replicas, folder, seed, damage):
    writer, reader = replicas
    g = random_graph(100, seed)
    digest = fs.connect(writer.address).put(g).digest
    path = folder / f"{digest}.npz"
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data[:500] if damage == "cut" else data)
    if damage == "swapped":
        fs.write(random_graph(100, 99), path)
    with pytest.raises(grpc.RpcError, match=r"NOT_FOUND(?s:.*)damaged"):
        ancestors(reader, digest)
    assert reader.events("stored graph is damaged")[-1]["path"] == str(path)
    assert reader.metric("fastsep_damaged_files_total") >= 1
    fs.connect(reader.address).restore(Upload(g), digest)
    assert ancestors(reader, digest) == fs.ancestors(g, 50)
    assert fs.read(path) == g


@pytest.mark.parametrize("nodes", [30, 100_000], ids=["in the question", "sent ahead"])
def test_a_question_stores_nothing(replicas, folder, nodes):
    server = replicas[0]  # a graph of 100,000 nodes is more than its store has room for
    client = fs.connect(server.address)
    guess = random_graph(nodes, seed=5)
    truth = client.put(fs.Graph(nodes=range(nodes)))
    files, held = sorted(folder.iterdir()), server.metric("fastsep_graphs")
    assert not fs.are_equivalent(truth, guess)
    for guesses in (guess, fs.Ensemble([guess])):
        assert fs.distance(truth, guesses, "shd").count == guess.structure.edge_count
    assert sorted(folder.iterdir()) == files
    assert nodes > 30 or server.metric("fastsep_graphs") == held


def test_a_command_stores_nothing(replicas, folder, tmp_path):
    (path := tmp_path / "g.dagitty").write_text("dag { asked -> once -> only }")
    files = sorted(folder.iterdir())
    words = [
        FASTSEP,
        "separated",
        path,
        "-x",
        "asked",
        "-y",
        "only",
        "--server",
        replicas[0].address,
    ]
    assert "once" in subprocess.run(words, capture_output=True, text=True).stdout
    assert sorted(folder.iterdir()) == files


def test_an_upload_or_an_edit_can_ask_not_to_be_stored(replicas, folder):
    def stored(*remotes):
        return [(folder / f"{each.digest}.npz").exists() for each in remotes]

    client, g = fs.connect(replicas[0].address), random_graph(100, seed=6)
    passing = client.put(g, store=False)
    edited, kept = passing.edit([(0, "a")]), passing.edit([(0, "b")], store=True)
    large_edit = kept.edit([(0, f"c{i}") for i in range(10_001)], store=False)
    ensemble = client.put(fs.Ensemble([g, g]), store=False)
    assert stored(kept, kept.edit([(0, "d")])) == [True, True]
    assert not any(stored(passing, edited, large_edit, kept.edit([(0, "e")], store=False)))

    # A replica that lacks them gets them again from a copy of the handle, and stores nothing.
    for handle in map(copy.deepcopy, (edited, ensemble)):
        handle.client.endpoint = fs.connect(replicas[1].address).endpoint
        assert fs.batch.ancestors(handle, [50])[0].tolist() == sorted(fs.ancestors(g, 50))
    assert not any(stored(edited, ensemble))
    assert stored(client.put(g)) == [True]


def test_a_digest_names_no_other_file(replicas, folder):
    fs.write(random_graph(100), folder.parent / "outside.npz")
    for digest in ("../outside", str(folder.parent / "outside"), "\0"):
        with pytest.raises(grpc.RpcError, match="no graph has"):
            ancestors(replicas[0], digest)


def test_a_full_store_refuses_and_drops_nothing(replicas, folder):
    client = fs.connect(replicas[0].address)
    client.put(random_graph(100))
    before = sorted(folder.iterdir())
    with pytest.raises(fs.LimitExceeded, match="--max-store-bytes"):
        client.put(random_graph(100_000))
    assert sorted(folder.iterdir()) == before


@pytest.mark.parametrize(("n", "flag"), [(5001, "--max-nodes"), (4000, "--max-edges")])
def test_a_stored_graph_meets_the_limits_of_its_reader(replicas, n, flag):
    writer, reader = replicas
    digest = fs.connect(writer.address).put(random_graph(n)).digest
    damaged = reader.metric("fastsep_damaged_files_total")
    with pytest.raises(grpc.RpcError, match=rf"RESOURCE_EXHAUSTED(?s:.*){flag}"):
        ancestors(reader, digest)
    assert reader.metric("fastsep_damaged_files_total") == damaged


def test_a_stored_class_is_checked_in_a_process_that_ends_with_its_last_caller(replicas, folder):
    reader, graphs = replicas[1], [fs.to_cpdag(random_graph(200, seed)) for seed in (0, 1)]
    first, second = digests = [digest_of(g.structure) for g in graphs]
    for g, digest in zip(graphs, digests, strict=True):
        fs.write(g, folder / f"{digest}.npz")
    assert ancestors(reader, first) == fs.ancestors(graphs[0], 50)
    (process,) = psutil.Process(reader.process.pid).children()
    process.suspend()
    request = pb.GetAncestorsRequest(graph={"digest": second}, x=["50"])
    with pytest.raises(grpc.RpcError, match="DEADLINE"):
        reader.stub().GetAncestors(request, timeout=1)
    until(lambda: not process.is_running())
    assert ancestors(reader, second) == fs.ancestors(graphs[1], 50)


def test_a_deleted_folder_is_made_again(replicas, folder):
    client = fs.connect(replicas[0].address)
    shutil.rmtree(folder)
    digest = client.put(g := random_graph(100)).digest
    assert fs.read(folder / f"{digest}.npz") == g


def test_a_large_store_is_not_counted_at_each_upload_yet_keeps_its_limit(tmp_path, monkeypatch):
    for i in range(1000):
        (tmp_path / f"{i:064}.npz").write_bytes(bytes(100))
    limits = Limits(**{each.name: 150_000 for each in dataclasses.fields(Limits)})
    store, scans, scandir = Store(tmp_path, limits), [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scans.append(path) or scandir(path))
    graphs = (Loaded(random_graph(100, seed).structure) for seed in range(100))
    with pytest.raises(fs.LimitExceeded, match="--max-store-bytes"):
        for graph in graphs:
            store.write(graph)
    assert len(scans) <= 2
    assert 145_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 150_000
    for i in range(100):
        (tmp_path / f"{i:064}.npz").unlink()
    store.write(graph)
    assert store.has(graph.digest)


def test_a_kill_during_a_write_loses_no_acknowledged_graph(tmp_path):
    acknowledged = {}

    def upload(client):
        for seed in range(1000):
            g = random_graph(200_000, seed)
            acknowledged[client.put(g).digest] = g

    with Server(store=tmp_path) as server, ThreadPoolExecutor() as pool:
        client = fs.connect(server.address)
        client.timeout = 0
        uploads = pool.submit(upload, client)
        process = psutil.Process(server.process.pid)

        def caught_writing():
            process.suspend()
            threads = [psutil.Process(thread.id) for thread in process.threads()]
            until(lambda: all(each.status() == psutil.STATUS_STOPPED for each in threads))
            return list(tmp_path.glob(".*.partial")) or process.resume()

        until(lambda: len(acknowledged) >= 2)
        (partial,) = until(caught_writing)
        server.kill()
        assert isinstance(uploads.exception(), fs.ServerUnavailable)
    assert partial.exists()
    os.utime(partial, (0, 0))
    with Server(store=tmp_path) as server:
        assert not partial.exists()
        for digest, g in acknowledged.items():
            assert ancestors(server, digest) == fs.ancestors(g, 50)
    assert all(len(fs.read(path).nodes) == 200_000 for path in tmp_path.iterdir())
