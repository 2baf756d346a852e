"""Each command's answers, as text and as JSON."""

from pathlib import Path

import pytest

import fastsep as fs


def test_separated(run):
    assert run("separated g -x A -y M --given X").out == "A and M are separated given {X}.\n"
    assert run("separated g -x A -y M").out.splitlines() == [
        "A and M are not separated given {}.",
        "Open path: A -> X -> M",
    ]
    assert run("separated g -x X -x P -y Y --json --given", "M,B b").json == {
        "x": ["X", "P"],
        "y": ["Y"],
        "given": ["M", "B b"],
        "separated": True,
    }


@pytest.mark.parametrize("typed", ["M,A", "M; A", "A M", "{A, M}", "['A', 'M']", 'c("M", "A")'])
def test_ways_to_type_a_set(run, typed):
    assert run("separated g -x X -y Y --json --given", typed).json["given"] == ["M", "A"]


def test_a_whole_name_comes_before_a_list(run):
    graph = 'dag { a -> "a,b" -> c  b  NA }'
    for typed, given in {"a,b": ["a,b"], '"a,b",b': ["a,b", "b"], "NA": ["NA"]}.items():
        assert run("separated - -x a -y c --json -z", typed, stdin=graph).json["given"] == given


def test_independencies(run):
    chain = "a -> b -> c -> d"
    *statements, summary = run("independencies -", stdin=chain).out.splitlines()
    assert sorted(statements) == ["a _||_ c | b", "a _||_ d | b", "a _||_ d | c", "b _||_ d | c"]
    assert summary.startswith("4 statements in the missing_edge basis")
    assert run("independencies - --basis local --json", stdin="a -> b -> c").json == {
        "basis": "local",
        "independencies": [{"x": ["c"], "y": ["a"], "given": ["b"]}],
        "count": 1,
        "truncated": False,
    }
    assert run("independencies - --json", stdin="a -> b").json["independencies"] == []
    assert run("independencies - -x a -y d --json", stdin=chain).json["count"] == 2
    assert run("independencies - -x a -y b", stdin=chain).out.startswith("No set")


@pytest.mark.parametrize(("limit", "cut"), [(3, True), (4, False), (5, False)])
def test_a_list_is_cut_off_only_if_there_is_more(run, limit, cut):
    command, chain = f"independencies - --limit {limit}", "a -> b -> c -> d"
    answer = run(command, "--json", stdin=chain).json
    assert (len(answer["independencies"]), answer["truncated"]) == (min(limit, 4), cut)
    assert ("Cut off" in run(command, stdin=chain).out) == cut


def test_adjust_takes_the_marks_and_says_so(run):
    assert run("adjust g").out.splitlines() == [
        "Exposure: X (marked in the file)",
        "Outcome:  Y (marked in the file)",
        "Adjusted: {M} (marked in the file) is NOT a valid adjustment set for the total effect.",
        "  M may not be adjusted for: it is, or descends from, a node on a causal path.",
        '  It leaves a biasing path open: X <- A -> "B b" -> Y',
        "",
        "2 minimal adjustment sets for the total effect:",
        "  {A}",
        '  {"B b"}',
    ]
    answer = run("adjust g --json").json
    assert answer["from_marks"] == ["exposure", "outcome", "adjusted"]
    assert (answer["given_is_valid"], answer["sets"]) == (False, [["A"], ["B b"]])


def test_adjust_options_replace_the_marks(run):
    answer = run("adjust g -x M --given X --include P --exclude A,X --json").json
    assert (answer["from_marks"], answer["given_is_valid"]) == (["outcome"], True)
    assert answer["sets"] == [["B b", "P"]]
    assert run("adjust g -x M --json").json["given_is_valid"] is False
    assert run("adjust g --method canonical --json").json["sets"] == [["A", "B b"]]
    assert run("adjust g --effect direct --json").json["sets"] == [["M", "A"], ["M", "B b"]]


@pytest.mark.parametrize(
    ("options", "says", "exists", "sets", "truncated"),
    [
        ("-x A -y X", "the empty set works", True, [[]], False),
        ("-x P -y Q", "No adjustment set exists", False, [], False),
        ("-x P -y Q --method minimal", "No adjustment set exists", False, [], False),
        ("--limit 1", "Cut off at the limit", True, [["A"]], True),
    ],
)
def test_adjust_outcomes_do_not_look_alike(run, options, says, exists, sets, truncated):
    assert says in run(f"adjust g {options}").out
    answer = run(f"adjust g {options} --json").json
    assert (answer["exists"], answer["sets"], answer["truncated"]) == (exists, sets, truncated)


def test_info(run):
    graph = "dag { a [latent] a -> b <-> B  c }"
    assert run("info -", stdin=graph).out.splitlines() == [
        "Kind:     admg",
        "Nodes:    4",
        "Edges:    2 (1 ->, 1 <->)",
        "Isolated: c",
        "Latent:   a",
        "Similar:  b, B",
    ]
    assert run("info - --json", stdin=graph).json["edges_by_type"] == {"->": 1, "<->": 1}
    assert run("info - --no-header --json", stdin="a,b\n").json["edges"] == 1


def test_convert(run):
    assert run("convert g g.graphml.gz") == (0, "", "")
    assert fs.read("g.graphml.gz") == fs.read("g") == fs.parse(run("convert g.graphml.gz").out)
    assert run("convert - --to edgelist", stdin="a -> b").out == "source,target\na,b\n"
    assert run("convert g g.npz").status == 0
    assert fs.read(Path("g.npz").rename("saved")) == fs.read("g")
    assert "latent mark of 'U'" in run("convert g g.csv").error
    assert not Path("g.csv").exists()
    assert "is the input" in run("convert g g --to dot").error


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("separated g -x x -y Y", "unknown node 'x'; did you mean 'X'?"),
        ("separated g -x X -y Y --given X --json", "'X'"),
        ("separated missing.csv -x X -y Y", "missing.csv: No such file"),
        ("info .", "a folder is read as the parts of a Parquet table"),
        ("info g --encoding klingon", "unknown encoding"),
        ("info g --format excel", "unknown format"),
        ("info g --kind tree", "'tree'"),
        ("independencies g -x X", "go together"),
        ("adjust g --effect some", "effect must be one of"),
        ("adjust g --given X", "'X'"),
        ("adjust -", "marks no exposure, so name one with -x"),
        ("convert g no/such/folder.dot", "No such file"),
    ],
)
def test_bad_input_is_one_message(run, command, message):
    assert message in run(command, stdin="a -> b").error


@pytest.mark.parametrize(
    "command", ["info -", "independencies -", "adjust -", "adjust - --json", "batch - q"]
)
def test_names_do_nothing_to_a_terminal(run, command):
    name = "[red]\x1b]0;x\x07\x9b\u202e"
    Path("q").write_text(f"x,y\n{name},b\n", encoding="utf-8")
    out = run(command, stdin=f'dag {{ "{name}" [exposure] b [outcome] }}').out
    assert r"[red]\u001b]0;x\u0007\u009b\u202e" in out
    assert out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "command", ["separated g -x X -y Y", "independencies g --limit 5", "adjust g", "batch g -"]
)
def test_a_server_gives_the_same_answers(run, server, command):
    local = run(command, stdin="x,y\nX,Y\nX,P\n")
    assert local.status == 0
    assert run(command, "--server", server.address, stdin="x,y\nX,Y\nX,P\n") == local


def test_a_server_names_the_bad_line(run, server):
    assert "line 3: " in run("batch g - --server", server.address, stdin="x,y\nX,Y\nX,X\n").error
