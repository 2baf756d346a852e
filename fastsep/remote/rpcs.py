"""The service's methods. A query's request has a field for each of its columns and options."""

from dataclasses import dataclass
from typing import Any

from fastsep.core.query import QUERIES
from fastsep.v1 import service_pb2

SERVICE = "fastsep.v1.FastsepService"


@dataclass(frozen=True)
class Rpc:
    """One method of the service, with its message classes."""

    name: str
    request: Any
    response: Any
    sends_stream: bool
    returns_stream: bool

    @property
    def path(self) -> str:
        return f"/{SERVICE}/{self.name}"


def _rpc(name: str) -> Rpc:
    method = service_pb2.DESCRIPTOR.services_by_name["FastsepService"].methods_by_name[name]
    request, response = (getattr(service_pb2, name + end) for end in ("Request", "Response"))
    return Rpc(name, request, response, method.client_streaming, method.server_streaming)


GET_SERVER_INFO = _rpc("GetServerInfo")
PUT_GRAPH = _rpc("PutGraph")
GET_GRAPH = _rpc("GetGraph")
BY_QUERY = {query: _rpc(query.rpc) for query in QUERIES.values()}
