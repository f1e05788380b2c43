"""A costly filter gives the same answers as a cheap one, at the expense of its reader alone."""

import random
import threading

import pytest
from program import PATIENCE
from refusal import refused

FIELDS = "id INTEGER PRIMARY KEY, level INTEGER, body TEXT"
# `level < 5` where there is no body, and too costly to be judged during a write where there is.
COSTLY = " AND ".join(["level + 0 < 5"] + [f"UPPER(body) <> '{n}'" for n in range(20)])
TOO_COSTLY = "body REGEXP '[ab]{900}c'"
BODY = "a" * 2000
SEED = 8


@pytest.fixture(params=["1", "3"], ids=["one-shard", "three-shards"])
def notes(serve, request):
    return serve("--memory", "--threads", request.param).connect().create("notes", FIELDS)


def write_at_random(notes, model, generator, count):
    batch = notes.batch()
    for _ in range(count):
        key, level = generator.randrange(300), generator.randrange(10)
        if generator.random() < 0.2:
            batch.take(key)
            model.pop(key, None)
        else:
            batch.put({"id": key, "level": level, "body": generator.choice(["", BODY])})
            model[key] = level
    batch.run()
    return {key: level for key, level in model.items() if level < 5}


def test_a_filter_that_is_too_costly_fails_its_readers_and_not_the_writer(notes):
    events, queue = notes.event_browser(TOO_COSTLY), notes.take_browser(TOO_COSTLY)
    assert events.next().kind == "synced"
    notes.put({"id": 1, "body": "a" * 1000 + "c"})
    assert events.next().kind == "put"
    notes.put({"id": 2, "body": "a" * 100_000})
    assert notes.take(1)
    for read in lambda: list(events), queue.next, lambda: notes.count(TOO_COSTLY):
        with refused("filter_failed", "too costly"):
            read()
    assert notes.count() == 1


@pytest.mark.parametrize("conflate", [False, True])
def test_a_listener_gets_every_change_in_order(notes, conflate):
    generator, model, seen, versions = random.Random(SEED), {}, {}, {}
    write_at_random(notes, model, generator, 500)
    events = notes.event_browser(COSTLY, conflate=conflate, timeout=PATIENCE)
    for _ in range(3):
        expected = write_at_random(notes, model, generator, 500)
        while seen != expected:
            event = events.next()
            if event.kind == "synced":
                continue
            key = event.tuple["id"]
            assert event.version > versions.get(key, 0)
            versions[key] = event.version
            if event.kind in ("initial", "put"):
                assert (event.old and event.old["level"]) == seen.get(key)
                seen[key] = event.tuple["level"]
            else:
                del seen[key]


@pytest.mark.parametrize("kind", ["take_browser", "lock_browser", "get_browser"])
def test_a_browser_that_does_not_wait_sees_every_earlier_write(notes, kind):
    browser = getattr(notes, kind)(COSTLY, order_by="level, id", timeout=0)
    assert browser.next() is None
    expected = write_at_random(notes, {}, random.Random(SEED), 1000)
    entries = list(browser)
    assert [(entry["level"], entry["id"]) for entry in entries] == sorted(
        (level, key) for key, level in expected.items()
    )


def test_a_waiting_browser_is_woken(notes):
    queue = notes.take_browser(COSTLY, timeout=PATIENCE)
    taken = []
    taker = threading.Thread(target=lambda: taken.extend(queue.next()["id"] for _ in range(20)))
    taker.start()
    for key in range(40):
        notes.put({"id": key, "level": key % 10, "body": BODY})
    taker.join()
    assert sorted(taken) == [key for key in range(40) if key % 10 < 5]


def test_a_query_shows_one_instant_though_its_entries_change(grid):
    notes = grid.create("notes", FIELDS)

    def write(shift):
        batch = notes.batch()
        for key in range(1000):
            batch.put({"id": key, "level": (key + shift) % 10, "body": BODY})
        batch.run()

    write(0)
    cursor = notes.query(COSTLY)
    entries = [cursor.next()]
    write(3)
    entries += cursor
    assert sorted((entry["id"], entry["level"]) for entry in entries) == [
        (key, key % 10) for key in range(1000) if key % 10 < 5
    ]
