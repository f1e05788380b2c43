"""Everything that has 10 s, side by side. A busy machine can make them later, but never earlier."""

import os
import selectors
import signal
import socket
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from program import PATIENCE, Reader
from wire import answer_of, dial, head, request, send_http

HOLDER = """
import sys, tuplegrid
with tuplegrid.connect(sys.argv[1]) as grid:
    print("connected", flush=True)
    input()
    grid.space("numbers").put({"n": 1}, ephemeral=True)
    print("holding", flush=True)
    input()
"""


def record_hello(server):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        client = server.spawn("spaces", "--server", f"127.0.0.1:{listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            size = connection.recv(4, socket.MSG_WAITALL)
            hello = size + connection.recv(*struct.unpack("<I", size), socket.MSG_WAITALL)
            client.kill()
    return hello


def freeze_a_holder(server):
    """Gives a time at which its session had yet to be heard for the last time."""
    words = [sys.executable, "-B", "-c", HOLDER, server.address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    holder = server.enter_context(subprocess.Popen(words, **pipes))
    server.callback(holder.kill)
    output = Reader(holder.stdout.fileno())
    output.through("connected")
    start = time.monotonic()
    holder.stdin.write(b"\n")
    output.through("holding")
    holder.send_signal(signal.SIGSTOP)
    os.waitpid(holder.pid, os.WUNTRACED)
    return start


def time_of_expiry(events):
    while events.next().kind in ("synced", "put"):
        pass
    return time.monotonic()


def times_of_closing(connections):
    times = {}
    with selectors.DefaultSelector() as selector:
        for name, connection in connections.items():
            selector.register(connection, selectors.EVENT_READ, name)
        while selector.get_map():
            ready = selector.select(PATIENCE)
            assert ready, connections.keys() - times.keys()
            for key, _ in ready:
                if not key.fileobj.recv(4096):
                    times[key.data] = time.monotonic()
                    selector.unregister(key.fileobj)
    return times


def test_those_who_stall_are_let_go_after_10_s_and_no_sooner(serve):
    server = serve("--memory", "--threads", "1", has_http=True, open_files=256)
    numbers = server.connect().create("numbers", "n INTEGER PRIMARY KEY")
    events = numbers.event_browser(timeout=PATIENCE)
    hello = record_hello(server)
    last_heard = freeze_a_holder(server)

    start = time.monotonic()
    stalled = {name: dial(server) for name in ("no hello", "half a hello", "no session")}
    stalled["half a hello"].sendall(hello[:-1])
    stalled["no session"].sendall(hello)
    idle = send_http(server, request("GET", "/v1/spaces"))
    stalled["half a later head"] = send_http(server, request("GET", "/v1/spaces"))
    assert answer_of(idle)[0] == answer_of(stalled["half a later head"])[0] == 200
    stalled["half a later head"].sendall(b"GET /v1/spa")
    stalled["half a body"] = send_http(server, request("POST", "/v1/spaces", {})[:-1])
    stalled["half a head"] = send_http(server, b"GET /v1/spa")
    stalled["a stranger between requests"] = send_http(server, head("GET", "/healthz"))
    # With room for one more, they are not yet the crowd in which each has a second.
    stalled |= {f"no head {n}": send_http(server, b"") for n in range(256 // 8 - 4)}

    with ThreadPoolExecutor() as pool:
        expiry = pool.submit(time_of_expiry, events)
        times = times_of_closing(stalled)
    # It takes two sweeps, 5 s apart, to find this one.
    assert times.pop("no session") - start >= 5
    assert {name: end - start for name, end in times.items() if end - start < 10} == {}
    # Less the time between two heartbeats.
    assert expiry.result() - last_heard > 8.5
    assert numbers.count() == 0
    idle.sendall(request("GET", "/v1/spaces"))
    assert answer_of(idle)[0] == 200
