"""One work-group on the host: the order of its items, its barriers and its local memory."""

from __future__ import annotations

import functools
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from pyker._language.work_item import Grid, Sizes, WorkItem, running
from .coroutines import Abandoned, Worker, frames_from, is_scaffolding
from .memory import HostMemory

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Launch(NamedTuple):
    """What the groups of one call share."""

    body: Callable[[], object]
    grid: Grid
    memory: HostMemory
    workers: list[Worker]


class _Call(NamedTuple):
    path: str
    function: str
    position: Hashable
    line: int


@functools.lru_cache(maxsize=1024)
def _position(code: CodeType, offset: int) -> Hashable:
    """The offset will not do where there are columns: it moves as Python specialises a call."""
    if sys.version_info >= (3, 11):
        position = next(itertools.islice(code.co_positions(), offset // 2, None))
        if None not in position:
            return position
    return offset


def _place() -> tuple[_Call, ...]:
    """The chain of calls from the kernel to here, innermost first and without pyker's own."""
    calls = []
    for frame in frames_from(sys._getframe(1)):
        code = frame.f_code
        if code is Group._run_item.__code__:
            break
        if not is_scaffolding(frame):
            calls.append(
                _Call(code.co_filename, code.co_name, _position(code, frame.f_lasti), frame.f_lineno)
            )
    return tuple(calls)


def _describe(place: tuple[_Call, ...]) -> str:
    return ", called from ".join(f"{call.path}:{call.line}" for call in place)


def _name_item(error: BaseException, item: WorkItem) -> None:
    if math.prod(item.grid.global_size) == 1:
        return
    if sys.version_info >= (3, 11):
        error.add_note(f"in {item}")
    elif len(error.args) == 1 and isinstance(error.args[0], str):
        error.args = (f"{error.args[0]}\nin {item}",)


def indices(sizes: Sizes) -> Iterator[Sizes]:
    """In C order. Unlike itertools.product, it takes no memory for a long axis."""
    if not sizes:
        return iter([()])
    return ((*outer, last) for outer in indices(sizes[:-1]) for last in range(sizes[-1]))


class Group:
    """Items run one at a time, in order of id, each as far as its next barrier.

    The first leads, on the calling thread: at each of its barriers, and at its end, it lets the others catch
    up. They need threads of their own only if there is a barrier.
    """

    def __init__(self, launch: Launch, group_id: Sizes) -> None:
        self.memory = launch.memory
        self._launch = launch
        self._items = [
            WorkItem(launch.grid, group_id, local_id, self) for local_id in indices(launch.grid.local_size)
        ]
        self._workers: dict[Sizes, Worker] = {}
        self._awaited: tuple[_Call, ...] | None = None  # The barrier at which the leader waits.
        self._failure: BaseException | None = None
        self._local_arrays: dict[Hashable, NDArray[Any]] = {}
        self._first_askers: dict[Hashable, WorkItem] = {}
        self._visits: Counter[Hashable] | None = None

    def run(self) -> object:
        """Gives what the first item returned."""
        leader, *others = self._items
        try:
            result = self._run_item(leader)
            for item in others:
                if self._workers:
                    self._advance(item)
                else:
                    self._run_item(item)
        except Abandoned:
            result = None
        finally:
            # These refer back to the group, and would keep device arrays on the host until a collection.
            self._items.clear()
            self._workers.clear()
            self._first_askers.clear()
        if self._failure is not None:
            raise self._failure
        return result

    def _run_item(self, item: WorkItem) -> object:
        running.item = item
        try:
            return self._launch.body()
        except Exception as error:
            _name_item(error, item)
            raise

    def _advance(self, item: WorkItem) -> Worker:
        """Runs an item until it waits at a barrier or ends."""
        worker = self._workers.get(item.local_id)
        if worker is None:
            pool = self._launch.workers
            if len(pool) == len(self._workers):
                pool.append(Worker())
            worker = self._workers[item.local_id] = pool[len(self._workers)]
            worker.start(functools.partial(self._run_item, item))
        else:
            worker.resume()
        if worker.failure is not None:
            self._failure = worker.failure
            raise Abandoned
        return worker

    def barrier(self, item: WorkItem) -> None:
        if self._failure is not None:
            raise Abandoned
        leader, place = self._items[0], _place()
        if item is leader:
            self._awaited = place
            for other in self._items[1:]:
                if not self._advance(other).is_paused:
                    self._refuse_barrier(item, place, f"{other} ended without reaching it")
            self._awaited = None
        elif self._awaited is None:
            self._refuse_barrier(item, place, f"{leader} ended without reaching it")
        elif place != self._awaited:
            self._refuse_barrier(item, place, f"{leader} waits at the one at {_describe(self._awaited)}")
        else:
            self._workers[item.local_id].pause()

    def _refuse_barrier(self, item: WorkItem, place: tuple[_Call, ...], problem: str) -> NoReturn:
        self._failure = RuntimeError(
            f"{item} waits at the barrier at {_describe(place)}, but {problem}. "
            "All items of a group must reach each barrier together"
        )
        raise self._failure

    def local_array(self, item: WorkItem, fresh: NDArray[Any]) -> NDArray[Any]:
        """The group's array for this place in the kernel; `fresh` becomes that if there is none yet."""
        place = _place()
        visit = 0
        if any(call.function in ("<genexpr>", "<listcomp>") for call in place):
            # Each element is an array of its own.
            self._visits = self._visits or Counter()
            self._visits[place, item.local_id] += 1
            visit = self._visits[place, item.local_id]
        key = place, visit, fresh.shape, fresh.dtype
        first = self._first_askers.setdefault(place, item)
        if key not in self._local_arrays and first is not item:
            raise ValueError(
                f"a local array must have one shape and dtype for the whole group, but {first} did not "
                f"ask for shape {fresh.shape} of {fresh.dtype} here"
            )
        return self._local_arrays.setdefault(key, fresh)
