"""What a soak measures, and the rule by which it has levelled off."""

import contextlib
import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

MIB = 1 << 20


def memory_mib(process):
    """Without mapped files, whose pages the system takes and gives as it likes."""
    status = Path(f"/proc/{process.process.pid}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) / 1024


def descriptors(process):
    return len(os.listdir(f"/proc/{process.process.pid}/fd"))


def disk_mib(folder):
    size = 0
    for file in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_size
    return size / MIB


@dataclass(frozen=True)
class Measure:
    name: str
    read: Callable
    # What stands for a quarter of the run.
    summary: Callable
    # By how much the last quarter may lie above the second: this share of it, and this amount.
    share: float
    amount: float


MEMORY = Measure("memory, MiB", memory_mib, statistics.median, 0.05, 0.1)
DESCRIPTORS = Measure("descriptors", descriptors, statistics.median, 0, 2)
# A journal grows and is cut back, so its peaks count.
DISK = Measure("disk, MiB", disk_mib, max, 0.1, 0.25)


@dataclass
class Gauge:
    name: str
    measure: Measure
    subject: object
    samples: list = field(default_factory=list)

    def sample(self):
        self.samples.append(self.measure.read(self.subject))

    def quarters(self):
        count = len(self.samples)
        parts = (self.samples[count * part // 4 : count * (part + 1) // 4] for part in range(4))
        return [self.measure.summary(part) for part in parts]

    def bound(self):
        """The first quarter is for filling what has a limit, such as the listeners' history."""
        return self.quarters()[1] * (1 + self.measure.share) + self.measure.amount

    def is_level(self):
        return self.quarters()[3] <= self.bound()


def show(gauges):
    print(f"{'':36}{'by quarter of the run':>32}{'bound':>8}")
    for gauge in gauges:
        name = f"{gauge.name}: {gauge.measure.name}"
        figures = "".join(f"{figure:8.2f}" for figure in (*gauge.quarters(), gauge.bound()))
        print(f"{name:36}{figures}  {'level' if gauge.is_level() else 'RISES'}")
