"""`fastsep explore`: a server on loopback for one graph, and a browser on its page."""

import socket
import threading
import webbrowser
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer
from fastsep_server.settings import Limits, Settings

from fastsep.cli.graphfile import GraphFile
from fastsep.core.extras import require

# A browser stores opened files by port, so on the same one the last session's addresses still work.
_USUAL_PORT = 8351


@dataclass
class _OptionalFile(GraphFile):
    path: Annotated[
        str, typer.Argument(metavar="[FILE]", help="The graph's file. Default: an empty graph.")
    ] = ""


def explore(
    file: _OptionalFile,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"Default: {_USUAL_PORT}, or else a free one."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Explore and edit the graph in a browser, until Ctrl-C. The file is never changed."""
    for package in ("starlette", "uvicorn", "pygraphviz"):
        require(package, "fastsep explore", "'fastsep[web]'")
    # The server loads grpc and numba, which no other command should wait for.
    from fastsep_server.app import run
    from fastsep_server.reloading import alias_of

    graphs = {}
    if file.path:
        alias = "graph" if file.path == "-" else alias_of(Path(file.path))
        graphs[alias] = file.graph.structure

    def announce(addresses: dict[str, str]) -> None:
        print(f"The page is at {addresses['http']} until you press Ctrl-C.", flush=True)
        if browser:  # on a thread, since a browser in the terminal returns only when it is closed
            threading.Thread(target=webbrowser.open, args=[addresses["http"]], daemon=True).start()

    port = _default_port() if port is None else port
    run([], Settings(port=0, http_port=port, log_level="warning"), Limits(), announce, graphs)


def _default_port() -> int:
    try:
        socket.create_server((Settings.host, _USUAL_PORT)).close()
    except OSError:
        return 0
    return _USUAL_PORT
