"""The terms of the formulas that `fastsep.identify` gives. `help(Formula)` has an example."""

from fastsep.answers.formula import Formula, Hedge, Probability, Product, Ratio, Sum, Term

__all__ = ["Formula", "Hedge", "Probability", "Product", "Ratio", "Sum", "Term"]
