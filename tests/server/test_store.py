import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest

import fastsep as fs
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, random_graph, until


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("shared") / "store"


@pytest.fixture(scope="module")
def replicas(folder):
    with Server(store=folder, max_store_bytes=10**6) as one, Server(store=folder) as other:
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
    fs.connect(reader.address).restore(g, digest)
    assert ancestors(reader, digest) == fs.ancestors(g, 50)
    assert fs.read(path) == g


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
