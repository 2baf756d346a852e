"""A server's settings: the flags of `fastsep serve`, their variables and their defaults."""

# ruff: noqa: RUF009 (each default is a `field`)
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from fastsep.core.errors import FastsepError, LimitExceeded

MiB, GiB = 2**20, 2**30


class CannotStart(FastsepError):
    """The settings are unsafe or cannot be met."""


def _flag(default: object, help: str, **options: Any) -> Any:
    """`options` are those of `typer.Option`. The variable is FASTSEP_NAME, unless they name one."""
    return field(default=default, metadata={"help": help, **options})


def _listen(default: object, variable: str, help: str, **options: Any) -> Any:
    # Kubernetes sets FASTSEP_PORT by itself for a service named fastsep, hence LISTEN.
    return _flag(default, help, envvar=f"FASTSEP_LISTEN_{variable}", **options)


def _port(default: int | None, variable: str, help: str) -> Any:
    return _listen(default, variable, help, min=0, max=65535)


def _file(help: str) -> Any:
    return _flag(None, help, exists=True, dir_okay=False)


def _limit(default: int, help: str, least: int = 1, most: int | None = None) -> Any:
    return _flag(default, help, min=least, max=most, metavar="N")


def _folder(text: str) -> Path:
    if not text.strip() or "://" in text:
        raise CannotStart(f"--store: {text!r} is not the path of a folder")
    return Path(text)


@dataclass(frozen=True)
class Settings:
    host: str = _listen("127.0.0.1", "HOST", "Address to listen on.")
    port: int = _port(50051, "PORT", "Port to listen on; 0 picks a free one.")
    http_port: int | None = _port(None, "HTTP_PORT", "Also answer JSON over HTTP here.")
    allow_host: list[str] | None = _flag(
        None, "Over HTTP, also answer to this host name. May be repeated.", metavar="NAME"
    )
    allow_origin: list[str] | None = _flag(
        None, "Let pages of this site call over HTTP. May be repeated.", metavar="URL"
    )
    health_port: int | None = _port(
        None, "HEALTH_PORT", "Also answer health checks here, without TLS."
    )
    metrics_port: int | None = _port(
        None, "METRICS_PORT", "Serve Prometheus metrics here, over HTTP."
    )
    metrics_host: str = _listen("127.0.0.1", "METRICS_HOST", "Address of the metrics.")
    tls_cert: Path | None = _file("The certificate chain, in PEM.")
    tls_key: Path | None = _file("Its private key, in PEM.")
    tls_client_ca: Path | None = _file("Require client certificates signed by this CA.")
    token_file: Path | None = _file(
        "Require a bearer token from this file, or else from FASTSEP_TOKEN."
    )
    insecure: bool = _flag(False, "Listen beyond loopback without TLS and authentication.")
    store: Path | None = _flag(
        None, "Keep graphs in this folder, which replicas may share.", parser=_folder, metavar="DIR"
    )
    threads: int | None = _flag(None, "Threads for one batch; all cores.", min=1)
    grace: float = _flag(25, "Seconds that calls get to finish on SIGTERM.", min=0)
    reconnect_after: float = _flag(
        30,
        "Seconds until a client is asked to connect anew, and so finds new replicas.",
        min=1,
        max=10**6,
    )
    log_level: Literal["debug", "info", "warning", "error"] = _flag(
        "info", "At debug, every call is logged."
    )


@dataclass(frozen=True)
class Limits:
    max_nodes: int = _limit(20_000_000, "Nodes in a graph.")
    max_edges: int = _limit(100_000_000, "Edges in a graph.")
    max_rows: int = _limit(10_000_000, "Rows in one call.")
    max_answer_size: int = _limit(
        100_000_000, "Set members, or edges, in the answer to one call.", most=500_000_000
    )
    max_text_bytes: int = _limit(8 * MiB, "A graph sent as text, or a question's or batch's names.")
    max_nesting: int = _limit(100, "Depth of braces in a graph's text.", most=200)
    max_message_bytes: int = _limit(64 * MiB, "One request message.", least=65536, most=2**31 - 1)
    max_json_bytes: int = _limit(16 * MiB, "One request over HTTP.", least=65536)
    max_transfer_seconds: int = _limit(30, "Time for an HTTP request to arrive.", most=10**6)
    max_calls: int = _limit(1024, "Calls running, queued or idle.")
    max_queued_bytes: int = _limit(2 * GiB, "Requests, uploads, open listings and unsent answers.")
    max_memory_bytes: int = _limit(8 * GiB, "Graphs held in memory.")
    max_work_bytes: int = _limit(
        4 * GiB, "Memory to parse, check or transform one graph.", least=512 * MiB
    )
    max_store_bytes: int = _limit(100 * GiB, "Graphs held in --store.")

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
