"""Faults at chosen moments: in a reply, a transfer, a commit, a lock or an entry's life."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from deployment import CallFailed, Client, Mirror, wait_for
from program import PATIENCE, PROGRAM, to_lines

MARK = "a-mark-that-relays-look-for"


def at_sighting(network, number, is_wanted, action):
    """Runs the action in place of passing on that sighting of the mark. Gives an event for it."""
    sighted, links, mutex = threading.Event(), [], threading.Lock()

    def inspect(link, data, is_reply):
        with mutex:
            if MARK.encode() not in data or not is_wanted(link, is_reply) or len(links) == number:
                return data
            links.append(link)
            if len(links) < number:
                return data
            action(links)
            link.end()
            sighted.set()
            return b""

    network.inspect = inspect
    return sighted


@pytest.mark.parametrize("dies", [False, True], ids=["link-breaks", "primary-dies"])
def test_a_take_whose_reply_is_lost_takes_one_entry(relayed, dies):
    relayed.grow(3)
    tuples = relayed.fill("jobs", 20, note=MARK)
    client = Client(relayed)
    lost = at_sighting(
        relayed.network,
        1,
        lambda link, is_reply: is_reply and link.is_from(client.process),
        lambda links: dies and links[0].target.kill(),
    )
    del tuples[client.call("take", "jobs")]
    assert lost.is_set()
    assert relayed.contents("jobs") == tuples


def test_a_paused_primary_that_wakes_answers_no_read_and_acknowledges_no_write(relayed):
    first, *others = relayed.grow(3)
    relayed.fill("prices", 24)
    # Like the member, these never hear that it was deposed. Some of their keys were its own.
    clients = [Client(relayed, session_ms=8000) for _ in range(24)]
    assert [client.call("get", "prices", key) for key, client in enumerate(clients)] == [*range(24)]
    first.freeze()
    relayed.network.split(first, *clients)
    relayed.settle(*others)
    relayed.run("take", "prices", "--all", through=others[0])
    first.thaw()

    def is_answered(key):
        with contextlib.suppress(CallFailed):
            return [clients[key].call("get" if key % 2 else "add", "prices", key)]

    with ThreadPoolExecutor(len(clients)) as pool:
        assert not any(list(pool.map(is_answered, range(24))))


@pytest.mark.parametrize("victim", ["source", "joiner"])
def test_a_member_dies_during_a_transfer(relayed, victim):
    sources = relayed.grow(2)
    tuples = relayed.fill("data", 5000, note=MARK * 20)
    joiner = relayed.prepare()
    mirror = Mirror(relayed, "data")

    def kill(links):
        source = next(member for member in sources if links[-1].is_from(member.process))
        (source if victim == "source" else joiner).kill()

    killed = at_sighting(relayed.network, 2, lambda link, _: link.target is joiner, kill)
    relayed.members.append(joiner)
    joiner.launch(PROGRAM, *joiner.words())
    assert killed.wait(PATIENCE)
    if victim == "source":
        joiner.output.through("ready on ")
    relayed.settle()
    assert relayed.contents("data") == tuples
    mirror.check()
    assert not mirror.events("reset")


@pytest.mark.parametrize("sighting", [2, 4, 6])
def test_a_transaction_is_whole_or_absent_if_its_coordinator_dies(relayed, sighting):
    """The client's commit is the first message with the mark. Intents and their copies follow."""
    relayed.grow(3)
    relayed.fill("accounts", 16)
    client = Client(relayed)
    killed = at_sighting(
        relayed.network, sighting, lambda *_: True, lambda links: links[0].target.kill()
    )
    try:
        client.call("stamp", "accounts", 16, 0, MARK)
        possible = [{MARK}]
    except CallFailed as failure:
        possible = [{None}, {MARK}] if failure.code == "outcome_unknown" else [{None}]
    assert killed.is_set()
    relayed.settle()

    def audit():
        with contextlib.suppress(CallFailed):
            return [client.call("audit", "accounts", 16)]

    assert wait_for(audit) in ([0], [sum(range(16))])
    assert {row["note"] for row in relayed.contents("accounts").values()} in possible
    assert client.call("stamp", "accounts", 16, 0, "later")


def test_a_lock_survives_its_member_and_is_freed_if_its_holder_dies_too(cluster):
    first, *_ = cluster.grow(3)
    cluster.create("locks")
    # With so many keys, each member has some of them.
    holders = [Client(cluster, session_ms=4000) for _ in range(16)]
    tokens = [int(holder.call("lock", "locks", key, 0)) for key, holder in enumerate(holders)]
    other = Client(cluster)
    first.kill()
    for holder in holders[:12]:
        holder.kill()
    for key in range(12):
        assert int(other.call("lock", "locks", key, 30_000)) > tokens[key]
    for key in range(12, 16):
        assert other.call("lock", "locks", key, 0) is None
        holders[key].call("release")


@pytest.mark.parametrize("upset", ["restart", "failover", "rebalance"])
def test_an_entry_expires_on_time_and_once_through_an_upset(cluster, upset):
    first, *_ = cluster.grow(2)
    cluster.create("offers")
    mirror = Mirror(cluster, "offers")
    cluster.put("offers", range(50), "--ttl", "6s")
    due = time.monotonic() + 6
    cluster.put("offers", [-1], "--ttl", "2s")
    wait_for(lambda: mirror.events("expire"))
    if upset != "rebalance":
        first.kill()
    if upset == "restart":
        first.start()
    if upset == "rebalance":
        cluster.add()

    def is_empty():
        asked = time.monotonic()
        left = cluster.contents("offers")
        assert asked < due or not left
        return not left

    wait_for(is_empty)
    assert time.monotonic() > due - 2
    mirror.check()
    assert sorted(event["key"][0] for event in mirror.events("expire")) == list(range(-1, 50))


def test_a_delayed_listener_sees_each_put_once_across_a_failover(relayed):
    first, *_ = relayed.grow(3)
    relayed.create("orders")
    mirror = Mirror(relayed, "orders")
    relayed.network.split(mirror)
    relayed.put("orders", range(1000))
    first.kill()
    assert not mirror.events("put")
    relayed.network.heal()
    mirror.check()
    assert sorted(event["key"][0] for event in mirror.events("put")) == list(range(1000))
    assert not mirror.events("reset")


def test_a_listener_that_is_cut_off_for_too_long_is_told_and_starts_again(relayed):
    relayed.grow(2)
    relayed.fill("orders", 200, "--volatile")
    mirror = Mirror(relayed, "orders")
    relayed.network.split(mirror)
    relayed.put("orders", range(100, 300), note="new")
    # More than the 64 MiB of history that a member keeps.
    big = to_lines([{"k": 0, "note": "x" * (1 << 20)}])
    relayed.run("put", "orders", stdin=big * 70)
    relayed.run("take", "orders", "k % 3 = 0", "--all")
    wait_for(lambda: mirror.events("stale"))
    relayed.network.heal()
    wait_for(lambda: len(mirror.events("synced")) > 1)
    notices = [event["event"] for event in mirror.events("stale", "reset", "synced")]
    assert notices[:2] == ["synced", "stale"]
    assert notices[-2:] == ["reset", "synced"]
    mirror.check()
