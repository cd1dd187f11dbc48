"""Stable sorting of the rows of a 2-D array."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from ..launching import by_numpy, prefers_numpy, tuned_kernel, wants_gpu_form
from . import numpy_sort, radix_sort_cpu, radix_sort_gpu
from .merge_sort import merge_sort
from .ordering import digit_count, precedes

# Ranking compares all pairs in a row. It is the quickest way for short rows, and for few pairs in all.
_SHORT_ON_CPU = 16  # For each pass that a radix sort would take.
_SHORT_ON_GPU = 32
_FEW_PAIRS = 1 << 18
_MANY_ON_GPU = 1 << 23


@tuned_kernel
def _sort_by_rank(a: Any, keys: Any, order: Any) -> None:
    row, column = divmod(clrt.get_global_id(0), a.shape[1])
    key = a[row, column]
    rank = np.uint32(0)
    for k in range(a.shape[1]):
        other = a[row, k]
        rank += np.uint32(precedes(other, key) | (~precedes(key, other) & (k < column)))
    keys[row, rank] = key
    if order is not None:
        order[row, rank] = column


def _radix_beats_merging(a: ndarray) -> bool:
    """A radix pass costs about as much as one and a half merge passes, and more launches."""
    length = a.shape[1]
    return a.size >= _MANY_ON_GPU and 1 << 11 + 3 * digit_count(a.dtype) // 2 <= length < 1 << 32


def sort_into(a: ndarray, keys: ndarray, order: ndarray | None) -> None:
    """Fills C-ordered arrays with the sorted rows of `a`, and the columns that they came from.

    `a` is on a device that runs kernels, and is not empty.
    """
    length = a.shape[1]
    is_gpu = wants_gpu_form(a.device)
    short = _SHORT_ON_GPU if is_gpu else _SHORT_ON_CPU * digit_count(a.dtype)
    if length <= short or a.size * length <= _FEW_PAIRS:
        _sort_by_rank(a, keys, order, global_work_size=a.size, device=a.device)
    elif not is_gpu:
        radix_sort_cpu.radix_sort(a, keys, order)
    elif _radix_beats_merging(a):
        radix_sort_gpu.radix_sort(a, keys, order)
    else:
        merge_sort(a, keys, order)


@with_device_fallback
def sort(a: ndarray) -> ndarray:
    keys = empty(a.shape, a.dtype, device=a.device)
    if a.size == 0:
        return keys
    if prefers_numpy(a.device):
        by_numpy("sort", a.device, numpy_sort.sort, a._host_view(), keys._host_view())
    else:
        sort_into(a, keys, None)
    return keys


@with_device_fallback
def argsort(a: ndarray) -> ndarray:
    order = empty(a.shape, np.int64, device=a.device)
    if a.size == 0:
        return order
    if prefers_numpy(a.device):
        by_numpy("argsort", a.device, numpy_sort.argsort, a._host_view(), order._host_view())
    else:
        sort_into(a, empty(a.shape, a.dtype, device=a.device), order)
    return order
