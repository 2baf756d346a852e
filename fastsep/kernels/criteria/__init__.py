"""The criteria beyond separation and adjustment. Each is written once, and has two runners.

A criterion is a step that takes a runner `r` and the columns `q`. It puts nodes into sets, searches
by tables of rules, and rejects the rows that fail. `frontdoor.py` is the model.

- `rules.py` has the sets and the tables, and `operations.py` all that a criterion can do.
- `by_row.py` does those operations for one row, and `by_lanes.py` for a block of 512. The
  searches on lanes are in `by_sweeps.py`.
- `runners.py` makes a criterion into a `Method` with both.

On lanes a condition is a word with a bit for each row. So a criterion may branch on `r.goal` and
`r.cut`, but may only combine conditions with `|`, `&` and `~`, and pass them to an operation.
"""
