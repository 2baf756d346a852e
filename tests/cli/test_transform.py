from pathlib import Path

import pytest

import fastsep as fs

CHAIN = 'pdag { kind="chain" A B A -> C -- "D d" <- B  C -> E }'


@pytest.mark.parametrize(
    ("arguments", "function"),
    [
        ("cpdag", fs.to_cpdag),
        ("dag", fs.to_dag),
        ("mag", fs.to_mag),
        ("pag", fs.to_pag),
        ("projection", fs.latent_projection),
        ("moral", fs.moralize),
        ("moral -x M", lambda g: fs.moralize(g, "M")),
        ("intervened -x X,Q", lambda g: fs.intervene(g, ["X", "Q"])),
        ("diagram -x X", lambda g: fs.intervention_diagram(g, "X")),
    ],
)
def test_each_transformation_agrees_with_the_library(run, server, arguments, function):
    expected = function(fs.read("g"))
    assert fs.parse(run(f"transform g {arguments}").out) == expected
    assert run(f"transform g {arguments} new.dot --server {server.address}").status == 0
    assert fs.read("new.dot") == expected
    document = run(f"transform g {arguments} --json").json
    assert fs.Graph(document.pop("edges"), **document) == expected


def test_background_knowledge(run):
    text = "pdag { A -- B -- C }"
    edges = run("transform - oriented --arrow C,B --json", stdin=text).json["edges"]
    assert edges == [["B", "->", "A"], ["C", "->", "B"]]
    both = run("transform - oriented --arrow C,B --arrow A,B", stdin=text)
    assert "no DAG fits 'A' -> 'B'" in both.error


def test_a_pattern_is_completed_on_request(run):
    text = "pdag { A -> C <- B  C -- D }"
    assert "kind 'pdag'" in run("convert -", stdin=text).error
    assert "C -> D" in run("convert - --kind pdag", stdin=text).out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("transform g tree", "INTO must be one of cpdag"),
        ("transform g cpdag -x X", "cpdag takes no -x"),
        ("transform g mag --arrow X,M", "mag takes no --arrow"),
        ("transform g intervened", "x is empty"),
        ("transform g oriented --arrow X", "an arrow is a (cause, effect) pair"),
        ("transform g oriented --arrow X,M", "of kind cpdag or mpdag, not dag"),
        ("transform g cpdag g --to dot", "the output is the input file"),
        ("transform g cpdag new.dot --json", "--json prints"),
        ("related g cousins -x X", "RELATION must be one of"),
    ],
)
def test_bad_input(run, command, message):
    assert message in run(command).error


def test_equivalence(run, server):
    run("transform g pag class.dagitty")
    assert run("equivalent g class.dagitty").out == "The graphs are Markov equivalent.\n"
    Path("other").write_text(Path("g").read_text().replace("X -> M -> Y", "X -> M <- Y"))
    answer = run(f"equivalent g other --json --server {server.address}").json
    assert answer == {"equivalent": False, "same_nodes": True}
    assert "only one of them observes Y" in run("equivalent g -", stdin="dag { X }").out


def test_related_nodes(run):
    assert run("related g blanket -x M").out == '{X, Y, "B b"}\n'
    answer = run("related - anterior -x C --json", stdin=CHAIN).json
    assert answer == {"x": ["C"], "anterior": ["A", "B", "C", "D d"]}


def test_factors(run):
    assert run("factors -", stdin=CHAIN).out.splitlines() == [
        "f(A)",
        "f(B)",
        'f(C, "D d" | A, B) ~ phi(A, C) phi(B, "D d") phi(C, "D d")',
        "f(E | C)",
    ]
    last = run("factors - --json", stdin=CHAIN).json["factors"][-1]
    assert last == {"component": ["E"], "parents": ["C"], "cliques": [["C", "E"]]}
    assert run("factors - --components", stdin=CHAIN).out == '{A}\n{B}\n{C, "D d"}\n{E}\n'
