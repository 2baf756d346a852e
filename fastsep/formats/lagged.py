"""Lagged graphs, from edge lists with a column of lags."""

import os
import re
from dataclasses import replace

import numpy as np

from fastsep.core.errors import InvalidGraph
from fastsep.core.names import Nodes, listed, show
from fastsep.formats import edgelist
from fastsep.formats.columns import ColumnRoles
from fastsep.formats.files import content_of, parquet_nodes
from fastsep.formats.registry import is_parquet
from fastsep.graph.lagged import LaggedGraph, Link
from fastsep.interop.attributes import is_lag_key
from fastsep.interop.builder import GraphBuilder, refuse_lookalikes
from fastsep.text.reading import decode, label, reported_as

# pandas writes `2.0` in a column that has an empty cell.
_LAG = re.compile(r"([0-9]{1,7})(?:[.,]0+)?")


def read_lagged(
    path: str | os.PathLike[str],
    *,
    header: bool | None = None,
    encoding: str | None = None,
    latent: Nodes = (),
) -> LaggedGraph:
    """The lagged graph in an edge list that has a column such as `lag`, `time_lag` or `tau`.

    A row's source acts on its target that many steps later. Without a header, the columns are the
    source, the target and the lag. The options are those of `read`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "links.csv")
    ...     _ = path.write_text("cause,effect,lag\\nrain,river,2\\nriver,river,1\\n")
    ...     read_lagged(path).links()
    [('rain', '->', 'river', 2), ('river', '->', 'river', 1)]
    """
    path = os.fspath(path)
    with reported_as(InvalidGraph, label(path)):
        data = content_of(path)
        if isinstance(data, str) or is_parquet(data, path):
            variables, links = _read(parquet_nodes(data, header))
        else:
            variables, links = _read(edgelist.read_nodes(decode(data, encoding), header, True))
        refuse_lookalikes(list(map(str, variables.names)))
        if variables.marks["selected"]:
            raise InvalidGraph("a lagged graph has no selection marks; mark nodes of its window")
        hidden = [*(variables.names[v] for v in variables.marks["latent"]), *listed(latent)]
        return LaggedGraph(links, hidden, variables=variables.names)


def _read(parts: edgelist.Parts) -> tuple[GraphBuilder, list[Link]]:
    variables, ends, table, cells, columns = parts
    column = _lag_column(columns)
    codes = cells.codes[:, columns.read.index(column)]
    is_link = edgelist.edge_rows(ends, table, cells, columns)
    # Under a key that says nothing, the lags pass the reader of the other columns.
    others = replace(columns, of_edges=columns.of_edges | {column: ""})
    links: list[Link] = []
    for code in np.unique(codes[is_link]).tolist():
        chosen = is_link & (codes == code)
        if not (lag := _LAG.fullmatch(cells.texts[code])):
            reason = f"{show(cells.texts[code])} is no lag; write the steps from cause to effect, "
            raise table.error(cells.rows[chosen][0], reason + "as a whole number from 0", column)
        some = GraphBuilder(names=list(variables.names))
        edgelist.add_rows(some, chosen, ends, table, cells, others)
        links += ((*edge, int(lag[1])) for edge in some.named_edges())
    return variables, links


def _lag_column(columns: ColumnRoles) -> int:
    found = [i for i, key in columns.of_edges.items() if is_lag_key(key) or key == "tau"]
    if len(found) != 1:
        titles = " and ".join(show(columns.titles[i]) for i in found) or "none"
        raise InvalidGraph(
            "a lagged graph is an edge list with one column of lags, under titles such as "
            f"`source,target,lag`, but this file has {titles}"
        )
    return found[0]
