"""A server's settings: the flags of `fastsep serve`, their variables and their defaults."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fastsep.core.errors import FastsepError, LimitExceeded

MiB, GiB = 2**20, 2**30


def _option(variable: str, text: str, **settings: Any) -> Any:
    return typer.Option(help=text, envvar=f"FASTSEP_{variable}", **settings)


def _port(variable: str, text: str) -> Any:
    return _option(variable, text, min=0, max=65535)


def _file(variable: str, text: str) -> Any:
    return _option(variable, text, exists=True, dir_okay=False)


def _folder(text: str) -> Path:
    if not text.strip() or "://" in text:
        raise typer.BadParameter(f"{text!r} is not the path of a folder")
    return Path(text)


def _limit(variable: str, text: str, least: int = 1, most: int | None = None) -> Any:
    return _option(f"MAX_{variable}", text, min=least, max=most, metavar="N")


class CannotStart(FastsepError):
    """The settings are unsafe or cannot be met."""


@dataclass(frozen=True)
class Settings:
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Graphs to preload. models/asia.csv gets the alias asia."),
    ] = None
    # Kubernetes sets FASTSEP_PORT by itself for a service named fastsep, hence LISTEN.
    host: Annotated[str, _option("LISTEN_HOST", "Address to listen on.")] = "127.0.0.1"
    port: Annotated[int, _port("LISTEN_PORT", "Port to listen on; 0 picks a free one.")] = 50051
    health_port: Annotated[
        int | None, _port("LISTEN_HEALTH_PORT", "Also answer health checks here, without TLS.")
    ] = None
    metrics_port: Annotated[
        int | None, _port("LISTEN_METRICS_PORT", "Serve Prometheus metrics here, over HTTP.")
    ] = None
    metrics_host: Annotated[str, _option("LISTEN_METRICS_HOST", "Address of the metrics.")] = (
        "127.0.0.1"
    )
    tls_cert: Annotated[Path | None, _file("TLS_CERT", "The certificate chain, in PEM.")] = None
    tls_key: Annotated[Path | None, _file("TLS_KEY", "Its private key, in PEM.")] = None
    tls_client_ca: Annotated[
        Path | None, _file("TLS_CLIENT_CA", "Require client certificates signed by this CA.")
    ] = None
    token_file: Annotated[
        Path | None,
        _file("TOKEN_FILE", "Require a bearer token from this file, or else from FASTSEP_TOKEN."),
    ] = None
    insecure: Annotated[
        bool,
        _option("INSECURE", "Listen beyond loopback without TLS and authentication."),
    ] = False
    store: Annotated[
        Path | None,
        _option(
            "STORE",
            "Keep graphs in this folder, which replicas may share.",
            parser=_folder,
            metavar="DIR",
        ),
    ] = None
    threads: Annotated[
        int | None, _option("THREADS", "Threads for one batch; all cores.", min=1)
    ] = None
    grace: Annotated[
        float, _option("GRACE", "Seconds that calls get to finish on SIGTERM.", min=0)
    ] = 25
    reconnect_after: Annotated[
        float,
        _option(
            "RECONNECT_AFTER",
            "Seconds until a client is asked to connect anew, and so finds new replicas.",
            min=1,
            max=10**6,
        ),
    ] = 30
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        _option("LOG_LEVEL", "At debug, every call is logged."),
    ] = "info"


@dataclass(frozen=True)
class Limits:
    max_nodes: Annotated[int, _limit("NODES", "Nodes in a graph.")] = 20_000_000
    max_edges: Annotated[int, _limit("EDGES", "Edges in a graph.")] = 100_000_000
    max_rows: Annotated[int, _limit("ROWS", "Rows in one call.")] = 10_000_000
    max_answer_size: Annotated[
        int,
        _limit(
            "ANSWER_SIZE", "Set members, or edges, in the answer to one call.", most=500_000_000
        ),
    ] = 100_000_000
    max_text_bytes: Annotated[
        int, _limit("TEXT_BYTES", "A graph sent as text, or the names of one question.")
    ] = 8 * MiB
    max_nesting: Annotated[
        int, _limit("NESTING", "Depth of braces in a graph's text.", most=200)
    ] = 100
    max_message_bytes: Annotated[
        int, _limit("MESSAGE_BYTES", "One request message.", least=65536, most=2**31 - 1)
    ] = 64 * MiB
    max_calls: Annotated[int, _limit("CALLS", "Calls running, queued or idle.")] = 1024
    max_queued_bytes: Annotated[
        int, _limit("QUEUED_BYTES", "Requests, uploads, open listings and unsent answers.")
    ] = 2 * GiB
    max_memory_bytes: Annotated[int, _limit("MEMORY_BYTES", "Graphs held in memory.")] = 8 * GiB
    max_work_bytes: Annotated[
        int,
        _limit("WORK_BYTES", "Memory to parse, check or transform one graph.", least=512 * MiB),
    ] = 4 * GiB
    max_store_bytes: Annotated[int, _limit("STORE_BYTES", "Graphs held in --store.")] = 100 * GiB

    def by_flag(self) -> dict[str, int]:
        return {name.replace("_", "-"): most for name, most in asdict(self).items()}

    def require(
        self, limit: str, amount: int, what: str, kind: type[LimitExceeded] = LimitExceeded
    ) -> None:
        """Refuse an amount that is past the limit of that name."""
        if amount > getattr(self, limit):
            raise self.exceeded(limit, f"{amount:,} {what}", kind)

    def require_graph(self, nodes: int, edges: int) -> None:
        self.require("max_nodes", nodes, "nodes")
        self.require("max_edges", edges, "edges")

    def exceeded(
        self, limit: str, what: str, kind: type[LimitExceeded] = LimitExceeded
    ) -> LimitExceeded:
        flag = limit.replace("_", "-")
        return kind(f"{what}: past the limit of {getattr(self, limit):,} (--{flag})")
