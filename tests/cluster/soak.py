"""Keeps a durable cluster of three busy while two of its members are killed in turn.

It fails if anything is lost, or if memory, descriptors or disk use don't level off. The third
member and the clients that are measured live throughout, since a restart would hide a leak.
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deployment import Client, Cluster, Process, wait_for
from gauges import DESCRIPTORS, DISK, MEMORY, Gauge, show
from program import PROGRAM, Reader, to_lines
from workloads import Bank, Counters, Load, Locks, Queue

# The soak leaves most of a processor to others.
PACE = 0.06
VISIT_INTERVAL = 1
SAMPLE_INTERVAL = 1


class ShortQueue(Queue):
    share_of_puts = 0.45


class Documents(Counters):
    """Large entries, so that the listeners' history fills early and journals are checkpointed."""

    space = "documents"
    keys = 100
    verbs = ("add",)
    is_mirrored = False

    def __init__(self, cluster):
        super().__init__(cluster)
        tuples = ({"k": key, "v": 0, "note": "x" * 16_000} for key in range(self.keys))
        cluster.run("put", self.space, stdin=to_lines(tuples))


class Jobs(Queue):
    """Workers turn each job into exactly one result. Those lie in a bag, where a second shows."""

    space = "jobs"
    outlet = "results"
    share_of_puts = 0.3

    def __init__(self, cluster):
        super().__init__(cluster)
        cluster.run("create", self.outlet, "k INTEGER, v INTEGER, note TEXT")

    def check(self, client):
        wait_for(lambda: not self.cluster.contents(self.space))
        super().check(client)


class Worker(Process):
    def __init__(self, cluster):
        super().__init__(cluster, "worker")
        self.start()

    def start(self):
        flags = ("--results", Jobs.outlet, "--server", self.cluster.addresses())
        self.launch(PROGRAM, "work", Jobs.space, *flags, "--", "cat")


class Soak:
    def __init__(self, cluster):
        self.cluster = cluster
        self.survivor, *self.victims = cluster.grow(3)
        self.load = Load(cluster, (Counters, Documents, ShortQueue, Jobs, Locks, Bank), PACE)
        self.steady_worker, self.killed_worker = Worker(cluster), Worker(cluster)
        cluster.create("visits")
        self.visits = self.kills = 0
        self.ending = threading.Event()
        self.gauges = self.choose_gauges()

    def choose_gauges(self):
        lasting = {"member 1": self.survivor, "worker": self.steady_worker}
        lasting |= {f"{mirror.space} listener": mirror for mirror in self.load.mirrors}
        for workload, client in zip(self.load.workloads, self.load.sides[0], strict=True):
            lasting[f"{workload.space} client"] = client
        folders = {f"member {n}": one.data for n, one in enumerate(self.cluster.members, 1)}
        folders["etcd's database"] = self.cluster.etcd.data / "member/snap"
        return [
            Gauge(name, measure, subject)
            for measure, subjects in ((MEMORY, lasting), (DESCRIPTORS, lasting), (DISK, folders))
            for name, subject in subjects.items()
        ]

    def sample(self):
        for gauge in self.gauges:
            gauge.sample()

    def visit(self):
        """A client locks a key and another listens. Half of them end in order, and half die."""
        self.visits += 1
        client = Client(self.cluster, session_ms=5000)
        client.call("add", "visits", self.visits % 100)
        assert client.call("lock", "visits", self.visits % 100, 1000)
        words = [PROGRAM, "watch", "visits", "--server", self.cluster.addresses()]
        with subprocess.Popen(words, stdout=subprocess.PIPE) as listener:
            try:
                Reader(listener.stdout.fileno()).through('"synced"')
            finally:
                listener.kill() if self.visits % 2 else listener.terminate()
        if self.visits % 2:
            client.kill()
        client.process.communicate()

    def kill(self, victim):
        self.kills += 1
        victim.kill()
        self.killed_worker.kill()
        # Before its lease has ended, or after the others have made new backups.
        time.sleep(random.choice([0, 1, 6]))
        victim.start()
        self.killed_worker.start()
        self.cluster.settle()
        self.load.progress()

    def repeat(self, action, interval):
        while not self.ending.wait(interval):
            action()

    def run(self, seconds, kill_interval):
        with self.load, ThreadPoolExecutor() as pool:
            chores = [
                pool.submit(self.repeat, self.sample, SAMPLE_INTERVAL),
                pool.submit(self.repeat, self.visit, VISIT_INTERVAL),
            ]
            start = time.monotonic()
            try:
                for number, victim in zip(
                    range(seconds // kill_interval), itertools.cycle(self.victims)
                ):
                    sleep_until(start + (number + 0.5) * kill_interval)
                    self.kill(victim)
                    for chore in chores:
                        assert not chore.done(), chore.result()
                    print(f"{time.monotonic() - start:4.0f} s: {self.tally()}", flush=True)
                sleep_until(start + seconds)
            finally:
                self.ending.set()
            for chore in chores:
                chore.result()
        assert sum(row["v"] for row in self.cluster.rows("query", "visits")) == self.visits

    def tally(self):
        calls = sum(len(workload.calls) for workload in self.load.workloads)
        return f"{self.kills} kills, {calls} calls, {2 * self.visits} passing clients"

    def report(self):
        of = {type(workload): workload for workload in self.load.workloads}
        jobs = sum(bool(call.result) for call in of[Jobs].made("put"))
        transfers = sum(bool(call.result) for call in of[Bank].made("transfer"))
        longest = max(call.end - call.start for one in of.values() for call in one.calls)
        print(f"Nothing was lost: {self.tally()}, {jobs} jobs, {transfers} transfers.")
        print(f"Errors that callers saw: {', '.join(self.load.errors()) or 'none'}.")
        print(f"Resets of listeners: {self.load.resets()}. The longest call: {longest:.2f} s.")
        show(self.gauges)


def sleep_until(moment):
    time.sleep(max(0, moment - time.monotonic()))


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def main():
    parser = argparse.ArgumentParser("./dev soak", description=__doc__)
    parser.add_argument(
        "--minutes",
        type=positive,
        default=20,
        metavar="N",
        help="default: 20. Under 10, memory still rises as the listeners' history fills",
    )
    parser.add_argument(
        "--kill-every", type=positive, default=60, metavar="SECONDS", help="default: 60"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        soak = Soak(cluster)
        soak.run(60 * options.minutes, options.kill_every)
        soak.report()
    return 0 if all(gauge.is_level() for gauge in soak.gauges) else 1


if __name__ == "__main__":
    sys.exit(main())
