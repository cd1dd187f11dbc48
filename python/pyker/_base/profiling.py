"""`pk.profile()`: where the time on devices goes, by line of Python."""

from __future__ import annotations

import collections
import json
import linecache
import os
import threading
import time
from pathlib import Path
from typing import NamedTuple

from pyker import _native
from .errors import users_frame

# In the order of the runtime's Activity.
_KINDS = "kernel", "to device", "to host", "build"
# The kernels of fused_kernels.py serve every expression, so their own names would tell the user nothing.
_PURPOSES = {
    "store_elements": "array expression",
    "store_through_tiles": "array expression",
    "fold_serially": "array reduction",
    "fold_columns": "array reduction",
    "fold_in_lanes": "array reduction",
    "fold_in_order": "array reduction",
    "fold_in_groups": "array reduction",
}

_open: list[Profile] = []


class Record(NamedTuple):
    """One launch, copy or build. Its times are in seconds, and `start` is by `time.perf_counter`."""

    kind: str
    name: str
    device: str
    start: float
    seconds: float
    nbytes: int
    filename: str
    lineno: int
    thread: int


def note_activity(kind: int, name: str, device: str, seconds: float, nbytes: int) -> None:
    start, frame = time.perf_counter() - seconds, users_frame()[0]
    place = frame.f_code.co_filename, frame.f_lineno
    name = _PURPOSES.get(name, name)
    record = Record(_KINDS[kind], name, device, start, seconds, nbytes, *place, threading.get_native_id())
    for each in _open.copy():  # Another thread may close one meanwhile.
        each.records.append(record)


def _cells(records: list[Record]) -> list[str]:
    cells = []
    for kinds in ["kernel"], ["to device", "to host"], ["build"]:
        chosen = [each for each in records if each.kind in kinds]
        seconds, nbytes = sum(each.seconds for each in chosen), sum(each.nbytes for each in chosen)
        cells += [str(len(chosen)), f"{seconds * 1e3:.3f}"] if chosen else ["", ""]
        if kinds != ["build"]:
            cells.append(f"{nbytes / seconds / 1e9:.1f}" if nbytes and seconds else "")
    return cells


class Profile:
    """What the devices do, for all threads, during a `with` block. Print it for a table."""

    def __init__(self) -> None:
        self.records: list[Record] = []  #: Each launch, copy and build.

    def __enter__(self) -> Profile:
        if self in _open:
            raise RuntimeError("this profile is being taken already")
        _open.append(self)
        _native.count_profiles(1)
        return self

    def __exit__(self, *error: object) -> None:
        _native.count_profiles(-1)
        _open.remove(self)

    def __repr__(self) -> str:
        if not self.records:
            return "Nothing ran on an OpenCL device."
        by_line = collections.defaultdict(list)
        for record in self.records:
            by_line[record.filename, record.lineno].append(record)
        slowest_first = sorted(by_line, key=lambda place: -sum(each.seconds for each in by_line[place]))
        rows = [
            ["launches", "ms", "GB/s", "copies", "ms", "GB/s", "builds", "ms"],
            *(_cells(by_line[place]) for place in slowest_first),
            _cells(self.records),
        ]
        lines = (f"{Path(path).name}:{n}  {linecache.getline(path, n).strip()}" for path, n in slowest_first)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(
            "  ".join([*map(str.rjust, row, widths), label]).rstrip()
            for row, label in zip(rows, ["line", *lines, "in all"], strict=True)
        )

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the records in Chrome's trace format, which Perfetto opens too."""
        origin = min((each.start for each in self.records), default=0)
        events = [
            {
                "name": f"{each.name or each.kind} ({Path(each.filename).name}:{each.lineno})",
                "cat": each.kind,
                "ph": "X",
                "ts": (each.start - origin) * 1e6,
                "dur": each.seconds * 1e6,
                "pid": os.getpid(),
                "tid": each.thread,
                "args": {
                    "device": each.device,
                    "bytes": each.nbytes,
                    "line": f"{each.filename}:{each.lineno}",
                },
            }
            for each in self.records
        ]
        Path(path).write_text(json.dumps({"traceEvents": events}), encoding="utf-8")


def profile() -> Profile:
    """A profile, for `with pk.profile() as p:`. Meanwhile each launch waits, so that it can be timed."""
    return Profile()
