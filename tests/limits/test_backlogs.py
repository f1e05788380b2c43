"""What may pile up behind a reader or a callback."""

import threading
from concurrent.futures import ThreadPoolExecutor

from program import PATIENCE

BLOBS = "id INTEGER PRIMARY KEY, body BLOB"
MEBIBYTE = bytes(1 << 20)


def test_a_listener_may_fall_64_mib_behind(grid):
    blobs = grid.create("blobs", BLOBS)
    within, beyond = (blobs.event_browser("id < ?", end, timeout=PATIENCE) for end in (63, 68))
    assert within.next().kind == beyond.next().kind == "synced"
    for key in range(68):
        blobs.put({"id": key, "body": MEBIBYTE})
    assert [within.next().kind for _ in range(63)] == ["put"] * 63
    assert any(beyond.next().kind == "reset" for _ in range(68))


def test_a_batch_waits_while_64_mib_of_them_await_their_callbacks(grid):
    blobs = grid.create("blobs", BLOBS)
    gate = threading.Event()

    def start(key):
        """Gives whether callbacks could end by the time that it had started."""
        blobs.batch().put({"id": key, "body": MEBIBYTE}).run(lambda _: gate.wait(PATIENCE))
        return gate.is_set()

    with ThreadPoolExecutor(1) as pool:
        try:
            starts = [pool.submit(start, key) for key in range(65)]
            starts[63].result(PATIENCE / 2)
            assert blobs.get(63, PATIENCE)
            assert blobs.get(64, 0.1) is None
        finally:
            gate.set()
    assert [start.result() for start in starts] == [False] * 64 + [True]
    assert blobs.get(64, PATIENCE)
