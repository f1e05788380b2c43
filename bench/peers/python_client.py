"""One side of the Python benchmark. Each line of input names a kind of work and its seconds.

usage: python_client.py tuplegrid|redis HOST:PORT POPULATION PACKAGE_FOLDER
"""

import importlib
import queue
import random
import struct
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

BATCH_SIZE = 64
ROW: dict[str, Any] = {"name": "n" * 16, "city": "c" * 8, "age": 42, "score": 0.5, "note": "x" * 48}
SEEN = datetime(2024, 2, 29, 12, 30, tzinfo=UTC)

Keys = list[int]


def require(holds: bool) -> None:
    if not holds:
        sys.exit("a result is wrong")


class Ours:
    def __init__(self, address: str) -> None:
        self.people = importlib.import_module("tuplegrid").connect(address).space("people")
        self.row = ROW | {"id": 0, "seen": SEEN}
        self.name = "Tuplegrid"
        self.events: queue.SimpleQueue[Any] | None = None

    def put(self, keys: Keys) -> None:
        for self.row["id"] in keys:  # noqa: B020
            self.people.put(self.row)

    def get(self, keys: Keys) -> None:
        require(all(len(self.people.get(key).tuple["note"]) == 48 for key in keys))

    def put_batch(self, keys: Keys) -> None:
        batch = self.people.batch()
        for self.row["id"] in keys:  # noqa: B020
            batch.put(self.row)
        require(all(result.version for result in batch.run()))

    def get_batch(self, keys: Keys) -> None:
        batch = self.people.batch()
        for key in keys:
            batch.get(key)
        require(all(len(result.entry.tuple["note"]) == 48 for result in batch.run()))

    def query(self, keys: Keys) -> None:
        first = min(keys)
        found = self.people.query("id BETWEEN ? AND ?", first, first + len(keys) - 1)
        require(sum(len(entry["note"]) for entry in found) == 48 * len(keys))

    def query_all(self, keys: Keys) -> int:
        count = sum(len(entry["note"]) == 48 for entry in self.people.query())
        require(count == self.people.count())
        return count

    def listen(self, keys: Keys) -> None:
        if self.events is None:
            self.events = queue.SimpleQueue()
            self.people.listen(callback=self.events.put, scope="new_entries")
            require(self.events.get(timeout=60).kind == "synced")
        for key in keys:
            self.put([key])
            require(self.events.get(timeout=60).tuple["id"] == key)

    def was_put(self, key: int) -> bool:
        return bool(self.people.get(key).tuple == self.row | {"id": key})


class Peer:
    """Its best case: values are encoded beforehand, and what is read stays bytes."""

    def __init__(self, address: str) -> None:
        redis, hiredis = map(importlib.import_module, ["redis", "hiredis"])
        host, port = address.split(":")
        self.client = redis.Redis(host, int(port), protocol=2, single_connection_client=True)
        fields = ROW | {"seen": int(SEEN.timestamp() * 1e6)}
        self.row = {name.encode(): str(value).encode() for name, value in fields.items()}
        self.row[b"score"] = struct.pack("d", ROW["score"])
        self.name = f"redis-py {redis.__version__} with hiredis {hiredis.__version__}"

    def put(self, keys: Keys) -> None:
        for key in keys:
            self.client.hset(key, mapping=self.row)

    def get(self, keys: Keys) -> None:
        require(all(len(self.client.hgetall(key)[b"note"]) == 48 for key in keys))

    def put_batch(self, keys: Keys) -> None:
        batch = self.client.pipeline(transaction=False)
        for key in keys:
            batch.hset(key, mapping=self.row)
        require(not any(batch.execute()))

    def get_batch(self, keys: Keys) -> None:
        batch = self.client.pipeline(transaction=False)
        for key in keys:
            batch.hgetall(key)
        require(all(len(result[b"note"]) == 48 for result in batch.execute()))

    def was_put(self, key: int) -> bool:
        return bool(self.client.hgetall(key) == self.row)


def measure(work: Callable[[Keys], int | None], seconds: float, rows: int) -> tuple[float, int]:
    """The rate, and the last key. Work gives its number of rows, unless that is one a key.

    Choosing the keys isn't timed.
    """
    spent, count = 0.0, 0
    while spent < seconds:
        keys = random.choices(range(rows), k=BATCH_SIZE)
        start = time.perf_counter()
        count += work(keys) or len(keys)
        spent += time.perf_counter() - start
    return count / spent, keys[-1]


def main() -> None:
    library, address, population, package_folder = sys.argv[1:]
    sys.path[0] = package_folder
    random.seed(1)
    side = Ours(address) if library == "tuplegrid" else Peer(address)
    print("ready as", side.name, flush=True)
    for line in sys.stdin:
        work, seconds = line.split()
        rate, last_key = measure(getattr(side, work), float(seconds), int(population))
        require(not work.startswith("put") or side.was_put(last_key))
        print("rate", rate, flush=True)


main()
