"""No job is lost or done twice, whatever happens to workers and to the server."""

import random
import signal

from program import PATIENCE, Server, from_lines, to_lines, wait_until

JOBS = 20_000
WORKERS = 8
ACCOUNTS = 200
DOOMED = 123
MAX_DELIVERIES = 10
SEED = 1

# A job comes as {"n":7,"account":7}. Built-in commands alone keep it cheap.
SCRIPT = f"""
read -r job
case $job in *:{DOOMED},*) echo "cannot do this one" >&2; exit 3;; esac
echo "${{job%?}},\\"worker\\":$PPID,\\"delivery\\":$TUPLEGRID_DELIVERIES}}"
"""


class Pool:
    """Workers on a server's jobs, and the faults that befall them."""

    def __init__(self, server, folder):
        self.server = server
        self.log = folder / "workers.log"
        self.random = random.Random(SEED)
        self.workers = []

    def fill_up(self):
        command = ("work", "jobs", "--results", "results", "--session-timeout", "1s", "--")
        with self.log.open("ab") as log:
            while len(self.workers) < WORKERS:
                self.workers.append(self.server.spawn(*command, "sh", "-c", SCRIPT, stderr=log))
        for worker in self.workers:
            wait_until(lambda pid=worker.pid: self.server.count("results", f"worker = {pid}"))

    def sessions_lost(self):
        return self.log.read_text().count("The session has ended")

    def assert_jobs_are_left(self):
        assert self.server.count("jobs") > WORKERS, "the fault came too late"

    def kill_workers(self):
        for worker in self.random.sample(self.workers, 3):
            worker.kill()
            assert worker.wait(PATIENCE) == -signal.SIGKILL
            self.workers.remove(worker)
        self.assert_jobs_are_left()
        self.fill_up()

    def freeze_workers(self):
        frozen = self.random.sample(self.workers, 3)
        lost = self.sessions_lost()
        for worker in frozen:
            worker.send_signal(signal.SIGSTOP)
        self.assert_jobs_are_left()
        self.outlast_a_session()
        for worker in frozen:
            worker.send_signal(signal.SIGCONT)
        wait_until(lambda: self.sessions_lost() >= lost + len(frozen))

    def outlast_a_session(self):
        """Returns when the server has ended a longer session, which fell silent later."""
        self.server.run("put", "clock", "{}")
        command = ("sh", "-c", "echo holding; sleep 100")
        holder = self.server.spawn("work", "clock", "--session-timeout", "1500ms", "--", *command)
        holder.output.through("holding")
        holder.kill()
        self.server.run("take", "clock", "--timeout", f"{PATIENCE}s")

    def kill_server(self):
        lost = self.sessions_lost()
        self.server.kill()
        assert self.server.process.returncode == -signal.SIGKILL
        self.server.start()
        self.assert_jobs_are_left()
        wait_until(lambda: self.sessions_lost() >= lost + WORKERS)

    def stop(self):
        for worker in self.workers:
            worker.terminate()
        assert [worker.wait(PATIENCE) for worker in self.workers] == [0] * WORKERS


def test_each_job_has_one_result_whatever_is_killed_or_frozen(tmp_path):
    print("seed", SEED)
    with Server("--data", str(tmp_path / "data"), "--threads", "3", "--poll", "0") as server:
        server.run(
            *("create", "jobs", "n INTEGER, account INTEGER", "--serial-by", "account"),
            *("--max-deliveries", str(MAX_DELIVERIES), "--dead-letter", "dead"),
            *("--back-off", "1ms", "--max-back-off", "20ms"),
        )
        # A bag keeps a second result, and one partition keeps an account's results in order.
        fields = "n INTEGER, account INTEGER, worker INTEGER, delivery INTEGER"
        server.run("create", "results", fields, "--distribute-by", "account")
        server.run("create", "clock", "unused INTEGER")

        pool = Pool(server, tmp_path)
        faults = [pool.freeze_workers, pool.kill_workers, pool.kill_server] * 2
        steps = [pool.fill_up, *faults]
        # Each step has its own share of the jobs, so that no machine is too fast for it.
        for at, step in enumerate(steps):
            share = range(JOBS * at // len(steps), JOBS * (at + 1) // len(steps))
            jobs = ({"n": n, "account": n % ACCOUNTS} for n in share)
            server.run("put", "jobs", stdin=to_lines(jobs))
            step()
            # A fault in its last delivery would give the doomed job another reason.
            wait_until(lambda: server.count("dead"))

        taker = server.spawn("take", "results", "--limit", str(JOBS - 1), "--timeout", "forever")
        results = from_lines(taker.output.rest())
        pool.stop()
        assert (server.count("jobs"), server.count("results")) == (0, 0)
        (letter,) = server.rows("query", "dead")

    assert sorted(result["n"] for result in results) == [n for n in range(JOBS) if n != DOOMED]
    assert (letter["n"], letter["_deliveries"]) == (DOOMED, MAX_DELIVERIES)
    assert letter["_reason"] == "exit status 3: cannot do this one"
    latest = {}
    for result in results:
        assert result["n"] > latest.get(result["account"], -1)
        latest[result["account"]] = result["n"]
    assert any(result["delivery"] > 1 for result in results), "no fault caught a job under way"
