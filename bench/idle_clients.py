"""What do many idle connections and subscriptions cost a server, and do they all still work?

Each client is a whole session with two connections: one for its streams and one for its calls.
"""

import argparse
import contextlib
import multiprocessing
import resource
import subprocess
import tempfile
import threading
from multiprocessing.synchronize import Barrier
from pathlib import Path

import tuplegrid

CLIENTS_A_PROCESS = 1000
PATIENCE_SECONDS = 300
# So that their heartbeats leave the clients, which share the server's machine, time to connect.
SESSION_SECONDS = 240


def be_clients(
    numbers: range, each: int, address: str, credentials: Path | None, together: Barrier
) -> None:
    """Waits twice after each stage: until all have done it, and until it has been measured."""
    heard = threading.Semaphore(0)

    def hear(event: tuplegrid.Event) -> None:
        if event.kind == "put":
            heard.release()
        elif event.kind != "synced":
            together.abort()

    def end_stage() -> None:
        together.wait()
        together.wait()

    with contextlib.ExitStack() as stack:
        stack.callback(together.abort)
        grids = [
            stack.enter_context(
                tuplegrid.connect(
                    address, credentials=credentials, poll=0, session_timeout=SESSION_SECONDS
                )
            )
            for _ in numbers
        ]
        spaces = [grid.space("readings") for grid in grids]
        end_stage()
        for number, space in zip(numbers, spaces, strict=True):
            for sensor in range(number * each, (number + 1) * each):
                space.listen("sensor = ?", sensor, callback=hear)
        end_stage()
        for number, space in zip(numbers, spaces, strict=True):
            batch = space.batch()
            for sensor in range(number * each, (number + 1) * each):
                batch.put({"sensor": sensor})
            batch.run()
        if all(heard.acquire(timeout=PATIENCE_SECONDS) for _ in range(len(numbers) * each)):
            end_stage()
            stack.pop_all()


def resident_bytes(process: int) -> int:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * resource.getpagesize()


def descriptors(process: int) -> int:
    return len(list(Path(f"/proc/{process}/fd").iterdir()))


def secure(folder: Path) -> Path:
    security = tuplegrid.SecurityFolder(folder)
    security.certify(["127.0.0.1"])
    user = tuplegrid.User("bench", [tuplegrid.Grant("admin", "*")])
    security.set_user(user).write(folder / "bench.credentials")
    return folder / "bench.credentials"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/tuplegrid")
    parser.add_argument("--connections", type=int, default=10_000)
    parser.add_argument("--subscriptions", type=int, default=100_000)
    parser.add_argument("--tls", action="store_true")
    options = parser.parse_args()
    clients = range(options.connections // 2)
    each = options.subscriptions // len(clients)
    subscriptions = each * len(clients)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "security")
        credentials = secure(folder) if options.tls else None
        serve = [options.program, "serve", "--memory", "--listen", "127.0.0.1:0", "--http", "off"]
        serve += ["--security", str(folder)] if options.tls else []
        server = stack.enter_context(subprocess.Popen(serve, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        assert server.stdout
        address = server.stdout.readline().split()[-1]
        empty, own_descriptors = resident_bytes(server.pid), descriptors(server.pid)
        with tuplegrid.connect(address, credentials=credentials) as grid:
            grid.create("readings", "sensor INTEGER PRIMARY KEY")

        context = multiprocessing.get_context("spawn")
        shares = [clients[at : at + CLIENTS_A_PROCESS] for at in clients[::CLIENTS_A_PROCESS]]
        together = context.Barrier(len(shares) + 1, timeout=PATIENCE_SECONDS)
        for share in shares:
            arguments = share, each, address, credentials, together
            process = context.Process(target=be_clients, args=arguments)
            process.start()
            stack.callback(process.kill)

        def report(count: int, what: str, before: int) -> int:
            now = resident_bytes(server.pid)
            print(f"{count:,} {what}: {(now - before) / 2**20:.0f} MiB,", end=" ")
            print(f"{(now - before) / count:,.0f} bytes each", flush=True)
            return now

        together.wait()
        connected = report(descriptors(server.pid) - own_descriptors, "connections", empty)
        together.wait()
        together.wait()
        in_all = report(subscriptions, "subscriptions", connected)
        held = descriptors(server.pid) - own_descriptors
        print(f"{in_all / 2**20:.0f} MiB in all, and {held:,} connections still held")
        together.wait()
        together.wait()
        print(f"each client then wrote, and all {subscriptions:,} events came")


if __name__ == "__main__":
    main()
