import queue

import tuplegrid
from deployment import Cluster
from expectations import PATIENCE, numbers, refused


def test_two_seeders_share_a_space_and_each_reads_its_own_share():
    coordination, events = tuplegrid.Coordination.in_process(), queue.Queue()
    with (
        tuplegrid.Server(coordination, listen="127.0.0.1:0", seed=["default"]) as server,
        server.grid() as first,
    ):
        jobs = first.create("jobs", "n INTEGER PRIMARY KEY", is_volatile=True)
        assert jobs.wait_for_seeders(1, PATIENCE)
        assert not jobs.wait_for_seeders(2, 0)
        first.listen_to_members(events.put)
        while events.get(timeout=PATIENCE).kind != "synced":
            pass

        with tuplegrid.join(coordination, host="other") as second:
            while (event := events.get(timeout=PATIENCE)).member.is_client:
                pass
            assert (event.kind, event.member.host) == ("join", "other")
            second.space("jobs").seed()
            assert jobs.wait_for_seeders(2, PATIENCE)
            for n in range(100):
                jobs.put({"n": n})
            shares = [
                numbers(grid.space("jobs").get_browser(scope="snapshot", distribution="seeded"))
                for grid in (first, second)
            ]
            assert all(shares)
            assert sorted(shares[0] + shares[1]) == list(range(100))

        first.set_backups("default", 0)
        assert (first.accept_loss("default"), jobs.count()) == (0, 100)


def test_a_member_joins_through_etcd_and_its_folder_rebuilds_the_records(tmp_path):
    folder = tmp_path / "data"
    with Cluster(tmp_path) as cluster:
        etcd = tuplegrid.Coordination.etcd(cluster.etcd.url)
        with tuplegrid.join(etcd, folder, grid="shop", seed=["default"]) as member:
            jobs = member.create("jobs", "n INTEGER PRIMARY KEY")
            jobs.put({"n": 1})
        with refused("invalid_argument", "shop"):
            tuplegrid.rebuild_cluster(etcd, "shop", [folder])

    afresh = tuplegrid.Coordination.in_process()
    tuplegrid.rebuild_cluster(afresh, "shop", [folder])
    with tuplegrid.join(afresh, folder, grid="shop", seed=["default"]) as member:
        assert numbers(member.space("jobs").query()) == [1]


def test_a_member_hands_its_share_over_when_its_process_exits(python, tmp_path):
    with Cluster(tmp_path) as cluster:
        etcd = tuplegrid.Coordination.etcd(cluster.etcd.url)
        with tuplegrid.join(etcd, seed=["default"]) as staying:
            staying.set_backups("default", 0)
            jobs = staying.create("jobs", "n INTEGER PRIMARY KEY", is_volatile=True)
            python(f"""
                etcd = tuplegrid.Coordination.etcd({cluster.etcd.url!r})
                jobs = tuplegrid.join(etcd, log=lambda message: None).space("jobs")
                jobs.seed()
                jobs.wait_for_seeders(2)
                for n in range(100):
                    jobs.put({{"n": n}})
            """)
            assert jobs.count() == 100
