"""The commands beyond adjustment, and the reasons that come with a "no"."""

import pytest

FRONT_DOOR = "dag { t [exposure] r [outcome] t -> c -> r  t <-> r }"
INSTRUMENT = "dag { t [exposure] r [outcome] r <- w -> i -> t -> r  t <-> r }"
TWO_STAGES = "dag { a -> l -> b -> r  a -> b  a -> r <- l }"
SELECTED = "dag { s [selected]; a -> s <- b }"
THREE_WAYS = "dag { x [exposure] y [outcome] x <- a -> b -> y  x -> y <- p }"


def test_identify(run):
    assert run("identify -", stdin=FRONT_DOOR).out.splitlines() == [
        "P(r | do(t)) = Σ_{c} P(c | t) Σ_{t'} P(r | t', c) P(t')",
        "",
        "Method: front door through {c}",
        r"LaTeX:  P(r \mid \mathrm{do}(t)) = \sum_{c} P(c \mid t) \, "
        r"\sum_{t'} P(r \mid t', c) \, P(t')",
    ]
    answer = run("identify - -x a,b -y r --json", stdin=TWO_STAGES).json
    assert (answer["identifiable"], answer["method"], answer["covariates"]) == (
        True,
        "g-formula",
        ["l"],
    )
    assert run("identify g --given A").out.startswith("P(Y | do(X), A) = P(Y | X, A)\n")
    assert "marks no exposure" in run("identify -", stdin=TWO_STAGES).error


def test_identify_names_instruments_when_there_is_no_formula(run):
    assert run("identify -", stdin=INSTRUMENT).out.splitlines() == [
        "P(r | do(t)) is not identifiable: {r} and {r, t} form a hedge.",
        "",
        "1 instrument, for a linear model:",
        "  i given {w}",
    ]
    answer = run("identify g -x P -y Q --json").json
    assert (answer["identifiable"], answer["instruments"]) == (False, [])
    assert answer["hedge"] == {"x": ["P"], "y": ["Q"], "inner": ["Q"], "outer": ["P", "Q"]}


@pytest.mark.parametrize(
    ("command", "graph", "says"),
    [
        ("instruments", INSTRUMENT, "i given {w}"),
        ("instruments --check i", INSTRUMENT, "i is NOT an instrument given {}."),
        ("instruments --check i --given w", INSTRUMENT, "i is an instrument given {w}."),
        ("instruments --include w", INSTRUMENT, "i given {w}"),
        ("instruments --exclude w", INSTRUMENT, "No instrument exists within --exclude."),
        ("instruments", FRONT_DOOR, "No instrument exists."),
        ("frontdoor", FRONT_DOOR, "A minimal front-door set: {c}"),
        ("frontdoor --exclude c", FRONT_DOOR, "No front-door set exists within --exclude."),
        ("frontdoor --check c", FRONT_DOOR, "{c} is a front-door set."),
        ("frontdoor --check {}", FRONT_DOOR, "{} is NOT a front-door set."),
        ("sequential -x a,b -y r", TWO_STAGES, "holds: treat a, measure l, treat b."),
        ("sequential -x b,a -y r", TWO_STAGES, "No covariates"),
        ("sequential -x a,b -y r --check a,b", TWO_STAGES, "does NOT hold"),
        ("sequential -x a,b -y r --check a,l,b", TWO_STAGES, "back door holds."),
        (
            "rule -x c -y r --do t",
            FRONT_DOOR,
            "2 applies:        P(r | do(t, c)) = P(r | do(t), c)",
        ),
        ("rule -x t -y r", FRONT_DOOR, "Rule 3 does NOT apply: P(r | do(t)) = P(r)"),
        ("separator -x a -y y --method minimum --cost b=9", THREE_WAYS, "separator: {x, b}"),
        ("separator -x x -y y", THREE_WAYS, "No separator exists."),
        ("adjust --method minimum", THREE_WAYS, "  {b}"),
        ("adjust --method minimum --cost b=1.5", THREE_WAYS, "  {a}"),
        ("adjust --method optimal", THREE_WAYS, "  {b, p}"),
        ("adjust --method optimal -x x -y y", "x -> y; x <- a -> b <-> y", "No optimum is guar"),
        ("adjust --given p --criterion BD1", THREE_WAYS, "It meets the back-door criterion BD1"),
        ("adjust --given p --criterion BD2", THREE_WAYS, "does NOT meet the back-door criterion"),
        ("paths -x x -y y", THREE_WAYS, "2 open paths given {}:\n  x -> y\n  x <- a -> b -> y\n"),
        ("paths -x x -y y --limit 1", THREE_WAYS, "x -> y\nCut off"),
        ("paths -x x -y y --effect total -z a", THREE_WAYS, "0 open paths given {a}.\n"),
        ("separated -x x -y p -z y", THREE_WAYS, "Open path: x -> y <- p"),
        ("separated -x a -y b", SELECTED, "given {} and selection on {s}.\nOpen path: a -> s <- b"),
        ("paths -x a -y b -z s", SELECTED, "1 open path given {s}:"),
        ("separated -x a -y c", "pdag { a -- b -- c }", "Open path in one member of the CPDAG: a "),
    ],
)
def test_answers_here_and_from_a_server(run, server, command, graph, says):
    command += " -" + " --kind cpdag" * graph.startswith("pdag")
    here = run(command, stdin=graph)
    assert says in here.out
    assert run(command, "--server", server.address, stdin=graph) == here
    assert run(command, "--json", stdin=graph).json["x"]


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("adjust g --cost A=2", "'minimum'"),
        ("adjust g --method minimum --cost A", "NODE=2.5"),
        ("adjust g --method minimum --cost A=dear", "NODE=2.5"),
        ("adjust g --method minimum --cost A=0", "must be positive"),
        ("adjust g --method minimum --cost A=1 --cost A=2", "more than once"),
        ("adjust g --criterion BD1 --effect direct", "total effect"),
        ("instruments g --given A", "goes with --check"),
        ("frontdoor g --check M --exclude A", "does not go with --check"),
        ("frontdoor g --check M --method maximal", "does not go with --check"),
        ("identify g -x U", "latent"),
    ],
)
def test_bad_input(run, command, says):
    assert says in run(command).error


@pytest.mark.parametrize(
    ("graph", "options", "key", "causes", "says"),
    [
        ("x -> y; x <- c -> y", "-z {}", "why_not_valid", ["open_path"], "open: x <- c -> y"),
        ("x -> m -> y; m -> d", "-z d", "why_not_valid", ["forbidden"], "d may not be adjusted"),
        (
            "x -> y; x <- u -> y; u [latent]",
            "-z u",
            "why_not_valid",
            ["latent"],
            "u, which is not obs",
        ),
        ("x -> y; x [adjusted]", "", "why_not_valid", ["overlap"], "It holds x"),
        (
            *(
                "x -> y; x <- u -> y; x <- c -> y; u [latent]",
                "",
                "why_none",
                ["open_path", "latent"],
            ),
            "x <- u -> y\n  If u were measured, {u, c} would be an adjustment set.",
        ),
        (
            "x -> y; x <- c -> y",
            "--exclude c",
            "why_none",
            ["open_path", "excluded"],
            "c is on it, but ex",
        ),
        ("x -> y; x <-> y", "", "why_none", ["open_path"], "open: x <-> y"),
        ("x -> m -> y", "--include m", "why_none", ["forbidden"], "m may not be adjusted"),
        ("x -> m -> y; m -> w", "-x w", "why_none", ["forbidden", "open_path"], "w is part of"),
        ("x -> y -> s; s [selected]", "", "why_none", ["forbidden"], "s biases the sample"),
        ("x -> y <- c -> s; s [selected]", "", "why_none", ["selection"], "with selection"),
        ("x -> y", "--kind mag", "why_none", ["not_amenable"], "MAG does not settle"),
    ],
)
def test_adjust_says_why(run, server, graph, options, key, causes, says):
    command = f"adjust - -x x -y y {options}"
    assert [each["cause"] for each in run(command, "--json", stdin=graph).json[key]] == causes
    assert says in run(command, "--server", server.address, stdin=graph).out


@pytest.mark.parametrize(
    ("graph", "options", "table", "last"),
    [
        (INSTRUMENT, "is_instrument", "x,y,given,z\nt,r,w,i", 't,r,"{i}","{w}",true'),
        (TWO_STAGES, "find_sequential_backdoor", "x,y\na;b,r", '"{a, b}",r,true,"{a, l, b}"'),
        (TWO_STAGES, "is_sequential_backdoor", "x,y,history\nb,r,l;a;b", 'b,r,"{l, a, b}",true'),
        (FRONT_DOOR, "do_rule_applies --rule 2", "x,y,do\nc,r,t", 'c,r,"{t}",true'),
        (THREE_WAYS, "find_adjustment_set --method optimal", "x,y\nx,y", 'x,y,true,"{b, p}",true'),
        (
            THREE_WAYS,
            "find_adjustment_set --method minimum --cost b=2",
            "x,y\nx,y",
            'x,y,true,"{a}"',
        ),
    ],
)
def test_batches(run, tmp_path, graph, options, table, last):
    (tmp_path / "h").write_text(graph)
    assert run(f"batch h - --query {options}", stdin=table).out.splitlines()[-1] == last


@pytest.mark.parametrize(
    "command", ["adjust", "identify", "frontdoor", "instruments", "sequential", "adjust --given A"]
)
def test_no_causal_path_comes_before_any_advice(run, command):
    name, _, options = command.partition(" ")
    out = run(f"{name} g -x Y -y M {options}").out
    assert out.startswith("No causal path")
    assert out.count("No causal path") == 1
    assert run(f"{name} g -x Y -y M --json").json["causal_path"] is False
    assert run(f"{name} g -x M -y Y --json").json["causal_path"] is True


def test_a_table_of_effects_to_identify(run):
    rows = "x,y\nX,Y\nY,X\nP,Q\nU,Q\n"
    assert run("batch g - --query identify --keep-going", stdin=rows).out.splitlines()[:4] == [
        "x,y,method,set,error",
        'X,Y,adjustment,"{A}",',
        "Y,X,no causal path,,",
        "P,Q,not identifiable,,",
    ]
    answers = run("batch g - --query identify --method optimal --json", stdin=rows[:8]).json
    assert answers["answers"] == [
        {"x": ["X"], "y": ["Y"], "method": "adjustment", "set": ["B b"], "guaranteed": True}
    ]
