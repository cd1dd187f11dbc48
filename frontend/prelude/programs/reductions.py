"""Reductions along any axes."""

import numpy as np

from .._intrinsics import Array, Number, NumberType, Value, fold, in_programs, known, refuse
from ..axes import checked_axis
from ..number_types import is_complex, widened
from ..sums import mean_type, real_type, sum_type


def require_array(a: Value) -> None:
    if not isinstance(a, np.ndarray):
        refuse("this takes an array")


def constant_axis(a: Array, axis: Value) -> int:
    return checked_axis(a, known(axis))


def folded_axes(a: Array, axis: Value) -> tuple[int, ...]:
    require_array(a)
    if axis is None:
        return tuple(range(a.ndim))
    if type(axis) is not tuple:
        return (constant_axis(a, axis),)
    axes = tuple(constant_axis(a, each) for each in axis)
    for first in tuple(range(len(axes))):
        if axes[first] in axes[:first]:
            refuse("an axis is given twice")
    return axes


def folded_count(a: Array, axes: tuple[int, ...]) -> int:
    count = 1
    for axis in axes:
        count *= a.shape[axis]
    return count


def total_of(a: Array, axes: tuple[int, ...], keepdims: Value, type_: NumberType) -> Value:
    """A float16 total is rounded only at its end."""
    return fold(a.astype(type_), axes, bool(known(keepdims)), type(widened(type_(0))), "add")


def in_type(x: Value, type_: NumberType) -> Value:
    return x if x.dtype == type_ else x.astype(type_)


@in_programs("numpy.sum", "ndarray.sum")
def parallel_sum(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    axes = folded_axes(a, axis)
    type_ = sum_type(a, dtype)
    return in_type(total_of(a, axes, keepdims, type_), type_)


def inexact_mean_type(a: Array, dtype: Value) -> NumberType:
    type_ = mean_type(a, dtype)
    if not isinstance(type_(0), np.inexact):
        refuse("this takes the dtype of a float")
    return type_


@in_programs("numpy.mean", "ndarray.mean")
def parallel_mean(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    axes = folded_axes(a, axis)
    type_ = inexact_mean_type(a, dtype)
    return in_type(total_of(a, axes, keepdims, type_) / folded_count(a, axes), type_)


def squared_sizes(a: Array) -> Array:
    return a.real * a.real + a.imag * a.imag if a.dtype.kind == "c" else a * a


@in_programs("numpy.var", "ndarray.var")
def parallel_var(
    a: Value, axis: Value = None, dtype: None = None, *, ddof: Number = 0, keepdims: bool = False
) -> Value:
    axes = folded_axes(a, axis)
    if dtype is not None or a.dtype == np.float16:
        refuse("this takes no dtype, and no float16")
    stored, type_ = a, mean_type(a, None)
    count = folded_count(a, axes)
    mean = total_of(stored, axes, axis is not None, type_) / count
    squares = total_of(squared_sizes(stored - mean), axes, keepdims, real_type(type_))
    return in_type(squares / max(count - ddof, 0), real_type(type_))


@in_programs("numpy.std", "ndarray.std")
def parallel_std(
    a: Value, axis: Value = None, dtype: None = None, *, ddof: Number = 0, keepdims: bool = False
) -> Value:
    return np.sqrt(parallel_var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


def parallel_extreme(a: Value, axis: Value, keepdims: bool, operation: str) -> Value:
    axes = folded_axes(a, axis)
    if a.dtype.kind == "c":
        refuse("this takes real numbers")
    if folded_count(a, axes) == 0:
        raise ValueError("an empty array has no minimum or maximum")
    type_ = a.dtype.type
    return in_type(fold(a, axes, bool(known(keepdims)), type(widened(type_(0))), operation), type_)


@in_programs("numpy.min", "ndarray.min")
def parallel_min(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return parallel_extreme(a, axis, keepdims, "minimum")


@in_programs("numpy.max", "ndarray.max")
def parallel_max(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return parallel_extreme(a, axis, keepdims, "maximum")


@in_programs("numpy.any", "ndarray.any")
def parallel_any(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return fold(a, folded_axes(a, axis), bool(known(keepdims)), np.bool_, "or_")


@in_programs("numpy.all", "ndarray.all")
def parallel_all(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    return fold(a, folded_axes(a, axis), bool(known(keepdims)), np.bool_, "and_")


@in_programs("numpy.count_nonzero")
def parallel_count_nonzero(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    axes = folded_axes(a, axis)
    return total_of(a.astype(np.bool_), axes, keepdims, np.int64)


@in_programs("numpy.linalg.norm")
def parallel_norm(x: Value, ord: Value = None, axis: Value = None, keepdims: bool = False) -> Value:
    axes = folded_axes(x, axis)
    if ord is not None and (len(axes) != 1 or isinstance(ord, str) or known(ord) != 2):
        refuse("this takes only the usual norm")
    if axis is not None and len(axes) > 2:
        refuse("a norm is along one axis, or two")
    type_ = mean_type(x, None)
    real = real_type(type_) if is_complex(type_(0)) else type_
    return np.sqrt(in_type(total_of(squared_sizes(x.astype(type_)), axes, keepdims, real), real))
