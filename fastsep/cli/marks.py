"""A file's exposure, outcome and adjusted marks: a command uses them, or says that it did not."""

import sys

import fastsep as fs
from fastsep.cli.output import in_order
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name
from fastsep.core.spelling import spell_set

Typed = list[str] | None


def _marked(graph: fs.Graph, mark: str) -> list[Name]:
    return in_order(graph.structure.names, getattr(graph, mark))


def typed_or_marked(graph: fs.Graph, typed: Typed, mark: str) -> list[Name]:
    """The nodes of `-x` or `-y`: as typed, or else the file's exposure or outcome."""
    if typed:
        return TypedSets(graph.structure.names).nodes(typed)
    if not getattr(graph, mark):
        option = "-x" if mark == "exposure" else "-y"
        raise fs.InvalidQuery(f"the file marks no {mark}, so name one with {option}")
    return _marked(graph, mark)


def effect_of(graph: fs.Graph, x: Typed, y: Typed) -> tuple[list[Name], list[Name]]:
    """The nodes of `-x` and `-y`."""
    return typed_or_marked(graph, x, "exposure"), typed_or_marked(graph, y, "outcome")


def given_of(graph: fs.Graph, x: Typed, y: Typed, given: Typed) -> list[Name]:
    """The nodes of `--given`. The adjusted ones belong to the file's own question, and no other."""
    if given or x or y:
        return TypedSets(graph.structure.names).nodes(given)
    return _marked(graph, "adjusted")


def note_unused(graph: fs.Graph, option: str | None, mark: str = "adjusted") -> None:
    """Say that an answer left a mark out, and which option would bring it in."""
    if nodes := _marked(graph, mark):
        advice = f"; to use it, pass {option}" if option else ""
        note(f"the file's {mark} mark on {spell_set(nodes)} was not used{advice}")


def note(text: str) -> None:
    """Print a remark that is no part of the answer."""
    sys.stdout.flush()
    print(f"fastsep: note: {text}", file=sys.stderr)
