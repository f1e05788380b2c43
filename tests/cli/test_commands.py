"""Defining spaces, and putting, reading, taking and watching their entries."""

import os
import signal

import pytest
from program import ALL_TYPES, PATIENCE, Server, from_lines, to_lines, wait_until


def numbers(tuples):
    return [item["n"] for item in tuples]


def test_spaces_shows_what_was_created_altered_and_dropped(grid):
    flags = ["--index", "a,b", "--index", "b", "--hash-index", "a", "--label", "team=x"]
    for _ in range(2):
        grid.run("create", "s", "a INTEGER PRIMARY KEY, b TEXT", *flags)
    grid.run("create", "other", "a INTEGER", "--volatile")
    grid.run("put", "s", '{"a": 1}')
    grid.run("alter", "s", "--add", '"due on" DATE', "--index", "due on", "--drop-index", "a,b")
    (listed,) = grid.rows("spaces", "--label", "team=x")
    assert (listed["entries"], listed["ready"], listed["locked"]) == (1, 1, 0)
    assert listed["fields"] == 'a INTEGER PRIMARY KEY, b TEXT, "due on" DATE'
    assert listed["options"] == '--index b --hash-index a --index "due on" --label team=x'
    assert grid.rows("get", "s", "1") == [{"a": 1, "b": None, "due on": None}]
    grid.run("drop", "s")
    assert [space["name"] for space in grid.rows("spaces")] == ["other"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["create", "numbers", "n TEXT"], "TEXT"),
        (["create", "new", "n DECIMAL"], "DECIMAL"),
        (["create", "new", "n INTEGER", "--index", "m"], "no field m"),
        (["alter", "numbers", "--add", "m TEXT NOT NULL"], "NULL"),
        (["create", "new", "n INTEGER", "--serial-by", "m"], "no field m"),
        (["create", "new", "n INTEGER", "--max-deliveries", "3"], "dead"),
        (["redrive", "numbers"], "dead"),
        (["drop", "missing"], "missing"),
        (["query", "missing"], "missing"),
        (["put", "numbers", '{"n": "one"}'], "n is INTEGER"),
        (["put", "numbers", '{"n": 9, "m": 1}'], "no field m"),
        (["put", "numbers", "{}"], "n "),
        (["put", "numbers", "{"], "not valid JSON"),
        (["get", "numbers", "one"], "n is INTEGER"),
        (["get", "numbers", "1", "2"], "takes 1 value"),
        (["query", "numbers", "m > 1", "--format", "csv"], "no field m"),
        (["query", "numbers", "--order-by", "m"], "no field m"),
        (["take", "numbers", "n < 'abc'", "--all"], "abc"),
        (["watch", "numbers", "m > 1"], "no field m"),
    ],
)
def test_bad_input_names_the_cause_and_changes_nothing(server, args, cause):
    server.fill_numbers(3)
    before = server.run("spaces")
    assert cause in server.refusal(*args)
    assert server.run("spaces") == before


def test_every_type_comes_back_as_it_was_put(grid):
    given = {"b": True, "i": -(2**63), "d": 2.0, "t": "Zoë\n", "x": "AP8=", "day": "2024-02-29"}
    given |= {"at": "2024-02-29T12:00:00.000001Z", "j": {"a": [1, None]}}
    grid.fill("s", ALL_TYPES, [given])
    assert grid.rows("query", "s") == [given]


def test_get_takes_a_word_for_each_key_field(grid):
    entries = [{"a": text, "n": -1} for text in ("[x,y]", "", "-h", "query")]
    grid.fill("s", "a TEXT, n INTEGER, PRIMARY KEY (a, n)", entries)
    for entry in entries:
        assert grid.rows("get", "s", "--", entry["a"], "-1") == [entry]
    missing = grid.attempt("get", "s", "x", "-1")
    assert (missing.returncode, missing.stdout) == (1, "")


def test_get_finds_a_bag_entry_by_the_key_that_watch_shows(grid):
    grid.fill("bag", "n INTEGER", [{"n": 7}])
    (key,) = grid.rows("watch", "bag", "--scope", "snapshot")[0]["key"]
    assert grid.rows("get", "bag", str(key)) == [{"n": 7}]


def test_query_filters_orders_limits_counts_and_explains(grid):
    grid.fill_numbers(10_000)
    assert sorted(numbers(grid.rows("query", "numbers"))) == list(range(10_000))
    top = grid.rows("query", "numbers", "-n > -5", "--order-by", "n DESC", "--limit", "2")
    assert numbers(top) == [4, 3]
    assert grid.run("query", "numbers", "- n > -5", "--count") == "5\n"
    assert grid.run("query", "numbers", "n < 0") == ""
    assert "n" in grid.run("query", "numbers", "n = 1", "--explain")


def test_put_stops_at_a_bad_line_and_names_it(grid):
    grid.run("create", "numbers", "n INTEGER PRIMARY KEY")
    lines = '\ufeff{"n": 1}\r\n\r\n{"n": 2}\r\n{"n": null}\r\n{"n": 3}\r\n'
    message = grid.refusal("put", "numbers", stdin=lines)
    assert "line 4" in message
    assert "2 tuples" in message
    assert sorted(numbers(grid.rows("query", "numbers"))) == [1, 2]


def test_put_keeps_the_order_of_writes_to_a_key(grid):
    grid.fill("s", "k INTEGER PRIMARY KEY, n INTEGER", ({"k": 1, "n": n} for n in range(20_000)))
    assert numbers(grid.rows("query", "s")) == [19_999]


def test_put_holds_back_no_line_while_it_waits_for_more(grid):
    grid.fill_numbers(0)
    put = grid.spawn("put", "numbers")
    put.stdin.write(b'{"n": 1}\n{"n"')
    assert grid.rows("get", "numbers", "1", "--timeout", "50s") == [{"n": 1}]
    put.stdin.write(b": 2}")
    put.stdin.close()
    assert put.wait(PATIENCE) == 0
    assert grid.count("numbers") == 2


def test_take_takes_just_as_many_as_asked(grid):
    grid.fill_numbers(5000)
    assert numbers(grid.rows("take", "numbers", "--order-by", "n DESC")) == [4999]
    assert len(grid.rows("take", "numbers", "--limit", "1234")) == 1234
    assert grid.count("numbers") == 3765
    assert len(grid.rows("take", "numbers", "--all")) == 3765
    nothing = grid.attempt("take", "numbers", "--timeout", "10ms")
    assert (nothing.returncode, nothing.stdout) == (1, "")


def test_takers_share_the_entries(grid):
    grid.fill_numbers(5000)
    takers = [grid.spawn("take", "numbers", "--all") for _ in range(3)]
    taken = [item for taker in takers for item in from_lines(taker.output.rest())]
    assert sorted(numbers(taken)) == list(range(5000))


def test_take_prints_each_entry_as_it_comes_and_ends_with_its_reader(grid):
    grid.fill_numbers(1)
    taker = grid.spawn("take", "numbers", "--all", "--timeout", "forever")
    assert taker.output.json() == {"n": 0}
    grid.run("put", "numbers", '{"n": 1}')
    assert taker.output.json() == {"n": 1}
    taker.stdout.close()
    assert taker.wait(PATIENCE) == 0


def test_take_into_a_closed_pipe_takes_nothing(grid):
    grid.fill_numbers(100)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        assert grid.attempt("take", "numbers", "--all", stdout=output).returncode == 1
    assert grid.count("numbers") == 100


def test_take_stops_at_a_failed_write_and_reports_what_it_took(grid):
    grid.fill_numbers(100)
    with open("/dev/full", "wb") as output:
        message = grid.refusal("take", "numbers", "--all", "--order-by", "n", stdout=output)
    assert "No space left" in message
    assert message.endswith('\n{"n":0}\n')
    assert grid.count("numbers") == 99


def test_an_interrupted_take_prints_all_that_it_took(grid):
    grid.fill_numbers(100_000)
    taker = grid.spawn("take", "numbers", "--all")
    taken = [taker.output.json()]
    taker.send_signal(signal.SIGINT)
    taken += from_lines(taker.output.rest())
    assert taker.wait(PATIENCE) == 0
    left = grid.rows("query", "numbers")
    assert left
    assert sorted(numbers(taken + left)) == list(range(100_000))


def test_query_ends_quietly_with_its_reader(server):
    server.fill_numbers(100_000)
    query = server.spawn("query", "numbers")
    query.output.json()
    query.stdout.close()
    assert (query.wait(PATIENCE), query.stderr.read()) == (0, b"")


def test_watch_prints_each_event_as_it_comes(grid):
    grid.fill("s", "k INTEGER PRIMARY KEY, n INTEGER", [{"k": 1, "n": 1}])
    watch = grid.spawn("watch", "s", "n < 5")
    assert watch.output.json()["event"] == "initial"
    assert watch.output.json() == {"event": "synced"}
    grid.run("put", "s", stdin=to_lines({"k": 1, "n": n} for n in (2, 9, 3)))
    grid.run("take", "s")
    events = [watch.output.json() for _ in range(4)]
    assert [event["event"] for event in events] == ["put", "leave", "put", "take"]
    assert list(events[0]) == ["event", "key", "version", "tuple", "old"]
    assert (events[0]["key"], events[0]["old"]) == ([1], {"k": 1, "n": 1})
    watch.send_signal(signal.SIGINT)
    assert watch.wait(PATIENCE) == 0


def test_watch_fails_when_its_space_goes(grid):
    grid.fill_numbers(1)
    watch = grid.spawn("watch", "numbers", "--scope", "new")
    assert watch.output.json() == {"event": "synced"}
    grid.run("drop", "numbers")
    assert watch.wait(PATIENCE) == 2
    assert b"dropped" in watch.stderr.read()


def test_watch_goes_stale_with_its_server_and_starts_again_with_it(tmp_path):
    with Server("--data", str(tmp_path)) as server:
        server.fill_numbers(1)
        watch, quitter = (server.spawn("watch", "numbers") for _ in range(2))
        for watcher in (watch, quitter):
            watcher.output.through('"synced"}\n')
        server.kill()
        assert watch.output.json() == quitter.output.json() == {"event": "stale"}
        quitter.terminate()
        assert quitter.wait(PATIENCE) == 0
        server.start()
        assert [watch.output.json()["event"] for _ in range(3)] == ["reset", "initial", "synced"]


def test_watch_shows_evictions_and_expiry(grid):
    grid.fill_numbers(1, "--capacity", "1", "--evict", "lru")
    watch = grid.spawn("watch", "numbers", "--scope", "new")
    assert watch.output.json() == {"event": "synced"}
    grid.run("put", "numbers", '{"n": 1}', "--ttl", "10ms")
    events = [watch.output.json() for _ in range(3)]
    seen = sorted((event["tuple"]["n"], event["event"]) for event in events)
    assert seen == [(0, "evict"), (1, "expire"), (1, "put")]


def test_spaces_shows_the_flags_that_make_the_same_space(grid):
    flags = "--ttl 90m --capacity 10 --evict lru --max-deliveries 3 --dead-letter dead"
    flags += " --back-off 1500ms --max-back-off 1d --serial-by a"
    grid.run("create", "s", "a INTEGER", *flags.replace("1500ms", "1.5s").split())
    assert grid.info("s")["options"] == flags
    grid.run("create", "s", "a INTEGER", *flags.split())
    assert "_reason" in grid.info("dead")["fields"]


def test_an_entry_lives_as_long_as_its_space_or_its_put_says(grid):
    grid.fill_numbers(0, "--ttl", "10ms")
    grid.run("put", "numbers", "--ttl", "forever", stdin='{"n": 1}')
    grid.run("put", "numbers", '{"n": 2}')
    wait_until(lambda: grid.rows("query", "numbers") == [{"n": 1}])


def test_a_delayed_entry_is_counted_and_taken_only_when_due(grid):
    grid.fill_numbers(0)
    grid.run("put", "numbers", "--delay", "1h", stdin='{"n": 1}')
    grid.run("put", "numbers", '{"n": 2}', "--at", "2999-01-01T00:00:00+01:00")
    grid.run("put", "numbers", '{"n": 3}', "--at", "2020-01-01T00:00:00Z")
    listed = grid.info("numbers")
    assert [listed[column] for column in ("entries", "ready", "delayed", "locked")] == [3, 1, 2, 0]
    assert "undeliverable" not in listed
    assert numbers(grid.rows("take", "numbers", "--all")) == [3]
    grid.run("put", "numbers", '{"n": 1}', "--delay", "10ms")
    assert numbers(grid.rows("take", "numbers", "--timeout", "50s")) == [1]


def test_a_full_space_refuses_puts(grid):
    grid.fill_numbers(2, "--capacity", "2")
    assert "capacity" in grid.refusal("put", "numbers", '{"n": 2}')


def test_a_csv_take_reports_an_entry_that_outgrew_its_header(server):
    server.fill_numbers(1)
    taker = server.spawn("take", "numbers", "--all", "--timeout", "forever", "--format", "csv")
    wait_until(lambda: server.count("numbers") == 0)
    server.run("alter", "numbers", "--add", "note TEXT")
    server.run("put", "numbers", '{"n": 1, "note": "kept"}')
    assert taker.wait(PATIENCE) == 2
    assert b'{"n":1,"note":"kept"}' in taker.stderr.read()
