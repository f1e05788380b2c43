import pytest
from web import WebServer


@pytest.fixture
def web():
    with WebServer("--memory", "--threads", "2") as server:
        yield server
        # An orderly end, with whatever streams, waits and locks the test has left.
        server.process.terminate()
        assert server.process.wait(60) == 0, server.process.errors.rest()


@pytest.fixture
def numbers(web):
    return web.create("numbers", "n INTEGER PRIMARY KEY, note TEXT", [{"n": 1}, {"n": 2}, {"n": 3}])
