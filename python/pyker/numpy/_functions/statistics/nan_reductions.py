"""Reductions that pass over NaN."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.primitives import as_array, as_mask
from .. import ufuncs
from ..numeric_helpers import Axes, cast, is_inexact, real_dtype
from ..reductions import all_, any_, argmax, argmin, cumprod, cumsum, extreme_by, total_by
from .moments import mean, spread_by, variance


def _replacing_nan(a: Any, value: float) -> ndarray:
    array = as_array(a)
    return ufuncs.choose_between(ufuncs.isnan(array), value, array) if is_inexact(array.dtype) else array


def _mask_of_numbers(a: ndarray, where: Any, dtype: Any, out: Any) -> Any:
    """`where`, less the places of NaN."""
    if not is_inexact(a.dtype):
        return where
    for wanted in (dtype, getattr(out, "dtype", None)):
        if wanted is not None and not is_inexact(wanted):
            raise TypeError(f"the result for {a.dtype} may be NaN, which {np.dtype(wanted)} cannot hold")
    numbers = ~ufuncs.isnan(a)
    return numbers if where is True else numbers & as_mask(where, a)


implements_arithmetic("nansum")(total_by(ufuncs.add, lambda a: _replacing_nan(a, 0)))
implements_arithmetic("nanprod")(total_by(ufuncs.multiply, lambda a: _replacing_nan(a, 1)))
implements_arithmetic("nanmin")(extreme_by(ufuncs.fmin))
implements_arithmetic("nanmax")(extreme_by(ufuncs.fmax))


@implements_arithmetic("nancumsum")
def nancumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return cumsum(_replacing_nan(a, 0), axis, dtype, out)


@implements_arithmetic("nancumprod")
def nancumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return cumprod(_replacing_nan(a, 1), axis, dtype, out)


def _with_a_number_in_each_slice(name: str, a: Any, axis: int | None) -> ndarray:
    array = as_array(a)
    if is_inexact(array.dtype) and array.size and any_(all_(ufuncs.isnan(array), axis)):
        raise ValueError(f"{name} has nothing to choose from in a slice that is all NaN")
    return array


@implements_arithmetic("nanargmin")
def nanargmin(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    a = _with_a_number_in_each_slice("nanargmin", a, axis)
    return argmin(_replacing_nan(a, np.inf), axis, out, keepdims=keepdims)


@implements_arithmetic("nanargmax")
def nanargmax(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    a = _with_a_number_in_each_slice("nanargmax", a, axis)
    return argmax(_replacing_nan(a, -np.inf), axis, out, keepdims=keepdims)


@implements_arithmetic("nanmean")
def nanmean(
    a: Any,
    axis: Axes = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> ndarray:
    a = as_array(a)
    return mean(a, axis, dtype, out, keepdims, where=_mask_of_numbers(a, where, dtype, out))


def _nan_variance(
    a: ndarray, axis: Axes, dtype: Any, out: Any, ddof: Any, keepdims: bool, where: Any, centre: Any
) -> ndarray:
    where = _mask_of_numbers(a, where, dtype, out)
    may_hold_nan = is_inexact(a.dtype)
    result = variance(a, axis, dtype, out, ddof, keepdims, where, centre, too_few_is_nan=may_hold_nan)
    # Here a wider `mean=` does not widen the result.
    return cast(result, real_dtype(a.dtype)) if may_hold_nan and dtype is None else result


implements_arithmetic("nanvar")(spread_by(_nan_variance, takes_root=False))
implements_arithmetic("nanstd")(spread_by(_nan_variance, takes_root=True))
