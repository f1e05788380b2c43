"""How long does one client's `get` take while another asks the same shard for something costly?"""

import argparse
import contextlib
import multiprocessing
import subprocess
import time
from collections.abc import Callable

import tuplegrid

MIB = 1 << 20
MANY_TERMS = " OR ".join(f"id + 0 = {-n}" for n in range(1, 10_000))
MUCH_TEXT = " OR ".join(f"UPPER(body) LIKE '%{n}%'" for n in range(200))


def fill(space: tuplegrid.Space, count: int, size: int) -> None:
    batch = space.batch()
    for key in range(count):
        batch.put({"id": key, "body": "a" * size})
    batch.run()


def write_under_a_listener(small: tuplegrid.Space, _: tuplegrid.Space) -> None:
    with small.event_browser(f"{MUCH_TEXT} OR id + 0 = 1023", scope="new_entries") as events:
        fill(small, 1024, 1000)
        events.next(), events.next()


def write_under_a_browser(small: tuplegrid.Space, _: tuplegrid.Space) -> None:
    with small.take_browser(MUCH_TEXT, scope="new_entries", timeout=0) as queue:
        fill(small, 1024, 1000)
        queue.next()


def get_a_batch(_: tuplegrid.Space, large: tuplegrid.Space) -> None:
    batch = large.batch()
    for key in range(200):
        batch.get(key)
    batch.run()


def join_much_text(_: tuplegrid.Space, large: tuplegrid.Space) -> None:
    with contextlib.suppress(tuplegrid.Error):
        large.count("id < 3 AND " + "||".join(["body"] * 20) + " = ''")


LOADS: dict[str, Callable[[tuplegrid.Space, tuplegrid.Space], object]] = {
    "Nothing": lambda _, __: time.sleep(0.5),
    "Compiling 256 KiB of `+1`": lambda small, _: small.explain("id" + "+1" * 131_000 + "=0"),
    "A scan with 10,000 computed terms": lambda small, _: small.count(MANY_TERMS),
    "A scan with 200 `UPPER(…) LIKE` on 1 KB": lambda small, _: small.count(MUCH_TEXT),
    "1,024 puts under a listener with that filter": write_under_a_listener,
    "1,024 puts under a TAKE browser with it": write_under_a_browser,
    "Joining 20 copies of 1 MiB": join_much_text,
    "A batch get of 200 × 1 MiB": get_a_batch,
    "A query of 200 × 1 MiB": lambda _, large: sum(1 for _ in large.query()),
    "The same, ordered": lambda _, large: sum(1 for _ in large.query(order_by="id")),
}


def be_costly(address: str, load: str) -> None:
    with tuplegrid.connect(address) as grid:
        LOADS[load](grid.space("small"), grid.space("large"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/tuplegrid")
    options = parser.parse_args()
    serve = [options.program, "serve", "--memory", "--listen", "127.0.0.1:0", "--http", "off"]
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        assert server.stdout
        address = server.stdout.readline().split()[-1]
        grid = stack.enter_context(tuplegrid.connect(address))
        small = grid.create("small", "id INTEGER PRIMARY KEY, body TEXT")
        fill(small, 1024, 1000)
        fill(grid.create("large", "id INTEGER PRIMARY KEY, body TEXT"), 200, MIB)

        print("| Another client asks for | The slowest `get` |\n|---|---|")
        for load in LOADS:
            other = multiprocessing.get_context("spawn").Process(
                target=be_costly, args=(address, load)
            )
            other.start()
            slowest = 0.0
            while other.is_alive():
                start = time.monotonic()
                small.get(1)
                slowest = max(slowest, time.monotonic() - start)
            if other.exitcode:
                raise SystemExit(f"{load} failed")
            print(f"| {load} | {slowest * 1000:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
