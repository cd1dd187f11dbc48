"""Repeating, rolling and padding. All are index arithmetic, and so fuse with the work around them."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from pyker import _native
from pyker._algorithms.launching import prefers_numpy
from pyker._algorithms.sort import binary_search
from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import NotOnDevice, as_array, gather, materialised
from .._machinery.views import broadcast_to
from . import ufuncs
from .axes import with_rank
from .creation import empty, zeros
from .index_arithmetic import (
    clamped,
    coordinate,
    flat_positions,
    index_values,
    integers,
    on_device,
    remapped,
    taken,
    valid_shape,
    with_axis,
    with_length,
)
from .ranges import host_value


def _stretched(x: ndarray, narrow: Sequence[int], wide: Sequence[int], shape: Sequence[int]) -> ndarray:
    """Repeats by broadcasting along new axes, which needs no division."""
    if 0 in shape:
        return empty(tuple(shape), x.dtype, device=x._devices)
    kept = [k for k, length in enumerate(wide) if length != 1]
    source = x.reshape([narrow[k] for k in kept])
    return broadcast_to(source, tuple(wide[k] for k in kept)).copy("C").reshape(shape)


@implements("tile")
def tile(A: Any, reps: Any) -> ndarray:
    counts = valid_shape(host_value(reps))
    x = with_rank(as_array(A), len(counts))
    pairs = list(zip((1,) * (x.ndim - len(counts)) + counts, x.shape, strict=True))
    narrow = [n for _, length in pairs for n in (1, length)]
    return _stretched(x, narrow, [n for pair in pairs for n in pair], [count * n for count, n in pairs])


@implements("repeat")
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    x = as_array(a, on_device(repeats))
    x, axis = with_axis(with_rank(x, 1), axis)
    counts, length = index_values(repeats, "repeats"), x.shape[axis]
    if counts.ndim > 1 or counts.size not in (1, length):
        raise ValueError(f"repeats must be one count, or {length} of them, not of the shape {counts.shape}")
    if counts.size and (counts < 0).any():
        raise ValueError("repeats cannot be negative")
    if counts.size <= 1:
        count = counts.item() if counts.size else 0
        narrow, wide = with_length(x.shape, axis, length, 1), with_length(x.shape, axis, length, count)
        return _stretched(x, narrow, wide, with_length(x.shape, axis, length * count))
    # NumPy copies runs, where a kernel would search for each element.
    if (result := _native.read_by_numpy("repeat", np.repeat, (x, counts, axis), {}, sys.maxsize)) is not None:
        return result
    ends = counts.cumsum()
    ends, places = materialised(as_array(ends, x), flat_positions((int(ends[-1]),), x._devices))
    return taken(x, binary_search.searchsorted(ends, places, True) if places.size else places, axis)


@implements("resize")
def resize(a: Any, new_shape: Any) -> ndarray:
    x, shape = as_array(a), valid_shape(new_shape)
    size = math.prod(shape)
    if x.size == 0 or size == 0:
        return zeros(shape, x.dtype, device=x._devices)
    if x.size == 1:
        return broadcast_to(x.reshape(()), shape).copy("C")
    if size <= x.size:
        return x.reshape(x.size)[:size].reshape(shape).copy("C")
    return gather(x.reshape(x.size), (flat_positions(shape, x._devices) % x.size,))


def _rolled(x: ndarray, shifts: Sequence[int]) -> ndarray:
    if x.ndim > 1 and x.flags.fnc:
        return _rolled(x.T, shifts[::-1]).T
    sources = {}
    for axis, (shift, length) in enumerate(zip(shifts, x.shape, strict=True)):
        if x.size and shift % length:
            index = coordinate(x.shape, axis, x._devices, -(shift % length))
            sources[axis] = ufuncs.choose_between(index < 0, index + length, index)
    return remapped(x, sources)


@implements("roll")
def roll(a: Any, shift: Any, axis: Any = None) -> ndarray:
    x = as_array(a)
    if axis is None:
        return roll(x, shift, 0) if x.ndim == 1 else roll(x.reshape(x.size), shift, 0).reshape(x.shape)
    if type(shift) is int and type(axis) is int:
        return _rolled(x, with_length([0] * x.ndim, normalize_axis_index(axis, x.ndim), shift))
    axes = normalize_axis_tuple(axis, x.ndim, allow_duplicate=True)
    given = np.asarray(host_value(shift))
    if given.ndim > 1 or (1 not in (given.size, len(axes)) and given.size != len(axes)):
        raise ValueError(f"shifts of the shape {given.shape} do not pair up with {len(axes)} axes")
    amounts, shifts = given.ravel().tolist(), [0] * x.ndim
    for k in range(len(axes) if given.size == 1 else given.size):
        shifts[axes[k % len(axes)]] += int(amounts[k % given.size])
    return _rolled(x, shifts)


def _pad_source(mode: str, index: ndarray, length: int, width: int) -> Any:
    """Where a padded axis reads. Only padding wider than the axis needs a division."""
    if mode == "wrap":
        if width > length:
            return index % length
        inside_or_after = ufuncs.choose_between(index < length, index, index - length)
        return ufuncs.choose_between(index < 0, index + length, inside_or_after)
    if mode not in ("reflect", "symmetric") or length == 1:
        return clamped(index, length)
    doubles_edge = int(mode == "symmetric")
    period = 2 * (length - 1 + doubles_edge)
    folded = index % period if 2 * width > period else ufuncs.maximum(index, -doubles_edge - index)
    return ufuncs.minimum(folded, period - doubles_edge - folded)


def _padded(x: ndarray, widths: Any, mode: str, constants: Any) -> ndarray:
    if x.flags.fnc:
        return _padded_in_order(x.T, widths[::-1], mode, constants[::-1], range(x.ndim)[::-1]).T
    return _padded_in_order(x, widths, mode, constants, range(x.ndim))


def _padded_in_order(x: ndarray, widths: Any, mode: str, constants: Any, axes: range) -> ndarray:
    """A corner gets the constant of its axis that is last in `axes`."""
    shape = tuple(length + sum(pair) for length, pair in zip(x.shape, widths, strict=True))
    if x.size > _native.FEW_ELEMENTS and prefers_numpy(x._devices[0]):
        return _padded_by_blocks(x, shape, widths, mode, constants, axes)
    indices = {k: coordinate(shape, k, x._devices, -widths[k][0]) for k in axes if any(widths[k])}
    if x.size:
        result = remapped(
            x, {k: _pad_source(mode, i, x.shape[k], max(widths[k])) for k, i in indices.items()}
        )
    else:
        result = zeros(shape, x.dtype, device=x._devices)
    if mode == "constant":
        for axis, index in indices.items():
            before, after = constants[axis]
            result = ufuncs.choose_between(index >= x.shape[axis], after, result)
            result = ufuncs.choose_between(index < 0, before, result)
    return result


def _padded_by_blocks(
    x: ndarray, shape: tuple[int, ...], widths: Any, mode: str, constants: Any, axes: range
) -> ndarray:
    """A copy, and then each border. That does not fuse, but a CPU copies far faster than it gathers."""
    result = empty(shape, x.dtype, device=x._devices)
    done = [slice(before, before + length) for (before, _), length in zip(widths, x.shape, strict=True)]
    result[tuple(done)] = x
    for axis in axes:
        inside, length, (before, after) = result[tuple(done)], x.shape[axis], widths[axis]
        for start, count, constant in zip(
            (0, before + length), (before, after), constants[axis], strict=True
        ):
            if count == 0:
                continue
            done[axis] = slice(start, start + count)
            if mode == "constant":
                result[tuple(done)] = constant
            else:
                index = coordinate(with_length(x.shape, axis, count), axis, x._devices, start - before)
                result[tuple(done)] = remapped(
                    inside, {axis: _pad_source(mode, index, length, max(before, after))}
                )
        done[axis] = slice(None)
    return result


def _for_each_side(values: Any, rank: int, name: str) -> Any:
    try:
        return np.broadcast_to(values, (rank, 2))
    except ValueError:
        raise ValueError(
            f"{name} of the shape {values.shape} is not a pair for each of {rank} axes"
        ) from None


def _pad_widths(pad_width: Any, rank: int) -> Any:
    if isinstance(pad_width, dict):
        by_axis = np.zeros((rank, 2), np.int64)
        for axis, width in pad_width.items():
            by_axis[axis] = integers(width)
        pad_width = by_axis
    widths = np.asarray(host_value(pad_width))
    if widths.dtype.kind != "i":
        raise TypeError(f"pad_width must be signed integers, not {widths.dtype}")
    if (widths < 0).any():
        raise ValueError("pad_width cannot be negative")
    return _for_each_side(widths, rank, "pad_width").tolist()


_PAD_OPTIONS: dict[str, set[str]] = {
    "constant": {"constant_values"},
    "edge": set(),
    "empty": set(),
    "reflect": {"reflect_type"},
    "symmetric": {"reflect_type"},
    "wrap": set(),
}


@implements("pad")
def pad(array: Any, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> ndarray:
    if mode not in _PAD_OPTIONS or kwargs.get("reflect_type", "even") != "even":
        raise NotOnDevice(f"only the modes {', '.join(_PAD_OPTIONS)} and even reflections run on a device")
    if unknown := kwargs.keys() - _PAD_OPTIONS[mode]:
        raise ValueError(f"mode {mode!r} has no option {min(unknown)!r}")
    x = as_array(array)
    widths = _pad_widths(pad_width, x.ndim)
    if mode not in ("constant", "empty"):
        for axis, length in enumerate(x.shape):
            if length == 0 and any(widths[axis]):
                raise ValueError(f"axis {axis} is empty, so mode {mode!r} has nothing to pad it with")
    given = _for_each_side(
        np.asarray(host_value(kwargs.get("constant_values", 0))), x.ndim, "constant_values"
    )
    constants = np.empty(given.shape, x.dtype)
    for side in np.ndindex(given.shape):  # One by one, a value that does not fit is an error.
        constants[side] = given[side]
    return _padded(x, widths, mode, constants.tolist())
