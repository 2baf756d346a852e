"""Score PC on simulated data against the true graphs, invalid results included.

    python examples/score_pc.py [--runs 100] [--rows 500]

It needs fastsep's extra for data.
"""

import argparse

import fastsep as fs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100, help="how many graphs and data sets")
    parser.add_argument("--rows", type=int, default=500, help="the size of each data set")
    arguments = parser.parse_args()

    def learn(truth, seed):
        model = fs.data.LinearModel.random(truth, seed=seed, standardize=True)
        return fs.pc(fs.FisherZ(model.simulate(arguments.rows, seed=seed))).graph

    truths = fs.random_dags(arguments.runs, 15, edges_per_node=1.5, seed=0)
    learned = fs.Ensemble(learn(truth, seed) for seed, truth in enumerate(truths))
    repaired, changes = fs.repair(learned)
    print(f"{sum(map(bool, changes))} of {len(learned)} results are no CPDAG, and were repaired.")
    print(fs.compare(truths, repaired))
    # PC cannot do better than the truth's class, so that is what it is held to.
    for metric in ("parent_aid", "ancestor_aid", "oset_aid", "separation"):
        print(f"{metric:20}{fs.distance(fs.to_cpdag(truths), repaired, metric).share.mean():8.3f}")


if __name__ == "__main__":
    main()
