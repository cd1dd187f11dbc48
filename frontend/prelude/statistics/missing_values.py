"""Reductions that pass over NaNs."""

from collections.abc import Callable

import numpy as np

from .._intrinsics import Array, Number, Value, provides
from ..axes import as_array, reduced
from ..extremes import array_extreme, place_of_extreme
from ..sums import (
    array_prod,
    array_sum,
    is_last_axis,
    line_sum,
    mean_type,
    real_type,
    share_of,
    squared_size,
)


def without_nans(a: Array, stand_in: Number) -> Array:
    return np.where(np.isnan(a), a.dtype.type(stand_in), a) if a.dtype.kind in ("f", "c") else a


def count_numbers(at: Callable[[int], Number], count: int) -> int:
    return sum(not np.isnan(at(k)) for k in range(count))


def zero_if_nan(x: Number) -> Number:
    return type(x)(0) if np.isnan(x) else x


@provides("numpy.nansum")
def array_nansum(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    return array_sum(without_nans(as_array(a), 0), axis, dtype, keepdims=keepdims)


@provides("numpy.nanprod")
def array_nanprod(a: Value, axis: Value = None, dtype: Value = None, *, keepdims: bool = False) -> Value:
    return array_prod(without_nans(as_array(a), 1), axis, dtype, keepdims=keepdims)


@provides("numpy.nanmean")
def array_nanmean(a: Value, axis: Value = None, *, keepdims: bool = False) -> Value:
    a = as_array(a)
    type_, is_innermost = mean_type(a, None), is_last_axis(a, axis)

    def line_mean(at: Callable[[int], Number], count: int) -> Number:
        total = line_sum(lambda k: zero_if_nan(at(k)), count, type_, is_innermost)
        return share_of(total, count_numbers(at, count))

    return reduced(a, axis, keepdims, type_, line_mean)


@provides("numpy.nanvar", finish=np.positive)
@provides("numpy.nanstd", finish=np.sqrt)
def array_nanspread(
    a: Value, axis: Value = None, *, ddof: Number = 0, keepdims: bool = False, finish: Value
) -> Value:
    a = as_array(a)
    type_, is_innermost = mean_type(a, None), is_last_axis(a, axis)
    real = real_type(type_)

    def line_spread(at: Callable[[int], Number], count: int) -> Number:
        numbers = count_numbers(at, count)
        mean = share_of(line_sum(lambda k: zero_if_nan(at(k)), count, type_, is_innermost), numbers)
        total = line_sum(
            lambda k: real(0) if np.isnan(at(k)) else squared_size(at(k) - mean), count, real, is_innermost
        )
        if numbers <= ddof and a.dtype.kind in ("f", "c"):
            return real(np.nan)
        return real(finish(share_of(total, max(numbers - ddof, 0))))

    return reduced(a, axis, keepdims, real, line_spread)


@provides("numpy.nanmin", choose=np.fmin)
@provides("numpy.nanmax", choose=np.fmax)
def array_nanextreme(a: Value, axis: Value = None, *, keepdims: bool = False, choose: Value) -> Value:
    return array_extreme(as_array(a), axis, keepdims, None, choose)


@provides("numpy.nanargmin", beats=np.less, worst=np.inf)
@provides("numpy.nanargmax", beats=np.greater, worst=-np.inf)
def array_nanplace(
    a: Value, axis: Value = None, *, keepdims: bool = False, beats: Value, worst: Number
) -> Value:
    a = as_array(a)
    if a.size > 0 and np.any(np.all(np.isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return place_of_extreme(without_nans(a, worst), axis, keepdims, beats)
