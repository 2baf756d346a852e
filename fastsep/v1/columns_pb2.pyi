from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Integers(_message.Message):
    __slots__ = ("data", "width")
    DATA_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    width: int
    def __init__(self, data: _Optional[bytes] = ..., width: _Optional[int] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("nodes", "sizes", "shared", "named")
    NODES_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    SHARED_FIELD_NUMBER: _ClassVar[int]
    NAMED_FIELD_NUMBER: _ClassVar[int]
    nodes: Integers
    sizes: Integers
    shared: bool
    named: Integers
    def __init__(self, nodes: _Optional[_Union[Integers, _Mapping]] = ..., sizes: _Optional[_Union[Integers, _Mapping]] = ..., shared: bool = ..., named: _Optional[_Union[Integers, _Mapping]] = ...) -> None: ...

class Costs(_message.Message):
    __slots__ = ("nodes", "values", "named")
    NODES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    NAMED_FIELD_NUMBER: _ClassVar[int]
    nodes: Integers
    values: bytes
    named: Integers
    def __init__(self, nodes: _Optional[_Union[Integers, _Mapping]] = ..., values: _Optional[bytes] = ..., named: _Optional[_Union[Integers, _Mapping]] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("rows", "x", "y", "given", "z", "include", "exclude", "within", "history", "do", "costs", "members", "names", "forbidden_x", "forbidden_y", "tiers", "tier_starts")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_X_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_Y_FIELD_NUMBER: _ClassVar[int]
    TIERS_FIELD_NUMBER: _ClassVar[int]
    TIER_STARTS_FIELD_NUMBER: _ClassVar[int]
    rows: int
    x: Column
    y: Column
    given: Column
    z: Column
    include: Column
    exclude: Column
    within: Column
    history: Column
    do: Column
    costs: Costs
    members: Integers
    names: _containers.RepeatedScalarFieldContainer[str]
    forbidden_x: Column
    forbidden_y: Column
    tiers: Column
    tier_starts: Column
    def __init__(self, rows: _Optional[int] = ..., x: _Optional[_Union[Column, _Mapping]] = ..., y: _Optional[_Union[Column, _Mapping]] = ..., given: _Optional[_Union[Column, _Mapping]] = ..., z: _Optional[_Union[Column, _Mapping]] = ..., include: _Optional[_Union[Column, _Mapping]] = ..., exclude: _Optional[_Union[Column, _Mapping]] = ..., within: _Optional[_Union[Column, _Mapping]] = ..., history: _Optional[_Union[Column, _Mapping]] = ..., do: _Optional[_Union[Column, _Mapping]] = ..., costs: _Optional[_Union[Costs, _Mapping]] = ..., members: _Optional[_Union[Integers, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ..., forbidden_x: _Optional[_Union[Column, _Mapping]] = ..., forbidden_y: _Optional[_Union[Column, _Mapping]] = ..., tiers: _Optional[_Union[Column, _Mapping]] = ..., tier_starts: _Optional[_Union[Column, _Mapping]] = ...) -> None: ...

class Answers(_message.Message):
    __slots__ = ("rows", "flags", "sets", "x", "y", "given", "z", "guaranteed", "nodes", "edges", "cause", "names", "methods", "method")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    GUARANTEED_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    METHODS_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    rows: int
    flags: bytes
    sets: Column
    x: Column
    y: Column
    given: Column
    z: Column
    guaranteed: bytes
    nodes: Column
    edges: Column
    cause: Column
    names: _containers.RepeatedScalarFieldContainer[str]
    methods: _containers.RepeatedScalarFieldContainer[str]
    method: Integers
    def __init__(self, rows: _Optional[int] = ..., flags: _Optional[bytes] = ..., sets: _Optional[_Union[Column, _Mapping]] = ..., x: _Optional[_Union[Column, _Mapping]] = ..., y: _Optional[_Union[Column, _Mapping]] = ..., given: _Optional[_Union[Column, _Mapping]] = ..., z: _Optional[_Union[Column, _Mapping]] = ..., guaranteed: _Optional[bytes] = ..., nodes: _Optional[_Union[Column, _Mapping]] = ..., edges: _Optional[_Union[Column, _Mapping]] = ..., cause: _Optional[_Union[Column, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ..., methods: _Optional[_Iterable[str]] = ..., method: _Optional[_Union[Integers, _Mapping]] = ...) -> None: ...
