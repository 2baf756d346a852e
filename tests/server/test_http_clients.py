"""Outside clients over HTTP: one made from the OpenAPI description, and the docs' examples."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from unittest.mock import ANY

import httpx2
import pytest
from aiopenapi3 import OpenAPI
from aiopenapi3.errors import HTTPClientError
from fastsep_server.web import rows

from fastsep.v1 import service_pb2
from tests.web import SERVICE, SMOKING, Http

PAGE = (Path(__file__).parents[2] / "docs" / "http.md").read_text(encoding="utf-8")
CURL = re.findall(r"```sh\n(curl [^`]*)```\s+```json\n([^`]*)```", PAGE)


def has_r():
    check = ["Rscript", "-e", "library(curl); library(jsonlite)"]
    return shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode


@pytest.fixture(scope="module")
def web(server):
    return Http(server)


@pytest.fixture(scope="module")
def description(web):
    return web.request("GET", "/openapi.json").body


@pytest.fixture
def run(web):
    """What a program prints, once its example address is the server's."""

    def run(*program, code):
        code = code.replace("localhost:8080", web.url)
        direct = os.environ | {"no_proxy": "*"}
        done = subprocess.run([*program, code], capture_output=True, text=True, env=direct)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_description_has_every_method_and_those_that_take_rows(description):
    methods = service_pb2.DESCRIPTOR.services_by_name["FastsepService"].methods_by_name
    assert list(description["paths"]) == [SERVICE + name for name in methods]
    schemas = description["components"]["schemas"]
    with_rows = {name for name in methods if f"{name}Question" in schemas}
    assert with_rows == {rpc.name for rpc in rows.QUERIES}


def test_a_client_made_from_the_description(web, description):
    """The client checks each request and each answer against its schema."""

    def session(**options) -> httpx2.Client:
        return httpx2.Client(**options, trust_env=False)

    api = OpenAPI(f"{web.url}/openapi.json", description, session, use_operation_tags=False)._
    assert api.GetServerInfo(data={}).graphs.root["smoking"].node_count == 4

    put = api.PutGraph(data={"text": "dag { A -> B -> C; A <- U -> C }"})
    question = {"graph": {"digest": put.info.digest}, "x": ["A"], "y": ["C"]}
    assert api.FindAdjustmentSets(data=question).nodes == ["U"]
    assert api.Identify(data=question).formula.method == "adjustment"
    batch = api.TestSeparation(data=question | {"rows": [{"given": ["B"]}, {"given": ["B", "U"]}]})
    assert [row.separated for row in batch.rows] == [False, True]

    first = api.ListOpenPaths(data=question | {"limit": 1})
    last = api.ListOpenPaths(data=question | {"resume_token": first.progress.resume_token})
    assert first.progress.truncated and not last.progress.truncated
    assert {path.nodes[1] for path in first.paths + last.paths} == {"B", "U"}
    assert len(api.GetCpdag(data={"graph": SMOKING}).edges) == 4

    with pytest.raises(HTTPClientError) as refused:
        api.GetAncestors(data={"graph": {"alias": "none"}, "x": ["A"]})
    assert refused.value.data.code == "not_found"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_curl_examples(run, description):
    def with_gaps(fields):
        return {name: ANY if value == "..." else value for name, value in fields.items()}

    assert len(CURL) == PAGE.count("```sh\ncurl") > 0
    for line, shown in CURL:
        assert json.loads(run("sh", "-c", code=line)) == json.loads(shown, object_hook=with_gaps)
    line = re.search(r"```sh\n([^`]*)```", description["info"]["description"])[1]
    assert json.loads(run("sh", "-c", code=line)) == {"separated": True}


def test_the_r_examples(run, description):
    if not has_r():
        pytest.skip("R with curl and jsonlite is not installed")
    code, shown = re.search(r"```r\n([^`]*)```\s+```text\n([^`]*)```", PAGE).groups()
    assert run("Rscript", "-e", code=code).split() == shown.split()
    code = re.search(r"```r\n([^`]*)```", description["info"]["description"])[1]
    assert json.loads(run("Rscript", "-e", code=code)) == {"separated": True}
