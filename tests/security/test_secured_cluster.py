"""Three members with copies of one security folder."""

import shutil

import pytest
import tuplegrid
from deployment import Cluster, Process, wait_for
from program import PROGRAM
from secured import SecuredServer, code_of, grants, make_folder

ROWS = [{"k": k, "v": k, "note": "confidential"} for k in range(100)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its third member is `web`, which also serves HTTP."""
    place = tmp_path_factory.mktemp("cluster")
    folder = make_folder(place / "security", ann=grants(read="open", write="jobs"))
    with pytest.MonkeyPatch.context() as patch, Cluster(place) as started:
        patch.setenv("TUPLEGRID_CREDENTIALS", f"{folder.path}.root")
        for name in "ab":
            started.add("--memory", "--security", shutil.copytree(folder.path, place / name))
        started.web = started.enter_context(SecuredServer(folder, *started.flags))
        started.settle(started.web, *started.members)
        for space in ("open", "closed"):
            started.fill(space, len(ROWS), "--volatile", note="confidential")
        yield started


def test_rights_hold_on_every_member_and_through_the_gateway(cluster):
    ann = cluster.web.as_user("ann")
    assert ann.ok("POST", "/v1/spaces/open/count") == {"count": len(ROWS)}
    assert ann.stream("/v1/spaces/open").take(len(ROWS) + 1)[-1] == ("synced",)
    for k in range(20):
        assert ann.ok("GET", f"/v1/spaces/open/entries/{k}")["tuple"] == ROWS[k]
        assert ann.error("DELETE", f"/v1/spaces/open/entries/{k}") == (403, "denied")
        assert ann.error("GET", f"/v1/spaces/closed/entries/{k}") == (403, "denied")
    for member in cluster.members:
        with tuplegrid.connect(member.address, credentials=ann.file) as grid:
            space = grid.space("open")
            assert {result.error.code for result in put_all(space)} == {"denied"}
            assert code_of(lambda grid=grid: grid.set_backups("default", 0)) == "denied"
    assert "ann" in ann.refusal("group", "default", "--backups", "0")
    assert "ann" in ann.refusal("group", "default", "--accept-loss")
    cluster.run("group", "default", "--backups", "1")
    assert cluster.contents("open") == {row["k"]: row for row in ROWS}


def put_all(space):
    batch = space.batch()
    for row in ROWS:
        batch.put(row | {"v": -1})
    return batch.run()


def test_a_seeded_worker_joins_with_the_folder(cluster):
    cluster.create("jobs", "--group", "workers", "--volatile")
    cluster.create("results", "--volatile")
    worker = Process(cluster, "worker")
    seeded = ("--seeded", *cluster.flags, "--security", cluster.web.security.path)
    worker.launch(PROGRAM, "work", "jobs", "--results", "results", *seeded, "--", "cat")
    wait_for(lambda: cluster.status("workers")["unavailable"] == 0)
    tuples = cluster.put("jobs", range(20))
    wait_for(lambda: cluster.contents("results") == tuples)
    cluster.run("drop", "jobs")
    worker.end()


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_member_without_that_folder_gets_no_data(cluster, tmp_path, has_folder):
    security = make_folder(tmp_path / "other") if has_folder else None
    etcd, said = tuplegrid.Coordination.etcd(cluster.etcd.url), []
    options = {"grid": "test", "seed": ["default"], "log": said.append, "leave_timeout": 0}
    with tuplegrid.Server(etcd, listen="127.0.0.1:0", security=security, **options) as stranger:

        def read():
            with stranger.grid(session_timeout=0.5) as grid:
                grid.space("closed").count()

        assert code_of(read) in ("unauthenticated", "unavailable")
        wait_for(
            lambda: "one security folder" in "".join(said) + cluster.members[0].log.read_text()
        )
        assert not stranger.statistics().oldest_ready.get("closed")
    cluster.settle(cluster.web, *cluster.members)
    assert cluster.contents("closed") == {row["k"]: row for row in ROWS}
