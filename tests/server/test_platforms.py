"""What Windows and macOS lack, mocked in the server and in its worker processes."""

import os
import signal
import subprocess
import sys

import pytest

import fastsep as fs
from tests.servers import Server, command, random_graph

LIKE_WINDOWS = """
import asyncio, builtins, signal, sys
sys.modules["resource"] = None
del signal.SIGKILL, signal.SIGHUP, asyncio.SelectorEventLoop.add_signal_handler
def open_outside_proc(file, *args, plain=open, **options):
    if str(file).startswith("/proc/"):
        raise FileNotFoundError(file)
    return plain(file, *args, **options)
builtins.open = open_outside_proc
"""
LIKE_MACOS = """
import resource
def refuse(*_):
    raise ValueError("current limit exceeds maximum limit")
resource.setrlimit = refuse
"""


@pytest.mark.parametrize("mock", [LIKE_WINDOWS, LIKE_MACOS], ids=["Windows", "macOS"])
def test_a_server_starts_uses_a_worker_process_and_stops(tmp_path, mock):
    (tmp_path / "sitecustomize.py").write_text(mock)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    with Server(env={"PYTHONPATH": path}) as server, fs.connect(server.address) as client:
        g = random_graph(200)
        assert fs.to_cpdag(client.put(g)) == fs.to_cpdag(g)
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
        assert server.events("draining")


def test_numba_without_its_compiler_gets_a_message(server):
    script = f"""
import fastsep as fs
g = fs.Graph([("A", "B")])
assert fs.ancestors(fs.connect("{server.address}").put(g), "B") == {{"A", "B"}}
try:
    fs.ancestors(g, "B")
except fs.FastsepError as error:
    print(error)
"""
    options = {"env": os.environ | {"NUMBA_DISABLE_JIT": "1"}, "capture_output": True, "text": True}
    assert "NUMBA_DISABLE_JIT" in subprocess.run([sys.executable, "-c", script], **options).stdout
    done = subprocess.run(command(), timeout=60, **options)
    assert done.returncode == 2 and done.stderr.startswith("fastsep: error: numba's compiler")
