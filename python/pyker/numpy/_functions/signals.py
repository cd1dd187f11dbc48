"""Interpolation and convolution in one dimension."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker._algorithms import convolution
from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements_arithmetic
from .._machinery.primitives import (
    NotOnDevice,
    as_arrays,
    finished,
    gather,
    materialised,
    positions,
    result_dtype,
    strided,
)
from . import ufuncs
from .creation import asarray, zeros
from .joining import concatenate
from .numeric_helpers import cast, complex_from, conjugated, widened
from .products import sum_of_products, summed
from .sorting import argsort, searchsorted

# Nothing fuses on the host, so more products than this are not worth storing there.
_MOST_STORED_PRODUCTS = 1 << 16


def _interpolated(x: ndarray, xp: ndarray, fp: ndarray, passed: ndarray, left: Any, right: Any) -> ndarray:
    """`passed` counts the points of `xp` that are not beyond each `x`."""
    choose = ufuncs.choose_between
    before, after = ufuncs.maximum(passed - 1, 0), ufuncs.minimum(passed, xp.size - 1)
    x0, x1, f0, f1 = (gather(table, (place,)) for table in (xp, fp) for place in (before, after))
    slope = (f1 - f0) / (x1 - x0)
    result = slope * (x - x0) + f0
    # Beside an infinity, the line may have a value from one end only, or from neither.
    result = choose(ufuncs.isnan(result), slope * (x - x1) + f1, result)
    result = choose((x == x0) | (before == after) | (f0 == f1), f0, result)
    if left is not None:
        result = choose(x < xp[:1].reshape(()), left, result)
    if right is not None:
        result = choose(x > xp[-1:].reshape(()), right, result)
    return finished(choose(ufuncs.isnan(x), x, result) if xp.size > 1 else result)


def _one_period(xp: ndarray, fp: ndarray, period: Any) -> tuple[ndarray, ndarray]:
    """The points in order within a period, and one more beyond each end."""
    xp = xp % period
    order = argsort(xp)
    xp, fp = gather(xp, (order,)), gather(fp, (order,))
    return concatenate((xp[-1:] - period, xp, xp[:1] + period)), concatenate((fp[-1:], fp, fp[:1]))


@implements_arithmetic("interp")
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> ndarray:
    x, xp, fp = as_arrays(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape:
        raise ValueError(
            f"interp needs xp and fp to be vectors of one length, not shapes {xp.shape} and {fp.shape}"
        )
    if xp.size == 0 and x.size:
        raise ValueError("interp needs at least one point in xp")
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError("interp needs x and xp to be real")
    x, xp, fp = cast(x, np.float64), cast(xp, np.float64), cast(fp, np.promote_types(fp.dtype, np.float64))
    if period is not None:
        if period == 0:
            raise ValueError("interp needs a period other than 0")
        x, left, right = x % abs(period), None, None
        xp, fp = _one_period(xp, fp, abs(period))
    if x.size == 0:
        return zeros(x.shape, fp.dtype, device=x._devices)

    x, xp, fp = materialised(x, xp, fp)
    passed = searchsorted(xp, x, side="right")
    if fp.dtype.kind != "c":
        return _interpolated(
            x, xp, fp, passed, *(end if end is None else float(end) for end in (left, right))
        )
    parts = []
    for part in np.real, np.imag:
        ends = (end if end is None else part(complex(end)) for end in (left, right))
        parts.append(_interpolated(x, xp, part(fp), passed, *ends))
    return finished(complex_from(*parts))


def _convolution(signal: ndarray, taps: ndarray, start: int, length: int) -> ndarray:
    """`length` elements of the full convolution. There are no more taps than samples."""
    width = taps.size
    is_inside = length == signal.size - width + 1
    if not signal.device._runs_compiled_code and length * width > _MOST_STORED_PRODUCTS:
        if is_inside:
            return asarray(np.convolve(signal.get(), taps.get(), "valid"), device=signal._devices)
        return asarray(np.convolve(signal.get(), taps.get())[start : start + length], device=signal._devices)

    if convolution.suits_tiles(signal, width, length):
        signal, taps = materialised(signal, taps)
        return convolution.correlate(signal, taps[::-1], start - (width - 1), length)
    if is_inside:
        (signal,) = materialised(signal)
        windows = strided(signal, (length, width), signal.strides * 2, read_only=True)
        return sum_of_products(windows, taps[::-1], (1,))
    # Products beyond the ends are left out. Padding with zeros would turn an infinite tap into NaN there.
    places = positions((length, width), (1, 1), start - (width - 1), signal._devices)
    inside = ufuncs.minimum(ufuncs.maximum(places, 0), signal.size - 1)
    dtype = widened(signal.dtype)
    products = cast(gather(signal, (inside,)), dtype) * cast(taps[::-1], dtype)
    return cast(summed(ufuncs.choose_between(places == inside, products, False), (1,)), signal.dtype)


def _convolved(name: str, a: ndarray, v: ndarray, mode: str, lean_right: bool) -> ndarray:
    """With an even number of taps, "same" cannot be centred: `lean_right` takes the later elements."""
    if a.ndim != 1 or v.ndim != 1 or a.size == 0 or v.size == 0:
        raise ValueError(f"{name} needs two vectors that are not empty, not shapes {a.shape} and {v.shape}")
    if not isinstance(mode, str):
        raise NotOnDevice("the mode is not given by its name")
    dtype = result_dtype(a, v)
    signal, taps = (cast(x, dtype) for x in ((a, v) if a.size >= v.size else (v, a)))
    spans = {
        "full": (0, signal.size + taps.size - 1),
        "same": (taps.size // 2 if lean_right else (taps.size - 1) // 2, signal.size),
        "valid": (taps.size - 1, signal.size - taps.size + 1),
    }
    if mode not in spans:
        raise ValueError(f"{name}: the mode must be 'full', 'same' or 'valid', not {mode!r}")
    return _convolution(signal, taps, *spans[mode])


@implements_arithmetic("convolve")
def convolve(a: Any, v: Any, mode: str = "full") -> ndarray:
    a, v = (x if x.ndim else x.reshape(1) for x in as_arrays(a, v))
    return _convolved("convolve", a, v, mode, lean_right=False)


@implements_arithmetic("correlate")
def correlate(a: Any, v: Any, mode: str = "valid") -> ndarray:
    a, v = as_arrays(a, v)
    return _convolved("correlate", a, conjugated(v[::-1] if v.ndim else v), mode, lean_right=v.size > a.size)
