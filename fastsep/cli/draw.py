"""`fastsep draw`."""

import sys
from typing import Annotated, cast

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_lines
from fastsep.cli.progress import working
from fastsep.cli.transform import same_file
from fastsep.core.names import printable
from fastsep.drawing.draw import MAX_NODES
from fastsep.drawing.picture import FORMATS, NO_GRAPHVIZ, can_render, format_of
from fastsep.drawing.scene import SHOWS, Show
from fastsep.text.writing import write_bytes


def draw(
    file: GraphFile,
    x: options.X = None,
    y: options.Y = None,
    given: options.Given = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="The picture's file.")
    ] = "-",
    to: Annotated[
        str | None, options.named(f"{', '.join(FORMATS)}. Default: by suffix, or svg if printed.")
    ] = None,
    show: Annotated[str | None, options.named(f"What to highlight: {', '.join(SHOWS)}.")] = None,
    moral: Annotated[bool, typer.Option("--moral", help="Draw the moral graph.")] = False,
    max_nodes: Annotated[
        int, typer.Option(min=2, metavar="N", help="Of a larger graph, draw a part.")
    ] = MAX_NODES,
    places: Annotated[bool, typer.Option(help="Put the nodes where the file does.")] = True,
    labels: Annotated[bool, typer.Option(help="Draw the file's labels for names.")] = True,
    caption: Annotated[bool, typer.Option(help="Write the answer under the graph.")] = True,
    key: Annotated[bool, typer.Option(help="Explain the shapes under the graph.")] = True,
) -> None:
    """Draw the graph through Graphviz, with an open path or an adjustment set.

    With -x and -y, it shows whether they are separated. Without, it shows whether the effect of
    the file's exposure on its outcome is biased.
    """
    format = format_of(output, to or ("svg" if output == "-" else None))
    if lacks_graphviz := not can_render(format):
        format = "dot"
        output = output if output == "-" else f"{output}.dot"
    if same_file(file.path, output):
        raise fs.InvalidQuery("the output is the input file, which would be lost")
    xs, ys, zs = (file.typed.nodes(typed) if typed else None for typed in (x, y, given))
    parts = {"places": places, "labels": labels, "caption": caption, "key": key}
    shown = cast(Show | None, show)  # `draw` checks it, and says what it takes
    with options.answering(file.graph, file.server) as g, working("Drawing"):
        picture = fs.draw(g, xs, ys, zs, show=shown, moral=moral, max_nodes=max_nodes, **parts)
        content = picture.render(format)
    write_bytes(output, content)
    if output != "-" and not same_file(output, "/dev/stdout"):
        print_lines([printable(f"Wrote {output}. {picture.caption}".strip())])
    typed = {"exposure": (x, "-x"), "outcome": (y, "-y"), "adjusted": (given, "--given")}
    for mark, (named, option) in typed.items():
        if (x or y) and not named:
            file.note_unused(option, mark)
    if lacks_graphviz:
        print(f"fastsep: this is DOT source and no picture, as {NO_GRAPHVIZ}", file=sys.stderr)
