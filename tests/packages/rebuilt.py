"""The packages that are built from a fresh clone. They take minutes: `./dev packages` runs them."""

import os
import sys
from pathlib import Path

import program
import pytest
from manual import ROOT, VERSION, Manual, check_job, run, write_program

# The package and its unit are tried without touching the system.
DRY_SUDO = """
sudo() {
  case $1 in
    apt-get) "$@" --simulate ;;
    systemctl) dpkg-deb --contents build/tuplegrid_*.deb | grep "/system/${*: -1}.service" ;;
    *) return 1 ;;
  esac
}
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    run("git", "init", "--initial-branch=unborn", folder)
    run("git", "fetch", ROOT, "HEAD:refs/heads/main", cwd=folder)
    run("git", "switch", "main", cwd=folder)
    return folder


@pytest.fixture
def manual(checkout, tmp_path):
    return Manual(tmp_path / "prefix", checkout)


def test_the_debian_package(manual, checkout, tmp_path, monkeypatch):
    run("./dev", "build", cwd=checkout, env=os.environ | {"TUPLEGRID_BUILD": "build"})
    manual.follow("The Debian package", checkout, DRY_SUDO)
    [package] = checkout.glob("build/*.deb")
    assert run("dpkg-deb", "--field", package, "Version") == f"{VERSION}\n"
    root = tmp_path / "root"
    run("dpkg-deb", "--extract", package, root)

    def relocate(file, *paths):
        text = file.read_text()
        for path in paths:
            text = text.replace(path, f"{root}{path}")
        file.write_text(text)
        return text

    unit = root / "lib/systemd/system/tuplegrid.service"
    lines = relocate(unit, "/usr/bin/", "/etc/").splitlines()
    relocate(root / "etc/tuplegrid/tuplegrid.toml", "/var/lib/")
    run("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", unit)
    # As systemd lays it out for a dynamic user.
    (root / "var/lib/private/tuplegrid").mkdir(0o700, parents=True)
    (root / "var/lib/tuplegrid").symlink_to("private/tuplegrid")

    [start] = [line.removeprefix("ExecStart=") for line in lines if line.startswith("ExecStart=")]
    executable, _, *flags = start.split()
    monkeypatch.setattr(program, "PROGRAM", executable)
    (tmp_path / "orders.csv").write_text("id,price\n" + "".join(f"{n},{n}\n" for n in range(1000)))
    with program.Server(*flags) as server:
        server.run("import", "orders", tmp_path / "orders.csv", "--key", "id")
        assert server.count("orders", "price < 100") == 100
        watcher = server.spawn("watch", "orders", "price < 100", "--scope", "new")
        watcher.output.through("synced")
        watcher.output.through("\n")
        assert len(server.rows("take", "orders", "price < 100", "--all")) == 100
        assert {watcher.output.json()["event"] for _ in range(100)} == {"take"}
        server.kill()
        server.start()
        assert server.count("orders") == 900


@pytest.mark.parametrize("heading", ["Python", "From a git URL", "As a wheel"])
def test_pip(manual, checkout, heading):
    run(sys.executable, "-m", "venv", manual.prefix / "venv")
    manual.follow(heading, checkout)
    check_job(
        manual.prefix / "venv/bin/python", "-I", Path(__file__).parent / "main_job.py", VERSION
    )


def test_fetch_content(manual, tmp_path):
    write_program(tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(manual.snippet("FetchContent", "cmake"))
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja")
    run("cmake", "--build", tmp_path / "build")
    check_job(tmp_path / "build/shop")
