"""Help, finding the server, and the demo."""

import re
import signal
import socket

import pytest
from program import PATIENCE, run

COMMANDS = [
    *("serve", "create", "alter", "drop", "spaces", "put", "get", "query", "take", "watch"),
    *("import", "export", "backup", "restore", "shutdown", "demo", "work", "redrive"),
    *("members", "status", "group", "cluster", "secure", "user"),
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_an_example(command):
    assert f"\n  {command} " in run("--help").stdout
    done = run(command, "--help")
    assert done.returncode == 0
    assert f"tuplegrid {command}" in done.stdout.partition("Example")[2]


def test_the_version_is_printed():
    assert re.fullmatch(r"tuplegrid \d+\.\d+\.\d+\n", run("--version").stdout)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "a command is needed"),
        (["qurey"], '"qurey" is not a command'),
        (["query"], "SPACE is required"),
        (["query", "s", "--colour"], "--colour"),
        (["query", "s", "n > 1", "extra"], "extra"),
        (["query", "s", "--limit", "-1"], "--limit takes a whole number"),
        (["query", "s", "--limit", "1", "--limit", "2"], "--limit"),
        (["query", "s", "--format", "xml"], "table, jsonl, csv or tsv"),
        (["take", "s", "--timeout", "5"], "500ms"),
        (["take", "s", "--timeout", "-5s"], "500ms"),
        (["take", "s", "--all", "--limit", "2"], "not both"),
        (["watch", "s", "--scope", "old"], "all, new or snapshot"),
        (["alter", "s"], "say what to change"),
        (["create", "s", "n INTEGER", "--label", "x"], "NAME=VALUE"),
        (["create", "s", "n INTEGER", "--index", "n,"], "not a list of field names"),
        (["create", "s", "n INTEGER", "--evict", "old"], "none or lru"),
        (["create", "s", "n INTEGER", "--max-deliveries", "4294967297"], "from 1 to"),
        (["create", "s", "n INTEGER", "--serial-by", "n,m"], "one field"),
        (["put", "s", "--at", "noon"], "--at takes a time"),
        (["put", "s", "--at", "2030-01-01", "--delay", "1s"], "not both"),
        (["work", "s", "cat"], "COMMAND is required, after --"),
        (["work", "s", "n", "> 1", "--", "cat"], "COMMAND is required, after --"),
        (["work", "s", "--jobs", "0", "--", "cat"], "from 1 to"),
        (["work", "s", "--", "no-such-program"], "no such program"),
        (["work", "missing", "--", "cat"], "missing"),
        (["serve", "--listen", "127.0.0.1:0", "--memory", "--max-memory", "lots"], "512MiB"),
        (["serve", "--listen", "127.0.0.1:0", "--memory", "--threads", "0"], "threads"),
        (["serve", "--listen", "127.0.0.1:0", "--memory", "--data", "x"], "not both"),
    ],
)
def test_a_bad_command_line_names_the_cause(server, args, cause):
    assert cause in server.refusal(*args)


def test_without_a_server_the_address_is_named_and_the_flag_beats_the_variable(server):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        assert address in server.refusal("spaces", "--server", address)
        assert address in server.refusal("--server", address, "spaces")
        assert server.run("spaces", "--server", f"{address},{server.address}") == ""


def test_the_demo_ends_by_itself_without_a_terminal():
    done = run("demo")
    assert done.returncode == 0, done.stderr
    placed = int(re.search(r"placed (\d+) orders", done.stdout)[1])
    shipped = re.findall(r"shipped  order (\d+)", done.stdout)
    assert sorted(map(int, shipped)) == list(range(1, placed + 1))
    assert "filter    leave" in done.stdout
    assert "import" in done.stdout


def test_the_demo_on_a_terminal_can_be_joined(server):
    demo = server.on_terminal("demo")
    demo.output.through("TUPLEGRID_SERVER=")
    address = demo.output.through("\x1b")[:-1]
    assert server.rows("spaces", "--server", address)[0]["name"] == "orders"
    demo.send_signal(signal.SIGINT)
    assert "Try it on your own data" in demo.output.rest()
    assert demo.wait(PATIENCE) == 0
