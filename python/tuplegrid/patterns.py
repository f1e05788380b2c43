"""Ways for processes to work together. They are described in patterns.pyi."""

from tuplegrid import _native
from tuplegrid.records import BlobItem, DomainChange, Instance, NearCacheCounts

_bound = {name: item for name, item in vars(_native.patterns).items() if not name.startswith("_")}
globals().update(_bound)

__all__ = ["BlobItem", "DomainChange", "Instance", "NearCacheCounts", *_bound]
