"""A data grid where a SQL query stays true. Start with `connect`, `open` or `in_memory`."""

import math

from tuplegrid import _native
from tuplegrid._native import (
    Batch,
    Browser,
    Coordination,
    Credentials,
    Grant,
    Grid,
    Listener,
    Lock,
    MemberListener,
    SecurityFolder,
    Server,
    Space,
    Transaction,
    User,
    connect,
    in_memory,
    join,
    quote_name,
    rebuild_cluster,
    restore,
)
from tuplegrid._native import open as open  # Not in __all__, where it would hide the built-in.
from tuplegrid.records import (
    Definition,
    Entry,
    Error,
    Event,
    Field,
    GridStatus,
    GroupStatus,
    Index,
    Json,
    MemberEvent,
    MemberInfo,
    Result,
    SpaceInfo,
    Statistics,
)

__version__ = _native.version

no_wait = 0.0
forever = math.inf

type Cursor = Browser[Entry]
type LockBrowser = Browser[Lock]
type EventBrowser = Browser[Event]

__all__ = [
    "Batch",
    "Browser",
    "Coordination",
    "Credentials",
    "Cursor",
    "Definition",
    "Entry",
    "Error",
    "Event",
    "EventBrowser",
    "Field",
    "Grant",
    "Grid",
    "GridStatus",
    "GroupStatus",
    "Index",
    "Json",
    "Listener",
    "Lock",
    "LockBrowser",
    "MemberEvent",
    "MemberInfo",
    "MemberListener",
    "Result",
    "SecurityFolder",
    "Server",
    "Space",
    "SpaceInfo",
    "Statistics",
    "Transaction",
    "User",
    "connect",
    "forever",
    "in_memory",
    "join",
    "no_wait",
    "quote_name",
    "rebuild_cluster",
    "restore",
]
