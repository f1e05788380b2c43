"""Workers: what their commands get, and what comes of jobs when things fail."""

import ctypes
import os
import select
import signal

import pytest
from program import PATIENCE, Server, from_lines, unordered, wait_until

RETRIED = ("--max-deliveries", "2", "--dead-letter", "dead", "--back-off", "1ms")
TRIED_ONCE = ("--max-deliveries", "1", "--dead-letter", "dead")
DRAIN = ("work", "numbers", "--until-empty")
# Starts a child of its own, names both, and waits for the child.
LINGER = 'sleep 100 & echo "[$$, $!]"; wait $!'


def shell(script):
    return ("--", "sh", "-c", script)


def reasons(server):
    return [letter["_reason"] for letter in server.rows("query", "dead")]


def deliveries_so_far(server):
    return int(server.run(*DRAIN, *shell("echo $TUPLEGRID_DELIVERIES"))) - 1


class Lingering:
    """The next command that a worker starts with LINGER."""

    def __init__(self, server, worker):
        # Not every build of Python has os.pidfd_open.
        self.handles = [ctypes.CDLL(None).pidfd_open(number, 0) for number in worker.output.json()]
        assert min(self.handles) >= 0
        for handle in self.handles:
            server.callback(os.close, handle)

    def dies(self):
        return all(select.select([handle], [], [], PATIENCE)[0] for handle in self.handles)


@pytest.fixture
def gate(tmp_path):
    """A command that says that it has begun and waits for a line, and a way to send some."""
    os.mkfifo(tmp_path / "gate")
    with open(tmp_path / "gate", "r+b", buffering=0) as lines:
        command = shell(f'echo begun >&2; read -r line < "{lines.name}"; cat')
        yield command, lambda count: lines.write(b"\n" * count)


def test_each_matching_job_is_completed_with_its_results(grid):
    grid.fill_numbers(300)
    grid.run("create", "twice", "n INTEGER")
    grid.run(*DRAIN, "n < 200", "--jobs", "3", "--results", "twice", "--", "sed", "p")
    assert unordered(grid.rows("query", "twice")) == unordered([{"n": n} for n in range(200)] * 2)
    assert grid.count("numbers") == 100


def test_without_results_the_output_is_the_workers_and_no_shell_reads_the_words(grid):
    grid.fill_numbers(3)
    assert grid.run(*DRAIN, "n = 0", "--", "echo", "$HOME", "--jobs", "--") == "$HOME --jobs --\n"
    assert grid.rows(*DRAIN, "--order-by", "n DESC", "--", "cat") == [{"n": 2}, {"n": 1}]


def test_a_command_gets_the_delivery_count_and_a_rising_token(server):
    server.fill_numbers(1, *RETRIED)
    server.env["TUPLEGRID_DELIVERIES"] = "inherited"
    script = 'echo "[$TUPLEGRID_DELIVERIES, $TUPLEGRID_FENCING_TOKEN]"; exit 1'
    first, second = server.rows(*DRAIN, *shell(script))
    assert (first[0], second[0]) == (1, 2)
    assert first[1] < second[1]


def test_a_command_inherits_no_descriptor_and_no_ignored_signal(server):
    server.fill_numbers(1)
    listed = server.run(*DRAIN, *shell("ls /proc/$$/fd; grep SigIgn /proc/$$/status")).split()
    assert listed[:-1] == ["0", "1", "2", "SigIgn:"]
    assert int(listed[-1], 16) >> (signal.SIGPIPE - 1) & 1 == 0


def test_a_failing_job_becomes_a_dead_letter_and_can_be_sent_back(grid):
    grid.fill_numbers(2, *RETRIED)
    done = grid.attempt(*DRAIN, *shell("echo no luck >&2; exit 3"))
    assert done.returncode == 0
    assert "Job [1] failed on delivery 2: exit status 3: no luck" in done.stderr
    assert reasons(grid) == ["exit status 3: no luck"] * 2
    assert grid.attempt("redrive", "numbers", "n = 1").stderr == "Sent 1 dead letter back.\n"
    assert grid.rows("query", "numbers") == [{"n": 1}]
    grid.run("redrive", "dead")
    assert (grid.count("numbers"), grid.count("dead")) == (2, 0)


@pytest.mark.parametrize(
    ("script", "start", "end"),
    [
        ("kill -9 $$", "signal 9", "(Killed)"),
        ("yes é | head -c 999999 >&2; echo last >&2; exit 1", "exit status 1: ", "\nlast"),
        (r"printf 'a\377\033' >&2; exit 1", "exit status 1: ", r"a\xff\x1b"),
        ('cat; echo \'{"n": "x"}\'', "its output doesn't fit done: line 2: ", ""),
        ("cat; echo words", "its output doesn't fit done: line 2: ", ""),
        ("cat; exit 1", "exit status 1", "1"),
        ("yes", "its output is past 128 MiB", ""),
    ],
)
def test_a_failed_job_has_its_reason_and_no_results(server, script, start, end):
    server.fill_numbers(1, *TRIED_ONCE)
    server.run("create", "done", "n INTEGER")
    with open(os.devnull, "wb") as errors:
        server.run(*DRAIN, "--results", "done", *shell(script), stderr=errors)
    (reason,) = reasons(server)
    assert reason.startswith(start)
    assert reason.endswith(end)
    assert server.count("done") == 0


@pytest.mark.parametrize(("script", "results"), [("tee /dev/stderr", 1), ("true", 0)])
def test_large_input_and_output_never_deadlock(server, script, results):
    job = {"t": "x" * 5_000_000}
    server.fill("s", "t TEXT", [job])
    server.run("create", "done", "t TEXT")
    server.run("work", "s", "--until-empty", "--results", "done", *shell(script))
    assert server.count("s") == 0
    assert server.rows("query", "done") == [job] * results


@pytest.mark.parametrize("text", ["#!/no/such/interpreter\n", "echo no first line\n"])
def test_a_command_that_cannot_start_costs_no_delivery(server, tmp_path, text):
    server.fill_numbers(1, *TRIED_ONCE)
    script = tmp_path / "script"
    script.write_text(text)
    script.chmod(0o700)
    assert "cannot run" in server.refusal("work", "numbers", "--jobs", "2", "--", str(script))
    assert deliveries_so_far(server) == 0


def test_results_that_a_restart_would_lose_are_refused(server):
    server.fill_numbers(1)
    server.run("create", "done", "n INTEGER", "--volatile")
    assert "volatile" in server.refusal(*DRAIN, "--results", "done", "--", "cat")


def test_results_wait_for_room(server):
    server.fill_numbers(1, *TRIED_ONCE)
    server.fill("done", "n INTEGER", [{"n": 7}], "--capacity", "1")
    worker = server.spawn(*DRAIN, "--results", "done", "--", "cat")
    worker.errors.through("waits to store its results")
    server.run("take", "done")
    assert worker.wait(PATIENCE) == 0
    assert server.rows("query", "done") == [{"n": 0}]


def test_a_job_that_the_dead_letter_space_cannot_take_is_shown(server):
    server.fill_numbers(1, *TRIED_ONCE)
    server.run("drop", "dead")
    server.spawn("work", "numbers", "--", "false").errors.through("failed")
    listed = server.info("numbers")
    assert (listed["ready"], listed["undeliverable"]) == (0, 1)


def test_a_worker_holds_a_lock_for_each_command_and_finishes_them_on_sigterm(grid, gate):
    command, let_through = gate
    grid.fill_numbers(10)
    worker = grid.spawn("work", "numbers", "--jobs", "3", *command)
    for _ in range(3):
        worker.errors.through("begun")
    assert grid.info("numbers")["locked"] == 3
    worker.terminate()
    worker.errors.through("Finishing")
    let_through(3)
    assert len(from_lines(worker.output.rest())) == 3
    assert worker.wait(PATIENCE) == 0
    assert (grid.info("numbers")["entries"], grid.info("numbers")["ready"]) == (7, 7)


def test_until_empty_waits_for_locked_and_delayed_jobs(grid, gate):
    command, _ = gate
    grid.fill_numbers(1)
    holder = grid.spawn("work", "numbers", "--session-timeout", "500ms", *command)
    holder.errors.through("begun")
    grid.run("put", "numbers", '{"n": 1}', "--delay", "1h")
    grid.run("put", "numbers", '{"n": 2}')
    worker = grid.spawn(*DRAIN, "--", "cat")
    assert worker.output.json() == {"n": 2}
    holder.kill()
    assert worker.output.json() == {"n": 0}
    grid.run("put", "numbers", '{"n": 1}')
    assert worker.output.json() == {"n": 1}
    assert worker.wait(PATIENCE) == 0


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_a_command_and_its_children_die_with_their_worker(server, kill):
    server.fill_numbers(1)
    worker = server.spawn("work", "numbers", *shell(LINGER), start_new_session=True)
    command = Lingering(server, worker)
    kill(worker.pid, signal.SIGKILL)
    assert command.dies()


def test_what_a_command_leaves_running_holds_up_no_job(server):
    server.fill_numbers(1)
    assert server.run(*DRAIN, *shell("sleep 100 & echo started")) == "started\n"


def test_a_command_is_killed_when_its_lease_runs_out(server):
    server.fill_numbers(2, *TRIED_ONCE)
    done = server.attempt(*DRAIN, "--lease", "100ms", *shell(LINGER))
    assert (done.returncode, done.stderr.count("its lease ran out")) == (0, 2)
    assert ["lease" in reason for reason in reasons(server)] == [True, True]


def test_a_frozen_worker_loses_its_job_kills_the_command_and_goes_on(server):
    server.fill_numbers(1)
    frozen = server.spawn("work", "numbers", "--session-timeout", "500ms", *shell(LINGER))
    command = Lingering(server, frozen)
    frozen.send_signal(signal.SIGSTOP)
    assert deliveries_so_far(server) == 1
    frozen.send_signal(signal.SIGCONT)
    frozen.errors.through("its lock ended with the session")
    assert command.dies()
    server.run("put", "numbers", '{"n": 1}')
    assert len(frozen.output.json()) == 2


@pytest.mark.parametrize("storage", [[], ["--memory"]])
def test_a_worker_waits_for_its_server(tmp_path, storage):
    (tmp_path / "grid.toml").write_text('[spaces.numbers]\nfields = "n INTEGER"')
    with Server("--config", "grid.toml", *storage, folder=tmp_path) as server:
        worker = server.spawn("work", "numbers", "--session-timeout", "500ms", "--", "cat")
        server.run("put", "numbers", '{"n": 0}')
        wait_until(lambda: server.count("numbers") == 0)
        server.kill()
        worker.errors.through("Waiting for the grid")
        server.start()
        worker.errors.through("Going on")
        server.run("put", "numbers", '{"n": 1}')
        assert [worker.output.json() for _ in range(2)] == [{"n": 0}, {"n": 1}]


def test_sigterm_ends_a_worker_whose_server_is_away(server):
    server.fill_numbers(1)
    worker = server.spawn("work", "numbers", "--session-timeout", "1h", "--", "cat")
    wait_until(lambda: server.count("numbers") == 0)
    server.kill()
    worker.terminate()
    assert worker.wait(PATIENCE) == 0


def test_a_worker_ends_with_the_reader_of_its_output_or_with_its_space(server):
    server.fill_numbers(1)
    unread = server.spawn("work", "numbers", "--", "cat")
    unread.output.json()
    unread.stdout.close()
    assert unread.wait(PATIENCE) == 0
    server.run("put", "numbers", '{"n": 1}')
    worker = server.spawn("work", "numbers", "--", "cat")
    worker.output.json()
    server.run("drop", "numbers")
    assert worker.wait(PATIENCE) == 2
    assert "numbers" in worker.errors.rest()
