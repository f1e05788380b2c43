"""A server's life: its data folder, its configuration file, backups and its end."""

import re
import signal

import pytest
from program import PATIENCE, Server, run

CONFIG = """
data = "kept"
threads = 2
poll = "0s"

[spaces.orders]
fields = "id INTEGER PRIMARY KEY, price DOUBLE"
index = ["price", "price,id"]
volatile = false
label = "team=x"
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
            (space,) = server.rows("spaces")
            assert space["options"] == "--index price --index price,id --label team=x"
            assert space["entries"] == entries
    assert (tmp_path / "kept").is_dir()


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("threads", "thread", 'line 3: "thread" is not a key'),
        ("volatile", "ttl", 'line 9: "ttl" is not a key'),
        ("threads = 2", "threads = ", "line 3"),
        ("threads = 2", "threads = 2.5", "line 3"),
        ('"0s"', '"soon"', "line 4: --poll takes a duration"),
        ("false", '"no"', "line 9: this takes true or false"),
        ("DOUBLE", "DECIMAL", "line 6"),
        ("fields", "# fields", "line 6: the space needs fields"),
        ("[spaces.orders]", "[spaces]", "line 7: a space is a table"),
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
