"""A file that ends too soon is refused, wherever its format can show that."""

import pytest

import fastsep as fs

WHOLE = {
    "g.bif": "network n { }\nvariable a { }\nvariable b { }\nvariable c { }\n"
    "probability (a) { }\nprobability (b | a) { }\nprobability (c | a, b) { }",
    "g.net": "net { }\nnode a { }\ndecision b { }\nutility c { }\n"
    "potential (a) { }\npotential (b | a) { }\npotential (c | a b) { }",
    "g.dot": "strict digraph G {\na -> b\nb -> c\na -> c\n}",
    "g.dagitty": "dag {\na -> b\nb -> c\na -> c\n}",
    "g.txt": '[1] "[a][b|a][c|a:b]"',
    "g.gml": 'graph [ directed 1 node [id "a"] node [id "b"] edge [source "a" target "b"] ]',
}


@pytest.mark.parametrize("name", WHOLE)
def test_no_start_of_a_file_is_read(tmp_path, name):
    text, path = WHOLE[name], tmp_path / name
    path.write_text(text)
    assert fs.read(path).edges()
    # The first few letters could be the name of a node.
    for size in range(6, len(text)):
        path.write_text(text[:size])
        with pytest.raises(fs.InvalidGraph):
            fs.read(path)
            pytest.fail(f"read {text[:size]!r}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to,type\na,b,->\nb,c,<->\nc,dr", "line 4: the text ends after 2 of this row's 3"),
        ("u U @0,0\nx 1 @1,1\ny 1 @2,1\n", "cut short"),
        ("0,1,2,3,4\n0,0,0,0,0\n0,0,0,0,0\n0,0,0,0,1\n0,0,0,0,0\n", "4 rows and 5 columns"),
    ],
)
def test_what_tables_can_show(text, message):
    with pytest.raises(fs.InvalidGraph, match=message):
        fs.parse(text)


def test_a_short_last_row_with_its_line_end_is_whole():
    assert len(fs.parse("from,to,type\na,b,->\nb,c,<->\nc,d\n").edges()) == 3
