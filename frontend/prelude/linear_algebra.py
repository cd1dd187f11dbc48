"""Products and norms of small vectors and matrices. NumPy leaves the order of their additions to BLAS."""

import math
from collections.abc import Callable

import numpy as np
from pyker import clrt

from ._intrinsics import Array, Number, NumberType, Value, provides, refuse
from .axes import as_array, reduced
from .number_types import is_complex, is_number, numpy_number, whole, widened
from .sums import line_sum, mean_type, real_type, squared_size, sum_in_order, sum_type


def product_type(a: Array, b: Array) -> NumberType:
    return np.result_type(a.dtype, b.dtype).type


def term(x: Number, y: Number, type_: NumberType) -> Number:
    return widened(type_(x)) * widened(type_(y))


def check_inner_sizes(first: int, second: int) -> None:
    if first != second:
        raise ValueError("the lengths of the axes to multiply differ")


def inner_product(
    left: Callable[[int], Number], right: Callable[[int], Number], count: int, type_: NumberType
) -> Number:
    """Several running sums are faster than one on a long vector, and lose less."""
    return type_(line_sum(lambda k: term(left(k), right(k), type_), count, type(widened(type_(0)))))


def product_entry(a: Array, b: Array, row: int, column: int) -> Number:
    type_ = product_type(a, b)

    def term_at(k: int) -> Number:
        return term(a[k] if a.ndim == 1 else a[row, k], b[k] if b.ndim == 1 else b[k, column], type_)

    return type_(sum_in_order(term_at, len(b), type(widened(type_(0)))))


@provides("numpy.matmul")
def array_matmul(a: Value, b: Value) -> Value:
    if is_number(a) or is_number(b):
        refuse("a matrix product takes arrays, not single numbers", "multiply with *")
    a, b = as_array(a), as_array(b)
    if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2):
        refuse("in a kernel, a matrix product takes arrays of 1 or 2 dimensions", "loop over the other axes")
    check_inner_sizes(a.shape[-1], len(b))
    if a.ndim == 1 and b.ndim == 1:
        return inner_product(lambda k: a[k], lambda k: b[k], len(a), product_type(a, b))
    product = np.empty(a.shape[:-1] + b.shape[1:], product_type(a, b))
    for row in range(len(a) if a.ndim == 2 else 1):
        for column in range(b.shape[1] if b.ndim == 2 else 1):
            index = (column,) if a.ndim == 1 else (row,) if b.ndim == 1 else (row, column)
            product[index] = product_entry(a, b, row, column)
    return product


def as_operand(a: Value) -> Value:
    return numpy_number(a) if is_number(a) else as_array(a)


@provides("numpy.dot", "ndarray.dot")
def array_dot(a: Value, b: Value) -> Value:
    return as_operand(a) * as_operand(b) if is_number(a) or is_number(b) else array_matmul(a, b)


def conjugated(x: Number) -> Number:
    return x.conjugate() if is_complex(x) else x


@provides("numpy.vdot")
def array_vdot(a: Value, b: Value) -> Number:
    a, b = as_array(a), as_array(b)
    check_inner_sizes(a.size, b.size)
    return inner_product(lambda k: conjugated(a.flat[k]), lambda k: b.flat[k], a.size, product_type(a, b))


@provides("numpy.vecdot")
def array_vecdot(a: Array, b: Array) -> Number:
    if as_array(a).ndim != 1 or as_array(b).ndim != 1 or is_number(a) or is_number(b):
        refuse("in a kernel, vecdot() takes 1-D arrays", "loop over the other axes")
    return array_vdot(a, b)


@provides("numpy.matvec")
def array_matvec(a: Array, b: Array) -> Array:
    if as_array(a).ndim != 2 or as_array(b).ndim != 1:
        refuse("in a kernel, matvec() takes a 2-D array and a 1-D one", "loop over the other axes")
    return array_matmul(a, b)


@provides("numpy.vecmat")
def array_vecmat(a: Array, b: Array) -> Array:
    a = as_array(a)
    if a.ndim != 1 or as_array(b).ndim != 2:
        refuse("in a kernel, vecmat() takes a 1-D array and a 2-D one", "loop over the other axes")
    return array_matmul(np.conjugate(a) if a.dtype.kind == "c" else a, b)


@provides("numpy.outer")
def array_outer(a: Value, b: Value) -> Array:
    a, b = as_array(a), as_array(b)
    product = np.empty((a.size, b.size), product_type(a, b))
    for row in range(a.size):
        factor = a.flat[row]
        for column in range(b.size):
            product[row, column] = factor * b.flat[column]
    return product


@provides("numpy.cross", "numpy.linalg.cross")
def array_cross(a: Value, b: Value) -> Array:
    a, b = as_array(a), as_array(b)
    if a.ndim != 1 or b.ndim != 1:
        refuse("in a kernel, cross() takes 1-D arrays", "loop over the other axes")
    if len(a) != 3 or len(b) != 3:
        raise ValueError("in a kernel, cross() takes vectors of 3 elements")
    ax, ay, az, bx, by, bz = a[0], a[1], a[2], b[0], b[1], b[2]
    return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))


@provides("numpy.trace", "ndarray.trace")
def array_trace(a: Array, offset: Number = 0) -> Number:
    a = as_array(a)
    if a.ndim != 2:
        refuse("in a kernel, trace() takes a 2-D array")
    row, column = max(-whole(offset), 0), max(whole(offset), 0)
    count = max(min(a.shape[0] - row, a.shape[1] - column), 0)
    return line_sum(lambda k: a[row + k, column + k], count, sum_type(a, None))


def vector_norm(size_at: Callable[[int], Number], count: int, order: Number, type_: NumberType) -> Number:
    if order == math.inf or order == -math.inf:
        if count == 0 and order < 0:
            raise ValueError("an empty array has no minimum")
        best = type_(0) if order > 0 else type_(math.inf)
        for k in range(count):
            best = np.maximum(best, size_at(k)) if order > 0 else np.minimum(best, size_at(k))
        return best

    def power(size: Number) -> Number:
        if order == 0:
            return type_(size != 0)
        return size if order == 1 else size * size if order == 2 else clrt.pow(size, type_(order))

    total = line_sum(lambda k: power(size_at(k)), count, type_)
    if order == 0 or order == 1:
        return total
    return clrt.sqrt(total) if order == 2 else clrt.pow(total, 1 / type_(order))


@provides("numpy.linalg.norm")
def array_norm(x: Value, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Value:
    x = as_array(x)
    element = mean_type(x, None)
    type_ = real_type(element)
    is_of_vectors = axis is not None or x.ndim == 1
    if ord is not None and not (is_number(ord) if is_of_vectors else not is_number(ord) and ord == "fro"):
        refuse(
            "in a kernel, the order of a vector's norm is a number, and a matrix has only the Frobenius norm"
        )

    def line_norm(at: Callable[[int], Number], count: int) -> Number:
        if is_number(ord):
            return vector_norm(lambda k: abs(element(at(k))), count, ord, type_)
        return clrt.sqrt(line_sum(lambda k: squared_size(element(at(k))), count, type_))

    return reduced(x, axis, keepdims, type_, line_norm)
