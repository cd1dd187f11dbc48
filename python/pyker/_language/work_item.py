"""The work-item that this thread is running as Python."""

from __future__ import annotations

from _thread import _local
from typing import Any, NamedTuple, TypeAlias

from pyker import _native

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
    group: Any  # The host's, with `barrier`, `local_array` and `memory`.

    def barrier(self) -> None:
        self.group.barrier(self)

    def __str__(self) -> str:
        axes = zip(self.grid.offset, self.group_id, self.grid.local_size, self.local_id, strict=True)
        global_id = tuple(offset + group * size + local for offset, group, size, local in axes)
        name = f"work-item {_show(global_id)}"
        if max(self.grid.local_size) == 1:
            return name
        return f"{name} (item {_show(self.local_id)} of group {_show(self.group_id)})"


def _show(ids: Sizes) -> str:
    return str(ids[0] if len(ids) == 1 else ids)


class _Running(_local):
    item: WorkItem | None = None

    def __setattr__(self, name: str, value: object) -> None:
        if value is not None:
            _native.expect_python_kernels()
        super().__setattr__(name, value)


running = _Running()
