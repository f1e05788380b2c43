"""Follows docs/installing.md, with a temporary folder in place of each path that it names."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VERSION = re.search(r"tuplegrid VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
SECTIONS = dict(
    section.split("\n", 1)
    for section in re.split(r"\n#+ ", (ROOT / "docs/installing.md").read_text())
)


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, timeout=3000, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Manual:
    def __init__(self, prefix, checkout):
        self.prefix, self.checkout = prefix, checkout

    def snippet(self, heading, language):
        text = re.search(rf"```{language}\n(.*?)```", SECTIONS[heading], re.S)[1]
        return text.replace("~/.local", str(self.prefix)).replace(
            "/path/to/tuplegrid", str(self.checkout)
        )

    def follow(self, heading, folder, preamble=""):
        run("bash", "-euc", preamble + self.snippet(heading, "sh"), cwd=folder)


def write_program(folder):
    (folder / "main.cpp").write_text((Path(__file__).parent / "main_job.cpp").read_text())


def check_job(*command):
    assert run(*command, cwd="/") == "100 match, 100 followed, 100 taken, 900 left\n"
