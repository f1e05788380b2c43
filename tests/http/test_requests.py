"""Spaces, keys, queries and queues."""

import json
import socket
from urllib.parse import quote

import pytest
from program import ALL_TYPES, PATIENCE, Reader, wait_until


def keys(answer):
    return [entry["key"][0] for entry in answer["entries"]]


def test_a_space_is_created_with_its_options_listed_and_dropped(web):
    options = {
        "indexes": [["b", "a"]],
        "hash_indexes": [["b"]],
        "volatile": True,
        "distribute_by": ["a"],
        "labels": {"team": "billing"},
        "ttl_ms": 60_000,
        "capacity": 10,
        "evict": "lru",
        "max_deliveries": 3,
        "dead_letter": "dead",
        "back_off_ms": 5,
        "max_back_off_ms": 50,
        "serial_by": "a",
    }
    wish = {"name": "a/b é", "fields": "a INTEGER PRIMARY KEY, b TEXT", **options}
    space = web.ok("POST", "/v1/spaces", wish)
    assert (space["key"], space["options"]) == (["a"], space["options"] | options)
    assert web.error("POST", "/v1/spaces", wish | {"ttl_ms": 1}) == (409, "definition_conflict")
    assert [space["name"] for space in web.ok("GET", "/v1/spaces")["spaces"]] == ["a/b é", "dead"]
    path = "/v1/spaces/" + quote("a/b é", safe="")
    assert web.ok("GET", path) == space
    web.ok("DELETE", path)
    assert web.error("GET", path) == (404, "no_such_space")


def test_every_type_comes_back_as_the_command_line_shows_it(web):
    bag = web.create("bag", ALL_TYPES)
    row = {"b": True, "i": 2**63 - 1, "d": 0.5, "t": '"\n東', "x": "AP8=", "day": "2024-02-29"}
    row |= {"at": "2024-02-29T12:30:00Z", "j": {"a": [1, None]}}
    written = web.ok("POST", f"{bag}/entries", row)
    entry = web.ok("GET", f"{bag}/entries/{written['id']}")
    assert entry["version"] == written["version"]
    assert entry["tuple"] == row == web.rows("query", "bag")[0]


def test_a_key_of_several_fields_may_hold_commas_and_slashes(web):
    stock = web.create("stock", "shop TEXT, day DATE, n INTEGER, PRIMARY KEY (shop, day)")
    path = f"{stock}/entries/a%2Cb%2Fc+d,2024-01-31"
    web.ok("PUT", path, {"n": 1})
    assert web.ok("PATCH", path, {"add": {"n": 2}})["tuple"]["n"] == 3
    assert web.ok("DELETE", path)["key"] == ["a,b/c+d", "2024-01-31"]
    for method in ("GET", "PATCH", "DELETE"):
        assert web.error(method, path) == (404, "no_such_entry")
    assert web.ok("PATCH", path, {"set": {"n": 7}, "create": True})["tuple"]["n"] == 7


def test_a_conditional_write_changes_nothing_unless_it_holds(web, numbers):
    path = f"{numbers}/entries/9"
    first = web.ok("PUT", path, {"note": "a"}, if_absent="true")["version"]
    second = web.ok("PUT", path, {"note": "b"}, if_version=first)["version"]
    assert web.error("PUT", path, {}, if_absent="true") == (412, "comparison_failed")
    assert web.error("PUT", path, {}, if_version=first) == (412, "comparison_failed")
    assert web.error("DELETE", path, if_version=first) == (412, "comparison_failed")
    assert web.ok("DELETE", path, if_version=second)["tuple"]["note"] == "b"


def test_an_array_is_checked_whole_and_has_a_result_for_each_tuple(web):
    small = web.create("small", "n INTEGER PRIMARY KEY", capacity=1)
    status, answer = web.ask("POST", f"{small}/entries", [{"n": 1}, {}])
    assert (status, web.count("small")) == (400, 0)
    assert answer["error"]["message"].startswith("in tuple 2: ")
    status, answer = web.ask("POST", f"{small}/entries", [{"n": 1}, {"n": 2}])
    assert status == 207
    assert [result.get("error", {}).get("code") for result in answer["results"]] == [None, "full"]
    assert web.error("PUT", f"{small}/entries/2", {}) == (507, "full")


def test_a_put_can_be_delayed_or_short_lived(web, numbers):
    web.ok("PUT", f"{numbers}/entries/1", {}, delay_ms=600_000)
    web.ok("PUT", f"{numbers}/entries/2", {}, at="2200-01-01T00:00:00+01:00")
    web.ok("PUT", f"{numbers}/entries/3", {}, ttl_ms=1)
    wait_until(lambda: web.ok("GET", numbers)["entries"] == 2)
    assert web.ok("GET", numbers)["delayed"] == 2


def test_parameters_stay_values(web, numbers):
    web.ok("PUT", f"{numbers}/entries/4", {"note": "' OR 1=1 --"})
    wish = {"filter": "note = ? OR n < ?", "parameters": ["' OR 1=1 --", 2.5]}
    assert web.ok("POST", f"{numbers}/count", wish) == {"count": 3}
    wish |= {"order_by": "n DESC", "limit": 2}
    assert keys(web.ok("POST", f"{numbers}/query", wish)) == [4, 2]
    wish["parameters"] = json.dumps(wish["parameters"])
    assert keys(web.ok("GET", f"{numbers}/entries", **wish)) == [4, 2]


def test_a_long_answer_comes_whole_or_says_that_it_did_not(web):
    rows = [{"n": n, "note": "x" * 2000} for n in range(10_000)]
    space = web.create("long", "n INTEGER PRIMARY KEY, note TEXT", rows)
    answer = json.load(web.send("GET", f"{space}/entries", order_by="n").getresponse())
    assert [entry["tuple"] for entry in answer["entries"]] == rows
    unread = web.send("GET", f"{space}/entries").getresponse()
    web.ok("DELETE", space)
    assert json.load(unread)["error"]["code"] == "no_such_space"


def test_a_mistake_in_a_filter_has_its_position(web, numbers):
    status, answer = web.ask("GET", f"{numbers}/entries", filter="note = '東' AND nn > 1")
    assert (status, answer["error"]["code"], answer["error"]["position"]) == (
        400,
        "invalid_filter",
        16,
    )


BAD_REQUESTS = [
    ("GET", "/entries/x", None, 'n is INTEGER, and "x" is not'),
    ("GET", "/entries/1,2", None, "the key of numbers is"),
    ("GET", "/entries/%zz", None, "two hexadecimal digits"),
    ("GET", "/entries/%ff", None, "UTF-8"),
    ("GET", "/entries?limit=-1", None, "limit takes a number from 0"),
    ("GET", "/entries?limit=1&limit=2", None, "given twice"),
    ("GET", "/entries?parameters=%7B%7D", None, "must be a JSON array"),
    ("GET", "/entries?limit=x" + "%C3%A9" * 50, None, "limit takes INTEGER"),
    ("GET", "/events?scope=old", None, "all, new, snapshot"),
    ("PUT", "/entries/1", {"n": 2}, "1 in the path, but 2 in the body"),
    ("PUT", "/entries/1", {"colour": 2}, "colour"),
    ("POST", "/entries", b"", "not valid JSON"),
    ("POST", "/entries", b'[{"n": 1}', "must be a JSON array"),
    ("POST", "/entries", b'[{"n": 1}] []', "more after"),
    ("POST", "/entries", b"[" * 5000 + b"]" * 5000, "a tuple is a JSON object"),
    ("POST", "/take", b'{"filter": "\xff"}', "not valid JSON"),
    ("POST", "/take", {"filtre": "n = 9"}, "they are: filter"),
    ("POST", "/take?filter=n%3D9", None, "not an option here"),
    ("POST", "/take", {"timeout_ms": "1s"}, "timeout_ms takes INTEGER"),
    ("POST", "/lock", {"lease_ms": 0}, "lease_ms takes a number from 1"),
]


def test_a_bad_request_is_told_why_and_changes_nothing(web, numbers):
    before = web.ok("GET", numbers)
    for method, path, body, cause in BAD_REQUESTS:
        status, answer = web.ask(method, numbers + path, body)
        assert status == 400
        assert cause in answer["error"]["message"]
    assert web.ok("GET", numbers) == before
    assert web.error("GET", "/v2") == (404, "no_such_route")
    assert web.error("PUT", f"{numbers}/take") == (405, "no_such_route")


def test_pipelined_requests_take_effect_in_order(web, numbers):
    head = f"{numbers}/entries/1 HTTP/1.1\r\nHost: localhost\r\n"
    requests = "".join(
        f'PUT {head}Content-Length: 14\r\n\r\n{{"note": "{n}"}}GET {head}\r\n'
        for n in range(10, 60)
    )
    host, port = web.host.split(":")
    with socket.create_connection((host, port), PATIENCE) as connection:
        connection.sendall(requests.encode())
        answers = Reader(connection.fileno())
        for n in range(10, 60):
            answers.through('"note":"')
            assert answers.through('"') == f'{n}"'


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_the_limit_is_refused_and_the_connection_goes_on(web, numbers, is_chunked):
    parts = [b'{"n": 4}', *[b" " * 2**20] * 97]
    headers = {} if is_chunked else {"Content-Length": sum(map(len, parts))}
    connection = web.send("GET", "/healthz")
    connection.getresponse().read()
    connection.request("POST", f"{numbers}/entries", parts, headers)
    response = connection.getresponse()
    assert (response.status, json.load(response)["error"]["code"]) == (413, "too_large")
    connection.request("POST", f"{numbers}/count", [b'{"filter": ', b'"n > 1"}'])
    assert json.load(connection.getresponse()) == {"count": 2}


def test_an_array_over_the_limit_is_refused(web, numbers):
    body = b"[" + b"{}," * 1_000_000 + b"{}]"
    assert web.error("POST", f"{numbers}/entries", body) == (413, "too_large")


def waiting(web):
    return web.metrics()["http_waiting_requests"]


def test_waits_end_with_what_is_put_and_hold_nothing_else_up(web, numbers):
    wish = {"filter": "n >= 100", "timeout_ms": 60_000}
    takers = [web.send("POST", f"{numbers}/take", wish) for _ in range(40)]
    getter = web.send("GET", f"{numbers}/entries/99", timeout_ms=60_000)
    wait_until(lambda: waiting(web) == 41)
    web.ok("POST", f"{numbers}/entries", [{"n": n} for n in range(99, 140)])
    taken = sorted(keys(json.load(taker.getresponse())) for taker in takers)
    assert taken == [[n] for n in range(100, 140)]
    assert json.load(getter.getresponse())["key"] == [99]
    assert keys(web.ok("POST", f"{numbers}/take", wish | {"timeout_ms": 1})) == []
    assert keys(web.ok("POST", f"{numbers}/take", {"order_by": "n DESC", "limit": 2})) == [99, 3]


@pytest.mark.parametrize("verb", ["take", "lock"])
def test_a_client_that_left_is_given_nothing(web, numbers, verb):
    waiter = web.send("POST", f"{numbers}/{verb}", {"filter": "n = 9", "timeout_ms": 3_600_000})
    wait_until(lambda: waiting(web) == 1)
    waiter.close()
    wait_until(lambda: waiting(web) == 0)
    web.ok("PUT", f"{numbers}/entries/9", {})
    assert web.ok("GET", numbers)["ready"] == 4


def test_a_wait_for_a_key_ends_with_its_timeout_or_its_client(web, numbers):
    assert web.error("GET", f"{numbers}/entries/9", timeout_ms=1) == (404, "no_such_entry")
    wait_until(lambda: waiting(web) == 0)
    waiter = web.send("GET", f"{numbers}/entries/9", timeout_ms=3_600_000)
    wait_until(lambda: waiting(web) == 1)
    waiter.close()
    wait_until(lambda: waiting(web) == 0)


def test_a_server_that_ends_tells_those_who_wait(web, numbers):
    waiter = web.send("POST", f"{numbers}/take", {"filter": "n = 9", "timeout_ms": 3_600_000})
    wait_until(lambda: waiting(web) == 1)
    web.run("shutdown")
    assert waiter.getresponse().status == 503
    assert web.process.wait(PATIENCE) == 0


@pytest.fixture
def jobs(web):
    options = {"max_deliveries": 2, "dead_letter": "dead", "back_off_ms": 1}
    return web.create("jobs", "n INTEGER PRIMARY KEY", [{"n": 1}], **options)


def lock(web, jobs, **wish):
    (job,) = web.ok("POST", f"{jobs}/lock", {"timeout_ms": 60_000, **wish})["entries"]
    return job, f"/v1/locks/{job['lock']}"


def test_a_job_is_completed_together_with_its_results(web, jobs, numbers):
    _, held = lock(web, jobs)
    assert web.ok("POST", f"{jobs}/lock") == {"entries": []}
    unfit = {"space": "numbers", "tuples": [{"n": 4}, {}]}
    assert web.error("POST", f"{held}/complete", unfit) == (400, "invalid_tuple")
    assert (web.count("jobs"), web.count("numbers")) == (1, 3)
    web.ok("POST", f"{held}/complete", {"space": "numbers", "tuples": [{"n": 4}, {"n": 5}]})
    assert (web.count("jobs"), web.count("numbers")) == (0, 5)
    assert web.error("POST", f"{held}/complete") == (410, "lock_lost")


def test_a_job_comes_back_when_its_lease_ends(web, jobs):
    first, lapsed = lock(web, jobs)
    web.ok("POST", f"{lapsed}/extend", {"lease_ms": 1})
    second, held = lock(web, jobs)
    assert second["token"] > first["token"]
    assert second["deliveries"] == 2
    assert web.error("POST", f"{lapsed}/complete") == (410, "lock_lost")
    web.ok("POST", f"{held}/complete")
    assert web.count("jobs") == web.count("dead") == 0


def test_a_failed_job_becomes_a_dead_letter_and_is_redriven(web, jobs):
    web.ok("POST", lock(web, jobs)[1] + "/release")
    for _ in range(2):
        web.ok("POST", lock(web, jobs)[1] + "/fail", {"reason": "no paper"})
    assert web.rows("query", "dead")[0]["_reason"] == "no paper"
    assert web.ok("POST", f"{jobs}/redrive", {"filter": "_reason = 'no ink'"}) == {"count": 0}
    assert web.ok("POST", f"{jobs}/redrive") == {"count": 1}
    assert lock(web, jobs)[0]["deliveries"] == 1
