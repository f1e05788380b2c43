"""What an operator does: starting, growing, shrinking and mending a cluster."""

import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from deployment import PARTITIONS, PROGRAMS, Mirror, Process, wait_for
from network import Port
from program import PATIENCE, PROGRAM, Server, from_lines, run


def refusal(*args, **options):
    done = run(*map(str, args), **options)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr
    return done.stderr


SERVE = ["serve", "--listen", "127.0.0.1:0", "--memory"]


def test_a_bad_command_line_names_the_cause(tmp_path):
    (tmp_path / "empty").touch()
    with Port() as unserved:
        etcd = ["--etcd", f"http://{unserved.address}"]
        server = ["--server", unserved.address]
        for args, cause in [
            ([*SERVE, "--grid", "shop"], "needs --etcd"),
            ([*SERVE, "--etcd", unserved.address], "no URL of etcd"),
            ([*SERVE, *etcd], f"etcd at http://{unserved.address} is down"),
            ([*SERVE, *etcd, "--seed", "none", "--seed", "a"], "not both"),
            ([*SERVE, *etcd, "--etcd-user", "me"], "password"),
            ([*SERVE, *etcd, "--etcd-password-file", "missing"], "cannot read missing"),
            ([*SERVE, *etcd, "--etcd-password-file", "empty"], "no password"),
            ([*SERVE, *etcd, "--etcd-ca", "empty"], "write https://"),
            (["group", "default", *server], "say what to change"),
            (["group", "default", "--backups", "8", *server], "from 0 to 7"),
            (["group", "default", "--backups", "1", "--accept-loss", *server], "not both"),
            (["cluster", "down"], "up or rebuild"),
            (["cluster", "up", "--members", "0"], "from 1 to"),
            (["cluster", "up", *etcd], "is for cluster rebuild"),
            (["cluster", "rebuild", *etcd], "the data folder of every member"),
            (["work", "jobs", "--seeded", "--", "cat"], "needs --etcd"),
            (["work", "jobs", *etcd, *server, "--", "cat"], "needs --seeded"),
            (["watch", "jobs", "--seeded", *etcd, *server], "not both"),
        ]:
            assert cause in refusal(*args, cwd=tmp_path), args
    assert "Install etcd" in refusal("cluster", "up", env={"PATH": str(tmp_path)})


def test_a_single_server_is_one_member_of_one_group():
    with Server("--memory") as server:
        assert [row["primaries"] for row in server.rows("members")] == [PARTITIONS]
        assert [row["unavailable"] for row in server.rows("status")] == [0]


def test_a_trial_cluster_serves_and_leaves_nothing_behind(cluster):
    scratch = cluster.folder / "scratch"
    scratch.mkdir()
    trial = Process(cluster, "trial")
    trial.launch("env", f"TMPDIR={scratch}", PROGRAM, "cluster", "up", "--listen", "127.0.0.1:0")
    printed = trial.output.through("ready on ")
    addresses = trial.output.through("\n").strip().split(",")
    listed = from_lines(run("members", "--server", addresses[2]).stdout)
    assert sorted(row["address"] for row in listed) == sorted(addresses)
    assert run("create", "s", "n INTEGER", "--server", addresses[0]).returncode == 0
    assert run("put", "s", '{"n": 1}', "--server", addresses[1]).returncode == 0

    assert trial.end(signal.SIGINT) == 0
    assert not list(scratch.iterdir())
    ports = re.findall(r"(?:etcd|member) on \S+:(\d+)", printed)
    assert len(ports) == 4
    for port in ports:
        with socket.socket() as probe:
            assert probe.connect_ex(("127.0.0.1", int(port))) != 0


def test_a_configuration_file_gives_etcd_and_its_login(cluster):
    cluster.etcd.post("auth/user/add", name="root", password="sesame")
    cluster.etcd.post("auth/user/grant", user="root", role="root")
    cluster.etcd.post("auth/enable")
    assert "wants a user and a password" in refusal(*SERVE, *cluster.flags)
    config = cluster.folder / "member.toml"
    config.write_text(
        f'etcd = "{cluster.etcd.url}"\ngrid = "shop"\nseed = ["a", "b"]\nhost = "rack-1"\n'
        'etcd-user = "root"\netcd-password-file = "password"\n'
        '[spaces.orders]\nfields = "n INTEGER"\ngroup = "b"\n'
    )
    (cluster.folder / "password").write_text("barley\n")
    assert "refuses the login" in refusal(*SERVE, "--config", config)
    (cluster.folder / "password").write_text("sesame\r\n")
    cluster.flags = ("--config", config)
    cluster.add()
    assert [(row["host"], row["groups"]) for row in cluster.rows("members")] == [("rack-1", "a,b")]
    assert [row["options"] for row in cluster.rows("spaces")] == ["--group b"]


def test_flags_give_the_files_for_tls_with_etcd(cluster):
    certificate, key = cluster.folder / "etcd.pem", cluster.folder / "etcd.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /O=etcd"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    cluster.etcd.kill()
    cluster.etcd.url = cluster.etcd.url.replace("http", "https")
    cluster.etcd.start(
        *("--cert-file", certificate, "--key-file", key),
        *("--client-cert-auth", "--trusted-ca-file", certificate),
        curl_flags=("--cacert", certificate, "--cert", certificate, "--key", key),
    )
    cluster.flags = ("--etcd", cluster.etcd.url, "--etcd-ca", certificate)
    cluster.add("--etcd-cert", certificate, "--etcd-key", key)
    cluster.create("orders")
    assert "this member's certificate" in refusal(*SERVE, *cluster.flags)
    assert "doesn't trust" in refusal(*SERVE, "--etcd", cluster.etcd.url)


def test_a_space_lies_on_the_seeders_of_its_group(cluster):
    cluster.add()
    cluster.add("--seed", "fast", "--memory")
    door = cluster.add("--seed", "none")
    shares = {row["groups"]: row["primaries"] for row in cluster.rows("members")}
    assert shares == {"default": PARTITIONS, "fast": PARTITIONS, "": 0}
    tuples = cluster.fill("cache", 100, "--group", "fast", "--volatile")
    assert len(cluster.rows("query", "cache", through=door)) == len(tuples)

    assert "volatile" in cluster.attempt("create", "kept", "n INTEGER", "--group", "fast").stderr
    cluster.create("orders")
    assert "folder" in refusal(*SERVE, *cluster.flags)


def test_a_single_servers_folder_becomes_the_first_member(cluster):
    flags, cluster.flags = cluster.flags, ()
    first = cluster.add()
    tuples = cluster.fill("orders", 1000, "--index", "v")
    first.stop()
    cluster.flags = flags
    first.start()
    assert cluster.contents("orders") == tuples
    cluster.grow(1)
    first.kill()
    cluster.settle()
    assert cluster.contents("orders") == tuples


def test_a_fourth_member_moves_about_a_quarter_of_the_data(relayed):
    relayed.grow(3)
    mark = "a-mark-that-relays-count"
    tuples = relayed.fill("data", 4000, note=mark)
    copies = []

    def count(link, data, is_reply):
        copies.append((link.target, data.count(mark.encode())))
        return data

    relayed.network.inspect = count
    (fourth,) = relayed.grow(1)
    moved = sum(number for _, number in copies)
    print(f"{moved} of {2 * len(tuples)} copies moved")
    assert 0.2 < moved / (2 * len(tuples)) < 0.3
    assert {target for target, number in copies if number} == {fourth}
    assert relayed.contents("data") == tuples


def test_an_orderly_leave_loses_nothing_even_without_backups(cluster):
    first, second, _ = cluster.grow(3)
    cluster.run("group", "default", "--backups", "0")
    wait_for(lambda: not any(row["backups"] for row in cluster.rows("members")))
    kept, cached = cluster.fill("kept", 1000), cluster.fill("cached", 1000, "--volatile")
    first.stop()
    cluster.run("shutdown", through=second)
    assert second.end() == 0
    assert (cluster.contents("kept"), cluster.contents("cached")) == (kept, cached)


def test_the_last_copy_returns_with_its_folder_and_is_lost_only_when_that_is_accepted(cluster):
    first, second = cluster.grow(2)
    cluster.run("group", "default", "--backups", "0")
    wait_for(lambda: not any(row["backups"] for row in cluster.rows("members")))
    tuples = cluster.fill("data", 1000)
    first.kill()
    wait_for(lambda: cluster.status()["unavailable"] > 0)
    first.start()
    cluster.settle()
    assert cluster.contents("data") == tuples

    first.kill()
    shutil.rmtree(first.data)
    first.start()
    wait_for(lambda: len(cluster.rows("members")) == 2 and cluster.status()["unavailable"] > 0)
    query = cluster.attempt("query", "data", "--count")
    assert (query.returncode, query.stdout) == (2, "")
    lost = cluster.status()["unavailable"]
    done = cluster.attempt("group", "default", "--accept-loss", through=second)
    assert done.stderr == f"Gave up {lost} partitions.\n"
    cluster.settle()
    left = cluster.contents("data")
    assert 400 < len(left) < 600
    assert all(tuples[key] == row for key, row in left.items())


def test_members_stop_when_etcd_is_wiped_and_their_folders_rebuild_it(cluster):
    members = cluster.grow(3)
    tuples = cluster.fill("data", 1000)
    rebuild = ["cluster", "rebuild", *cluster.flags, *(str(member.data) for member in members)]
    cluster.etcd.wipe()
    for member in members:
        assert member.end() == 2
        assert "cluster rebuild" in member.log.read_text()
    assert "wiped" in refusal(*members[0].words())

    assert run(*rebuild).returncode == 0
    assert "test" in refusal(*rebuild)
    for member in members:
        member.start()
    cluster.settle()
    assert cluster.contents("data") == tuples


def test_seeded_listeners_share_the_entries_and_are_told_of_each_move(cluster):
    cluster.add()
    cluster.create("lines", "--group", "mappers", "--volatile")
    first = Mirror(cluster, "lines", *cluster.flags, "--seeded")
    tuples = cluster.put("lines", range(500))
    wait_for(lambda: first.held() == tuples)
    second = Mirror(cluster, "lines", *cluster.flags, "--seeded")

    def are_even():
        one, other = first.held(), second.held()
        return min(len(one), len(other)) > 200 and not one.keys() & other and one | other == tuples

    wait_for(are_even)
    assert first.events("unseed")
    first.stop()
    second.check()
    assert second.events("seed")


def test_seeded_workers_do_each_job_once_though_one_is_killed(cluster):
    cluster.add()
    cluster.create("jobs", "--group", "workers")
    cluster.run("create", "results", "k INTEGER, v INTEGER, note TEXT")
    workers = [Process(cluster, "worker") for _ in range(2)]
    for worker in workers:
        seeded = ("--seeded", *cluster.flags, "--data", worker.log.with_suffix(""))
        seeded += ("--session-timeout", "4s")
        worker.launch(PROGRAM, "work", "jobs", "--results", "results", *seeded, "--", "cat")
    shared = {"seeders": 2, "without_backup": 0, "in_transfer": 0}
    wait_for(lambda: shared.items() <= cluster.status("workers").items())
    tuples = cluster.put("jobs", range(300))
    workers[0].kill()
    wait_for(lambda: not cluster.contents("jobs"))
    assert cluster.contents("results") == tuples
    workers[1].stop()


def test_the_map_reduce_example_counts_exactly_on_etcd(cluster):
    source = Path(__file__).parents[2] / "examples/map_reduce.cpp"
    expected = source.read_text().partition("// Output:\n")[2].replace("// ", "")
    words = [PROGRAMS / "example_map_reduce", cluster.etcd.url]
    assert subprocess.check_output(words, text=True, timeout=PATIENCE) == expected
