"""PC with a test of your own, which answers a whole batch in a few calls of numpy.

    python examples/own_batch_test.py

The test is Fisher's z on rank correlations. Unlike the plain one, it is not misled by columns that
were recorded on a curved scale (Harris and Drton 2013).
"""

import numpy as np
from scipy import stats

import fastsep as fs


def rank_test(data):
    """A function from a batch of tests to their p-values."""
    correlation = 2 * np.sin(np.pi / 6 * stats.spearmanr(data).statistic)

    def p_values(x, y, given):
        # The arguments hold column numbers, and all the given sets of a batch have one size.
        sets = given.indices.reshape(len(x), -1)
        columns = np.column_stack([x.indices, y.indices, sets])
        precision = np.linalg.inv(correlation[columns[:, :, None], columns[:, None, :]])
        partial = -precision[:, 0, 1] / np.sqrt(precision[:, 0, 0] * precision[:, 1, 1])
        z = np.arctanh(partial) * np.sqrt(len(data) - sets.shape[1] - 3)
        return 2 * stats.norm.sf(abs(z))

    return p_values


def main():
    a, b, c, d, e = np.random.default_rng(0).normal(size=(5, 2000))
    c += a + b
    d += c
    e += d
    data = np.column_stack([a, b, np.exp(c), d**3, e])

    by_ranks = fs.pc(fs.OwnTest(rank_test(data), range(5), alpha=0.01, batch=True))
    print("By ranks: ", by_ranks.graph.edges())
    print("By values:", fs.pc(fs.FisherZ(data)).graph.edges())


if __name__ == "__main__":
    main()
