"""Real etcd, members and clients, each a process on loopback."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from network import Network, Port
from program import PATIENCE, PROGRAM, Reader, from_lines, run, to_lines

PROGRAMS = Path(PROGRAM).parent
FIELDS = "k INTEGER PRIMARY KEY, v INTEGER, note TEXT"
PARTITIONS = 512


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.1)
    return result


class Process:
    """Its standard error goes to a file, which a failed test shows."""

    def __init__(self, cluster, kind):
        self.cluster = cluster
        self.log = cluster.folder / f"{kind}-{len(cluster.processes)}.log"
        cluster.processes.append(self)

    def launch(self, *words, stdout=subprocess.PIPE):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                list(map(str, words)), stdin=subprocess.PIPE, stdout=stdout, stderr=log, bufsize=0
            )
        self.cluster.enter_context(self.process)
        self.cluster.callback(self.process.kill)
        self.is_ended_by_test = False
        if self.process.stdout:
            self.output = Reader(self.process.stdout.fileno())

    def kill(self):
        self.end(signal.SIGKILL)

    def stop(self):
        assert self.end(signal.SIGTERM) == 0

    def end(self, how=None):
        self.is_ended_by_test = True
        if how:
            self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class Etcd(Process):
    def __init__(self, cluster):
        super().__init__(cluster, "etcd")
        self.port = cluster.enter_context(Port())
        self.url = f"http://{self.port.address}"
        self.data = self.log.with_suffix("")
        self.start()

    def start(self, *flags, curl_flags=()):
        assert shutil.which("etcd"), "etcd is not on the PATH. ./dev test provides it."
        self.launch(
            *("etcd", "--data-dir", self.data, "--logger", "zap", "--log-level", "error"),
            *("--listen-client-urls", self.url, "--advertise-client-urls", self.url),
            *("--listen-peer-urls", "http://127.0.0.1:0"),
            *("--heartbeat-interval", 10, "--election-timeout", 100),
            *flags,
        )
        # It listens some time before it answers, and a member that starts asks only once.
        curl = ["curl", "--disable", "--noproxy", "*", "--fail", "--max-time", "5", *curl_flags]
        probe = [*curl, f"{self.url}/health"]
        wait_for(lambda: subprocess.run(probe, capture_output=True, check=False).returncode == 0)

    def post(self, path, **fields):
        body = json.dumps(fields)
        head = f"POST /v3/{path} HTTP/1.1\r\nHost: etcd\r\nContent-Length: {len(body)}\r\n\r\n"
        return self.send((head + body).encode())

    def send(self, request):
        with socket.create_connection(self.port.pair, PATIENCE) as connection:
            connection.sendall(request)
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            return json.load(reply)

    def wipe(self, *flags):
        self.kill()
        shutil.rmtree(self.data)
        self.start(*flags)


class Member(Process):
    def __init__(self, cluster, flags):
        super().__init__(cluster, "member")
        self.port = cluster.enter_context(Port())
        self.address = cluster.address_for(self)
        self.data = self.log.with_suffix("")
        self.flags = flags

    def words(self):
        return [
            *("serve", "--listen", self.port.address, "--http", "off", "--poll", "0"),
            *self.cluster.flags,
            *(() if self.address == self.port.address else ("--advertise", self.address)),
            *(() if "--memory" in self.flags else ("--data", self.data)),
            *self.flags,
        ]

    def start(self):
        self.launch(PROGRAM, *self.words())
        self.output.through("ready on ")
        return self

    def is_running(self):
        return self.process.poll() is None


class CallFailed(Exception):
    def __init__(self, reply):
        super().__init__(reply["message"])
        self.code = reply["error"]


class Client(Process):
    def __init__(self, cluster, session_ms=10_000, through=None):
        super().__init__(cluster, "client")
        self.launch(PROGRAMS / "cluster_driver", cluster.addresses(through), session_ms)
        self.output.json()

    def call(self, *words):
        self.process.stdin.write(f"{' '.join(map(str, words))}\n".encode())
        reply = self.output.json()
        if isinstance(reply, dict):
            raise CallFailed(reply)
        return reply


class Mirror(Process):
    """A listener, whose events are applied to a map."""

    def __init__(self, cluster, space, *flags):
        super().__init__(cluster, "listener")
        self.space, self.file = space, self.log.with_suffix(".jsonl")
        with self.file.open("wb") as file:
            flags = flags or ("--server", cluster.addresses())
            self.launch(PROGRAM, "watch", space, *flags, stdout=file)
        wait_for(lambda: self.events("synced"))

    def events(self, *kinds):
        events = from_lines(self.file.read_text().rpartition("\n")[0])
        return [event for event in events if not kinds or event["event"] in kinds]

    def held(self):
        tuples, versions = {}, {}
        for event in self.events():
            kind = event["event"]
            if kind == "reset":
                tuples, versions = {}, {}
            if "key" not in event:
                continue
            key = event["key"][0]
            if kind not in ("seed", "unseed"):
                assert event["version"] > versions.get(key, 0), event
            versions[key] = event["version"]
            if kind == "put":
                assert event.get("old") == tuples.get(key), event
            if kind in ("initial", "put", "seed"):
                tuples[key] = event["tuple"]
            else:
                assert tuples.pop(key) == event["tuple"]
        return tuples

    def check(self):
        expected = self.cluster.contents(self.space)
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: self.held() == expected)
        assert self.held() == expected


class Cluster(contextlib.ExitStack):
    def __init__(self, folder, is_relayed=False):
        super().__init__()
        self.folder, self.processes, self.members = folder, [], []
        self.callback(self.show_logs)
        self.network = self.enter_context(Network()) if is_relayed else None
        self.etcd = Etcd(self)
        self.flags = ("--etcd", f"http://{self.address_for(self.etcd)}", "--grid", "test")

    def __exit__(self, *failure):
        crashed = [
            one.log.name
            for one in self.processes
            if hasattr(one, "process") and not one.is_ended_by_test and one.process.poll()
        ]
        super().__exit__(*failure)
        assert not crashed

    def show_logs(self):
        for log in sorted(self.folder.glob("*.log")):
            if text := log.read_text(errors="replace")[-3000:]:
                print(f"--- {log.name}\n{text}")

    def address_for(self, target):
        return self.network.relay(target) if self.network else target.port.address

    def prepare(self, *flags):
        return Member(self, flags)

    def add(self, *flags):
        self.members.append(self.prepare(*flags).start())
        return self.members[-1]

    def grow(self, count, *flags):
        added = [self.add(*flags) for _ in range(count)]
        self.settle()
        return added

    def running(self):
        return [member for member in self.members if member.is_running()]

    def addresses(self, through=None):
        return ",".join(member.address for member in ([through] if through else self.running()))

    def attempt(self, command, *args, through=None, **options):
        return run(command, "--server", self.addresses(through), *args, **options)

    def run(self, *args, **options):
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(self, *args, **options):
        return from_lines(self.run(*args, **options))

    def status(self, group="default", **options):
        return next(row for row in self.rows("status", **options) if row["group"] == group)

    def is_settled(self, members):
        """These members, and no others, share the default group evenly and with its backups."""
        listed = self.rows("members", through=members[0])
        status = self.status(through=members[0])
        shares = [row["primaries"] for row in listed]
        return (
            sorted(row["address"] for row in listed) == sorted(one.address for one in members)
            and sum(shares) == PARTITIONS
            and min(shares) >= 0.85 * PARTITIONS / len(members)
            and status["in_transfer"] == status["unavailable"] == 0
            and (status["without_backup"] == 0 or len(members) == 1 or status["backups"] == 0)
        )

    def settle(self, *members):
        members = members or self.running()
        try:
            wait_for(lambda: self.is_settled(members))
        except TimeoutError as error:
            error.add_note(self.run("members", through=members[0]))
            error.add_note(self.run("status", through=members[0]))
            raise

    def create(self, space, *flags):
        self.run("create", space, FIELDS, *flags)

    def put(self, space, keys, *flags, note=None, **options):
        tuples = {key: {"k": key, "v": key, "note": note} for key in keys}
        self.run("put", space, *flags, stdin=to_lines(tuples.values()), **options)
        return tuples

    def fill(self, space, count, *flags, note=None):
        self.create(space, *flags)
        return self.put(space, range(count), note=note)

    def contents(self, space):
        rows = self.rows("query", space)
        tuples = {row["k"]: row for row in rows}
        assert len(tuples) == len(rows)
        return tuples
