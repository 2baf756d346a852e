"""Which RPC carries which query. Client and server both work from this table and the catalog.

A query's request message has a field for each of its columns and options, under the same name.
"""

from dataclasses import dataclass
from typing import Any

from fastsep import catalog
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
TEST_EQUIVALENCE = _rpc("TestEquivalence")

BY_QUERY = {
    catalog.ANCESTORS: _rpc("GetAncestors"),
    catalog.DESCENDANTS: _rpc("GetDescendants"),
    catalog.CONNECTED: _rpc("GetConnected"),
    catalog.MORALIZE: _rpc("Moralize"),
    catalog.ANTERIOR: _rpc("GetAnterior"),
    catalog.MARKOV_BLANKET: _rpc("GetMarkovBlankets"),
    catalog.IS_AMENABLE: _rpc("TestAmenability"),
    catalog.CHAIN_COMPONENTS: _rpc("ListChainComponents"),
    catalog.FACTORIZATION: _rpc("ListFactorCliques"),
    catalog.TO_CPDAG: _rpc("GetCpdag"),
    catalog.TO_DAG: _rpc("GetMemberDag"),
    catalog.ORIENT: _rpc("Orient"),
    catalog.LATENT_PROJECTION: _rpc("ProjectLatents"),
    catalog.TO_MAG: _rpc("GetMag"),
    catalog.TO_PAG: _rpc("GetPag"),
    catalog.INTERVENE: _rpc("Intervene"),
    catalog.INTERVENTION_DIAGRAM: _rpc("GetInterventionDiagram"),
    catalog.IS_SEPARATED: _rpc("TestSeparation"),
    catalog.OPEN_PATHS: _rpc("ListOpenPaths"),
    catalog.FIND_SEPARATOR: _rpc("FindSeparators"),
    catalog.IS_MINIMAL_SEPARATOR: _rpc("TestMinimalSeparators"),
    catalog.MINIMAL_SEPARATORS: _rpc("ListMinimalSeparators"),
    catalog.IMPLIED_INDEPENDENCIES: _rpc("ListImpliedIndependencies"),
    catalog.IS_ADJUSTMENT_SET: _rpc("TestAdjustmentSets"),
    catalog.IS_BACKDOOR_SET: _rpc("TestBackdoorSets"),
    catalog.FIND_ADJUSTMENT_SET: _rpc("FindAdjustmentSets"),
    catalog.ADJUSTMENT_SETS: _rpc("ListAdjustmentSets"),
    catalog.FORBIDDEN_NODES: _rpc("GetForbidden"),
    catalog.IDENTIFY: _rpc("Identify"),
    catalog.IS_FRONTDOOR_SET: _rpc("TestFrontdoorSets"),
    catalog.FIND_FRONTDOOR_SET: _rpc("FindFrontdoorSets"),
    catalog.IS_INSTRUMENT: _rpc("TestInstruments"),
    catalog.INSTRUMENTS: _rpc("ListInstruments"),
    catalog.IS_SEQUENTIAL_BACKDOOR: _rpc("TestSequentialBackdoors"),
    catalog.FIND_SEQUENTIAL_BACKDOOR: _rpc("FindSequentialBackdoors"),
    catalog.DO_RULE_APPLIES: _rpc("TestDoRules"),
}
