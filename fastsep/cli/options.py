"""The arguments that commands share, and who answers their questions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import fastsep as fs
from fastsep.core.extras import require
from fastsep.core.names import show
from fastsep.queries.adjustment import BackdoorCriterion

_NODES = "A name, or several with commas. May be repeated."

# The values of an option that may be repeated.
Texts = list[str] | None


def nodes(help: str, *flags: str) -> object:
    """An option that takes nodes."""
    return typer.Option(*flags, metavar="NODES", help=help)


def named(help: str) -> object:
    """An option that takes a name, such as a method's."""
    return typer.Option(metavar="NAME", help=help)


X = Annotated[Texts, nodes(_NODES, "-x")]
Y = Annotated[Texts, nodes(_NODES, "-y")]
Exposure = Annotated[Texts, nodes("The exposure. Default: the file's.", "-x")]
Outcome = Annotated[Texts, nodes("The outcome. Default: the file's.", "-y")]
Given = Annotated[Texts, nodes("Condition on these.", "--given", "-z")]
Include = Annotated[Texts, nodes("Nodes that every set must hold.")]
Exclude = Annotated[Texts, nodes("Nodes that no set may hold.")]
Cost = Annotated[
    Texts,
    typer.Option(
        metavar="NODE=NUMBER", help="With --method minimum; other nodes cost 1. May be repeated."
    ),
]
Criterion = Annotated[
    BackdoorCriterion | None, named("Of the back door: pearl, lauritzen, BD1 or BD2.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Limit = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Stop the list after this many.")
]
TableOutput = Annotated[
    str, typer.Option("--output", "-o", metavar="PATH", help="A .parquet, .csv or .json file.")
]
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="Default: all cores.")]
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
    graph: fs.Graph | fs.Ensemble, server: str | None, scheduler: str | None = None
) -> Iterator[Any]:
    """What to ask: the graph or the ensemble itself, or its copy on a server or a cluster."""
    if server is not None and scheduler is not None:
        raise fs.InvalidQuery("give --server or --scheduler, not both")
    if server is not None:
        from fastsep.remote.client import on_server  # it loads grpc, which takes time

        with fs.connect(server) as client:
            yield on_server(client, graph)
    elif scheduler is not None:
        with dask_client(scheduler) as cluster:
            yield fs.distribute(graph, cluster)
    else:
        yield graph


def dask_client(scheduler: str) -> Any:
    """A client of the Dask scheduler at an address."""
    distributed = require("distributed", "--scheduler", "'fastsep[dask]'")
    try:
        return distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        reason = f"no Dask scheduler answers at {show(scheduler)}: {error}"
        raise fs.ServerUnavailable(reason) from None
