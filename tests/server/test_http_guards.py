"""Who may call over HTTP, and how much: tokens, TLS, hosts, origins, limits and slow clients."""

import gzip
import json
import signal
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing

import grpc
import pytest
import trustme
from fastsep_server.settings import Settings
from fastsep_server.web.browsers import BrowserGuard
from starlette.datastructures import Headers

import fastsep as fs
from fastsep.v1 import service_pb2 as pb
from tests.servers import Server, command, parallel_paths, until
from tests.web import JSON, SERVICE, SMOKING, Http, reply_on

SITE = "https://notebook.test"
PAIR = {"text": "dag { a -> b }"}


@pytest.fixture(scope="module")
def web(server):
    return Http(server)


@pytest.fixture(scope="module")
def started():
    limits = {"max_calls": 3, "max_rows": 50, "max_message_bytes": 2**17, "max_text_bytes": 2**15}
    names = {"allow_host": "Graphs.test", "allow_origin": f"{SITE}:443/"}
    with Server(
        http_port=0, max_transfer_seconds=1, reconnect_after=1, **limits, **names
    ) as server:
        yield server


@pytest.fixture
def tight(started):
    """A server with low limits, which each test leaves with nothing held."""
    yield started
    started.wait_until_idle()
    assert '"level": "error"' not in started.log_text()


def grpc_refusal(call, request):
    with pytest.raises(grpc.RpcError) as refused:
        call(request)
    return refused.value.code().name.lower(), refused.value.details()


def is_closed(connection):
    """Wait for the server to end a connection. Any data that comes first is dropped."""
    connection.settimeout(60)
    try:
        while connection.recv(2**20):
            pass
    except ConnectionResetError:
        pass
    return True


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Host": "[::1]:80"}, 200),
        ({"Host": "site.test"}, 403),
        ({"Host": "site.test", "Origin": "http://site.test"}, 403),
        ({"Host": "localhost.site.test"}, 403),
        ({"Host": "site.test@localhost"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": SITE}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:3000"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(web, headers, status):
    for reply in (
        web.post("GetServerInfo", {}, headers),
        web.request("GET", "/openapi.json", headers=headers),
    ):
        assert reply.status == status
        assert "access-control-allow-origin" not in reply.headers
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        assert status == 200 or "see --allow-" in reply.body["message"]


def test_a_named_host_or_origin_is_let_in(tight):
    web = Http(tight)
    assert web.post("GetServerInfo", {}, {"Host": "graphs.test:8080"}).status == 200
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    for reply in (
        web.request("OPTIONS", SERVICE + "GetServerInfo", headers={"Origin": SITE, **asking}),
        web.post("GetServerInfo", {}, {"Origin": SITE}),
    ):
        assert reply.status < 300 and reply.headers["access-control-allow-origin"] == SITE
    assert web.post("GetServerInfo", {}, {"Origin": f"{SITE}:8443"}).status == 403


def test_beyond_loopback_only_a_certificate_vouches_for_a_name():
    def admits(host, origin=None, **flags):
        guard = BrowserGuard(None, Settings(**flags), "0.0.0.0")
        headers = {"host": host} | ({"origin": origin} if origin else {})
        return guard.refusal(Headers(headers)) is None

    assert admits("192.0.2.1:8080") and admits("localhost") and not admits("site.test")
    assert admits("graphs.test", tls_cert="c")
    assert not admits("graphs.test", SITE, tls_cert="c")


@pytest.mark.parametrize(
    "flags", [{"allow_host": ["*"]}, {"allow_host": ["a:80"]}, {"allow_origin": ["*"]}]
)
def test_names_to_allow_are_checked(flags):
    with pytest.raises(fs.FastsepError, match=r"--allow-\w+ takes"):
        BrowserGuard(None, Settings(**flags), "127.0.0.1")


def test_a_taken_port_stops_the_start(web):
    words = command(http_port=web.address[1])
    done = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "Address already in use" in done.stderr


def test_limits_refuse_as_over_grpc(tight):
    web, stub = Http(tight), tight.stub()
    for fields, same in (
        ({"rows": [{"x": "a"}] * 51}, {"batch": {"rows": 51}}),
        ({"x": ["a" * 40_000]}, {"x": ["a" * 40_000]}),
    ):
        status, *refusal = web.post("GetAncestors", {"graph": PAIR, **fields}).error
        expected = grpc_refusal(stub.GetAncestors, pb.GetAncestorsRequest(graph=PAIR, **same))
        assert (status, *refusal) == (429, *expected)


def test_a_large_or_deep_body_is_refused(tight):
    web, padded = Http(tight), b"{}" + b" " * 2**17
    with closing(web.begin("GetServerInfo", 10**12)) as unsent:
        announced = reply_on(unsent)
    for reply in (
        announced,
        web.post("GetServerInfo", iter([padded])),
        web.post("GetServerInfo", gzip.compress(padded), {"Content-Encoding": "gzip"}),
    ):
        assert reply.error[:2] == (429, "resource_exhausted")
        assert "131,072 (--max-message-bytes)" in reply.error[2]
    assert "(--max-nesting)" in web.post("GetServerInfo", b'{"a":' + b"[" * 50_000).error[2]
    brackets = '\\"' + "[" * 200 + "\\"  # in a name they are no nesting
    assert "unknown node" in web.post("GetAncestors", {"graph": PAIR, "x": brackets}).error[2]


def test_json_has_a_limit_of_its_own(web):
    with closing(web.begin("GetServerInfo", 2**24 + 1)) as unsent:
        assert "(--max-json-bytes)" in reply_on(unsent).error[2]


def test_both_ports_share_the_limit_on_calls(tight):
    with ExitStack() as stack:
        remote = stack.enter_context(fs.connect(tight.address)).put(parallel_paths(60))
        listings = [fs.minimal_separators(remote, "x", "y") for _ in range(3)]
        reply = Http(tight).post("GetServerInfo", {})
        expected = grpc_refusal(tight.stub().GetServerInfo, pb.GetServerInfoRequest())
        listings.clear()
    assert reply.error == (429, *expected) and "--max-calls" in expected[1]
    assert reply.headers["trailer-fastsep-retry"] == "later"


def test_a_connection_is_kept_until_it_is_time_to_connect_anew(tight):
    def is_last():
        connection.request("POST", SERVICE + "GetServerInfo", "{}", JSON)
        replies.append(reply_on(connection))
        return replies[-1].headers["connection"] == "close"

    replies = []
    with closing(Http(tight).connect()) as connection:
        until(is_last)
    assert len(replies) > 1 and {reply.status for reply in replies} == {200}


def test_slow_senders_are_dropped(tight):
    web = Http(tight)
    with ExitStack() as stack:
        silent, halfway = (stack.enter_context(socket.create_connection(web.address)) for _ in "12")
        halfway.sendall(b"POST / HTTP/1.1\r\nHost: loc")
        slow_body = stack.enter_context(closing(web.begin("GetServerInfo", 100)))
        slow_body.send(b"{")
        assert "(--max-transfer-seconds)" in reply_on(slow_body).error[2]
        assert is_closed(silent) and is_closed(halfway) and is_closed(slow_body.sock)


def test_an_answer_that_is_not_read_is_counted_and_then_dropped(tight):
    with fs.connect(tight.address) as client:
        names = [f"{i:0>1000}" for i in range(400)]
        graph = {"digest": client.put(fs.Graph([(name, "sink") for name in names])).digest}
    with closing(Http(tight).connect()) as idle:
        question = {"graph": graph, "rows": [{"x": "sink"}] * 50}
        idle.request("POST", SERVICE + "GetAncestors", json.dumps(question), JSON)
        until(lambda: tight.metric("fastsep_queued_bytes") > 20_000_000)
        until(lambda: not tight.metric("fastsep_queued_bytes"))


@pytest.fixture
def long_question(client):
    """Resuming a listing skips what came before, and here that would take years."""
    question = {"graph": {"digest": client.put(parallel_paths(60)).digest}, "x": "x", "y": "y"}
    return lambda token: (
        question | {"resume_token": f"{2**59}@{token.partition('@')[2]}" * bool(token)}
    )


def test_a_deadline_or_a_lost_client_stops_the_work(web, server, long_question):
    def cancelled():
        return server.metric("fastsep_calls_total", rpc="ListMinimalSeparators", code="CANCELLED")

    first = web.post("ListMinimalSeparators", long_question("")).body
    endless, before = long_question(first["progress"]["resume_token"]), cancelled()
    reply = web.post("ListMinimalSeparators", endless, {"Connect-Timeout-Ms": "50"})
    assert reply.error[:2] == (504, "deadline_exceeded")
    until(lambda: cancelled() == before + 1)
    with closing(web.connect()) as connection:
        connection.request("POST", SERVICE + "ListMinimalSeparators", json.dumps(endless), JSON)
        until(lambda: server.metric("fastsep_open_calls"))
    until(lambda: cancelled() == before + 2 and not server.metric("fastsep_open_calls"))


def test_tls_tokens_reloads_and_draining(tmp_path):
    """One server goes through all of them, as starting one takes seconds."""

    def install(ca, token):
        ca.cert_pem.write_to_path(tmp_path / "ca")
        ca.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
        (tmp_path / "tokens").write_text(token)

    def client(trusted, issuer, token=""):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trusted.configure_trust(context)
        if issuer:
            issuer.issue_cert("client.test").configure_cert(context)
        return Http(server, context, {"Authorization": f"Bearer {token}"})

    def reload():
        count = len(server.events("reloaded"))
        server.process.send_signal(signal.SIGHUP)
        until(lambda: len(server.events("reloaded")) > count)

    old, new = trustme.CA(), trustme.CA()
    install(old, "first-token")
    (graph := tmp_path / "smoking.dagitty").write_text("dag { a -> b }")
    pem = tmp_path / "pem"
    flags = {"tls_cert": pem, "tls_key": pem, "tls_client_ca": tmp_path / "ca"}
    with Server(graph, http_port=0, token_file=tmp_path / "tokens", **flags) as server:
        web, stranger = client(old, old, "first-token"), client(old, old, "wrong-token")
        assert web.url.startswith("https://")
        assert web.ask("TestSeparation", x="a", y="b") == {"separated": False}
        with closing(stranger.begin("PutGraph", 10**6)) as unsent:  # refused before its body
            refusals = [reply_on(unsent), stranger.request("GET", "/openapi.json")]
        for reply in refusals:
            assert reply.error == (401, "unauthenticated", "the bearer token is missing or wrong")
        assert server.metric("fastsep_refused_tokens_total") == 2
        assert stranger.request("GET", "/healthz").status == 200
        for refused in (client(old, None), client(old, new), Http(server)):
            with pytest.raises(OSError):
                refused.request("GET", "/healthz")

        install(new, "second-token")
        graph.write_text("dag { a; b }")
        reload()
        web = client(new, new, "second-token")
        assert web.ask("TestSeparation", x="a", y="b") == {"separated": True}
        assert client(new, new, "first-token").post("GetServerInfo", {}).status == 401
        for refused in (client(old, new), client(new, old)):
            with pytest.raises(OSError):
                refused.request("GET", "/healthz")

        pem.write_text("not a certificate")
        reload()
        body = json.dumps({"graph": SMOKING, "x": "a", "y": "b"}).encode()
        bearer = {"Authorization": "Bearer second-token"}
        with closing(web.begin("TestSeparation", len(body), bearer)) as open_call:
            until(lambda: server.metric("fastsep_open_calls"))
            server.process.terminate()
            until(lambda: server.events("draining"))
            open_call.send(body)
            assert reply_on(open_call).body == {"separated": True}
        assert server.process.wait(60) == 0
        assert "-token" not in server.log_text()
