"""What people see on a terminal."""

import re

import pytest


def screen(server, *args, **options):
    return server.on_terminal(*args, **options).output.rest().splitlines()


def test_a_table_aligns_wide_and_combining_characters(server):
    rows = [{"name": "東京", "n": 1}, {"name": "Zoe\u0308", "n": 200}, {"name": "Oslo S"}]
    server.fill("s", "name TEXT, n INTEGER", rows)
    assert screen(server, "query", "s", "--order-by", "n") == [
        "name       n",
        "──────  ────",
        "Oslo S  NULL",
        "東京       1",
        "Zoe\u0308      200",
    ]


@pytest.mark.parametrize("form", ["table", "jsonl", "csv"])
def test_text_cannot_drive_the_terminal(server, form):
    server.fill("s", "t TEXT", [{"t": "a\x1b[2J\x9b\x07\nb"}])
    last = screen(server, "query", "s", "--format", form)[-1]
    assert last.isprintable()
    assert "[2J" in last
    assert "\\nb" in last


def test_a_message_cannot_drive_the_terminal(server):
    assert "\x1b" not in server.refusal("query", "\x1b[2J")


def test_long_text_wraps_within_its_column(server):
    server.fill("s", "t TEXT, n INTEGER", [{"t": "one two three four", "n": 1}])
    assert screen(server, "query", "s", columns=13)[2:] == ["one two     1", "three four"]


def test_a_row_too_wide_for_a_table_becomes_a_block(server):
    server.fill("s", "start DATE, until DATE", [{"start": "2024-01-01"}])
    assert screen(server, "query", "s", columns=20) == ["start  2024-01-01", "until  NULL", ""]


def test_watch_shows_a_row_for_each_event_and_follows_a_new_field(server):
    server.fill_numbers(1)
    watch = server.on_terminal("watch", "numbers", "--format", "table")
    shown = watch.output.through("synced").splitlines()
    assert [shown[0].split(), shown[2].split()] == [["event", "n"], ["initial", "0"]]
    server.run("alter", "numbers", "--add", "note TEXT")
    server.run("put", "numbers", '{"n": 1, "note": "new"}')
    shown = watch.output.through("new").splitlines()
    assert [shown[-3].split(), shown[-1].split()] == [["event", "n", "note"], ["put", "1", "new"]]


def picture_with(watch, text):
    """The lines of the live table's next picture that holds the text."""
    while text not in (picture := watch.output.through("\x1b[J")):
        pass
    return [line.rstrip() for line in re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", picture).splitlines()]


def test_watch_keeps_the_result_as_a_live_table(server):
    server.fill("s", "n INTEGER PRIMARY KEY, t TEXT", [{"n": n, "t": "a"} for n in (10, 9, 1)])
    watch = server.on_terminal("watch", "s", "n > 1", columns=21)
    assert picture_with(watch, "live") == [
        "s where n > 1",
        "2 rows · live",
        " n  t",
        " 9  a",
        "10  a",
    ]
    server.run("take", "s", "n = 9")
    server.run("alter", "s", "--add", "u TEXT")
    server.run("put", "s", '{"n": 2, "t": "\\u001b[2J and much more", "u": "new"}')
    assert picture_with(watch, "new")[3:] == [" 2  \\x1b[2J a…  new", "10  a           NULL"]
    server.kill()
    picture_with(watch, "stale")


def test_a_live_table_that_does_not_fit_shows_the_latest_changes(server):
    server.fill_numbers(500)
    watch = server.on_terminal("watch", "numbers")
    assert picture_with(watch, "live")[1] == "500 rows, the 20 latest shown · live"
    server.run("put", "numbers", '{"n": 777}')
    assert picture_with(watch, "501 rows")[-1] == "777"


def test_import_shows_progress_only_on_a_terminal(server, tmp_path):
    path = tmp_path / "numbers.csv"
    path.write_text("n\n" + "".join(f"{n}\n" for n in range(50_000)))
    shown = server.on_terminal("import", "s", str(path)).output.rest()
    assert "Checking" in shown
    assert "100% ██" in shown
    assert shown.endswith("\r\x1b[KImported 50,000 rows into s.\r\n")
    assert server.attempt("import", "s", str(path)).stderr == "Imported 50,000 rows into s.\n"
