import subprocess
from pathlib import Path

import pytest

from tests.servers import Server

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"
pytestmark = pytest.mark.skipif(
    not (EXAMPLE / "node_modules").is_dir(), reason="run `npm install` in examples/node first"
)


def test_the_node_client_uploads_a_graph_and_runs_a_batch(server):
    command = ["node", EXAMPLE / "client.js", server.address]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120)
    assert "1000000 answers" in done.stdout


def test_a_large_call_outlives_the_request_to_connect_anew():
    """The client is busy when the request comes, and so sends on the old connection."""
    script = """
import { areSeparated, connect, putGraph } from "./fastsep.js";
const client = connect(process.argv[1]);
const graph = await putGraph(client, [["A", "B"], ["B", "C"]]);
const rows = Array(60_000).fill({ x: "A", y: "C", given: Array(9).fill("B") });
await areSeparated(client, graph, rows);
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
const answers = await areSeparated(client, graph, [...rows, ...rows, ...rows, ...rows]);
console.log(answers.filter(Boolean).length);
client.close();
"""
    with Server(reconnect_after=1) as server:
        command = ["node", "--input-type=module", "--eval", script, server.address]
        assert subprocess.check_output(command, cwd=EXAMPLE, timeout=120) == b"240000\n"
