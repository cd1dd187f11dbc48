"""Products of vectors and matrices. Those with a vector are sums, which fuse. Large others go to BLAS."""

import numpy as np

from .._intrinsics import (
    Array,
    NumberType,
    Value,
    assumed,
    einsum_labels,
    fold,
    generate,
    in_programs,
    refuse,
    store_product,
)
from ..linear_algebra import as_operand, check_inner_sizes, product_type, term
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


def length_for(label: int, operands: tuple[Array, ...], labels: Value) -> int:
    """What all the axes with that label broadcast to."""
    lengths: tuple[int, ...] = ()
    for place in tuple(range(len(operands))):
        for axis in tuple(range(len(labels[place]))):
            if labels[place][axis] == label and not assumed(operands[place].shape[axis] == 1):
                lengths = (*lengths, operands[place].shape[axis])
    for length in lengths[1:]:
        if not assumed(length == lengths[0]):
            refuse("these lengths may differ")
    return lengths[0] if len(lengths) > 0 else 1


def factor_at(a: Array, labels: tuple[int, ...], index: tuple[int, ...], type_: NumberType) -> Value:
    return type_(a[tuple(0 if assumed(a.shape[k] == 1) else index[labels[k]] for k in range(a.ndim))])


def contraction(operands: tuple[Array, ...], labels: Value, kept: int, count: int) -> Value:
    """The sum of the operands' product over the labels from `kept` on."""
    stored, dtype = operands, operands[0].dtype
    for each in stored:
        dtype = np.result_type(dtype, each.dtype)
    if dtype.kind == "b" or dtype == np.float16:
        refuse("this takes no bools, and no float16")
    type_ = dtype.type

    def term_at(index: tuple[int, ...]) -> Value:
        product = factor_at(stored[0], labels[0], index, type_)
        for place in tuple(range(1, len(stored))):
            product = product * factor_at(stored[place], labels[place], index, type_)
        return product

    shape = tuple(length_for(label, stored, labels) for label in range(count))
    terms = 1
    for length in shape[kept:]:
        terms *= length
    if len(stored) > 1 and kept > 1 and count > kept + 1 and not assumed(terms <= 256):
        refuse("the library can make a product of matrices of this")
    if kept == count:
        return generate(shape, type_, term_at)
    return fold(generate(shape, type_, term_at), tuple(range(kept, count)), False, type_, "add")


@in_programs("numpy.einsum")
def parallel_einsum(subscripts: str, *operands: Array) -> Value:
    for each in operands:
        require_array(each)
        if each.ndim == 0:
            refuse("this takes no array of rank 0")
    labels, kept, count = einsum_labels(subscripts, tuple(each.ndim for each in operands))
    if len(operands) == 1 and kept == count:
        refuse("this gives a view")
    for own in labels:
        for axis in tuple(range(len(own))):
            if own[axis] in own[:axis]:
                refuse("a diagonal does not broadcast")
    return contraction(operands, labels, kept, count)


def product_of_stacks(a: Array, b: Array) -> Array:
    """The library is quicker for all but small matrices."""
    if a.ndim < 2 or not assumed(a.shape[-1] <= 16):
        refuse("this takes small matrices")
    check_inner_sizes(a.shape[-1], b.shape[-2])
    row = max(a.ndim, b.ndim) - 2
    left = (*range(row + 2 - a.ndim, row + 1), row + 2)
    right = (*range(row + 2 - b.ndim, row), row + 2, row + 1)
    return contraction((a, b), (left, right), row + 2, row + 3)


def product_of_matrices(a: Array, b: Array) -> Array:
    product = np.empty((a.shape[0], b.shape[1]), product_type(a, b))
    store_product(product, a, b)
    return product


@in_programs("numpy.matmul")
def parallel_matmul(a: Value, b: Value) -> Value:
    require_array(a)
    require_array(b)
    if a.ndim == 0 or b.ndim == 0:
        refuse("this takes no array of rank 0")
    if b.ndim > 2:
        return product_of_stacks(a, b)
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
    if is_number(a) or is_number(b):
        return as_operand(a) * as_operand(b)
    require_array(a)
    require_array(b)
    if a.ndim == 0 or b.ndim <= 2:
        return parallel_matmul(a, b)
    check_inner_sizes(a.shape[-1], b.shape[-2])
    kept = a.ndim + b.ndim - 2
    labels = (*range(a.ndim - 1), kept), (*range(a.ndim - 1, kept - 1), kept, kept - 1)
    return contraction((a, b), labels, kept, kept + 1)


@in_programs("numpy.inner")
def parallel_inner(a: Array, b: Array) -> Value:
    require_array(b)
    if b.ndim > 2:
        refuse("this takes a vector or a matrix on the right")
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
