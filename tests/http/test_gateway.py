"""Where it listens, whom it admits, and what it says of itself."""

import re
import resource
import socket
import subprocess

import pytest
from program import PATIENCE, Server, run, wait_until
from web import OPENAPI_TEXT, OPERATIONS, ROOT, WebServer


def test_the_openapi_file_has_exactly_the_routes_and_their_options(web):
    assert web.ok("GET", "/openapi.yaml") == OPENAPI_TEXT
    table = (ROOT / "net/http/gateway.cpp").read_text()
    assert set(re.findall(r'{"([A-Z]+)", "(/.*?)"', table)) == set(OPERATIONS)

    def accepted(*request, **query):
        message = web.ask(*request, **query)[1]["error"]["message"]
        assert "is not an option here" in message
        return set(re.findall(r"\w+", message.partition("they are:")[2]))

    for (method, pattern), operation in OPERATIONS.items():
        path = re.sub(r"{\w+}", "x", pattern)
        in_query = {one["name"] for one in operation.get("parameters", []) if one["in"] == "query"}
        assert accepted(method, path, unknown=1) == in_query
        if "requestBody" in operation:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            if "properties" in schema:
                assert accepted(method, path, {"unknown": 1}) == set(schema["properties"])


def test_the_manuals_example_runs(web):
    example = re.search(r"```sh\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.DOTALL)[1]
    script = 'curl() { command curl --fail-with-body --noproxy "*" -sS "$@"; }\n' + example
    script = script.replace("http://127.0.0.1:7434", web.url)
    subprocess.run(["bash", "-eo", "pipefail", "-c", script], timeout=PATIENCE, check=True)
    assert web.rows("query", "orders") == [{"id": 2, "price": 250}]


def test_a_page_from_elsewhere_is_kept_out(web, numbers):
    strangers = [
        {"Host": "example.test"},
        {"Host": "127.0.0.1.example.test:80"},
        {"Host": "example.test", "Origin": "http://example.test"},
        {"Origin": "http://example.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    for headers in strangers:
        assert web.error("POST", f"{numbers}/take", None, headers) == (403, "forbidden")
        assert web.error("GET", f"{numbers}/events", None, headers) == (403, "forbidden")
    assert web.count("numbers") == 3
    for host in ("localhost", "LOCALHOST:9", "[::1]:9", web.host):
        web.ok("GET", numbers, None, {"Host": host, "Origin": f"http://{host}"})
    web.ok("GET", "/", None, {"Sec-Fetch-Site": "cross-site"})


def test_a_named_origin_is_let_in():
    origin = "http://localhost:3000"
    with WebServer("--memory", "--http-origin", origin) as web:
        for method in ("OPTIONS", "GET"):
            response = web.send(method, "/v1/spaces", None, {"Origin": origin}).getresponse()
            assert response.status < 300
            assert response.headers["Access-Control-Allow-Origin"] == origin
        assert web.error("GET", "/v1/spaces", None, {"Origin": origin + "0"}) == (403, "forbidden")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--http", "0.0.0.0:0"], "not a loopback address"),
        (["--http", "7434"], "HOST:PORT"),
        (["--http-origin", "*"], "not an origin"),
    ],
)
def test_a_bad_setting_stops_the_start(flags, cause):
    done = run("serve", "--listen", "127.0.0.1:0", "--memory", *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_it_serves_on_the_next_port_or_says_that_it_cannot():
    with WebServer("--memory") as web, socket.socket() as holder:
        web.kill()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        # Below the ports that the system hands out.
        port = next(port for port in range(17433, 18000, 2) if is_free(port) and is_free(port + 1))
        web.address = f"127.0.0.1:{port}"
        web.start()
        assert web.url == f"http://127.0.0.1:{port + 1}"
        web.kill()
        holder.bind(("127.0.0.1", port + 1))
        holder.listen()
        web.start()
        web.process.errors.through("a free port serves instead")
        web.ok("GET", "/healthz")
        flags = ("--listen", "127.0.0.1:0", "--memory", "--http", f"127.0.0.1:{port + 1}")
        assert "can't serve HTTP" in web.refusal("serve", *flags)


def is_free(port):
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def test_it_can_be_turned_off():
    with Server("--memory", "--http", "off") as server:
        server.run("shutdown")
        assert server.process.output.rest() == ""


def test_metrics_tell_what_is_there_and_pass_promtool(tmp_path):
    with WebServer("--data", str(tmp_path)) as web:
        options = {"max_deliveries": 1, "dead_letter": 'dead "\\ letters'}
        jobs = web.create("jobs", "n INTEGER", [{"n": n} for n in range(6)], **options)
        web.create("idle", "n INTEGER")
        changes = web.ok("GET", "/v1/spaces/idle")["changes"]
        web.ok("POST", "/v1/spaces/idle/entries", {}, delay_ms=600_000)
        locks = web.ok("POST", f"{jobs}/lock", {"limit": 3})["entries"]
        web.ok("POST", f"/v1/locks/{locks[0]['lock']}/fail")
        for _ in range(70):
            web.ok("POST", f"{jobs}/count")

        metrics = web.metrics()
        states = ("ready", "locked", "dead")
        assert [metrics[f'space_jobs{{space="jobs",state="{s}"}}'] for s in states] == [3, 2, 1]
        assert metrics['space_jobs{space="idle",state="delayed"}'] == 1
        assert metrics['space_entries{space="jobs"}'] == 5
        assert metrics['space_changes_total{space="idle"}'] == changes + 1
        assert 0 < metrics['space_oldest_ready_age_seconds{space="jobs"}'] < PATIENCE
        assert metrics['space_oldest_ready_age_seconds{space="idle"}'] == 0
        route = 'method="POST",route="/v1/spaces/{space}/count"'
        assert metrics[f'http_requests_total{{{route},status="200"}}'] == 70
        assert metrics[f'http_request_seconds_bucket{{{route},le="+Inf"}}'] == 70
        assert metrics["request_work_seconds_count"] == metrics["requests_total"] // 61 > 0
        assert 0 < metrics["memory_bytes"] < metrics["memory_limit_bytes"]
        assert metrics['group_partitions_unavailable{group="default"}'] == 0
        assert metrics["journal_sync_seconds_count"] >= 4

        text = web.ok("GET", "/metrics")
        done = subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=False)
        assert done.returncode == 0


def test_a_server_with_a_failing_disk_is_alive_but_not_ready(tmp_path):
    with WebServer("--data", str(tmp_path)) as web:
        notes = web.create("notes", "note TEXT")
        web.ok("GET", "/readyz")
        resource.prlimit(web.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        assert web.error("POST", f"{notes}/entries", {}) == (504, "outcome_unknown")
        wait_until(lambda: web.ask("GET", "/readyz")[0] != 200)
        assert web.error("GET", "/readyz") == (503, "disk_failed")
        assert web.metrics()["journal_failed"] == 1
        web.ok("GET", "/healthz")
        resource.prlimit(web.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        wait_until(lambda: web.ask("GET", "/readyz")[0] == 200)
