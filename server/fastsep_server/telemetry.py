"""Prometheus metrics, and logs as one JSON object a line on standard error."""

import json
import logging
from datetime import UTC, datetime
from functools import cache

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("fastsep_calls", "Calls that have ended.", ["rpc", "code"])
SECONDS = Histogram(
    "fastsep_call_seconds",
    "How long calls took.",
    ["rpc"],
    buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
)
ROWS = Counter("fastsep_rows", "Questions answered and items listed.", ["rpc"])
REFUSED = Counter("fastsep_refused_tokens", "Calls with a missing or wrong token.")
OPEN_CALLS = Gauge("fastsep_open_calls", "Calls running, queued or idle.")
QUEUED_BYTES = Gauge("fastsep_queued_bytes", "Requests, arriving or held, and unsent answers.")
HEAVY_JOBS = Gauge("fastsep_heavy_jobs", "Heavy work on whole graphs, running or queued.")
GRAPHS = Gauge("fastsep_graphs", "Graphs in memory that can be asked by digest.")
GRAPH_BYTES = Gauge("fastsep_graph_bytes", "Memory that graphs take.")
EVICTIONS = Counter("fastsep_evictions", "Graphs dropped from memory to make room.")
DAMAGED_FILES = Counter("fastsep_damaged_files", "Reads of a stored graph that found it damaged.")
RELOADS = Counter("fastsep_reloads", "Reloads that have ended, with failures or without.")
RELOAD_FAILURES = Counter(
    "fastsep_reload_failures", "Files that a reload could not use, so the old stayed.", ["what"]
)
for _what in ("graph", "tokens", "certificates"):
    RELOAD_FAILURES.labels(_what)  # an alert on an increase needs the zero before it

_logger = logging.getLogger("fastsep")
_LEVELS = {name.lower(): level for name, level in logging.getLevelNamesMapping().items()}


class _JsonLines(logging.Formatter):
    """JSON escapes line breaks and terminal codes, so a client's text cannot forge a line."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry, default=str)


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    _logger.setLevel(_LEVELS[level])


def log(level: str, event: str, failure: BaseException | None = None, **fields: object) -> None:
    _logger.log(_LEVELS[level], event, exc_info=failure, extra={"fields": fields})


@cache
def _metrics_of(rpc: str, code: str) -> tuple[Counter, Histogram, Counter]:
    """Finding a metric by its labels takes longer than adding to it."""
    return CALLS.labels(rpc, code), SECONDS.labels(rpc), ROWS.labels(rpc)


def record_call(rpc: str, code: str, seconds: float, rows: int, message: str) -> None:
    calls, durations, answered = _metrics_of(rpc, code)
    calls.inc()
    durations.observe(seconds)
    answered.inc(rows)
    if _logger.isEnabledFor(logging.DEBUG):
        log("debug", "call", rpc=rpc, code=code, seconds=round(seconds, 6), message=message)
