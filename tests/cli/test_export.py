"""What `export` writes is safe in a spreadsheet, and imports back unchanged."""

import csv
import io
import random

import pytest
from program import ALL_TYPES, unordered

AWKWARD_TEXTS = [
    *("", " ", " a ", "NA", "NULL", "\\N", "007", "1,5", "a;b;c", "a\tb", '"', 'a"b', "a\r\nb"),
    *("=1+1", "+1", "-1", "@a", "\t=1", "\r", "'", "''", "'a", "'=1", "'NULL", "\ufeffa", "\0"),
    *("Total", "t", "sep=;", '{"a":1}', "東京"),
]
VALUES = {
    "b": [True, False],
    "i": [0, -1, 2**63 - 1, -(2**63)],
    "d": [1.234, -0.0, 3.0, 1e300, 5e-324, 2.0**60, float("inf"), float("-inf")],
    "t": AWKWARD_TEXTS,
    "x": ["", "+/8=", "NULL", "1234"],
    "day": ["0001-01-01", "2024-02-29", "9999-12-31"],
    "at": ["1969-12-31T23:59:59.999999Z", "2024-01-01T00:00:00Z"],
    "j": [{"a": [1, "x,y"]}, "NA", "", -1, [], False],
}


def assert_round_trip(server, tmp_path, fields, tuples, form):
    # Python spells infinity in a way that isn't JSON.
    lines = "\n".join(unordered(tuples)).replace("Infinity", "1e999")
    for space in ("original", "copy"):
        server.run("create", space, fields)
    server.run("put", "original", stdin=lines)
    path = tmp_path / "exported"
    path.write_bytes(server.run("export", "original", "--format", form).encode())
    server.run("import", "copy", str(path))
    assert unordered(server.rows("query", "copy")) == unordered(tuples), path.read_text()


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl"])
def test_all_types_import_back_unchanged(grid, tmp_path, form):
    seed = 7
    print("seed", seed)
    chance = random.Random(seed)
    tuples = [
        {name: chance.choice([*values, None]) for name, values in VALUES.items()}
        for _ in range(500)
    ]
    assert_round_trip(grid, tmp_path, ALL_TYPES, [*tuples, dict.fromkeys(VALUES)], form)


@pytest.mark.parametrize("form", ["csv", "tsv"])
@pytest.mark.parametrize("field", ALL_TYPES.split(", "))
def test_one_column_imports_back_unchanged(server, tmp_path, field, form):
    name = field.split()[0]
    tuples = [{name: value} for value in [None, *VALUES[name], None]]
    assert_round_trip(server, tmp_path, field, tuples, form)


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize(
    ("fields", "tuples"),
    [
        ("a TEXT", []),
        ("a TEXT, b TEXT", [{"a": "", "b": ""}, {"a": None, "b": None}, {"a": "b", "b": "a"}]),
        ("a TEXT, b TEXT", [{"a": "a", "b": "b"}, {"a": "x", "b": "y\nz\tw"}]),
        ("a DOUBLE, b TEXT", [{"a": a, "b": "y\r\nz\tw"} for a in (1.234, None)]),
        ("a TEXT, b INTEGER", [{"a": ",y\n", "b": b} for b in (1, None)]),
        ("a DOUBLE, b DOUBLE", [{"a": -999.125, "b": 1.234}]),
        ("a TEXT, b DOUBLE", [{"a": "Total", "b": 1.234}]),
        ('"{""a" TEXT, "=b" TEXT, " 1;" TEXT', [{'{"a': "x", "=b": "y", " 1;": "z"}]),
    ],
)
def test_awkward_spaces_import_back_unchanged(server, tmp_path, fields, tuples, form):
    assert_round_trip(server, tmp_path, fields, tuples, form)


def test_no_text_starts_like_a_formula(server):
    server.fill("s", '"=t" TEXT, n INTEGER', ({"=t": text, "n": -1} for text in AWKWARD_TEXTS))
    exported = server.run("export", "s", "--format", "csv").replace("\0", "")
    rows = list(csv.reader(io.StringIO(exported, newline="")))
    assert len(rows) == len(AWKWARD_TEXTS) + 1
    assert not [row for row in rows if row[0].startswith(tuple("=+-@\t\r"))]
    assert ["'=1+1", "-1"] in rows


def test_export_takes_a_filter_and_an_order(grid):
    grid.fill_numbers(5)
    exported = grid.run("export", "numbers", "n > 2", "--order-by", "n DESC", "--format", "csv")
    assert exported == "n\n4\n3\n"
