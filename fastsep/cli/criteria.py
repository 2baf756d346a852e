"""Commands that find or check one thing: `separator`, `frontdoor`, `sequential` and `rule`."""

from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import in_order, print_json, spell, spell_bounds, spell_set
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.graph import Name


def _say(json: bool, line: str, **document: object) -> None:
    if json:
        print_json(document)
    else:
        print(line)


def _found(
    graph: fs.Graph, found: frozenset[Name] | None, noun: str, method: str, bounds: str
) -> tuple[str, list[Name] | None]:
    if found is None:
        return f"No {noun} exists{bounds}.", None
    nodes = in_order(graph.structure.names, found)
    return f"A {method} {noun}: {spell_set(nodes)}", nodes


def _only_searches_take(**typed: object) -> None:
    for option in filter(typed.__getitem__, typed):
        raise fs.InvalidQuery(f"--{option} is for a search, so it does not go with --check")


def separator(
    file: GraphFile,
    x: options.X,
    y: options.Y,
    include: options.Include = None,
    exclude: options.Exclude = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="minimal or minimum.")] = "minimal",
    cost: options.Cost = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Find a set that separates x from y: a minimal one, or the smallest or cheapest."""
    graph = file.load()
    typed = TypedSets(graph.structure.names)
    xs, ys, held, barred = map(typed.nodes, (x, y, include, exclude))
    with options.answering(graph, server) as g, working("Searching"):
        found = fs.find_separator(
            g, xs, ys, include=held, exclude=barred, method=method, costs=typed.costs(cost)
        )
    line, nodes = _found(graph, found, "separator", method, spell_bounds(held, barred))
    _say(json, line, x=xs, y=ys, method=method, exists=found is not None, set=nodes)


def frontdoor(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
    check: Annotated[list[str] | None, options.nodes("A set to check.")] = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="minimal, the default, or maximal.")
    ] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Find a front-door set for the effect of x on y, or check one."""
    graph = file.load()
    xs, ys = options.effect_of(graph, x, y)
    z, held, barred = map(TypedSets(graph.structure.names).nodes, (check, include, exclude))
    with options.answering(graph, server) as g:
        if check:
            _only_searches_take(include=include, exclude=exclude, method=method)
            valid = fs.is_frontdoor_set(g, xs, ys, z)
            line = f"{spell_set(z)} is {'a' if valid else 'NOT a'} front-door set."
            _say(json, line, x=xs, y=ys, set=z, valid=valid)
            return
        method = method or "minimal"
        found = fs.find_frontdoor_set(g, xs, ys, include=held, exclude=barred, method=method)
    line, nodes = _found(graph, found, "front-door set", method, spell_bounds(held, barred))
    _say(json, line, x=xs, y=ys, method=method, exists=found is not None, set=nodes)


def sequential(
    file: GraphFile,
    x: Annotated[list[str], options.nodes("The treatments, in order of time.", "-x")],
    y: options.Y,
    check: Annotated[
        list[str] | None, options.nodes("A history to check: treatments and covariates in order.")
    ] = None,
    exclude: options.Exclude = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Find the covariates that the g-formula needs before each treatment, or check some."""
    graph = file.load()
    typed = TypedSets(graph.structure.names)
    xs, ys, history = typed.sequence(x), typed.nodes(y), typed.sequence(check)
    barred = typed.nodes(exclude)
    with options.answering(graph, server) as g:
        if check:
            _only_searches_take(exclude=exclude)
            valid = fs.is_sequential_backdoor(g, xs, ys, history)
            line = f"The sequential back door {'holds' if valid else 'does NOT hold'}."
            _say(json, line, x=xs, y=ys, history=history, valid=valid)
            return
        found = fs.find_sequential_backdoor(g, xs, ys, exclude=barred)
    line = (
        f"No covariates{spell_bounds((), barred)} meet the sequential back door, "
        "with the treatments in this order."
    )
    if found is not None:
        events = (f"treat {spell(v)}" if v in xs else f"measure {spell(v)}" for v in found)
        line = f"The sequential back door holds: {', '.join(events)}."
    _say(json, line, x=xs, y=ys, exists=found is not None, history=found)


def rule(
    file: GraphFile,
    x: Annotated[list[str], options.nodes("The nodes that a rule drops or turns.", "-x")],
    y: options.Y,
    given: options.Given = None,
    do: Annotated[list[str] | None, options.nodes("Interventions that stay.")] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Test the three rules of do-calculus."""
    graph = file.load()
    xs, ys, zs, kept = map(TypedSets(graph.structure.names).nodes, (x, y, given, do))
    with options.answering(graph, server) as g:
        applies = {k: fs.do_rule_applies(g, xs, ys, zs, do=kept, rule=k) for k in (1, 2, 3)}
    seeing, setting, neither = (
        _probability(ys, *sets) for sets in ((kept, xs + zs), (kept + xs, zs), (kept, zs))
    )
    sides = {1: (seeing, neither), 2: (setting, seeing), 3: (setting, neither)}
    lines = (
        f"Rule {k} {'applies:        ' if applies[k] else 'does NOT apply: '}{left} = {right}"
        for k, (left, right) in sides.items()
    )
    _say(json, "\n".join(lines), x=xs, y=ys, given=zs, do=kept, applies=applies)


def _probability(y: list[Name], do: list[Name], given: list[Name]) -> str:
    conditions = [f"do({', '.join(map(spell, do))})"] * bool(do) + list(map(spell, given))
    return f"P({', '.join(map(spell, y))}{' | ' * bool(conditions)}{', '.join(conditions)})"
