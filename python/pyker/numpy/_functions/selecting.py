"""Selecting elements by condition or by index."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyker._algorithms.scan import compaction
from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import (
    as_array,
    as_arrays,
    as_either_array,
    finished,
    gather,
    is_python_number,
    materialised,
    result_dtype,
)
from . import ufuncs
from .axes import with_rank
from .creation import empty, zeros
from .index_arithmetic import (
    all_within,
    check_mode,
    clamped,
    coordinate,
    index_values,
    integers,
    on_device,
    taken,
    unravelled,
    valid_indices,
    valid_shape,
    with_axis,
)
from .numeric_helpers import ABSENT, cast


@implements("flatnonzero")
def flatnonzero(a: Any) -> ndarray:
    x = as_array(a)
    if x.size == 0:
        return empty(0, np.int64, device=x._devices)
    return compaction.flat_nonzero(*materialised(cast(x, bool).reshape(x.size)))


@implements("nonzero")
def nonzero(a: Any) -> tuple[ndarray, ...]:
    x = as_array(a)
    if x.ndim == 0:
        raise ValueError("a 0-d array has no indices: use atleast_1d first")
    return unravelled(flatnonzero(x), x.shape)


@implements("argwhere")
def argwhere(a: Any) -> ndarray:
    x = as_array(a)
    places = flatnonzero(x)
    result = empty((places.size, x.ndim), np.int64, device=places._devices)
    for axis, index in enumerate(unravelled(places, x.shape) if x.ndim else ()):
        result[:, axis] = index
    return result


@implements("where")
def where(condition: Any, x: Any = ABSENT, y: Any = ABSENT, /) -> Any:
    """`numpy.where(condition)` or `numpy.where(condition, x, y)`, on a device."""
    if x is ABSENT:
        return nonzero(condition)
    if y is ABSENT:
        raise ValueError("where takes a condition, and either two choices or none")
    return ufuncs.choose_between(condition, x, y)


def _stored(result: ndarray, out: Any) -> ndarray:
    """NumPy selects into a copy of `out` in the source's dtype, so it is that cast which must be safe."""
    if isinstance(out, ndarray | np.ndarray):
        if out.shape != result.shape:
            raise ValueError(f"out has the shape {out.shape}, but the result has {result.shape}")
        if not np.can_cast(out.dtype, result.dtype):
            raise TypeError(f"out is of {out.dtype}, but the elements are of {result.dtype}")
    return finished(result, out, "unsafe")


@implements("take")
def take(a: Any, indices: Any, axis: int | None = None, out: Any = None, mode: str = "raise") -> ndarray:
    x, axis = with_axis(with_rank(as_array(a, on_device(indices)), 1), axis)
    places = index_values(indices, "indices")
    if 0 in x.shape[:axis]:  # Nothing is read, and NumPy checks nothing.
        check_mode(mode)
        return _stored(taken(x, as_array(places, x), axis), out)
    return _stored(taken(x, valid_indices(places, x.shape[axis], axis, mode, x), axis), out)


def index_along_axis(x: ndarray, indices: Any, axis: int) -> tuple[ndarray, ...]:
    """The valid index of `x` that `take_along_axis` reads and `put_along_axis` writes."""
    places = as_either_array(indices)
    if places.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {places.dtype}")
    if places.ndim != x.ndim:
        raise ValueError(f"indices must have the array's {x.ndim} dimensions, not {places.ndim}")
    others = [(x.shape[k], places.shape[k]) for k in range(x.ndim) if k != axis]
    if any(ours != theirs and 1 not in (ours, theirs) for ours, theirs in others):
        raise IndexError(f"indices of the shape {places.shape} do not fit an array of the shape {x.shape}")
    places = index_values(places, "indices")
    is_empty = any(0 in pair for pair in others)
    along = as_array(places, x) if is_empty else valid_indices(places, x.shape[axis], axis, "raise", x)
    return tuple(along if k == axis else coordinate(x.shape, k, x._devices) for k in range(x.ndim))


@implements("take_along_axis")
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> ndarray:
    x, axis = with_axis(as_array(arr, on_device(indices)), axis)
    return gather(x, index_along_axis(x, indices, axis))


def _of_one_dtype(choices: Sequence[Any], beside: ndarray) -> tuple[list[Any], np.dtype[Any]]:
    """Python numbers stay numbers, which a kernel takes as arguments."""
    operands = [x if is_python_number(x) else as_array(x, beside) for x in choices]
    dtype = result_dtype(*operands)
    return [
        x.astype(dtype, copy=False) if isinstance(x, ndarray) else np.asarray(x).astype(dtype).item()
        for x in operands
    ], dtype


def _first_true(conditions: Sequence[ndarray], choices: Sequence[Any], beside: ndarray) -> ndarray:
    """There is one more choice than there are conditions, for where none holds."""
    operands, dtype = _of_one_dtype(choices, beside)
    result = operands.pop()
    if not isinstance(result, ndarray):
        result = as_array(np.asarray(result, dtype), beside)
    for condition, choice in zip(reversed(conditions), reversed(operands), strict=True):
        result = ufuncs.choose_between(condition, choice, result)
    return result


def _within(indices: ndarray, length: int, mode: str, what: str) -> ndarray:
    """As `valid_indices`, but an index cannot count from the end."""
    check_mode(mode)
    if mode == "raise" and not all_within(indices, length):
        raise ValueError(f"{what} must be from 0 to {length - 1}")
    return indices if mode == "raise" else indices % length if mode == "wrap" else clamped(indices, length)


@implements("choose")
def choose(a: Any, choices: Any, out: Any = None, mode: str = "raise") -> ndarray:
    if len(choices) == 0:
        raise ValueError("choose needs at least one choice")
    is_table = isinstance(choices, ndarray | np.ndarray)
    beside = on_device(choices) if is_table else on_device(*choices)
    which = _within(as_array(index_values(a, "the choices' numbers"), beside), len(choices), mode, "a choice")
    if is_table:
        table = as_array(choices, which)
        np.broadcast_shapes(which.shape, table.shape[1:])
        within = (coordinate(table.shape[1:], k, table._devices) for k in range(table.ndim - 1))
        result = gather(table, (which, *within))
    else:
        result = _first_true([which == k for k in range(len(choices))], [*choices, choices[-1]], which)
    if isinstance(out, ndarray | np.ndarray) and out.shape != result.shape:
        raise TypeError(f"out has the shape {out.shape}, but the result has {result.shape}")
    return finished(result, out, "unsafe")


@implements("select")
def select(condlist: Any, choicelist: Any, default: Any = 0) -> ndarray:
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(
            f"select needs some conditions and as many choices, not {len(condlist)} and {len(choicelist)}"
        )
    beside = on_device(*condlist, *choicelist, default)
    conditions = [as_array(condition, beside) for condition in condlist]
    for k, condition in enumerate(conditions):
        if condition.dtype != np.bool_:
            raise TypeError(f"condition {k} must be boolean, not {condition.dtype}")
    return _first_true(conditions, [*choicelist, default], conditions[0])


@implements("compress")
def compress(condition: Any, a: Any, axis: int | None = None, out: Any = None) -> ndarray:
    mask, x = as_arrays(condition, a)
    if mask.ndim != 1:
        raise ValueError(f"the condition must have 1 dimension, not {mask.ndim}")
    x, axis = with_axis(with_rank(x, 1), axis)
    places = flatnonzero(mask)
    if mask.size > x.shape[axis]:
        return take(x, places, axis, out)
    return _stored(taken(x, places, axis), out)


@implements("extract")
def extract(condition: Any, arr: Any) -> ndarray:
    mask, x = as_arrays(condition, arr)
    return compress(mask.reshape(mask.size), x)


def _is_c_order(order: str) -> bool:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    return order == "C"


def _integer_array(x: Any, beside: ndarray | None) -> ndarray:
    return as_array(index_values(as_array(x, beside), "indices"))


@implements("unravel_index")
def unravel_index(indices: Any, shape: Any, order: str = "C") -> tuple[ndarray, ...]:
    lengths, places = valid_shape(shape), _integer_array(indices, None)
    step = 1 if _is_c_order(order) else -1
    if not all_within(places, math.prod(lengths)):
        raise ValueError(f"an index is outside an array of the shape {lengths}")
    if not lengths:
        if places.ndim:
            raise ValueError("a 0-d array has only one index")
        return ()
    return tuple(map(finished, unravelled(places.copy(), lengths[::step])[::step]))


@implements("ravel_multi_index")
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> ndarray:
    lengths = integers(dims)
    modes = (mode,) * len(lengths) if isinstance(mode, str) else tuple(mode)
    if not len(multi_index) == len(modes) == len(lengths):
        raise ValueError(f"{len(lengths)} dimensions need as many indices, and one mode or as many")
    if math.prod(lengths) >= 2**63:
        raise ValueError(f"no array can have the shape {lengths}")
    beside = on_device(*multi_index)
    indices = [_integer_array(index, beside) for index in multi_index]
    if min(lengths, default=1) <= 0 and 0 not in np.broadcast_shapes(*(index.shape for index in indices)):
        raise ValueError(f"an array of the shape {lengths} has no elements")
    places = zeros((), np.int64, device=indices[0]._devices if indices else None)
    for axis in range(len(lengths))[:: 1 if _is_c_order(order) else -1]:
        index = _within(indices[axis], lengths[axis], modes[axis], f"an index for axis {axis}")
        places = places * lengths[axis] + index
    return finished(places)
