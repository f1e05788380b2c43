"""Each limit on what is stored or asked, just below and just above."""

import pytest
from program import PATIENCE
from refusal import refused

KIB, MIB = 1 << 10, 1 << 20
BLOBS = "id INTEGER PRIMARY KEY, body BLOB"
# What a tuple of BLOBS takes besides its body, once that is past 64 KiB.
OVERHEAD = 15


def series(pattern, separator, count):
    return separator.join(pattern.format(n) for n in range(count))


@pytest.mark.parametrize(("flags", "limit"), [((), 64), (("--max-tuple", "1MiB"), 1)])
def test_a_tuple_may_have_the_limit_and_no_byte_more(serve, flags, limit):
    blobs = serve("--memory", "--threads", "1", *flags).connect().create("blobs", BLOBS)
    body = b"x" * (limit * MIB - OVERHEAD)
    blobs.put({"id": 1, "body": body})
    with refused("too_large", f"past the limit of {limit} MiB"):
        blobs.put({"id": 1, "body": body + b"x"})
    assert len(blobs.get(1)["body"]) == len(body)


def test_an_update_cannot_grow_a_tuple_past_the_limit(serve):
    grid = serve("--memory", "--max-tuple", "1MiB").connect()
    pairs = grid.create("pairs", "id INTEGER PRIMARY KEY, a BLOB, b BLOB")
    pairs.put({"id": 1, "a": bytes(600 * KIB)})
    pairs.update(1, set={"b": bytes(400 * KIB)})
    with refused("too_large", "past the limit of 1 MiB"):
        pairs.update(1, set={"b": bytes(500 * KIB)})
    assert len(pairs.get(1)["b"]) == 400 * KIB


def test_the_tuple_limit_can_be_set_up_to_512_mib(serve):
    server = serve("--memory", "--max-tuple", "512MiB")
    assert "512 MiB" in server.refusal(
        "serve", "--memory", "--listen", "127.0.0.1:0", "--http", "off", "--max-tuple", "513MiB"
    )


def test_a_transaction_may_carry_128_mib(grid):
    blobs = grid.create("blobs", BLOBS)

    def commit(mebibytes):
        with grid.transaction() as transaction:
            for key in range(mebibytes):
                transaction.put(blobs, {"id": key, "body": bytes(MIB)})

    with refused("too_large", "past 128 MiB"):
        commit(128)
    assert blobs.count() == 0
    commit(127)
    assert blobs.count() == 127


def test_a_batch_that_writes_gets_256_mib_of_results(grid):
    blobs = grid.create("blobs", BLOBS)
    blobs.put({"id": 1, "body": bytes(16 * MIB)})
    batch = blobs.batch()
    for _ in range(1000):
        batch.get(1)
    results = batch.take(1).run()
    assert [result.error and result.error.code for result in results] == (
        [None] * 16 + ["too_large"] * 985
    )
    assert blobs.count() == 1


def test_a_batch_of_large_gets_comes_whole_and_in_order(serve):
    blobs = serve("--memory", "--threads", "2").connect().create("blobs", BLOBS)
    for key in range(0, 20, 2):
        blobs.put({"id": key, "body": bytes([key]) * MIB})
    keys = [n % 20 for n in range(80)]
    batch = blobs.batch()
    for key in keys:
        batch.get(key)
    found = [(result.error, result.entry and result.entry["body"][-1]) for result in batch.run()]
    assert found == [(None, None if key % 2 else key) for key in keys]


def test_a_full_member_refuses_writes_and_serves_the_rest(serve):
    blobs = (
        serve("--memory", "--threads", "1", "--max-memory", "32MiB").connect().create("b", BLOBS)
    )
    for key in range(3):
        blobs.put({"id": key, "body": bytes(10 * MIB)})
    with refused("full", "memory"):
        blobs.put({"id": 3, "body": bytes(10 * MIB)})
    assert blobs.take(0)
    blobs.put({"id": 3, "body": bytes(10 * MIB)})


def indexes(count):
    return {"fields": series("f{} INTEGER", ",", 65), "indexes": [f"f{n}" for n in range(count)]}


DEFINITIONS = {
    "fields": (1000, "too_large", lambda n: {"fields": series("f{} INTEGER", ",", n)}),
    "declaration": (MIB, "too_large", lambda n: {"fields": "f INTEGER".ljust(n)}),
    "indexes": (64, "invalid_definition", indexes),
    "space-name": (128, "invalid_definition", lambda n: {"name": "s" * n}),
    "field-name": (128, "invalid_definition", lambda n: {"fields": "f" * n + " INTEGER"}),
    "label-name": (128, "invalid_definition", lambda n: {"labels": {"l" * n: ""}}),
}


@pytest.mark.parametrize(("limit", "code", "make"), DEFINITIONS.values(), ids=DEFINITIONS)
def test_a_definition_may_reach_each_limit(grid, limit, code, make):
    plain = {"name": "space", "fields": "f INTEGER"}
    with refused(code, f"{limit}|1 MiB"):
        grid.create(**plain | make(limit + 1))
    assert grid.spaces() == []
    assert grid.create(**plain | make(limit)).count() == 0


def row_comparison(count):
    row = ",".join(["x"] * count)
    return f"({row}) = ({row})"


FILTERS = {
    "text": (256 * KIB, "256 KiB", lambda n: "x = 1".ljust(n)),
    "computed": (256 * KIB, "256 KiB", lambda n: ("x" + "+0" * 131_000 + " = 1").ljust(n)),
    "in-list": (10_000, "limit of 10000", lambda n: f"x IN ({series('{}', ',', n)})"),
    "brackets": (64, "limit of 64", lambda n: "(" * n + "x = 1" + ")" * n),
    "case": (64, "limit of 64", lambda n: "CASE WHEN " * n + "x = 1" + " THEN TRUE END" * n),
    "row": (1000, "limit of 1000", row_comparison),
}


@pytest.mark.parametrize(("limit", "words", "make"), FILTERS.values(), ids=FILTERS)
def test_a_filter_may_reach_each_limit(grid, limit, words, make):
    numbers = grid.create("numbers", "x INTEGER")
    numbers.batch().put({"x": 1}).put({"x": None}).run()
    for reader in numbers.count, numbers.take_browser, numbers.event_browser:
        with refused("too_large", words):
            reader(make(limit + 1))
    assert numbers.count(make(limit)) == 1


def test_a_filter_and_its_parameters_may_take_64_mib(grid):
    blobs = grid.create("blobs", BLOBS)
    assert blobs.count("body = ?", bytes(64 * MIB - KIB)) == 0
    with refused("too_large", "past 64 MiB"):
        blobs.count("body = ?", bytes(64 * MIB))


def test_a_regexp_may_have_32_kib(grid):
    texts = grid.create("texts", "body TEXT")
    assert texts.count("body REGEXP ?", "a" * 32 * KIB) == 0
    with refused("invalid_filter", "limit of 32768"):
        texts.count("body REGEXP ?", "a" * (32 * KIB + 1))


def test_json_may_nest_1023_levels(grid):
    documents = grid.create("documents", "doc JSON")
    documents.put({"doc": "[" * 1023 + "1" + "]" * 1023})
    with refused("invalid_tuple", "1,023 levels"):
        documents.put({"doc": "[" * 1024 + "1" + "]" * 1024})
    assert documents.count("doc -> 0 IS NOT NULL") == 1


def test_an_order_may_have_1_mib_of_text(grid):
    numbers = grid.create("numbers", "x INTEGER")
    numbers.put({"x": 1})
    for reader in numbers.query, numbers.take_browser:
        assert reader(order_by="x".ljust(MIB)).next()["x"] == 1
        with refused("too_large", "limit of 1 MiB"):
            reader(order_by="x".ljust(MIB + 1))


def test_a_reason_is_cut_at_8_kib(grid):
    jobs = grid.create("jobs", "n INTEGER PRIMARY KEY", max_deliveries=1, dead_letter="dead")
    for kept, rest in (8 * KIB, ""), (8 * KIB, "x"), (8 * KIB - 1, "é"):
        jobs.put({"n": 1})
        jobs.lock_browser().next().fail("x" * kept + rest)
        assert grid.space("dead").take_any(timeout=PATIENCE)["_reason"] == "x" * kept


def test_trim_may_remove_64_characters(grid):
    texts = grid.create("texts", "body TEXT")
    texts.put({"body": "éaé"})
    assert texts.count("TRIM(? FROM body) = 'a'", "é" * 64) == 1
    with refused("filter_failed", "at most 64 characters"):
        texts.count("TRIM(? FROM body) = 'a'", "é" * 65)


def test_a_computed_regexp_may_have_32_kib(grid):
    texts = grid.create("texts", "id INTEGER PRIMARY KEY, body TEXT")
    texts.put({"id": 1, "body": "a" * 32 * KIB})
    assert texts.count("'b' REGEXP body") == 0
    texts.put({"id": 1, "body": "a" * (32 * KIB + 1)})
    with refused("filter_failed", "limit of 32768"):
        texts.count("'b' REGEXP body")


def test_a_filter_may_take_its_steps_on_an_entry(grid):
    def lengths(count):
        return " + ".join(["CHAR_LENGTH(body)"] * count) + " > 0"

    texts = grid.create("texts", "body TEXT")
    texts.put({"body": "a" * MIB})
    # Each term takes a step a byte, and an eighth to read the field.
    most = int((64_000_000 + 16 * MIB) / (MIB * 9 / 8))
    assert texts.count(lengths(most)) == 1
    with refused("filter_failed", "too costly"):
        texts.count(lengths(most + 1))
