"""Ctrl-C and cancellation end a wait, and what it had taken meanwhile is in the space again."""

import asyncio
import contextlib
import signal
import threading

import pytest
from expectations import PATIENCE, numbers, refused, wait_until
from tuplegrid import Entry, forever, patterns

WAITS = {
    "get": lambda jobs: jobs.get(1, forever),
    "take": lambda jobs: jobs.take(1, forever),
    "lock": lambda jobs: jobs.lock(1, timeout=forever, wait_for_entry=True),
    "get_any": lambda jobs: jobs.get_any(timeout=forever),
    "take_any": lambda jobs: jobs.take_any(timeout=forever),
    "take_browser": lambda jobs: list(jobs.take_browser()),
    "lock_browser": lambda jobs: jobs.lock_browser().next_batch(5),
    "event_browser": lambda jobs: list(jobs.event_browser()),
    "batch": lambda jobs: jobs.batch().take(1, forever).run(),
}


@contextlib.contextmanager
def interrupted(then=lambda: None):
    """Sends Ctrl-C while the block waits, and at once does what follows."""

    def interrupt():
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        then()

    # A test runner that was started in the background ignores SIGINT.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.02, interrupt)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        yield
    timer.join()
    signal.signal(signal.SIGINT, former)


@pytest.mark.parametrize("wait", WAITS)
def test_ctrl_c_ends_a_wait(jobs, wait):
    with interrupted():
        WAITS[wait](jobs)


@pytest.mark.parametrize("wait", WAITS)
def test_an_entry_that_comes_just_after_ctrl_c_is_not_lost(jobs, wait):
    with interrupted(then=lambda: jobs.put({"n": 1})):
        WAITS[wait](jobs)
    assert jobs.lock_browser().next(PATIENCE).entry.deliveries == 1


@pytest.mark.parametrize("wait", ["take", "take_any", "take_browser"])
def test_a_take_that_waits_leaves_alone_what_comes_just_after_ctrl_c(jobs, wait):
    def stays_untouched():
        jobs.clear()
        versions = []
        with interrupted(then=lambda: versions.append(jobs.put({"n": 1}))):
            WAITS[wait](jobs)
        entry = jobs.get(1)
        return (entry.version, entry.deliveries) == (versions[0], 0)

    # On a busy machine, Ctrl-C may come before the call has begun to wait.
    assert any(stays_untouched() for _ in range(5))


@pytest.mark.parametrize("wait", ["take", "take_any"])
def test_a_take_that_waited_removes_its_entry_and_shows_no_delivery(jobs, wait):
    threading.Timer(0.02, jobs.put, [{"n": 1}]).start()
    entry = WAITS[wait](jobs)
    assert (entry.tuple, entry.deliveries, jobs.count()) == ({"n": 1}, 0, 0)


def test_locks_that_were_being_handed_over_at_ctrl_c_dont_count(jobs, monkeypatch):
    def interrupt_the_last(entry, fields, *_):
        if fields["n"] == 3:
            raise KeyboardInterrupt

    for n in (1, 2, 3):
        jobs.put({"n": n})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Entry, "__init__", interrupt_the_last)
        jobs.lock_browser(order_by="n").next_batch(3)
    assert [entry.deliveries for entry in jobs.query()] == [0, 0, 0]


def test_an_event_that_comes_just_after_ctrl_c_goes_to_the_next_call(jobs):
    events = jobs.event_browser()
    assert events.next().kind == "synced"
    with interrupted(then=lambda: jobs.put({"n": 1})):
        events.next()
    assert events.next(PATIENCE).tuple == {"n": 1}


def test_a_pattern_gives_back_what_comes_just_after_ctrl_c(grid):
    linda = patterns.Linda(grid)
    with interrupted(then=lambda: linda.write([1])):
        linda.take([1])
    assert linda.take([1], 0) == (1,)

    stream = patterns.BroadcastStream(grid, "news")
    reader = stream.reader()
    with interrupted(then=lambda: stream.append("first")):
        reader.next()
    assert reader.next(0) == "first"


def test_many_tasks_iterate_while_the_loop_runs(jobs):
    async def first(n):
        async for job in jobs.lock_browser("n = ?", n):
            with job:
                return job["n"]

    async def main():
        tasks = [asyncio.create_task(first(n)) for n in range(50)]
        for n, task in reversed(list(enumerate(tasks))):
            jobs.put({"n": n})
            assert await task == n
        jobs.put({"n": 7})
        assert numbers([entry async for entry in jobs.query()]) == [7]
        assert len(await jobs.event_browser().next_batch_async(1)) == 1
        assert await jobs.take_browser("n = 8").next_async(0.15) is None

    asyncio.run(main())


def test_an_error_reaches_the_task(grid, jobs):
    browser = jobs.take_browser()
    grid.drop("jobs")
    with refused("no_such_space"):
        asyncio.run(browser.next_async())


@pytest.mark.parametrize("kind", ["take_browser", "lock_browser"])
def test_a_cancelled_task_gives_back_what_it_took(grid, jobs, kind):
    def is_ready():
        return next(info.ready for info in grid.spaces() if info.definition.name == "jobs")

    async def main():
        browser = getattr(jobs, kind)()
        task = asyncio.create_task(browser.next_async())
        jobs.put({"n": 1})
        await asyncio.sleep(
            0
        )  # The task begins its wait, and gets no further turn until cancelled.
        wait_until(lambda: not is_ready())
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert is_ready()
        assert (await browser.next_async())["n"] == 1

    asyncio.run(main())


async def start_taking(jobs):
    """Gives the task, which on a machine that isn't busy has begun to wait."""
    task = asyncio.create_task(jobs.take_browser().next_async())
    await asyncio.wait([task], timeout=0.02)
    return task


def test_a_cancelled_take_leaves_alone_what_comes_just_after(jobs):
    async def stays_untouched():
        jobs.clear()
        task = await start_taking(jobs)
        task.cancel()
        await asyncio.sleep(0)
        version = jobs.put({"n": 1})
        with pytest.raises(asyncio.CancelledError):
            await task
        return jobs.get(1).version == version

    assert any(asyncio.run(stays_untouched()) for _ in range(5))


def test_a_task_that_takes_holds_no_lock_against_its_own_loop(jobs):
    async def main():
        task = await start_taking(jobs)
        for _ in range(100):
            jobs.put({"n": 1})
        assert (await task)["n"] == 1

    asyncio.run(main())


def test_a_cancelled_take_from_a_bag_loses_nothing(grid):
    bag = grid.create("bag", "n INTEGER")
    bag.put({"n": 1})

    async def main():
        task = asyncio.create_task(bag.take_browser().next_async())
        await asyncio.sleep(0)
        wait_until(lambda: bag.count() == 0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert numbers(bag.query()) == [1]


def test_a_task_takes_each_entry_whether_or_not_it_had_to_wait(grid):
    bag = grid.create("bag", "n INTEGER")

    async def main():
        browser = bag.take_browser(scope="new_entries")
        for n in range(20):
            task = asyncio.create_task(browser.next_async())
            await asyncio.sleep(0)
            bag.put({"n": n})
            assert (await task)["n"] == n

    asyncio.run(main())
    assert bag.count() == 0


def test_a_wait_is_over_once_its_cancellation_is_raised(jobs):
    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(jobs.take_browser().next_async(), 0.01)

    asyncio.run(main())
    version = jobs.put({"n": 1})
    assert jobs.get(1).version == version
