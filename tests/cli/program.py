"""Runs the program as a user would, against servers on free loopback ports."""

import contextlib
import fcntl
import json
import os
import pty
import select
import struct
import subprocess
import termios
import time
from functools import partial
from resource import RLIMIT_NOFILE, setrlimit

PROGRAM = os.path.abspath(os.environ.get("TUPLEGRID", "build/bin/tuplegrid"))
PATIENCE = 60
ALL_TYPES = "b BOOLEAN, i INTEGER, d DOUBLE, t TEXT, x BLOB, day DATE, at TIMESTAMP, j JSON"


def run(*args, stdin="", **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run([PROGRAM, *args], input=stdin.encode(), timeout=PATIENCE, **options)
    # Decoded here, since text mode would turn carriage returns into line feeds.
    done.stdout, done.stderr = (done.stdout or b"").decode(), (done.stderr or b"").decode()
    return done


def to_lines(tuples):
    return "".join(json.dumps(item) + "\n" for item in tuples)


def from_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def unordered(tuples):
    return sorted(json.dumps(item, sort_keys=True) for item in tuples)


def wait_until(condition):
    """For conditions that run the program, which paces the loop."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline


class Reader:
    """Reads a pipe or a terminal, and fails rather than hang."""

    def __init__(self, descriptor):
        self.descriptor = descriptor
        self.unread = b""

    def _more(self):
        assert select.select([self.descriptor], [], [], PATIENCE)[0], self.unread
        try:
            more = os.read(self.descriptor, 1 << 16)
        except OSError:  # How a terminal says that its program has ended.
            more = b""
        self.unread += more
        return more

    def through(self, text):
        while text.encode() not in self.unread:
            assert self._more(), self.unread
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode() + text

    def json(self):
        return json.loads(self.through("\n"))

    def rest(self):
        while self._more():
            pass
        return self.unread.decode()


class Server(contextlib.ExitStack):
    def __init__(self, *flags, folder=None, descriptors=None):
        super().__init__()
        self.descriptors = descriptors
        self.env = dict(os.environ)
        self.flags, self.folder, self.address = flags, folder, "127.0.0.1:0"
        self.start()
        self.env["TUPLEGRID_SERVER"] = self.address

    def start(self):
        """After the first time, on the same port."""
        words = ("serve", "--listen", self.address, *self.flags)
        limit = self.descriptors and partial(setrlimit, RLIMIT_NOFILE, self.descriptors)
        self.process = self.spawn(*words, cwd=self.folder, preexec_fn=limit)
        self.ready = self.process.output.through("\n")
        self.address = self.ready.removeprefix("ready on ").strip()

    def kill(self):
        self.process.kill()
        self.process.wait(PATIENCE)

    def spawn(self, *args, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen([PROGRAM, *args], env=self.env, bufsize=0, **pipes | options)
        self.enter_context(process)
        self.callback(process.kill)
        if process.stdout:
            process.output = Reader(process.stdout.fileno())
        if process.stderr:
            process.errors = Reader(process.stderr.fileno())
        return process

    def on_terminal(self, *args, columns=80, **options):
        screen, device = pty.openpty()
        self.callback(os.close, screen)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
        process = self.spawn(*args, stdin=device, stdout=device, stderr=device, **options)
        os.close(device)
        process.output = Reader(screen)
        return process

    def attempt(self, *args, **options):
        return run(*args, env=self.env, **options)

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *args, **options):
        done = self.attempt(*args, **options)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def rows(self, *args):
        return from_lines(self.run(*args))

    def count(self, space, *condition):
        return int(self.run("query", space, *condition, "--count"))

    def info(self, space):
        return next(row for row in self.rows("spaces") if row["name"] == space)

    def fill(self, space, fields, tuples, *flags):
        self.run("create", space, fields, *flags)
        self.run("put", space, stdin=to_lines(tuples))

    def fill_numbers(self, count, *flags):
        self.fill("numbers", "n INTEGER PRIMARY KEY", ({"n": n} for n in range(count)), *flags)
