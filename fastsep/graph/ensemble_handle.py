"""What stands for an ensemble that is answered elsewhere: on a server, or on a cluster."""

from typing import Any

from fastsep.answers.rows import join, members_in
from fastsep.backend.base import Backend
from fastsep.backend.ensembles import EnsembleBackend, pairs_of, width_of
from fastsep.backend.request import Request
from fastsep.core.control import Control
from fastsep.core.errors import InvalidQuery
from fastsep.graph.ensemble import Ensemble

# A request is expanded into (member, row) pairs in parts of about this many numbers.
_NUMBERS_AT_ONCE = 1 << 24


class EnsembleHandle(EnsembleBackend):
    """Stands for `ensemble` in batch queries, and has its length, members and attributes.

    The `carrier` cuts rows that name their members into calls or tasks, as it would for a graph.
    """

    def __init__(self, ensemble: Ensemble, carrier: Backend) -> None:
        super().__init__(ensemble.members)
        self.ensemble, self._carrier = ensemble, carrier

    def answer(self, request: Request, threads: int | None = None) -> Any:
        self.admit(request)
        if request.member is not None or not request.query.has_rows:
            return self._carrier.answer(request)
        count, step = self.pair_count(request), max(1, _NUMBERS_AT_ONCE // width_of(request))
        parts, size = [], 0
        for start in range(0, max(count, 1), step):
            try:
                parts.append(
                    self._carrier.answer(pairs_of(request, start, min(start + step, count)))
                )
            except InvalidQuery as error:
                if error.row is None:
                    raise
                # A later member may have a mark that makes an earlier row bad.
                raise (
                    self.first_fault(request, (start + error.row) % request.rows) or error
                ) from None
            Control().admit(size := size + members_in(parts[-1]))
        return join(parts)

    def __len__(self) -> int:
        return len(self.ensemble)

    def __getitem__(self, chosen: Any) -> Any:
        return self.ensemble[chosen]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "ensemble":
            raise AttributeError(name)
        return getattr(self.ensemble, name)
