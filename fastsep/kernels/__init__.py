"""The compiled core: integer arrays in and out, with no names, exceptions or allocation.

Every graph arrives as a DAG, the `Snapshot`. Callers number the nodes by *position*, and kernels by
*rank*, a topological order, so a parent is always less than its child.

- `a <-> b` has become `a <- hidden -> b`, which keeps every separation and adjustment set.
- `a -- b` has become `a -> hidden <- b`, and the parents of a chain component have one more hidden
  child. A component and its hidden nodes have consecutive ranks, and count as ancestors together.
- A selection node counts as an ancestor of every query, and has lost the edges out of it.
- A feedback loop has lost its own edges, and one hidden parent takes the arrowheads that enter it.
An equivalence class is compiled from one member. `criteria/preconditions.py` finds the questions
  on which the members disagree.

Z separates X from Y exactly when it disconnects them in the moral graph of the ancestors of all
three. That graph is never built: a node and its parents, its family, are one clique of it, so
whatever reaches one member of a family reaches all. The blocked nodes next to what is reached are
its boundary, and minimal separators are boundaries.

There are three traversals. The first two are tuned by hand, and answer the same questions about
separation and adjustment at different costs:

- `local/` takes one question, climbs through its ancestors, and stops once the answer is certain.
- `lanes/` takes 512 questions, one bit each, and sweeps the whole graph a few times. On a large
  graph it sweeps only for their ancestors, and then searches from both ends of each question.
- `criteria/search.py` follows a table of rules. Every other criterion is a few such tables.

`index/` builds the snapshot, with two indexes that settle many questions without a traversal.
Rows come in through `checks.py`, and sets go out through `collect.py`. `paths.py` works on the
edges as they are drawn. `learning/` lists and computes a learner's tests of independence.
`classes/` turns one graph into another, such as its CPDAG or its PAG, and has a guide of its own.
`cliques/` builds the clique trees on which a class's DAGs are counted and sampled.
`runtime/` is the glue to numba, and knows nothing of graphs.

A kernel reads its stop flag at least once for every few passes over the graph or over a row.
What it wrote after the flag went up means nothing, but it leaves its working memory clear.
"""
