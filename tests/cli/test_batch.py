"""Query files, as people save them, and the tables that answer them."""

import csv
import gzip
import io
import itertools
import sys

import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.cli import questions

ANSWERS = 'x,y,given,separated\nA,M,"{X}",true\nA,M,"{}",false\nX,Y,"{M, ""B b""}",true\n'

QUERY_FILES = {
    "clean": "x,y,given\nA,M,X\nA,M,\nX,Y,M;B b\n",
    "bom and crlf": "\ufeffx,y,given\r\nA,M,X\r\nA,M,\r\nX,Y,M;B b",
    "semicolons": 'X;Y;Z\nA;M;X\nA;M;\nX;Y;"M;B b"\n',
    "tabs": "x\ty\tgiven\nA\tM\tX\nA\tM\nX\tY\tM, B b\n",
    "title and empty rows": "Checks, round 2\n,,\nx,y,given\n\nA,M,X\n,,\nA,M,\nX,Y,M|B b\n\n",
    "order and notes": "Conditioning set,why,Y,X\nX,chain,M,A\n,open,M,A\nM;B b,,Y,X\n",
    "padded": " x , y , given\n A , M , X \nA, M, \nX, Y, M ; B b\n",
    "R": '"","x","y","z"\n"1","A","M","X"\n"2","A","M",NA\n"3","X","Y","M, B b"\n',
    "pandas": ",x,y,given\n0,A,M,['X']\n1,A,M,[]\n2,X,Y,\"['M', 'B b']\"\n",
    "no header": "A,M,X\nA,M\nX,Y,M;B b\n",
    "an earlier answer": ANSWERS,
}


@pytest.mark.parametrize("variant", QUERY_FILES)
def test_a_query_file_reads_as_the_clean_one(run, variant):
    assert run("batch g -", stdin=QUERY_FILES[variant]) == (0, ANSWERS, "")


@pytest.mark.parametrize(("own", "typed"), [("\xe4b", "a\u0308b"), ("a\u0308b", "\xe4b")])
def test_an_accent_may_be_saved_apart_from_its_letter(run, tmp_path, own, typed):
    fs.write(fs.Graph([("A", own), (own, "B")], nodes=["C"]), path := tmp_path / "accents.dagitty")
    queries = f"x,y,given\nA,B,{typed}\nA,B,C;{typed}\n{typed},B,\n"
    answers = run("batch", str(path), "-", "--json", stdin=queries).json["answers"]
    assert [(row["given"], row["separated"]) for row in answers] == [
        ([own], True),
        (["C", own], True),
        ([], False),
    ]


def test_no_set_is_not_the_empty_set(run):
    command, queries = "batch g - --query find_adjustment_set", "x,y\nX,Y\nA,X\nP,Q\n"
    assert (
        run(command, stdin=queries).out
        == 'x,y,found,set\nX,Y,true,"{A}"\nA,X,true,"{}"\nP,Q,false,\n'
    )
    answers = run(command, "--json", stdin=queries).json["answers"]
    assert [(a["found"], a["set"]) for a in answers] == [(True, ["A"]), (True, []), (False, None)]


@pytest.mark.parametrize(
    "query",
    [name for name, query in QUERIES.items() if query.has_rows and query.batch_name == name],
)
def test_every_query_agrees_with_the_library(run, query):
    columns = [c for c in QUERIES[query].columns if c not in ("include", "exclude")]
    rows = list(itertools.permutations(["X", "Y", "M", "A", "B b"], len(columns)))
    if query == "is_sequential_backdoor":  # a history holds its treatment
        rows = [(x, y, f"{covariate};{x}") for x, y, covariate in rows]
    queries = "\n".join(map(",".join, [columns, *rows]))
    rule = {"rule": 2} if query == "do_rule_applies" else {}
    command = f"batch g - --json --query {query}" + " --rule 2" * bool(rule)
    answers = run(command, stdin=queries).json["answers"]
    g = fs.read("g")
    for row, answer in zip(rows, answers, strict=True):
        *_, last = answer.values()
        arguments = {column: cell.split(";") for column, cell in zip(columns, row, strict=True)}
        expected = getattr(fs, query)(g, **arguments, **rule)
        assert (type(expected)(last) if isinstance(last, list) else last) == expected


def test_one_column_of_sets(run):
    out = run("batch g - --query ancestors", stdin="x\nB b\nA;P\n").out
    assert list(csv.reader(io.StringIO(out)))[1:] == [
        ['"B b"', '{A, "B b"}'],
        ["{A, P}", "{U, A, P}"],
    ]


def test_more_rows_than_are_printed_at_once(run):
    answer = run("batch g - --json", stdin="x,y,given\n" + "A,M,X\nA,M,\n" * 20_000).json
    assert [row["separated"] for row in answer["answers"]] == [True, False] * 20_000


def test_cells_that_are_read_in_bulk_and_one_by_one(run, tmp_path, monkeypatch):
    monkeypatch.setattr(questions, "_TEXTS_AT_ONCE", 3)
    cells = {
        "a|b": ["a|b"],
        "b|a": ["b", "a"],
        "{a}": ["a"],
        "a b": ["a", "b"],
        "b;": ["b"],
        "NA": [],
    }
    (tmp_path / "q").write_text("x,y,given\n" + "".join(f"c,d,{cell}\n" for cell in cells))
    answers = run("batch - q --json", stdin='dag { a b c d "a|b" }').json["answers"]
    assert [answer["given"] for answer in answers] == list(cells.values())


def test_no_rows(run):
    assert run("batch g -", stdin="x,y\n").out == "x,y,separated\n"
    assert run("batch g - --json", stdin="x,y\n").json["answers"] == []


def test_no_cell_is_a_formula(run, tmp_path):
    (tmp_path / "q").write_text("x,y\n=1+1,@b\n")
    out = run("batch - q", stdin='"=1+1" -> "@b"').out
    assert list(csv.reader(io.StringIO(out)))[1] == ['"=1+1"', '"@b"', "false"]


@pytest.mark.parametrize(
    ("options", "queries", "message"),
    [
        ("", "x,y\nA,M\n\nA,m\nq,M\n", "line 4, column 2: unknown node 'm'; did you mean 'M'?"),
        ("", "Title\nx,y,given\nA,M,\n\nA,M,A\n", "standard input: line 5: "),
        ("", "x,y\nA,\n", "line 2: "),
        ("", "x,y,given\nX,Y,M,A\n", "line 2, column 4: 4 cells"),
        ("", "x,y,controls\nA,M,X\n", "the column 'controls' holds nodes"),
        ("", "x,y,z,given\nA,M,X,\n", "a second column"),
        ("", "first,second\nA,M\n", "is no header: x,y,given"),
        ("", "A,M\nx,y\nA,X\n", "line 1: this looks like a question"),
        ("", "X,Y\nA,M\n", "line 1: cannot tell if this row is a header or a question"),
        ("", "", "no questions"),
        ("--query find_separator", "x,y,given\nA,M,X\n", "takes only x, y, include, exclude"),
        ("--query moralize", "x\nA\n", "--query must be one of"),
        ("--query do_rule_applies", "x,y\nA,M\n", "needs --rule"),
        ("--method canonical", "x,y\nA,M\n", "takes no --method"),
    ],
)
def test_a_bad_file_is_not_answered(run, options, queries, message):
    assert message in run(f"batch g - {options}", stdin=queries).error


@pytest.fixture
def short_runs(monkeypatch):
    """Blocks of some 250 characters, and parts of a few rows."""
    module = sys.modules["fastsep.cli.batch"]
    monkeypatch.setattr(module, "_ROWS_AT_ONCE", 8)
    monkeypatch.setattr(module, "_MEMBERS_AT_ONCE", 10)


LONG = (
    '"x","y","given","note"\n' + '"A","M","X","é\n\n,"\n"A","M",NA,""\n\n"X","Y","M;B b",""\n' * 40
)


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.replace("é", "e", 30).encode("cp1252"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_of_many_blocks_reads_as_one_does(run, tmp_path, short_runs, save):
    (tmp_path / "q").write_bytes(save(LONG))
    header, rows = ANSWERS.split("\n", 1)
    assert run("batch g q") == (0, f"{header}\n{rows * 40}", "")
    for last, message in ('"A","W",,', "line 242, column 2: unknown"), ('"A","A",,', "line 242: x"):
        (tmp_path / "q").write_bytes(save(LONG + last))
        assert message in run("batch g q").error


@pytest.mark.parametrize(
    "line", ["7,,,", '"7","","",""', "7,NA,NA,", "NA,NA,NA,NA", ",,,to do", "#7,,,", "7,", "7"]
)
def test_a_line_with_something_but_no_question_is_a_bad_row(run, line):
    text = f'"id","x","y","note"\n1,"A","M",\n,,,\n# a comment\n\n{line}\n2,"A","Y",\n'
    assert "line 6: " in run("batch g -", stdin=text).error
    answers = run("batch g - --keep-going --json", stdin=text).json["answers"]
    assert [answer["separated"] for answer in answers] == [False, None, False]
    assert answers[1]["error"]


def test_what_is_wrong_in_a_later_block_is_found(run, tmp_path, short_runs):
    start = b"x,y,controls\n" + b"A,M,\n" * 200
    for end, message in (b"A,M,X\n", "holds nodes"), (b"A,\x81\x8d\n", "is not"), (b"\0", "is not"):
        (tmp_path / "q").write_bytes(start + end)
        assert message in run("batch g q -o out.csv").error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["g", "q"]


def test_sets_are_answered_in_parts(run, request):
    queries = "x\n" + "Y\nA\nQ\nnobody\n" * 60
    whole = run("batch g - --query ancestors --keep-going", stdin=queries)
    request.getfixturevalue("short_runs")
    assert run("batch g - --query ancestors --keep-going", stdin=queries) == whole


def test_keep_going(run):
    queries = "x,y\nX,Y\n=cmd(),Y\nA,A\nP,Q\nX,Y,M\nA,X\n"
    command = "batch g - --query find_adjustment_set --keep-going"
    status, out, err = run(command, stdin=queries)
    assert (status, err) == (0, "fastsep: note: no answer for 3 of 6 rows; see `error`\n")
    assert list(csv.reader(io.StringIO(out))) == [
        ["x", "y", "found", "set", "error"],
        ["X", "Y", "true", "{A}", ""],
        ["'=cmd()'", "Y", "", "", "unknown node '=cmd()'"],
        ["A", "A", "", "", "x and y must be disjoint, but both hold 'A'"],
        ["P", "Q", "false", "", ""],
        ["", "", "", "", "3 cells, where 2 are expected; a name that holds ',' needs quotes"],
        ["A", "X", "true", "{}", ""],
    ]
    first, second, *_ = run(command, "--json", stdin=queries).json["answers"]
    assert first == {"x": ["X"], "y": ["Y"], "found": True, "set": ["A"], "error": None}
    assert (second["x"], second["found"], second["set"]) == ("=cmd()", None, None)


def test_the_output_file(run, tmp_path):
    (tmp_path / "q.csv").write_text(QUERY_FILES["clean"])
    assert run("batch g q.csv -o a.csv.gz") == run("batch g q.csv -o a.json") == (0, "", "")
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode() == ANSWERS
    assert (tmp_path / "a.json").read_text() == run("batch g q.csv --json").out
    assert "is being read" in run("batch g q.csv -o ./q.csv").error
    assert "must end in" in run("batch g q.csv -o a.xlsx").error
    assert "--json does not go" in run("batch g q.csv -o a.parquet --json").error
