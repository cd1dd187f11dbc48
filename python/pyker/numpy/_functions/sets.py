"""Distinct elements, and membership."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import NotOnDevice, as_array, as_arrays, gather, result_dtype
from . import ufuncs
from .axes import moveaxis
from .creation import empty, full
from .index_arithmetic import coordinate, taken
from .selecting import flatnonzero
from .sorting import argsort, lexsort, searchsorted, sort


class UniqueAllResult(NamedTuple):
    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    values: ndarray
    inverse_indices: ndarray


def _starts_a_run(ordered: ndarray, equal_nan: bool) -> ndarray:
    """Whether each element or row differs from the one before it."""
    index = coordinate(ordered.shape[:1], 0, ordered._devices)
    previous = taken(ordered, ufuncs.maximum(index - 1, 0), 0)
    differs = ordered != previous
    if ordered.ndim == 2:
        differs = differs.any(axis=1)
    elif equal_nan and ordered.dtype.kind in "fc":
        differs = differs & ~ufuncs.isnan(previous)  # NaNs are sorted last.
    return differs | (index == 0)


def _run_lengths(starts: ndarray, total: int) -> ndarray:
    following = coordinate(starts.shape, 0, starts._devices, 1)
    ends = taken(starts, ufuncs.minimum(following, starts.size - 1), 0)
    return ufuncs.choose_between(following == starts.size, total, ends) - starts


def _run_numbers(is_start: ndarray, order: ndarray) -> ndarray:
    """The number of each element's run, in the elements' order before sorting."""
    numbers = empty(order.shape, np.int64, device=order._devices)
    numbers[order] = is_start.cumsum() - 1
    return numbers


@implements("unique")
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    x = as_array(ar)
    if axis is not None:
        axis = normalize_axis_index(axis, x.ndim)
    if axis is None or x.ndim == 1:
        items = x.reshape(x.size)
        order = argsort(items) if return_index or return_inverse else None
        ordered = sort(items) if order is None else taken(items, order, 0)
        is_start = _starts_a_run(ordered, equal_nan)
        starts = flatnonzero(is_start)
        results, inverse_shape = [taken(ordered, starts, 0)], x.shape
    else:
        slices = moveaxis(x, axis, 0)
        items = slices.reshape(x.shape[axis], math.prod(slices.shape[1:]))
        if items.shape[1] == 0:
            raise NotOnDevice("the slices to compare are empty")
        order = lexsort(items.T[::-1])
        is_start = _starts_a_run(taken(items, order, 0), equal_nan)
        starts = flatnonzero(is_start)
        results, inverse_shape = [taken(x, taken(order, starts, 0), axis)], order.shape
    if order is not None and return_index:
        results.append(taken(order, starts, 0))
    if order is not None and return_inverse:
        results.append(_run_numbers(is_start, order).reshape(inverse_shape))
    if return_counts:
        results.append(_run_lengths(starts, is_start.size))
    return results[0] if len(results) == 1 else tuple(results)


@implements("unique_all")
def unique_all(x: Any) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@implements("unique_counts")
def unique_counts(x: Any) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@implements("unique_inverse")
def unique_inverse(x: Any) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@implements("unique_values")
def unique_values(x: Any) -> ndarray:
    """`numpy.unique_values`, on a device. The values come out sorted."""
    return unique(x, equal_nan=False)


@implements("isin")
def isin(
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    x, members = as_arrays(element, test_elements)
    are_integers = x.dtype.kind in "biu" and members.dtype.kind in "biu"
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind must be None, 'sort' or 'table', not {kind!r}")
    if kind == "table" and not are_integers:
        raise ValueError("kind='table' is only for integers and booleans")
    members, dtype = members.reshape(members.size), result_dtype(x, members)
    if are_integers and dtype.kind == "f":  # Beside uint64, a signed type would be compared inexactly.
        members, dtype = members[(members >= 0) & (members <= np.iinfo(x.dtype).max)], x.dtype
    if members.size == 0:
        return full(x.shape, bool(invert), device=x._devices)
    ordered, wanted = sort(members.astype(dtype, copy=False)), x.astype(dtype, copy=False).reshape(x.size)
    nearest = gather(ordered, (ufuncs.minimum(searchsorted(ordered, wanted), ordered.size - 1),))
    return (nearest != wanted if invert else nearest == wanted).reshape(x.shape)
