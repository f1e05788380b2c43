import contextlib
import resource

import pytest
import tuplegrid
from program import Server

MEMORY_CAP = 2 << 30
SECONDS_OF_CPU = 120


class CappedServer(Server):
    """The system ends it if it takes too much memory or time, and the test then fails."""

    def __init__(self, *flags, open_files=None, has_http=False, stack_mib=None, **options):
        self.caps = {resource.RLIMIT_DATA: MEMORY_CAP, resource.RLIMIT_CPU: SECONDS_OF_CPU}
        if open_files:
            self.caps[resource.RLIMIT_NOFILE] = open_files
        if stack_mib:
            # A stack counts in full against the cap on memory, however little of it is used.
            self.caps[resource.RLIMIT_STACK] = stack_mib << 20
        super().__init__("--http", "127.0.0.1:0" if has_http else "off", *flags, **options)
        if has_http:
            self.http_address = self.process.output.through("\n").partition("://")[2].strip()

    def spawn(self, *args, **options):
        return super().spawn(*args, **options | {"preexec_fn": self.set_caps})

    def set_caps(self):
        for kind, cap in self.caps.items():
            resource.setrlimit(kind, (cap, cap))

    def allow_descriptors(self, count):
        caps = count, self.caps[resource.RLIMIT_NOFILE]
        resource.prlimit(self.process.pid, resource.RLIMIT_NOFILE, caps)

    def connect(self):
        return self.enter_context(tuplegrid.connect(self.address))


@pytest.fixture
def serve():
    with contextlib.ExitStack() as stack:
        servers = []

        def start(*flags, **options):
            servers.append(stack.enter_context(CappedServer(*flags, **options)))
            return servers[-1]

        yield start
        assert [server.process.poll() for server in servers] == [None] * len(servers)


@pytest.fixture
def server(serve):
    return serve("--memory", "--threads", "1")


@pytest.fixture
def web(serve):
    return serve("--memory", "--threads", "1", has_http=True)


@pytest.fixture
def grid(server):
    return server.connect()
