"""What only a new interpreter can show."""

import os
import subprocess
import sys

LISTINGS = """
import fastsep as fs
edges = {(f"v{u}", f"v{v}") for v in range(12) for u in range(v) if (u * u + v) % 4 == 1}
g = fs.Graph(edges, {f"v{v}" for v in range(12)}, {("v2", "v7"), ("v3", "v4")}, latent={"v1"})
print(g.nodes, g.edges(), fs.moralize(g, {"v9", "v10"}).edges())
for basis in ("missing_edge", "pairwise", "local"):
    print(*fs.implied_independencies(g, basis=basis), sep=";")
for listing in (fs.minimal_separators, fs.adjustment_sets):
    print([sorted(z) for z in listing(g, {"v8", "v11"}, {"v9", "v10"})])
"""


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, env=os.environ | environment, text=True)


def test_the_hash_seed_changes_no_order():
    first, *others = (run(LISTINGS, PYTHONHASHSEED=seed) for seed in "012")
    assert first.count("_||_") > 50
    assert others == [first, first]


def test_import_and_building_a_graph_load_neither_numba_nor_grpc():
    code = "import sys, fastsep; fastsep.Graph([('B', 'C'), ('A', 'B')]); print(*sys.modules)"
    loaded = set(run(code).split())
    assert "fastsep" in loaded
    assert not loaded & {"numba", "llvmlite", "grpc"}


def test_a_local_query_loads_no_grpc():
    code = "import sys, fastsep as fs; fs.ancestors(fs.Graph([(0, 1)]), 1); print(*sys.modules)"
    assert "grpc" not in run(code).split()
