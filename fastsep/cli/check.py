"""`fastsep check`."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fastsep as fs
from fastsep.cli import datafile, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import print_json, print_lines
from fastsep.queries.independencies import Basis
from fastsep.text.writing import write_bytes

if TYPE_CHECKING:
    from fastsep.data import ModelCheck

_PICTURES = (".png", ".svg", ".pdf")
_JSON_FIELDS = (
    "verdict",
    "rejected",
    "missing_edge",
    "basis",
    "alpha",
    "correction",
    "rows",
    "dropped",
    "categorical",
    "notes",
)


def check(
    file: GraphFile,
    data: datafile.Data,
    basis: Annotated[
        Basis | None, typer.Option(metavar="NAME", help="missing_edge, pairwise or local.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The risk of rejecting a true graph.")] = 0.05,
    correction: Annotated[
        Literal["holm", "fdr", "none"], typer.Option(metavar="NAME", help="holm, fdr or none.")
    ] = "holm",
    test: Annotated[
        Literal["linear"] | None,
        typer.Option(metavar="NAME", help="linear, for the plain covariance test."),
    ] = None,
    categorical: datafile.Categorical = None,
    continuous: datafile.Continuous = None,
    missing: datafile.Missing = None,
    drop_incomplete: datafile.DropIncomplete = False,
    cluster: datafile.Cluster = None,
    decimal: datafile.Decimal = None,
    data_encoding: datafile.Encoding = None,
    seed: datafile.Seed = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the effect sizes: PNG, SVG or PDF.")
    ] = None,
    limit: Annotated[
        int, typer.Option(min=1, metavar="N", help="Print and draw this many. JSON has all.")
    ] = 20,
    json: options.Json = False,
) -> None:
    """Test the graph's implied independencies against data."""
    if plot and plot.suffix.lower() not in _PICTURES:
        raise fs.InvalidQuery(f"the plot's file must end in one of {', '.join(_PICTURES)}")
    graph, frame = datafile.load(file, data, cluster, decimal, data_encoding)
    from fastsep.data import check_model

    with options.answering(graph, file.server) as g:
        result = check_model(
            g,
            frame,
            basis=basis,
            alpha=alpha,
            correction=correction,
            test=test,
            drop_incomplete=drop_incomplete,
            seed=seed,
            **datafile.column_options(graph, frame, categorical, continuous, missing, cluster),
        )
    if json:
        print_json(_document(result))
    else:
        print_lines(result.summary(limit).split("\n"))
    if plot:
        picture = io.BytesIO()
        result.plot(limit).savefig(picture, format=plot.suffix[1:], dpi=150)
        write_bytes(plot, picture.getvalue())


def _document(result: "ModelCheck") -> dict[str, object]:
    document = {name: getattr(result, name) for name in _JSON_FIELDS}
    table = result.table.astype(object)
    return document | {"statements": table.where(table.notna(), None).to_dict("records")}
