"""The work-item that this thread is running as Python."""

from __future__ import annotations

from _thread import _local
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

Sizes: TypeAlias = tuple[int, ...]


class Grid(NamedTuple):
    global_size: Sizes
    local_size: Sizes
    offset: Sizes
    # Why the kernel must not look at its group; empty if it may.
    group_problem: str


class WorkItem(NamedTuple):
    grid: Grid
    group_id: Sizes
    local_id: Sizes
    barrier: Callable[[], None]


class _Running(_local):
    item: WorkItem | None = None


running = _Running()
