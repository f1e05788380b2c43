"""Bare connections to a server's two ports. They stay open until the server is closed."""

import contextlib
import http.client
import json
import socket

from program import PATIENCE


def dial(server, address=None):
    host, port = (address or server.address).rsplit(":", 1)
    return server.enter_context(socket.create_connection((host, int(port)), PATIENCE))


def read_to_the_end(connection):
    received = b""
    with contextlib.suppress(ConnectionResetError):
        while more := connection.recv(4096):
            received += more
    return received


def head(method, path, *fields):
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *fields, "", ""]).encode()


def send_http(server, message):
    connection = dial(server, server.http_address)
    connection.sendall(message)
    return connection


def request(method, path, body=b""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return head(method, path, f"Content-Length: {len(body)}") + body


def answer_of(connection):
    """Gives the status and the text."""
    with contextlib.closing(http.client.HTTPResponse(connection)) as response:
        response.begin()
        return response.status, response.read().decode()


def ask(server, *words):
    return answer_of(send_http(server, request(*words)))
