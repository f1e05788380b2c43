"""Where etcd, libcurl and SQLite have limits or habits that a cluster must allow for."""

import base64
import os
import shutil
from pathlib import Path

import pytest
from deployment import wait_for
from program import run


def encoded(key):
    return base64.b64encode(key.encode()).decode()


def has_history(etcd):
    return "compacted" not in str(etcd.post("kv/range", key=encoded("any"), revision=2))


def change_records(cluster, space):
    for _ in range(16):
        cluster.etcd.post("kv/put", key=encoded("/tuplegrid/another-grid/id"))
    cluster.create(space)


def test_old_records_dont_fill_an_etcd_that_only_grids_use(cluster):
    cluster.add()
    assert has_history(cluster.etcd)
    change_records(cluster, "space")
    wait_for(lambda: not has_history(cluster.etcd))


@pytest.mark.parametrize("key", ["/other", "/tuplegrid0"])
def test_the_history_of_an_etcd_with_other_keys_is_left_alone(cluster, key):
    cluster.etcd.post("kv/put", key=encoded(key))
    cluster.add()
    for space in ("first", "second", "third"):
        change_records(cluster, space)
    assert has_history(cluster.etcd)


def test_a_program_that_a_member_starts_would_inherit_no_connection_to_etcd(cluster):
    process = Path(f"/proc/{cluster.add().process.pid}")
    connections = [line.split() for line in (process / "net/tcp").read_text().splitlines()]
    port = f":{cluster.etcd.port.pair[1]:04X}"
    to_etcd = {f"socket:[{one[9]}]" for one in connections if one[2].endswith(port)}
    flags = [
        int((process / "fdinfo" / link.name).read_text().split()[3], 8)
        for link in (process / "fd").iterdir()
        if os.path.basename(os.path.realpath(link)) in to_etcd
    ]
    assert flags and all(one & os.O_CLOEXEC for one in flags)


def test_a_password_goes_in_clear_only_to_loopback(tmp_path):
    (tmp_path / "password").write_text("sesame")

    def refusal(url):
        # With no folder to rebuild from, it ends before it would connect.
        login = ("--etcd-user", "me", "--etcd-password-file", "password")
        return run("cluster", "rebuild", "--etcd", url, *login, "missing", cwd=tmp_path).stderr

    for host in ["192.0.2.1", "[2001:db8::1]", "127.0.0.1.invalid", "localhost.invalid"]:
        assert "password in clear" in refusal(f"http://127.0.0.1:1,http://{host}:1")
        assert "not the data folder" in refusal(f"https://{host}:1")
    for host in ["127.0.0.1", "127.8.9.10", "[::1]", "LocalHost"]:
        assert "not the data folder" in refusal(f"http://{host}:1")


def rebuild(cluster, *folders):
    return run("cluster", "rebuild", *cluster.flags, *map(str, folders))


def test_a_rebuild_may_be_larger_than_one_request_to_etcd(cluster):
    member = cluster.add()
    cluster.run("group", "other", "--backups", "2")
    member.stop()
    cluster.etcd.wipe("--max-txn-ops", 3)
    assert rebuild(cluster, member.data).returncode == 0
    member.start()
    assert cluster.status("other")["backups"] == 2


def test_a_rebuild_that_lacks_a_members_folder_is_refused(cluster):
    first, second = cluster.grow(2)
    first.kill()
    shutil.copy(first.data / "cluster", cluster.folder / "copy")
    second.kill()
    cluster.etcd.wipe()
    for folders in [(first.data,), (first.data, first.data / "cluster")]:
        assert "folders of all 2 members" in rebuild(cluster, *folders).stderr
    assert rebuild(cluster, first.data, cluster.folder / "copy").returncode == 0


def test_a_members_records_that_cant_be_read_stop_its_start(cluster):
    member = cluster.add()
    member.stop()
    (member.data / "cluster").unlink()
    (member.data / "cluster").mkdir()
    assert f"can't read {member.data}/cluster" in run(*map(str, member.words())).stderr


def test_a_commit_that_takes_several_rows_of_the_journal_survives_a_kill(cluster):
    member = cluster.add()
    tuples = cluster.fill("large", 1, note="x" * (33 << 20))
    tuples |= cluster.put("large", [1])
    member.kill()
    member.start()
    assert bool(cluster.contents("large") == tuples)
