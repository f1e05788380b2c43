import json
import math
import pickle
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import pytest
import tuplegrid
from expectations import refused
from tuplegrid import Json

FIELDS = "b BOOLEAN, i INTEGER, d DOUBLE, t TEXT, x BLOB, day DATE, at TIMESTAMP, j JSON"
EMPTY = dict.fromkeys(["b", "i", "d", "t", "x", "day", "at", "j"])


@pytest.fixture
def things():
    return tuplegrid.in_memory().create("things", FIELDS)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("b", False),
        ("i", -(2**63)),
        ("i", 2**63 - 1),
        ("i", -1),
        ("d", -math.inf),
        ("t", ""),
        ("t", "naïve\0 🐍"),
        ("x", bytes(range(256))),
        ("day", date.min),
        ("day", date.max),
        ("at", datetime.min.replace(tzinfo=UTC)),
        ("at", datetime.max.replace(tzinfo=UTC)),
        ("at", datetime(1969, 12, 31, 23, 59, 59, 999999, UTC)),
        ("j", {"tags": ["é", 1, None]}),
        ("j", []),
        ("j", Json('"123"')),
        ("j", Json("null")),
        pytest.param("j", json.loads("[" * 1023 + "]" * 1023), id="the deepest JSON"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_value_comes_back_as_it_went(things, field, value):
    stored = things.get(things.add({field: value})).tuple
    assert stored == EMPTY | {field: value}
    assert type(stored[field]) is type(value)


def test_kindred_values_are_converted(things):
    class Seven:
        def __index__(self):
            return 7

    noon_in_oslo = datetime(2024, 2, 29, 12, tzinfo=timezone(timedelta(hours=1)))
    key = things.add({"i": Seven(), "d": 3, "x": memoryview(b"abcd")[::2], "at": noon_in_oslo})
    entry = things.get(key)
    assert (entry["i"], entry["d"], entry["x"]) == (7, 3.0, b"ac")
    assert entry["at"].isoformat() == "2024-02-29T11:00:00+00:00"


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("i", 2**63, "64 bits"),
        ("i", True, "INTEGER"),
        ("d", math.nan, "NaN"),
        ("d", Decimal(1), "Decimal"),
        ("t", "\ud800", "surrogates"),
        ("t", b"bytes", "TEXT"),
        ("at", datetime(2024, 1, 1), "time zone"),
        ("j", {"a": {1, 2}}, "set"),
        ("j", [math.nan], "Out of range"),
    ],
    ids=ascii,
)
def test_a_bad_value_is_refused_with_its_field_and_cause(things, field, value, cause):
    with refused("invalid_tuple", f"field {field}.*{cause}"):
        things.put({field: value})
    assert things.count() == 0


def test_parameters_are_values_and_never_sql(things):
    things.put({"t": "x' OR 'a' = 'a", "day": date(2024, 2, 29)})
    things.put({"t": "other"})
    assert things.count("t = ? AND day < ?", "x' OR 'a' = 'a", date(2025, 1, 1)) == 1
    with refused("invalid_filter", "parameter.*object"):
        things.count("t = ?", object())


@pytest.mark.parametrize(
    ("call", "saying"),
    [
        (lambda things: things.put([1]), "dict, not as list"),
        (lambda things: things.put({1: 1}), "name is a str"),
        (lambda things: things.put({}, tll=1), "no option tll; there are: ttl"),
        (lambda things: things.put({}, ttl="5s"), "number of seconds"),
        (lambda things: things.get(1, timeout=math.nan), "number of seconds"),
        (lambda things: things.query(limit=-1), "limit can't be -1"),
        (lambda things: things.listen("i > 1", print), "callback="),
        (lambda things: things.listen(callback=3), "function"),
        (lambda things: things.compare_and_put(-1, {}), "version"),
    ],
)
def test_a_misuse_is_a_type_error_that_says_what_is_wanted(things, call, saying):
    with pytest.raises(TypeError, match=saying):
        call(things)


def test_entries_and_errors_can_go_to_another_process(things):
    entry = things.get(things.add({"i": 1}))
    assert pickle.loads(pickle.dumps(entry)) == entry
    error = pickle.loads(pickle.dumps(tuplegrid.Error("full", "no room")))
    assert (error.code, str(error)) == ("full", "no room")
