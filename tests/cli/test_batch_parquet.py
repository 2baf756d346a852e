"""Questions in Parquet, as each library saves them, and answers that each library can read."""

import datetime
import gzip
import io
import json
import sys
from itertools import pairwise
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from pyarrow.parquet import encryption

import fastsep as fs
from fastsep.text.parquet import ParquetReader, as_names
from fastsep.text.reading import InvalidText
from tests.cli.test_batch import ANSWERS

ASKED = {"x": ["A", "A", "X"], "y": ["M", "M", "Y"], "given": [["X"], [], ["M", "B b"]]}
SEPARATED = [True, False, True]
DELTAS = {"x": "DELTA_BYTE_ARRAY", "given.list.element": "DELTA_LENGTH_BYTE_ARRAY"}


def save(columns, **options):
    parquet.write_table(pa.table(columns), "q", **options)


def packed():
    save(ASKED)
    Path("q").write_bytes(gzip.compress(Path("q").read_bytes()))


def with_unused_enums():
    names = "enum ('u', 'v', 'A', 'w', 'M', 'X', 'B b', 'Y', 'z')"
    columns = f"x::{names} x, y::{names} y, given::{names}[] given"
    duckdb.from_arrow(pa.table(ASKED)).select(columns).write_parquet("q")


WRITERS = {
    "pyarrow": lambda: save(ASKED),
    "a row a group": lambda: save(ASKED, row_group_size=1),
    "no dictionary": lambda: save(ASKED, use_dictionary=False, use_compliant_nested_type=False),
    "polars": lambda: pl.DataFrame(ASKED).write_parquet("q"),
    "categories": lambda: pl.DataFrame(ASKED).cast({"x": pl.Categorical}).write_parquet("q"),
    "pandas": lambda: pd.DataFrame(ASKED, index=["A", "X", "Y"]).to_parquet("q"),
    "duckdb": lambda: duckdb.from_arrow(pa.table(ASKED)).write_parquet("q"),
    "deltas": lambda: save(ASKED, use_dictionary=["y"], column_encoding=DELTAS),
    "enums": with_unused_enums,
    "sets as text": lambda: save(ASKED | {"given": ["X", "", "{M, B b}"]}),
    "bytes": lambda: save(ASKED | {"x": [b"A", b"A", b"X"]}),
    "other titles": lambda: save(dict(zip(["Exposure", "Y", "z"], ASKED.values(), strict=True))),
    "after a struct": lambda: save({"about": [{"a": 1, "b": [{"c": 2, "d": 3}]}] * 3} | ASKED),
    "gzipped": packed,
}


@pytest.mark.parametrize("writer", WRITERS)
def test_a_parquet_file_reads_as_the_csv_does(run, writer):
    WRITERS[writer]()
    assert run("batch g q") == (0, ANSWERS, "")
    assert run("batch g q -o a.parquet") == (0, "", "")
    answers = parquet.read_table("a.parquet")
    assert answers["separated"].to_pylist() == SEPARATED
    if writer != "gzipped":
        assert answers.drop_columns("separated") == parquet.read_table("q")
    assert pl.read_parquet("a.parquet")["separated"].to_list() == SEPARATED
    assert pd.read_parquet("a.parquet")["separated"].tolist() == SEPARATED
    assert duckdb.sql("select separated from 'a.parquet'").fetchall() == list(zip(SEPARATED))


def test_an_edge_list_of_enums_of_which_some_row_groups_use_only_a_few(run):
    names = f"enum {tuple('ABCDEF')}"
    at = "case when i < 2048 then i % 5 else 3 end"
    ends = f"chr(65 + ({at})::int)::{names} source, chr(66 + ({at})::int)::{names} target"
    duckdb.sql(f"select {ends} from range(4096) t(i)").write_parquet("e", row_group_size=2048)
    assert parquet.read_metadata("e").num_row_groups == 2
    assert fs.read("e") == fs.Graph(pairwise("ABCDEF"))


def test_an_edge_list_in_version_2(run):
    ends = duckdb.sql("select 'v' || i source, 'v' || i + 1 target from range(99) t(i)")
    duckdb.sql("copy ends to 'e' (format parquet, parquet_version v2)")
    assert "DELTA_LENGTH_BYTE_ARRAY" in parquet.read_metadata("e").row_group(0).column(0).encodings
    assert fs.read("e") == fs.Graph(ends.fetchall())


def test_other_columns_are_kept_and_earlier_answers_replaced(run):
    when = pa.array([datetime.datetime(2020, 1, 1)] * 3, pa.timestamp("ms", "Europe/Oslo"))
    save({"id": [7, 8, 9], **ASKED, "when": when, "separated": [None] * 3})
    run("batch g q -o a.parquet --answers-only")
    expected = pa.table({"id": [7, 8, 9], "when": when, "separated": SEPARATED})
    assert parquet.read_table("a.parquet") == expected


@pytest.mark.parametrize("options", ["", "--answers-only", "--query find_separator --keep-going"])
def test_columns_keep_their_types(run, options):
    # DuckDB cannot write the first, and pyarrow cannot read how it writes a null in a fixed array.
    left_out = "('empty_struct', 'interval', 'time_tz')"
    others = f"columns(lambda title: title not in {left_out} and 'fixed' not in title)"
    duckdb.sql(f"select 'A' x, {others}, 'M' y from test_all_types()").write_parquet("q")
    assert run(f"batch g q -o a.parquet {options}") == (0, "", "")
    kept = "select * exclude (x, y) from read_parquet('q')"
    titles = ", ".join(f'"{title}"' for title in duckdb.sql(kept).columns)
    before, after = duckdb.sql(kept), duckdb.sql(f"select {titles} from 'a.parquet'")
    assert after.types == before.types
    assert (
        after.select("columns(*)::text").fetchall() == before.select("columns(*)::text").fetchall()
    )


@pytest.mark.parametrize("value", ["[interval 3 day]", "'12:00:00+02'::timetz", "1::variant"])
def test_a_column_that_would_lose_its_type_is_refused_by_name(run, value):
    duckdb.sql(f"select 7 id, 'A' x, 'M' y, {value} odd").write_parquet("q")
    error = run("batch g q -o a.parquet").error
    assert "the column 'odd' has the type" in error and "--answers-only" in error
    assert not Path("a.parquet").exists()
    assert "'odd'" in run("batch g q -o a.parquet --answers-only").err
    assert parquet.read_table("a.parquet").to_pydict() == {"id": [7], "separated": [False]}
    assert run("batch g q").status == 0


@pytest.mark.parametrize("spell", [int, "v{}".format])
def test_the_answers_stay_beside_their_rows_in_any_row_groups(run, monkeypatch, spell):
    monkeypatch.setattr(sys.modules["fastsep.cli.batch"], "_ROWS_AT_ONCE", 16)
    fs.write(fs.Graph([(spell(v), spell(v + 1)) for v in range(9)]), "chain.npz")
    at = [i * 7 % 11 for i in range(120)]
    asked = pa.table({"id": range(1000, 1120), "x": list(map(spell, at))})
    with parquet.ParquetWriter("q", asked.schema, compression="gzip", write_page_index=True) as w:
        for start, stop in pairwise([0, 1, 1, 3, 70, 120]):
            w.write_table(asked[start:stop])
    assert run("batch chain.npz q -o a.parquet --query ancestors --keep-going").status == 0
    nodes = [list(map(spell, range(v + 1))) if v < 10 else None for v in at]
    errors = [None if v < 10 else f"unknown node '{spell(v)}'" for v in at]
    expected = asked.to_pydict() | {"nodes": nodes, "error": errors}
    assert parquet.read_table("a.parquet").to_pydict() == expected
    assert pl.read_parquet("a.parquet").to_dict(as_series=False) == expected
    assert duckdb.sql("from 'a.parquet'").fetchall() == list(zip(*expected.values(), strict=True))


def change_count_of_rows(which, count):
    """The footer has a count for the file and one for its row group, each a byte after 0x16."""
    data = bytearray(Path("q").read_bytes())
    before = parquet.read_metadata("q")
    for at in range(len(data) - 8 - before.serialized_size, len(data) - 8):
        if data[at : at + 2] == bytes([0x16, 2 * before.num_rows]):
            changed = data[: at + 1] + bytes([2 * count]) + data[at + 2 :]
            metadata = parquet.read_metadata(io.BytesIO(changed))
            if (metadata if which == "file" else metadata.row_group(0)).num_rows == count:
                return Path("q").write_bytes(changed)
    raise AssertionError("the footer has no such count")


def test_a_wrong_count_of_rows_does_not_shift_the_answers(run):
    save(ASKED)
    change_count_of_rows("group", 4)
    assert "the Parquet file is damaged" in run("batch g q -o a.parquet").error


def test_notes_are_kept_unless_they_would_hide_the_answers(run):
    parquet.write_table(pa.table(ASKED, metadata={"mine": "kept", "iceberg.schema": "{}"}), "q")
    run("batch g q -o a.parquet --answers-only")
    assert parquet.read_schema("a.parquet").metadata == {b"mine": b"kept"}
    assert parquet.read_metadata("a.parquet").metadata.keys() == {b"mine", b"ARROW:schema"}


def test_a_file_of_spark_keeps_its_times_and_the_types_in_its_note(run):
    key, times = "org.apache.spark.sql.parquet.row.metadata", [datetime.datetime(9999, 12, 31)]
    types = {"x": "string", "y": "string", "wait": "interval day", "until": "timestamp"}
    note = {"type": "struct", "fields": [{"name": n, "type": t} for n, t in types.items()]}
    table = pa.table({"x": ["A"], "y": ["M"], "wait": [5], "until": times})
    with parquet.ParquetWriter("q", table.schema, store_schema=False, flavor="spark") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({key: json.dumps(note)})
    run("batch g q -o a.parquet --query find_separator")
    metadata = parquet.read_metadata("a.parquet")
    fields = json.loads(metadata.metadata[key.encode()])["fields"]
    names = {"type": "array", "elementType": "string", "containsNull": True}
    assert {f["name"]: f["type"] for f in fields} == types | {"found": "boolean", "set": names}
    assert metadata.schema.column(3).physical_type == "INT96"
    assert duckdb.sql("select until from 'a.parquet'").fetchall() == [tuple(times)]


def test_a_title_that_differs_from_an_answer_s_only_in_case_gets_another(run):
    own = {"Separated": [1, 2, 3], "ERROR": list("pqr"), "error_input": [4, 5, 6]}
    pd.DataFrame(ASKED | own).set_index("ERROR").to_parquet("q")
    run("batch g q -o a.parquet --answers-only --keep-going")
    answers = duckdb.sql("select separated, error, separated_input from 'a.parquet'").fetchall()
    assert answers == [(True, None, 1), (False, None, 2), (True, None, 3)]
    frame = pd.read_parquet("a.parquet")
    assert list(frame) == ["Separated_input", "error_input", "separated", "error"]
    assert (frame.index.name, list(frame.index)) == ("ERROR_input_input", list("pqr"))


def test_a_folder_of_parts(run):
    (folder := Path("parts")).mkdir()
    # In the second part `given` has no name, and so no type of name.
    for row, number in enumerate([2, 9, 10]):
        part = {title: column[row : row + 1] for title, column in ASKED.items()}
        parquet.write_table(pa.table(part | {"id": [number]}), folder / f"part.{number}.parquet")
    (folder / "_SUCCESS").touch()
    (folder / ".part.2.parquet.crc").touch()
    assert run("batch g parts") == (0, ANSWERS, "")
    run("batch g parts -o a.parquet")
    expected = ASKED | {"id": [2, 9, 10], "separated": SEPARATED}
    assert parquet.read_table("a.parquet").to_pydict() == expected
    assert "would become a part of 'parts'" in run("batch g parts -o parts/a.parquet").error


@pytest.mark.parametrize("plain_footer", [False, True])
def test_an_encrypted_file_is_named(run, plain_footer):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, master):
            return key.hex()

    how = encryption.EncryptionConfiguration(
        "footer", column_keys={"key": ["x"]}, plaintext_footer=plain_footer
    )
    factory = encryption.CryptoFactory(lambda _: Keys())
    keys = factory.file_encryption_properties(encryption.KmsConnectionConfig(), how)
    save({"x": ["A"], "y": ["M"]}, encryption_properties=keys)
    assert "is encrypted" in run("batch g q").error
    assert "is encrypted" in run("info q").error


@pytest.mark.parametrize("index", [pd.RangeIndex(7, 10), pd.Index([9, 2, 4], name="id")])
@pytest.mark.parametrize("options", ["", "--answers-only"])
def test_a_frame_keeps_its_index_when_columns_give_way(run, index, options):
    earlier = pd.array([1, 2, None], "Int64")
    pd.DataFrame(ASKED | {"separated": earlier}, index=index).to_parquet("q")
    run(f"batch g q -o a.parquet {options}")
    expected = pd.Series(SEPARATED, index, name="separated")
    pd.testing.assert_series_equal(pd.read_parquet("a.parquet")["separated"], expected)


def test_a_time_keeps_the_zone_that_only_arrow_s_note_has(run):
    save(ASKED | {"at": pa.array([1, 2, 3], pa.timestamp("ms", "Asia/Tokyo"))}, flavor="spark")
    run("batch g q -o a.parquet")
    assert pl.read_parquet("a.parquet").drop("separated").schema == pl.read_parquet("q").schema


def test_from_csv_to_parquet(run):
    run("batch g - -o a.pq --query find_adjustment_set --keep-going", stdin="x,y\nA,X\nP,Q\nq,A\n")
    assert parquet.read_table("a.pq").to_pydict() == {
        "x": [["A"], ["P"], None],
        "y": [["X"], ["Q"], ["A"]],
        "found": [True, False, None],
        "set": [[], None, None],
        "error": [None, None, "unknown node 'q'"],
    }


def test_a_row_with_too_many_cells_is_not_written_as_a_shorter_question(run):
    run("batch g - -o a.pq --keep-going", stdin="x,y,given\nA,M,X\nA,M,X,B\n")
    answers = parquet.read_table("a.pq").to_pydict()
    assert (answers["given"], answers["separated"]) == ([["X"], None], [True, None])
    lines = run("batch g - --keep-going", stdin="x,y,given\nA,M,X\nA,M,X,B\n").out.splitlines()
    assert lines[2].startswith(',,,,"4 cells')


def test_a_total_of_rows_that_an_append_left_out_of_date_does_no_harm(run):
    save(ASKED)
    clean = run("batch g q").out
    change_count_of_rows("file", 1)
    assert run("batch g q").out == clean


@pytest.mark.parametrize(
    "edges", [{"from": [1, 2], "to": [2, 3]}, {"a": ["1", "2"], "b": ["2", "3"]}]
)
@pytest.mark.parametrize("spell", [int, float, str])
def test_numbers_and_their_digits_name_the_same_node(run, edges, spell):
    parquet.write_table(pa.table(edges), "graph")
    save({"x": [spell(1)] * 2, "y": [spell(3)] * 2, "given": [[], [spell(2)]]})
    answers = run("batch graph q --json").json["answers"]
    assert [answer["separated"] for answer in answers] == [False, True]


BAD = {
    "x": ["A", None, "A", "A", "a\0", "A", "A"],
    "y": ["M", "M", "M", "M", "M", "A", "M"],
    "given": [["X"], [], None, ["X", "X;M"], [], [], []],
}


@pytest.mark.parametrize("rows", [4, 1000])
def test_bad_rows_in_any_run(run, monkeypatch, rows):
    monkeypatch.setattr(sys.modules["fastsep.cli.batch"], "_ROWS_AT_ONCE", rows)
    save({title: column * 5 for title, column in BAD.items()}, row_group_size=9)
    assert run("batch g q -o a.parquet --keep-going").status == 0
    answers = parquet.read_table("a.parquet").to_pydict()
    assert answers["separated"] == [True, *[None] * 5, False] * 5
    assert answers["given"] == BAD["given"] * 5
    reasons = (
        "x has a missing",
        "given has a missing",
        "node 'X;M'",
        "unknown node",
        "both hold 'A'",
    )
    for row, reason in enumerate(reasons, 1):
        assert reason in answers["error"][28 + row]
        save({title: [column[0]] * 10 + column[row:] for title, column in BAD.items()})
        if row != 5 and rows == 4:
            continue
        error = run("batch g q -o a.parquet").error
        assert "q: row 10, counted from 0: " in error and reason in error
    assert parquet.read_table("a.parquet").to_pydict() == answers
    save(BAD)
    lines = run("batch g q --keep-going").out.splitlines()
    assert lines[4] == 'A,M,"{X, ""X;M""}",,"unknown node \'X;M\'"'


def test_no_rows(run):
    parquet.write_table(pa.table(ASKED)[:0], "q")
    assert run("batch g q").out == "x,y,given,separated\n"
    run("batch g q -o a.parquet --keep-going")
    assert parquet.read_table("a.parquet").column_names == [*ASKED, "separated", "error"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": ["A"], "w": ["M"]}, "there is no column y"),
        ({"x": ["A"], "y": ["M"], "controls": [["X"]]}, "'controls' holds nodes"),
        ({"x": ["A"], "y": ["M"], "controls": ["X;Y"]}, "'controls' holds nodes"),
        ({"x": ["A"], "y": ["M"], "z": ["X"], "given": ["X"]}, "a second column stands for given"),
        ({"x": ["A"], "y": [0.5]}, "'y' holds double"),
        ({"x": ["A"], "y": [[["M"]]]}, "'y' holds list"),
        ({"x": ["A"], "y": ["m"]}, "did you mean 'M'"),
    ],
)
def test_a_bad_file_is_not_answered(run, columns, message):
    save(columns)
    assert message in run("batch g q").error


def test_a_damaged_file_gets_a_message(run):
    save(ASKED, write_page_checksum=True)
    data = Path("q").read_bytes()
    for damaged in data[:-20], data.replace(b"B b", b"B c", 1), data[:4] + bytes(60) + data[64:]:
        Path("q").write_bytes(damaged)
        assert "the Parquet file is damaged" in run("batch g q").error


def test_each_damaged_byte_of_a_footer_gets_a_message_or_does_no_harm(run):
    save(ASKED, store_schema=False)
    data, refused = Path("q").read_bytes(), 0

    def cells(data):
        tables = ParquetReader(io.BytesIO(data)).tables(100, range(3))
        return [as_names(column, "").to_pylist() for column in pa.concat_tables(tables).columns]

    for at in range(len(data) - 8 - int.from_bytes(data[-8:-4], "little"), len(data) - 8):
        try:
            assert cells(data[:at] + bytes([data[at] ^ 2]) + data[at + 1 :]) == cells(data), at
        except InvalidText:
            refused += 1
    assert refused > 50
