"""Commands that find or check one thing: `separator`, `frontdoor`, `sequential` and `rule`."""

from typing import Annotated

import typer

import fastsep as fs
from fastsep.cli import marks, options
from fastsep.cli.graphfile import GraphFile
from fastsep.cli.output import in_order, print_json, spell_bounds
from fastsep.cli.progress import working
from fastsep.cli.typed import TypedSets
from fastsep.core.names import Name
from fastsep.core.spelling import spell, spell_set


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
    if option := next(filter(typed.__getitem__, typed), None):
        raise fs.InvalidQuery(f"--{option} is for a search, so it does not go with --check")


def separator(
    file: GraphFile,
    x: options.Exposure = None,
    y: options.Outcome = None,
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
    (xs, ys), (held, barred) = marks.effect_of(graph, x, y), map(typed.nodes, (include, exclude))
    with options.answering(graph, server) as g, working("Searching"):
        found = fs.find_separator(
            g, xs, ys, include=held, exclude=barred, method=method, costs=typed.costs(cost)
        )
    if not include:
        marks.note_unused(graph, "--include")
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
    xs, ys = marks.effect_of(graph, x, y)
    z, held, barred = map(TypedSets(graph.structure.names).nodes, (check, include, exclude))
    with options.answering(graph, server) as g:
        if check:
            _only_searches_take(include=include, exclude=exclude, method=method)
            valid = fs.is_frontdoor_set(g, xs, ys, z)
            marks.note_unused(graph, None)
            line = f"{spell_set(z)} is {'a' if valid else 'NOT a'} front-door set."
            _say(json, line, x=xs, y=ys, set=z, valid=valid)
            return
        method = method or "minimal"
        found = fs.find_frontdoor_set(g, xs, ys, include=held, exclude=barred, method=method)
    marks.note_unused(graph, None)
    line, nodes = _found(graph, found, "front-door set", method, spell_bounds(held, barred))
    _say(json, line, x=xs, y=ys, method=method, exists=found is not None, set=nodes)


def sequential(
    file: GraphFile,
    x: Annotated[list[str] | None, options.nodes("The treatments, in order of time.", "-x")] = None,
    y: options.Outcome = None,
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
    if not x and len(graph.exposure) > 1:
        raise fs.InvalidQuery("the file's exposures have no order of time, so list them with -x")
    xs, ys = marks.effect_of(graph, x, y)
    xs, history, barred = typed.sequence(x) or xs, typed.sequence(check), typed.nodes(exclude)
    with options.answering(graph, server) as g:
        if check:
            _only_searches_take(exclude=exclude)
            valid = fs.is_sequential_backdoor(g, xs, ys, history)
            marks.note_unused(graph, None)
            line = f"The sequential back door {'holds' if valid else 'does NOT hold'}."
            _say(json, line, x=xs, y=ys, history=history, valid=valid)
            return
        found = fs.find_sequential_backdoor(g, xs, ys, exclude=barred)
    marks.note_unused(graph, None)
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
    x: Annotated[
        list[str] | None, options.nodes("The nodes that a rule drops or turns.", "-x")
    ] = None,
    y: options.Outcome = None,
    given: options.Given = None,
    do: Annotated[list[str] | None, options.nodes("Interventions that stay.")] = None,
    json: options.Json = False,
    server: options.Server = None,
) -> None:
    """Test the three rules of do-calculus."""
    graph = file.load()
    (xs, ys), zs = marks.effect_of(graph, x, y), marks.given_of(graph, x, y, given)
    kept = TypedSets(graph.structure.names).nodes(do)
    with options.answering(graph, server) as g:
        applies = {k: fs.do_rule_applies(g, xs, ys, zs, do=kept, rule=k) for k in (1, 2, 3)}
    if (x or y) and not given:
        marks.note_unused(graph, "--given")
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
    conditions = list(map(spell, given))
    if do:
        conditions.insert(0, f"do({', '.join(map(spell, do))})")
    sides = ", ".join(map(spell, y)), ", ".join(conditions)
    return f"P({' | '.join(filter(None, sides))})"
