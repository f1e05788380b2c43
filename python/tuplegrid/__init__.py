"""A data grid where a SQL query stays true. Start with `connect`, `open` or `in_memory`."""

import math
from typing import TypeAlias

from tuplegrid import _native
from tuplegrid._native import (
    Batch,
    Browser,
    Grid,
    Listener,
    Lock,
    Server,
    Space,
    Transaction,
    connect,
    in_memory,
    quote_name,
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
    MemberInfo,
    Result,
    SpaceInfo,
    Statistics,
)

__version__ = _native.version

no_wait = 0.0
forever = math.inf

Cursor: TypeAlias = Browser[Entry]
LockBrowser: TypeAlias = Browser[Lock]
EventBrowser: TypeAlias = Browser[Event]

__all__ = [
    "Batch",
    "Browser",
    "Cursor",
    "Definition",
    "Entry",
    "Error",
    "Event",
    "EventBrowser",
    "Field",
    "Grid",
    "GridStatus",
    "GroupStatus",
    "Index",
    "Json",
    "Listener",
    "Lock",
    "LockBrowser",
    "MemberInfo",
    "Result",
    "Server",
    "Space",
    "SpaceInfo",
    "Statistics",
    "Transaction",
    "connect",
    "forever",
    "in_memory",
    "no_wait",
    "quote_name",
    "restore",
]
