"""That each pattern is reached from Python. What they promise is tested in C++."""

import gc
import queue
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
import tuplegrid
from expectations import PATIENCE, numbers, refused, wait_until
from tuplegrid import patterns
from tuplegrid.patterns import Match


@pytest.fixture
def grid():
    with tuplegrid.in_memory() as opened:
        yield opened


def test_linda(grid):
    linda, heard = patterns.Linda(grid), queue.Queue()
    wanted = [Match.regex("^j"), Match.between(1, 9), Match.any("BLOB")]
    linda.notify(wanted, lambda kind, values: heard.put((kind, values)))
    linda.write(("job", 3, b"x"))
    linda.write(["job", 10, b"y"], life=60)
    assert heard.get(timeout=PATIENCE) == ("put", ("job", 3, b"x"))
    assert linda.read_all(wanted) == [linda.read(wanted)] == [linda.take(("job", 3, b"x"))]
    assert linda.take(wanted, timeout=0) is None
    with pytest.raises(TypeError):
        linda.write("job")


def test_blob_space(grid):
    blobs = patterns.BlobSpace(grid, "files", indexed={"size": "INTEGER"}, labels={"a": "b"})
    blobs.put(b"\xff", {"size": 9})
    blobs.put(b"")
    [found] = patterns.BlobSpace.find(grid, labels={"a": "b"})
    assert (found.name, found.options["indexed"]) == ("files", {"size": "INTEGER"})
    assert (found.count(), found.count("size > ?", 5), found.space.count()) == (2, 1, 2)
    assert found.take(*blobs.having({"size": 9})) == patterns.BlobItem(b"\xff", {"size": 9})


def test_domain(grid):
    domain, changes = patterns.Domain(grid, "app"), queue.Queue()
    domain.set_rules(max_list_length=2)
    assert domain.rules() == {"max_age": None, "max_list_length": 2}
    domain.set("day", date(2024, 2, 29))
    for n in range(3):
        domain.add_to_list("recent", n)
    assert (domain.get("day"), domain.list("recent")) == (date(2024, 2, 29), (1, 2))
    assert (domain.keys(), patterns.Domain.names(grid)) == (["day", "recent"], ["app"])
    with domain.watch(changes.put, "recent"):
        assert changes.get(timeout=PATIENCE) == patterns.DomainChange(
            "initial", "recent", None, (1, 2)
        )
    assert domain.remove("day") is True


def test_shared_data_changes_atomically_by_python_functions(grid):
    shared = patterns.SharedHash(grid, "counts")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: shared.update("n", lambda n: (n or 0) + 1), range(200)))
    with pytest.raises(ZeroDivisionError):
        shared.update("n", lambda n: n / 0)
    assert shared.all() == {"n": 200}

    point = patterns.SharedStruct(grid, "point", {"x": 1, "y": 2}, is_volatile=True)
    assert point.update(lambda fields: fields.update(x=5)) == point.get() == {"x": 5, "y": 2}
    array = patterns.SharedArray(grid, "array", 2)
    array.set(1, {"a": 1})
    assert (array.size, array.all()) == (2, (None, {"a": 1}))
    matrix = patterns.SharedMatrix(grid, "matrix", 2, 2)
    matrix.set_row(0, [1.5, "b"])
    assert (matrix.get(0, 1), matrix.column(0)) == ("b", (1.5, None))


def test_streams(grid):
    broadcast = patterns.BroadcastStream(grid, "news")
    broadcast.append_all(["a", None, "c"])
    reader = broadcast.reader()
    assert [next(reader), next(reader), reader.next_batch(9)] == ["a", None, ("c",)]
    assert (reader.next(0), reader.position, broadcast.end()) == (None, 3, 3)

    stream = patterns.QueueStream(grid, "work")
    stream.append(1)
    with pytest.raises(ValueError), stream.claim():
        raise ValueError
    with stream.claim(0) as claim:
        assert claim.value == 1
    assert stream.take(0) is None


def test_semaphore_and_barrier(grid):
    semaphore = patterns.Semaphore(grid, "one", 1)
    with semaphore.acquire() as permit:
        assert (permit.number, semaphore.acquire(0)) == (0, None)
    semaphore.acquire(0).release()

    barrier = patterns.Barrier(grid, "meet", 2)
    with ThreadPoolExecutor() as pool:
        other = pool.submit(barrier.wait)
        assert barrier.wait() == other.result(PATIENCE) == 1


def test_a_registration_lasts_until_it_or_its_grid_is_closed(grid):
    service = grid.new_session()
    patterns.Registration(service, "api", "host:1")
    gc.collect()
    with patterns.NameReference(grid, "api") as reference:
        instance = reference.resolve()
        reference.report_failure(instance)
    assert patterns.look_up(grid, "api") == [patterns.Instance(instance.id, "host:1")]
    with refused("closed"):
        reference.resolve()
    service.close()
    assert patterns.look_up(grid, "api") == []


def test_a_callback_can_close_its_own_watch(grid):
    seen = queue.Queue()

    def note(instances):
        if instances:
            watch.close()
            seen.put(instances)

    watch = patterns.NameWatch(grid, "api", note)
    with patterns.Registration(grid, "api", "host:1") as registration:
        assert seen.get(timeout=PATIENCE) == [registration.instance]


def test_near_cache_and_live_view(jobs):
    with (
        patterns.NearCache(jobs, max_entries=1) as cache,
        patterns.LiveView(jobs, "n > ?", 1) as view,
    ):
        cache.put({"n": 2}, ttl=60)
        wait_until(lambda: cache.get(2) and cache.counts().hits)
        wait_until(lambda: len(view) == 1)
        assert view.entries() == [view.get(2)] == [cache.take(2)]


def test_a_built_in_store(grid, jobs, tmp_path):
    store = patterns.sqlite_store(tmp_path / "jobs.db", "jobs", jobs.definition())
    with patterns.StoredSpace(grid, jobs, store) as stored:
        stored.put({"n": 1})
        stored.flush()
    assert sqlite3.connect(tmp_path / "jobs.db").execute("SELECT n FROM jobs").fetchall() == [(1,)]


def test_a_store_written_in_python(grid, jobs):
    class Store(dict):
        def load(self, key):
            return self[key]

        def save(self, collect):
            self.collect = collect
            self.update(collect())

    store = Store({(1,): {"n": 1}})
    with patterns.StoredSpace(grid, jobs, store, write_delay=0) as stored:
        assert (stored.get(1), numbers(jobs.query())) == ({"n": 1}, [1])
        with refused("callback_failed", "KeyError"):
            stored.get(2)
        stored.remove(1)
        wait_until(lambda: stored.unsaved() == 0)
    assert store == {(1,): None}
    with refused("invalid_argument", "inside save"):
        store.collect()


def test_a_callback_can_drop_the_last_reference_to_its_grid(grid):
    own, dropped = [grid.new_session()], queue.Queue()
    own[0].create("present", "n INTEGER").put({"n": 1}, ephemeral=True)
    patterns.NameWatch(own[0], "api", lambda instances: instances and dropped.put(own.clear()))
    with patterns.Registration(grid, "api", "host:1"):
        dropped.get(timeout=PATIENCE)
    wait_until(lambda: grid.space("present").count() == 0)
