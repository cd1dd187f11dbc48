"""Functions that write into some of an array's elements."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .._machinery.dispatch import implements
from .._machinery.primitives import NotOnDevice, as_array, assign, is_python_number, strided, unchecked
from .._machinery.views import broadcast_to
from .axes import needing_rank
from .index_arithmetic import flat_positions, index_values, unravelled, valid_indices
from .numeric_helpers import cast, check_casting
from .rearranging import resize
from .selecting import flatnonzero, index_along_axis


def _target(a: Any, name: str) -> ndarray:
    if not isinstance(a, ndarray) or a._is_scalar:
        if isinstance(a, np.ndarray):
            raise NotOnDevice("it writes to a NumPy array")
        raise TypeError(f"{name} writes to an array, not to a number, a list or the like")
    if not a.flags.writeable:
        raise ValueError(f"{name} cannot write to a read-only array")
    return as_array(a)


def _values_for(target: ndarray, values: Any, casting: str = "unsafe") -> ndarray:
    """`casting` applies only to arrays."""
    if is_foreign(values):
        values = as_array(values, target)
    if not isinstance(values, ndarray | np.ndarray):
        return as_array(np.asarray(values, target.dtype), target)
    if not getattr(values, "_is_scalar", False):
        check_casting(values.dtype, target.dtype, casting)
    return as_array(values, target).astype(target.dtype, copy=False)


@implements("copyto")
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    target = _target(dst, "copyto")
    if is_python_number(src):
        cell = np.empty((), target.dtype)
        np.copyto(cell, src, casting)
        values = cell.item()
    else:
        values = unchecked(as_array(src, target))
        check_casting(values.dtype, target.dtype, casting)
    mask = None
    if where is not True:
        if isinstance(where, ndarray | np.ndarray):
            check_casting(where.dtype, np.dtype(np.bool_), "safe")
        mask = broadcast_to(cast(as_array(where, target), bool), target.shape)
    assign(target, values, mask)


def _put(target: ndarray, places: ndarray, values: ndarray) -> None:
    """Stores `values`, over and over, at valid places in C order."""
    if places.size == 0 or values.size == 0:
        return
    stored = resize(values, places.shape)
    if target.flags.c_contiguous:
        target.reshape(target.size)[places] = stored
    else:
        target[unravelled(places, target.shape)] = stored


@implements("put")
def put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    target = _target(a, "put")
    places, values = index_values(ind, "indices").reshape(-1), _values_for(target, v)
    if values.size or target.size == 0:
        _put(target, valid_indices(places, target.size, 0, mode, target), values)


@implements("fill_diagonal")
def fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    target = needing_rank(_target(a, "fill_diagonal"), 2, "fill_diagonal")
    if target.ndim > 2 and len(set(target.shape)) > 1:
        raise ValueError(f"beyond 2 dimensions, a diagonal needs axes of one length, not {target.shape}")
    values, length = _values_for(target, val), min(target.shape)
    if wrap and target.shape[0] > length:
        count = len(range(0, target.size, length + 1))
        _put(target, flat_positions((count,), target._devices) * (length + 1), values)
    elif values.size:
        strided(target, (length,), (sum(target.strides),))[...] = resize(values, length)


def _mask_for(target: ndarray, mask: Any) -> ndarray:
    flags = as_array(mask, target)
    if flags.size != target.size:
        raise ValueError(f"the mask has {flags.size} elements, but the array has {target.size}")
    return cast(flags, bool).reshape(target.shape)


@implements("putmask")
def putmask(a: Any, /, mask: Any, values: Any) -> None:
    target = _target(a, "putmask")
    flags, source = _mask_for(target, mask), _values_for(target, values, "safe")
    if source.size:
        assign(target, resize(source, target.shape), flags)


@implements("place")
def place(arr: Any, mask: Any, vals: Any) -> None:
    target = _target(arr, "place")
    flags, values = _mask_for(target, mask), _values_for(target, vals, "safe")
    if values.size == 1:
        return putmask(target, flags, values)
    places = flatnonzero(flags)
    if places.size and values.size == 0:
        raise ValueError("there are no values to place")
    _put(target, places, values)


@implements("put_along_axis")
def put_along_axis(arr: Any, indices: Any, values: Any, axis: int | None) -> None:
    target = _target(arr, "put_along_axis")
    if axis is None:
        raise NotOnDevice("pyker lacks axis=None")
    target[index_along_axis(target, indices, normalize_axis_index(axis, target.ndim))] = values
