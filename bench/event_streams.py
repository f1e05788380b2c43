"""Do many HTTP event streams, each with a filter of its own, stay current under steady writes?

Each write matches one stream, and carries the time at which it was due. A read's lag is that of the
oldest event in it. Every event must arrive, and no stream may be reset.
"""

import argparse
import contextlib
import os
import re
import resource
import select
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, urlsplit

FIELDS = "id INTEGER PRIMARY KEY, sensor INTEGER, level INTEGER, due INTEGER"
KEYS = 100_000
DUE = re.compile(rb'"due":(\d+)}')
END_OF_EVENT = b"}\n\n"
PATIENCE_SECONDS = 30


def open_stream(url: str, sensor: int) -> socket.socket:
    address = urlsplit(url)
    stream = socket.create_connection((address.hostname, address.port or 80), PATIENCE_SECONDS)
    condition = quote(f"sensor = {sensor} AND level >= {sensor % 100}")
    target = f"/v1/spaces/readings/events?scope=new&filter={condition}"
    stream.sendall(f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    received = b""
    while not received.endswith(b'"synced"' + END_OF_EVENT + b"\r\n"):
        received += (more := stream.recv(4096))
        if not more or b'"error"' in received:
            raise SystemExit(f"stream {sensor} was refused: {received!r}")
    stream.setblocking(False)
    return stream


def write(command: list[str], streams: int, rate: int, total: int) -> None:
    start = time.monotonic_ns()
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as put:
        assert put.stdin
        for first in range(0, total, step := max(1, rate // 1000)):
            due = start + first * 10**9 // rate
            time.sleep(max(0, due - time.monotonic_ns()) / 1e9)
            keys = streams * max(1, KEYS // streams)
            lines = (
                f'{{"id":{n % keys},"sensor":{n % streams},"level":100,"due":{due}}}\n'
                for n in range(first, min(first + step, total))
            )
            put.stdin.write("".join(lines).encode())


def read(streams: list[socket.socket], total: int, deadline: float) -> list[float]:
    """Gives the lags in milliseconds."""
    poller = select.epoll()
    for stream in streams:
        poller.register(stream, select.EPOLLIN)
    lags, events = [], 0
    unfinished = dict.fromkeys((stream.fileno() for stream in streams), b"")
    while events < total:
        if time.monotonic() > deadline:
            raise SystemExit(f"only {events:,} of {total:,} events came")
        for descriptor, _ in poller.poll(1):
            text = unfinished[descriptor] + os.read(descriptor, 1 << 16)
            whole, end, unfinished[descriptor] = text.rpartition(END_OF_EVENT)
            if b'"reset"' in whole:
                raise SystemExit("a stream fell behind and was reset")
            events += whole.count(b'"event":"put"')
            if due := DUE.search(whole + end):
                lags.append((time.monotonic_ns() - int(due[1])) / 1e6)
    return sorted(lags)


def cpu_seconds(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/tuplegrid")
    parser.add_argument("--streams", type=int, default=5000)
    parser.add_argument("--rate", type=int, default=50_000, help="writes a second")
    parser.add_argument("--seconds", type=int, default=20)
    options = parser.parse_args()
    total = options.rate * options.seconds
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with contextlib.ExitStack() as stack:
        serve = [options.program, "serve", "--memory", "--listen", "127.0.0.1:0"]
        server = stack.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        assert server.stdout
        address, url = (server.stdout.readline().split()[-1] for _ in range(2))
        client = [options.program, "--server", address]
        subprocess.run([*client, "create", "readings", FIELDS], check=True)
        streams = [stack.enter_context(open_stream(url, n)) for n in range(options.streams)]

        start, cpu_before = time.monotonic(), cpu_seconds(server.pid)
        if os.fork() == 0:
            write([*client, "put", "readings"], options.streams, options.rate, total)
            os._exit(0)
        stack.callback(os.wait)
        lags = read(streams, total, start + options.seconds + PATIENCE_SECONDS)
        elapsed = time.monotonic() - start
        cores = (cpu_seconds(server.pid) - cpu_before) / elapsed

    print(f"{options.streams:,} streams got all {total:,} events, {total / elapsed:,.0f} a second")
    median, p99 = (lags[int(share * len(lags))] for share in (0.5, 0.99))
    print(f"lag: median {median:.1f} ms, p99 {p99:.1f} ms, worst {lags[-1]:.1f} ms")
    print(f"the server used {cores:.2f} cores")


if __name__ == "__main__":
    main()
