"""Means, variances and covariances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._base.errors import warn_at_caller
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import NotOnDevice, as_array, as_arrays, device_dtype, finished, result_dtype
from ..._machinery.views import broadcast_to
from .. import ufuncs
from ..creation import empty, full
from ..elementwise import clip
from ..joining import concatenate
from ..numeric_helpers import (
    ABSENT,
    Axes,
    cast,
    complex_from,
    conjugated,
    inexact_dtype,
    is_inexact,
    length_of,
    real_dtype,
    reduced_axes,
    squared_magnitude,
    widened,
)
from ..products import matmul
from ..reductions import any_, sum_


def _warn(message: str) -> None:
    warn_at_caller(message, RuntimeWarning)


def _count(a: ndarray, axes: tuple[int, ...], keepdims: bool, where: Any) -> Any:
    """How many elements each result has: an int, unless there is a mask."""
    if where is True:
        return length_of(a, axes)
    return sum_(broadcast_to(as_array(where, a), a.shape), axes, np.int64, keepdims=keepdims)


def _divided(total: ndarray, count: Any) -> ndarray:
    """The quotient, in the type of `total`."""
    dtype = widened(inexact_dtype(total.dtype))
    if isinstance(count, ndarray):
        count = cast(count, real_dtype(dtype))
    return cast(cast(total, dtype) / count, total.dtype)


def _dtype_to_add_in(a: ndarray, out: Any) -> np.dtype[Any]:
    dtype = inexact_dtype(a.dtype)
    return np.promote_types(dtype, out.dtype) if hasattr(out, "dtype") and is_inexact(out.dtype) else dtype


@implements_arithmetic("mean")
def mean(
    a: Any,
    axis: Axes = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ndarray:
    a = as_array(a)
    axes = reduced_axes(axis, a.ndim)
    if where is True and length_of(a, axes) == 0:
        _warn("Mean of empty slice")
    wanted = _dtype_to_add_in(a, out) if dtype is None else device_dtype(dtype)
    total = sum_(a, axes, widened(wanted), keepdims=keepdims, where=where)
    return finished(cast(_divided(total, _count(a, axes, keepdims, where)), wanted), out, "unsafe")


def variance(
    a: ndarray,
    axis: Axes,
    dtype: Any,
    out: Any,
    ddof: Any,
    keepdims: bool,
    where: Any,
    centre: Any,
    *,
    too_few_is_nan: bool = False,
) -> ndarray:
    if dtype is not None and not is_inexact(dtype):
        raise NotOnDevice("a variance is computed in floating point")
    axes, ddof = reduced_axes(axis, a.ndim), float(ddof)
    if centre is ABSENT or centre is None:
        wanted = inexact_dtype(a.dtype) if dtype is None else device_dtype(dtype)
        total = sum_(a, axes, wanted, keepdims=True, where=where)
        centre = cast(_divided(total, _count(a, axes, True, where)), wanted)
    squares = squared_magnitude(a - centre)
    wanted = inexact_dtype(squares.dtype) if dtype is None else device_dtype(dtype)
    total = sum_(squares, axes, wanted, keepdims=keepdims, where=where)

    count = _count(a, axes, keepdims, where)
    freedom: Any
    least = np.nan if too_few_is_nan else 0.0
    if isinstance(count, ndarray):
        freedom = ufuncs.choose_between(count > ddof, count - ddof, least)
    elif count > ddof:
        freedom = count - ddof
    else:
        _warn(f"Degrees of freedom <= 0: there are {count} values, and ddof is {ddof:g}")
        freedom = least
    return cast(_divided(total, freedom), wanted)


def spread_by(find_variance: Callable[..., ndarray], takes_root: bool) -> Callable[..., ndarray]:
    """A function with the parameters of `var` and `std`."""

    def spread(
        a: Any,
        axis: Axes = None,
        dtype: Any = None,
        out: Any = None,
        ddof: Any = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        mean: Any = ABSENT,
        correction: Any = ABSENT,
    ) -> ndarray:
        if correction is not ABSENT and ddof != 0:
            raise ValueError("`ddof` and `correction` are two names for one thing: give only one")
        ddof = ddof if correction is ABSENT else correction
        result = find_variance(as_array(a), axis, dtype, out, ddof, keepdims, where, mean)
        return finished(ufuncs.sqrt(result), out) if takes_root else finished(result, out, "unsafe")

    return spread


implements_arithmetic("var")(spread_by(variance, takes_root=False))
implements_arithmetic("std")(spread_by(variance, takes_root=True))


def _spread_over(weights: ndarray, a: ndarray, axes: tuple[int, ...]) -> ndarray:
    """Weights that have only the reduced axes of `a`, with its other axes added."""
    expected = tuple(a.shape[k] for k in axes)
    if weights.shape != expected:
        raise ValueError(
            f"the weights have shape {weights.shape}, but those axes of the array have {expected}"
        )
    in_order = weights.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    return in_order.reshape([length if k in axes else 1 for k, length in enumerate(a.shape)])


@implements_arithmetic("average")
def average(
    a: Any, axis: Axes = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    if weights is None:
        a = as_array(a)
        result = mean(a, axis, keepdims=keepdims)
        total = full((), length_of(a, reduced_axes(axis, a.ndim)), result.dtype, device=result._devices)
    else:
        a, weights = as_arrays(a, weights)
        axes = reduced_axes(axis, a.ndim)
        if weights.shape != a.shape:
            if axis is None:
                raise TypeError(
                    f"weights of shape {weights.shape} for an array of shape {a.shape} need an axis"
                )
            weights = _spread_over(weights, a, axes)
        dtype = result_dtype(inexact_dtype(a.dtype), weights.dtype)
        weights = cast(weights, dtype)
        total = sum_(weights, axes, keepdims=keepdims)
        if any_(total == 0):
            raise ZeroDivisionError("the weights add up to zero, so there is no average")
        result = finished(sum_(cast(a, dtype) * weights, axes, keepdims=keepdims) / total)
    return (result, finished(broadcast_to(total, result.shape).copy())) if returned else result


def _variables(name: str, a: ndarray, rowvar: bool, dtype: np.dtype[Any]) -> ndarray:
    """A row for each variable."""
    if a.ndim > 2:
        raise ValueError(f"{name} must have at most 2 dimensions, not {a.ndim}")
    if a.ndim < 2:
        return cast(a.reshape(1, a.size), dtype)
    if not rowvar and a.shape[0] == 1:
        raise NotOnDevice("versions of NumPy differ on a single row with rowvar=False")
    return cast(a if rowvar else a.T, dtype)


def _observation_weights(name: str, given: Any, data: ndarray) -> ndarray:
    weights = cast(as_array(given, data), np.float64)
    if name == "fweights" and any_(weights != ufuncs.rint(weights)):
        raise TypeError("fweights are counts, so they must be whole numbers")
    if weights.shape != data.shape[1:]:
        raise RuntimeError(
            f"{name} must have shape {data.shape[1:]}, one for each observation, not {weights.shape}"
        )
    if any_(weights < 0):
        raise ValueError(f"{name} must not be below zero")
    return weights


@implements_arithmetic("cov")
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> ndarray:
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, not {ddof}")
    ddof = int(ddof)
    given = as_arrays(m) if y is None else as_arrays(m, y)
    dtype = result_dtype(*given, np.float64) if dtype is None else device_dtype(dtype)
    if not is_inexact(dtype):
        raise NotOnDevice("a covariance is computed in floating point")
    parts = [_variables(name, a, rowvar, dtype) for name, a in zip("my", given, strict=False)]
    if parts[0].shape[0] == 0:
        return empty((0, 0), np.float64, device=parts[0]._devices)
    data = parts[0] if y is None else concatenate(parts)

    if fweights is None and aweights is None:
        if data.shape[1] <= ddof:
            _warn(f"Degrees of freedom <= 0: there are {data.shape[1]} observations, and ddof is {ddof}")
        weighted = deviations = data - mean(data, 1, keepdims=True)
        freedom = max(data.shape[1] - ddof, 0)
    else:
        counts = 1 if fweights is None else _observation_weights("fweights", fweights, data)
        trust = 1 if aweights is None else _observation_weights("aweights", aweights, data)
        weights = counts * trust
        deviations = cast(data - average(data, 1, weights, keepdims=True), dtype)
        weighted = deviations * weights
        total = sum_(weights)
        freedom = ufuncs.maximum(total - ddof * sum_(weights * trust) / total, 0)
    result = _divided(matmul(deviations, conjugated(weighted).T), freedom)
    return result.reshape(()) if result.size == 1 else result


@implements_arithmetic("corrcoef")
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> ndarray:
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    spread = ufuncs.sqrt(covariance.diagonal().real)
    result = covariance / spread[:, None] / spread
    # Rounding can leave a value just beyond 1.
    if result.dtype.kind == "c":
        return complex_from(clip(result.real, -1, 1), clip(result.imag, -1, 1))
    return clip(result, -1, 1)
