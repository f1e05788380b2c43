"""Each operation, on each interface: refused with too few rights, and done with just enough."""

import json
from typing import NamedTuple

import pytest
from secured import SecuredServer, code_of, grants, make_folder

FIELDS = "n INTEGER PRIMARY KEY"
USERS = {
    "outsider": grants(admin="job other* *x"),
    "reader": grants(read="*"),
    "looker": grants(read="jobs"),
    "writer": grants(write="jobs"),
    "all_writer": grants(write="*"),
    "owner": grants(admin="jo*"),
    "finisher": grants(write="jobs results"),
    "peeker": grants(write="jobs", read="results failed"),
    "undertaker": grants(write="failed", read="jobs"),
    "redriver": grants(write="jobs failed"),
    "half_founder": grants(admin="new", write="*"),
    "founder": grants(admin="new*"),
}
JOBS = "/v1/spaces/jobs"


class Operation(NamedTuple):
    refused: str
    allowed: str
    python: object
    command: tuple | None
    http: tuple | None


def jobs(grid):
    return grid.space("jobs")


def listen(grid):
    assert jobs(grid).event_browser(scope="snapshot").next().tuple == {"n": 1}


def move(grid):
    with grid.transaction() as transaction:
        transaction.put(grid.space("results"), transaction.take(jobs(grid), 1).tuple)


def read_in_transaction(grid):
    with grid.transaction() as transaction:
        assert transaction.get(jobs(grid), 1)


def fail_job(grid):
    jobs(grid).lock_browser().next(5).fail("no paper")


def reading(python, command, http):
    return Operation("outsider", "looker", python, command, http)


def writing(python, command, http):
    return Operation("outsider reader", "writer", python, command, http)


def owning(python, command, http):
    return Operation("outsider all_writer", "owner", python, command, http)


LETTERS = {"max_deliveries": 1, "dead_letter": "new-letters"}
OPERATIONS = {
    "get": reading(lambda g: jobs(g).get(1), ("get", "jobs", "1"), ("GET", f"{JOBS}/entries/1")),
    "query": reading(lambda g: list(jobs(g).query()), ("query", "jobs"), ("POST", f"{JOBS}/query")),
    "count": reading(
        lambda g: jobs(g).count(), ("query", "jobs", "--count"), ("POST", f"{JOBS}/count")
    ),
    "export": reading(lambda g: jobs(g).get_any(), ("export", "jobs"), ("GET", f"{JOBS}/entries")),
    "definition": reading(
        lambda g: jobs(g).definition(), ("query", "jobs", "--explain"), ("GET", JOBS)
    ),
    "listen": reading(
        listen, ("watch", "jobs", "--scope", "snapshot"), ("GET", f"{JOBS}/events?scope=snapshot")
    ),
    "read in a transaction": reading(read_in_transaction, None, None),
    "read dead letters": Operation(
        "writer owner",
        "peeker",
        lambda g: list(g.space("failed").query()),
        ("query", "failed"),
        ("POST", "/v1/spaces/failed/query"),
    ),
    "create what exists": Operation(
        "outsider",
        "peeker",
        lambda g: g.create("results", FIELDS),
        ("create", "results", FIELDS),
        ("POST", "/v1/spaces", {"name": "results", "fields": FIELDS}),
    ),
    "put": writing(
        lambda g: jobs(g).put({"n": 5}),
        ("put", "jobs", '{"n": 5}'),
        ("PUT", f"{JOBS}/entries/5", {}),
    ),
    "update": writing(
        lambda g: jobs(g).update(5, create=True),
        None,
        ("PATCH", f"{JOBS}/entries/5", {"create": True}),
    ),
    "take by key": writing(lambda g: jobs(g).take(1), None, ("DELETE", f"{JOBS}/entries/1")),
    "take": writing(lambda g: jobs(g).take_any(), ("take", "jobs"), ("POST", f"{JOBS}/take")),
    "clear": writing(lambda g: jobs(g).clear(), None, None),
    "make a dead letter": writing(
        fail_job, ("work", "jobs", "--until-empty", "--", "false"), ("POST", f"{JOBS}/lock")
    ),
    "transaction": Operation(
        "writer peeker",
        "finisher",
        move,
        ("work", "jobs", "--until-empty", "--results", "results", "--", "cat"),
        None,
    ),
    "redrive": Operation(
        "writer peeker undertaker",
        "redriver",
        lambda g: g.redrive("jobs"),
        ("redrive", "jobs"),
        ("POST", f"{JOBS}/redrive"),
    ),
    "create": Operation(
        "owner all_writer",
        "half_founder",
        lambda g: g.create("new", FIELDS),
        ("create", "new", FIELDS),
        ("POST", "/v1/spaces", {"name": "new", "fields": FIELDS}),
    ),
    "create with dead letters": Operation(
        "half_founder",
        "founder",
        lambda g: g.create("new", FIELDS, **LETTERS),
        ("create", "new", FIELDS, "--max-deliveries", "1", "--dead-letter", "new-letters"),
        ("POST", "/v1/spaces", {"name": "new", "fields": FIELDS, **LETTERS}),
    ),
    "alter": owning(
        lambda g: g.alter("journal", add_fields="m TEXT"),
        ("alter", "journal", "--add", "m TEXT"),
        None,
    ),
    "drop": owning(
        lambda g: g.drop("journal"), ("drop", "journal"), ("DELETE", "/v1/spaces/journal")
    ),
    "back up": Operation(
        "all_writer owner", "root", lambda g: g.backup("backup"), ("backup", "backup"), None
    ),
    "status": Operation("", "outsider", lambda g: g.status(), ("status",), ("GET", "/v1/members")),
    "metrics": Operation("owner", "reader", None, None, ("GET", "/metrics")),
}


def by_python(user, call):
    with user.grid() as grid:
        return code_of(lambda: call(grid))


def by_command(user, words):
    done = user.attempt(*words)
    if done.returncode == 0:
        return None
    is_denial = done.returncode == 2 and user.credentials.user in done.stderr and not done.stdout
    return "denied" if is_denial else done.stderr


def by_http(user, request):
    response = user.send(*request).getresponse()
    body = response.read()
    if response.status < 300:
        assert b'"error"' not in body
        return None
    return json.loads(body)["error"]["code"] if response.status == 403 else body


INTERFACES = {"python": by_python, "command": by_command, "http": by_http}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = make_folder(tmp_path_factory.mktemp("rights") / "security", **USERS)
    with SecuredServer(folder, "--threads", "2") as started:
        yield started


@pytest.fixture
def grid(server, tmp_path, monkeypatch):
    """Root's, with a job and a dead letter."""
    monkeypatch.chdir(tmp_path)
    with server.grid() as opened:
        opened.create("jobs", FIELDS, max_deliveries=1, dead_letter="failed").put({"n": 2})
        fail_job(opened)
        jobs(opened).put({"n": 1})
        for name in ("results", "journal"):
            opened.create(name, FIELDS)
        yield opened
        for space in sorted(
            opened.spaces(), key=lambda one: not one.definition.options["dead_letter"]
        ):
            opened.drop(space.definition.name)


def state_of(grid):
    return [
        (space.definition, [entry.tuple for entry in grid.space(space.definition.name).query()])
        for space in grid.spaces()
    ]


@pytest.mark.parametrize(
    ("name", "interface"),
    [(name, way) for name, one in OPERATIONS.items() for way in INTERFACES if getattr(one, way)],
)
def test_an_operation_needs_its_rights(server, grid, name, interface):
    operation, attempt = OPERATIONS[name], INTERFACES[interface]
    before = state_of(grid)
    for user in operation.refused.split():
        assert attempt(server.as_user(user), getattr(operation, interface)) == "denied", user
        assert state_of(grid) == before
    assert attempt(server.as_user(operation.allowed), getattr(operation, interface)) is None


def test_a_job_is_completed_over_http_only_with_the_right_to_write_its_results(server, grid):
    for name, status in [("peeker", 403), ("finisher", 204)]:
        user = server.as_user(name)
        held = "/v1/locks/" + user.ok("POST", f"{JOBS}/lock")["entries"][0]["lock"]
        results = {"space": "results", "tuples": [{"n": 1}]}
        assert user.ask("POST", f"{held}/complete", results)[0] == status
        assert grid.space("results").count() == 1 - jobs(grid).count() == (status == 204)
        user.ask("POST", f"{held}/release")


@pytest.mark.usefixtures("grid")
def test_a_user_is_shown_only_the_spaces_that_it_may_read(server):
    user, names = server.as_user("owner"), ["jobs", "journal"]
    assert [space.definition.name for space in user.grid().spaces()] == names
    assert [space["name"] for space in user.rows("spaces")] == names
    assert [space["name"] for space in user.ok("GET", "/v1/spaces")["spaces"]] == names


def test_only_who_owns_every_space_may_end_the_server(folder):
    with SecuredServer(folder) as root:
        ann = root.as_user("ann")
        assert by_python(ann, lambda grid: grid.shut_down()) == "denied"
        assert by_command(ann, ["shutdown"]) == "denied"
        root.run("shutdown")
        assert root.process.wait() == 0
