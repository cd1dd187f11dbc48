"""The part of `linalg` that stands on the LU and Cholesky factorisations."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.linalg import LinAlgError

from pyker._algorithms.linalg import cholesky as cholesky_algorithm
from pyker._algorithms.linalg import lu
from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import as_array, as_arrays, as_viewable, finished, materialised, positions
from ..._machinery.views import broadcast_to
from ..numeric_helpers import cast, moved_last, real_dtype
from ..products import matmul, stack_shape_of
from .stacks import check_square, factor_dtype, stacked

# NumPy gives this class no public name.
_SlogdetResult: Any = type(np.linalg.slogdet(np.ones((0, 0))))


def _doubled(a: ndarray, dtype: np.dtype[Any]) -> ndarray:
    """As NumPy does, pyker factors in double precision, and rounds the result to `dtype`."""
    return cast(a, np.promote_types(dtype, np.float64))


def _square_stack(name: str, a: ndarray) -> tuple[ndarray, np.dtype[Any]]:
    """The matrices to factor, and the type of the result."""
    check_square(name, a)
    dtype = factor_dtype(name, a)
    return materialised(stacked(_doubled(a, dtype)))[0], dtype


def _identities(a: ndarray, dtype: np.dtype[Any]) -> ndarray:
    """One matrix, stretched to the shape of `a`."""
    return broadcast_to((positions(a.shape[-2:], (1, -1), 0, a._devices) == 0).astype(dtype), a.shape)


def _solve_stacks(a: ndarray, b: ndarray, stack_shape: tuple[int, ...]) -> ndarray:
    (n, columns), count = b.shape[-2:], math.prod(stack_shape)
    if count > 1 and a.size == n * n:
        # The one matrix is factored once, for all the right-hand sides.
        beside = stacked(b).transpose(1, 0, 2).reshape(1, n, count * columns)
        return (
            lu.solve(*materialised(stacked(a), beside)).reshape(n, count, columns).transpose(1, 0, 2).copy()
        )
    return lu.solve(*materialised(*(stacked(broadcast_to(x, stack_shape + x.shape[-2:])) for x in (a, b))))


@implements_arithmetic("linalg.solve")
def solve(a: Any, b: Any) -> ndarray:
    a, b = as_arrays(a, b)
    check_square("solve", a)
    dtype = factor_dtype("solve", a, b)
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != a.shape[-1]:
        raise ValueError(
            f"solve: shapes {a.shape} and {b.shape} do not fit: "
            f"b must be one vector of {a.shape[-1]} elements, or matrices with as many rows"
        )
    stack_shape = stack_shape_of("solve", a, b, a.shape[:-2], columns.shape[:-2])
    x = _solve_stacks(_doubled(a, dtype), _doubled(columns, dtype), stack_shape)
    return cast(x, dtype).reshape(stack_shape + b.shape[-2:])


@implements_arithmetic("linalg.inv")
def inv(a: Any) -> ndarray:
    a = as_array(a)
    stack, dtype = _square_stack("inv", a)
    return cast(lu.solve(*materialised(stack, _identities(stack, stack.dtype))), dtype).reshape(a.shape)


@implements_arithmetic("linalg.det")
def det(a: Any) -> ndarray:
    a = as_array(a)
    stack, dtype = _square_stack("det", a)
    return finished(cast(lu.det(stack), dtype).reshape(a.shape[:-2]))


@implements_arithmetic("linalg.slogdet")
def slogdet(a: Any) -> Any:
    a = as_array(a)
    stack, dtype = _square_stack("slogdet", a)
    signs, logarithms = lu.slogdet(stack)
    parts = cast(signs, dtype), cast(logarithms, real_dtype(dtype))
    return _SlogdetResult(*(finished(x.reshape(a.shape[:-2])) for x in parts))


@implements_arithmetic("linalg.cholesky")
def cholesky(a: Any, /, *, upper: bool = False) -> ndarray:
    a = as_array(a)
    stack, dtype = _square_stack("cholesky", a)
    factors = cholesky_algorithm.cholesky(stack.mT).mT.copy() if upper else cholesky_algorithm.cholesky(stack)
    return cast(factors, dtype).reshape(a.shape)


@implements_arithmetic("linalg.tensorsolve")
def tensorsolve(a: Any, b: Any, axes: Sequence[int] | None = None) -> ndarray:
    a, b = as_arrays(a, b)
    if axes is not None:
        axes = [normalize_axis_index(axis, a.ndim) for axis in axes]
        # Of an axis that is repeated, the last place counts.
        a = moved_last(a, *reversed(dict.fromkeys(reversed(axes))))
    shape = a.shape[b.ndim - a.ndim :]
    n = math.prod(shape)
    if a.size != n * n:
        raise LinAlgError(f"tensorsolve: shapes {a.shape} and {b.shape} do not make a square system")
    return solve(a.reshape(n, n), b.reshape(b.size)).reshape(shape)


@implements_arithmetic("linalg.tensorinv")
def tensorinv(a: Any, ind: int = 2) -> ndarray:
    a = as_array(a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    return inv(a.reshape(math.prod(a.shape[ind:]), -1)).reshape(a.shape[ind:] + a.shape[:ind])


@implements_arithmetic("linalg.matrix_power")
def matrix_power(a: Any, n: int) -> ndarray:
    matrix = as_viewable(a) if n == 1 else as_array(a)
    check_square("matrix_power", matrix)
    n = operator.index(n)
    if n == 0:
        return _identities(matrix, matrix.dtype).copy()
    result = matrix = inv(matrix) if n < 0 else matrix
    for bit in f"{abs(n):b}"[1:]:
        result = matmul(result, result)
        if bit == "1":
            result = matmul(result, matrix)
    return result
