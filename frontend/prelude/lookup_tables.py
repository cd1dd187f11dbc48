"""Small tables: making them, looking things up in them, and polynomials."""

from collections.abc import Callable

import numpy as np

from ._intrinsics import Array, Number, NumberType, Value, provides, refuse
from .axes import as_array, checked_axis
from .number_types import is_number, is_whole, numpy_number, whole
from .sorting import sorts_before


def as_table(a: Value) -> Array:
    if is_number(a) or as_array(a).ndim != 1:
        refuse("in a kernel, this function takes its table as a 1-D array or a tuple")
    return as_array(a)


def require_real(a: Array) -> None:
    if np.issubdtype(a.dtype, np.complexfloating):
        refuse("in a kernel, this function takes real numbers", "work on .real and .imag in turn")


def for_each_number(x: Value, type_: NumberType, function: Callable[[Number], Number]) -> Value:
    if is_number(x):
        return function(numpy_number(x))
    points = as_array(x)
    results = np.empty(points.shape, type_)
    for k in range(points.size):
        results.flat[k] = function(points.flat[k])
    return results


@provides("numpy.eye")
def array_eye(N: Number, M: Number = None, k: Number = 0, dtype: Value = float) -> Array:
    matrix = np.zeros((N, N if M is None else M), dtype)
    for row in range(len(matrix)):
        column = row + whole(k)
        if 0 <= column < matrix.shape[1]:
            matrix[row, column] = 1
    return matrix


@provides("numpy.identity")
def array_identity(n: Number, dtype: Value = None) -> Array:
    return array_eye(n, dtype=float if dtype is None else dtype)


@provides("numpy.linspace")
def array_linspace(start: Number, stop: Number, num: Number = 50, endpoint: bool = True) -> Array:
    if not (is_number(start) and is_number(stop)) or np.result_type(start, stop, 1.0) != np.float64:
        refuse(
            "in a kernel, linspace() gives only float64, between two numbers", "convert them with float(...)"
        )
    if not is_whole(num):
        refuse("the number of points must be an integer")
    points = np.empty(num)
    first, gaps = np.float64(start), len(points) - (1 if endpoint else 0)
    width = np.float64(stop) - first
    step = width / gaps if gaps > 0 else width
    for k in range(len(points)):
        # A step may be too small for a float, though the width is not.
        points[k] = (k / gaps * width if step == 0 and gaps > 0 else k * step) + first
    if endpoint and len(points) > 1:
        points[len(points) - 1] = stop
    return points


@provides("numpy.diff")
def array_diff(a: Value, n: Number = 1, axis: Number = -1) -> Array:
    if is_number(a) or n != 1:
        refuse("in a kernel, diff() takes an array, and n is the constant 1", "call it once for each order")
    a = as_array(a)
    before = (slice(None),) * checked_axis(a, axis)
    later, earlier = a[(*before, slice(1, None))], a[(*before, slice(None, -1))]
    return np.array(later != earlier if a.dtype == np.bool_ else later - earlier)


@provides("numpy.polyval")
def array_polyval(p: Value, x: Value) -> Value:
    coefficients = as_table(p)
    type_ = np.result_type(coefficients.dtype, as_array(x).dtype).type

    def value_at(point: Number) -> Number:
        total = type_(0)
        for k in range(len(coefficients)):
            total = total * type_(point) + type_(coefficients[k])
        return total

    return for_each_number(x, type_, value_at)


def count_leading(count: int, holds: Callable[[int], Number]) -> int:
    """The number of indices for which `holds`, given that those come first."""
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        if holds(middle):
            low = middle + 1
        else:
            high = middle
    return low


@provides("numpy.searchsorted", "ndarray.searchsorted")
def array_searchsorted(a: Value, v: Value, side: str = "left") -> Value:
    if side not in ("left", "right"):
        refuse('side must be "left" or "right"')
    table = as_table(a)
    require_real(table)
    require_real(as_array(v))
    type_ = np.result_type(table.dtype, as_array(v).dtype).type

    def place_for(key: Number) -> Number:
        if side == "left":
            return np.int64(count_leading(len(table), lambda k: sorts_before(type_(table[k]), type_(key))))
        return np.int64(count_leading(len(table), lambda k: not sorts_before(type_(key), type_(table[k]))))

    return for_each_number(v, np.int64, place_for)


def on_segment(x: Number, x0: Number, x1: Number, y0: Number, y1: Number) -> Number:
    """An infinity at one end can make NaN of what is well defined from the other."""
    slope = (y1 - y0) / (x1 - x0)
    y = slope * (x - x0) + y0
    if np.isnan(y):
        y = slope * (x - x1) + y1
    return y0 if np.isnan(y) and y0 == y1 else y


@provides("numpy.interp")
def array_interp(x: Value, xp: Value, fp: Value, left: Number = None, right: Number = None) -> Value:
    xs, ys = as_table(xp), as_table(fp)
    require_real(as_array(x))
    require_real(xs)
    require_real(ys)
    if len(xs) != len(ys) or len(xs) == 0:
        raise ValueError("xp and fp must have one length, which is not 0")
    last = len(xs) - 1

    def value_at(point: Number) -> Number:
        at = np.float64(point)
        if np.isnan(at):
            return at if last > 0 else np.float64(ys[0])
        if at > np.float64(xs[last]):
            return np.float64(ys[last] if right is None else right)
        k = count_leading(len(xs), lambda j: np.float64(xs[j]) <= at) - 1
        if k < 0:
            return np.float64(ys[0] if left is None else left)
        if k == last or np.float64(xs[k]) == at:
            return np.float64(ys[k])
        return on_segment(
            at, np.float64(xs[k]), np.float64(xs[k + 1]), np.float64(ys[k]), np.float64(ys[k + 1])
        )

    return for_each_number(x, np.float64, value_at)
