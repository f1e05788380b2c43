"""Calls a server over HTTP, and holds every answer against the OpenAPI file."""

import http.client
import json
import re
from pathlib import Path
from types import MappingProxyType
from urllib.parse import urlencode, urlsplit

import jsonschema
import yaml
from program import PATIENCE, Server

ROOT = Path(__file__).resolve().parents[2]
OPENAPI_TEXT = (ROOT / "net/http/openapi.yaml").read_text()
OPENAPI = yaml.safe_load(OPENAPI_TEXT)


def resolved(node):
    """With references followed, and `allOf` merged into one list of properties."""
    if isinstance(node, list):
        return [resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, kind, name = node["$ref"].split("/")
        return resolved(OPENAPI["components"][kind][name])
    node = {name: resolved(item) for name, item in node.items()}
    for part in node.pop("allOf", []):
        node["properties"] = part["properties"] | node.get("properties", {})
        node["required"] = part.get("required", []) + node.get("required", [])
    # So that an answer can't have a member that the file lacks.
    return node | {"additionalProperties": False} if "properties" in node else node


OPERATIONS = {
    (method.upper(), path): resolved(operation)
    for path, item in OPENAPI["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def check(method, path, status, media_type, body):
    for (its_method, pattern), operation in OPERATIONS.items():
        if its_method == method and re.fullmatch(re.sub(r"{\w+}", "[^/]*", pattern), path):
            response = operation["responses"]["default" if status >= 400 else str(status)]
            if status != 204:
                schema = response["content"][media_type]["schema"]
                jsonschema.Draft202012Validator(schema).validate(body)


class Stream:
    """Server-Sent Events."""

    def __init__(self, connection, path):
        self.connection, self.path = connection, path
        self.response = connection.getresponse()
        self.last_id = None

    def __iter__(self):
        for line in self.response:
            name, _, value = line.decode().removesuffix("\n").partition(": ")
            if name == "id":
                self.last_id = value
            elif name == "data":
                yield json.loads(value)

    def next(self):
        event = next(iter(self))
        check("GET", self.path, self.response.status, self.response.headers["Content-Type"], event)
        return event

    def take(self, count):
        """Each as its kind, followed by its key."""
        events = (self.next() for _ in range(count))
        return [(event["event"], *event.get("key", [])) for event in events]

    def close(self):
        self.response.close()
        self.connection.close()


class WebServer(Server):
    headers = MappingProxyType({})

    def start(self):
        super().start()
        self.url = self.process.output.through("\n").removeprefix("console on ").strip()
        self.host = urlsplit(self.url).netloc

    def open_connection(self):
        return http.client.HTTPConnection(self.host, timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None, **query):
        """Gives the connection, with the answer yet to be read."""
        connection = self.open_connection()
        self.callback(connection.close)
        if not isinstance(body, bytes | None):
            body = json.dumps(body).encode()
        target = f"{path}?{urlencode(query)}" if query else path
        connection.request(method, target, body, self.headers | (headers or {}))
        return connection

    def ask(self, method, path, *arguments, **query):
        """Gives the status and the body."""
        connection = self.send(method, path, *arguments, **query)
        response = connection.getresponse()
        body, media_type = response.read().decode(), response.headers.get_content_type()
        connection.close()
        if media_type == "application/json":
            body = json.loads(body)
        check(method, path.partition("?")[0], response.status, media_type, body)
        return response.status, body

    def ok(self, *arguments, **query):
        status, body = self.ask(*arguments, **query)
        assert status in (200, 204), body
        return body

    def error(self, *arguments, **query):
        status, body = self.ask(*arguments, **query)
        return status, body["error"]["code"]

    def create(self, name, fields, tuples=(), **options):
        """Gives the space's path."""
        self.ok("POST", "/v1/spaces", {"name": name, "fields": fields, **options})
        self.ok("POST", f"/v1/spaces/{name}/entries", list(tuples))
        return f"/v1/spaces/{name}"

    def stream(self, space, after=None, **query):
        headers = {"Last-Event-ID": after} if after else {}
        return Stream(
            self.send("GET", f"{space}/events", None, headers, **query), f"{space}/events"
        )

    def metrics(self):
        lines = self.ok("GET", "/metrics").splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name.removeprefix("tuplegrid_"): float(value) for name, value in samples}
