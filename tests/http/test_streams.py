"""Listeners as Server-Sent Events."""

import itertools
import socket

from program import wait_until


def test_a_stream_gives_initial_values_and_then_changes(web, numbers):
    stream = web.stream(numbers, filter="n > ? AND note IS NULL", parameters="[2]")
    assert stream.take(2) == [("initial", 3), ("synced",)]
    web.ok("PUT", f"{numbers}/entries/3", {"note": "two\n\nlines"})
    event = stream.next()
    assert (event["event"], event["old"]["note"]) == ("leave", None)
    assert event["tuple"]["note"] == "two\n\nlines"
    web.ok("DELETE", numbers)
    assert stream.next()["error"]["code"] == "no_such_space"
    assert list(stream) == []


def test_a_stream_resumes_after_any_event_with_no_gap_and_no_duplicate(web, numbers):
    first = web.stream(numbers)
    seen, ids = zip(*((first.take(1)[0], first.last_id) for _ in range(4)), strict=True)
    first.close()
    web.ok("PUT", f"{numbers}/entries/4", {})
    for at, last_id in enumerate(ids):
        # Each takes over from the one before, which is still connected.
        rest = [*seen[at + 1 :], ("put", 4)]
        assert web.stream(numbers, after=last_id).take(len(rest)) == rest


def test_a_stream_that_cannot_be_resumed_starts_over_with_reset(web, numbers):
    afresh = [("reset",), ("initial", 1), ("synced",)]
    other = web.stream(numbers, filter="n = 2")
    other.take(2)
    for last_id in ("nonsense", other.last_id):
        assert web.stream(numbers, after=last_id, filter="n = 1").take(3) == afresh
    assert web.stream(numbers, after=other.last_id + "0", filter="n = 2").take(1) == [("reset",)]


def test_a_stream_is_forgotten_once_its_client_has_stayed_away(web, numbers):
    stream = web.stream(numbers, scope="new", resume_ms=1)
    assert stream.take(1) == [("synced",)]
    stream.close()
    wait_until(lambda: web.metrics()["http_event_streams"] == 0)
    again = web.stream(numbers, after=stream.last_id, scope="new", resume_ms=1)
    assert again.take(2) == [("reset",), ("synced",)]


def test_a_snapshot_ends_and_tells_a_browser_not_to_come_back(web, numbers):
    stream = web.stream(numbers, scope="snapshot")
    assert [event["event"] for event in stream] == ["initial"] * 3 + ["synced"]
    assert web.stream(numbers, after=stream.last_id, scope="snapshot").response.status == 204


def test_a_slow_client_holds_up_nobody_and_misses_nothing(web, numbers):
    stream = web.stream(numbers, scope="new")
    stream.connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 18)
    rows = [{"n": n, "note": "x" * 10_000} for n in range(10, 2010)]
    web.ok("POST", f"{numbers}/entries", rows)
    assert web.metrics()["listener_backlog_bytes"] > 0
    stream.take(100)
    stream.close()
    rest = itertools.islice(web.stream(numbers, after=stream.last_id, scope="new"), 1901)
    assert len({event["key"][0] for event in rest}) == 1901
    assert web.metrics()["listener_backlog_bytes"] == 0


def test_many_streams_each_get_their_own_events(web, numbers):
    streams = {n: web.stream(numbers, filter=f"n = {n}") for n in range(10, 310)}
    web.ok("POST", f"{numbers}/entries", [{"n": n} for n in streams])
    for n, stream in streams.items():
        assert stream.take(2) == [("synced",), ("put", n)]
