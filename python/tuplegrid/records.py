"""The plain objects that the grid takes and gives."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from tuplegrid._native import Lock

type Tuple = dict[str, Any]
type Key = tuple[Any, ...]
type Values = tuple[Any, ...]
type Duration = float | timedelta

EPOCH = datetime.fromtimestamp(0, UTC)


class Error(Exception):
    """A failure of the grid. `code` is the name of a C++ ErrorCode, such as "locked"."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(slots=True)
class Entry:
    """A stored tuple, as it was when it was read. `entry[field]` is `entry.tuple[field]`."""

    tuple: Tuple
    key: Key
    version: int
    deliveries: int

    def __getitem__(self, field: str) -> Any:  # noqa: ANN401
        return self.tuple[field]


@dataclass(slots=True)
class Event:
    """A step of a filter's result. Tuple and key are empty for `synced`, `stale` and `reset`."""

    kind: str
    tuple: Tuple
    key: Key
    version: int
    old: Tuple | None


@dataclass(slots=True)
class Result:
    """What came of one operation of a batch. `version` is 0 if it wrote nothing."""

    error: Error | None
    version: int
    id: int
    entry: Entry | None
    lock: Lock | None


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    type: str
    required: bool


@dataclass(frozen=True, slots=True)
class Index:
    fields: Sequence[str]
    kind: Literal["ordered", "hash"] = "ordered"


@dataclass(frozen=True, slots=True)
class Definition:
    """`grid.create(name, declaration, **options)` defines the same space."""

    name: str
    fields: list[Field]
    key: list[str]
    declaration: str
    options: dict[str, Any]


@dataclass(frozen=True, slots=True)
class SpaceInfo:
    definition: Definition
    entries: int
    ready: int
    delayed: int
    locked: int
    undeliverable: int
    bytes: int
    changes: int


@dataclass(frozen=True, slots=True)
class MemberInfo:
    id: int
    is_client: bool
    address: str
    host: str
    groups: list[str]
    is_leaving: bool
    primaries: int
    backups: int


@dataclass(frozen=True, slots=True)
class MemberEvent:
    kind: Literal["present", "synced", "join", "leave"]
    member: MemberInfo


@dataclass(frozen=True, slots=True)
class GroupStatus:
    name: str
    backups: int
    seeders: int
    without_backup: int
    in_transfer: int
    unavailable: int


@dataclass(frozen=True, slots=True)
class GridStatus:
    members: list[MemberInfo]
    groups: list[GroupStatus]
    trouble: str


@dataclass(frozen=True, slots=True)
class Histogram:
    """By each bound in seconds, how many times were up to it and above the one before."""

    counts: dict[float, int]
    sum: float


@dataclass(frozen=True, slots=True)
class JournalStatistics:
    written_bytes: int
    syncs: Histogram


@dataclass(frozen=True, slots=True)
class Statistics:
    requests: int
    request_work: Histogram
    memory_bytes: int
    memory_limit_bytes: int
    listener_backlog_bytes: int
    oldest_ready: dict[str, float]
    journal: JournalStatistics | None
    disk_failure: str | None


@dataclass(frozen=True, slots=True)
class BlobItem:
    bytes: bytes
    properties: Tuple


@dataclass(frozen=True, slots=True)
class DomainChange:
    kind: str
    key: str
    value: Any
    list: Values


@dataclass(frozen=True, slots=True)
class Instance:
    id: int
    address: str


@dataclass(frozen=True, slots=True)
class NearCacheCounts:
    hits: int
    misses: int
    entries: int


@dataclass(frozen=True, slots=True)
class Json:
    """JSON as text. A field gives one where a plain value would be put back as another type."""

    text: str

    @property
    def value(self) -> Any:  # noqa: ANN401
        return json.loads(self.text)


_encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def encode_json(value: object) -> str:
    return value.text if isinstance(value, Json) else _encoder.encode(value)


def decode_json(text: str) -> object:
    if text.lstrip().startswith(("{", "[")):
        return json.loads(text)
    return Json(text)
