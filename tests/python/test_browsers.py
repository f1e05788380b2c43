import ctypes
from concurrent.futures import ThreadPoolExecutor

import pytest
import tuplegrid
from expectations import PATIENCE, numbers, refused, wait_until


def fill(space, count):
    for n in range(count):
        space.put({"n": n})


def test_iteration_ends_at_a_timeout_or_with_a_snapshot(jobs):
    fill(jobs, 4)
    assert numbers(jobs.get_browser(scope="snapshot", order_by="n DESC")) == [3, 2, 1, 0]
    kinds = [event.kind for event in jobs.event_browser("n < 2", scope="snapshot")]
    assert kinds == ["initial", "initial", "synced"]
    taker = jobs.take_browser("n > ?", 0, order_by="n", timeout=0.15)
    assert numbers(taker.next_batch(2)) == [1, 2]
    assert numbers(taker) == [3]
    assert taker.next(0) is None


def test_a_wait_lets_other_threads_run_and_close_ends_it(jobs):
    with ThreadPoolExecutor() as pool, jobs.take_browser() as taker:
        taken = pool.submit(numbers, taker)
        for n in range(3):
            jobs.put({"n": n})
            wait_until(lambda: jobs.count() == 0)
        taker.close()
        assert taken.result(PATIENCE) == [0, 1, 2]


def test_a_browser_in_use_refuses_a_second_caller(jobs):
    with ThreadPoolExecutor() as pool, jobs.take_browser() as taker:
        first, second = pool.submit(taker.next), pool.submit(taker.next)
        wait_until(lambda: jobs.count() or first.done() or second.done())
        with refused("invalid_argument", "another thread"):
            (first if first.done() else second).result()


def test_with_completes_a_job_and_an_exception_fails_it(grid, jobs):
    fill(jobs, 2)
    browser = jobs.lock_browser(order_by="n")
    with browser.next() as job:
        assert (job.tuple, job.entry.deliveries) == ({"n": 0}, 1)
    with pytest.raises(ValueError), browser.next() as job:
        raise ValueError("no such user \ud800")
    assert jobs.count() == 0
    [letter] = grid.space("failed").query()
    assert (letter["n"], letter["_reason"]) == (1, "ValueError: no such user \\ud800")
    assert grid.redrive("jobs", "n = ?", 1) == 1


def test_ctrl_c_in_a_job_hands_it_back_uncounted(jobs):
    fill(jobs, 1)
    with pytest.raises(KeyboardInterrupt), jobs.lock_browser().next():
        raise KeyboardInterrupt
    assert jobs.lock_browser().next(0).entry.deliveries == 1


def test_with_leaves_alone_a_job_that_its_block_has_dealt_with(grid, jobs):
    fill(jobs, 3)
    results = grid.create("results", "n INTEGER")
    first, second, third = jobs.lock_browser(order_by="n").next_batch(3)
    with first:
        first.release()
    with second, grid.transaction() as done:
        done.put(results, second.tuple)
        done.complete(second)
    with grid.transaction() as done, third:
        done.put(results, third.tuple)
        done.complete(third)
    assert (numbers(jobs.query()), numbers(results.query(order_by="n"))) == ([0], [1, 2])


def test_with_tells_of_a_job_whose_lease_ran_out(grid, jobs):
    fill(jobs, 1)
    with refused("lock_lost"), jobs.lock_browser().next() as job:
        job.extend(0.001)
        assert grid.space("failed").get_any(timeout=PATIENCE)


def test_with_releases_a_lock_by_key_and_keeps_its_entry(grid):
    counters = grid.create("counters", "id INTEGER PRIMARY KEY, n INTEGER")
    with counters.lock(1) as lock:
        assert counters.lock(1, timeout=0) is None
        with refused("invalid_argument", "no entry"):
            lock["n"]
        lock.release({"id": 1, "n": 1})
    with counters.lock(1) as again:
        assert again.token > lock.token
    assert counters.lock(1, timeout=0)["n"] == 1


def test_a_batch_ends_many_jobs(grid, jobs):
    fill(jobs, 2)
    first, second = jobs.lock_browser(order_by="n").next_batch(2)
    jobs.batch().complete(first).fail(second, "no").run()
    assert (jobs.count(), numbers(grid.space("failed").query())) == (0, [1])
    with refused("lock_lost"):
        first.complete()


def test_a_worker_that_never_gives_up_the_gil_keeps_its_lock(server):
    with tuplegrid.connect(server.address, session_timeout=0.5) as grid:
        jobs = grid.create("jobs", "n INTEGER")
        fill(jobs, 1)
        with jobs.lock_browser().next():
            # The work, of three session timeouts. A call through PyDLL keeps the GIL.
            ctypes.PyDLL(None).usleep(1_500_000)
        assert jobs.count() == 0


def test_a_take_outwaits_a_lock_for_its_whole_timeout(grid, jobs):
    fill(jobs, 1)
    lock = jobs.lock(0, lease=0.3)
    assert grid.new_session(lock_wait=0).space("jobs").take(0, PATIENCE) == lock.entry
