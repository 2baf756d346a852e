"""The cross-fitted regressions that estimators and tests use as nuisance models.

`learner.py` is the interface. `stacking.py` has the default model, on the terms of `terms.py`.
`cells.py` adds fixed effects, for the groups of rows that `cell_search.py` finds.

A matrix here has a row for each variable or term, and a column for each row of the data.
"""
