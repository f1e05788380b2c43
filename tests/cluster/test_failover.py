"""Members that are killed, frozen or cut off, and etcd's faults, under all workloads at once."""

import shutil
from collections import defaultdict

import pytest
from deployment import Mirror, wait_for
from workloads import Load


def test_a_killed_member_is_replaced_and_returns_with_no_caller_noticing(cluster):
    first, *_ = cluster.grow(3)
    with Load(cluster) as load:
        first.kill()
        cluster.settle()
        load.progress()
        first.start()
        cluster.settle()
    assert (load.errors(), load.resets()) == (set(), 0)


def test_a_paused_member_is_replaced_and_takes_its_share_again_when_it_wakes(cluster):
    first, *others = cluster.grow(3)
    with Load(cluster) as load:
        first.freeze()
        cluster.settle(*others)
        load.progress()
        first.thaw()
        cluster.settle()
    assert load.resets() == 0


def test_a_listener_gets_all_of_a_share_that_was_split_among_members(cluster):
    first, *_ = cluster.grow(3)
    cluster.create("pages")
    mirror = Mirror(cluster, "pages")
    first.kill()
    cluster.settle()
    # Each half of the share is more than may travel without credit.
    cluster.put("pages", range(1000), note="x" * 8000)
    mirror.check()
    assert not mirror.events("reset")


def test_two_failovers_in_quick_succession_lose_nothing(cluster):
    first, second, *_ = cluster.grow(4)
    cluster.run("group", "default", "--backups", "2")
    wait_for(lambda: sum(row["backups"] for row in cluster.rows("members")) == 1024)
    cluster.settle()
    with Load(cluster) as load:
        first.kill()
        wait_for(lambda: is_deposed(cluster, first))
        second.kill()
        cluster.settle()
    assert load.resets() == 0


def is_deposed(cluster, member):
    rows = cluster.rows("members")
    return not any(row["primaries"] for row in rows if row["address"] == member.address)


def test_a_member_that_restarts_empty_on_the_same_port_is_a_stranger(cluster):
    first, *_ = cluster.grow(3)
    with Load(cluster) as load:
        first.kill()
        shutil.rmtree(first.data)
        first.start()
        cluster.settle()
    assert load.resets() == 0


def test_every_member_is_killed_at_once_and_restarted(cluster):
    members = cluster.grow(3, "--threads", "2")
    cluster.fill("cache", 100, "--volatile")
    with Load(cluster):
        for member in members:
            member.freeze()
        for member in members:
            member.kill()
        for member in members:
            member.start()
        cluster.settle()
    assert cluster.contents("cache") == {}


@pytest.mark.parametrize("apart", [1, 2], ids=["one-member", "two-members"])
def test_a_split_with_clients_on_both_sides_heals_with_nothing_lost_or_doubled(relayed, apart):
    members = relayed.grow(3)
    with Load(relayed) as load:
        relayed.network.split(*members[:apart], *load.sides[0])
        with_etcd = members[apart:]
        if apart == 1:
            relayed.settle(*with_etcd)
            # The others hold locks until their sessions end.
            load.progress(load.sides[1])
        else:
            # It takes over where it is a backup, and can't where it has no copy.
            wait_for(lambda: len(relayed.rows("members", through=with_etcd[0])) == 1)
            wait_for(lambda: relayed.rows("members", through=with_etcd[0])[0]["primaries"] > 256)
            assert relayed.status(through=with_etcd[0])["unavailable"] > 0
        relayed.network.heal()
        relayed.settle()


def test_all_leases_lapse_together_and_service_goes_on(cluster):
    cluster.grow(3)
    volatile = cluster.fill("cache", 100, "--volatile")

    def leases():
        return {lease["ID"] for lease in cluster.etcd.post("lease/leases").get("leases", [])}

    with Load(cluster) as load:
        lapsed = leases()
        assert len(lapsed) == 3
        for lease in lapsed:
            cluster.etcd.post("lease/revoke", ID=lease)
        wait_for(lambda: len(leases() - lapsed) == 3)
        cluster.settle()
    assert (load.errors(), load.resets()) == (set(), 0)
    assert cluster.contents("cache") == volatile


def test_a_swap_that_lands_after_its_timeout_does_no_harm(relayed):
    first, *others = relayed.grow(3)
    swaps = defaultdict(bytes)

    def keep_swaps(link, data, is_reply):
        if link not in swaps and not data.startswith(b"POST /v3/kv/txn"):
            return data
        swaps[link] += data
        return b""

    with Load(relayed) as load:
        passing, relayed.network.inspect = relayed.network.inspect, keep_swaps
        first.kill()
        wait_for(lambda: any("doesn't answer" in member.log.read_text() for member in others))
        assert relayed.etcd.send(next(iter(swaps.values())))["succeeded"]
        relayed.network.inspect = passing
        relayed.settle()
        load.progress()
        assert not any(relayed.etcd.send(swap).get("succeeded") for swap in list(swaps.values()))


def test_healthy_partitions_serve_while_etcd_is_down(cluster):
    first, *_ = cluster.grow(3)
    with Load(cluster) as load:
        cluster.etcd.kill()
        wait_for(lambda: "is down" in cluster.attempt("status").stderr)
        load.progress()
        assert "is down" in first.log.read_text()
        assert "is down" in cluster.attempt("create", "new", "n INTEGER").stderr
        cluster.create("counters")
        cluster.etcd.start()
        wait_for(lambda: cluster.attempt("status").stderr == "")
        cluster.create("new")
    assert (load.errors(), load.resets()) == (set(), 0)


def test_a_member_joins_and_the_first_leaves_unnoticed(cluster):
    first, _ = cluster.grow(2)
    with Load(cluster) as load:
        cluster.grow(1)
        load.progress()
        first.stop()
        cluster.settle()
    assert (load.errors(), load.resets()) == (set(), 0)
    # An event for a move would have failed the mirrors' check of versions.
    assert not any(mirror.events("seed", "unseed") for mirror in load.mirrors)
