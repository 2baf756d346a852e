"""What a declaration gives, and that an incomplete one is refused when it is made."""

import inspect
import pickle

import pytest

import fastsep as fs
from fastsep.backend.query import QUERIES
from fastsep.queries.functions import query
from fastsep.queries.records import ANY_GRAPH, GRAPH, X, verdict

CHAIN = fs.Graph([("A", "B"), ("B", "C")])


def declared(g, x: X):
    """A query."""


@pytest.mark.parametrize(
    ("answer", "record", "says"),
    [
        (verdict(), {"rpc": "Test"}, "needs kernels"),
        (verdict(), {"rpc": "Test", "run": print}, "needs kernels"),
        (GRAPH, {"rpc": "Get"}, "needs run"),
        (GRAPH, {"run": print}, "rpc"),
    ],
)
def test_a_record_with_a_part_missing_is_refused(answer, record, says):
    with pytest.raises(TypeError, match=says):
        query(answer, ANY_GRAPH, **record)(declared)
    assert "declared" not in QUERIES


def test_a_parameter_must_say_what_it_is():
    def vague(g, x: str):
        """A query."""

    with pytest.raises(TypeError, match="x of vague"):
        query(GRAPH, ANY_GRAPH, rpc="Get", run=print)(vague)


@pytest.mark.parametrize("name", QUERIES)
def test_every_query_is_exported_with_the_defaults_of_its_record(name):
    record, parameters = QUERIES[name], inspect.signature(getattr(fs, name)).parameters
    assert name in fs.__all__
    assert not record.has_rows or hasattr(fs.batch, record.batch_name)
    for option, allowed in record.options.items():
        default = allowed.default or inspect.Parameter.empty
        assert parameters[option].default == default


@pytest.mark.parametrize("ask", [fs.connected, fs.batch.connected])
@pytest.mark.parametrize(
    ("args", "kwargs"),
    [((), {}), (("A", "B", "C"), {}), (("A",), {"x": "B"}), (("A",), {"giving": "B"})],
)
def test_a_call_that_does_not_fit_the_signature_is_a_type_error(ask, args, kwargs):
    with pytest.raises(TypeError):
        ask(CHAIN, *args, **kwargs)


@pytest.mark.parametrize("ask", [fs.connected, fs.batch.connected])
def test_functions_survive_a_pickle(ask):
    assert pickle.loads(pickle.dumps(ask)) is ask


def test_a_request_is_built_without_a_backend():
    g = fs.Graph(CHAIN.edges())
    request = fs.batch.find_separator.request(g, "A", ["B", "C"], method="minimum")
    assert (request.rows, request.options) == (2, {"method": "minimum"})
    assert request.columns["y"].tolist() == [[1], [2]]
    assert g._engine is None
