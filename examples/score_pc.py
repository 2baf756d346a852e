"""Score PC's results on simulated data against the true graph, invalid results included.

    python examples/score_pc.py [--runs 100] [--rows 500]

It needs causal-learn, and fastsep's extra for data.
"""

import argparse

import numpy as np
from causallearn.search.ConstraintBased.PC import pc

import fastsep as fs


def random_dag(n=15):
    """Each node draws two parents from the six before it."""
    children = np.arange(1, n).repeat(2)
    parents = children - 1 - np.random.default_rng(0).integers(np.minimum(children, 6))
    return fs.Graph.from_arrays(n, parents, children)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100, help="how many data sets")
    parser.add_argument("--rows", type=int, default=500, help="the size of each")
    arguments = parser.parse_args()
    truth = random_dag()
    model = fs.data.LinearModel.random(truth, seed=0)
    drawn = []
    for seed in range(arguments.runs):
        data = model.simulate(arguments.rows, seed=seed)
        result = pc(data.to_numpy(), show_progress=False)
        drawn.append(fs.Graph.from_causallearn(result, "unchecked", nodes=data.columns))

    # A result that is a CPDAG comes out of the repair as it went in.
    repairs = [fs.repair(g) for g in drawn]
    changed = [len(changes) for _, changes in repairs if changes]
    print(f"{len(changed)} of {len(drawn)} results are no CPDAG; {sum(changed)} edges repaired.")

    # PC cannot do better than the truth's class, so that is what it is held to.
    best, repaired = fs.to_cpdag(truth), fs.Ensemble(graph for graph, _ in repairs)
    scores = {"shd between classes, unrepaired": fs.distance(best, fs.Ensemble(drawn), "class_shd")}
    scores["shd between classes"] = fs.distance(best, repaired, "class_shd")
    for metric in ("parent_aid", "ancestor_aid", "oset_aid", "separation"):
        scores[metric] = fs.distance(best, repaired, metric)
    print(f"{'':31}{'mean':>7}{'least':>7}{'most':>7}{'pairs':>7}")
    for title, score in scores.items():
        counts = score.count
        print(f"{title:31}{counts.mean():7.1f}{counts.min():7}{counts.max():7}{score.pairs:7}")


if __name__ == "__main__":
    main()
