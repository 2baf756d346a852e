"""Writing a batch's questions with their answers, a run of rows at a time."""

import io
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, redirect_stdout
from itertools import chain
from json import dumps
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from fastsep.answers.rows import Errors
from fastsep.cli.output import Speller, print_json_list
from fastsep.cli.questions import Questions
from fastsep.core.arrays import Bools, offsets_of
from fastsep.core.errors import InvalidQuery
from fastsep.core.extras import ARROW, require
from fastsep.core.names import Names, printable, show
from fastsep.core.sets import NodeSets
from fastsep.core.spelling import spell, spell_set
from fastsep.formats.frames import AnswerColumns, arrow_names, arrow_table, has_set
from fastsep.formats.registry import FORMATS, suffix
from fastsep.text.reading import InvalidText, is_folder
from fastsep.text.table import protect, quote

_PRINTED_AT_ONCE = 1 << 15
_PARTS_WAITING = 2


class Answered(NamedTuple):
    """Some `rows` of the questions. With `errors` for those, `answers` has only the good ones."""

    questions: Questions
    rows: slice
    answers: AnswerColumns
    errors: Errors | None

    @classmethod
    def alone(cls, columns: AnswerColumns) -> "Answered":
        """A part of a table that answers no file of questions."""
        nothing = Questions({}, lambda row, reason: InvalidText(reason), None, {}, lambda *_: [])
        return cls(nothing, slice(0, len(columns["x"])), columns, None)


class _Spelling(NamedTuple):
    """How cells are written: sets by their column, what could not be read, and no value."""

    sets: Callable[[str, NodeSets], list[str]]
    as_given: Callable[[Any], str]
    none: str


def form_of(output: str, json: bool, inputs: list[str]) -> str:
    """The format of the answers. A path that they cannot be written to is refused."""
    forms = {".csv": "csv", ".json": "json", **dict.fromkeys(FORMATS["parquet"], "parquet")}
    if (own := suffix(output)) not in (*forms, ".txt", ""):
        raise InvalidQuery(f"--output must end in .parquet, .csv or .json, not {show(own)}")
    form = forms.get(own, "json" if json else "csv")
    if json and form != "json":
        raise InvalidQuery(f"--json does not go with an --output that ends in {own}")
    for source in set(inputs) - {"-"} if output != "-" and os.path.isfile(output) else ():
        if os.path.exists(source) and os.path.samefile(source, output):
            raise InvalidQuery(f"--output would replace {show(source)}, which is being read")
    for folder in filter(is_folder, inputs):
        if output != "-" and os.path.realpath(folder) == os.path.dirname(os.path.realpath(output)):
            raise InvalidQuery(f"--output would become a part of {show(folder)}, which is read")
    if form == "parquet":
        require("pyarrow", "writing Parquet", ARROW)
    return form


def write(
    parts: Iterator[Answered],
    names: Names,
    file: BinaryIO,
    form: str,
    head: Mapping[str, object],
    echo: bool = True,
) -> None:
    """Write a table in a form that `form_of` gave. `head` opens a JSON document."""
    if form == "parquet":
        write_parquet(parts, names, file, echo)
        return
    text = io.TextIOWrapper(file, "utf-8", "backslashreplace")
    try:
        with redirect_stdout(text):
            if form == "json":
                print_json(parts, names, head)
            else:
                print_csv(parts, names)
    finally:
        text.detach()


def print_json(parts: Iterable[Answered], names: Names, head: Mapping[str, object]) -> None:
    """One document, with an object for each row."""
    speller, count = Speller(names, dumps), 0
    spelling = _Spelling(
        lambda _, sets: list(map("[%s]".__mod__, speller.rows(sets))), dumps, "null"
    )

    def rows() -> Iterator[Iterable[str]]:
        nonlocal count
        for texts in chain.from_iterable(_texts(part, spelling) for part in parts):
            count += len(texts["x"])
            row = "{" + ", ".join(f'"{title}": %s' for title in texts) + "}"
            yield map(row.__mod__, zip(*texts.values(), strict=True))

    print_json_list(head, "answers", rows(), lambda: {"count": count})


def print_csv(parts: Iterable[Answered], names: Names) -> None:
    """A set is `"{A, B}"`, but a single node under x or y is just its name."""
    in_quotes = Speller(names, lambda v: spell(v).replace('"', '""'))
    alone = Speller(names, lambda v: quote(spell(v)))

    def cells(title: str, sets: NodeSets) -> list[str]:
        is_side = title in ("x", "y")
        if is_side and sets.one_a_row:
            return alone.rows(sets)
        texts = list(map('"{%s}"'.__mod__, in_quotes.rows(sets)))
        if is_side:
            rows = np.flatnonzero(sets.sizes == 1)
            for row, text in zip(rows.tolist(), alone.rows(sets.take(rows)), strict=True):
                texts[row] = text
        return texts

    def as_given(cell: Any) -> str:
        if isinstance(cell, list):
            return quote(spell_set("null" if name is None else name for name in cell))
        return "" if cell is None else quote(protect(printable(str(cell))))

    spelling = _Spelling(cells, as_given, "")
    for i, part in enumerate(parts):
        titles = [
            *part.questions.columns,
            *([] if part.questions.member is None else ["member"]),
            *part.answers,
            *([] if part.errors is None else ["error"]),
        ]
        if i == 0:
            print(",".join(titles))
        row = ",".join(["%s"] * len(titles)) + "\n"
        for texts in _texts(part, spelling):
            sys.stdout.write("".join(map(row.__mod__, zip(*texts.values(), strict=True))))


def _texts(part: Answered, spelling: _Spelling) -> Iterator[dict[str, list[str]]]:
    """The cells of each column, for some rows at a time."""
    questions, count = part.questions, part.rows.stop - part.rows.start
    is_bad = np.zeros(count, bool) if part.errors is None else part.errors.astype(bool)
    columns: dict[str, Any] = {title: sets[part.rows] for title, sets in questions.columns.items()}
    if questions.member is not None:
        columns["member"] = questions.member[part.rows]
    columns_and_answers = {**columns, **{t: _spread(c, is_bad) for t, c in part.answers.items()}}
    found = has_set(columns_and_answers)
    for start in range(0, count, _PRINTED_AT_ONCE):
        rows, texts = slice(start, start + _PRINTED_AT_ONCE), {}
        for title, whole in columns_and_answers.items():
            if isinstance(column := whole[rows], NodeSets):
                texts[title] = spelling.sets(title, column)
            elif column.dtype == bool:
                texts[title] = list(map(("false", "true").__getitem__, column.tolist()))
            else:
                cells = column.tolist()
                spelled = {cell: spelling.as_given(cell) for cell in set(cells)}
                texts[title] = list(map(spelled.__getitem__, cells))
        if found is not None:
            _replace(texts["set"], ~found[rows], spelling.none)
        if part.errors is not None:
            for title in part.answers:
                _replace(texts[title], is_bad[rows], spelling.none)
            for title, is_unread in questions.unread.items():
                at = np.flatnonzero(is_unread[part.rows][rows])
                cells = questions.as_given(title, at + part.rows.start + start)
                for i, cell in zip(at.tolist(), cells, strict=True):
                    texts[title][i] = spelling.as_given(cell)
            reasons = part.errors[rows].tolist()
            spelled = {reason: spelling.as_given(reason) for reason in set(reasons)}
            texts["error"] = list(map(spelled.__getitem__, reasons))
        yield texts


def _replace(texts: list[str], where: Bools, text: str) -> None:
    for i in np.flatnonzero(where).tolist():
        texts[i] = text


def _spread(column: NodeSets | Bools, is_bad: Bools) -> NodeSets | Bools:
    """The answers of the good rows, with a blank for each bad one between them."""
    if not is_bad.any():
        return column
    values = column.sizes if isinstance(column, NodeSets) else column
    spread: Any = np.zeros(len(is_bad), values.dtype)
    spread[~is_bad] = values
    if isinstance(column, NodeSets):
        return NodeSets.adopt(column.indices, offsets_of(spread))
    return np.asarray(spread)


def write_parquet(parts: Iterator[Answered], names: Names, file: BinaryIO, echo: bool) -> None:
    """The answers follow the columns carried from Parquet, or with `echo`, the questions of CSV."""
    import pyarrow

    from fastsep.text.parquet_writing import ParquetWriter, has_int96, notes_for

    spelled, first = arrow_names(names), next(parts)
    source = first.questions.source
    added = _table(first, spelled, echo and source is None).schema
    schema, kept, asked = added, {}, list(first.questions.columns)
    if source is not None:
        kept, asked = _kept_titles(source.schema.names, added.names), source.asked
        fields = [source.schema.field(i).with_name(title) for i, title in kept.items()]
        titles = {source.schema.names[i]: title for i, title in kept.items()}
        schema = pyarrow.schema([*fields, *added], notes_for(source.schema, titles, added))

    def whole(part: Answered) -> Any:
        table = _table(part, spelled, echo and source is None)
        if part.questions.source is None:
            return table
        carried = part.questions.source.table[part.rows].select(list(kept))
        carried = carried.rename_columns(list(kept.values()))
        both = pyarrow.schema([*carried.schema, *table.schema])
        return pyarrow.Table.from_arrays([*carried.columns, *table.columns], schema=both)

    summarized = [title for title in schema.names if title not in asked]
    int96 = source is not None and has_int96(source.reader)
    with closing(ParquetWriter(file, schema, summarized, int96)) as writer:
        _write_behind(writer.write, map(whole, chain([first], parts)))


def _kept_titles(titles: list[str], answers: list[str]) -> dict[int, str]:
    """The title in the output of each input column that is not the answer of an earlier run.

    DuckDB and Spark cannot tell `Error` from `error`, so such a column becomes `Error_input`.
    """
    taken = {title.casefold() for title in (*titles, *answers)}
    kept = {i: title for i, title in enumerate(titles) if title not in answers}
    for i, title in kept.items():
        if title.casefold() in answers:
            while kept[i].casefold() in taken:
                kept[i] += "_input"
            taken.add(kept[i].casefold())
    return kept


def _write_behind(write: Callable[[Any], None], tables: Iterable[Any]) -> None:
    """Each table is written on another thread, while the next is answered."""
    with ThreadPoolExecutor(1) as thread:
        waiting = deque[Future[None]]()
        for table in tables:
            waiting.append(thread.submit(write, table))
            if len(waiting) > _PARTS_WAITING:
                waiting.popleft().result()
        for written in waiting:
            written.result()


def _table(part: Answered, names: Any, with_questions: bool) -> Any:
    from fastsep.columns.arrow import from_numpy, lists_of

    questions, rows = part.questions, part.rows
    table = arrow_table(names, part.answers, part.errors)
    if questions.member is not None:
        table = table.add_column(0, "member", from_numpy(questions.member[rows]))
    for i, (title, sets) in enumerate(questions.columns.items() if with_questions else ()):
        is_good = ~questions.unread[title][rows] if questions.unread else None
        table = table.add_column(i, title, lists_of(names, sets[rows], is_good))
    return table
