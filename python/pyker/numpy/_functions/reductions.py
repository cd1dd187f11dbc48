"""Sums, products, extremes and their running forms."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import as_array, finished, materialised, positions
from . import ufuncs
from .creation import full
from .joining import concatenate
from .numeric_helpers import ABSENT, Axes, cast, is_inexact, length_of, reduced_shape


def _reduce(ufunc: Any, a: ndarray, axis: Axes, initial: Any = ABSENT, **options: Any) -> ndarray:
    if initial is not ABSENT:
        options["initial"] = initial
    return ufunc.reduce(a, axis=axis, **options)


def total_by(ufunc: Any, prepare: Callable[[Any], ndarray] = as_array) -> Callable[..., ndarray]:
    """A function with the parameters of `sum`."""

    def total(
        a: Any,
        axis: Axes = None,
        dtype: Any = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ABSENT,
        where: Any = True,
    ) -> ndarray:
        return _reduce(ufunc, prepare(a), axis, initial, dtype=dtype, out=out, keepdims=keepdims, where=where)

    return total


def extreme_by(ufunc: Any) -> Callable[..., ndarray]:
    """A function with the parameters of `min`."""

    def extreme(
        a: Any,
        axis: Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = ABSENT,
        where: Any = True,
    ) -> ndarray:
        return _reduce(ufunc, as_array(a), axis, initial, out=out, keepdims=keepdims, where=where)

    return extreme


sum_ = implements("sum")(total_by(ufuncs.add))
prod = implements("prod")(total_by(ufuncs.multiply))
min_ = implements("min", "amin")(extreme_by(ufuncs.minimum))
max_ = implements("max", "amax")(extreme_by(ufuncs.maximum))


@implements("ptp")
def ptp(a: Any, axis: Axes = None, out: Any = None, keepdims: bool = False) -> ndarray:
    a = as_array(a)
    return finished(max_(a, axis, keepdims=keepdims) - min_(a, axis, keepdims=keepdims), out)


@implements("any")
def any_(a: Any, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: Any = True) -> ndarray:
    return _reduce(ufuncs.logical_or, cast(as_array(a), bool), axis, out=out, keepdims=keepdims, where=where)


@implements("all")
def all_(a: Any, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: Any = True) -> ndarray:
    return _reduce(ufuncs.logical_and, cast(as_array(a), bool), axis, out=out, keepdims=keepdims, where=where)


@implements("count_nonzero")
def count_nonzero(a: Any, axis: Axes = None, *, keepdims: bool = False) -> ndarray:
    return sum_(cast(as_array(a), bool), axis, np.int64, keepdims=keepdims)


def _first_extreme(name: str, ufunc: Any, a: ndarray, axis: int | None, out: Any, keepdims: bool) -> ndarray:
    axes = tuple(range(a.ndim))
    if axis is not None:
        axis = normalize_axis_index(axis, max(a.ndim, 1))  # A 0-d array may be given axis 0.
        axes = axes[axis : axis + 1]
    length = length_of(a, axes)
    if length == 0:
        raise ValueError(f"{name} needs at least one element to choose from, but the shape is {a.shape}")
    if out is not None and not np.can_cast(getattr(out, "dtype", object), np.int64):
        raise TypeError(f"{name} gives positions, so `out` must be an array of integers")

    # Two kernels might round a lazy expression differently, and then no element would equal the extreme.
    (a,) = materialised(a)
    is_extreme = a == ufunc.reduce(a, axis=axes, keepdims=True)
    if is_inexact(a.dtype):
        is_extreme = is_extreme | ufuncs.isnan(a)
    lengths = [n if k in axes else 1 for k, n in enumerate(a.shape)]
    places = positions(
        tuple(lengths), tuple(math.prod(lengths[k + 1 :]) for k in range(a.ndim)), 0, a._devices
    )
    first = min_(ufuncs.choose_between(is_extreme, places, length), axes)
    return finished(first.reshape(reduced_shape(a.shape, axes, keepdims)), out, "unsafe")


@implements("argmin")
def argmin(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    return _first_extreme("argmin", ufuncs.minimum, as_array(a), axis, out, keepdims)


@implements("argmax")
def argmax(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> ndarray:
    return _first_extreme("argmax", ufuncs.maximum, as_array(a), axis, out, keepdims)


def _running(ufunc: Any, a: ndarray, axis: int | None, dtype: Any, out: Any) -> ndarray:
    if axis is None or a.ndim == 0:
        a = a.reshape(a.size)
    return ufunc.accumulate(a, axis=0 if axis is None else axis, dtype=dtype, out=out)


@implements("cumsum")
def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return _running(ufuncs.add, as_array(a), axis, dtype, out)


@implements("cumprod")
def cumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return _running(ufuncs.multiply, as_array(a), axis, dtype, out)


def _running_from(
    ufunc: Any, first: int | None, x: ndarray, axis: int | None, dtype: Any, out: Any
) -> ndarray:
    if axis is None and x.ndim > 1:
        raise ValueError(f"the array has {x.ndim} dimensions, so `axis` must say which to run along")
    if first is None:
        return _running(ufunc, x, axis, dtype, out)
    rest = _running(ufunc, x, axis, dtype, None)
    axis = normalize_axis_index(axis or 0, rest.ndim)
    start = full(reduced_shape(rest.shape, (axis,), True), first, rest.dtype, device=rest._devices)
    return finished(concatenate((start, rest), axis), out, "unsafe")


@implements("cumulative_sum")
def cumulative_sum(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    return _running_from(ufuncs.add, 0 if include_initial else None, as_array(x), axis, dtype, out)


@implements("cumulative_prod")
def cumulative_prod(
    x: Any, /, *, axis: int | None = None, dtype: Any = None, out: Any = None, include_initial: bool = False
) -> ndarray:
    return _running_from(ufuncs.multiply, 1 if include_initial else None, as_array(x), axis, dtype, out)
