"""Joining arrays, and inserting and deleting slices."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import (
    NotOnDevice,
    as_array,
    as_arrays,
    device_dtype,
    finished,
    is_python_number,
    result_dtype,
)
from .axes import expand_dims, moveaxis, ravel, with_depth, with_rank
from .creation import asarray, empty, ones
from .index_arithmetic import at_axis, coordinate, on_device, remapped, taken, with_axis, with_length
from .numeric_helpers import check_casting
from .ranges import host_value
from .selecting import flatnonzero


def _pieces(arrays: Any) -> list[ndarray]:
    if not hasattr(arrays, "__getitem__") or isinstance(arrays, dict):
        raise TypeError(f"the arrays to join must be in a list or a tuple, not a {type(arrays).__name__}")
    if len(arrays) == 0:
        raise ValueError("there must be at least one array to join")
    return as_arrays(*arrays)


def _joined_shape(pieces: Sequence[ndarray], axis: int) -> tuple[int, ...]:
    first = pieces[0].shape
    for k, piece in enumerate(pieces):
        if piece.ndim != len(first) or with_length(piece.shape, axis) != with_length(first, axis):
            raise ValueError(
                f"shapes may differ only along axis {axis}, "
                f"but array 0 has {first} and array {k} has {piece.shape}"
            )
    return with_length(first, axis, sum(piece.shape[axis] for piece in pieces))


@implements("concatenate", "concat")
def concatenate(
    arrays: Any, /, axis: int | None = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> ndarray:
    pieces = _pieces(arrays)
    if out is not None and dtype is not None:
        raise TypeError("give either out or dtype, not both")
    if out is not None and not isinstance(out, ndarray):
        raise NotOnDevice("out is not on a device")
    if out is not None:
        dtype = out.dtype
    if axis is None:
        given = list(zip(arrays, pieces, strict=True))
        if dtype is None:
            dtype = result_dtype(*(x if is_python_number(x) else piece for x, piece in given))
        pieces = [ravel(_number(x, dtype, casting, a) if is_python_number(x) else a) for x, a in given]
    if pieces[0].ndim == 0:
        raise ValueError("0-d arrays have no axis to be joined along: use stack")
    axis = normalize_axis_index(axis or 0, pieces[0].ndim)
    shape = _joined_shape(pieces, axis)
    dtype = result_dtype(*{piece.dtype for piece in pieces}) if dtype is None else device_dtype(dtype)
    if out is not None and out.shape != shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {shape}")
    for piece in pieces:
        check_casting(piece.dtype, dtype, casting)
    if out is not None and not any(out._overlaps(piece) for piece in pieces):
        result: ndarray = out
    else:
        fortran = any(piece.flags.fnc for piece in pieces) and all(
            piece.flags.f_contiguous for piece in pieces
        )
        result = empty(shape, dtype, "F" if fortran else "C", device=pieces[0]._devices)
    start = 0
    for piece in pieces:
        result[at_axis(axis, slice(start, start + piece.shape[axis]))] = piece
        start += piece.shape[axis]
    return result if out is None or out is result else finished(result, out)


def _number(x: Any, dtype: Any, casting: Any, beside: ndarray) -> ndarray:
    cell = np.empty((), dtype)
    np.copyto(cell, x, casting)
    return as_array(cell, beside)


@implements("stack")
def stack(
    arrays: Any, axis: int = 0, out: Any = None, *, dtype: Any = None, casting: Any = "same_kind"
) -> ndarray:
    pieces = _pieces(arrays)
    for piece in pieces:
        if piece.shape != pieces[0].shape:
            raise ValueError(f"stack needs arrays of one shape, not {pieces[0].shape} and {piece.shape}")
    axis = normalize_axis_index(axis, pieces[0].ndim + 1)
    return concatenate(
        [expand_dims(piece, axis) for piece in pieces], axis, out, dtype=dtype, casting=casting
    )


@implements("hstack")
def hstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> ndarray:
    pieces = [with_rank(piece, 1) for piece in _pieces(tup)]
    return concatenate(pieces, min(1, pieces[0].ndim - 1), dtype=dtype, casting=casting)


@implements("vstack")
def vstack(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> ndarray:
    return concatenate([with_rank(piece, 2) for piece in _pieces(tup)], 0, dtype=dtype, casting=casting)


@implements("dstack")
def dstack(tup: Any) -> ndarray:
    return concatenate([with_depth(piece) for piece in _pieces(tup)], 2)


def as_columns(a: ndarray) -> ndarray:
    return a if a.ndim >= 2 else a.reshape(a.size, 1)


@implements("column_stack")
def column_stack(tup: Any) -> ndarray:
    return concatenate([as_columns(piece) for piece in _pieces(tup)], 1)


def _blocks(nested: Any, depth: int = 0) -> Iterator[tuple[Any, int]]:
    """Each block, with the number of lists around it."""
    if isinstance(nested, tuple):
        raise TypeError("blocks are arranged with lists, not tuples")
    if not isinstance(nested, list):
        yield nested, depth
    elif not nested:
        raise ValueError("a list of blocks cannot be empty")
    else:
        for item in nested:
            yield from _blocks(item, depth + 1)


@implements("block")
def block(arrays: Any) -> ndarray:
    given, depths = zip(*_blocks(arrays), strict=True)
    if min(depths) != max(depths):
        raise ValueError(f"blocks must be equally deep in lists, not {min(depths)} and {max(depths)} deep")
    pieces = as_arrays(*given)
    rank = max(depths[0], *(piece.ndim for piece in pieces))
    remaining = iter(pieces)

    def assemble(nested: Any, axis: int) -> ndarray:
        if axis == rank:
            return with_rank(next(remaining), rank)
        return concatenate([assemble(item, axis + 1) for item in nested], axis)

    return assemble(arrays, rank - depths[0]) if depths[0] else pieces[0].copy()


@implements("append")
def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    return concatenate(as_arrays(arr, values), axis)


def _insertion_points(obj: Any, length: int) -> Any:
    points = np.arange(*obj.indices(length)) if isinstance(obj, slice) else np.asarray(host_value(obj))
    if points.ndim > 1:
        raise ValueError(f"the places to insert at can have at most 1 dimension, not {points.ndim}")
    if points.size and points.dtype.kind not in "iu":
        raise NotOnDevice("the places to insert at are not integers")
    if points.size and not -length <= int(points.min()) <= int(points.max()) <= length:
        raise IndexError(f"the places to insert at must be from {-length} to {length}")
    points = points.astype(np.int64)
    return np.where(points < 0, points + length, points)


@implements("insert")
def insert(arr: Any, obj: Any, values: Any, axis: int | None = None) -> ndarray:
    x, axis = with_axis(as_array(arr, on_device(values)), axis)
    length = x.shape[axis]
    points = _insertion_points(obj, length)
    added = asarray(values, x.dtype, device=x._devices)
    if points.size == 1:
        added = with_rank(added, x.ndim)
        if points.ndim == 0:  # Each of the values' first axis is one slice.
            added = moveaxis(added, 0, axis)
        count, start = added.shape[axis], points.item()
    else:
        count = points.size
    shape = with_length(x.shape, axis, length + count)
    result = empty(shape, x.dtype, "F" if x.flags.fnc else "C", device=x._devices)
    if points.size == 1:
        result[at_axis(axis, slice(start, start + count))] = added
        result[at_axis(axis, slice(start))] = x[at_axis(axis, slice(start))]
        result[at_axis(axis, slice(start + count, None))] = x[at_axis(axis, slice(start, None))]
        return result
    # A slice moves on by one for each that is inserted before it.
    points[np.argsort(points, kind="stable")] += np.arange(count)
    is_old = ones(length + count, np.bool_, device=x._devices)
    is_old[points] = False
    result[at_axis(axis, points)] = added
    result[at_axis(axis, flatnonzero(is_old))] = x
    return result


def _without_run(x: ndarray, axis: int, start: int, count: int) -> ndarray:
    if x.flags.fnc:
        return _without_run(x.T, x.ndim - 1 - axis, start, count).T
    index = coordinate(with_length(x.shape, axis, x.shape[axis] - count), axis, x._devices)
    return remapped(x, {axis: index + (index >= start) * count})


@implements("delete")
def delete(arr: Any, obj: Any, axis: int | None = None) -> ndarray:
    x, axis = with_axis(as_array(arr, on_device(obj)), axis)
    length = x.shape[axis]
    if isinstance(obj, int | np.integer) and not isinstance(obj, bool):
        if not -length <= obj < length:
            raise IndexError(f"index {obj} is outside axis {axis}, whose length is {length}")
        return _without_run(x, axis, operator.index(obj) % length, 1)
    if isinstance(obj, slice):
        run = range(length)[obj]
        if run.step == 1:
            return _without_run(x, axis, run.start, len(run))
    else:
        if not isinstance(obj, ndarray | np.ndarray):
            obj = np.asarray(obj, None if np.size(obj) else np.intp)
        if obj.dtype == np.bool_:
            if obj.shape != (length,):
                raise ValueError(f"a mask for axis {axis} must have the shape ({length},), not {obj.shape}")
            return taken(x, flatnonzero(~as_array(obj, x)), axis)
    is_kept = ones(length, np.bool_, device=x._devices)
    is_kept[obj] = False
    return taken(x, flatnonzero(is_kept), axis)
