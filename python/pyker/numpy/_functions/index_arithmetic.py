"""Index arithmetic shared by the functions that move elements about."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .._machinery.primitives import as_array, checked_indices, gather, positions
from . import ufuncs
from .creation import empty


def integers(values: Any) -> tuple[int, ...]:
    """One integer or several, as a tuple."""
    several = isinstance(values, tuple | list | range) or getattr(values, "ndim", 0) > 0
    return tuple(map(operator.index, values if several else (values,)))


def valid_shape(lengths: Any) -> tuple[int, ...]:
    shape = integers(lengths)
    if any(length < 0 for length in shape):
        raise ValueError(f"a length cannot be negative, as in the shape {shape}")
    return shape


def with_length(shape: Sequence[int], axis: int, *lengths: int) -> tuple[int, ...]:
    """`shape`, with `lengths` in place of one axis."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def with_axis(a: ndarray, axis: int | None) -> tuple[ndarray, int]:
    """With no axis, the only one of the flattened array."""
    return (a.reshape(a.size), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


def on_device(*operands: Any) -> ndarray | None:
    """The first operand that is on a device, for the others to go beside."""
    return next((x for x in operands if isinstance(x, ndarray)), None)


def at_axis(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies `key` to one axis."""
    return (*(slice(None),) * axis, key)


def coordinate(shape: Sequence[int], axis: int, device: Any, start: int = 0) -> ndarray:
    """`start` plus the index along one axis of `shape`. The other axes have length 1."""
    lengths, steps = [1] * len(shape), [0] * len(shape)
    lengths[axis], steps[axis] = shape[axis], 1
    return positions(lengths, steps, start, device)


def flat_positions(shape: Sequence[int], device: Any) -> ndarray:
    """The place of each element in C order."""
    steps = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return positions(tuple(shape), steps, 0, device)


def unravelled(places: ndarray, shape: Sequence[int]) -> tuple[ndarray, ...]:
    """The index along each axis, of valid places in C order. `shape` has at least one axis."""
    indices = []
    for length in reversed(shape[1:]):
        indices.append(places % max(length, 1))
        places = places // max(length, 1)
    return (places, *reversed(indices))


def remapped(a: ndarray, sources: Mapping[int, ndarray]) -> ndarray:
    """A new array that reads some axes of `a` at valid indices, which have `a`'s rank."""
    if not sources:
        return a.copy()
    shape, device = a.shape, a._devices
    return gather(
        a, [sources[k] if k in sources else coordinate(shape, k, device) for k in range(len(shape))]
    )


def taken(a: ndarray, indices: ndarray, axis: int) -> ndarray:
    """`numpy.take`, for valid int64 indices."""
    shape = with_length(a.shape, axis, *indices.shape)
    if 0 in shape:
        return empty(shape, a.dtype, device=a._devices)
    before = [coordinate(shape, k, a._devices) for k in range(axis)]
    after = [coordinate(shape, k, a._devices) for k in range(axis + indices.ndim, len(shape))]
    spread = indices[(..., *(None,) * len(after))] if after else indices
    return gather(a, (*before, spread, *after))


def index_values(values: Any, what: str) -> Any:
    """`values` as int64, on the host unless they are on a device already."""
    if is_foreign(values):
        values = as_array(values)
    if not isinstance(values, ndarray | np.ndarray):
        return np.asarray(values, np.int64)
    if values.dtype.kind not in "biu":
        raise TypeError(f"{what} must be integers, not {values.dtype}")
    return values.astype(np.int64, copy=False)


def all_within(indices: Any, length: int) -> bool:
    """Whether every index is from 0 to `length` - 1. It waits for indices on a device."""
    return indices.size == 0 or not ((indices < 0) | (indices >= length)).any()


def check_mode(mode: str) -> None:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")


def clamped(indices: ndarray, length: int) -> ndarray:
    return ufuncs.minimum(ufuncs.maximum(indices, 0), length - 1)


def valid_indices(indices: Any, length: int, axis: int, mode: str, beside: ndarray) -> ndarray:
    """The result of `index_values`, brought into range by one of the modes of `numpy.take`."""
    check_mode(mode)
    if indices.size == 0:
        return as_array(indices, beside)
    if length == 0:
        raise IndexError(f"axis {axis} is empty, so no index is valid for it")
    if mode == "wrap":
        return as_array(indices % length, beside)
    if mode == "clip":
        return clamped(as_array(indices, beside), length)
    return checked_indices(indices, length, axis, beside)
