"""Includes run one way: net, browser, engine, include. Programs see the public headers alone."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)

INSIDE = ("engine/", "browser/", "net/")
ASIO = ("asio", "boost/asio")
PROGRAMS = ("cli/", "bench/", "examples/", "tests/")
FORBIDDEN = {
    "include": (*INSIDE, *PROGRAMS),
    "engine": ("browser/", "net/", *ASIO, *PROGRAMS),
    "browser": ("net/", *ASIO, *PROGRAMS),
    "net": PROGRAMS,
    "net/shard": ASIO,
    "net/client": ASIO,
    "cli": INSIDE,
    "bench": INSIDE,
    "examples": INSIDE,
    "python": (*INSIDE, *PROGRAMS),
    "patterns": (*INSIDE, *PROGRAMS),
    "tests/patterns": INSIDE,
    "tests/contract": INSIDE,
}
# The delayed gate is not a thing that the public API offers.
EXEMPT = {ROOT / "tests/contract/deployment.cpp"}


def reached_from(source):
    """Each name that the source includes, also through the project's own headers, and where."""
    reached = {}
    unread = [source]
    while unread:
        file = unread.pop()
        for name in set(INCLUDE.findall(file.read_text())) - reached.keys():
            reached[name] = file.relative_to(ROOT)
            unread += [path for path in (ROOT / name, ROOT / "include" / name) if path.is_file()]
    return reached


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_a_folder_includes_nothing_from_above(folder):
    sources = {*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")} - EXEMPT
    assert sources
    breaches = {
        f"{includer} includes {name}"
        for source in sources
        for name, includer in reached_from(source).items()
        if name.startswith(FORBIDDEN[folder]) or ".." in name
    }
    assert not breaches


@pytest.mark.parametrize("header", sorted(path.name for path in ROOT.glob("include/tuplegrid/*.h")))
def test_a_public_header_compiles_alone_and_shows_no_dependency(header):
    compiler = os.environ.get("CXX", "c++")
    compiled = subprocess.run(
        [compiler, "-std=c++23", "-fsyntax-only", "-H", f"-I{ROOT / 'include'}", "-xc++", "-"],
        input=f"#include <tuplegrid/{header}>",
        capture_output=True,
        text=True,
        check=False,
    )
    assert compiled.returncode == 0, compiled.stderr
    assert not re.findall(r".*/include/(?:asio|sqlite3|flatbuffers|absl).*", compiled.stderr)
