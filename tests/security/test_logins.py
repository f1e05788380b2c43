"""Who is trusted, and for how long."""

import contextlib
import http.client
import resource
import select
import socket
import ssl
import subprocess

import pytest
import tuplegrid
from deployment import wait_for
from program import PATIENCE, Server
from secured import SecuredServer, basic, code_of, grants, make_folder, wait_for_status
from tuplegrid import Credentials, User
from web import OPERATIONS

JOBS = "/v1/spaces/jobs"


def assert_kept_out(server, address, credentials, file):
    flags = ["--server", address]
    if credentials:
        credentials.write(file)
        flags += ["--credentials", str(file)]
    server.env.pop("TUPLEGRID_CREDENTIALS", None)
    with pytest.raises(tuplegrid.Error) as refusal:
        tuplegrid.connect(address, credentials=credentials)
    assert refusal.value.code == "unauthenticated"
    message = server.refusal("spaces", *flags)
    assert refusal.value.message in message
    assert not credentials or credentials.secret not in message


def test_wrong_or_missing_credentials_are_refused_on_every_interface(root, tmp_path):
    good, file = root.credentials, tmp_path / "tried"
    for user, secret in [
        ("root", good.secret[::-1]),
        ("ann", good.secret),
        ("nobody", good.secret),
    ]:
        assert_kept_out(root, root.address, Credentials(user, secret, good.authority), file)
        assert root.error("GET", JOBS, None, basic(user, secret)) == (401, "unauthenticated")
    assert_kept_out(root, root.address, None, file)
    for header in ("", "Basic", "Basic !", "Basic cm9vdA==", f"Bearer {good.secret}"):
        assert root.error("GET", JOBS, None, {"Authorization": header}) == (401, "unauthenticated")


def test_a_server_of_another_authority_is_not_trusted(root, tmp_path):
    other = make_folder(tmp_path / "other").authority_file
    for authority in (other.read_text(), ""):
        credentials = Credentials("root", root.credentials.secret, authority)
        assert_kept_out(root, root.address, credentials, tmp_path / "tried")
    root.tls = ssl.create_default_context(cafile=other)
    with pytest.raises(ssl.SSLCertVerificationError):
        root.send("GET", "/healthz")


def test_a_server_is_trusted_only_under_the_names_in_its_certificate(folder, tmp_path):
    folder.certify(["localhost"])
    with SecuredServer(folder) as root:
        root.run("spaces", "--server", root.address.replace("127.0.0.1", "localhost"))
        assert_kept_out(root, root.address, root.credentials, tmp_path / "tried")
        with pytest.raises(ssl.SSLCertVerificationError):
            root.send("GET", "/healthz")
        root.host = root.host.replace("127.0.0.1", "localhost")
        root.ok("GET", "/v1/spaces")
        for host in ("127.0.0.1", "example.test", "localhost.example.test", ""):
            assert root.error("GET", "/v1/spaces", None, {"Host": host}) == (403, "forbidden")


def test_credentials_are_not_given_to_a_server_without_tls(folder, tmp_path):
    with Server("--memory") as plain:
        credentials = Credentials.read(f"{folder.path}.root")
        assert_kept_out(plain, plain.address, credentials, tmp_path / "tried")


def test_http_is_served_only_over_tls_from_version_1_2(root):
    assert root.url.startswith("https://127.0.0.1:")
    plain = http.client.HTTPConnection(root.host, timeout=PATIENCE)
    root.callback(plain.close)
    plain.request("GET", "/healthz")
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        plain.getresponse()
    for version, status in [("-tls1_1", 1), ("-tls1_2", 0), ("-tls1_3", 0)]:
        words = ["openssl", "s_client", "-connect", root.host, "-cipher", "ALL@SECLEVEL=0", version]
        done = subprocess.run(words, input=b"", capture_output=True, timeout=PATIENCE)
        assert done.returncode == status


def test_without_a_login_only_the_probes_answer_and_tell_nothing(root):
    stranger = root.with_headers({})
    for method, path in OPERATIONS:
        if path in ("/healthz", "/readyz"):
            assert stranger.ok(method, path) == {"status": "ok"}
        elif (method, path) != ("DELETE", "/v1/login"):
            assert stranger.error(method, path.replace("{space}", "jobs"))[0] == 401, path
    assert stranger.send("GET", JOBS).getresponse().headers["WWW-Authenticate"].startswith("Basic")


def test_a_probe_does_not_say_why_the_server_is_not_ready(folder, tmp_path):
    with SecuredServer(folder, store=("--data", str(tmp_path / "data"))) as root:
        notes = root.create("notes", "note TEXT")
        resource.prlimit(root.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        root.error("POST", f"{notes}/entries", {})
        error = {"code": "unavailable", "message": "the server is not ready"}
        assert root.with_headers({}).ask("GET", "/readyz") == (503, {"error": error})


def test_a_strangers_request_is_refused_before_its_body_comes(root):
    connection = root.with_headers({}).send("POST", f"{JOBS}/take", None, {"Content-Length": 2**26})
    assert connection.getresponse().status == 401


def test_a_long_greeting_is_cut_off_before_its_time_is_up(root):
    hello = b"\x01" + (100_000).to_bytes(3) + bytes(19_996)
    records = [b"\x16\x03\x01\x03\xe8" + hello[at : at + 1000] for at in range(0, 20_000, 1000)]
    silent, talker = (
        root.enter_context(socket.create_connection(root.host.split(":"), PATIENCE)) for _ in "ab"
    )
    with contextlib.suppress(ConnectionError):
        talker.sendall(b"".join(records))
        talker.makefile("rb").read()
    assert select.select([silent], [], [], 0)[0] == []


def test_strangers_who_say_nothing_keep_nobody_out(folder):
    with SecuredServer(folder, descriptors=(256, 256)) as root:
        silent = [
            root.enter_context(socket.create_connection(root.host.split(":"), PATIENCE))
            for _ in range(40)
        ]
        root.ok("GET", "/v1/spaces")
        assert silent[0].recv(1) == b""


def test_a_lock_or_a_stream_is_of_no_use_to_another_user(root):
    ann, bob = root.as_user("ann"), root.as_user("bob")
    stream = ann.stream(JOBS, scope="new")
    assert stream.take(1) == [("synced",)]
    assert bob.stream(JOBS, after=stream.last_id, scope="new").take(1) == [("reset",)]
    held = "/v1/locks/" + ann.ok("POST", f"{JOBS}/lock")["entries"][0]["lock"]
    for verb in ("complete", "fail", "release", "extend"):
        assert bob.error("POST", f"{held}/{verb}") == (410, "lock_lost")
    ann.ok("POST", f"{held}/complete")
    assert stream.take(1) == [("take", 1)]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (["remove", "ann"], 401),
        (["renew", "ann"], 401),
        (["grant", "ann", "--write", "other"], 403),
    ],
)
def test_a_change_of_a_user_ends_all_that_it_has_open(root, tmp_path, change, status):
    ann, bob = root.as_user("ann"), root.as_user("bob")
    jobs = ann.grid().space("jobs")
    watch = ann.spawn("watch", "jobs")
    watch.output.through("synced")
    stream, bobs_stream = ann.stream(JOBS, scope="new"), bob.stream(JOBS, scope="new")
    assert stream.take(1) == bobs_stream.take(1) == [("synced",)]
    last_id = stream.last_id
    ann.ok("POST", f"{JOBS}/lock", {"lease_ms": 3_600_000})
    waiter = ann.send("POST", f"{JOBS}/take", {"filter": "n = 2", "timeout_ms": 3_600_000})
    wait_for(lambda: root.metrics()["http_waiting_requests"] == 1)

    root.run("user", *change, "--security", str(root.security.path), cwd=tmp_path)
    assert [event["error"]["code"] for event in stream] == ["unauthenticated"]
    assert waiter.getresponse().status == 401
    assert watch.wait(PATIENCE) == 2
    codes = [code_of(lambda: jobs.get(1)) for _ in range(2)]
    assert set(codes) - {"session_lost"} == {"unauthenticated" if status == 401 else "denied"}
    assert ann.stream(JOBS, after=last_id, scope="new").response.status == status
    assert len(bob.ok("POST", f"{JOBS}/take", {"timeout_ms": 60_000})["entries"]) == 1
    assert bobs_stream.take(1) == [("take", 1)]


def test_new_rights_hold_with_the_old_secret(root):
    ann = root.as_user("ann")
    assert ann.error("DELETE", JOBS) == (403, "denied")
    root.security.set_grants(User("ann", grants(admin="*")))
    wait_for_status(ann, 200, "/metrics")
    ann.ok("DELETE", JOBS)


def test_a_member_listener_goes_on_under_new_rights(root):
    ann, events = root.as_user("ann"), []
    with ann.grid().listen_to_members(events.append):
        root.security.set_grants(User("ann", grants(admin="*")))
        wait_for_status(ann, 200, "/metrics")
        newcomer = root.grid().session_id
        wait_for(lambda: any(e.kind == "join" and e.member.id == newcomer for e in events))


def log_in(user):
    cookie = user.send("POST", "/v1/login").getresponse().headers["Set-Cookie"]
    assert {"Secure", "HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))
    assert user.credentials.secret not in cookie
    return user.with_headers({"Cookie": "other=1; " + cookie.partition(";")[0]})


def test_a_cookie_serves_only_the_servers_own_pages_until_its_logout(folder):
    friend = "https://localhost:3000"
    with SecuredServer(folder, "--http-origin", friend) as root:
        page = log_in(root.as_user("ann"))
        assert page.ok("GET", "/v1/login", None, {"Origin": root.url}) == {"user": "ann"}
        assert page.error("POST", "/v1/login") == (401, "unauthenticated")
        for headers, status in [
            ({"Origin": friend}, 401),
            ({"Origin": root.url.replace("https", "http")}, 403),
            ({"Sec-Fetch-Site": "same-site"}, 403),
        ]:
            assert page.ask("GET", "/v1/spaces", None, headers)[0] == status
        root.ok("GET", "/v1/spaces", None, {"Origin": friend})
        page.ok("DELETE", "/v1/login")
        assert page.error("GET", "/v1/spaces") == (401, "unauthenticated")


def test_a_cookie_ends_with_its_secret(root):
    page = log_in(root.as_user("ann"))
    root.security.set_user(User("ann", grants(write="jobs")))
    wait_for_status(page, 401, JOBS)
