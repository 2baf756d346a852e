"""Equivalence classes and latent nodes: running the kernels of `fastsep.kernels.classes`.

`transformations.py` has what the rest of fastsep asks for, and `ensembles.py` applies that to each
member of an ensemble. `validity.py` sorts members into valid and invalid ones. The other modules
have the steps, and the checks of each kind.

Sorting edges costs more than most steps do. So the steps take and give *loose* graphs: a
`Structure` whose edges may be in any order and may repeat. A step removes no node, so that it also
serves the union of some members. `Transformation` sorts the edges and removes nodes at the end.
"""
