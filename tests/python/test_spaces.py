import gc
import queue
import threading
from datetime import UTC, datetime, timedelta

import pytest
import tuplegrid
from expectations import PATIENCE, numbers, refused, wait_until
from tuplegrid import Field, Index


@pytest.fixture
def stock(grid):
    return grid.create("stock", "region TEXT, id INTEGER, n INTEGER, PRIMARY KEY (region, id)")


def item(n, id=1):
    return {"region": "eu", "id": id, "n": n}


def test_operations_by_key(stock):
    version = stock.put(item(1))
    assert stock.get(("eu", 1)) == tuplegrid.Entry(item(1), ("eu", 1), version, 0)
    assert stock.put_if_absent(item(2)) is None
    assert stock.compare_and_put(version + 1, item(2)) is None
    assert stock.compare_and_put(version, item(2)) > version
    assert stock.compare_and_put(item(2), item(3))
    updated = stock.update(("eu", 1), add={"n": 4})
    assert updated["n"] == 7
    assert stock.compare_and_take(item(1)) is None
    assert stock.compare_and_take(("eu", 1), updated.version).tuple == item(7)
    assert stock.update(("eu", 1), set={"n": 8}, create=True).tuple == item(8)
    assert stock.take(("eu", 1))["n"] == 8
    assert stock.get(("eu", 1), timeout=0.01) is None
    with refused("invalid_tuple", "region"):
        stock.check({"id": 1})


def test_a_batch_has_a_result_for_each_operation(stock):
    batch = stock.batch().put(item(1)).put({"id": "x"}).put_if_absent(item(2))
    batch.compare_and_put(item(1), item(3)).update(("eu", 1), add={"n": 1}).get(("eu", 1))
    batch.compare_and_take(item(4)).take(("eu", 1)).lock(("eu", 2))
    assert len(batch) == 9
    put, bad, absent, swapped, updated, got, taken, missed, locked = batch.run()
    assert 0 == absent.version < put.version < swapped.version < updated.version
    assert bad.error.code == "invalid_tuple"
    assert got.entry.tuple == taken.entry.tuple == item(4)
    assert missed.entry is None
    assert len(batch) == 0

    later = queue.Queue()
    batch.release(locked.lock).put(item(5, id=2)).run(later.put)
    assert [result.error for result in later.get(timeout=PATIENCE)] == [None, None]


def test_operations_by_filter(jobs):
    batch = jobs.batch()
    for n in range(1000):
        batch.put({"n": n})
    batch.run()
    assert numbers(jobs.query("n >= ?", 10, order_by="n")) == list(range(10, 1000))
    assert numbers(jobs.query(order_by="n DESC", limit=2)) == [999, 998]
    assert jobs.get_any("n = 3")["n"] == jobs.get_any("n = 3", timeout=PATIENCE)["n"] == 3
    assert jobs.take_any("n = ?", 3)["n"] == 3
    assert (jobs.clear("n < 500"), jobs.count()) == (499, 500)
    assert "key" in jobs.explain("n = 1")
    with refused("invalid_filter", "no field m"):
        jobs.query("m = 1")


def test_a_definition_makes_the_same_space_again(grid):
    indexes = ["a", Index(["a", "id"], "hash")]
    options = {"ttl": timedelta(minutes=1), "labels": {"team": "x"}, "capacity": 9, "evict": "lru"}
    space = grid.create("s", "id INTEGER PRIMARY KEY, a TEXT", indexes=indexes, **options)
    grid.alter("s", add_fields="b DATE", drop_indexes=["a"])
    made = space.definition()
    assert (made.key, made.fields[2]) == (["id"], Field("b", "DATE", False))
    assert made.options.items() >= (options | {"ttl": 60, "indexes": indexes[1:]}).items()
    assert grid.create(made.name, made.declaration, **made.options).name == "s"

    space.put({"id": 1}, at=datetime.now(UTC) + timedelta(days=1))
    [info] = grid.spaces({"team": "x"})
    assert (info.definition, info.entries, info.delayed) == (made, 1, 1)
    with refused("invalid_argument", "none of: none, lru"):
        grid.create("t", "a TEXT", evict="oldest")
    grid.drop("s")
    assert grid.find("s") is None


def test_a_transaction_commits_unless_its_block_raises(grid, stock):
    with grid.transaction() as move:
        move.put(stock, item(1))
        move.update(stock, ("eu", 1), add={"n": 1})
        assert (move.get(stock, ("eu", 1))["n"], stock.count()) == (2, 0)
    with pytest.raises(ZeroDivisionError), grid.transaction(pessimistic=True) as move:
        move.take(stock, ("eu", 1))["n"] / 0
    with refused("conflict"), grid.transaction() as move:
        move.put(stock, item(move.get(stock, ("eu", 1))["n"] + 1))
        stock.update(("eu", 1), add={"n": 10})
    with grid.transaction() as move:
        move.take(stock, ("eu", 1))
        move.roll_back()
    assert stock.get(("eu", 1))["n"] == 12


def test_a_listener_lasts_without_its_handle_until_the_grid_closes(grid, jobs):
    events = queue.Queue()
    jobs.put({"n": 1})
    jobs.listen("n < ?", 5, callback=events.put)
    gc.collect()
    assert [events.get(timeout=PATIENCE).kind for _ in range(2)] == ["initial", "synced"]
    version = jobs.put({"n": 1})
    assert events.get(timeout=PATIENCE) == tuplegrid.Event("put", {"n": 1}, (1,), version, {"n": 1})
    grid.close()
    with refused("closed"):
        jobs.get(1)


def test_a_callback_that_raises_ends_its_listener_with_the_traceback(jobs):
    errors = queue.Queue()
    listener = jobs.listen(callback=lambda event: 1 / 0, on_error=errors.put)
    assert errors.get(timeout=PATIENCE).code == "callback_failed"
    assert "ZeroDivisionError" in str(listener.error)
    assert "test_spaces.py" in str(listener.error)


def test_callbacks_run_where_the_executor_says_and_may_call_the_grid(jobs):
    work, seen = queue.Queue(), []

    def note(event):
        seen.append((threading.current_thread(), jobs.count()))

    with jobs.listen(callback=note, executor=work.put):
        while not seen:
            work.get(timeout=PATIENCE)()
    assert seen == [(threading.current_thread(), 0)]


def test_a_session_lasts_as_long_as_anything_that_came_from_it(grid, jobs):
    own = grid.new_session().space("jobs")
    own.put({"n": 1}, ephemeral=True)
    lock = own.lock(2)
    del own
    assert jobs.count() == 1
    del lock
    wait_until(lambda: jobs.count() == 0)


def test_a_folder_keeps_its_data_and_a_backup_restores_it(tmp_path):
    with tuplegrid.open(tmp_path / "data", threads=2) as grid:
        grid.create("jobs", "n INTEGER").put({"n": 1})
        grid.backup(tmp_path / "backup")
    tuplegrid.restore(tmp_path / "backup", tmp_path / "restored")
    for folder in ("data", "restored"):
        with tuplegrid.open(str(tmp_path / folder)) as grid:
            assert numbers(grid.space("jobs").query()) == [1]


def test_a_server_tells_what_it_holds_and_can_close_itself_when_asked(tmp_path):
    server = tuplegrid.Server(
        listen="127.0.0.1:0", data=tmp_path, on_shutdown=lambda: server.close()
    )
    with tuplegrid.connect(server.address) as grid:
        grid.create("jobs", "n INTEGER").put({"n": 1})
        statistics = server.statistics()
        assert list(statistics.oldest_ready) == ["jobs"]
        assert sum(statistics.journal.syncs.counts.values()) > 0
        assert [member.is_client for member in grid.status().members].count(False) == 1
        grid.shut_down()
    with refused("closed"):
        server.grid()
