"""`fastsep separated`."""

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json, spell_given
from fastsep.core.spelling import spell_side
from fastsep.queries.paths import spell_path, whose


def separated(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    given: options.Given = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Test whether x and y are separated, given some nodes. If not, show an open path."""
    graph = file.load()
    (xs, ys), zs = marks.effect_of(graph, x, y), marks.given_of(graph, x, y, given)
    with options.answering(graph, server) as g:
        answer = fs.is_separated(g, xs, ys, zs)
        path = None if answer else next(fs.open_paths(g, xs, ys, zs))
    if (x or y) and not given:
        marks.note_unused(graph, "--given")
    if json:
        why = {"open_path": path._asdict()} if path else {}
        print_json({"x": xs, "y": ys, "given": zs, "separated": answer, **why})
        return
    verdict = "separated" if answer else "not separated"
    print(f"{spell_side(xs)} and {spell_side(ys)} are {verdict} {spell_given(graph, zs)}.")
    if path:
        print(f"Open path{whose(graph.kind)}: {spell_path(path)}")
