"""The `host` device: the Python function itself, called once for each work-item."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from types import FunctionType

import numpy as np

from . import _native
from ._array import ndarray
from ._scopes import parameter_names
from ._work_item import Grid, Sizes, WorkItem, running


class _Abandoned(BaseException):
    """Ends the items that wait at a barrier when another has failed."""


@contextlib.contextmanager
def _as_device() -> Iterator[None]:
    _native.set_in_host_item(True)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        running.item = None
        _native.set_in_host_item(False)


def _indices(sizes: Sizes) -> Iterator[Sizes]:
    return itertools.product(*map(range, sizes))


class _Group:
    """Items run one after another on the calling thread. Only a barrier gives each of the rest a thread."""

    def __init__(self, body: Callable[[], object], grid: Grid, group_id: Sizes) -> None:
        self._body = body
        self._grid = grid
        self._group_id = group_id
        self._unstarted = _indices(grid.local_size)
        self._threads: list[threading.Thread] = []
        self._changed: threading.Condition | None = None
        self._live = 1
        self._waiting = 0
        self._barriers_passed = 0
        self._failure: BaseException | None = None

    def run(self) -> None:
        try:
            for local_id in self._unstarted:
                self._run_item(local_id)
        except BaseException as error:
            if self._changed is None:
                raise
            self._leave(error)
        else:
            self._leave(None)
        for thread in self._threads:
            thread.join()
        if self._failure is not None:
            raise self._failure

    def _run_item(self, local_id: Sizes) -> None:
        running.item = WorkItem(self._grid, self._group_id, local_id, self._barrier)
        self._body()

    def _run_thread(self, local_id: Sizes) -> None:
        try:
            with _as_device():
                self._run_item(local_id)
        except BaseException as error:
            self._leave(error)
        else:
            self._leave(None)

    def _leave(self, failure: BaseException | None) -> None:
        if self._changed is None:
            return
        with self._changed:
            self._failure = self._failure or failure
            self._live -= 1
            self._release_if_all_wait(self._changed)
            if failure is not None:
                self._changed.notify_all()

    def _release_if_all_wait(self, changed: threading.Condition) -> None:
        if self._waiting == self._live:
            self._waiting = 0
            self._barriers_passed += 1
            changed.notify_all()

    def _barrier(self) -> None:
        if self._changed is None:
            self._changed = threading.Condition()
            others = list(self._unstarted)
            self._live += len(others)
            for local_id in others:
                thread = threading.Thread(target=self._run_thread, args=(local_id,), daemon=True)
                thread.start()
                self._threads.append(thread)
        with self._changed:
            passed = self._barriers_passed
            self._waiting += 1
            self._release_if_all_wait(self._changed)
            self._changed.wait_for(lambda: self._barriers_passed != passed or self._failure is not None)
            if self._failure is not None:
                raise _Abandoned


def _on_host(value: object) -> object:
    if isinstance(value, ndarray):
        return value._host_view()
    if type(value) is tuple:
        return tuple(map(_on_host, value))
    return value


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


def run_on_host(
    function: FunctionType,
    parameters: list[object],
    global_size: Sizes,
    local_size: Sizes | None,
    offset: Sizes | None,
) -> None:
    """`parameters` has a value for each of the function's. The sizes have been checked."""
    if 0 in global_size:
        return
    values = [_on_host(value) for value in parameters]
    count = function.__code__.co_argcount
    args = values[:count]
    kwargs = dict(zip(parameter_names(function)[count:], values[count:], strict=True))
    grid = _make_grid(global_size, local_size, offset)
    groups = tuple(size // local for size, local in zip(global_size, grid.local_size, strict=True))
    with _as_device():
        for group_id in _indices(groups):
            _Group(lambda: function(*args, **kwargs), grid, group_id).run()
