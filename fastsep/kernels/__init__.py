"""The compiled core: integer arrays in and out, with no names, exceptions or allocation.

Every graph arrives as a DAG. A bidirected edge `a <-> b` has become `a <- hidden -> b`, with a
latent node of its own, which keeps every separation and adjustment set. Nodes are numbered by
*rank*, a topological order, so a parent is always less than its child.

An edge `a -- b` has become `a -> hidden <- b`, and the parents of a chain component have one more
hidden child. A component and its hidden nodes are one *run* of ranks, which enters an area whole.
A selection node is in every area, and has lost the edges out of it, as a node that is given does.
An equivalence class is compiled from one of its members; `gates.py` knows where they disagree.

All the queries rest on one fact. X and Y are separated by Z exactly when Z cuts them apart in the
moral graph of their ancestors. That graph is never built: a node and its parents, its *family*,
are one clique of it, so a flood that is in one member of a family spreads to all. The words:

- *area*: the ancestors of the query's nodes. Only their families count.
- *wall*: a node that a flood can touch, but not pass through.
- *border*: the walls that a flood touched. Borders are where minimal separators come from.
- *cut*: which edges out of X a causal query deletes. See `questions.py`.

Two traversals give the same answers at different costs:

- `local/` takes one query, walks up from it, and stops as soon as the answer is certain.
- `lanes/` takes 512 queries, one bit each, and sweeps the whole graph a few times.

Before either, `local/shortcuts.py` tries the indexes of `forest.py` and `spine.py`.
`causal/` has the searches beyond adjustment, and `paths.py` lists open paths on the drawn edges.
`runtime/` is the glue to numba and LLVM, and knows nothing of graphs.
"""
