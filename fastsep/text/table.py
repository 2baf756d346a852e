"""Delimited text as spreadsheets, R and pandas save it."""

import _csv
import copy
import csv
import io
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import chain, compress, count, islice

import numpy as np

from fastsep.core.arrays import Int32s
from fastsep.core.errors import LimitExceeded
from fastsep.core.names import show
from fastsep.text.reading import InvalidText, unix_lines

Row = list[str]

DELIMITERS = "\t;,| "
MAX_COLUMNS = 500
HEADER_OPTION = "`header=True` or `header=False`; --header or --no-header"

_HEAD_ROWS, _HEAD_CHARACTERS = 100, 1 << 20
# Rows are read this many at a time, so that they are freed before a garbage collection starts.
_CHUNK = 256
_BLOCK = 1 << 14
# Spaces, and the invisible characters that pasting or joining files leaves around a cell.
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\u200e\u200f\u2060\ufeff"
# A name that would be read back differently from a cell, or that a spreadsheet would run.
_FRAGILE = re.compile(
    rf"'*+(?:\Z|[{_BLANKS}=+@#]|sep=|-(?![\d.]+\Z)|.*[{_BLANKS}]'*+\Z|(?:<NA>|\\N)'*+\Z)",
    re.DOTALL,
)
_SPECIAL = re.compile(r'[",;|\t\r\n]')

# R prints a matrix with `[1,]` before its first row, and `[,1]` above a column without a name.
_PRINTED_BY_R = re.compile(r"^ *+\[1,\] ", re.MULTILINE)
_PRINTED_INDEX = re.compile(r"(?<!\S)\[(?:(\d++),|,(\d++))\](?!\S)")
_QUOTED = r'"(?:[^"]++|"")*+"'
# What R, pandas and databases write for no value.
MISSING = ("NA", "<NA>", "NaN", "nan", "NULL", "None", "N/A", "#N/A", "\\N")
# These two are never taken for names, even in a table without quotes.
_NEVER_NAMES = ("<NA>", "\\N")
SPREADSHEET_ERRORS = ("#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_NO_TEXT = re.compile(rf"[-+\d.,eE]*|TRUE|FALSE|True|False|{'|'.join(map(re.escape, MISSING))}")


def strip(cell: str) -> str:
    """A cell without the blanks around it."""
    return cell.strip() if cell.isascii() else cell.strip(_BLANKS)


def protect(name: str) -> str:
    """A name as a cell: between apostrophes if it is empty, padded, or like a formula."""
    return f"'{name}'" if _FRAGILE.match(name) else name


def unprotect(cell: str) -> str:
    """The name in a cell that has been stripped."""
    wrapped = len(cell) > 1 and cell[0] == cell[-1] == "'"
    return cell[1:-1] if wrapped and _FRAGILE.match(cell) else cell


def quote(cell: str) -> str:
    """A cell in quotes, if it holds anything that some reader takes for a delimiter."""
    return '"' + cell.replace('"', '""') + '"' if _SPECIAL.search(cell) else cell


def filled(row: Row) -> int:
    """How many cells a row has, leaving out the empty ones at its end."""
    return next((i + 1 for i in reversed(range(len(row))) if strip(row[i])), 0)


def is_comment(row: Row) -> bool:
    """Whether a row starts like a comment, or is the line that tells Excel the delimiter."""
    return bool(row) and row[0].lstrip().startswith(("#", "sep="))


@dataclass(frozen=True)
class Cells:
    """Some columns of a table's rows. Row i has `texts[codes[i, j]]` in column j.

    The texts are distinct and stripped, and the empty one has code 0. So whatever is done to a
    cell's text is done once, however many rows have it. `rows[i]` is the row's place in the table.
    """

    texts: list[str]
    codes: Int32s
    rows: np.ndarray[tuple[int], np.dtype[np.intp]]


class TextTable:
    """A table's text, with the delimiter that suits its first rows.

    `head` has those rows, stripped, and `titles_at` the place among them of the first row that
    `is_header` knows, if any. If `misshapen` is set, `cells` notes there why a row has too many or
    too few cells, and goes on. With `every_row`, it keeps each row that has anything in any
    column, even if that is only `NA`.
    """

    every_row = False
    misshapen: dict[int, str] | None = None
    _lines_before = 0
    _missing: Sequence[str] = ()

    def __init__(self, text: str, is_header: Callable[[Row], bool] = lambda row: False) -> None:
        if _PRINTED_BY_R.search(text, 0, _BLOCK):
            text = _PRINTED_INDEX.sub(r"\1\2", text)
        self._text = self._saved_text = text
        heads = {delimiter: head(text, delimiter) for delimiter in DELIMITERS}
        titles = {
            d: next((i for i, r in enumerate(h) if is_header(r)), None) for d, h in heads.items()
        }

        def fit(delimiter: str) -> tuple[bool, float]:
            widths = Counter(len(row) for row in heads[delimiter] if len(row) > 1)
            alike = max(widths.values(), default=0)
            # Names and titles may hold spaces, so a space is the less likely delimiter.
            return titles[delimiter] is not None, alike / (1 + (delimiter == " "))

        self.delimiter = max(heads, key=fit)
        at = titles[self.delimiter]
        if not fit(self.delimiter)[1] or (at is not None and len(heads[self.delimiter][at]) == 1):
            self.delimiter = ","  # there is one column, or no delimiter to go by
        self.head, self.titles_at = heads[self.delimiter], titles[self.delimiter]
        self._as_saved = self.head

    def blank_missing(self) -> None:
        """Empty each bare `<NA>`, and `NA` too if all text is in quotes, as R writes it."""
        quoted = {cell[1:-1] for cell in re.findall(_QUOTED, self._text[: 1 << 16])}
        top = (self.first() or 0) if self.titles_at is None else self.titles_at

        def is_quoted(rows: list[Row]) -> bool:
            cells = {cell for row in rows if not is_comment(row) for cell in row}
            texts = {cell.replace('"', '""') for cell in cells if not _NO_TEXT.fullmatch(cell)}
            return texts <= quoted and any(re.fullmatch(r"[\w.]+", text) for text in texts)

        has_quotes = is_quoted(self.head[top : top + 1]) or is_quoted(self.head[top + 1 :])
        self._missing = MISSING if has_quotes else _NEVER_NAMES
        self._blank(self._missing)

    def followed_by(self, text: str) -> "TextTable":
        """The next block of the same file, with no header, and with lines counted on."""
        table = copy.copy(self)
        table._lines_before += unix_lines(self._text).count("\n")
        table._text, table._saved_text, table.titles_at = text, text, None
        table._blank(self._missing)
        return table

    def _blank(self, missing: Sequence[str]) -> None:
        edge, words = re.escape(self.delimiter) + r"\r\n", "|".join(map(re.escape, missing))
        if any(word in self._text for word in missing):
            bare = rf"({_QUOTED})|(?<![^{edge}]) ?(?:{words})(?![^{edge}])"
            self._text = re.sub(bare, lambda found: found[1] or '""', self._text)
            self.head = head(self._text, self.delimiter)

    def has_in_quotes(self, cell: str) -> bool:
        """Whether a cell's text stands in quotes anywhere."""
        return f'"{cell}"' in self._text

    def rows(self, start: int = 0) -> Iterator[Row]:
        """Every row from `start` on, empty ones too."""
        return chain.from_iterable(self._chunks(start))

    def _chunks(self, start: int) -> Iterator[list[Row]]:
        lines = reader(self._text, self.delimiter)
        rows = islice(lines, start, None)
        try:
            while chunk := list(islice(rows, _CHUNK)):
                yield chunk
        except csv.Error as error:
            good = 0
            with suppress(csv.Error):
                for _ in reader(self._text, self.delimiter):
                    good += 1
            raise self.error(
                good, f"a quote is out of place, or a cell too long ({error})"
            ) from None

    def error(self, row: int, reason: str, column: int | None = None) -> InvalidText:
        """The error for a row, or for one of its cells."""
        lines = reader(self._text, self.delimiter)
        for _ in islice(lines, int(row)):
            pass
        where = "" if column is None else f", column {column + 1}"
        return InvalidText(f"line {self._lines_before + lines.line_num + 1}{where}: {reason}")

    def first(self, cells: int = 1) -> int | None:
        """The first row that is no comment and reaches that many cells."""
        rows = enumerate(self.head)
        return next((i for i, row in rows if filled(row) >= cells and not is_comment(row)), None)

    def require_narrow(self) -> None:
        """Refuse a table that is too wide to be a list of edges or of questions."""
        if (width := max(map(filled, self.head), default=0)) > MAX_COLUMNS:
            raise LimitExceeded(f"{width:,} columns are past the limit of {MAX_COLUMNS}")

    def titles(self, at: int) -> Row:
        """The titles in row `at`, with an empty one first if R has left out that of row numbers."""
        titles, body = self._as_saved[at], [row for row in self._as_saved[at + 1 :] if any(row)]
        if self.delimiter == " ":  # R pads what it prints
            titles, *body = (row[: filled(row)] for row in (titles, *body))
        is_wider = all(len(row) == len(titles) + 1 for row in body) and any(r[-1] for r in body)
        numbered = all(row[0] == str(i) for i, row in enumerate(body, 1))
        # If all cells are numbers, the first column could hold nodes, and the last lack its title.
        named = any(re.search(r"[^-\d.,e]", cell) for row in body for cell in row[1:])
        # After a subset, R's row numbers have gaps. They are still distinct, and in quotes.
        numbers = {row[0] for row in body if row[0].isdigit()}
        quoted = len(numbers) == len(body) > 0 and self.has_in_quotes(body[0][0])
        shifted = is_wider and ((numbered and named) or quoted)
        return ["", *titles] if shifted else titles[: filled(titles)]

    def cells(self, start: int, columns: Sequence[int], width: int, least: int) -> Cells:
        """Some columns, from row `start` on, of the rows that have something in them.

        A row must have from `least` to `width` cells; any more must be empty.
        """
        code_of: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        packed = bytearray()
        for picked in self._runs(start, columns, width, least):
            packed += struct.pack(f"{len(picked)}i", *map(code_of.__getitem__, picked))
        texts, codes = list(code_of), np.frombuffer(packed, np.int32).reshape(-1, len(columns))
        if (stripped := list(map(strip, texts))) != texts:
            code_of = defaultdict(count().__next__)
            codes = np.fromiter(map(code_of.__getitem__, stripped), np.int32)[codes]
            texts = list(code_of)
        is_kept = reduce(np.bitwise_or, codes.T) > 0
        if self.every_row and not is_kept.all():
            saved = islice(reader(self._saved_text, self.delimiter), start, None)
            for i, row in compress(enumerate(saved), (~is_kept).tolist()):
                # In a row of all columns, `#7` may be an id.
                is_kept[i] = filled(row) and (len(row) == width or not is_comment(row))
            is_kept[[at - start for at in self.misshapen or ()]] = True
        rows = np.flatnonzero(is_kept)
        return Cells(texts, codes if len(rows) == len(codes) else codes[rows], rows + start)

    def _runs(self, start: int, columns: Sequence[int], width: int, least: int) -> Iterator[Row]:
        """The chosen cells of some rows at a time, end to end."""

        def pick(cells: Row) -> Row:
            picked = [""] * (len(cells) // width * len(columns))
            for j, column in enumerate(columns):
                picked[j :: len(columns)] = cells[column::width]
            return picked

        def pick_rows(rows: list[Row], at: int) -> Row:
            if set(map(len, rows)) == {width}:
                return pick(list(chain.from_iterable(rows)))
            rows = [self._checked(row, i, width, least) for i, row in enumerate(rows, at)]
            return [row[j] if j < len(row) else "" for row in rows for j in columns]

        text, delimiter = self._text, self.delimiter
        if '"' in text or (delimiter == " " and ("  " in text or "\n " in text)):
            yield from map(pick_rows, self._chunks(start), count(start, _CHUNK))
            return
        # Without quotes a line is a row, and `split` finds the cells in half the time of `csv`.
        signs = (delimiter * (width - 1) + "\n").encode()
        others = bytes(set(range(256)) - set(f"{delimiter}\n".encode()))
        for block in _blocks(unix_lines(text), start):
            lines = block.count("\n")
            found = block.encode(errors="replace").translate(None, others)
            if len(found) == len(signs) * lines and found == signs * lines:
                yield pick(block[:-1].replace("\n", delimiter).split(delimiter))
            else:
                yield pick_rows([line.split(delimiter) for line in block[:-1].split("\n")], start)
            start += lines

    def _checked(self, row: Row, at: int, width: int, least: int) -> Row:
        if least <= len(row) <= width:
            return row
        cells = filled(row)
        if cells == 0 or (is_comment(row) and not 1 < cells <= width):
            return []
        if cells > width:
            reason = f"{cells} cells, where {width} are expected; a name that holds "
            reason += f"{self.delimiter!r} needs quotes"
        elif len(row) < least and self.delimiter != " ":
            reason = f"{show(row[0])} has no {self.delimiter!r}, so it is no row of this table"
        else:
            return row
        if self.misshapen is None:
            raise self.error(at, reason, width if cells > width else None)
        self.misshapen[at] = reason
        return row


def _blocks(text: str, skipped_lines: int) -> Iterator[str]:
    """Runs of whole lines that fit the processor's cache, each ending in a line feed."""
    at = 0
    for _ in range(skipped_lines):
        at = text.find("\n", at) + 1 or len(text)
    while at < len(text):
        end = text.find("\n", at + _BLOCK) + 1 or len(text)
        yield text[at:end].removesuffix("\n") + "\n"
        at = end


def reader(text: str, delimiter: str) -> "_csv.Reader":
    """The rows of a text. It raises `csv.Error` at a quote that is out of place."""
    # A StringIO would take four bytes a character.
    data = io.BytesIO(text.encode(errors="surrogatepass"))
    lines = io.TextIOWrapper(data, "utf-8", "surrogatepass", newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def head(text: str, delimiter: str) -> list[Row]:
    """The first rows, stripped, as far as they can be split by that delimiter."""
    rows = []
    with suppress(csv.Error):  # a wrong delimiter puts quotes out of place
        for row in islice(reader(text[:_HEAD_CHARACTERS], delimiter), _HEAD_ROWS):
            rows.append(list(map(strip, row)))
    return rows
