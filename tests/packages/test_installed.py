"""Programs outside the checkout, built on what `cmake --install` makes of this build."""

import os

import pytest
from manual import ROOT, VERSION, Manual, check_job, run, write_program


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    (folder / "build").symlink_to(os.environ["TUPLEGRID_BUILD"])
    Manual(folder / "first", ROOT).follow("The library and the program", folder)
    # An installation works from wherever it is moved to.
    return Manual((folder / "first").rename(folder / "moved"), ROOT)


def test_the_program_and_the_changelog_have_the_version(manual):
    assert run(manual.prefix / "bin/tuplegrid", "--version") == f"tuplegrid {VERSION}\n"
    assert f"\n## {VERSION}" in (manual.prefix / "share/doc/tuplegrid/CHANGELOG.md").read_text()


def test_find_package(manual, tmp_path):
    write_program(tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(manual.snippet("find_package", "cmake"))
    manual.follow("find_package", tmp_path)
    check_job(tmp_path / "build/shop")


def test_pkg_config(manual, tmp_path):
    write_program(tmp_path)
    manual.follow("pkg-config", tmp_path)
    check_job(tmp_path / "shop")


def test_a_program_that_uses_etcd_links(manual, tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <tuplegrid/cluster.h>
        int main() { tuplegrid::Coordination::etcd({"http://127.0.0.1:2379"}); }
    """)
    project = manual.snippet("find_package", "cmake")
    (tmp_path / "CMakeLists.txt").write_text(project.replace("::patterns", "::etcd"))
    manual.follow("find_package", tmp_path)
    run(tmp_path / "build/shop")
