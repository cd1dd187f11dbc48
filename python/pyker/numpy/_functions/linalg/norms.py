"""The norms of `linalg`, and its products."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import as_array, as_arrays, as_viewable, finished
from .. import ufuncs
from ..numeric_helpers import (
    Axes,
    cast,
    inexact_dtype,
    moved_last,
    real_dtype,
    reduced_axes,
    reduced_shape,
    squared_magnitude,
)
from ..products import cross, dot, outer, sum_of_products, trace
from ..reductions import max_, min_, sum_
from .decompositions import svdvals

# For these orders and ranks NumPy takes a dot product, which does not round the squares of float16.
_BY_DOT = (2, 1), ("fro", 2), ("f", 2)


def _vector_norm(x: ndarray, order: Any, axes: tuple[int, ...]) -> ndarray:
    if isinstance(order, str):
        raise ValueError(f"{order!r} is not a norm of vectors")
    order = 2.0 if order is None else float(order)
    if order == 2:
        return finished(ufuncs.sqrt(sum_(squared_magnitude(x), axes)))
    if order == np.inf:
        return max_(abs(x), axes, initial=0)
    if order == -np.inf:
        return min_(abs(x), axes)
    if order == 0:
        return sum_(x != 0, axes, real_dtype(x.dtype))
    if order == 1:
        return sum_(abs(x), axes)
    return sum_(abs(x) ** order, axes) ** (1 / order)


def _matrix_norm(x: ndarray, order: Any, axes: tuple[int, ...]) -> ndarray:
    if order in (None, "fro", "f"):
        return _vector_norm(x, 2, axes)
    if order in (2, -2, "nuc"):
        values = svdvals(moved_last(x, *axes))
        return max_(values, -1, initial=0) if order == 2 else (min_ if order == -2 else sum_)(values, -1)
    if order not in (1, -1, np.inf, -np.inf):
        raise ValueError(f"{order!r} is not a norm of matrices")
    sums = sum_(abs(x), axes[0] if order in (1, -1) else axes[1], keepdims=True)
    return max_(sums, axes, initial=0) if order > 0 else min_(sums, axes)


def _measured(measure: Any, x: ndarray, order: Any, axes: tuple[int, ...], keepdims: bool) -> ndarray:
    dtype = inexact_dtype(x.dtype)
    result = cast(measure(cast(x, dtype), order, axes), real_dtype(dtype))
    return finished(result.reshape(reduced_shape(x.shape, axes, keepdims)))


@implements_arithmetic("linalg.norm")
def norm(x: Any, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> ndarray:
    x = as_array(x)
    axes = reduced_axes(axis, x.ndim)
    if x.dtype == np.float16 and axis is None and (ord is None or (ord, x.ndim) in _BY_DOT):
        return _measured(lambda x, _, axes: ufuncs.sqrt(sum_of_products(x, x, axes)), x, ord, axes, keepdims)
    if len(axes) == 1 or (axis is None and ord is None):
        return _measured(_vector_norm, x, ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm is of vectors or matrices, so it takes 1 or 2 axes, not {len(axes)}")
    return _measured(_matrix_norm, x, ord, axes, keepdims)


@implements_arithmetic("linalg.vector_norm")
def vector_norm(x: Any, /, *, axis: Axes = None, keepdims: bool = False, ord: Any = 2) -> ndarray:
    x = as_array(x)
    return _measured(_vector_norm, x, ord, reduced_axes(axis, x.ndim), keepdims)


@implements_arithmetic("linalg.matrix_norm")
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> ndarray:
    return norm(x, ord, (-2, -1), keepdims)


def _chain_product(matrices: list[ndarray]) -> ndarray:
    """With the brackets that take the fewest multiplications."""

    @functools.cache
    def cost_and_split(start: int, stop: int) -> tuple[int, int]:
        if stop - start == 1:
            return 0, start
        area = matrices[start].shape[0] * matrices[stop - 1].shape[1]
        return min(
            (cost_and_split(start, k)[0] + cost_and_split(k, stop)[0] + area * matrices[k].shape[0], k)
            for k in range(start + 1, stop)
        )

    def product(start: int, stop: int) -> ndarray:
        if stop - start == 1:
            return matrices[start]
        split = cost_and_split(start, stop)[1]
        return dot(product(start, split), product(split, stop))

    return product(0, len(matrices))


@implements_arithmetic("linalg.multi_dot")
def multi_dot(arrays: Sequence[Any], *, out: Any = None) -> ndarray:
    if len(arrays) < 2:
        raise ValueError(f"multi_dot needs at least 2 arrays, not {len(arrays)}")
    if len(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    first, *middle, last = as_arrays(*arrays)
    matrices = [first[None] if first.ndim == 1 else first, *middle, last[:, None] if last.ndim == 1 else last]
    if any(a.ndim != 2 for a in matrices):
        raise LinAlgError("multi_dot needs matrices; only the first and the last may be vectors")
    return finished(_chain_product(matrices).reshape(first.shape[:-1] + last.shape[1:]), out, "no")


@implements_arithmetic("linalg.outer")
def outer_of_vectors(x1: Any, x2: Any, /) -> ndarray:
    a, b = as_arrays(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"linalg.outer needs two vectors, not shapes {a.shape} and {b.shape}")
    return outer(a, b)


@implements_arithmetic("linalg.cross")
def cross_in_space(x1: Any, x2: Any, /, *, axis: int = -1) -> ndarray:
    a, b = as_arrays(x1, x2)
    if a.shape[axis] != 3 or b.shape[axis] != 3:
        raise ValueError(
            f"linalg.cross needs vectors of 3 elements, not of {a.shape[axis]} and {b.shape[axis]}"
        )
    return cross(a, b, axis=axis)


@implements_arithmetic("linalg.trace")
def trace_of_matrices(x: Any, /, *, offset: int = 0, dtype: Any = None) -> ndarray:
    return trace(x, offset, -2, -1, dtype)


@implements_arithmetic("linalg.diagonal")
def diagonal_of_matrices(x: Any, /, *, offset: int = 0) -> ndarray:
    return as_array(x).diagonal(offset, -2, -1)


@implements_arithmetic("linalg.matrix_transpose")
def transposed_matrices(x: Any, /) -> ndarray:
    return as_viewable(x).mT
