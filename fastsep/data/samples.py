"""The caller's data frame, and the samples of complete rows that are taken from it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fastsep.columns.lookup import to_pandas
from fastsep.core.names import suggestion
from fastsep.data.codes import missing_codes, refuse_stray_codes, without_codes
from fastsep.data.common import Array, InvalidData, Name, Nodes, listed, show
from fastsep.data.variables import Variable, read_variable

# With fewer clusters, the spread between them says too little about the sampling error.
MIN_CLUSTERS = 5


class Dataset:
    """A frame with a column for each of `nodes`, and perhaps one that names each row's `cluster`.

    A column is read when it is first needed, so a fault in one that is not used does no harm.
    """

    def __init__(
        self,
        frame: Any,
        nodes: Sequence[Name],
        categorical: Nodes = (),
        continuous: Nodes = (),
        missing: Any = None,
        cluster: Name | None = None,
    ) -> None:
        self._frame = _as_frame(frame)
        self.nodes = list(nodes)
        self.cluster = cluster
        self.rows = len(self._frame)
        self.index = self._frame.index
        self._places = find_columns(list(self._frame), self.with_cluster(nodes))
        self._categorical = set(listed(categorical))
        self._continuous = set(listed(continuous))
        self._require_declarations()
        self._codes = missing_codes(missing, self._frame)
        self.series = cache(self._series)
        self.is_present = cache(self._is_present)
        self.variable = cache(self._variable)
        if cluster is not None and self.series(cluster).nunique() < MIN_CLUSTERS:
            raise InvalidData(f"{show(cluster)} has under {MIN_CLUSTERS} clusters; make it a node")

    def with_cluster(self, names: Iterable[Name]) -> list[Name]:
        return listed([*names] if self.cluster is None else [*names, self.cluster])

    def incomplete(self, names: Iterable[Name]) -> list[Name]:
        """Those of the columns that have a missing value."""
        return [name for name in names if not self.is_present(name).all()]

    def complete_rows(self, names: Iterable[Name]) -> Array:
        """Whether each row has a value in all these columns, and a cluster if one is needed."""
        is_complete = np.ones(self.rows, bool)
        for name in self.with_cluster(names):
            is_complete &= self.is_present(name)
        return is_complete

    def sample(self, names: Sequence[Name], required: Sequence[Name] | None = None) -> "Sample":
        """The variables `names`, in the rows that are complete in those or else in `required`."""
        for name in names:
            self.variable(name)
        required = names if required is None else required
        is_complete = self.complete_rows(required)
        if not is_complete.any():
            raise self._no_complete_row(self.with_cluster(required))
        return Sample(self, names, is_complete)

    def _series(self, name: Name) -> Any:
        """The column, with its declared codes made missing."""
        column = self._frame.iloc[:, self._places[name]]
        return without_codes(column, self._codes.get(str(name), []))

    def _is_present(self, name: Name) -> Array:
        return np.asarray(pd.notna(self.series(name).array))

    def _variable(self, name: Name) -> Variable:
        """The column as a variable. A missing value has the one before it as a placeholder, which
        leaves a sorted column sorted."""
        is_present = self.is_present(name)
        if not is_present.any():
            raise self._no_complete_row([name])
        present = self.series(name) if is_present.all() else self.series(name)[is_present]
        has_no_codes = self._codes.get(str(name)) == []
        if name != self.cluster and not has_no_codes:
            refuse_stray_codes(name, present)
        variable = read_variable(name, present, name in self._categorical, name in self._continuous)
        last_present = np.maximum(is_present.cumsum() - 1, 0)
        return replace(variable, values=variable.values[last_present])

    def _no_complete_row(self, names: Sequence[Name]) -> InvalidData:
        emptiest = min(names, key=lambda name: self.is_present(name).sum())
        count = self.rows - self.is_present(emptiest).sum()
        return InvalidData(
            f"no row is complete: {show(emptiest)} is missing in {count:,} of {self.rows:,}; "
            "if it was not measured, mark it latent"
        )

    def _require_declarations(self) -> None:
        if unknown := listed((self._categorical | self._continuous).difference(self.nodes)):
            hint = suggestion(unknown[0], self.nodes) or "only the observed nodes have a type"
            raise InvalidData(f"{show(unknown[0])} cannot be categorical or continuous: {hint}")
        if both := listed(self._categorical & self._continuous):
            raise InvalidData(f"{show(both[0])} cannot be both categorical and continuous")


class Sample:
    """The variables `names`, in the rows of a dataset that are marked in `is_kept`.

    `clusters` numbers each row's cluster from 0, or is None if no clusters were named.
    """

    def __init__(self, dataset: Dataset, names: Sequence[Name], is_kept: Array) -> None:
        self.dataset = dataset
        self.names = list(names)
        self.is_kept = is_kept
        self.rows = int(is_kept.sum())
        self.dropped = dataset.rows - self.rows
        self.clusters: Array | None = None
        if dataset.cluster is not None:
            self.clusters = pd.factorize(dataset.series(dataset.cluster)[is_kept])[0]
        self._variables: dict[Name, Variable] = {}

    def __getitem__(self, name: Name) -> Variable:
        if name not in self._variables:
            whole = self.dataset.variable(name)
            self._variables[name] = whole.at(self.is_kept) if self.dropped else whole
        return self._variables[name]

    def to_frame(self) -> Any:
        """The sample's columns with the types that the caller gave them."""
        names = self.dataset.with_cluster(self.names)
        return pd.DataFrame({v: self.dataset.series(v).array[self.is_kept] for v in names})

    def aligned(self, values: Array, fill: object) -> Array:
        """A value for each row of the dataset: these in the sample's rows, and `fill` elsewhere."""
        whole = np.full(self.dataset.rows, fill, values.dtype)
        whole[self.is_kept] = values
        return whole


def find_columns(titles: Sequence[Any], nodes: Sequence[Name]) -> dict[Name, int]:
    """The position of each node's column. The title "1" serves the node 1, and the reverse."""
    places = defaultdict(list)
    for i, title in enumerate(titles):
        places[str(title)].append(i)
    for node in nodes:
        count = len(places[str(node)])
        if count > 1:
            raise InvalidData(f"{count} columns are named {show(node)}")
        if count == 0:
            taken = set(map(str, nodes))
            hint = suggestion(node, [title for title in titles if str(title) not in taken])
            advice = f"{hint} If" if hint else "if"
            raise InvalidData(
                f"the data have no column {show(node)}; "
                f"{advice} the node was not measured, mark it latent"
            )
    return {node: places[str(node)][0] for node in nodes}


def _as_frame(frame: Any) -> Any:
    if hasattr(frame, "to_pandas"):  # from polars or Arrow
        frame = to_pandas(frame)
    if not isinstance(frame, Mapping | pd.DataFrame):
        raise InvalidData(f"the data must be a DataFrame, as from read_data, not {show(frame)}")
    try:
        frame = pd.DataFrame(frame)
    except ValueError as error:
        raise InvalidData(f"the columns make no table: {error}") from None
    if not len(frame):
        raise InvalidData("the data have no rows")
    return frame
