import pytest
from deployment import Cluster


@pytest.fixture
def cluster(tmp_path):
    """etcd, with no member yet."""
    with Cluster(tmp_path) as started:
        yield started


@pytest.fixture
def relayed(tmp_path):
    """The same, where all that goes to etcd or to a member passes `relayed.network`."""
    with Cluster(tmp_path, is_relayed=True) as started:
        yield started
