"""What a connection may send, and what it may cost."""

import contextlib
import http.client
import json
import os
import resource
import socket
import subprocess
from pathlib import Path

import pytest
from deployment import wait_for
from program import PATIENCE, Reader
from web import WebServer

MIB = 2**20


def connect(web, request=""):
    connection = web.enter_context(socket.create_connection(web.host.split(":"), PATIENCE))
    connection.sendall(request.encode())
    return connection


def head(line, *fields):
    return "\r\n".join([line, "Host: localhost", *fields, "", ""])


def answer_of(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.load(response)


def announce(web, size):
    """Gives the connection, and whether the body is wanted."""
    line = "POST /v1/spaces/notes/entries HTTP/1.1"
    connection = connect(web, head(line, f"Content-Length: {size}", "Expect: 100-continue"))
    is_wanted = connection.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) == b"HTTP/1.1 100"
    return connection, is_wanted


@pytest.mark.parametrize(
    ("request_text", "status"),
    [
        ("nonsense\r\n\r\n", 400),
        (head("GET /healthz HTTP/1.1", "X: " + "x" * 79 * 1024), 200),
        (head("GET /healthz HTTP/1.1", "X: " + "x" * 80 * 1024), 431),
        (head("GET /healthz HTTP/1.1", *["X:"] * 99), 200),
        (head("GET /healthz HTTP/1.1", *["X:"] * 100), 431),
        (head("POST /v1/spaces HTTP/1.1", "Content-Length: 1", "Transfer-Encoding: chunked"), 400),
        (head("POST /v1/spaces HTTP/1.1", "Transfer-Encoding: chunked") + "z\r\n", 400),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_request_that_cannot_be_read_is_told_so(web, request_text, status):
    assert answer_of(connect(web, request_text))[0] == status


def test_a_request_may_come_a_byte_at_a_time(web, numbers):
    chunks = '4\r\n{"fi\r\ne\r\nlter":"n > 1"}\r\n0\r\nHost: example.test\r\n\r\n'
    request = head(f"POST {numbers}/count HTTP/1.1", "Empty:", "Transfer-Encoding: chunked")
    connection = connect(web)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for _ in range(2):
        for byte in request + chunks:
            connection.sendall(byte.encode())
        assert answer_of(connection) == (200, {"count": 2})


@pytest.mark.parametrize("version", ["--http1.0", "--http2"])
def test_a_client_of_another_version_gets_whole_streams(web, numbers, version):
    url = f"{web.url}{numbers}/events?scope=snapshot"
    words = ["curl", "--disable", "--noproxy", "*", "-sS", version, url, url]
    done = subprocess.run(words, capture_output=True, text=True, timeout=PATIENCE, check=True)
    assert done.stdout.count("\ndata: ") == 8


@pytest.mark.parametrize(("max_tuple", "limit"), [("1MiB", 8 * MIB), ("512MiB", 768 * MIB)])
def test_the_limit_of_a_body_follows_that_of_a_tuple(max_tuple, limit):
    with WebServer("--memory", "--max-tuple", max_tuple) as web:
        assert announce(web, limit)[1]
        assert answer_of(announce(web, limit + 1)[0])[0] == 413


def test_bodies_share_a_budget_that_leaves_room_for_small_ones():
    with WebServer("--memory", "--max-tuple", "1MiB") as web:
        notes = web.create("notes", "text TEXT")
        large = [announce(web, 8 * MIB)[0] for _ in range(4)]
        status, body = answer_of(announce(web, MIB)[0])
        assert (status, "32 MiB of request bodies" in body["error"]["message"]) == (503, True)
        web.ok("POST", f"{notes}/entries", {"text": "small"})
        large[0].sendall(b"{}".ljust(8 * MIB))
        assert answer_of(large[0])[0] == 200
        wait_for(lambda: announce(web, 8 * MIB)[1])


def test_clients_that_stall_are_let_go_and_an_idle_one_is_not(web, numbers):
    idle = connect(web, head("GET /v1/spaces HTTP/1.1"))
    answer_of(idle)
    texts = ["", "GET /healthz HTT", head(f"POST {numbers}/count HTTP/1.1", "Content-Length: 2")]
    for connection in [connect(web, text) for text in texts]:
        assert connection.recv(1) == b""
    idle.sendall(head("GET /v1/spaces HTTP/1.1").encode())
    assert answer_of(idle)[0] == 200


def test_a_connection_past_the_limit_is_told_so_and_an_event_source_to_come_back():
    with WebServer("--memory", "--http-connections", "1") as web:
        assert web.send("GET", "/v1/spaces").getresponse().status == 200
        status, body = web.ask("GET", "/v1/spaces")
        assert (status, "limit of 1 HTTP connections" in body["error"]["message"]) == (503, True)
        web.ok("GET", "/healthz")
        wish = {"Accept": "text/event-stream"}
        response = web.send("GET", "/v1/spaces/any/events", None, wish).getresponse()
        assert (response.status, response.headers["Content-Type"]) == (200, wish["Accept"])
        assert response.read().startswith(b"retry: 1000\n: ")


def test_the_server_takes_all_descriptors_that_it_may():
    with WebServer("--memory", descriptors=(128, 512)) as web:
        assert resource.prlimit(web.process.pid, resource.RLIMIT_NOFILE) == (512, 512)


def test_the_server_outlasts_the_end_of_its_descriptors(web):
    used = Path(f"/proc/{web.process.pid}/fd")
    room = max(map(int, os.listdir(used))) + 5
    resource.prlimit(web.process.pid, resource.RLIMIT_NOFILE, (room, room))
    with contextlib.ExitStack() as crowd:
        for _ in range(room):
            crowd.enter_context(connect(web, head("GET /v1/spaces HTTP/1.1")))
        wait_for(lambda: len(os.listdir(used)) == room)
        late = connect(web, head("GET /healthz HTTP/1.1"))
    Reader(late.fileno()).through('"ok"')
