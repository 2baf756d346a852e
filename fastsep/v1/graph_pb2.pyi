from fastsep.v1 import columns_pb2 as _columns_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GraphRef(_message.Message):
    __slots__ = ("digest", "alias", "text", "data")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    ALIAS_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    digest: str
    alias: str
    text: str
    data: GraphData
    def __init__(self, digest: _Optional[str] = ..., alias: _Optional[str] = ..., text: _Optional[str] = ..., data: _Optional[_Union[GraphData, _Mapping]] = ...) -> None: ...

class GraphData(_message.Message):
    __slots__ = ("kind", "node_count", "names", "integer_names", "edges", "marks", "member_count", "member_kinds", "member_kind_index")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    INTEGER_NAMES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    MEMBER_COUNT_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KINDS_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KIND_INDEX_FIELD_NUMBER: _ClassVar[int]
    kind: str
    node_count: int
    names: _containers.RepeatedScalarFieldContainer[str]
    integer_names: bytes
    edges: _containers.RepeatedCompositeFieldContainer[Edges]
    marks: _containers.RepeatedCompositeFieldContainer[Mark]
    member_count: int
    member_kinds: _containers.RepeatedScalarFieldContainer[str]
    member_kind_index: _columns_pb2.Integers
    def __init__(self, kind: _Optional[str] = ..., node_count: _Optional[int] = ..., names: _Optional[_Iterable[str]] = ..., integer_names: _Optional[bytes] = ..., edges: _Optional[_Iterable[_Union[Edges, _Mapping]]] = ..., marks: _Optional[_Iterable[_Union[Mark, _Mapping]]] = ..., member_count: _Optional[int] = ..., member_kinds: _Optional[_Iterable[str]] = ..., member_kind_index: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ...) -> None: ...

class Edges(_message.Message):
    __slots__ = ("type", "sources", "targets", "members")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    type: str
    sources: _columns_pb2.Integers
    targets: _columns_pb2.Integers
    members: _columns_pb2.Integers
    def __init__(self, type: _Optional[str] = ..., sources: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ..., targets: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ..., members: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ...) -> None: ...

class Mark(_message.Message):
    __slots__ = ("name", "nodes", "members")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    nodes: _columns_pb2.Integers
    members: _columns_pb2.Integers
    def __init__(self, name: _Optional[str] = ..., nodes: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ..., members: _Optional[_Union[_columns_pb2.Integers, _Mapping]] = ...) -> None: ...

class NamedEdge(_message.Message):
    __slots__ = ("source", "type", "target")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    source: str
    type: str
    target: str
    def __init__(self, source: _Optional[str] = ..., type: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class NamedMark(_message.Message):
    __slots__ = ("name", "nodes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    name: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class GraphInfo(_message.Message):
    __slots__ = ("digest", "kind", "node_count", "edge_count", "member_count")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    EDGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    MEMBER_COUNT_FIELD_NUMBER: _ClassVar[int]
    digest: str
    kind: str
    node_count: int
    edge_count: int
    member_count: int
    def __init__(self, digest: _Optional[str] = ..., kind: _Optional[str] = ..., node_count: _Optional[int] = ..., edge_count: _Optional[int] = ..., member_count: _Optional[int] = ...) -> None: ...
