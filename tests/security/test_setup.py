"""Making and keeping a security folder, and what is refused without one."""

import os
import shlex
import stat

import pytest
import tuplegrid
from program import Server, from_lines, run
from secured import code_of, grants
from tuplegrid import Credentials, Grant, User


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def succeed(line):
    done = run(*shlex.split(line))
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_one_command_makes_all_that_a_server_and_its_client_need(tmp_path):
    said = succeed("secure keys --host localhost --host 127.0.0.1")
    assert "tuplegrid serve --security keys --listen localhost:7433" in said
    secret = Credentials.read("admin.credentials").secret
    assert secret not in said + "".join(file.read_text() for file in tmp_path.glob("keys/*"))
    assert (mode_of("keys"), mode_of("admin.credentials")) == (0o700, 0o600)

    certificate = (tmp_path / "keys/certificate.pem").read_text()
    assert "stay good" in succeed("secure keys --host 127.0.0.1")
    assert (tmp_path / "keys/certificate.pem").read_text() != certificate
    (tmp_path / "grid.toml").write_text('security = "keys"')
    with Server("--memory", "--config", str(tmp_path / "grid.toml"), folder="/") as server:
        script = "create s n INTEGER\nspaces\n"
        assert '"s"' in server.run("shell", "--credentials", "admin.credentials", stdin=script)
        server.refusal("spaces")


def test_users_are_added_changed_listed_and_removed():
    succeed("secure keys --host localhost")
    succeed("user add ann --security keys --write 'a*' --write b --read '*' --out file")
    succeed("user add bob --security keys --admin c")
    succeed("user grant bob --security keys --read d")
    succeed("user remove admin --security keys")
    assert from_lines(succeed("user list --security keys")) == [
        {"name": "ann", "read": ["*"], "write": ["a*", "b"], "admin": []},
        {"name": "bob", "read": ["d"], "write": [], "admin": []},
    ]
    succeed("user renew ann --security keys")
    with tuplegrid.Server(listen="127.0.0.1:0", security="keys") as server:
        assert server.authenticate("ann.credentials").may("write", "apples")
        assert server.authenticate("bob.credentials") == User("bob", [Grant("read", "d")])
        assert code_of(lambda: server.authenticate("file")) == "unauthenticated"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("secure security", "--host"),
        ("user add eve --read x", "--security"),
        ("user add --security security --read x", "needs a name"),
        ("user add eve --security security", "--read"),
        ("user add eve --security missing --read x", "missing"),
        ("user add eve --security security --read x --out security.ann", "File exists"),
        ("user add ann --security security --read x", "exists"),
        ("user renew ann --security security --out missing/file", "missing/file"),
        ("user renew eve --security security", "eve"),
        ("user grant eve --security security --read x", "eve"),
        ("user remove eve --security security", "eve"),
        ("user remove ann --security security --read x", "takes no --read"),
        ("serve --listen 127.0.0.1:0 --security missing", "missing"),
        ("serve --listen 0.0.0.0:0", "tuplegrid secure"),
        ("serve --listen 127.0.0.1:0 --http 0.0.0.0:0", "tuplegrid secure"),
    ],
)
@pytest.mark.usefixtures("folder")
def test_a_mistake_is_named_and_changes_no_file(tmp_path, line, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = files()
    done = run(*shlex.split(line))
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
    assert files() == before


def test_a_job_gets_no_secret(root):
    script = "env; ls -l /proc/$$/fd; cat /proc/$PPID/cmdline"
    seen = root.run("work", "jobs", "--until-empty", "--", "sh", "-c", script)
    assert "TUPLEGRID_DELIVERIES" in seen
    assert root.credentials.secret not in seen
    assert "socket:" not in seen


def test_a_secret_in_the_wrong_place_is_not_repeated(root, tmp_path):
    secret, text = root.credentials.secret, (tmp_path / "security.root").read_text()
    (tmp_path / "cut").write_text(text[:-20])
    for file in (text, "cut"):
        assert secret not in root.refusal("spaces", "--credentials", file)
    assert secret not in repr(root.credentials)
    for call in (
        lambda: Credentials("root", secret.encode()),
        lambda: tuplegrid.connect(root.address, credentials={"secret": secret}),
        lambda: tuplegrid.connect([root.address], credentials=root.credentials),
        lambda: tuplegrid.Coordination.etcd(["a list"], password=secret),
        lambda: tuplegrid.Coordination.etcd("", password=[secret]),
    ):
        with pytest.raises(TypeError) as refusal:
            call()
        assert secret not in str(refusal.value)


def test_python_secures_a_server_of_its_own():
    folder = tuplegrid.SecurityFolder("keys")
    folder.certify(["127.0.0.1"])
    ann = User("ann", grants(read="*"))
    credentials = folder.set_user(ann)
    assert folder.users() == [ann]
    with tuplegrid.Server(listen="127.0.0.1:0", security=folder) as server:
        server.grid().create("notes", "text TEXT")
        for grid in (
            server.grid(credentials=credentials),
            tuplegrid.connect(server.address, credentials=credentials),
        ):
            with grid:
                assert grid.space("notes").count() == 0
                assert code_of(lambda grid=grid: grid.drop("notes")) == "denied"
    assert code_of(lambda: Grant("own", "*")) == "invalid_argument"
