"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._algorithms.linalg import matmul as matmul_algorithm
from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements_arithmetic
from .._machinery.primitives import (
    NotOnDevice,
    as_array,
    as_arrays,
    device_dtype,
    finished,
    materialised,
    result_dtype,
)
from .._machinery.views import broadcast_to
from . import ufuncs
from .joining import stack
from .numeric_helpers import cast, conjugated, length_of, moved_last, widened

# A result of no more elements than this would leave most of a tile of the matrix algorithm idle.
_SMALL_MATRIX = 64


def summed(a: ndarray, axes: tuple[int, ...]) -> ndarray:
    """The sum in the array's own type: small integers wrap, and booleans are or-ed."""
    ufunc = ufuncs.logical_or if a.dtype.kind == "b" else ufuncs.add
    return ufunc.reduce(a, axis=axes, dtype=a.dtype)


def sum_of_products(a: ndarray, b: ndarray, axes: tuple[int, ...]) -> ndarray:
    """One kernel. The operands have one dtype, and broadcast."""
    dtype = widened(a.dtype)
    return cast(summed(cast(a, dtype) * cast(b, dtype), axes), a.dtype)


def _is_better_fused(a: ndarray, b: ndarray) -> bool:
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    if a.size == 0 or b.size == 0:
        return True
    if not a.device._runs_compiled_code:  # Nothing fuses there, so every product would be stored.
        return False
    if depth > 1 and matmul_algorithm.goes_to_numpy(a, b):
        return False
    return 1 in (rows, depth, columns) or rows * columns <= _SMALL_MATRIX


def matrix_products(a: ndarray, b: ndarray) -> ndarray:
    """`a @ b` for stacks of matrices that have one dtype and are known to fit."""
    if _is_better_fused(a, b):
        return sum_of_products(a[..., None], b[..., None, :, :], (-2,))
    a, b = materialised(a, b)
    if a.ndim == b.ndim == 2:
        return matmul_algorithm.matmul(a[None], b[None]).reshape(a.shape[0], b.shape[1])
    stack_shape = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    flat = [
        broadcast_to(x, stack_shape + x.shape[-2:]).reshape(math.prod(stack_shape), *x.shape[-2:])
        for x in (a, b)
    ]
    return matmul_algorithm.matmul(*materialised(*flat)).reshape(*stack_shape, a.shape[-2], b.shape[-1])


def _of_one_dtype(x1: Any, x2: Any, dtype: Any = None) -> list[ndarray]:
    operands = as_arrays(x1, x2)
    if dtype is None and operands[0].dtype == operands[1].dtype and operands[0].dtype.kind in "fc":
        return list(operands)
    if dtype is None:
        dtype = result_dtype(*operands)
    return [x.astype(device_dtype(dtype), casting="same_kind", copy=False) for x in operands]


def _check_ranks(name: str, a: ndarray, b: ndarray, least_of_a: int, least_of_b: int) -> None:
    for which, x, least in (("first", a, least_of_a), ("second", b, least_of_b)):
        if x.ndim < least:
            raise ValueError(
                f"{name}: the {which} operand has {x.ndim} dimensions, but needs {least} or more"
            )


def stack_shape_of(name: str, a: ndarray, b: ndarray, *leading: tuple[int, ...]) -> tuple[int, ...]:
    """What the `leading` axes of two stacks broadcast to. The error names `a` and `b`, as they were given."""
    try:
        return np.broadcast_shapes(*leading)
    except ValueError:
        raise ValueError(
            f"{name}: the leading axes of shapes {a.shape} and {b.shape} do not broadcast"
        ) from None


def _checked_products(name: str, a: ndarray, b: ndarray, a_is_vector: bool, b_is_vector: bool) -> ndarray:
    left, right = a[..., None, :] if a_is_vector else a, b[..., None] if b_is_vector else b
    if left.shape[-1] != right.shape[-2]:
        raise ValueError(
            f"{name}: shapes {a.shape} and {b.shape} do not fit: "
            f"it would pair {left.shape[-1]} elements with {right.shape[-2]}"
        )
    if a.ndim == b.ndim == 2 and not (a_is_vector or b_is_vector):
        return matrix_products(a, b)
    shape = stack_shape_of(name, a, b, left.shape[:-2], right.shape[:-2])
    rows, columns = () if a_is_vector else a.shape[-2:-1], () if b_is_vector else b.shape[-1:]
    return matrix_products(left, right).reshape(shape + rows + columns)


@implements_arithmetic("matmul", "linalg.matmul")
def matmul(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> ndarray:
    a, b = _of_one_dtype(x1, x2, dtype)
    _check_ranks("matmul", a, b, 1, 1)
    return finished(_checked_products("matmul", a, b, a.ndim == 1, b.ndim == 1), out)


@implements_arithmetic("matvec")
def matvec(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> ndarray:
    a, b = _of_one_dtype(x1, x2, dtype)
    _check_ranks("matvec", a, b, 2, 1)
    return finished(_checked_products("matvec", a, b, False, True), out)


@implements_arithmetic("vecmat")
def vecmat(x1: Any, x2: Any, /, out: Any = None, *, dtype: Any = None) -> ndarray:
    a, b = _of_one_dtype(x1, x2, dtype)
    _check_ranks("vecmat", a, b, 1, 2)
    return finished(_checked_products("vecmat", conjugated(a), b, True, False), out)


@implements_arithmetic("vecdot", "linalg.vecdot")
def vecdot(x1: Any, x2: Any, /, out: Any = None, *, axis: int = -1, dtype: Any = None) -> ndarray:
    a, b = _of_one_dtype(x1, x2, dtype)
    _check_ranks("vecdot", a, b, 1, 1)
    a, b = (moved_last(x, normalize_axis_index(axis, x.ndim)) for x in (a, b))
    return finished(_checked_products("vecdot", conjugated(a), b, True, True), out)


def _contracted(name: str, a: ndarray, b: ndarray, axes_of_a: list[int], axes_of_b: list[int]) -> ndarray:
    """The other axes of `a`, then those of `b`."""
    lengths_of_a, lengths_of_b = [a.shape[k] for k in axes_of_a], [b.shape[k] for k in axes_of_b]
    if lengths_of_a != lengths_of_b:
        raise ValueError(
            f"{name}: shapes {a.shape} and {b.shape} do not fit: "
            f"it would pair axes of lengths {lengths_of_a} with {lengths_of_b}"
        )
    depth = length_of(a, axes_of_a)
    a, b = moved_last(a, *axes_of_a), moved_last(b, *axes_of_b)
    rows, columns = a.shape[: a.ndim - len(axes_of_a)], b.shape[: b.ndim - len(axes_of_b)]
    product = matrix_products(a.reshape(math.prod(rows), depth), b.reshape(math.prod(columns), depth).T)
    return product.reshape(rows + columns)


@implements_arithmetic("dot")
def dot(a: Any, b: Any, out: Any = None) -> ndarray:
    a, b = _of_one_dtype(a, b)
    result = _contracted("dot", a, b, [a.ndim - 1], [max(b.ndim - 2, 0)]) if a.ndim and b.ndim else a * b
    if hasattr(out, "dtype") and (out.dtype != result.dtype or not out.flags.c_contiguous):
        raise ValueError(f"dot: `out` must be a C-contiguous array of {result.dtype}")
    return finished(result, out)


@implements_arithmetic("inner")
def inner(a: Any, b: Any, /) -> ndarray:
    a, b = _of_one_dtype(a, b)
    return finished(_contracted("inner", a, b, [a.ndim - 1], [b.ndim - 1]) if a.ndim and b.ndim else a * b)


@implements_arithmetic("vdot")
def vdot(a: Any, b: Any, /) -> ndarray:
    a, b = _of_one_dtype(a, b)
    if a.size != b.size:
        raise ValueError(f"vdot: one operand has {a.size} elements and the other {b.size}")
    if a.ndim == b.ndim == 1 and a.dtype.kind == "f":
        return dot(a, b)
    return finished(sum_of_products(conjugated(a), b.reshape(a.shape), tuple(range(a.ndim))))


def _listed_axes(axes: Any, ndim: int) -> list[int]:
    listed = [normalize_axis_index(k, ndim) for k in (axes if np.iterable(axes) else [axes])]
    if len(set(listed)) != len(listed):
        raise ValueError(f"tensordot: an axis is repeated in {axes}")
    return listed


@implements_arithmetic("tensordot", "linalg.tensordot")
def tensordot(a: Any, b: Any, axes: Any = 2) -> ndarray:
    a, b = _of_one_dtype(a, b)
    if not np.iterable(axes):
        axes = range(-operator.index(axes), 0), range(axes)
    of_a, of_b = axes
    return _contracted("tensordot", a, b, _listed_axes(of_a, a.ndim), _listed_axes(of_b, b.ndim))


@implements_arithmetic("outer")
def outer(a: Any, b: Any, out: Any = None) -> ndarray:
    a, b = as_arrays(a, b)
    return finished(a.reshape(a.size, 1) * b.reshape(b.size), out)


@implements_arithmetic("kron")
def kron(a: Any, b: Any) -> ndarray:
    a, b = as_arrays(a, b)
    ndim = max(a.ndim, b.ndim)
    blocks, within = ((1,) * (ndim - x.ndim) + x.shape for x in (a, b))
    product = a.reshape([n for length in blocks for n in (length, 1)]) * b.reshape(
        [n for length in within for n in (1, length)]
    )
    return finished(product.reshape([m * n for m, n in zip(blocks, within, strict=True)]))


@implements_arithmetic("cross")
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> ndarray:
    a, b = _of_one_dtype(a, b)
    _check_ranks("cross", a, b, 1, 1)
    if axis is not None:
        axisa = axisb = axisc = axis
    a = moved_last(a, normalize_axis_index(axisa, a.ndim, "axisa"))
    b = moved_last(b, normalize_axis_index(axisb, b.ndim, "axisb"))
    lengths = {a.shape[-1], b.shape[-1]}
    if not lengths <= {2, 3}:
        raise ValueError(f"cross needs vectors of 3 elements, not of {a.shape[-1]} and {b.shape[-1]}")
    if 2 in lengths:
        raise NotOnDevice("NumPy has deprecated vectors of 2 elements")
    return stack([a[..., j] * b[..., k] - a[..., k] * b[..., j] for j, k in ((1, 2), (2, 0), (0, 1))], axisc)


@implements_arithmetic("trace")
def trace(
    a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None, out: Any = None
) -> ndarray:
    diagonal = as_array(a).diagonal(offset, axis1, axis2)
    return ufuncs.add.reduce(diagonal, axis=-1, dtype=dtype, out=out)
