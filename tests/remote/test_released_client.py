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
from tests.servers import random_graph, random_rows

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

    # Ensembles and second graphs. The release's own engine gives the expected answers.
    truth, *guesses = (random_graph(60, seed) for seed in range(4))
    ensemble, rows = fs.Ensemble(guesses), random_rows(60, 50)
    remote, members = client.put(truth), client.put(ensemble)
    assert client.get(members.digest).ensemble == ensemble
    here, there = (fs.batch.is_separated(each, *rows) for each in (ensemble, members))
    assert here.tolist() == there.tolist()
    assert fs.batch.ancestors(members, rows[0]) == fs.batch.ancestors(ensemble, rows[0])
    for metric in ("shd", "parent_aid", "ancestor_aid", "oset_aid", "separation"):
        assert fs.distance(remote, guesses[0], metric) == fs.distance(truth, guesses[0], metric)
        here, there = (fs.distance(each, ensemble, metric) for each in (truth, remote))
        assert (here.count.tolist(), here.pairs) == (there.count.tolist(), there.pairs)
    assert fs.to_cpdag(remote) == fs.to_cpdag(truth)
    assert fs.are_equivalent(remote, fs.to_cpdag(truth))
    assert remote.edit([(0, "new")]).digest == client.put(truth.edit([(0, "new")])).digest
    study = fs.parse("dag { x -> m -> y; x <-> y }")
    assert fs.identify(client.put(study), "x", "y") == fs.identify(study, "x", "y")
print(len(paths))
"""


@corpus.needs_corpus
@pytest.mark.skipif(not RELEASED, reason="FASTSEP_RELEASED names no folder with a release in it")
def test_a_released_client_gets_the_answers_that_it_expects(server, tmp_path):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([RELEASED, str(Path(__file__).parents[2])])}
    env["NUMBA_CACHE_DIR"] = str(tmp_path)  # the release compiles kernels of its own
    command = [sys.executable, "-c", ASKING, server.address, RELEASED]
    asked = subprocess.check_output(command, env=env, cwd=tmp_path, text=True)
    assert int(asked) == len(corpus.answer_files())
