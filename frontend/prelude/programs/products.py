"""Products of vectors and matrices. Those with a vector are sums, which fuse. Large others go to BLAS."""

import numpy as np

from .._intrinsics import Array, Value, assumed, fold, generate, in_programs, refuse, store_product
from ..linear_algebra import check_inner_sizes, product_type, term
from ..number_types import is_number, widened
from .reductions import folded_count, in_type, require_array


def product_by_sums(a: Array, b: Array) -> Value:
    type_ = product_type(a, b)
    wide = type(widened(type_(0)))
    shape = (*a.shape[:-1], *b.shape[1:], b.shape[0])

    def term_at(index: tuple[int, ...]) -> Value:
        row, column, k = index[: a.ndim - 1], index[a.ndim - 1 : -1], index[-1]
        return term(a[(*row, k)], b[(k, *column)], type_)

    return in_type(fold(generate(shape, wide, term_at), (len(shape) - 1,), False, wide, "add"), type_)


def product_of_matrices(a: Array, b: Array) -> Array:
    product = np.empty((a.shape[0], b.shape[1]), product_type(a, b))
    store_product(product, a, b)
    return product


@in_programs("numpy.matmul")
def parallel_matmul(a: Value, b: Value) -> Value:
    require_array(a)
    require_array(b)
    if a.ndim == 0 or not 1 <= b.ndim <= 2:
        refuse("this takes a vector or a matrix on the right")
    # An expression that has a name is computed once, unless the passes see that once is all it takes.
    left, right = a, b
    check_inner_sizes(a.shape[-1], b.shape[0])
    if a.ndim == 1 or b.ndim == 1 or assumed(a.size * b.shape[-1] <= 4096):
        return product_by_sums(left, right)
    if a.ndim == 2:
        return product_of_matrices(left, right)
    rows = left.reshape((folded_count(a, tuple(range(a.ndim - 1))), a.shape[-1]))
    return product_of_matrices(rows, right).reshape((*a.shape[:-1], b.shape[1]))


@in_programs("numpy.dot", "ndarray.dot")
def parallel_dot(a: Value, b: Value) -> Value:
    return np.multiply(a, b) if is_number(a) or is_number(b) else parallel_matmul(a, b)


@in_programs("numpy.inner")
def parallel_inner(a: Array, b: Array) -> Value:
    require_array(b)
    return parallel_matmul(a, b.T)


@in_programs("numpy.vdot")
def parallel_vdot(a: Array, b: Array) -> Value:
    require_array(a)
    require_array(b)
    left = a if a.ndim == 1 else a.ravel()
    return parallel_matmul(left.conj(), b if b.ndim == 1 else b.ravel())


@in_programs("numpy.add.outer", function=np.add)
@in_programs("numpy.subtract.outer", function=np.subtract)
@in_programs("numpy.multiply.outer", function=np.multiply)
@in_programs("numpy.minimum.outer", function=np.minimum)
@in_programs("numpy.maximum.outer", function=np.maximum)
def outer_of(a: Array, b: Array, /, *, function: Value) -> Array:
    require_array(a)
    require_array(b)
    # With these copies, a result that replaces the array which they came from needs no copy of its own.
    left, right = a.copy(), b.copy()
    return function(left[(..., *(None,) * b.ndim)], right)


@in_programs("numpy.outer")
def parallel_outer(a: Array, b: Array) -> Array:
    require_array(a)
    require_array(b)
    return outer_of(a if a.ndim == 1 else a.ravel(), b if b.ndim == 1 else b.ravel(), function=np.multiply)


@in_programs("numpy.trace", "ndarray.trace")
def parallel_trace(a: Array) -> Value:
    require_array(a)
    if a.ndim != 2:
        refuse("this takes a matrix")
    return np.sum(generate((min(a.shape),), a.dtype, lambda index: a[index[0], index[0]]))
