"""Each tool's codes for the edges of a matrix."""

import numpy as np
import pytest

import fastsep as fs

CPDAG = fs.Graph([("0", "--", "1"), ("1", "2"), ("3", "2")], kind="cpdag")
PAG = fs.Graph([("0", "o->", "2"), ("1", "o->", "2"), ("2", "3")])
MAG = fs.Graph([("0", "1"), ("1", "<->", "2")], ["3"], kind="mag")


def matrix(g, codes, transposed=False):
    """`codes` has the entries at (u, v) and (v, u) for each type of edge."""
    values = np.zeros((4, 4), int)
    for u, type, v in g.edges():
        values[int(u), int(v)], values[int(v), int(u)] = codes[type]
    return "\n".join(",".join(map(str, row)) for row in (values.T if transposed else values))


CAUSAL_LEARN = {"->": (-1, 1), "--": (-1, -1), "<->": (1, 1), "o->": (2, 1)}
PCALG = {"->": (2, 3), "--": (3, 3), "<->": (2, 2), "o->": (2, 1)}
CODED = [
    ("gadjid", CPDAG, matrix(CPDAG, {"->": (1, 0), "--": (2, 0)})),
    ("gadjid", CPDAG, matrix(CPDAG, {"->": (1, 0), "--": (2, 2)})),
    ("gadjid_column_to_row", CPDAG, matrix(CPDAG, {"->": (1, 0), "--": (2, 0)}, True)),
    ("causal_learn", CPDAG, matrix(CPDAG, CAUSAL_LEARN)),
    ("causal_learn", PAG, matrix(PAG, CAUSAL_LEARN)),
    ("pcalg_pag", CPDAG, matrix(CPDAG, PCALG)),
    ("pcalg_pag", PAG, matrix(PAG, PCALG)),
    ("pcalg_pag", MAG, matrix(MAG, PCALG)),
]


@pytest.mark.parametrize(("convention", "g", "text"), CODED)
def test_codes_are_asked_about_and_then_read(convention, g, text):
    for kind in (None, g.kind):
        with pytest.raises(fs.InvalidGraph, match=rf"convention.*\b{convention}\b"):
            fs.parse(text, kind=kind)
        assert fs.parse(text, kind=kind, convention=convention) == g


def test_the_direction_of_plain_matrices():
    amat = matrix(CPDAG, {"->": (0, 1), "--": (1, 1)})
    assert fs.parse(amat, kind="cpdag", convention="column_to_row") == CPDAG
    assert fs.parse("0,0\n-0.7,0", convention="column-to-row").edges() == [("0", "->", "1")]
    assert fs.parse("0,2\n0,0", convention="row_to_column").edges() == [("0", "->", "1")]
    assert fs.parse("0,2,0.5\n0,0,0\n0,0,0").edges() == [("0", "->", "1"), ("0", "->", "2")]


def test_causal_learns_double_arrowheads_need_a_kind():
    with pytest.raises(fs.InvalidGraph, match="say which with `kind`"):
        fs.parse(matrix(MAG, CAUSAL_LEARN), convention="causal-learn")
    assert fs.parse(matrix(MAG, CAUSAL_LEARN), kind="mag", convention="causal-learn") == MAG


@pytest.mark.parametrize(
    ("text", "convention", "message"),
    [
        ("0,2\n1,0", "gadjid", "2 one way and 1 the other, which is no edge"),
        ("0,2\n0,0", "pcalg_pag", "no edge in the convention pcalg_pag"),
        ("0,1\n3,0", "pcalg_pag", "has .*--o.*, but the PAG"),
        ("0,1\n0,0", "pcalg", "unknown convention 'pcalg'.*column_to_row.*pcalg_pag"),
        ("dag { a -> b }", "gadjid", "for an adjacency matrix, but the format is dagitty"),
    ],
)
def test_a_convention_that_does_not_fit(text, convention, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text, convention=convention)


def test_pcalgs_printed_matrix_names_its_convention():
    title = "Adjacency Matrix 'amat' (4 x 4) of type \u2018cpdag\u2019:\n"
    rows = "  a b c d\na . 1 . .\nb 1 . . .\nc . 1 . 1\nd . . . .\n"
    assert fs.parse(title + rows) == fs.parse("pdag { a -- b -> c <- d }")
