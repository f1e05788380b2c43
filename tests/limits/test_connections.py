"""Connections, subscriptions and file descriptors."""

import os
import ssl
import struct
from pathlib import Path

import pytest
import tuplegrid
from program import wait_until
from refusal import refused
from wire import ask, dial, read_to_the_end

NUMBERS = "n INTEGER PRIMARY KEY"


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


def test_a_quarter_of_the_descriptors_may_wait_to_log_in(serve):
    server = serve("--memory", "--threads", "1", open_files=512)
    limit = (512 - 256) // 4

    def is_heard(stranger):
        """It is gone afterwards. Those who came before it have been accepted."""
        stranger.sendall(struct.pack("<I", 1028))
        return b"claims" in read_to_the_end(stranger)

    within = [dial(server) for _ in range(limit)]
    assert all(is_heard(stranger) for stranger in reversed(within))
    oldest, *others = [dial(server) for _ in range(limit + 1)]
    assert read_to_the_end(oldest) == b""
    assert all(is_heard(stranger) for stranger in others)


@pytest.mark.parametrize(("within", "beyond"), [(0.1, 0.099), (3600, 3600.001)])
def test_a_session_timeout_is_from_100_ms_to_an_hour(server, within, beyond):
    with refused("invalid_argument", "from 100 ms to an hour"):
        tuplegrid.connect(server.address, session_timeout=beyond)
    try:
        tuplegrid.connect(server.address, session_timeout=within).close()
    except tuplegrid.Error as error:
        # A busy machine may need more than 100 ms to connect.
        assert within < 1 and error.code != "invalid_argument"


def seconds_until_probes(address):
    """For each socket that was accepted at this address and has its keepalive timer running."""
    port = int(address.rpartition(":")[2])
    rows = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    return [
        int(timer[3:], 16) / os.sysconf("SC_CLK_TCK")
        for _, local, _, state, _, timer, *_ in rows
        if local == f"0100007F:{port:04X}" and state == "01" and timer.startswith("02:")
    ]


def test_a_quiet_connection_is_probed_within_a_minute(web):
    web.connect()
    assert ask(web, "GET", "/v1/spaces")[0] == 200
    wait_until(lambda: 0 < max(seconds_until_probes(web.address), default=0) <= 60)
    wait_until(lambda: 0 < max(seconds_until_probes(web.http_address), default=0) <= 20)


def test_a_tls_handshake_may_take_16_kib(serve, tmp_path):
    security = tuplegrid.SecurityFolder(tmp_path / "security")
    security.certify(["127.0.0.1"])
    security.set_user(tuplegrid.User("root", [tuplegrid.Grant("admin", "*")]))
    server = serve("--memory", "--threads", "1", "--security", str(security.path), has_http=True)

    def send(address, padding_kib, message):
        tls = ssl.create_default_context(cafile=security.authority_file)
        # The rest of a handshake takes under 2 KiB.
        tls.set_alpn_protocols(["http/1.1", *["x" * 127] * 8 * padding_kib])
        try:
            with tls.wrap_socket(dial(server, address), server_hostname="127.0.0.1") as connection:
                connection.sendall(message)
                return connection.recv(4096)
        except ssl.SSLError, ConnectionError:
            return b""

    frame, probe = struct.pack("<I", 1028), b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
    assert b"claims" not in send(server.address, 16, frame)
    server.process.errors.through("sent too much before it logged in")
    assert b"claims" in send(server.address, 14, frame)
    assert send(server.http_address, 16, probe) == b""
    assert send(server.http_address, 14, probe).startswith(b"HTTP/1.1 200")


def test_a_session_may_have_1000_member_listeners(grid):
    listeners = [grid.listen_to_members(lambda _: None) for _ in range(1000)]
    with refused("too_large", "limit of 1000 member listeners"):
        grid.listen_to_members(lambda _: None)
    listeners[0].close()
    grid.listen_to_members(lambda _: None)
