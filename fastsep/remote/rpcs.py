"""The service's methods. A query's request has a field for each of its columns and options."""

from typing import Any

from google.protobuf.message_factory import GetMessageClass

from fastsep.backend.query import QUERIES
from fastsep.v1 import service_pb2

SERVICE = "fastsep.v1.FastsepService"


class Rpc:
    """One method of the service, with its message classes."""

    def __init__(self, name: str) -> None:
        method = service_pb2.DESCRIPTOR.services_by_name["FastsepService"].methods_by_name[name]
        self.name = name
        self.path = f"/{SERVICE}/{name}"
        self.request: Any = GetMessageClass(method.input_type)
        self.response: Any = GetMessageClass(method.output_type)
        self.sends_stream: bool = method.client_streaming
        self.returns_stream: bool = method.server_streaming


GET_SERVER_INFO = Rpc("GetServerInfo")
PUT_GRAPH = Rpc("PutGraph")
EDIT_GRAPH = Rpc("EditGraph")
GET_GRAPH = Rpc("GetGraph")
BY_QUERY = {query: Rpc(query.rpc) for query in QUERIES.values()}
