"""The arguments that commands share, and who answers their questions."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.cli.output import counted
from fastsep.cluster import ClusterGraph
from fastsep.core.extras import require
from fastsep.core.names import show
from fastsep.core.request import Request
from fastsep.queries.asking import GraphLike

_NODES = "A name, or several with commas. May be repeated."


def nodes(help: str, *flags: str) -> object:
    """An option that takes nodes."""
    return typer.Option(*flags, metavar="NODES", help=help)


X = Annotated[list[str] | None, typer.Option("-x", metavar="NODES", help=_NODES)]
Y = Annotated[list[str] | None, typer.Option("-y", metavar="NODES", help=_NODES)]
Exposure = Annotated[list[str] | None, nodes("The exposure. Default: the file's.", "-x")]
Outcome = Annotated[list[str] | None, nodes("The outcome. Default: the file's.", "-y")]
Given = Annotated[list[str] | None, nodes("Condition on these.", "--given", "-z")]
Include = Annotated[list[str] | None, nodes("Nodes that every set must hold.")]
Exclude = Annotated[list[str] | None, nodes("Nodes that no set may hold.")]
Cost = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NODE=NUMBER", help="With --method minimum; other nodes cost 1. May be repeated."
    ),
]
Criterion = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Of the back door: pearl, lauritzen, BD1 or BD2."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Stop the list after this many.")
]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Ask the server at HOST:PORT, or several with commas. Credentials come from "
        "FASTSEP_TOKEN, FASTSEP_TLS_CA, FASTSEP_CLIENT_CERT and FASTSEP_CLIENT_KEY.",
    ),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Share the work out on the Dask cluster at this address."),
]
Parquet = Annotated[
    str | None,
    typer.Option(metavar="FOLDER", help="With --scheduler: have the workers write Parquet parts."),
]


@contextmanager
def answering(
    graph: fs.Graph, server: str | None, scheduler: str | None = None
) -> Iterator[GraphLike]:
    """What to ask: the graph itself, or its copy on a server or a cluster."""
    if server is not None and scheduler is not None:
        raise fs.InvalidQuery("give --server or --scheduler, not both")
    if server is not None:
        with fs.connect(server) as client:
            yield client.put(graph)
    elif scheduler is not None:
        with _dask_client(scheduler) as cluster:
            yield fs.distribute(graph, cluster)
    else:
        yield graph


def _dask_client(address: str) -> Any:
    distributed = require("distributed", "--scheduler", "'fastsep[dask]'")
    try:
        return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise fs.ServerUnavailable(
            f"no Dask scheduler answers at {show(address)}: {error}"
        ) from None


def write_parquet(g: GraphLike, folder: str, request: Request, json: bool) -> None:
    """Have a cluster's workers write the answers, and say so."""
    if not isinstance(g, ClusterGraph):
        raise fs.InvalidQuery("--parquet needs --scheduler")
    rows = g.write_request(folder, request)
    said = f"Wrote {counted(rows, 'row')} to Parquet parts in {show(folder)}."
    print(dumps({"folder": folder, "count": rows}) if json else said)
