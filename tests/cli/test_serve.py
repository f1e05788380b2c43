"""A server's life: its data folder, its configuration file, backups and its end."""

import fcntl
import re
import signal
import time

import pytest
from program import PATIENCE, Server, run, to_lines, wait_until

CONFIG = """
data = "kept"
threads = 2
poll = "0s"

[spaces.orders]
fields = "id INTEGER PRIMARY KEY, price DOUBLE"
index = ["price", "price,id"]
volatile = false
label = "team=x"
ttl = "1h"
max-deliveries = 3
dead-letter = "refused"
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_server_in_memory_says_so_and_ends_cleanly(tmp_path, ending):
    with Server("--memory", "--poll", "20us", folder=tmp_path) as server:
        assert re.fullmatch(r"ready on 127\.0\.0\.1:[1-9]\d*\n", server.ready)
        server.process.send_signal(ending)
        assert server.process.wait(PATIENCE) == 0
        assert "in memory only" in server.process.stderr.read().decode()
    assert list(tmp_path.iterdir()) == []


def test_a_server_outlives_the_reader_of_its_output(server):
    server.process.stdout.close()
    server.fill_numbers(1)
    assert server.count("numbers") == 1


def test_data_is_kept_by_default_even_if_the_server_is_killed(tmp_path):
    with Server(folder=tmp_path) as server:
        server.fill_numbers(1000)
    with Server("--data", str(tmp_path / "tuplegrid-data"), "--threads", "3") as server:
        assert server.count("numbers") == 1000


def test_an_address_or_a_folder_in_use_is_refused(tmp_path):
    with Server("--data", str(tmp_path)) as server:
        assert server.address in server.refusal("serve", "--memory", "--listen", server.address)
        again = ["serve", "--listen", "127.0.0.1:0", "--data", str(tmp_path)]
        assert "in use" in server.refusal(*again)


def test_shutdown_returns_once_the_server_answers_no_more(grid):
    grid.run("shutdown")
    assert grid.address in grid.refusal("spaces")
    assert grid.process.wait(PATIENCE) == 0


@pytest.mark.parametrize("has_space", [False, True])
def test_after_shutdown_the_folder_is_free(tmp_path, has_space):
    with Server("--data", str(tmp_path)) as server:
        if has_space:
            server.fill_numbers(50_000)
        server.run("shutdown")
        assert not (tmp_path / "journal.db-wal").exists()
        server.start()


def test_a_slow_start_shows_its_progress(tmp_path):
    with Server("--data", str(tmp_path)) as server:
        server.fill_numbers(1000)
        server.run("shutdown")
        assert server.process.errors.rest() == ""
        # A lease holds up whoever opens the file. The server can only be slower than we make it.
        with open(tmp_path / "journal.mark", "rb") as mark:
            fcntl.fcntl(mark, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(mark, fcntl.F_SETLEASE, fcntl.F_WRLCK)
            slow = server.spawn("serve", "--listen", "127.0.0.1:0", "--data", str(tmp_path))
            wait_until(lambda: fcntl.fcntl(mark, fcntl.F_GETLEASE) != fcntl.F_WRLCK)
            time.sleep(1)
        assert re.fullmatch(r"Reading the data: \d+% of \d+ MiB\n", slow.errors.through("\n"))
        assert slow.output.through("\n").startswith("ready on ")


@pytest.mark.parametrize("in_file", [False, True])
def test_at_its_memory_limit_a_server_refuses_puts_and_serves_takes(tmp_path, in_file):
    config = tmp_path / "grid.toml"
    config.write_text('max-memory = "8MB"')
    flags = ["--config", str(config)] if in_file else ["--max-memory", "8MiB"]
    with Server("--memory", *flags) as server:
        server.run("create", "s", "t TEXT")
        assert "memory" in server.refusal("put", "s", stdin=to_lines([{"t": "x" * 10**5}] * 200))
        assert 0 < len(server.rows("take", "s", "--all")) < 200


def test_a_backup_restores_but_replaces_data_only_by_force(grid, tmp_path):
    backup, folder = str(tmp_path / "backup"), str(tmp_path / "data")
    grid.fill_numbers(1000)
    grid.run("backup", backup)
    grid.run("take", "numbers", "--all")
    assert backup in grid.refusal("backup", backup)
    grid.run("restore", backup, "--data", folder)
    with Server("--data", folder) as restored:
        assert len(restored.rows("take", "numbers", "--all")) == 1000
        assert "in use" in grid.refusal("restore", backup, "--data", folder, "--force")
    assert "--force" in grid.refusal("restore", backup, "--data", folder)
    grid.run("restore", backup, "--data", folder, "--force")
    with Server("--data", folder) as restored:
        assert restored.count("numbers") == 1000


def test_a_configuration_file_sets_up_the_server_and_flags_win(tmp_path):
    config = tmp_path / "grid.toml"
    config.write_text('listen = "not an address"' + CONFIG)
    for flags, entries in [([], 1), ([], 2), (["--memory"], 1)]:
        with Server("--config", str(config), *flags) as server:
            server.run("put", "orders", f'{{"id": {server.count("orders")}}}')
            space = server.info("orders")
            assert space["options"] == (
                "--index price --index price,id --label team=x"
                " --ttl 1h --max-deliveries 3 --dead-letter refused"
            )
            assert space["entries"] == entries
    assert (tmp_path / "kept").is_dir()


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("threads", "thread", 'line 3: "thread" is not a key'),
        ("volatile", "life", 'line 9: "life" is not a key'),
        ("threads = 2", "threads = ", "line 3"),
        ("threads = 2", "threads = 2.5", "line 3"),
        ('"0s"', '"soon"', "line 4: --poll takes a duration"),
        ("false", '"no"', "line 9: this takes true or false"),
        ("DOUBLE", "DECIMAL", "line 6"),
        ("fields", "# fields", "line 6: the space needs fields"),
        ("[spaces.orders]", "[spaces]", "line 13: a space is a table"),
    ],
)
def test_a_mistake_in_the_configuration_names_its_line(tmp_path, good, bad, cause):
    config = tmp_path / "grid.toml"
    config.write_text(CONFIG.replace(good, bad))
    done = run("serve", "--listen", "127.0.0.1:0", "--config", str(config))
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (tmp_path / "kept").exists()


def test_a_configuration_that_cannot_be_read_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        done = run("serve", "--listen", "127.0.0.1:0", "--memory", "--config", str(path))
        assert done.returncode == 2
        assert f"cannot read {path}" in done.stderr
