"""Sums, products and moments of arrays, in NumPy's order of operations."""

from collections.abc import Callable

import numpy as np

from ._intrinsics import Array, Number, NumberType, Value, make_complex, provides
from .axes import as_array, checked_axis, index_along, line_count, reduced
from .number_types import is_complex, widened


def sum_in_order(at: Callable[[int], Number], count: int, type_: NumberType) -> Number:
    total = type_(0)
    for k in range(count):
        total = total + at(k)
    return total


def sum_of_block(at: Callable[[int], Number], start: int, count: int, width: int) -> Number:
    """Keeps `width` running sums, adds them as a tree, and then adds what was left over."""
    partials = tuple(at(start + k) for k in range(width))
    end = start + count - count % width
    for first in range(start + width, end, width):
        partials = tuple(partials[k] + at(first + k) for k in range(width))
    total = (partials[0] + partials[1]) + (partials[2] + partials[3])
    if width == 8:
        total = total + ((partials[4] + partials[5]) + (partials[6] + partials[7]))
    for k in range(end, start + count):
        total = total + at(k)
    return total


def block_at(start: int, count: int, width: int) -> tuple[int, int]:
    """NumPy halves the range into short blocks. Gives this one's size, and how many halves end with it."""
    low, size, finished = 0, count, 0
    while size > 16 * width:
        half = size // (2 * width) * width
        if start < low + half:
            size, finished = half, 0
        else:
            low, size, finished = low + half, size - half, finished + 1
    return size, finished


def sum_in_pairs(at: Callable[[int], Number], count: int, type_: NumberType) -> Number:
    width = 4 if is_complex(type_(0)) else 8
    if count < width:
        return sum_in_order(at, count, type_)
    # The sums of first halves, whose second halves are under way. So many levels hold 2**37 elements.
    waiting = np.empty(32, type_)
    start, depth = 0, 0
    while True:
        size, finished = block_at(start, count, width)
        total = sum_of_block(at, start, size, width)
        for _ in range(finished):
            depth -= 1
            total = waiting[depth] + total
        start += size
        if start == count:
            return type_(0) + total
        waiting[depth] = total
        depth += 1


def line_sum(at: Callable[[int], Number], count: int, type_: NumberType, is_innermost: bool = True) -> Number:
    """NumPy adds in pairs only along the axis that it walks innermost, which is the last in C order."""
    if not (is_innermost and isinstance(type_(0), np.inexact)):
        return sum_in_order(lambda k: type_(at(k)), count, type_)
    return type_(sum_in_pairs(lambda k: widened(type_(at(k))), count, type(widened(type_(0)))))


def is_last_axis(a: Array, axis: Value) -> bool:
    return axis is None or checked_axis(a, axis) == a.ndim - 1


def sum_type(a: Array, dtype: Value) -> NumberType:
    if dtype is not None:
        return np.result_type(dtype).type
    return np.uint64 if a.dtype.kind == "u" else np.int64 if a.dtype.kind in ("b", "i") else a.dtype.type


def mean_type(a: Array, dtype: Value) -> NumberType:
    if dtype is not None:
        return np.result_type(dtype).type
    return a.dtype.type if a.dtype.kind in ("f", "c") else np.float64


@provides("numpy.sum", "ndarray.sum")
def array_sum(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    type_, is_innermost = sum_type(a, dtype), is_last_axis(a, axis)
    return reduced(a, axis, keepdims, type_, lambda at, count: line_sum(at, count, type_, is_innermost))


@provides("numpy.prod", "ndarray.prod")
def array_prod(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    type_, is_innermost = sum_type(a, dtype), is_last_axis(a, axis)

    def line_product(at: Callable[[int], Number], count: int) -> Number:
        product = widened(type_(1)) if is_innermost else type_(1)
        for k in range(count):
            product = product * type_(at(k))
        return type_(product)

    return reduced(a, axis, keepdims, type_, line_product)


def share_of(total: Number, count: Number) -> Number:
    """NumPy divides in double precision, which rounds to the same float32 for counts up to 2**24."""
    if isinstance(total, np.complex64):
        # The zeros spread a NaN to both parts, as a complex division does.
        real, imag = total.real + total.imag * 0, total.imag - total.real * 0
        return make_complex(real / np.float32(count), imag / np.float32(count))
    if isinstance(total, np.inexact):
        return type(total)(widened(total) / type(widened(total))(count))
    return type(total)(total / np.float64(count))


@provides("numpy.mean", "ndarray.mean")
def array_mean(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    type_, is_innermost = mean_type(a, dtype), is_last_axis(a, axis)
    wide = type(widened(type_(0))) if dtype is None else type_

    def line_mean(at: Callable[[int], Number], count: int) -> Number:
        return type_(share_of(line_sum(at, count, wide, is_innermost), count))

    return reduced(a, axis, keepdims, type_, line_mean)


def squared_size(x: Number) -> Number:
    return x.real * x.real + x.imag * x.imag if is_complex(x) else x * x


def real_type(type_: NumberType) -> NumberType:
    return type(type_(0).real) if is_complex(type_(0)) else type_


def spread(a: Array, axis: Value, dtype: Value, ddof: Number, keepdims: bool, finish: Value) -> Value:
    type_, is_innermost = mean_type(a, dtype), is_last_axis(a, axis)
    real = real_type(type_) if dtype is None else type_

    def line_spread(at: Callable[[int], Number], count: int) -> Number:
        mean = share_of(line_sum(at, count, type_, is_innermost), count)
        total = line_sum(lambda k: squared_size(at(k) - mean), count, real, is_innermost)
        return real(finish(share_of(total, max(count - ddof, 0))))

    return reduced(a, axis, keepdims, real, line_spread)


@provides("numpy.var", "ndarray.var")
def array_var(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Number = 0, keepdims: bool = False
) -> Value:
    return spread(as_array(a), axis, dtype, ddof, keepdims, lambda variance: variance)


@provides("numpy.std", "ndarray.std")
def array_std(
    a: Value, axis: Value = None, dtype: Value = None, *, ddof: Number = 0, keepdims: bool = False
) -> Value:
    return spread(as_array(a), axis, dtype, ddof, keepdims, np.sqrt)


def accumulated(a: Array, axis: Value, dtype: Value, combine: Callable[[Number, Number], Number]) -> Array:
    type_ = sum_type(a, dtype)
    along = 0 if axis is None else checked_axis(a, axis)
    results = np.empty((a.size,) if axis is None else a.shape, type_)
    for line in range(line_count(results, along)):
        running = type_(0)
        for k in range(results.shape[along]):
            index = index_along(results.shape, along, line, k)
            element = type_(a.flat[k] if axis is None else a[index])
            running = element if k == 0 else combine(running, element)
            results[index] = running
    return results


@provides("numpy.cumsum", "ndarray.cumsum")
def array_cumsum(a: Value, axis: Value = None, dtype: Value = None) -> Array:
    return accumulated(as_array(a), axis, dtype, lambda x, y: x + y)


@provides("numpy.cumprod", "ndarray.cumprod")
def array_cumprod(a: Value, axis: Value = None, dtype: Value = None) -> Array:
    return accumulated(as_array(a), axis, dtype, lambda x, y: x * y)
