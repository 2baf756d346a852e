"""The client of the last release, against this server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests import corpus

RELEASED = os.environ.get("FASTSEP_RELEASED")
ASKING = """
import sys
import fastsep as fs
from tests import corpus

assert fs.__file__.startswith(sys.argv[2]), fs.__file__
paths = sorted(corpus.ROOT.glob("answers/*/*.json"))
with fs.connect(sys.argv[1]) as client:
    for path in paths:
        corpus.check_answers(path, client.put)
    for fact in [*corpus.PITFALLS, *corpus.WORKED_EXAMPLES]:
        corpus.check_fact(fact, client.put)
    no_effect = client.put(fs.Graph(bidirected=[("x", "y")]))
    assert str(fs.identify(no_effect, "x", "y")) == "P(y | do(x)) = P(y)"
    assert fs.why_no_adjustment(no_effect, "x", "y")[-1].cause == "open_path"
print(len(paths))
"""


@corpus.needs_corpus
@pytest.mark.skipif(not RELEASED, reason="FASTSEP_RELEASED names no folder with a release in it")
def test_a_released_client_gets_the_answers_of_the_corpus(server, tmp_path):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([RELEASED, str(Path(__file__).parents[2])])}
    command = [sys.executable, "-c", ASKING, server.address, RELEASED]
    asked = subprocess.check_output(command, env=env, cwd=tmp_path, text=True)
    assert int(asked) == len(corpus.answer_files())
