"""A member's shards, and what a cluster keeps in its registry."""

import os

import pytest
import tuplegrid
from program import wait_until
from refusal import refused

KIB = 1 << 10


@pytest.fixture
def member():
    coordination = tuplegrid.Coordination.in_process()
    with tuplegrid.join(coordination, seed=["default"]) as grid:
        yield grid


def test_a_member_may_have_256_shards(serve):
    server = serve("--memory", "--threads", "256", stack_mib=1)
    assert "1 to 256" in server.refusal(
        "serve", "--memory", "--listen", "127.0.0.1:0", "--http", "off", "--threads", "257"
    )
    assert len(os.listdir(f"/proc/{server.process.pid}/task")) > 256


def test_a_group_may_have_7_backups(member):
    member.set_backups("default", 7)
    with refused("invalid_argument", "0 to 7 backups"):
        member.set_backups("default", 8)
    wait_until(lambda: [group.backups for group in member.status().groups] == [7])


def test_a_clusters_definitions_may_take_1_mib_together(member):
    def create(name, size):
        member.create(name, "n INTEGER", is_volatile=True, labels={"note": "x" * size})

    create("first", 512 * KIB)
    with refused("too_large", "1 MiB together"):
        create("second", 512 * KIB)
    assert member.find("second") is None
    create("second", 511 * KIB)
