"""What a server was started with. `fastsep serve` holds the flags and their defaults."""

import dataclasses
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from fastsep.core.errors import FastsepError, LimitExceeded

VERSION = version("fastsep")


class CannotStart(FastsepError):
    """The settings are unsafe or cannot be met."""


@dataclass(frozen=True)
class Limits:
    max_nodes: int
    max_edges: int
    max_rows: int
    max_answer_size: int
    max_text_bytes: int
    max_nesting: int
    max_message_bytes: int
    max_calls: int
    max_queued_bytes: int
    max_memory_bytes: int
    max_work_bytes: int
    max_store_bytes: int

    def by_flag(self) -> dict[str, int]:
        return {name.replace("_", "-"): most for name, most in dataclasses.asdict(self).items()}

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


@dataclass(frozen=True)
class Settings:
    files: list[Path] | None
    host: str
    port: int
    health_port: int | None
    metrics_port: int | None
    metrics_host: str
    tls_cert: Path | None
    tls_key: Path | None
    tls_client_ca: Path | None
    token_file: Path | None
    insecure: bool
    store: Path | None
    threads: int | None
    grace: float
    reconnect_after: float
    log_level: str
    limits: Limits
