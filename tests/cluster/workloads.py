"""Clients that keep the grid busy while a test does it harm, and then check what they were told.

A call that throws `outcome_unknown` may have taken effect, and any other failure had none.
"""

import bisect
import contextlib
import itertools
import math
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from deployment import CallFailed, Client, Mirror, wait_for

# Between one client's calls, so that several tests can share a few processors.
PACE = 0.02
EXPECTED = {"unavailable", "outcome_unknown", "session_lost", "lock_lost", "locked", "conflict"}


@dataclass
class Call:
    verb: str
    key: int
    start: float
    end: float = 0
    result: object = None
    error: str | None = None

    def may_have_happened(self):
        return self.error == "outcome_unknown" or self.result is not None


class Workload:
    is_mirrored = False

    def __init__(self, cluster):
        self.cluster, self.calls = cluster, []
        cluster.create(self.space)

    def call(self, client, verb, key=0, number=0, space=None):
        call = Call(verb, key, time.monotonic())
        try:
            call.result = client.call(verb, space or self.space, key, number)
        except CallFailed as failure:
            if failure.code not in EXPECTED:
                raise
            call.error = failure.code
        call.end = time.monotonic()
        self.calls.append(call)
        return call

    def made(self, *verbs):
        return [call for call in self.calls if call.verb in verbs]


def assert_in_real_time_order(calls, number_of, must_rise):
    """No call has a lower number than one that had ended before it began."""
    ended = sorted(calls, key=lambda call: call.end, reverse=True)
    highest = None
    for call in sorted(calls, key=lambda call: call.start):
        while ended[-1].end < call.start:
            highest = max(filter(None, (highest, ended.pop())), key=number_of)
        if highest:
            assert number_of(call) >= number_of(highest) + must_rise(call), (highest, call)


class Counters(Workload):
    """Keys are linearizable. Each write adds 1, so its result says where it stands in the order."""

    space = "counters"
    keys = 12
    verbs = ("add", "append", "get")
    is_mirrored = True

    def step(self, client, chance):
        call = self.call(client, chance.choice(self.verbs), chance.randrange(self.keys))
        return call.verb != "get" and call.result

    def check(self, client):
        for key in range(self.keys):
            assert self.call(client, "add", key).result
            calls = [call for call in self.calls if call.key == key]
            writes = [call for call in calls if call.verb != "get" and call.may_have_happened()]
            results = [call.result for call in writes if call.result]
            assert len(set(results)) == len(results), key
            answered = [call for call in calls if call.result is not None]
            assert_in_real_time_order(answered, lambda c: c.result, lambda c: c.verb != "get")
            starts = sorted(write.start for write in writes)
            for call in answered:
                assert call.result <= bisect.bisect(starts, call.end), call


class Queue(Workload):
    """An entry is taken once, and none is lost or comes back."""

    space = outlet = "queue"
    share_of_puts = 0.55
    is_mirrored = True

    def __init__(self, cluster):
        super().__init__(cluster)
        self.numbers = itertools.count()

    def step(self, client, chance):
        if chance.random() < self.share_of_puts:
            self.call(client, "put", next(self.numbers))
            return False
        return self.call(client, "take", space=self.outlet).result is not None

    def check(self, client):
        takes, puts = self.made("take"), self.made("put")
        found = Counter(call.result for call in takes if call.result is not None)
        found.update(row["k"] for row in self.cluster.rows("query", self.outlet))
        assert [key for key, times in found.items() if times > 1] == []
        assert found.keys() <= {call.key for call in puts if call.may_have_happened()}
        missing = {call.key for call in puts if call.result} - found.keys()
        assert len(missing) <= sum(call.error == "outcome_unknown" for call in takes), missing


class Locks(Workload):
    """A lock has one holder, and its token rises. One that could be released was held till then."""

    space = "locks"
    keys = 3

    def __init__(self, cluster):
        super().__init__(cluster)
        self.holds = []

    def step(self, client, chance):
        locking = self.call(client, "lock", chance.randrange(self.keys), 200)
        if not locking.result:
            return False
        self.call(client, "get", locking.key)
        release = self.call(client, "release")
        self.holds.append((locking, release))
        return release.result

    def check(self, client):
        for key in range(self.keys):
            assert self.call(client, "lock", key, 30_000).result
            granted = [call for call in self.made("lock") if call.key == key and call.result]
            assert len({call.result for call in granted}) == len(granted)
            assert_in_real_time_order(granted, lambda call: int(call.result), lambda call: True)
            releases = {hold.result: end for hold, end in self.holds if hold.key == key}
            next_grant = math.inf
            for holder in sorted(granted, key=lambda call: int(call.result), reverse=True):
                release = releases.get(holder.result)
                assert not (release and release.result and next_grant < release.start), holder
                next_grant = min(next_grant, holder.end)


class Bank(Workload):
    """Transactions are atomic: they move 1 between two accounts, so the sum stays 0."""

    space = "accounts"
    accounts = 6

    def __init__(self, cluster):
        super().__init__(cluster)
        self.transfers = []

    def step(self, client, chance):
        if chance.random() < 0.3:
            self.call(client, "audit", self.accounts)
            return False
        payer, payee = chance.sample(range(self.accounts), 2)
        call = self.call(client, "transfer", payer, payee)
        self.transfers.append((call, payee))
        return call.result

    def check(self, client):
        wait_for(lambda: self.call(client, "audit", self.accounts).result is not None)
        assert {call.result for call in self.made("audit")} <= {0, None}
        for account in range(self.accounts):
            lowest = highest = 0
            for call, payee in self.transfers:
                change = (payee == account) - (call.key == account)
                possible = [change] if call.result else [0, change * call.may_have_happened()]
                lowest, highest = lowest + min(possible), highest + max(possible)
            assert lowest <= client.call("get", self.space, account) <= highest
        wait_for(lambda: self.call(client, "stamp", self.accounts).result)


class Load:
    """Workloads, each on two clients, and mirrors. It checks them when it ends."""

    def __init__(self, cluster, kinds=(Counters, Queue, Locks, Bank), pace=PACE):
        self.cluster, self.pace = cluster, pace
        self.workloads = [kind(cluster) for kind in kinds]
        self.mirrors = [Mirror(cluster, kind.space) for kind in kinds if kind.is_mirrored]
        self.sides = [[Client(cluster) for _ in self.workloads] for _ in range(2)]
        self.successes = Counter()
        self.ending = threading.Event()

    def __enter__(self):
        seed = random.randrange(1 << 32)
        print("seed", seed)
        pairs = [pair for side in self.sides for pair in zip(self.workloads, side, strict=True)]
        self.pool = ThreadPoolExecutor(len(pairs))
        self.runs = [
            self.pool.submit(self._run, workload, client, random.Random(seed + number))
            for number, (workload, client) in enumerate(pairs)
        ]
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.ending.set)
            self.progress()
            on_failure.pop_all()
        return self

    def _run(self, workload, client, chance):
        while not self.ending.wait(self.pace):
            self.successes[client] += bool(workload.step(client, chance))

    def progress(self, *sides):
        """Waits until each client has had some more writes succeed."""
        clients = list(itertools.chain(*(sides or self.sides)))
        before = self.successes.copy()

        def behind():
            for run in self.runs:
                if run.done():
                    run.result()
            return [one.log.name for one in clients if self.successes[one] < before[one] + 5]

        with contextlib.suppress(TimeoutError):
            wait_for(lambda: not behind())
        assert not behind(), [workload.calls[-3:] for workload in self.workloads]

    def errors(self):
        calls = (call for workload in self.workloads for call in workload.calls)
        return {call.error for call in calls} - {None, "conflict", "locked"}

    def resets(self):
        return sum(len(mirror.events("reset")) for mirror in self.mirrors)

    def __exit__(self, failure, *_):
        try:
            if not failure:
                self.progress()
        finally:
            self.ending.set()
            self.pool.shutdown(wait=False)
        if failure:
            return
        for run in self.runs:
            run.result()
        client = Client(self.cluster)
        for workload in self.workloads:
            workload.check(client)
        for mirror in self.mirrors:
            mirror.check()
