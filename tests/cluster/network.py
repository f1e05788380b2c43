"""Relays on loopback, which a test can have hold back or break what passes between processes."""

import contextlib
import os
import socket
import struct
import threading


class Port(socket.socket):
    """One that the system gives to nobody else, also while its server is down."""

    def __init__(self):
        super().__init__()
        self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.bind(("127.0.0.1", 0))
        self.pair = self.getsockname()
        self.address = f"127.0.0.1:{self.pair[1]}"


def in_background(action, *args):
    threading.Thread(target=action, args=args, daemon=True).start()


def socket_name(own, peer):
    """How /proc/PID/fd shows the socket at one end of a connection. See sock_diag(7)."""
    netlink_sock_diag, by_family, is_request, anything = 4, 20, 1, 0xFFFFFFFF
    hosts = (socket.inet_aton(host) for host, _ in (own, peer))
    query = struct.pack("BBxxI", socket.AF_INET, socket.IPPROTO_TCP, anything)
    query += struct.pack("!HH16s16s4xII", own[1], peer[1], *hosts, anything, anything)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, netlink_sock_diag) as kernel:
        kernel.send(struct.pack("IHH8x", 16 + len(query), by_family, is_request) + query)
        (inode,) = struct.unpack_from("I", kernel.recv(4096), 84)
    return f"socket:[{inode}]"


class Link:
    """One connection to `target`, which is etcd or a member."""

    def __init__(self, near, far, target):
        self.near, self.far, self.target = near, far, target
        self.opening_end = socket_name(near.getpeername(), near.getsockname())
        self.openers = {}

    def is_from(self, process):
        if process.pid not in self.openers:
            self.openers[process.pid] = self.opening_end in descriptors_of(process)
        return self.openers[process.pid]

    def end(self):
        for side in (self.near, self.far):
            with contextlib.suppress(OSError):
                side.shutdown(socket.SHUT_RDWR)


def descriptors_of(process):
    with contextlib.suppress(OSError), os.scandir(f"/proc/{process.pid}/fd") as descriptors:
        for descriptor in descriptors:
            with contextlib.suppress(OSError):
                yield os.readlink(descriptor)


class Network(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.changed = threading.Condition()
        self.apart = []
        # Sees (link, data, is_reply) of all that is about to pass, and gives what does.
        self.inspect = lambda link, data, is_reply: data
        self.callback(self.heal)

    def split(self, *apart):
        """Cuts these members and clients off from the rest. What they send waits, as in TCP."""
        with self.changed:
            self.apart = list(apart)
            self.changed.notify_all()

    def heal(self):
        self.split()

    def relay(self, target):
        entrance = self.enter_context(Port())
        entrance.listen()
        self.callback(entrance.shutdown, socket.SHUT_RDWR)
        in_background(self._accept, entrance, target)
        return entrance.address

    def _accept(self, entrance, target):
        with contextlib.suppress(OSError):
            while True:
                in_background(self._serve, entrance.accept()[0], target)

    def _serve(self, near, target):
        with contextlib.suppress(OSError), near, socket.create_connection(target.port.pair) as far:
            for side in (near, far):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link = Link(near, far, target)
            replies = threading.Thread(target=self._pump, args=(link, far, near), daemon=True)
            replies.start()
            self._pump(link, near, far)
            replies.join()

    def _is_whole(self, link):
        apart = self.apart
        return any(link.is_from(one.process) for one in apart) == (link.target in apart)

    def _pump(self, link, source, sink):
        with contextlib.suppress(OSError):
            while True:
                data = source.recv(1 << 20)
                if not self._is_whole(link):
                    with self.changed:
                        self.changed.wait_for(lambda: self._is_whole(link))
                if not data:
                    break
                sink.sendall(self.inspect(link, data, sink is link.near))
        link.end()
