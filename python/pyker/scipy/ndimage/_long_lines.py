"""Means and extremes of long windows along one axis, at a few reads for each element.

An item takes a run of results. Their windows share a middle part, and each adds a suffix of what comes before
that and a prefix of what follows, as in van Herk's method. Nothing is subtracted, so no error is carried on.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from pyker import clrt
from pyker._algorithms.launching import ceil_divide, reshaped, tuned_kernel, wants_gpu_form
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ._boundaries import extension_of, folded, index_type, is_periodic
from ._elements import greater, lesser, stored

_LONGEST_RUN = 64
# Shorter windows are quicker read in full, since those reads are in order.
_LEAST_ON_CPU, _LEAST_ON_GPU = 28, 64


def _combined(a: Any, b: Any, operation: str) -> Any:
    if operation == "mean":
        return a + b
    return lesser(a, b) if operation == "min" else greater(a, b)


@tuned_kernel
def _filter_runs(x: Any, extension: Any, numbers: Any, operation: str, cval: Any, out: Any) -> None:
    """Adding `lift` makes a negative index one of the first period, if there are periods."""
    step, runs, run, size, centre, lift = numbers
    index = type(step)
    rest, across = divmod(index(clrt.get_global_id(0)), step)
    block, number = divmod(rest, runs)
    line, first = block * extension.length * step + across, number * run
    is_inside = first >= centre and first - centre + size + run <= extension.length

    def read(k: int) -> Any:
        place = first - centre + index(k)
        if is_inside:
            return type(cval)(x[max(line + place * step, 0)])
        element, is_beyond = folded(place + lift if place < 0 else place, extension)
        value = type(cval)(x[max(line + element * step, 0)])
        return cval if is_beyond else value

    def store(k: int, value: Any) -> None:
        if first + index(k) < extension.length:
            out[max(line + (first + index(k)) * step, 0)] = stored(
                value / size if operation == "mean" else value, out
            )

    suffixes, last = private_array(_LONGEST_RUN, type(cval)), int(run) - 1
    total = read(last)
    for k in range(last + 1, int(size)):
        total = _combined(total, read(k), operation)
    for k in range(last, 0, -1):
        suffixes[k] = total
        total = _combined(total, read(k - 1), operation)
    store(0, total)
    prefix = read(int(size))
    for k in range(1, last + 1):
        store(k, _combined(suffixes[k], prefix, operation))
        prefix = _combined(prefix, read(int(size) + k), operation)


def is_long(x: ndarray, axis: int, size: int) -> bool:
    """Whether `filter_long_lines` can take this window, and is the quicker way."""
    return _LEAST_ON_CPU <= size <= x.shape[axis] and (size >= _LEAST_ON_GPU or not wants_gpu_form(x.device))


def filter_long_lines(
    x: ndarray, axis: int, size: int, centre: int, mode: str, operation: str, cval: np.generic, out: ndarray
) -> None:
    """`operation` is "mean", "min" or "max". The arrays are in C order."""
    length, step, index = x.shape[axis], math.prod(x.shape[axis + 1 :]), index_type(x.size)
    runs = ceil_divide(length, min(size, _LONGEST_RUN))
    extension = extension_of(mode, length, size + _LONGEST_RUN, index)
    lift = extension.period if is_periodic(mode) else 0
    _filter_runs(
        reshaped(x, x.size),
        extension,
        tuple(map(index, (step, runs, ceil_divide(length, runs), size, centre, lift))),
        operation,
        np.float64(cval) if operation == "mean" else cval,
        reshaped(out, x.size),
        global_work_size=x.size // length * runs,
    )
