"""Views made from strides, and whether two arrays share memory."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import as_array, as_viewable, strided
from .axes import needing_rank
from .index_arithmetic import integers, valid_shape

_MADE_UP_ADDRESS = 4096


@implements("diagonal")
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    x, offset = needing_rank(a, 2, "diagonal"), operator.index(offset)
    rows, columns = normalize_axis_index(axis1, x.ndim, "axis1"), normalize_axis_index(axis2, x.ndim, "axis2")
    if rows == columns:
        raise ValueError(f"a diagonal needs two different axes, but both are {rows}")
    row, column = max(-offset, 0), max(offset, 0)
    length = max(0, min(x.shape[rows] - row, x.shape[columns] - column))
    others = [k for k in range(x.ndim) if k not in (rows, columns)]
    shape = (*(x.shape[k] for k in others), length)
    strides = (*(x.strides[k] for k in others), x.strides[rows] + x.strides[columns])
    first = 0 if 0 in shape else row * x.strides[rows] + column * x.strides[columns]
    return strided(x, shape, strides, first, read_only=True)


@implements("lib.stride_tricks.as_strided")
def as_strided(
    x: Any, shape: Any = None, strides: Any = None, subok: bool = False, writeable: bool = True
) -> ndarray:
    """NumPy's `as_strided`, on a device. The view must lie inside the memory of `x`'s base."""
    a = as_viewable(x) if writeable else as_array(x)
    lengths = a.shape if shape is None else valid_shape(shape)
    if strides is not None:
        steps = integers(strides)
    elif a.flags.c_contiguous:
        steps = tuple(a.itemsize * int(np.prod(lengths[k + 1 :])) for k in range(len(lengths)))
    else:
        steps = a.strides
    if len(steps) != len(lengths):
        raise ValueError(f"a shape of {len(lengths)} dimensions cannot have {len(steps)} strides")
    if any(step % a.itemsize for step in steps):
        raise ValueError(f"on a device, strides must be multiples of the item size, {a.itemsize}: {steps}")
    return strided(a, lengths, steps, read_only=not writeable)


@implements("lib.stride_tricks.sliding_window_view")
def sliding_window_view(
    x: Any, window_shape: Any, axis: Any = None, *, subok: bool = False, writeable: bool = False
) -> ndarray:
    a, window = as_viewable(x) if writeable else as_array(x), valid_shape(window_shape)
    axes = range(a.ndim) if axis is None else normalize_axis_tuple(axis, a.ndim, allow_duplicate=True)
    if len(window) != len(axes):
        raise ValueError(f"window_shape needs a length for each of {len(axes)} axes, but has {len(window)}")
    shape = list(a.shape)
    for k, length in zip(axes, window, strict=True):
        if length > shape[k]:
            raise ValueError(f"a window of {length} does not fit axis {k}, whose length is {shape[k]}")
        shape[k] -= length - 1
    strides = (*a.strides, *(a.strides[k] for k in axes))
    return strided(a, (*shape, *window), strides, read_only=not writeable)


def _compare_memory(test: Callable[..., Any], a: Any, b: Any, max_work: int | None) -> bool:
    ours = [x for x in (a, b) if isinstance(x, ndarray)]
    if len(ours) == 2 and a._overlaps(b):
        # Only the layouts matter: no element is read.
        return bool(test(*(x._numpy_array_at(_MADE_UP_ADDRESS + x._offset, True) for x in ours), max_work))
    # Two storages can still lie over the same memory of another library's.
    return all(x._shares_with_numpy() for x in ours) and bool(test(np.asarray(a), np.asarray(b), max_work))


@implements("shares_memory")
def shares_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    return _compare_memory(np.shares_memory, a, b, max_work)


@implements("may_share_memory")
def may_share_memory(a: Any, b: Any, /, max_work: int | None = None) -> bool:
    # `numpy.asarray` gives a read-only copy in place of a view. A caller who asks this is about to write.
    for ours, theirs in (a, b), (b, a):
        is_frozen = type(theirs) is np.ndarray and not theirs.flags.writeable
        if (
            isinstance(ours, ndarray)
            and is_frozen
            and (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        ):
            return True
    return _compare_memory(np.may_share_memory, a, b, max_work)
