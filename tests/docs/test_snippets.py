"""Each fenced snippet of the README and of docs/ is compiled or run, a page at a time and in order.

The default addresses stand for a server of the test's own. A snippet that needs more, such as
several machines, follows a line `<!-- not run: WHY -->`. Only its syntax and flags are checked.
"""

import ast
import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
import tomllib
from collections import namedtuple
from pathlib import Path

import program
import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^(<!-- not run: [^\n]+ -->\n)?( *)```(\w*)\n(.*?)^\2```", re.M | re.S)
# tests/packages follows this page.
PAGES = sorted({ROOT / "README.md", *ROOT.glob("docs/**/*.md")} - {ROOT / "docs/installing.md"})

PARSERS = {"json": json.loads, "yaml": yaml.safe_load}

Snippet = namedtuple("Snippet", "page line language text runs")


def snippets_of(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        line = text.count("\n", 0, fence.start(4)) + 1
        yield Snippet(page, line, fence[3], fence[4], runs=not fence[1])


SNIPPETS = [snippet for page in PAGES for snippet in snippets_of(page)]


def pages_in(language):
    pages = {}
    for snippet in SNIPPETS:
        if snippet.language == language:
            pages.setdefault(snippet.page.name, []).append(snippet)
    return pages


def for_each_page_in(language):
    pages = pages_in(language)
    return pytest.mark.parametrize("snippets", pages.values(), ids=pages.keys())


def succeed(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def aimed_at(server, snippets):
    """The snippets that run, as one text that reaches this server and nothing else."""
    console = server.process.output.through("\n").removeprefix("console on http://").strip()
    text = "".join(snippet.text for snippet in snippets if snippet.runs)
    others = re.findall(r"\w+://[^\s/]+|\b[\d.]{7,}:\d+|localhost:\d+|--etcd|cluster up", text)
    assert {other.removeprefix("http://") for other in others} <= {
        "127.0.0.1:7433",
        "127.0.0.1:7434",
    }
    return re.sub(
        r"127.0.0.1:743[34]", lambda m: server.address if m[0][-1] == "3" else console, text
    )


def test_each_snippet_is_of_a_kind_that_is_checked():
    prose = {"", "text"}
    checked = {"cpp", "python", "sh", "toml", "sql", *PARSERS}
    assert [snippet for snippet in SNIPPETS if snippet.language not in prose | checked] == []
    assert sum(page.read_text().count("```") for page in PAGES) == 2 * len(SNIPPETS)


# What can't stand inside a function.
OUTSIDE = re.compile(
    r"^(?:struct .*};\n|TUPLEGRID_RECORD.*\n|(?:struct |class |int main\().*{\n(?s:.*?)^};?\n)",
    re.M,
)
INCLUDE = re.compile(r"^#include .*\n", re.M)


def test_cpp_compiles():
    """In one translation unit. Each snippet is a block inside the one before it on its page."""
    patterns = sorted(ROOT.glob("patterns/include/tuplegrid/patterns/*.h"))
    includes = [f'#include "{path}"\n' for path in [ROOT / "tests/docs/context.h", *patterns]]
    pages = []
    for snippets in pages_in("cpp").values():
        outside, inside = "", ""
        for snippet in snippets:
            includes += INCLUDE.findall(snippet.text)
            text = INCLUDE.sub("\n", snippet.text)
            place = f'#line {snippet.line} "{snippet.page}"\n'
            outside += place + "".join(OUTSIDE.findall(text))
            inside += "{\n" + place + OUTSIDE.sub(lambda found: "\n" * found[0].count("\n"), text)
        closing = "}" * len(snippets)
        pages.append(
            f"namespace page_{len(pages)} {{\n{outside}void run() {{{inside}{closing}}}}}\n"
        )
    flags = ["-std=c++23", "-fsyntax-only", "-Iinclude", "-Ipatterns/include", "-xc++", "-"]
    succeed(os.environ.get("CXX", "c++"), *flags, input="".join(includes + pages), cwd=ROOT)


@for_each_page_in("python")
def test_python_runs(snippets, tmp_path):
    for snippet in snippets:
        ast.parse(snippet.text)
    with program.Server("--memory") as server:
        succeed(sys.executable, "-B", "-c", aimed_at(server, snippets), cwd=tmp_path)


# Commands that would go on for ever are told to end.
SHELL = """
tuplegrid() {
  case $1 in
    watch) "$TUPLEGRID" "$@" --scope snapshot ;;
    work) [[ $* == *--until-empty* ]] || set -- work --until-empty "${@:2}" ;&
    *) "$TUPLEGRID" "$@" ;;
  esac
}
curl() { command curl --disable --noproxy '*' --silent --show-error --fail-with-body "$@"; }
"""
FILES = {
    "orders.csv": "id,symbol,price\n1,ACME,99.5\n2,INIT,250\n",
    "ship": "#!/bin/sh\ncat\n",
    # Its commands run these very tests, so they are only looked up.
    "dev": f'#!/bin/sh\n"{ROOT}/dev" help | grep "^  $1 "\n',
}
SERVE = re.compile(r"^tuplegrid serve(.*?) &.*\n", re.M)


@for_each_page_in("sh")
def test_shell_runs(snippets, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o700)
    serve = SERVE.search("".join(snippet.text for snippet in snippets if snippet.runs))
    with program.Server(*shlex.split(serve[1] if serve else ""), folder=tmp_path) as server:
        script = SERVE.sub("", aimed_at(server, snippets), count=1)
        assert "tuplegrid serve" not in script
        environment = server.env | {"TUPLEGRID": program.PROGRAM}
        succeed(
            "bash",
            "-euxo",
            "pipefail",
            "-c",
            SHELL + script,
            cwd=tmp_path,
            env=environment,
            input="",
        )


def test_shell_that_is_not_run_is_well_formed_and_has_real_flags():
    for snippet in SNIPPETS:
        if snippet.language != "sh" or snippet.runs:
            continue
        succeed("bash", "-n", input=snippet.text)
        for command, rest in re.findall(r"\btuplegrid (\w+)(.*)", snippet.text.replace("\\\n", "")):
            flags = re.findall(r" (--[\w-]+)", rest.partition(" -- ")[0])
            known = re.findall(r"--[\w-]+", program.run(command, "--help").stdout)
            assert known and set(flags) <= set(known), snippet


@for_each_page_in("toml")
def test_a_server_starts_with_the_settings(snippets, tmp_path):
    for snippet in snippets:
        tomllib.loads(snippet.text)
        if snippet.runs:
            assert "etcd" not in snippet.text
            settings = tmp_path / f"{snippet.line}.toml"
            settings.write_text(snippet.text)
            flags = [
                "--config",
                settings,
                "--http",
                "127.0.0.1:0",
                "--data",
                f"data-{snippet.line}",
            ]
            with program.Server(*flags, folder=tmp_path) as server:
                server.run("spaces")


@for_each_page_in("sql")
def test_sql_runs(snippets):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE reports (id, body, token)")
    for snippet in snippets:
        database.executescript(snippet.text)


def test_data_parses():
    for snippet in SNIPPETS:
        if snippet.language in PARSERS:
            assert PARSERS[snippet.language](snippet.text), snippet
