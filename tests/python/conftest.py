import os
import subprocess
import sys
import textwrap

import pytest
import tuplegrid


@pytest.fixture
def server():
    with tuplegrid.Server(listen="127.0.0.1:0", threads=2) as started:
        yield started


@pytest.fixture(params=["embedded", "served"])
def grid(request):
    if request.param == "embedded":
        opened = tuplegrid.in_memory()
    else:
        opened = tuplegrid.connect(request.getfixturevalue("server").address)
    with opened:
        yield opened


@pytest.fixture
def jobs(grid):
    return grid.create("jobs", "n INTEGER PRIMARY KEY", max_deliveries=1, dead_letter="failed")


@pytest.fixture
def python(server):
    """Runs a script in a process of its own, where `grid` is connected, and gives its output."""

    def run(script):
        start = f"import os, sys, tuplegrid\ngrid = tuplegrid.connect({server.address!r})\n"
        done = subprocess.run(
            [sys.executable, "-B", "-c", start + textwrap.dedent(script)],
            env={**os.environ, "ADDRESS": server.address},
            capture_output=True,
            text=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
