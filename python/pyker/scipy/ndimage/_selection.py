"""The reducers that select an element of a window by its rank. A window with a NaN gives NaN."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyker._algorithms.launching import wants_gpu_form
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ._elements import greater, lesser
from ._windows import Reducer

# A longer network would not stay in a GPU's registers, or run in a CPU's SIMD lanes.
_MOST_IN_GPU_NETWORK, _MOST_IN_CPU_NETWORK = 64, 27
_LONGEST_UNROLLED = 32  # The longest tuple whose loop pyker unrolls.


def least(read: Any, count: int, data: None, plan: None, out: Any) -> Any:
    result = read(0)
    for k in range(1, count):
        result = lesser(result, read(k))
    return result


def greatest(read: Any, count: int, data: None, plan: None, out: Any) -> Any:
    result = read(0)
    for k in range(1, count):
        result = greater(result, read(k))
    return result


def _select_by_network(read: Any, count: int, zero: Any, plan: Any, out: Any) -> Any:
    """The exchanges are unrolled, so the window stays in registers. `zero` has the elements' type."""
    size, rank, exchanges = plan
    last = zero
    values = private_array(size, type(zero))
    for k in range(size):
        value = read(k)
        values[k] = value
        last = value if value != value else last
    for some in exchanges:
        for i, j in some:
            a, b = values[i], values[j]
            values[i], values[j] = min(a, b), max(a, b)
    return last if last != last else values[rank]


def _between(low: Any, high: Any) -> Any:
    """A number from `low` up to, but not including, `high`: near the middle, if there is room."""
    if isinstance(low, np.bool_):
        return low
    if isinstance(low, np.floating):
        largest = np.finfo(type(low)).max
        middle = max(low, -largest) * 0.5 + min(high, largest) * 0.5
        return middle if low <= middle < high else low
    return (low & high) + ((low ^ high) >> 1)


def _select_by_bisection(read: Any, count: int, rank: int, plan: None, out: Any) -> Any:
    """Halves a range of values that holds the answer, and shrinks it to elements. It stores no window."""
    low, high = least(read, count, None, None, out), greatest(read, count, None, None, out)
    while low < high:
        middle = _between(low, high)
        below, above, passed = low, high, np.int32(0)
        for k in range(count):
            value = read(k)
            is_low = value <= middle
            passed += np.int32(is_low)
            below = max(below, value if is_low else low)
            above = min(above, high if is_low else value)
        low, high = (low, below) if passed > rank else (above, high)
    return low


def _merge_exchanges(size: int) -> Iterator[tuple[int, int]]:
    """The pairs that Batcher's odd-even merge sort puts in order."""
    run = 1
    while run < size:
        gap = run
        while gap:
            for i in range(gap % run, size - gap):
                if (i - gap % run) // gap % 2 == 0 and i // (2 * run) == (i + gap) // (2 * run):
                    yield i, i + gap
            gap //= 2
        run *= 2


def _in_short_tuples(items: list[Any]) -> tuple[tuple[Any, ...], ...]:
    return tuple(tuple(items[k : k + _LONGEST_UNROLLED]) for k in range(0, len(items), _LONGEST_UNROLLED))


@functools.cache
def _network(size: int, rank: int) -> Any:
    """A sorting network, without the exchanges that cannot affect the element of this rank."""
    needed, kept = {rank}, []
    for pair in reversed(list(_merge_exchanges(size))):
        if not needed.isdisjoint(pair):
            needed.update(pair)
            kept.append(pair)
    return size, rank, _in_short_tuples(kept[::-1])


def selector(size: int, rank: int, x: ndarray) -> Reducer:
    if size <= (_MOST_IN_GPU_NETWORK if wants_gpu_form(x.device) else _MOST_IN_CPU_NETWORK):
        return Reducer(_select_by_network, x.dtype.type(0), _network(size, rank))
    return Reducer(_select_by_bisection, rank)
