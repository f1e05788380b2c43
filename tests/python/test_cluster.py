import queue

import tuplegrid
from expectations import PATIENCE, numbers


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
