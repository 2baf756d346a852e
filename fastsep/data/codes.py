"""Codes that stand for a missing value, such as -999, 9 on a scale of 1 to 5, or `*`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fastsep.core.names import each
from fastsep.data.common import Array, InvalidData, Name, show

# What spreadsheets, R, Stata, pandas and databases write for no value. "None" is left out, as it
# is a common category.
NO_VALUE = frozenset(("", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"))

_NUMERIC_CODE = re.compile(
    r"""9 | 66 | 77 | 88             # on the scales of surveys
      | -[1-9](00+)?                 # -1, -9, -200
      | -?9+[4-9](\.9+|\.25)?        # 99, 998, -999.9, -999.25
      | -?(\d)\3\3+                  # 777, -5555
      | -?1e\+\d\d | -32768          # fill values of instruments
    """,
    re.VERBOSE,
)
# Tetrad writes `*`, Weka and the UCI repository write `?`, and surveys write words.
_TEXT_CODE = re.compile(
    r"[*?.]+|-+|\.[a-z]|\\n|#?n/?a|<na>|nan|null|-9+|\(?missing\)?|unknown|refused|no answer"
    r"|d/?k(/na)?|not (known|stated|answered)|do(n.?t| not) know",
    re.IGNORECASE,
)
# Only this many of the lowest and of the highest values of a column can be codes.
_EXTREME_VALUES = 5
# A rating scale starts at 0 or 1, and ends here at most. After a gap, 7 and 8 are codes too.
_SCALE_END = 10
_SCALE_CODES = (7, 8)
# Beyond a scale, a value over this is a code or a mistake, and not a further step such as day 14.
_BEYOND_ANY_SCALE = 50
# A gap beside a scale is not chance if this many rows were to be expected in its first few values.
_ROWS_EXPECTED_IN_GAP, _VALUES_OF_GAP = 5, 3
# Negative values in a larger share of the rows are the other half of a scale, such as -2 to 2.
_MAX_NEGATIVE_SHARE = 0.25
# A single row with a smaller value, such as 99, may well be an outlier.
_UNMISTAKABLE = 999
# A column with more distinct values is a measurement, in which a repeated negative value that
# stands apart from all the positive ones is a code.
_MEASUREMENT_VALUES, _REPEATED = 25, 3


def missing_codes(missing: Any, titles: Iterable[Any]) -> dict[str, list[Any]]:
    """The codes of each column, from one code, from a list of them, or from a mapping."""
    if missing is None:
        return {}
    if not isinstance(missing, Mapping):
        return {str(title): list(each(missing)) for title in titles}
    if unknown := set(map(str, missing)).difference(map(str, titles)):
        raise InvalidData(f"`missing` names {show(min(unknown))}, which is no column in use")
    return {str(name): list(each(codes)) for name, codes in missing.items()}


def as_numbers(series: Any) -> Array:
    """Floats, with NaN for what is not a number."""
    if series.dtype.kind not in "biuf":
        series = pd.to_numeric(series.astype(object), errors="coerce")
    return np.asarray(series.to_numpy(float, na_value=np.nan))


def without_codes(series: Any, codes: Sequence[Any]) -> Any:
    """A column with empty text and its codes made missing, whether as numbers or as text."""
    if series.dtype.kind == "O":
        series = series.mask(series.isin(["", *codes]))
    if not codes:
        return series
    numbers = as_numbers(series)
    for code in as_numbers(pd.Series(codes, dtype=object)):
        # The tolerance matches 999.9 as float32 rounds it.
        series = series.mask(np.isclose(numbers, code, rtol=1e-7, atol=0))
    return series


def refuse_stray_codes(name: Name, series: Any) -> None:
    """Refuse a column that seems to hold codes for missing values. It must have no NaN."""
    numbers = as_numbers(series)
    if np.isnan(numbers).any():
        _refuse_text_codes(name, series)
    numbers = numbers[np.isfinite(numbers)]
    distinct, counts = np.unique(numbers, return_counts=True)
    codes = _codes_beyond_scale(distinct, counts) or _outlying_codes(distinct, counts)
    if not codes:
        return
    is_code = np.isin(numbers, codes)
    rest = numbers[~is_code]
    typed = [f"{code:.7g}" for code in codes]
    found = (
        f"{' and '.join(typed)} in {is_code.sum():,} rows, "
        f"and otherwise runs from {rest.min():.4g} to {rest.max():.4g}"
    )
    raise _stray_codes_error(name, found, typed)


def _refuse_text_codes(name: Name, series: Any) -> None:
    counts = series.astype(str).value_counts()
    codes = sorted(text for text in counts.index if _TEXT_CODE.fullmatch(text.strip()))
    others = counts.index.difference(codes)
    # In a column of signs, such as + and -, or of one to five stars, the signs are categories.
    is_signs = not any(character.isalnum() for text in others for character in text)
    if codes and not is_signs:
        typed = [show(code) for code in codes]
        found = f"{' and '.join(typed)} in {counts[codes].sum():,} rows"
        raise _stray_codes_error(name, found, typed)


def _stray_codes_error(name: Name, found: str, codes: list[str]) -> InvalidData:
    argument = codes[0] if len(codes) == 1 else f"[{', '.join(codes)}]"
    options = " ".join(f"--missing {code}" for code in codes)
    return InvalidData(
        f"column {show(name)} holds {found}; if that means a missing value, say "
        f"missing={argument} ({options}), and if not, "
        f"missing={{{show(name)}: []}} (--missing {show(f'{name}=')})"
    )


def _looks_like_code(value: float) -> bool:
    return _NUMERIC_CODE.fullmatch(f"{value:.7g}") is not None


def _codes_beyond_scale(distinct: Array, counts: Array) -> list[float]:
    """Codes that a gap sets apart from a rating scale, as 9 is from 1 to 5."""

    def is_gap_after(i: int) -> bool:
        skipped_values = min(distinct[i + 1] - distinct[i] - 1, _VALUES_OF_GAP)
        # The long tail of a count has gaps too, but only between values with few rows.
        return bool(skipped_values * np.sqrt(counts[i] * counts[i + 1]) >= _ROWS_EXPECTED_IN_GAP)

    def is_code(value: float) -> bool:
        return value in _SCALE_CODES or _looks_like_code(value)

    start = int(np.searchsorted(distinct, 0))
    is_short = len(distinct) <= _MEASUREMENT_VALUES
    if not is_short or len(distinct) - start < 2 or distinct[start] not in (0, 1):
        return []
    negative = distinct[:start].tolist()
    if negative:
        are_few = counts[:start].sum() <= _MAX_NEGATIVE_SHARE * counts.sum()
        if not (are_few and is_gap_after(start - 1) and all(map(is_code, negative))):
            return []
    for end in range(start + 1, len(distinct) - 1):
        # Doses of 1, 2, 4 and 8 are no scale, as their steps grow.
        ends_scale = distinct[end] <= _SCALE_END and distinct[end] - distinct[end - 1] <= 1
        beyond = distinct[end + 1 :].tolist()
        are_codes = all(is_code(value) or value > _BEYOND_ANY_SCALE for value in beyond)
        if ends_scale and is_gap_after(end) and are_codes and is_code(beyond[0]):
            return [*negative, *beyond]
    return list(negative)


def _outlying_codes(distinct: Array, counts: Array) -> list[float]:
    """Values that look like codes, and lie far from all the values that do not."""
    places = np.arange(len(distinct))
    extremes = np.union1d(places[:_EXTREME_VALUES], places[-_EXTREME_VALUES:])
    suspects = [i for i in extremes if _looks_like_code(distinct[i])]
    if not suspects or len(distinct) - len(suspects) < 2:
        return []
    rest = np.delete(distinct, suspects).repeat(np.delete(counts, suspects))
    low, high = rest[0], rest[-1]
    # The second term allows for a long tail, whose range is large beside its standard deviation.
    far = 3 * rest.std() + (high - low) / 4
    highest_negative = distinct[distinct < 0].max(initial=-np.inf)
    negatives_stand_apart = len(distinct) > _MEASUREMENT_VALUES and low - highest_negative > 1

    crosses_zero = low < 0 or np.isin([-2, -1, 0], distinct).all()
    has_many_negatives = counts[distinct < 0].sum() > _MAX_NEGATIVE_SHARE * counts.sum()

    def is_code(value: float, count: int) -> bool:
        # A small negative number is ordinary in a column that runs both ways from 0.
        runs_both_ways = crosses_zero or (has_many_negatives and -value in distinct)
        if runs_both_ways and -_SCALE_END < value < 0:
            return False
        if count == 1 and abs(value) < _UNMISTAKABLE:
            return False
        if max(low - value, value - high) > far:
            return True
        # A code in a positive measurement, such as an income, need not be far from it.
        if value >= 0 or low < 0:
            return False
        return value <= -99 or bool(negatives_stand_apart and count >= _REPEATED)

    return [distinct[i] for i in suspects if is_code(distinct[i], counts[i])]
