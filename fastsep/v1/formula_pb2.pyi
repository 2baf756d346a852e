from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Nodes(_message.Message):
    __slots__ = ("names", "positions")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    positions: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, names: _Optional[_Iterable[str]] = ..., positions: _Optional[_Iterable[int]] = ...) -> None: ...

class Formula(_message.Message):
    __slots__ = ("x", "y", "given", "method", "covariates", "terms")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    GIVEN_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    COVARIATES_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    x: Nodes
    y: Nodes
    given: Nodes
    method: str
    covariates: Nodes
    terms: _containers.RepeatedCompositeFieldContainer[Term]
    def __init__(self, x: _Optional[_Union[Nodes, _Mapping]] = ..., y: _Optional[_Union[Nodes, _Mapping]] = ..., given: _Optional[_Union[Nodes, _Mapping]] = ..., method: _Optional[str] = ..., covariates: _Optional[_Union[Nodes, _Mapping]] = ..., terms: _Optional[_Iterable[_Union[Term, _Mapping]]] = ...) -> None: ...

class Term(_message.Message):
    __slots__ = ("probability", "product", "sum", "ratio")
    class Probability(_message.Message):
        __slots__ = ("nodes", "given")
        NODES_FIELD_NUMBER: _ClassVar[int]
        GIVEN_FIELD_NUMBER: _ClassVar[int]
        nodes: Nodes
        given: Nodes
        def __init__(self, nodes: _Optional[_Union[Nodes, _Mapping]] = ..., given: _Optional[_Union[Nodes, _Mapping]] = ...) -> None: ...
    class Product(_message.Message):
        __slots__ = ("factors",)
        FACTORS_FIELD_NUMBER: _ClassVar[int]
        factors: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, factors: _Optional[_Iterable[int]] = ...) -> None: ...
    class Sum(_message.Message):
        __slots__ = ("over", "body")
        OVER_FIELD_NUMBER: _ClassVar[int]
        BODY_FIELD_NUMBER: _ClassVar[int]
        over: Nodes
        body: int
        def __init__(self, over: _Optional[_Union[Nodes, _Mapping]] = ..., body: _Optional[int] = ...) -> None: ...
    class Ratio(_message.Message):
        __slots__ = ("numerator", "denominator")
        NUMERATOR_FIELD_NUMBER: _ClassVar[int]
        DENOMINATOR_FIELD_NUMBER: _ClassVar[int]
        numerator: int
        denominator: int
        def __init__(self, numerator: _Optional[int] = ..., denominator: _Optional[int] = ...) -> None: ...
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    PRODUCT_FIELD_NUMBER: _ClassVar[int]
    SUM_FIELD_NUMBER: _ClassVar[int]
    RATIO_FIELD_NUMBER: _ClassVar[int]
    probability: Term.Probability
    product: Term.Product
    sum: Term.Sum
    ratio: Term.Ratio
    def __init__(self, probability: _Optional[_Union[Term.Probability, _Mapping]] = ..., product: _Optional[_Union[Term.Product, _Mapping]] = ..., sum: _Optional[_Union[Term.Sum, _Mapping]] = ..., ratio: _Optional[_Union[Term.Ratio, _Mapping]] = ...) -> None: ...

class Hedge(_message.Message):
    __slots__ = ("x", "y", "inner", "outer", "undirected")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    INNER_FIELD_NUMBER: _ClassVar[int]
    OUTER_FIELD_NUMBER: _ClassVar[int]
    UNDIRECTED_FIELD_NUMBER: _ClassVar[int]
    x: Nodes
    y: Nodes
    inner: Nodes
    outer: Nodes
    undirected: Nodes
    def __init__(self, x: _Optional[_Union[Nodes, _Mapping]] = ..., y: _Optional[_Union[Nodes, _Mapping]] = ..., inner: _Optional[_Union[Nodes, _Mapping]] = ..., outer: _Optional[_Union[Nodes, _Mapping]] = ..., undirected: _Optional[_Union[Nodes, _Mapping]] = ...) -> None: ...
