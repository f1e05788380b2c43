import pytest
from program import Server


@pytest.fixture(params=[1, 3], ids=["one-shard", "three-shards"])
def grid(request):
    """A fresh server, for tests of what reaches the shards."""
    with Server("--memory", "--threads", str(request.param)) as server:
        yield server


@pytest.fixture
def server():
    """A fresh server, for tests of what the program does by itself."""
    with Server("--memory") as started:
        yield started
