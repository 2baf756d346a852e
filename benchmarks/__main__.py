"""Time fastsep beside other tools. No time is reported for answers that were not cross-checked."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.live import Live

import fastsep as fs
from benchmarks import (
    bases,
    better_sets,
    changing,
    checks,
    class_members,
    clicks,
    distances,
    effects,
    ensembles,
    every_query,
    feedback,
    files,
    floor,
    growth,
    kinds,
    lagged,
    learners,
    networks,
    pipelines,
    report,
    resources,
    service_fairness,
    startup,
    throughput,
    transports,
    whole_graphs,
    worst,
)
from benchmarks.peers import PEERS
from benchmarks.run import Disagreement, Record, Run

PARTS: dict[str, tuple[Callable[[Run], Iterator[Record]], str]] = {
    "every_query": (
        every_query.every_query,
        "every query, singly and in a batch, in each interface",
    ),
    "separation": (throughput.separation, "µs a separation query"),
    "tight": (throughput.tight, "µs a separation by a minimal set, or by one node less"),
    "few": (throughput.few, "µs a separation query, in batches of 16"),
    "separator": (throughput.separator, "µs a minimal separator"),
    "adjustment": (throughput.adjustment, "µs a minimal adjustment set"),
    "pc": (throughput.pc_replay, "µs a query of a PC run"),
    "learner": (learners.causal_learn, "seconds for causal-learn's PC, with each oracle"),
    "learning": (learners.learning, "ms for PC and FCI on 2,000 rows, on one thread"),
    "learning_at_scale": (learners.learning_at_scale, "PC and FCI on 5,000 variables"),
    "bidirected": (throughput.bidirected, "µs a query, with a tenth of the edges bidirected"),
    "kinds": (kinds.kinds, "µs a separation query in a CPDAG and in chain graphs"),
    "cyclic": (feedback.cyclic, "the time in a cyclic graph, in times that in a DAG of its size"),
    "window": (lagged.window, "ms for a window of a lagged graph, and for tigramite's oracle"),
    "pcmci": (lagged.pcmci, "seconds for tigramite's PCMCI+, with each oracle"),
    "ensembles": (ensembles.ensembles, "µs a graph for one question of many, building included"),
    "fresh": (changing.fresh, "µs to build a graph and ask it once"),
    "edit": (changing.edit, "µs for one edit and one question"),
    "transports": (transports.transports, "µs a separation query: one thread, all cores, gRPC"),
    "click": (clicks.clicks, "ms from a click on the page until all its answers are shown"),
    "fairness": (service_fairness.fairness, "ms for small work, idle and beside heavy distances"),
    "names": (
        pipelines.names,
        "µs a separation query by the columns' form; µs a set back to names",
    ),
    "parquet": (pipelines.parquet_batch, "seconds for `fastsep batch`, and for pyarrow's read"),
    "node": (pipelines.node, "million separation queries a second from Node"),
    "floor": (floor.floor, "the time of 512 queries, in passes over the edges"),
    "pairwise": (bases.pairwise, "ms for the pairwise basis"),
    "missing_edge": (bases.missing_edge, "ms for the missing-edge basis"),
    "better_sets": (better_sets.better_sets, "one minimum or front-door set, in ciflypy tests"),
    "class_members": (class_members.class_members, "ms to count a class, µs to sample a member"),
    "distance": (distances.distances, "ms for a distance between two DAGs, from matrices"),
    "check_model": (checks.check_model, "ms to test a graph against 2,000 rows"),
    "effect": (effects.effect, "seconds for an effect with 100,000 rows and 20 covariates"),
    "build": (resources.build, "ms to load a graph from arrays"),
    "whole_graphs": (whole_graphs.whole_graphs, "in multiples of building and asking once"),
    "hard_classes": (whole_graphs.hard_classes, "milliseconds"),
    "edge_list": (files.edge_list, "seconds to read an edge list with string names"),
    "worst": (worst.worst, "512 queries on hard shapes, at two sizes"),
    "growth": (growth.growth, "one large question, at two sizes"),
    "memory": (resources.memory, "load, then separation queries on two threads"),
    "startup": (startup.startup, "the wait for the first answer, of a command and of a server"),
}
OWN_GRAPHS = (
    "class_members",
    "fairness",
    "effect",
    "learning",
    "learning_at_scale",
    "ensembles",
    "fresh",
    "edit",
    "window",
    "pcmci",
    "worst",
    "growth",
    "memory",
    "startup",
)
GRAPH_HELP = "A graph file, wide-N, deep-N, or a network in FASTSEP_CORPUS. May be repeated."
TIMEOUT_HELP = "Seconds a peer has for a graph."
RESULTS = Path("benchmark-results")


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None,
    graph: Annotated[list[str] | None, typer.Option(help=GRAPH_HELP)] = None,
    peer: Annotated[list[str] | None, typer.Option(help=f"Only: {', '.join(PEERS)}.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    timeout: Annotated[float, typer.Option(min=0, max=86_400, help=TIMEOUT_HELP)] = 10,
    tiny: Annotated[bool, typer.Option(help="Tiny inputs, only to show that all runs.")] = False,
    out: Annotated[Path, typer.Option(file_okay=False, help="Folder for the results.")] = RESULTS,
) -> None:
    """Time fastsep beside other tools, and write tables, JSON and a plot."""
    _check_arguments(parts or [], peer or [], graph or [])
    peers = [name for name in PEERS if not peer or name in peer]
    run = Run(graph or [], peers, seed, timeout, tiny)
    results: dict[str, Any] = {"machine": report.machine(), "seed": seed, "parts": {}}
    pages = ["; ".join(f"{key}: {value}" for key, value in results["machine"].items())]
    out.mkdir(parents=True, exist_ok=True)
    typer.echo(pages[0])
    try:
        for part in parts or [name for name in PARTS if not (graph and name in OWN_GRAPHS)]:
            results["parts"][part] = records = _measure(part, run)
            pages.append(f"## {part}: {PARTS[part][1]}\n\n{report.table(records)}")
            typer.echo(f"\n{pages[-1]}")
            (out / "results.json").write_text(json.dumps(results, indent=1), encoding="utf-8")
            (out / "results.md").write_text("\n\n".join(pages) + "\n", encoding="utf-8")
            if part == "separation":
                report.plot(records, out / "scaling.png")
    except Disagreement as error:
        typer.echo(f"The answers differ. {error}", err=True)
        raise typer.Exit(1) from None
    finally:
        for each in PEERS.values():
            each.close()


def _check_arguments(parts: list[str], peers: list[str], graphs: list[str]) -> None:
    """Refuse a slip now, and not minutes into the run."""
    for names, known in ((parts, PARTS), (peers, PEERS)):
        for name in set(names).difference(known):
            raise typer.BadParameter(f"{name!r} is none of {', '.join(known)}")
    for name in set(parts if graphs else []).intersection(OWN_GRAPHS):
        raise typer.BadParameter(f"{name!r} makes its own graphs, so it takes no --graph")
    for name in graphs:
        try:
            if not networks.GENERATED.fullmatch(name):
                networks.read(name)
        except (networks.Unavailable, fs.FastsepError) as error:
            raise typer.BadParameter(f"{name!r}: {error}") from None


def _measure(part: str, run: Run) -> list[Record]:
    records = []
    # Without a timer of its own, the display takes no time from a measurement.
    with Live(part, console=Console(stderr=True), auto_refresh=False, transient=True) as display:
        display.refresh()
        for record in PARTS[part][0](run):
            records.append(record)
            display.update(f"{part}: {len(records)} rows done", refresh=True)
    return records


if __name__ == "__main__":
    typer.run(main)
