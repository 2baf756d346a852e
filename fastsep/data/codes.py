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
    r"""[789] | 77 | 88              # on the scales of surveys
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
    r"|not (known|stated|answered)|do(n.?t| not) know",
    re.IGNORECASE,
)
# Only this many of the lowest and of the highest values of a column can be codes.
_EXTREME_VALUES = 5
# A rating scale has at most this many steps: 0 to 10, with one to spare.
_LONGEST_SCALE = 12
# A gap beyond a scale is not chance if this many rows were to be expected in it.
_ROWS_EXPECTED_IN_GAP = 5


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
    """Codes that a gap sets apart from a short run of whole numbers, as 9 is from 1 to 5."""
    if not 2 < len(distinct) <= _LONGEST_SCALE + _EXTREME_VALUES or (distinct % 1).any():
        return []
    runs = np.split(np.arange(len(distinct)), np.flatnonzero(np.diff(distinct) > 1) + 1)
    # The scale is the run that holds the first value that is not negative.
    scale = next((run for run in runs if distinct[run[-1]] >= 0), runs[-1])
    outside = np.delete(distinct, scale)
    if len(scale) < 2 or not all(map(_looks_like_code, outside)):
        return []

    def is_real_gap(below: int) -> bool:
        skipped_values = distinct[below + 1] - distinct[below] - 1
        rows_a_value = np.sqrt(counts[below] * counts[below + 1])
        # The long tail of a count has gaps too, but only between values with few rows.
        return bool(min(skipped_values, 3) * rows_a_value >= _ROWS_EXPECTED_IN_GAP)

    first, last = scale[0], scale[-1]
    codes = []
    if first > 0 and is_real_gap(first - 1):
        codes += distinct[:first].tolist()
    if last + 1 < len(distinct) and is_real_gap(last):
        codes += distinct[last + 1 :].tolist()
    return codes


def _outlying_codes(distinct: Array, counts: Array) -> list[float]:
    """Values that look like codes, and lie far from all the values that do not."""
    places = np.arange(len(distinct))
    extremes = np.union1d(places[:_EXTREME_VALUES], places[-_EXTREME_VALUES:])
    suspects = [i for i in extremes if _looks_like_code(distinct[i])]
    if not suspects or len(distinct) - len(suspects) < 2:
        return []
    rest = np.delete(distinct, suspects).repeat(np.delete(counts, suspects))
    low, high = rest[0], rest[-1]
    far = 3 * rest.std() + (high - low) / 4

    def is_code(value: float, count: int) -> bool:
        if count == 1 and abs(value) < 999:  # a single 99 may well be an outlier
            return False
        # A negative value in a positive measurement, such as an age, need not be far from it.
        has_wrong_sign = value <= -99 < 0 <= low or (value < 0 < low and len(distinct) > 20)
        return has_wrong_sign or max(low - value, value - high) > far

    return [distinct[i] for i in suspects if is_code(distinct[i], counts[i])]
