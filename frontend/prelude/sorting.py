"""Filling and sorting arrays."""

from collections.abc import Callable

import numpy as np

from ._intrinsics import Array, Number, Value, provides, refuse
from .axes import as_array, checked_axis, index_along, line_count, reduced
from .number_types import is_complex, is_number, widened
from .sums import mean_type, share_of


@provides("ndarray.fill")
def array_fill(a: Array, value: Number) -> None:
    if not is_number(value):
        refuse("fill() takes one number", "to copy an array, assign to a[:]")
    for k in range(a.size):
        a.flat[k] = value


def real_sorts_before(x: Number, y: Number) -> Number:
    return x < y or (np.isnan(y) and not np.isnan(x))


def sorts_before(x: Number, y: Number) -> Number:
    """NaN is last. Complex numbers go by which of their parts are NaN, and then part by part."""
    if not is_complex(x):
        return real_sorts_before(x, y)
    x_class, y_class = 2 * np.isnan(x.real) + np.isnan(x.imag), 2 * np.isnan(y.real) + np.isnan(y.imag)
    if x_class != y_class:
        return x_class < y_class
    return x.real < y.real or (not y.real < x.real and x.imag < y.imag)


def sort_line_by(a: Array, axis: int, line: int, goes_before: Callable[[Number, Number], Number]) -> None:
    """Shell's sort: it needs no memory, and is a plain insertion sort on a short line."""
    count, gap = a.shape[axis], 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for k in range(gap, count):
            moving, hole = a[index_along(a.shape, axis, line, k)], k
            while hole >= gap:
                before = a[index_along(a.shape, axis, line, hole - gap)]
                if not goes_before(moving, before):
                    break
                a[index_along(a.shape, axis, line, hole)] = before
                hole -= gap
            a[index_along(a.shape, axis, line, hole)] = moving
        gap //= 3


def sort_line(a: Array, axis: int, line: int) -> None:
    sort_line_by(a, axis, line, sorts_before)


@provides("ndarray.sort")
def sort_in_place(a: Array, axis: Value = -1) -> None:
    along = checked_axis(a, axis)
    for line in range(line_count(a, along)):
        sort_line(a, along, line)


@provides("numpy.sort")
def array_sort(a: Value, axis: Value = -1) -> Array:
    a = as_array(a)
    result = np.empty((a.size,) if axis is None else a.shape, a.dtype)
    for k in range(a.size):
        result.flat[k] = a.flat[k]
    sort_in_place(result, 0 if axis is None else axis)
    return result


@provides("numpy.median")
def array_median(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    type_ = mean_type(a, None)

    def line_median(at: Callable[[int], Number], count: int) -> Number:
        ordered = np.empty(count, a.dtype)
        for k in range(count):
            ordered[k] = at(k)
        sort_line(ordered, 0, 0)
        if count == 0:
            return share_of(type_(0), 0)
        if np.isnan(ordered[count - 1]):
            return type_(ordered[count - 1])
        total = 0 + widened(type_(ordered[count // 2]))
        if count % 2 == 0:
            total = total + widened(type_(ordered[count // 2 - 1]))
        return type_(share_of(total, 2 - count % 2))

    return reduced(a, axis, keepdims, type_, line_median)
