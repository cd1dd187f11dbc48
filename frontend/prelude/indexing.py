"""Indexing by masks and by arrays of indices, and the functions that find such indices."""

import numpy as np

from ._intrinsics import Array, Value, provides, refuse, upper_bound
from .axes import as_array, checked_axis, index_along
from .number_types import is_number, is_whole, whole


def position_of(shape: tuple[int, ...], k: int) -> tuple[int, ...]:
    """The index of element k in C order."""
    last = len(shape) - 1
    return index_along(shape, last, k // shape[last] if last else 0, k % shape[last] if last else k)


def wrapped_place(index: Value, length: int) -> int:
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of bounds for an axis with size {length}")
    return int(index) + length if index < 0 else int(index)


def check_mask(a: Array, mask: Array) -> None:
    if not 0 < mask.ndim <= a.ndim:
        refuse("a mask has at least one dimension, and no more than its array")
    if mask.shape != a.shape[: mask.ndim]:
        raise IndexError("the shape of the boolean index does not match the array's")


def require_indices(index: Array) -> None:
    if index.dtype.kind not in ("i", "u"):
        refuse("an array that is an index must hold integers or bools")


def get_by_array(a: Array, index: Array) -> Array:
    """`a[index]`"""
    if index.dtype != np.bool_:
        require_indices(index)
        result = np.empty(index.shape + a.shape[1:], a.dtype)
        for k in range(index.size):
            result[position_of(index.shape, k)] = a[wrapped_place(index.flat[k], len(a))]
        return result
    check_mask(a, index)
    chosen, count = np.empty((index.size, *a.shape[index.ndim :]), a.dtype), 0
    for k in range(index.size):
        if index.flat[k]:
            chosen[count] = a[position_of(index.shape, k)]
            count += 1
    return chosen[:count]


def set_by_array(a: Array, index: Array, value: Value) -> None:
    """`a[index] = value`. Neither of the others shares memory with `a`."""
    is_mask = index.dtype == np.bool_
    if is_mask:
        check_mask(a, index)
    else:
        require_indices(index)
        if index.ndim != 1:
            refuse("in a kernel, an array of indices that is assigned through has one dimension")
        for k in range(len(index)):
            wrapped_place(index[k], len(a))
    rank = a.ndim - index.ndim + 1
    if not is_number(value) and value.ndim > rank:
        refuse("this value has more dimensions than the elements that it is assigned to")
    has_rows = not is_number(value) and value.ndim == rank
    if has_rows and len(value) != 1 and len(value) != (np.count_nonzero(index) if is_mask else len(index)):
        raise ValueError("the number of values differs from that of the elements that they are assigned to")
    count = 0
    for k in range(index.size):
        if is_mask and not index.flat[k]:
            continue
        place = position_of(index.shape, k) if is_mask else (wrapped_place(index[k], len(a)),)
        if not has_rows:
            a[place] = value
        elif rank == 1:
            a[place] = value[0 if len(value) == 1 else count].astype(a.dtype)
        else:
            a[place] = value[0 if len(value) == 1 else count]
        count += 1


@provides("numpy.flatnonzero")
def array_flatnonzero(a: Value) -> Array:
    a = as_array(a)
    places, count = np.empty(a.size, np.int64), 0
    for k in range(a.size):
        if a.flat[k]:
            places[count] = k
            count += 1
    return places[:count]


@provides("numpy.nonzero", "ndarray.nonzero")
def array_nonzero(a: Value) -> tuple[Array, ...]:
    if is_number(a) or as_array(a).ndim == 0:
        refuse("nonzero() takes an array with at least one dimension")
    a = as_array(a)
    places = array_flatnonzero(a)
    if a.ndim == 1:
        return (places,)
    table = np.empty((a.ndim, len(places)), np.int64)
    for k in range(len(places)):
        table[:, k] = position_of(a.shape, int(places[k]))
    return tuple(table[axis] for axis in range(a.ndim))


@provides("numpy.take", "ndarray.take")
def array_take(a: Value, indices: Value, axis: Value = None) -> Value:
    a = as_array(a)
    if axis is not None and checked_axis(a, axis) != 0:
        refuse("in a kernel, take() works along the first axis, or on the flat array", "index, as in a[:, k]")
    source = a.flatten() if axis is None else a
    if is_whole(indices):
        return source[wrapped_place(indices, len(source))].copy()
    require_indices(as_array(indices))
    return get_by_array(source, as_array(indices))


@provides("numpy.bincount")
def array_bincount(x: Value, /, weights: Value = None, minlength: Value = None) -> Array:
    x = as_array(x)
    if x.ndim != 1 or x.dtype.kind not in ("b", "i", "u") or x.dtype == np.uint64:
        refuse("bincount() takes a 1-D array of integers that int64 can hold")
    if minlength is None and x.itemsize > 1:
        refuse("in a kernel, bincount() must be told the number of its bins", "give it as minlength")
    if weights is not None and (as_array(weights).ndim != 1 or as_array(weights).dtype.kind == "c"):
        refuse("the weights must be a 1-D array of real numbers")
    length = 0 if minlength is None else whole(minlength)
    if length < 0 or (weights is not None and len(weights) != len(x)):
        raise ValueError("minlength is negative, or there is not one weight for each value")
    room = max(upper_bound(length if minlength is None else minlength), 256 if x.itemsize == 1 else 0)
    counts = np.zeros(room, np.int64 if weights is None else np.float64)
    for k in range(len(x)):
        value = int(x[k])
        if value < 0:
            raise ValueError("bincount() takes no negative value")
        if value >= room:
            raise ValueError(f"in a kernel, bincount() takes only values below minlength, and not {value}")
        counts[value] += 1 if weights is None else np.float64(weights[k])
        length = max(length, value + 1)
    return counts[:length]
