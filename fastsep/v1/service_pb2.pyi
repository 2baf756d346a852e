from fastsep.v1 import columns_pb2 as _columns_pb2
from fastsep.v1 import formula_pb2 as _formula_pb2
from fastsep.v1 import graph_pb2 as _graph_pb2
from fastsep.v1 import page_pb2 as _page_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GetServerInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ("version", "limits", "graphs")
    class LimitsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class GraphsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _graph_pb2.GraphInfo
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    GRAPHS_FIELD_NUMBER: _ClassVar[int]
    version: str
    limits: _containers.ScalarMap[str, int]
    graphs: _containers.MessageMap[str, _graph_pb2.GraphInfo]
    def __init__(self, version: _Optional[str] = ..., limits: _Optional[_Mapping[str, int]] = ..., graphs: _Optional[_Mapping[str, _graph_pb2.GraphInfo]] = ...) -> None: ...

class PutGraphRequest(_message.Message):
    __slots__ = ("data", "text", "digest", "memory_only")
    DATA_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    MEMORY_ONLY_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    text: str
    digest: str
    memory_only: bool
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., text: _Optional[str] = ..., digest: _Optional[str] = ..., memory_only: bool = ...) -> None: ...

class PutGraphResponse(_message.Message):
    __slots__ = ("info", "already_held")
    INFO_FIELD_NUMBER: _ClassVar[int]
    ALREADY_HELD_FIELD_NUMBER: _ClassVar[int]
    info: _graph_pb2.GraphInfo
    already_held: bool
    def __init__(self, info: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ..., already_held: bool = ...) -> None: ...

class EditGraphRequest(_message.Message):
    __slots__ = ("graph", "add", "remove", "kind", "integer_names", "memory_only", "remove_nodes", "add_nodes", "unmark", "mark")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    INTEGER_NAMES_FIELD_NUMBER: _ClassVar[int]
    MEMORY_ONLY_FIELD_NUMBER: _ClassVar[int]
    REMOVE_NODES_FIELD_NUMBER: _ClassVar[int]
    ADD_NODES_FIELD_NUMBER: _ClassVar[int]
    UNMARK_FIELD_NUMBER: _ClassVar[int]
    MARK_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    add: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    remove: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    integer_names: bytes
    memory_only: bool
    remove_nodes: _containers.RepeatedScalarFieldContainer[str]
    add_nodes: _containers.RepeatedScalarFieldContainer[str]
    unmark: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    mark: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., add: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., remove: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., integer_names: _Optional[bytes] = ..., memory_only: bool = ..., remove_nodes: _Optional[_Iterable[str]] = ..., add_nodes: _Optional[_Iterable[str]] = ..., unmark: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ..., mark: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class EditGraphResponse(_message.Message):
    __slots__ = ("info",)
    INFO_FIELD_NUMBER: _ClassVar[int]
    info: _graph_pb2.GraphInfo
    def __init__(self, info: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ...) -> None: ...

class GetGraphRequest(_message.Message):
    __slots__ = ("graph",)
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ...) -> None: ...

class GetGraphResponse(_message.Message):
    __slots__ = ("info", "data")
    INFO_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    info: _graph_pb2.GraphInfo
    data: _graph_pb2.GraphData
    def __init__(self, info: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ..., data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ...) -> None: ...

class NodeSet(_message.Message):
    __slots__ = ("nodes",)
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class Independence(_message.Message):
    __slots__ = ("x", "y", "given")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("done", "truncated", "resume_token")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    done: bool
    truncated: bool
    resume_token: str
    def __init__(self, done: bool = ..., truncated: bool = ..., resume_token: _Optional[str] = ...) -> None: ...

class TestSeparationRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "given")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class TestSeparationResponse(_message.Message):
    __slots__ = ("batch", "separated")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SEPARATED_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    separated: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., separated: bool = ...) -> None: ...

class ListOpenPathsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "given", "effect", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class Path(_message.Message):
    __slots__ = ("nodes", "edges")
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[str]] = ...) -> None: ...

class ListOpenPathsResponse(_message.Message):
    __slots__ = ("batch", "paths", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    paths: _containers.RepeatedCompositeFieldContainer[Path]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., paths: _Optional[_Iterable[_Union[Path, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class FindSeparatorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "method", "costs")
    class CostsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    method: str
    costs: _containers.ScalarMap[str, float]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., costs: _Optional[_Mapping[str, float]] = ...) -> None: ...

class FindSeparatorsResponse(_message.Message):
    __slots__ = ("batch", "found", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    found: bool
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., found: bool = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class TestMinimalSeparatorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z", "include", "exclude")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ...) -> None: ...

class TestMinimalSeparatorsResponse(_message.Message):
    __slots__ = ("batch", "minimal")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    MINIMAL_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    minimal: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., minimal: bool = ...) -> None: ...

class ListMinimalSeparatorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListMinimalSeparatorsResponse(_message.Message):
    __slots__ = ("batch", "sets", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    sets: _containers.RepeatedCompositeFieldContainer[NodeSet]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., sets: _Optional[_Iterable[_Union[NodeSet, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class ListImpliedIndependenciesRequest(_message.Message):
    __slots__ = ("graph", "as_columns", "basis", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    BASIS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    basis: str
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ..., basis: _Optional[str] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListImpliedIndependenciesResponse(_message.Message):
    __slots__ = ("batch", "statements", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    statements: _containers.RepeatedCompositeFieldContainer[Independence]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., statements: _Optional[_Iterable[_Union[Independence, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class TestAdjustmentSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z", "effect")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ...) -> None: ...

class TestAdjustmentSetsResponse(_message.Message):
    __slots__ = ("batch", "valid", "inconclusive")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    VALID_FIELD_NUMBER: _ClassVar[int]
    INCONCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    valid: bool
    inconclusive: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., valid: bool = ..., inconclusive: bool = ...) -> None: ...

class TestBackdoorSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z", "criterion")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    CRITERION_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    criterion: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ..., criterion: _Optional[str] = ...) -> None: ...

class TestBackdoorSetsResponse(_message.Message):
    __slots__ = ("batch", "valid")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    VALID_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    valid: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., valid: bool = ...) -> None: ...

class FindAdjustmentSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "method", "effect", "costs")
    class CostsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    method: str
    effect: str
    costs: _containers.ScalarMap[str, float]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., effect: _Optional[str] = ..., costs: _Optional[_Mapping[str, float]] = ...) -> None: ...

class FindAdjustmentSetsResponse(_message.Message):
    __slots__ = ("batch", "found", "nodes", "guaranteed", "inconclusive")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    GUARANTEED_FIELD_NUMBER: _ClassVar[int]
    INCONCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    found: bool
    nodes: _containers.RepeatedScalarFieldContainer[str]
    guaranteed: bool
    inconclusive: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., found: bool = ..., nodes: _Optional[_Iterable[str]] = ..., guaranteed: bool = ..., inconclusive: bool = ...) -> None: ...

class ListAdjustmentSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "effect", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListAdjustmentSetsResponse(_message.Message):
    __slots__ = ("batch", "sets", "progress", "inconclusive")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    INCONCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    sets: _containers.RepeatedCompositeFieldContainer[NodeSet]
    progress: Progress
    inconclusive: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., sets: _Optional[_Iterable[_Union[NodeSet, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., inconclusive: bool = ...) -> None: ...

class GetForbiddenRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "effect")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ...) -> None: ...

class GetForbiddenResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class IdentifyRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "given")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class IdentifyResponse(_message.Message):
    __slots__ = ("formula", "hedge", "text", "latex")
    FORMULA_FIELD_NUMBER: _ClassVar[int]
    HEDGE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    LATEX_FIELD_NUMBER: _ClassVar[int]
    formula: _formula_pb2.Formula
    hedge: _formula_pb2.Hedge
    text: str
    latex: str
    def __init__(self, formula: _Optional[_Union[_formula_pb2.Formula, _Mapping]] = ..., hedge: _Optional[_Union[_formula_pb2.Hedge, _Mapping]] = ..., text: _Optional[str] = ..., latex: _Optional[str] = ...) -> None: ...

class TestFrontdoorSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ...) -> None: ...

class TestFrontdoorSetsResponse(_message.Message):
    __slots__ = ("batch", "valid")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    VALID_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    valid: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., valid: bool = ...) -> None: ...

class FindFrontdoorSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "method")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    method: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ...) -> None: ...

class FindFrontdoorSetsResponse(_message.Message):
    __slots__ = ("batch", "found", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    found: bool
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., found: bool = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class TestInstrumentsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z", "given")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class TestInstrumentsResponse(_message.Message):
    __slots__ = ("batch", "valid")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    VALID_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    valid: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., valid: bool = ...) -> None: ...

class ListInstrumentsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "limit", "resume_token", "include", "exclude")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    limit: int
    resume_token: str
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ...) -> None: ...

class Instrument(_message.Message):
    __slots__ = ("node", "given")
    NODE_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    node: str
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, node: _Optional[str] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class ListInstrumentsResponse(_message.Message):
    __slots__ = ("batch", "instruments", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    INSTRUMENTS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    instruments: _containers.RepeatedCompositeFieldContainer[Instrument]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., instruments: _Optional[_Iterable[_Union[Instrument, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class TestSequentialBackdoorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "history")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    history: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., history: _Optional[_Iterable[str]] = ...) -> None: ...

class TestSequentialBackdoorsResponse(_message.Message):
    __slots__ = ("batch", "valid")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    VALID_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    valid: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., valid: bool = ...) -> None: ...

class FindSequentialBackdoorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "exclude")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ...) -> None: ...

class FindSequentialBackdoorsResponse(_message.Message):
    __slots__ = ("batch", "found", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    found: bool
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., found: bool = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class TestDoRulesRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "given", "do", "rule")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    DO_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    do: _containers.RepeatedScalarFieldContainer[str]
    rule: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ..., do: _Optional[_Iterable[str]] = ..., rule: _Optional[str] = ...) -> None: ...

class TestDoRulesResponse(_message.Message):
    __slots__ = ("batch", "applies")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    APPLIES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    applies: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., applies: bool = ...) -> None: ...

class GetAncestorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetAncestorsResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetDescendantsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetDescendantsResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetConnectedRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "given")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ...) -> None: ...

class GetConnectedResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class MoralizeRequest(_message.Message):
    __slots__ = ("graph", "batch", "within")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    within: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., within: _Optional[_Iterable[str]] = ...) -> None: ...

class MoralizeResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class GetAnteriorRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetAnteriorResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetMarkovBlanketsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetMarkovBlanketsResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class TestAmenabilityRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ...) -> None: ...

class TestAmenabilityResponse(_message.Message):
    __slots__ = ("batch", "amenable")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    AMENABLE_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    amenable: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., amenable: bool = ...) -> None: ...

class ListChainComponentsRequest(_message.Message):
    __slots__ = ("graph", "as_columns", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListChainComponentsResponse(_message.Message):
    __slots__ = ("batch", "sets", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    sets: _containers.RepeatedCompositeFieldContainer[NodeSet]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., sets: _Optional[_Iterable[_Union[NodeSet, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class ListFactorCliquesRequest(_message.Message):
    __slots__ = ("graph", "as_columns", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListFactorCliquesResponse(_message.Message):
    __slots__ = ("batch", "sets", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    sets: _containers.RepeatedCompositeFieldContainer[NodeSet]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., sets: _Optional[_Iterable[_Union[NodeSet, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class GetCpdagRequest(_message.Message):
    __slots__ = ("graph", "as_columns")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ...) -> None: ...

class GetCpdagResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class GetMemberDagRequest(_message.Message):
    __slots__ = ("graph", "as_columns")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ...) -> None: ...

class GetMemberDagResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class OrientRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "forbidden_x", "forbidden_y", "tiers", "tier_starts", "on_conflict")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_X_FIELD_NUMBER: _ClassVar[int]
    FORBIDDEN_Y_FIELD_NUMBER: _ClassVar[int]
    TIERS_FIELD_NUMBER: _ClassVar[int]
    TIER_STARTS_FIELD_NUMBER: _ClassVar[int]
    ON_CONFLICT_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    forbidden_x: _containers.RepeatedScalarFieldContainer[str]
    forbidden_y: _containers.RepeatedScalarFieldContainer[str]
    tiers: _containers.RepeatedScalarFieldContainer[str]
    tier_starts: _containers.RepeatedScalarFieldContainer[str]
    on_conflict: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., forbidden_x: _Optional[_Iterable[str]] = ..., forbidden_y: _Optional[_Iterable[str]] = ..., tiers: _Optional[_Iterable[str]] = ..., tier_starts: _Optional[_Iterable[str]] = ..., on_conflict: _Optional[str] = ...) -> None: ...

class OrientResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class ProjectLatentsRequest(_message.Message):
    __slots__ = ("graph", "as_columns")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ...) -> None: ...

class ProjectLatentsResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class GetMagRequest(_message.Message):
    __slots__ = ("graph", "as_columns")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ...) -> None: ...

class GetMagResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class GetPagRequest(_message.Message):
    __slots__ = ("graph", "as_columns")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ...) -> None: ...

class GetPagResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class InterveneRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class InterveneResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class GetInterventionDiagramRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetInterventionDiagramResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class TestEquivalenceRequest(_message.Message):
    __slots__ = ("graph", "other")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    other: _graph_pb2.GraphRef
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., other: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ...) -> None: ...

class TestEquivalenceResponse(_message.Message):
    __slots__ = ("equivalent",)
    EQUIVALENT_FIELD_NUMBER: _ClassVar[int]
    equivalent: bool
    def __init__(self, equivalent: bool = ...) -> None: ...

class ListReasonsAgainstSetRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "z", "effect", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    Z_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    z: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., z: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class Reason(_message.Message):
    __slots__ = ("cause", "text", "nodes", "path")
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    cause: str
    text: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    path: Path
    def __init__(self, cause: _Optional[str] = ..., text: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., path: _Optional[_Union[Path, _Mapping]] = ...) -> None: ...

class ListReasonsAgainstSetResponse(_message.Message):
    __slots__ = ("batch", "reasons", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    reasons: _containers.RepeatedCompositeFieldContainer[Reason]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., reasons: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class ListReasonsAgainstAdjustmentRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "include", "exclude", "effect", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    include: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    effect: str
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., include: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ..., effect: _Optional[str] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListReasonsAgainstAdjustmentResponse(_message.Message):
    __slots__ = ("batch", "reasons", "progress")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    reasons: _containers.RepeatedCompositeFieldContainer[Reason]
    progress: Progress
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., reasons: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ...) -> None: ...

class GetDistanceRequest(_message.Message):
    __slots__ = ("graph", "other", "batch", "x", "y", "metric")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    other: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    metric: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., other: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., metric: _Optional[str] = ...) -> None: ...

class GetDistanceResponse(_message.Message):
    __slots__ = ("counts", "shares", "pairs")
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    counts: _containers.RepeatedScalarFieldContainer[int]
    shares: _containers.RepeatedScalarFieldContainer[float]
    pairs: int
    def __init__(self, counts: _Optional[_Iterable[int]] = ..., shares: _Optional[_Iterable[float]] = ..., pairs: _Optional[int] = ...) -> None: ...

class FindIdentificationMethodsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "method", "costs")
    class CostsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    method: str
    costs: _containers.ScalarMap[str, float]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., method: _Optional[str] = ..., costs: _Optional[_Mapping[str, float]] = ...) -> None: ...

class FindIdentificationMethodsResponse(_message.Message):
    __slots__ = ("batch", "method", "nodes", "guaranteed")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    GUARANTEED_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    method: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    guaranteed: bool
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., method: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., guaranteed: bool = ...) -> None: ...

class FindHedgesRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "y", "exclude")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    EXCLUDE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    exclude: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., exclude: _Optional[_Iterable[str]] = ...) -> None: ...

class FindHedgesResponse(_message.Message):
    __slots__ = ("batch", "found", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    found: bool
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., found: bool = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class CountDagsRequest(_message.Message):
    __slots__ = ("graph",)
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ...) -> None: ...

class CountDagsResponse(_message.Message):
    __slots__ = ("count",)
    COUNT_FIELD_NUMBER: _ClassVar[int]
    count: str
    def __init__(self, count: _Optional[str] = ...) -> None: ...

class SampleDagsRequest(_message.Message):
    __slots__ = ("graph", "as_columns", "count", "seed")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    count: int
    seed: int
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ..., count: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class SampleDagsResponse(_message.Message):
    __slots__ = ("data", "nodes", "edges", "kind", "marks")
    DATA_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MARKS_FIELD_NUMBER: _ClassVar[int]
    data: _graph_pb2.GraphData
    nodes: _containers.RepeatedScalarFieldContainer[str]
    edges: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedEdge]
    kind: str
    marks: _containers.RepeatedCompositeFieldContainer[_graph_pb2.NamedMark]
    def __init__(self, data: _Optional[_Union[_graph_pb2.GraphData, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ..., edges: _Optional[_Iterable[_Union[_graph_pb2.NamedEdge, _Mapping]]] = ..., kind: _Optional[str] = ..., marks: _Optional[_Iterable[_Union[_graph_pb2.NamedMark, _Mapping]]] = ...) -> None: ...

class ListMemberDagsRequest(_message.Message):
    __slots__ = ("graph", "as_columns", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    as_columns: bool
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., as_columns: bool = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class Orientation(_message.Message):
    __slots__ = ("tails", "heads")
    TAILS_FIELD_NUMBER: _ClassVar[int]
    HEADS_FIELD_NUMBER: _ClassVar[int]
    tails: _containers.RepeatedScalarFieldContainer[str]
    heads: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, tails: _Optional[_Iterable[str]] = ..., heads: _Optional[_Iterable[str]] = ...) -> None: ...

class ListMemberDagsResponse(_message.Message):
    __slots__ = ("batch", "progress", "members")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    progress: Progress
    members: _containers.RepeatedCompositeFieldContainer[Orientation]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., members: _Optional[_Iterable[_Union[Orientation, _Mapping]]] = ...) -> None: ...

class ListPossibleParentSetsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x", "limit", "resume_token")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    RESUME_TOKEN_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    limit: int
    resume_token: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., limit: _Optional[int] = ..., resume_token: _Optional[str] = ...) -> None: ...

class ListPossibleParentSetsResponse(_message.Message):
    __slots__ = ("batch", "progress", "sets")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    progress: Progress
    sets: _containers.RepeatedCompositeFieldContainer[NodeSet]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., sets: _Optional[_Iterable[_Union[NodeSet, _Mapping]]] = ...) -> None: ...

class GetPossibleDescendantsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetPossibleDescendantsResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class GetPossibleAncestorsRequest(_message.Message):
    __slots__ = ("graph", "batch", "x")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    batch: _columns_pb2.Batch
    x: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., batch: _Optional[_Union[_columns_pb2.Batch, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ...) -> None: ...

class GetPossibleAncestorsResponse(_message.Message):
    __slots__ = ("batch", "nodes")
    BATCH_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    batch: _columns_pb2.Answers
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, batch: _Optional[_Union[_columns_pb2.Answers, _Mapping]] = ..., nodes: _Optional[_Iterable[str]] = ...) -> None: ...
