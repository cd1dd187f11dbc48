"""What the body of a `numba.cuda` kernel calls, in terms of `clrt` and `pk.atomic`.

A device function compiles these by Numba's rules, under which a test of an argument drops no branch.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from pyker import atomic, clrt
from pyker._language.kernel_arrays import local_array, private_array


@dataclasses.dataclass(frozen=True)
class Dim3:
    along: Callable[[int], int]

    @property
    def x(self) -> int:
        return self.along(0)

    @property
    def y(self) -> int:
        return self.along(1)

    @property
    def z(self) -> int:
        return self.along(2)


def _no_axes(along: Callable[[int], int]) -> None:
    raise ValueError("a grid has 1, 2 or 3 dimensions")


def _x(along: Callable[[int], int]) -> int:
    return along(0)


def _xy(along: Callable[[int], int]) -> tuple[int, int]:
    return along(0), along(1)


def _xyz(along: Callable[[int], int]) -> tuple[int, int, int]:
    return along(0), along(1), along(2)


_FIRST_AXES = _no_axes, _x, _xy, _xyz


def grid(ndim: int) -> Any:
    return _FIRST_AXES[ndim](clrt.get_global_id)


def gridsize(ndim: int) -> Any:
    return _FIRST_AXES[ndim](clrt.get_global_size)


def syncthreads() -> None:
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE | clrt.CLK_GLOBAL_MEM_FENCE)


def threadfence_block() -> None:
    clrt.mem_fence(clrt.CLK_LOCAL_MEM_FENCE | clrt.CLK_GLOBAL_MEM_FENCE)


def array_like(ary: Any) -> Any:
    return ary


def compare_and_swap(ary: Any, old: Any, val: Any) -> Any:
    return atomic.compare_exchange(ary, 0, old, val)


def _ignoring_nan(update: Callable[[Any, Any, Any], Any], ary: Any, idx: Any, val: Any) -> Any:
    old = update(ary, idx, val)
    if old != old and val == val:
        old = atomic.compare_exchange(ary, idx, old, val)
        if old == old:  # Another work-item replaced the NaN first.
            old = update(ary, idx, val)
    return old


def nanmax(ary: Any, idx: Any, val: Any) -> Any:
    return _ignoring_nan(atomic.max, ary, idx, val)


def nanmin(ary: Any, idx: Any, val: Any) -> Any:
    return _ignoring_nan(atomic.min, ary, idx, val)


def _count(step: Callable[[Any, Any], Any], ary: Any, idx: Any, val: Any) -> Any:
    limit = ary.dtype.type(val)
    old = atomic.or_(ary, idx, 0)
    while True:
        seen = atomic.compare_exchange(ary, idx, old, step(old, limit))
        if seen == old:
            return old
        old = seen


def _up(old: Any, limit: Any) -> Any:
    return old - old if old >= limit else old + old.dtype.type(1)


def _down(old: Any, limit: Any) -> Any:
    return limit if old == 0 or old > limit else old - old.dtype.type(1)


def inc(ary: Any, idx: Any, val: Any) -> Any:
    return _count(_up, ary, idx, val)


def dec(ary: Any, idx: Any, val: Any) -> Any:
    return _count(_down, ary, idx, val)


# By their names in numba.cuda. No wider fence is here, since OpenCL 1.2 promises none beyond a work-group.
STAND_INS: dict[str, object] = {
    "threadIdx": Dim3(clrt.get_local_id),
    "blockIdx": Dim3(clrt.get_group_id),
    "blockDim": Dim3(clrt.get_local_size),
    "gridDim": Dim3(clrt.get_num_groups),
    "grid": grid,
    "gridsize": gridsize,
    "syncthreads": syncthreads,
    "threadfence_block": threadfence_block,
    "shared": SimpleNamespace(array=local_array),
    "local": SimpleNamespace(array=private_array),
    "const": SimpleNamespace(array_like=array_like),
    "atomic": SimpleNamespace(
        add=atomic.add,
        sub=atomic.sub,
        and_=atomic.and_,
        or_=atomic.or_,
        xor=atomic.xor,
        min=atomic.min,
        max=atomic.max,
        exch=atomic.exchange,
        cas=atomic.compare_exchange,
        compare_and_swap=compare_and_swap,
        nanmin=nanmin,
        nanmax=nanmax,
        inc=inc,
        dec=dec,
    ),
}
