"""`fastsep check`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets

if TYPE_CHECKING:
    from fastsep.data import ModelCheck

_PICTURES = (".png", ".svg", ".pdf")


def check(
    file: GraphFile,
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A table with a column for each node, or -.")
    ],
    basis: Annotated[
        str | None, typer.Option(metavar="NAME", help="missing_edge, pairwise or local.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The risk of rejecting a true graph.")] = 0.05,
    correction: Annotated[str, typer.Option(metavar="NAME", help="holm, fdr or none.")] = "holm",
    categorical: Annotated[
        list[str] | None, typer.Option(metavar="NODES", help="Read these as categories.")
    ] = None,
    continuous: Annotated[
        list[str] | None, typer.Option(metavar="NODES", help="Read these as amounts.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="The data's decimal mark, if in doubt.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the effect sizes: PNG, SVG or PDF.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="Print and draw this many. JSON has all.")
    ] = 20,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Test the graph's implied independencies against data."""
    if file.path == data == "-":
        raise fs.InvalidQuery("only one of the graph and the data can come from standard input")
    if plot and plot.suffix.lower() not in _PICTURES:
        raise fs.InvalidQuery(f"the plot's file must end in one of {', '.join(_PICTURES)}")
    from fastsep.data import check_model, read_data

    graph = file.load()
    categories, amounts = map(TypedSets(graph.structure.names).nodes, (categorical, continuous))
    with working("Reading the data"):
        source = sys.stdin.buffer if data == "-" else data
        frame = read_data(source, graph, encoding=file.encoding or "utf-8", decimal=decimal)
    with options.answering(graph, server) as g, working("Testing"):
        result = check_model(
            g,
            frame,
            basis=basis,
            alpha=alpha,
            correction=correction,
            categorical=categories,
            continuous=amounts,
        )
    if json:
        print_json(_document(result))
    else:
        print(result.summary(limit))
    if plot:
        result.plot(limit).savefig(plot, dpi=150)


def _document(result: "ModelCheck") -> dict[str, object]:
    fields = ("verdict", "rejected", "missing_edge", "basis", "alpha", "correction", "rows")
    document = {
        name: getattr(result, name) for name in (*fields, "dropped", "categorical", "notes")
    }
    table = result.table.astype(object)
    return document | {"statements": table.where(table.notna(), None).to_dict("records")}
