"""The result of a model check: as a table, as text and as a plot."""

from dataclasses import dataclass
from typing import Any, Literal

import fastsep as fs
from fastsep.core.extras import require
from fastsep.data.common import Name, spell, spell_list

Correction = Literal["holm", "fdr", "none"]
# How the reason starts for a violation that missing values may explain. The columns follow.
MAYBE_SELECTION = "violated in the complete rows, but which rows are complete depends on"

_CORRECTIONS = {"holm": "Holm's correction", "fdr": "FDR control", "none": "no correction"}
_COLOURS = {"violated": "#c2410c", "consistent": "#64748b"}
_LONGEST_LABEL = 70
_NAMES_SHOWN = 12


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck:
    """What the data say about a graph.

    `table` has a row for each statement, whose `status` is `"violated"`, `"consistent"` or
    `"untested"`, in that order. The violations of the likeliest missing edge come first.
    Each statement was tested on at least `rows` rows, and lost at most `dropped` to missing values.
    """

    table: Any
    basis: str
    alpha: float
    correction: Correction
    rows: int
    dropped: int
    categorical: tuple[Name, ...]
    notes: tuple[str, ...]

    @property
    def violations(self) -> Any:
        """The rows of the table that the data contradict."""
        return self.table[self.table.status == "violated"]

    @property
    def untested(self) -> Any:
        """The rows of the table that the data cannot test, each with its `reason`."""
        return self.table[self.table.status == "untested"]

    @property
    def rejected(self) -> bool:
        """Whether some statement is violated. False is no pass: see `verdict`."""
        return len(self.violations) > 0

    @property
    def verdict(self) -> Literal["rejected", "not rejected", "untested"]:
        """`"not rejected"` needs most statements to be tested, and none to be left untested as a
        violation that missing values may explain."""
        if self.rejected:
            return "rejected"
        reasons = self.untested.reason.tolist()
        is_in_doubt = any(reason.startswith(MAYBE_SELECTION) for reason in reasons)
        return "untested" if is_in_doubt or 2 * len(reasons) >= len(self.table) else "not rejected"

    @property
    def missing_edge(self) -> tuple[Name, Name] | None:
        """The two nodes whose edge would improve the fit most, in no causal order."""
        return (self.table.x.iloc[0], self.table.y.iloc[0]) if self.rejected else None

    def summary(self, limit: int = 10) -> str:
        """The verdict, what it rests on, and the first `limit` violations."""
        lines = [self._headline(), self._data_line()]
        if self.categorical:
            more = len(self.categorical) - _NAMES_SHOWN
            rest = f" and {more:,} more" if more > 0 else ""
            names = spell_list(self.categorical[:_NAMES_SHOWN])
            lines.append(f"Read as categories: {names}{rest}.")
        for reason, count in self.untested.reason.value_counts().items():
            lines.append(f"Untested: {count:,} of {len(self.table):,} statements ({reason}).")
        if edge := self.missing_edge:
            lines.append(f"Likeliest missing edge: between {spell(edge[0])} and {spell(edge[1])}.")
        lines += [f"  {_finding(row)}" for row in self.violations.head(limit).itertuples()]
        if len(self.violations) > limit:
            lines.append(f"  and {len(self.violations) - limit:,} more")
        return "\n".join([*lines, *self.notes])

    def __repr__(self) -> str:
        return self.summary()

    def _data_line(self) -> str:
        line = f"Data: {self.rows + self.dropped:,} rows"
        if self.dropped:
            line += f", of which a statement loses up to {self.dropped:,} to missing values"
        return f"{line}."

    def _headline(self) -> str:
        tested = len(self.table) - len(self.untested)
        if not len(self.table):
            return "Untested: the graph implies no independence among its observed nodes."
        if not tested:
            return "Untested: these data can test none of the graph's statements."
        return (
            f"{self.verdict.capitalize()}: {len(self.violations):,} of {tested:,} tested "
            f"statements violated ({self.basis} basis, alpha {self.alpha:g}, "
            f"{_CORRECTIONS[self.correction]})."
        )

    def plot(self, limit: int = 20) -> Any:
        """A matplotlib `Figure` of the first `limit` effect sizes, with their intervals."""
        figures = require("matplotlib.figure", "the plot", "'fastsep[data]'")
        shown = self.table[self.table.estimate.notna()].head(limit).reset_index(drop=True)
        if not len(shown):
            raise fs.UnsupportedQuery("no statement has an effect size, so there is no plot")
        labels = [_shortened(_statement(row, "⊥")) for row in shown.itertuples()]
        width = 5.5 + 0.085 * max(map(len, labels))  # in inches
        height = 1.7 + 0.28 * len(shown)
        figure = figures.Figure(figsize=(width, height), layout="constrained")
        axes = figure.subplots()
        axes.axvline(0, color="black", linewidth=0.8)
        for status, rows in shown.groupby("status", sort=False):
            colour = _COLOURS[status]
            marker = "D" if status == "violated" else "o"
            axes.hlines(rows.index, rows.low, rows.high, color=colour)
            axes.plot(rows.estimate, rows.index, marker, color=colour, markersize=5, label=status)
        axes.set_yticks(shown.index, labels, parse_math=False)
        axes.set_ylim(len(shown) - 0.5, -0.5)
        level = 100 * (1 - self.alpha)
        axes.set_xlabel(f"Correlation, with uncorrected {level:g}% interval")
        axes.grid(axis="x", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        is_cut = len(shown) < len(self.table) - len(self.untested)
        figure.suptitle(
            f"{self.verdict.capitalize()}: {len(self.violations):,} violated and "
            f"{len(self.untested):,} untested of {len(self.table):,} statements"
            + (f" (first {len(shown)} shown)" if is_cut else "")
        )
        figure.legend(loc="outside lower right", ncols=2, frameon=False)
        return figure


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _statement(row: Any, sign: str) -> str:
    given = f" | {spell_list(row.given)}" if row.given else ""
    return f"{spell(row.x)} {sign} {spell(row.y)}{given}"


def _finding(row: Any) -> str:
    size = "" if row.test == "own" else f"{row.estimate:.2f} [{row.low:.2f}, {row.high:.2f}], "
    p = f"= {row.p_adjusted:.2g}" if row.p_adjusted >= 1e-16 else "< 1e-16"
    return f"{_statement(row, '_||_')}: {size}p {p}"
