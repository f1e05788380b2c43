"""A file of any size is imported or refused in little memory."""

import random
import re
import select
from pathlib import Path

import pytest

MIB = 1 << 20


def measure_import(server, chunks, *flags):
    """Pipes the chunks in, and gives the messages and the peak of memory."""
    process = server.spawn("import", "s", "-", *flags)
    for chunk in chunks:
        process.stdin.write(chunk.encode())
    process.stdin.close()
    # The peak that wait4 gives would include this program's own.
    peak = 0
    while not select.select([process.stderr], [], [], 0.002)[0]:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1]) * 1024
    return process.errors.rest(), peak


def scattered_keys(count):
    yield "k\n"
    for start in range(0, count, 1000):
        yield "".join(f"{n * 7919 % count}\n" for n in range(start, start + 1000))


def test_memory_does_not_grow_with_the_keys(server):
    server.env["ASAN_OPTIONS"] = "quarantine_size_mb=0"
    peaks = []
    for count in (400_000, 3_000_000):
        messages, peak = measure_import(server, [*scattered_keys(count), "7919\n"], "--key", "k")
        assert f"line {count + 2} has the same key as line 3" in messages
        peaks.append(peak)
    assert 0 < peaks[1] < peaks[0] + 24 * MIB


@pytest.mark.parametrize(
    ("start", "cause"),
    [('a,b\n1,"', "were never closed"), ("a,b\n1,", "line 2 is longer than any tuple")],
)
def test_an_endless_row_is_refused(server, start, cause):
    filler = "x" * (MIB - 1) + ("\n" if start.endswith('"') else "x")
    messages, _ = measure_import(server, [start, *[filler] * 130], "--delimiter", ",")
    assert cause in messages


@pytest.mark.parametrize("start", ["", '"",'])
def test_a_row_of_endless_cells_is_refused(server, start):
    assert "line 2 has more cells" in server.refusal(
        "import", "s", "-", stdin=f"a,b\n{start}{',' * MIB}\n"
    )


def test_a_late_row_that_is_too_large_keeps_every_row_out(server):
    messages, _ = measure_import(server, ["a,b\n1,x\n2,", *["x" * MIB] * 64])
    assert "line 3: a tuple of" in messages and "past the limit of 64 MiB" in messages
    assert server.rows("spaces") == []


@pytest.mark.parametrize("seed", range(6))
def test_the_first_repeat_of_a_key_is_found_in_any_order(server, seed):
    print("seed", seed)
    chance = random.Random(seed)
    keys = [(a, b) for a in "pqr" for b in range(-5, 5)]
    if seed % 2:
        chance.shuffle(keys)
    first, second = sorted(chance.sample(range(len(keys)), 2))
    keys.insert(second, keys[first])
    content = "b,a\n" + "".join(f"{b},{a}\n" for a, b in keys)
    message = server.refusal("import", "s", "-", "--key", "a,b", stdin=content)
    assert f"line {second + 2} has the same key as line {first + 2}" in message
