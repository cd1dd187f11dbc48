"""The `host` device: the Python function itself, called once for each work-item."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import TypeVar

import numpy as np

from pyker import _native
from pyker._annotations import vector_parameters
from pyker._language.work_item import Grid, Sizes, WorkItem, running
from pyker._source.introspection import parameter_names
from pyker._vectors import Vector
from .coroutines import Worker
from .memory import HostMemory
from .work_group import Group, Launch, indices

_Item = TypeVar("_Item")


@contextlib.contextmanager
def _as_device(memory: HostMemory, workers: list[Worker]) -> Iterator[None]:
    outer = running.item
    _native.set_in_host_item(True)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        running.item = outer
        _native.set_in_host_item(outer is not None)
        while workers:
            workers.pop(0).close()
        memory.close()


def _make_grid(global_size: Sizes, local_size: Sizes | None, offset: Sizes | None) -> Grid:
    problem = ""
    if local_size and any(size % local for size, local in zip(global_size, local_size, strict=True)):
        problem = (
            f"local_work_size {local_size} does not divide global_work_size {global_size}. "
            "Use pk.round_up(n, m) as the global size, and have the extra work-items do nothing"
        )
        local_size = None
    rank = len(global_size)
    return Grid(global_size, local_size or (1,) * rank, offset or (0,) * rank, problem)


def _bind(function: FunctionType, parameters: list[object], memory: HostMemory) -> functools.partial[object]:
    values = dict(zip(parameter_names(function), map(memory.convert, parameters), strict=True))
    for name in vector_parameters.get(function, ()):
        values[name] = values[name].view(Vector)
    args = [values.pop(name) for name in list(values)[: function.__code__.co_argcount]]
    return functools.partial(function, *args, **values)


def in_order_on_host(items: Iterable[_Item]) -> Iterator[_Item]:
    """The iterations of a parallel loop that runs as Python. Meanwhile device arrays are NumPy's."""
    memory, outer = HostMemory(), running.item
    grid = _make_grid((1,), None, None)
    running.item = WorkItem(grid, (0,), (0,), Group(Launch(lambda: None, grid, memory, []), (0,)))
    try:
        yield from items
    finally:
        running.item = outer
        memory.close()


def run_on_host(
    function: FunctionType,
    parameters: list[object],
    global_size: Sizes,
    local_size: Sizes | None,
    offset: Sizes | None,
) -> object:
    """`parameters` has a value for each of the function's. The sizes have been checked.

    Gives what the function returned, which is of use only if there is one item.
    """
    if 0 in global_size:
        return None
    grid = _make_grid(global_size, local_size, offset)
    groups = tuple(size // local for size, local in zip(global_size, grid.local_size, strict=True))
    memory = HostMemory()
    workers: list[Worker] = []
    with _as_device(memory, workers):
        launch = Launch(_bind(function, parameters, memory), grid, memory, workers)
        for group_id in indices(groups):
            result = Group(launch, group_id).run()
    return result
