"""A certificate that gRPC cannot serve neither replaces a good one nor lets a server start."""

import asyncio
import datetime
import shutil
import signal
import subprocess

import pytest
import trustme
from fastsep_server.security import Certificates
from fastsep_server.settings import Settings

import fastsep as fs
from tests.servers import Server, command, until

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")

USABLE = {"RSA": "rsa:2048", "P-384": "ec -pkeyopt ec_paramgen_curve:P-384"}
UNUSABLE = {
    "Ed25519": "ed25519",
    "Ed448": "ed448",
    "P-521": "ec -pkeyopt ec_paramgen_curve:P-521",
    "RSA-PSS": "rsa-pss",
}


def write(path, kind):
    """Put a key and its self-signed certificate in one file."""
    if kind == "expired":
        issued = trustme.CA().issue_cert("127.0.0.1", not_after=datetime.datetime(2020, 1, 1))
        issued.private_key_and_cert_chain_pem.write_to_path(path)
        return
    words = f"openssl req -x509 -nodes -subj /CN=test -newkey {(USABLE | UNUSABLE)[kind]}".split()
    words += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "-"]
    path.write_bytes(subprocess.run(words, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    write(good := folder / "good", "RSA")
    shutil.copy(good, current := folder / "current")
    with Server(tls_cert=current, tls_key=current) as server:
        yield server, good, current


@pytest.mark.parametrize("kind", [*UNUSABLE, "expired"])
def test_the_last_good_certificate_stays_and_the_log_says_why(served, kind):
    server, good, current = served
    reloads, failures = len(server.events("reloaded")), len(server.events("reload failed"))
    write(current, kind)
    server.process.send_signal(signal.SIGHUP)
    until(lambda: server.events("reloaded")[reloads:])
    (failure,) = server.events("reload failed")[failures:]
    assert failure["what"] == "certificates" and str(current) in failure["cause"]
    with fs.connect(server.address, 2, tls_ca=good) as client:
        assert client.aliases() == {}


def test_a_server_does_not_start_with_one_that_it_cannot_serve(tmp_path):
    write(pem := tmp_path / "pem", "Ed25519")
    words = command(tls_cert=pem, tls_key=pem)
    done = subprocess.run(words, capture_output=True, text=True, timeout=30)
    assert done.returncode == 2 and "P-256" in done.stderr


@pytest.mark.parametrize("names", [["*.example.test"], ["someone@example.test"], ["::1"]])
def test_a_certificate_may_have_any_names_and_a_chain(tmp_path, names):
    issued = trustme.CA().create_child_ca().issue_cert(*names)
    issued.private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "pem")
    assert asyncio.run(Certificates(Settings(tls_cert=pem, tls_key=pem)).load())


@pytest.mark.parametrize("kind", USABLE)
def test_the_usual_keys_pass(tmp_path, kind):
    write(pem := tmp_path / "pem", kind)
    assert asyncio.run(Certificates(Settings(tls_cert=pem, tls_key=pem)).load())
