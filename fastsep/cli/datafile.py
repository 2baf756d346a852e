"""The table of data, and the options for reading it, which the commands on data share."""

from typing import Annotated, Any, Literal

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="CSV, Parquet (file or folder), Excel or Stata, with a column for each node; or -.",
    ),
]
Categorical = Annotated[list[str] | None, options.nodes("Read these as categories.")]
Continuous = Annotated[list[str] | None, options.nodes("Read these as continuous.")]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COLUMN=]CODE",
        help="A code for a missing value. COLUMN= says that a column has none. May be repeated.",
    ),
]
DropIncomplete = Annotated[
    bool,
    typer.Option(
        "--drop-incomplete", help="Drop incomplete rows, even if they differ from the rest."
    ),
]
Cluster = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Groups of rows that depend on each other.")
]
Decimal = Annotated[
    Literal[".", ","] | None,
    typer.Option(metavar="MARK", help="The data's decimal mark, if in doubt."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The data's text encoding, if need be.")
]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="Of the split into folds.")]


def load(
    file: GraphFile, data: str, cluster: str | None, decimal: Decimal, encoding: str | None
) -> tuple[fs.Graph, Any]:
    """The graph, and the columns of its observed nodes and of the cluster."""
    if file.path == data == "-":
        raise fs.InvalidQuery("only one of the graph and the data can come from standard input")
    import fastsep.data  # noqa: F401 (a missing extra is the first thing to report)

    graph = file.load()
    hidden = graph.latent | graph.selected
    names = [v for v in graph.nodes if v not in hidden]
    if cluster is not None and cluster not in map(str, names):
        names.append(cluster)
    return graph, read(data, names, decimal, encoding)


def read(data: str, names: list[Name] | None, decimal: Decimal, encoding: str | None) -> Any:
    """The columns of these names, or else all."""
    from fastsep.data import InvalidData, read_data

    try:
        with working("Reading the data"):
            return read_data(data, names, encoding=encoding, decimal=decimal)
    except InvalidData as error:
        reason = str(error).replace("`encoding=`, or --encoding", "--data-encoding")
        raise InvalidData(reason) from None


def column_options(
    graph: fs.Graph,
    frame: Any,
    categorical: list[str] | None,
    continuous: list[str] | None,
    missing: list[str] | None,
    cluster: str | None,
) -> dict[str, Any]:
    """The arguments of `check_model` and `estimate_effect` that say what the columns hold."""
    names = graph.structure.names
    return {
        "categorical": TypedSets(names).nodes(categorical),
        "continuous": TypedSets(names).nodes(continuous),
        "missing": missing_codes(frame, missing),
        "cluster": cluster and names.from_text(cluster),
    }


def missing_codes(frame: Any, missing: list[str] | None) -> dict[Name, list[str]]:
    """The codes that the option --missing gives each column."""
    codes: dict[Name, list[str]] = {}
    for text in missing or ():
        column, is_named, code = text.rpartition("=")
        for name in [column] if is_named else map(str, frame):
            codes.setdefault(name, []).extend([code] if code else [])
    return codes
