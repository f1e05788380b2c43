"""Connections, subscriptions and file descriptors."""

import contextlib
import socket
import struct

import tuplegrid
from program import PATIENCE, wait_until
from refusal import refused

NUMBERS = "n INTEGER PRIMARY KEY"


def dial(server):
    host, port = server.address.rsplit(":", 1)
    return server.enter_context(socket.create_connection((host, int(port)), PATIENCE))


def read_to_the_end(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := connection.recv(4096):
            received += more
    return received


def is_served(server):
    return server.attempt("spaces").returncode == 0


def test_a_session_may_have_its_limit_of_subscriptions(serve):
    server = serve("--memory", "--threads", "2", "--max-subscriptions", "50")
    numbers = server.connect().create("numbers", NUMBERS)
    streams = [numbers.event_browser("n = ?", n, scope="new_entries") for n in range(50)]
    for subscribe in numbers.event_browser, numbers.take_browser:
        with refused("too_large", "limit of 50"):
            subscribe()
    assert server.connect().space("numbers").event_browser().next().kind == "synced"
    numbers.put({"n": 49})
    assert [streams[49].next().kind for _ in range(2)] == ["synced", "put"]
    streams[0].close()
    assert numbers.event_browser().next().kind == "initial"


def test_a_server_takes_its_limit_of_connections(serve):
    server = serve("--memory", "--threads", "1", "--max-connections", "10")
    clients = [server.connect() for _ in range(10)]
    with refused("too_large", "limit of 10 connections"):
        tuplegrid.connect(server.address)
    numbers = clients[0].create("numbers", NUMBERS)
    numbers.put({"n": 1})
    assert numbers.get(1)
    for client in clients[5:]:
        client.close()
    wait_until(lambda: is_served(server))


def test_a_stranger_may_send_no_more_than_1_kib(server):
    within, beyond = dial(server), dial(server)
    within.sendall(struct.pack("<I", 1020))
    beyond.sendall(struct.pack("<I", 1028))
    assert b"claims 1032 bytes" in read_to_the_end(beyond)
    within.sendall(bytes(1020))
    assert b"malformed" in read_to_the_end(within)


def test_silent_strangers_make_way_for_a_client(serve):
    server = serve("--memory", "--threads", "1", open_files=64)
    strangers = [dial(server) for _ in range(100)]
    assert is_served(server)
    assert read_to_the_end(strangers[0]) == b""


def test_clients_leave_descriptors_for_the_journal(serve, tmp_path):
    server = serve("--data", str(tmp_path / "data"), "--threads", "1", open_files=64)
    numbers = server.connect().create("numbers", NUMBERS)
    others = []
    with refused("too_large", "limit of 24 connections"):
        while len(others) < 64:
            others.append(server.connect())
    numbers.put({"n": 1})
    for other in others:
        other.close()
    wait_until(lambda: is_served(server))


def test_running_out_of_descriptors_stops_only_newcomers(serve, tmp_path):
    server = serve("--data", str(tmp_path / "data"), "--threads", "1", open_files=64)
    blobs = server.connect().create("blobs", "id INTEGER PRIMARY KEY, body BLOB")
    blobs.put({"id": 0})
    # Those that are open stay so, and no other can be had.
    server.allow_descriptors(3)
    newcomer = server.spawn("query", "blobs", "--count")
    server.process.errors.through("Too many open files")
    # Enough for the journal to write a checkpoint.
    for turn in range(24):
        blobs.put({"id": 0, "body": bytes([turn]) * (1 << 20)})
    assert blobs.count("OCTET_LENGTH(body) % 2 = 0") == 1
    server.allow_descriptors(64)
    assert newcomer.output.rest() == "1\n"
    server.kill()
    server.start()
    assert server.connect().space("blobs").get(0)["body"][0] == 23
