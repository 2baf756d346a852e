import pytest

import fastsep as fs
from tests.servers import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A server with default settings and an HTTP port, and a graph preloaded as "smoking"."""
    path = tmp_path_factory.mktemp("preloaded") / "smoking.dagitty"
    path.write_text("dag { Age -> Smoking -> Tar -> Cancer; Age -> Cancer }")
    with Server(path, http_port=0) as server:
        yield server


@pytest.fixture(scope="session")
def client(server):
    with fs.connect(server.address) as client:
        yield client
