"""Codes, such as -999, that stand for a missing value."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fastsep.core.names import each
from fastsep.data.common import Array, InvalidData, Name, show

_CODE = re.compile(r"9|-[1-9](00+)?|-?(9+[4-9](\.9+|\.25)?|88|77|(\d)\4\4+|1e\+\d\d)|-32768")


def missing_codes(missing: Any, titles: Iterable[Any]) -> dict[str, list[Any]]:
    """The codes of each column, from one code, from a list of them, or from a mapping."""
    if not isinstance(missing, Mapping):
        return {} if missing is None else {str(name): [*each(missing)] for name in titles}
    if unknown := {*map(str, missing)}.difference(map(str, titles)):
        raise InvalidData(f"`missing` names {show(min(unknown))}, which is no column in use")
    return {str(name): [*each(codes)] for name, codes in missing.items()}


def as_numbers(series: Any) -> Array:
    """Floats, with NaN for what is no number."""
    plain = series.astype(object) if series.dtype.kind not in "biuf" else series
    return np.asarray(pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan))


def without_codes(series: Any, codes: list[Any] | None) -> Any:
    """A column with empty text and its codes made missing, whether as numbers or as text."""
    if series.dtype.kind == "O":
        series = series.mask(series.isin(["", *(codes or ())]))
    for code in as_numbers(pd.Series(codes or [], dtype=object)):
        series = series.mask(np.isclose(as_numbers(series), code, 1e-7, 0))  # as float32 has it
    return series


def refuse_codes(name: Name, series: Any) -> None:
    """Refuse a value that looks like a code, and lies far from all that do not."""
    values = (values := as_numbers(series))[np.isfinite(values)]
    distinct, counts = np.unique(values, return_counts=True)
    ends = [*range(len(distinct))[:5], *range(len(distinct))[5:][-5:]]
    suspects = {distinct[i]: counts[i] for i in ends if _CODE.fullmatch(f"{distinct[i]:.7g}")}
    rest = values[~np.isin(values, [*suspects])]
    for code, count in suspects.items() if len(rest) and np.ptp(rest) else ():
        far = max(rest.min() - code, code - rest.max()) > 3 * rest.std() + np.ptp(rest) / 4
        lone = code <= -99 < 0 <= rest.min() or (code < 0 < rest.min() and len(distinct) > 20)
        if (far or lone) and (count > 1 or abs(code) >= 999):
            raise InvalidData(
                f"column {show(name)} holds {code:.7g} in {count:,} rows, and otherwise runs from "
                f"{rest.min():.4g} to {rest.max():.4g}; if that means a missing value, say "
                f"missing={code:.7g} (--missing {code:.7g}), and if not, "
                f"missing={{{show(name)}: []}} (--missing {show(f'{name}=')})"
            )
