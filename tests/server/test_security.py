import os
import pickle
import re
import subprocess
from types import SimpleNamespace

import grpc
import pytest
import trustme
from fastsep_server.security import require_safe
from grpc_health.v1 import health_pb2, health_pb2_grpc

import fastsep as fs
from fastsep.remote.channel import Endpoint, split_addresses, uses_tls
from fastsep.remote.credentials import read_tokens
from fastsep.remote.rpcs import SERVICE
from fastsep.v1 import service_pb2
from tests.servers import DIRECT, FASTSEP, Server, command, until

TOKEN, SECOND = "a-token-for-tests", "its-successor"
PATHS = [
    *(
        f"/{SERVICE}/{m}"
        for m in service_pb2.DESCRIPTOR.services_by_name["FastsepService"].methods_by_name
    ),
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
]
CHAIN = fs.Graph([("A", "B")])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, ca, other = tmp_path_factory.mktemp("tls"), trustme.CA(), trustme.CA()
    ca.cert_pem.write_to_path(folder / "ca")
    other.cert_pem.write_to_path(folder / "other_ca")
    for name, issuer in (("server", ca), ("client", ca), ("stranger", other)):
        cert = issuer.issue_cert("127.0.0.1", "fastsep.test")
        cert.cert_chain_pems[0].write_to_path(folder / name)
        cert.private_key_pem.write_to_path(folder / f"{name}_key")
    (folder / "tokens").write_bytes(f"\ufeff{TOKEN} \r\n\r\n{SECOND}\r\n".encode())
    return SimpleNamespace(**{path.name: path for path in folder.iterdir()})


@pytest.fixture(scope="module")
def guarded(files):
    flags = {"tls_cert": files.server, "tls_key": files.server_key, "token_file": files.tokens}
    with Server(log_level="debug", **flags) as server:
        yield server


@pytest.fixture(scope="module")
def mutual(files):
    flags = {"tls_cert": files.server, "tls_key": files.server_key, "tls_client_ca": files.ca}
    with Server(health_port=0, **flags) as server:
        yield server


def tls_channel(server, *pems):
    credentials = grpc.ssl_channel_credentials(*(pem.read_bytes() for pem in pems))
    return grpc.secure_channel(server.address, credentials, DIRECT)


def codes(channel, authorization=None):
    """The statuses with which the RPCs end, on an empty request."""
    metadata = [("authorization", authorization)] if authorization else []
    calls = [channel.stream_stream(path)(iter([b""]), metadata=metadata) for path in PATHS]
    for call in calls:
        try:
            list(call)
        except grpc.RpcError:
            continue
    return {call.code().name for call in calls}


def is_serving(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    return reply.status == reply.SERVING


@pytest.mark.parametrize(
    "offer",
    [None, "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}"],
)
def test_every_rpc_but_health_needs_the_token(guarded, files, offer):
    channel = tls_channel(guarded, files.ca)
    assert codes(channel, offer) == {"UNAUTHENTICATED"}
    assert is_serving(channel)


def test_any_token_in_the_file_works_and_none_is_shown(guarded, files):
    assert codes(tls_channel(guarded, files.ca), f"bearer {SECOND}") == {"OK", "INVALID_ARGUMENT"}
    with fs.connect(guarded.address, tls_ca=files.ca, token=TOKEN) as client:
        remote = client.put(CHAIN)
        assert fs.ancestors(pickle.loads(pickle.dumps(remote)), "B") == {"A", "B"}
    with pytest.raises(fs.AccessDenied, match="missing or wrong"):
        fs.connect(guarded.address, tls_ca=files.ca, token=f"{TOKEN}?")
    until(lambda: guarded.events("call"))
    shown = guarded.log_text() + repr(remote) + repr(client.endpoint)
    assert TOKEN not in shown and SECOND not in shown


def test_credentials_from_the_environment_stay_out_of_pickles(guarded, files, monkeypatch):
    monkeypatch.setenv("FASTSEP_TOKEN", TOKEN)
    monkeypatch.setenv("FASTSEP_TLS_CA", str(files.ca))
    with fs.connect(guarded.address) as client:
        pickled = pickle.dumps(client.put(CHAIN))
    assert TOKEN.encode() not in pickled
    assert fs.ancestors(pickle.loads(pickled), "B") == {"A", "B"}


def test_the_command_line_takes_credentials_from_the_environment(guarded, files):
    words = [FASTSEP, "separated", "-", "-x", "A", "-y", "B", "--server", guarded.address]
    for token, status in ((TOKEN, 0), ("wrong", 2)):
        env = os.environ | {"FASTSEP_TLS_CA": str(files.ca), "FASTSEP_TOKEN": token}
        done = subprocess.run(words, input="dag { A; B }", env=env, capture_output=True, text=True)
        assert done.returncode == status
    assert done.stderr == "fastsep: error: the bearer token is missing or wrong\n"


def test_a_server_takes_its_token_from_the_environment():
    with Server(env={"FASTSEP_TOKEN": TOKEN}) as server:
        assert codes(server.channel()) == {"UNAUTHENTICATED"}
        assert fs.connect(server.address, token=TOKEN).aliases() == {}


def test_the_client_refuses_a_wrong_certificate(guarded, files):
    for wrong in ({"tls_ca": files.other_ca}, {"tls_ca": files.ca, "server_name": "other.test"}):

        def refusal(wrong=wrong):
            with pytest.raises(fs.ServerUnavailable) as caught:
                fs.connect(guarded.address, 0, token=TOKEN, **wrong)
            return re.search("(?i)certificate|verif", str(caught.value))

        until(refusal)  # on a slow machine, the time can run out before the handshake fails


def test_the_client_names_a_file_that_it_cannot_use(guarded, files):
    with pytest.raises(fs.AccessDenied, match="tokens holds no PEM certificate"):
        fs.connect(guarded.address, tls_ca=files.tokens)
    with pytest.raises(fs.AccessDenied, match="its unencrypted key"):
        fs.connect(guarded.address, client_cert=files.client, client_key=files.server_key)


def test_the_environment_cannot_silently_turn_off_the_tls_that_a_call_asks_for(
    server, files, monkeypatch
):
    monkeypatch.setenv("FASTSEP_TLS", "0")
    with pytest.raises(fs.AccessDenied, match="turns TLS off"):
        fs.connect(server.address, tls_ca=files.ca, token=TOKEN)


def test_every_rpc_needs_the_right_client_certificate(mutual, files):
    stranger = tls_channel(mutual, files.ca, files.stranger_key, files.stranger)
    for channel in (mutual.channel(), tls_channel(mutual, files.ca), stranger):
        assert codes(channel) == {"UNAVAILABLE"}
    mine = {"tls_ca": files.ca, "client_cert": files.client, "client_key": files.client_key}
    for address, name in ((mutual.address, "fastsep.test"), ([mutual.address] * 2, None)):
        with fs.connect(address, server_name=name, **mine) as client:
            assert fs.ancestors(client.put(CHAIN), "B") == {"A", "B"}


def test_the_health_port_has_health_and_nothing_else(mutual):
    channel = grpc.insecure_channel(mutual.events("ready")[0]["health"], DIRECT)
    assert is_serving(channel)
    assert codes(channel) == {"UNIMPLEMENTED"}


@pytest.mark.parametrize("ip", ["0.0.0.0", "::", "192.0.2.1"])
def test_beyond_loopback_needs_tls_and_authentication(ip):
    def check(tokens=False, **flags):
        unset = dict.fromkeys(("insecure", "tls_cert", "tls_client_ca"))
        require_safe(SimpleNamespace(**unset | flags), ip, tokens)

    for flags, lacks in (
        ({}, "TLS.*authentication"),
        ({"tokens": True}, "TLS"),
        ({"tls_cert": "c"}, "auth"),
    ):
        with pytest.raises(fs.FastsepError, match=f"needs {lacks}.*--insecure"):
            check(**flags)
    check(insecure=True)
    check(tokens=True, tls_cert="c")
    check(tls_cert="c", tls_client_ca="ca")


def test_unusable_settings_stop_the_start(files):
    for flags, words in (
        ({"tls_cert": files.server}, "both --tls-cert and --tls-key"),
        ({"tls_cert": files.server, "tls_key": files.client_key}, "its unencrypted key"),
    ):
        done = subprocess.run(command(**flags), capture_output=True, text=True, timeout=60)
        assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize(
    "name", ["TOKEN", "TOKEN_FILE", "TLS_CERT", "TLS_KEY", "TLS_CLIENT_CA", "STORE"]
)
def test_an_empty_variable_stops_the_start(name):
    env = os.environ | {f"FASTSEP_{name}": ""}
    done = subprocess.run(command(), env=env, capture_output=True, text=True, timeout=20)
    assert done.returncode == 2
    assert re.search(f"FASTSEP_{name} (is empty|holds no token)", done.stderr)


@pytest.mark.parametrize(
    ("flag", "value"),
    [("store", ""), ("store", "s3://b/c"), ("token_file", ""), ("tls_client_ca", " ")],
)
def test_a_flag_that_names_no_path_stops_the_start(flag, value, tmp_path):
    done = subprocess.run(command(**{flag: value}), cwd=tmp_path, capture_output=True, timeout=20)
    assert done.returncode == 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize(
    "name", ["token", "token_file", "tls", "tls_ca", "client_cert", "client_key", "server_name"]
)
def test_the_client_refuses_a_blank_credential(server, monkeypatch, name, blank):
    with pytest.raises(fs.AccessDenied, match=f"the {name} argument"):
        fs.connect(server.address, **{name: blank})
    monkeypatch.setenv(f"FASTSEP_{name.upper()}", blank)
    with pytest.raises(fs.AccessDenied, match=f"FASTSEP_{name.upper()} "):
        fs.connect(server.address)


@pytest.mark.parametrize("content", [b"", b" \n", b"secret words", "secret".encode("utf-16")])
def test_a_file_without_a_token_is_an_error_that_shows_none_of_it(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(fs.AccessDenied, match="no token") as caught:
        read_tokens(tmp_path / "t")
    assert "secret" not in str(caught.value).replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("address", "tls", "expected"),
    [
        ("localhost", None, False),
        ("[::1]:1", None, False),
        ("localhost,a.test", None, True),
        ("a.test", False, False),
    ],
)
def test_a_token_leaves_the_machine_in_the_clear_only_on_request(address, tls, expected):
    assert uses_tls(Endpoint(split_addresses(address), tls, *[None] * 6), True) is expected
