"""The compiled core: integer arrays in and out, with no names, exceptions or allocation.

Every graph arrives as a DAG, the `Snapshot`. Callers number the nodes by *position*, and kernels by
*rank*, a topological order, so a parent is always less than its child.

- `a <-> b` has become `a <- hidden -> b`, which keeps every separation and adjustment set.
- `a -- b` has become `a -> hidden <- b`, and the parents of a chain component have one more hidden
  child. A component and its hidden nodes have consecutive ranks, and count as ancestors together.
- A selection node counts as an ancestor of every query, and has lost the edges out of it.
- A feedback loop has lost its own edges, and one hidden parent takes the arrowheads that enter it.
- An equivalence class is compiled from one member. `criteria/preconditions.py` finds the questions
  on which the members disagree.

Z separates X from Y exactly when it disconnects them in the moral graph of the ancestors of all
three. That graph is never built: a node and its parents, its family, are one clique of it, so
whatever reaches one member of a family reaches all. The blocked nodes next to what is reached are
its boundary, and minimal separators are boundaries.

`primitives.py` has the one adjacency builder, topological sort, closure and union-find. `index/`
builds the snapshot from them, with two indexes that settle many rows without a search. Rows come in
through `checks.py`, and sets go out through `collect.py`. `bitsets.py` has sets of nodes that are
read in order. `runtime/` is the glue to numba, and knows nothing of graphs.

Every criterion is written once, as tables of rules, and `criteria/` has two searches that run them:

1. `criteria/by_row.py` takes one row, at the cost of the nodes that it reaches.
2. `criteria/by_sweeps.py` takes 512 rows, with one bit for each. For front-door sets on wide-10000
   and deep-10000 it is 37 and 230 times as fast.

Separation and the minimal sets have searches that are tuned by hand. The factors below are for
`is_separated`, by CPU time, with each search forced in turn. The graphs are the benchmarks'.

3. `local/climb.py` takes one row, unites the families of its ancestors from the last one up, and
   stops once the answer is certain. On wide-10000 it is 15 times as fast as the tables.
4. `lanes/sweeps.py` floods the ancestors of 512 rows. On wide-10000 it is twice as fast as the
   tables on lanes. On deep-100000 it is 11 times as fast as climbing, for nearly minimal sets.
5. `lanes/bidirectional.py` uses lanes only to find the ancestors, and then searches from both ends
   of each row. For those same sets it is over 4 times as fast again.
6. `local/bidirectional.py` searches from both ends in a graph with `--` edges, where a climb would
   cross whole chain components. On the skeleton of wide-10000 it is 140 times as fast.
7. `local/back_door.py` is a climb that tests Pearl's criterion for all treatments together. A
   climb for each would take quadratic time.

These work without a snapshot, or find something other than a set of reached nodes:

8. `members.py` tests separation in each member of an ensemble. With one row for each member of 50
   nodes, it is 10 times as fast as compiling them.
9. `distances/` sweeps two graphs, with a lane for each treatment. On 1,000 nodes all its passes
   together take as long as two searches of the tables on lanes.
10. `index/patch.py` finds the nodes that an edit moves, between the two ends of the new arrow.
11. `flow/` finds a minimum cut, `paths.py` lists open paths in order of length, and
    `classes/possible.py` follows unshielded paths in a class, edge by edge.
12. `index/feedback.py` finds strong components, and `index/forest.py` a spanning forest.
13. In `classes/`, four searches test each step in a way that a closure cannot: `visibility.py`,
    `districts.py`, and FCI's in `fci.py` and `tails.py`. `cpdag.py` has the maximum
    cardinality search, and `cliques/tree.py` walks a clique tree.

`classes/` turns one graph into another, such as its CPDAG or its PAG, and has a guide of its own.
`cliques/` serves the counting and sampling of a class. `learning/` lists and computes a learner's
tests of independence.

A kernel reads its stop flag at least once for every few passes over the graph or over a row.
What it wrote after the flag went up means nothing, but it leaves its working memory clear.
"""
