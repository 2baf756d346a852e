from fastsep.v1 import graph_pb2 as _graph_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Focus(_message.Message):
    __slots__ = ("x", "y", "given", "use_marks", "show", "expanded")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    USE_MARKS_FIELD_NUMBER: _ClassVar[int]
    SHOW_FIELD_NUMBER: _ClassVar[int]
    EXPANDED_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    given: _containers.RepeatedScalarFieldContainer[str]
    use_marks: bool
    show: str
    expanded: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ..., given: _Optional[_Iterable[str]] = ..., use_marks: bool = ..., show: _Optional[str] = ..., expanded: _Optional[_Iterable[str]] = ...) -> None: ...

class GetViewRequest(_message.Message):
    __slots__ = ("graph", "focus")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    focus: Focus
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., focus: _Optional[_Union[Focus, _Mapping]] = ...) -> None: ...

class GetViewResponse(_message.Message):
    __slots__ = ("info", "focus", "verdict", "holds", "reasons", "path_nodes", "path_edges", "nodes", "edges", "width", "height")
    INFO_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    PATH_NODES_FIELD_NUMBER: _ClassVar[int]
    PATH_EDGES_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    info: _graph_pb2.GraphInfo
    focus: Focus
    verdict: str
    holds: bool
    reasons: _containers.RepeatedScalarFieldContainer[str]
    path_nodes: _containers.RepeatedScalarFieldContainer[str]
    path_edges: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedCompositeFieldContainer[ViewNode]
    edges: _containers.RepeatedCompositeFieldContainer[ViewEdge]
    width: float
    height: float
    def __init__(self, info: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ..., focus: _Optional[_Union[Focus, _Mapping]] = ..., verdict: _Optional[str] = ..., holds: bool = ..., reasons: _Optional[_Iterable[str]] = ..., path_nodes: _Optional[_Iterable[str]] = ..., path_edges: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[_Union[ViewNode, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[ViewEdge, _Mapping]]] = ..., width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...

class ViewNode(_message.Message):
    __slots__ = ("name", "lines", "roles", "edges_left_out", "x", "y", "width", "height")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    EDGES_LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    name: str
    lines: _containers.RepeatedScalarFieldContainer[str]
    roles: _containers.RepeatedScalarFieldContainer[str]
    edges_left_out: int
    x: float
    y: float
    width: float
    height: float
    def __init__(self, name: _Optional[str] = ..., lines: _Optional[_Iterable[str]] = ..., roles: _Optional[_Iterable[str]] = ..., edges_left_out: _Optional[int] = ..., x: _Optional[float] = ..., y: _Optional[float] = ..., width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...

class ViewEdge(_message.Message):
    __slots__ = ("edge", "curve", "open", "causal", "nodes_left_out")
    EDGE_FIELD_NUMBER: _ClassVar[int]
    CURVE_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    CAUSAL_FIELD_NUMBER: _ClassVar[int]
    NODES_LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    edge: _graph_pb2.NamedEdge
    curve: _containers.RepeatedScalarFieldContainer[float]
    open: bool
    causal: bool
    nodes_left_out: int
    def __init__(self, edge: _Optional[_Union[_graph_pb2.NamedEdge, _Mapping]] = ..., curve: _Optional[_Iterable[float]] = ..., open: bool = ..., causal: bool = ..., nodes_left_out: _Optional[int] = ...) -> None: ...

class DrawPictureRequest(_message.Message):
    __slots__ = ("graph", "focus", "format", "bare")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    BARE_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    focus: Focus
    format: str
    bare: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., focus: _Optional[_Union[Focus, _Mapping]] = ..., format: _Optional[str] = ..., bare: bool = ...) -> None: ...

class DrawPictureResponse(_message.Message):
    __slots__ = ("content",)
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    def __init__(self, content: _Optional[bytes] = ...) -> None: ...

class FindNodesRequest(_message.Message):
    __slots__ = ("graph", "text")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    text: str
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., text: _Optional[str] = ...) -> None: ...

class FindNodesResponse(_message.Message):
    __slots__ = ("nodes", "labels", "count")
    NODES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    labels: _containers.RepeatedScalarFieldContainer[str]
    count: int
    def __init__(self, nodes: _Optional[_Iterable[str]] = ..., labels: _Optional[_Iterable[str]] = ..., count: _Optional[int] = ...) -> None: ...

class ReadGraphRequest(_message.Message):
    __slots__ = ("content", "file_name", "kind", "header")
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    FILE_NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    HEADER_FIELD_NUMBER: _ClassVar[int]
    content: bytes
    file_name: str
    kind: str
    header: bool
    def __init__(self, content: _Optional[bytes] = ..., file_name: _Optional[str] = ..., kind: _Optional[str] = ..., header: bool = ...) -> None: ...

class ReadGraphResponse(_message.Message):
    __slots__ = ("info",)
    INFO_FIELD_NUMBER: _ClassVar[int]
    info: _graph_pb2.GraphInfo
    def __init__(self, info: _Optional[_Union[_graph_pb2.GraphInfo, _Mapping]] = ...) -> None: ...

class WriteGraphRequest(_message.Message):
    __slots__ = ("graph", "format", "focus")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    FOCUS_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    format: str
    focus: Focus
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., format: _Optional[str] = ..., focus: _Optional[_Union[Focus, _Mapping]] = ...) -> None: ...

class WriteGraphResponse(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: str
    def __init__(self, text: _Optional[str] = ...) -> None: ...

class GetEffectsRequest(_message.Message):
    __slots__ = ("graph", "x_text", "y_text", "methods", "start", "limit", "as_csv")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    X_TEXT_FIELD_NUMBER: _ClassVar[int]
    Y_TEXT_FIELD_NUMBER: _ClassVar[int]
    METHODS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    AS_CSV_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    x_text: str
    y_text: str
    methods: _containers.RepeatedScalarFieldContainer[str]
    start: int
    limit: int
    as_csv: bool
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., x_text: _Optional[str] = ..., y_text: _Optional[str] = ..., methods: _Optional[_Iterable[str]] = ..., start: _Optional[int] = ..., limit: _Optional[int] = ..., as_csv: bool = ...) -> None: ...

class Effect(_message.Message):
    __slots__ = ("x", "y", "method", "set", "why")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    WHY_FIELD_NUMBER: _ClassVar[int]
    x: str
    y: str
    method: str
    set: str
    why: str
    def __init__(self, x: _Optional[str] = ..., y: _Optional[str] = ..., method: _Optional[str] = ..., set: _Optional[str] = ..., why: _Optional[str] = ...) -> None: ...

class GetEffectsResponse(_message.Message):
    __slots__ = ("effects", "csv", "next", "pair_count")
    EFFECTS_FIELD_NUMBER: _ClassVar[int]
    CSV_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    PAIR_COUNT_FIELD_NUMBER: _ClassVar[int]
    effects: _containers.RepeatedCompositeFieldContainer[Effect]
    csv: str
    next: int
    pair_count: int
    def __init__(self, effects: _Optional[_Iterable[_Union[Effect, _Mapping]]] = ..., csv: _Optional[str] = ..., next: _Optional[int] = ..., pair_count: _Optional[int] = ...) -> None: ...

class GetDiffRequest(_message.Message):
    __slots__ = ("graph", "other", "x", "y")
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    OTHER_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    graph: _graph_pb2.GraphRef
    other: _graph_pb2.GraphRef
    x: _containers.RepeatedScalarFieldContainer[str]
    y: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, graph: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., other: _Optional[_Union[_graph_pb2.GraphRef, _Mapping]] = ..., x: _Optional[_Iterable[str]] = ..., y: _Optional[_Iterable[str]] = ...) -> None: ...

class EffectChange(_message.Message):
    __slots__ = ("x", "y", "change", "before", "after", "holds")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    x: str
    y: str
    change: str
    before: str
    after: str
    holds: bool
    def __init__(self, x: _Optional[str] = ..., y: _Optional[str] = ..., change: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ..., holds: bool = ...) -> None: ...

class GetDiffResponse(_message.Message):
    __slots__ = ("changes", "change_count", "broken_count")
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    CHANGE_COUNT_FIELD_NUMBER: _ClassVar[int]
    BROKEN_COUNT_FIELD_NUMBER: _ClassVar[int]
    changes: _containers.RepeatedCompositeFieldContainer[EffectChange]
    change_count: int
    broken_count: int
    def __init__(self, changes: _Optional[_Iterable[_Union[EffectChange, _Mapping]]] = ..., change_count: _Optional[int] = ..., broken_count: _Optional[int] = ...) -> None: ...
