import pytest
from program import PATIENCE
from secured import SecuredServer, grants, make_folder


@pytest.fixture
def folder(tmp_path):
    return make_folder(tmp_path / "security", ann=grants(write="jobs"), bob=grants(write="jobs"))


@pytest.fixture
def root(folder):
    with SecuredServer(folder) as server:
        server.create("jobs", "n INTEGER PRIMARY KEY", [{"n": 1}])
        yield server
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0
        assert server.credentials.secret not in server.process.errors.rest()
