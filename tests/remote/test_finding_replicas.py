"""Names and proxies, with a DNS server and a proxy that are mocks on loopback."""

import socket
import struct
import sys
import threading
from contextlib import contextmanager

import pytest

import fastsep as fs
from fastsep.remote import channel
from tests.servers import Server, parallel_paths, random_graph, random_rows, until


@contextmanager
def name_server(ips):
    """A port that answers every question for an IPv4 address with what `ips` then holds."""

    def serve():
        while (asked := udp.recvfrom(512))[0]:
            packet, client = asked
            end = packet.index(0, 12) + 5
            found = list(ips) if packet[end - 4 : end - 2] == b"\0\1" else []
            head = packet[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0) + packet[12:end]
            record = struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4)
            udp.sendto(head + b"".join(record + socket.inet_aton(ip) for ip in found), client)

    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        (thread := threading.Thread(target=serve)).start()
        try:
            yield udp.getsockname()[1]
        finally:
            udp.sendto(b"", udp.getsockname())
            thread.join()


@pytest.mark.skipif(sys.platform != "linux", reason="127.0.0.2 may be no address elsewhere")
def test_a_new_replica_behind_one_name_is_found_and_open_calls_go_on(monkeypatch):
    ips, env, g = ["127.0.0.1"], {"FASTSEP_RECONNECT_AFTER": "1"}, parallel_paths(17)
    with name_server(ips) as dns, Server(env=env) as old:
        target = f"dns://127.0.0.1:{dns}/replicas.test:{old.port}"
        monkeypatch.setattr(channel, "_target", lambda _: target)
        with fs.connect(old.address) as client:
            remote = client.put(g)
            listing = fs.minimal_separators(remote, "x", "y")
            with Server(host="127.0.0.2", port=old.port, env=env) as new:
                ips.append("127.0.0.2")
                until(lambda: fs.ancestors(remote, "x") and new.metric("fastsep_rows_total"), 20)
                assert sum(1 for _ in listing) == 2**17
        assert not old.metric("fastsep_calls_total", code="CANCELLED")


@pytest.mark.parametrize("names", [["a.test"], ["a.test", "b.test"]])
def test_each_replica_behind_a_name_gets_four_calls_in_flight(server, monkeypatch, names):
    # Each name has three replicas, which also have IPv6 addresses. One server stands for them all.
    monkeypatch.setattr(channel, "resolve", lambda _: ["127.0.0.1"] * 3 + ["::1"] * 3)
    if len(names) == 1:  # gRPC would look this one up by itself
        monkeypatch.setattr(channel, "_target", lambda _: f"ipv4:{server.address}")
    for variable in ("https_proxy", "http_proxy", "grpc_proxy"):
        monkeypatch.delenv(variable, raising=False)
    with fs.connect([f"{name}:{server.port}" for name in names]) as client:
        remote, call, futures = client.put(random_graph(50)), client.call, []
        client.limits["max-rows"] = 10
        monkeypatch.setattr(
            client, "call", lambda *a, **k: futures.append(call(*a, **k)) or futures[-1]
        )
        finish, started = remote._finish, []
        remote._finish = lambda *args: started.append(len(futures)) or finish(*args)
        fs.batch.is_separated(remote, *random_rows(50, 400))
        assert started[0] == 4 * 3 * len(names)


@pytest.mark.parametrize("variable", ["https_proxy", "http_proxy", "grpc_proxy"])
def test_a_list_of_replicas_is_dialled_directly(server, monkeypatch, variable):
    monkeypatch.setattr(channel, "resolve", lambda _: ["127.0.0.1"])
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("https_proxy", "http_proxy", "grpc_proxy", "no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with fs.connect([f"{name}.test:{server.port}" for name in "ab"], timeout=3) as client:
            assert "smoking" in client.aliases()
