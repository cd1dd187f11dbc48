"""Applies a function to a whole array, or to each of its lines along an axis.

A line is a function `at` from an index to an element, with a count.
"""

import math
from collections.abc import Callable

import numpy as np

from ._intrinsics import Array, Number, NumberType, Value, refuse
from .number_types import is_number, is_whole


def as_array(a: Value) -> Array:
    if isinstance(a, np.ndarray):
        return a
    if isinstance(a, tuple):
        return np.array(a)
    if not is_number(a):
        refuse(
            "this function takes an array, a tuple or a number", "Python's sum, min and max take generators"
        )
    return np.array((a,))


def checked_axis(a: Array, axis: Value) -> int:
    if not is_whole(axis):
        refuse("in a kernel, an axis is one constant integer", "work along one axis after another")
    if not -a.ndim <= axis < a.ndim:
        refuse("the axis must be a constant, within the array's rank")
    return int(axis) % a.ndim


def line_count(a: Array, axis: int) -> int:
    return math.prod(a.shape[:axis] + a.shape[axis + 1 :])


def index_along(shape: tuple[int, ...], axis: int, line: int, k: int) -> tuple[int, ...]:
    """The index of element k of a line. Lines are numbered in C order."""
    others = shape[:axis] + shape[axis + 1 :]

    def coordinate(dimension: int) -> int:
        steps = line // math.prod(others[dimension + 1 :])
        return steps if dimension == 0 else steps % others[dimension]

    return tuple(k if d == axis else coordinate(d if d < axis else d - 1) for d in range(len(shape)))


def reduced_line(a: Array, axis: int, line: int, reduce: Callable[..., Number]) -> Number:
    return reduce(lambda k: a[index_along(a.shape, axis, line, k)], a.shape[axis])


def reduced(a: Array, axis: Value, keepdims: bool, type_: NumberType, reduce: Callable[..., Number]) -> Value:
    """`reduce(at, count)` gives a `type_`."""
    if axis is not None:
        axis = checked_axis(a, axis)
    if axis is None or a.ndim == 1:
        result = reduce(lambda k: a.flat[k], a.size)
        return np.full(tuple(1 for _ in a.shape), result, type_) if keepdims else result
    results = np.empty(a.shape[:axis] + ((1,) if keepdims else ()) + a.shape[axis + 1 :], type_)
    for line in range(results.size):
        results.flat[line] = reduced_line(a, axis, line, reduce)
    return results
