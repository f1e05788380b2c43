"""Each limit on an HTTP request, just below and just above."""

import json
import resource
import select

import pytest
from program import PATIENCE
from wire import answer_of, ask, head, request, send_http

KIB, MIB = 1 << 10, 1 << 20
NOTES = "/v1/spaces/notes"


@pytest.fixture
def notes(web):
    return web.connect().create("notes", "id INTEGER PRIMARY KEY, doc JSON")


def announce(web, size):
    """Gives the status: 100 if the body is wanted, which then has its share of the budget."""
    fields = f"Content-Length: {size}", "Expect: 100-continue"
    with send_http(web, head("POST", f"{NOTES}/entries", *fields)).makefile("rb") as answer:
        return int(answer.readline().split()[1])


def test_a_head_may_have_80_kib(web):
    def of_size(size):
        return head("GET", "/healthz", "X: " + "x" * (size - len(head("GET", "/healthz", "X: "))))

    assert answer_of(send_http(web, of_size(80 * KIB)))[0] == 200
    assert answer_of(send_http(web, of_size(80 * KIB + 1)))[0] == 431


def test_a_body_may_have_96_mib_and_those_over_16_kib_four_times_that(web, notes):
    assert announce(web, 96 * MIB + 1) == 413
    assert [announce(web, 96 * MIB) for _ in range(4)] == [100] * 4
    assert announce(web, 16 * KIB + 1) == 503
    assert announce(web, 16 * KIB) == 100


def test_an_array_may_have_a_million_elements(web, notes):
    def post(count):
        # The first is no tuple, which is seen once all are counted, and saves writing them.
        return ask(web, "POST", f"{NOTES}/entries", b"[0" + b",{}" * (count - 1) + b"]")

    status, text = post(1_000_000)
    assert (status, "in tuple 1:" in text) == (400, True)
    status, text = post(1_000_001)
    assert (status, "over 1000000 elements" in text) == (413, True)


@pytest.mark.parametrize(
    ("method", "body", "limit"),
    [("PUT", '{"doc": @}', 1023), ("PATCH", '{"set": {"doc": @}}', 1022)],
)
def test_json_may_nest_1023_levels_or_one_less_in_an_update(web, notes, method, body, limit):
    def write(levels):
        text = body.replace("@", "[" * levels + "1" + "]" * levels)
        return ask(web, method, f"{NOTES}/entries/1", text.encode())

    notes.put({"id": 1})
    status, text = write(limit + 1)
    assert (status, "levels" in text) == (400, True)
    assert notes.count("doc IS NULL") == 1
    assert write(limit)[0] == 200


@pytest.mark.parametrize(("option", "limit"), [("timeout_ms", 3_600_000), ("lease_ms", 86_400_000)])
def test_a_wait_may_last_an_hour_and_a_lease_a_day(web, notes, option, limit):
    notes.put({"id": 1})
    status, text = ask(web, "POST", f"{NOTES}/lock", {option: limit + 1})
    assert (status, f"to {limit}," in text) == (400, True)
    status, text = ask(web, "POST", f"{NOTES}/lock", {option: limit})
    assert (status, len(json.loads(text)["entries"])) == (200, 1)


@pytest.fixture
def many_descriptors():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    if before[1] < 4096:
        pytest.skip("the hard limit on open files is below 4096")
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, before[1]))
    yield 4096
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


@pytest.mark.parametrize(("stack_mib", "limit"), [(1, 1000), (8, 128)])
def test_1000_requests_may_wait_if_their_stacks_fit(many_descriptors, serve, stack_mib, limit):
    options = {"has_http": True, "stack_mib": stack_mib, "open_files": many_descriptors}
    web = serve("--memory", "--threads", "1", **options)
    assert ask(web, "POST", "/v1/spaces", {"name": "notes", "fields": "id INTEGER"})[0] == 200
    take = request("POST", f"{NOTES}/take", {"timeout_ms": 3_600_000})
    takers, answered = {}, select.poll()
    for _ in range(limit + 1):
        taker = send_http(web, take)
        takers[taker.fileno()] = taker
        answered.register(taker, select.POLLIN)
    ((last, _),) = answered.poll(PATIENCE * 1000)
    status, text = answer_of(takers.pop(last))
    assert (status, f"{limit} requests that wait" in text) == (503, True)
    assert ask(web, "POST", f"{NOTES}/entries", [{}] * limit)[0] == 200
    assert {answer_of(taker)[0] for taker in takers.values()} == {200}
