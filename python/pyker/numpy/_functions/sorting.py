"""Sorting, and searching what is sorted. Every sort is stable."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._algorithms.launching import by_numpy, prefers_numpy
from pyker._algorithms.sort import binary_search, row_sort
from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import as_array, as_arrays, finished, gather, materialised, result_dtype
from .axes import flip, moveaxis, with_rank
from .creation import zeros
from .creation_like import empty_like
from .index_arithmetic import all_within, index_values, on_device, remapped, with_axis
from .ranges import host_value


def _by_rows(algorithm: Callable[[ndarray], ndarray], x: ndarray, axis: int) -> ndarray:
    moved = moveaxis(x, axis, -1)
    rows = moved.reshape(math.prod(moved.shape[:-1]), x.shape[axis])
    result = algorithm(*materialised(rows)).reshape(moved.shape)
    return result if axis == x.ndim - 1 else moveaxis(result, -1, axis).copy("C")


def _check_options(kind: str | None, order: Any, stable: bool | None) -> None:
    if order is not None:
        raise ValueError("order names fields, and this array has none")
    if kind is None:
        return
    if not isinstance(kind, str):
        raise TypeError(f"kind must be a string, not {type(kind).__name__}")
    if kind[:1].lower() not in ("q", "m", "h", "s"):
        raise ValueError(f"kind must be 'quicksort', 'mergesort', 'heapsort' or 'stable', not {kind!r}")
    if stable is not None:
        raise ValueError("give either kind or stable, not both")


@implements("sort")
def sort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = False,
) -> ndarray:
    x, axis = with_axis(as_array(a), axis)
    _check_options(kind, order, stable)
    if x.size == 0 or x.shape[axis] == 1:
        return x.copy()
    if descending:  # Reversed twice, equal elements keep their order.
        return flip(_by_rows(row_sort.sort, flip(x, axis), axis), axis).copy("C")
    return _by_rows(row_sort.sort, x, axis)


@implements("argsort")
def argsort(
    a: Any,
    axis: int | None = -1,
    kind: str | None = None,
    order: Any = None,
    *,
    stable: bool | None = None,
    descending: bool | None = False,
) -> ndarray:
    x, axis = with_axis(with_rank(as_array(a), 1), axis)
    _check_options(kind, order, stable)
    if x.size == 0 or x.shape[axis] == 1:
        return zeros(x.shape, np.int64, device=x._devices)
    if descending:
        return x.shape[axis] - 1 - flip(_by_rows(row_sort.argsort, flip(x, axis), axis), axis)
    return _by_rows(row_sort.argsort, x, axis)


def _check_partition(x: ndarray, kth: Any, axis: int, kind: str) -> None:
    ranks, length = np.asarray(host_value(kth)), x.shape[axis]
    if kind != "introselect":
        raise ValueError(f"kind must be 'introselect', not {kind!r}")
    if ranks.dtype.kind not in "iu":
        raise (ValueError if ranks.dtype == np.bool_ else TypeError)(
            f"kth must be integers, not {ranks.dtype}"
        )
    if ranks.ndim > 1:
        raise ValueError(f"kth can have at most 1 dimension, not {ranks.ndim}")
    if x.size and ranks.size and not -length <= int(ranks.min()) <= int(ranks.max()) < length:
        raise ValueError(f"kth must be from {-length} to {length - 1}")


@implements("partition")
def partition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> ndarray:
    """`numpy.partition`, on a device."""
    x, axis = with_axis(as_array(a), axis)
    _check_partition(x, kth, axis, kind)
    if order is not None or not prefers_numpy(x._devices[0]):
        return sort(x, axis, order=order)
    result = empty_like(x)
    if not result._shares_with_numpy():
        return sort(x, axis)
    elements = result._host_view()
    elements[...] = np.asarray(x)
    by_numpy("partition", result.device, elements.partition, host_value(kth), axis)
    return result


@implements("argpartition")
def argpartition(
    a: Any, kth: Any, axis: int | None = -1, kind: str = "introselect", order: Any = None
) -> ndarray:
    """`numpy.argpartition`, on a device."""
    x, axis = with_axis(with_rank(as_array(a), 1), axis)
    _check_partition(x, kth, axis, kind)
    return argsort(x, axis, order=order)


@implements("lexsort")
def lexsort(keys: Any, axis: int = -1) -> ndarray:
    if len(keys) == 0:
        raise TypeError("lexsort needs at least one key")
    first, *others = as_arrays(*keys)
    for key in others:
        if key.shape != first.shape:
            raise ValueError(f"the keys must have one shape, not {first.shape} and {key.shape}")
    if first.ndim == 0 and axis in (0, -1):
        return finished(zeros((), np.int64, device=first._devices))
    axis = normalize_axis_index(axis, first.ndim)
    order = argsort(first, axis)
    for key in others:
        order = remapped(order, {axis: argsort(remapped(key, {axis: order}), axis)})
    return order


def _by_sorter(x: ndarray, sorter: Any) -> ndarray:
    order = as_array(sorter, x)
    if order.dtype.kind not in "iu" or order.ndim != 1:
        raise TypeError(f"sorter must be a sequence of integers, not {order.ndim}-d {order.dtype}")
    order = index_values(order, "sorter")
    if order.size != x.size or not all_within(order, x.size):
        raise ValueError(f"sorter must hold {x.size} indices, from 0 to {x.size - 1}")
    return gather(x, (order,))


@implements("searchsorted")
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> ndarray:
    x, values = as_arrays(a, v)
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    if x.ndim != 1:
        raise ValueError(f"the sorted array must have 1 dimension, not {x.ndim}")
    if sorter is not None:
        x = _by_sorter(x, sorter)
    if x.size == 0 or values.size == 0:
        return finished(zeros(values.shape, np.int64, device=x._devices))
    dtype = result_dtype(x, values)
    x, flat = materialised(x.astype(dtype, copy=False), values.astype(dtype, copy=False).reshape(values.size))
    return finished(binary_search.searchsorted(x, flat, side == "right").reshape(values.shape))


def _is_rising(bins: Any) -> bool:
    edges = np.asarray(host_value(bins))
    if edges.dtype.kind == "c":
        raise TypeError("bins cannot be complex")
    if edges.ndim != 1:
        raise ValueError(f"bins must have 1 dimension, not {edges.ndim}")
    rises, falls = (edges[:-1] < edges[1:]).any(), (edges[:-1] > edges[1:]).any()
    if rises and falls:
        raise ValueError("bins must be in rising or in falling order")
    return not falls


@implements("digitize")
def digitize(x: Any, bins: Any, right: bool = False) -> ndarray:
    values = as_array(x, on_device(bins))
    edges, side = as_array(bins, values), "left" if right else "right"
    if values.dtype.kind == "c":
        raise TypeError("complex numbers cannot be put into bins")
    if _is_rising(bins):
        return searchsorted(edges, values, side)
    return edges.size - searchsorted(edges[::-1], values, side)
