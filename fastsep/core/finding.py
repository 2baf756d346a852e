"""Finding nodes by a part of their names."""

from fastsep.core.names import Names


def containing(names: Names, text: str) -> list[int]:
    """The positions of the nodes whose name or label has the text in it, in any case."""
    text = text.casefold()
    found = {v for v, name in enumerate(names.nodes) if text in str(name).casefold()}
    labelled = (name for name, label in names.labels.items() if text in label.casefold())
    return sorted(found.union(v for v in map(names.find, labelled) if v is not None))


def best_first(names: Names, text: str) -> list[int]:
    """The nodes `containing` the text: the one of that name, those that start with it, the rest.

    >>> best_first(Names(["Wage", "Age group", "age", "Sex"]), "Age")
    [2, 1, 0]
    """
    folded = text.casefold()

    def rank(v: int) -> tuple[bool, bool, bool]:
        name = str(names.nodes[v])
        return name != text, name.casefold() != folded, not name.casefold().startswith(folded)

    return sorted(containing(names, text), key=rank)
