import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"


@pytest.mark.skipif(
    not (EXAMPLE / "node_modules").is_dir(), reason="run `npm install` in examples/node first"
)
def test_the_node_client_uploads_a_graph_and_runs_a_batch(server):
    command = ["node", EXAMPLE / "client.js", server.address]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, timeout=120)
    assert "1000000 answers" in done.stdout
