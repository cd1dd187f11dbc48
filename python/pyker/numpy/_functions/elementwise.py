"""Element-wise functions that are not ufuncs."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements_arithmetic
from .._machinery.primitives import NotOnDevice, as_array, as_arrays, finished, is_python_number, result_dtype
from . import ufuncs
from .creation import full, zeros
from .index_arithmetic import on_device
from .numeric_helpers import ABSENT, cast, complex_from, is_inexact
from .reductions import all_


def _arrays_or_numbers(*operands: Any) -> list[Any]:
    """As `as_arrays`, but Python's numbers stay weak."""
    arrays = iter(as_arrays(*(x for x in operands if not is_python_number(x))))
    return [x if is_python_number(x) else next(arrays) for x in operands]


@implements_arithmetic("clip")
def clip(
    a: Any, a_min: Any = ABSENT, a_max: Any = ABSENT, out: Any = None, *, min: Any = ABSENT, max: Any = ABSENT
) -> ndarray:
    if (a_min is not ABSENT and min is not ABSENT) or (a_max is not ABSENT and max is not ABSENT):
        raise ValueError("clip got a bound twice: `min` and `max` are other names for `a_min` and `a_max`")
    low, high = (min if a_min is ABSENT else a_min), (max if a_max is ABSENT else a_max)
    a = as_array(a, on_device(low, high))
    if a.dtype.kind in "iu":
        # A bound that the type cannot hold is harmless if it cuts nothing off.
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    bounds = [
        (ufunc, bound if is_python_number(bound) else as_array(bound, a))
        for ufunc, bound in ((ufuncs.maximum, low), (ufuncs.minimum, high))
        if bound is not None and bound is not ABSENT
    ]
    result = a.astype(result_dtype(a, *(bound for _, bound in bounds)), copy=not bounds)
    for ufunc, bound in bounds:
        result = ufunc(result, bound)
    return finished(result, out)


def _rounded(a: ndarray, decimals: int) -> ndarray:
    # Beyond 1e22, NumPy's scale is a product of tens rather than the nearest float. 310 of them overflow.
    scale = math.prod([10.0] * min(abs(decimals), 310))
    return ufuncs.rint(a * scale) / scale if decimals > 0 else ufuncs.rint(a / scale) * scale


@implements_arithmetic("round", "around")
def round_(a: Any, decimals: int = 0, out: Any = None) -> ndarray:
    a, decimals = as_array(a), operator.index(decimals)
    if a.dtype.kind in "iu":
        return finished(a.copy() if decimals >= 0 else _rounded(a, decimals).astype(a.dtype), out)
    if decimals == 0:
        return finished(ufuncs.rint(a), out)
    if a.dtype.kind == "b":
        raise TypeError("booleans cannot be rounded to a number of decimals")
    if a.dtype.kind == "c":
        return finished(complex_from(_rounded(a.real, decimals), _rounded(a.imag, decimals)), out)
    return finished(_rounded(a, decimals), out)


@implements_arithmetic("fix")
def fix(x: Any, out: Any = None) -> ndarray:
    return finished(ufuncs.trunc(as_array(x)), out)


def _made_finite(x: ndarray, nan: Any, posinf: Any, neginf: Any) -> ndarray:
    largest = float(np.finfo(x.dtype).max)
    result = x
    for found, value in (
        (ufuncs.isnan(x), nan),
        (x == np.inf, largest if posinf is None else posinf),
        (x == -np.inf, -largest if neginf is None else neginf),
    ):
        replaced = ufuncs.choose_between(found, value, result)
        result = replaced.astype(x.dtype, casting="same_kind", copy=False)
    return result


@implements_arithmetic("nan_to_num")
def nan_to_num(
    x: Any, copy: bool | None = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> ndarray:
    if not copy and not isinstance(x, ndarray):
        raise NotOnDevice("copy=False changes the array where it is")
    x = as_array(x)
    if x.dtype.kind == "c":
        result = complex_from(*(_made_finite(part, nan, posinf, neginf) for part in (x.real, x.imag)))
    else:
        result = _made_finite(x, nan, posinf, neginf) if is_inexact(x.dtype) else x.copy()
    return finished(result, None if copy else x)


@implements_arithmetic("isclose")
def isclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> ndarray:
    if is_python_number(a) and is_python_number(b):
        a = as_array(a)
    a, b, rtol, atol = _arrays_or_numbers(a, b, rtol, atol)
    # As a float, b has a magnitude even if it is the lowest integer, and a - b does not wrap.
    if isinstance(b, ndarray):
        b = cast(b, result_dtype(b, 1.0))
    elif not isinstance(b, complex):
        b = float(b)
    is_finite = ufuncs.isfinite(b) if isinstance(b, ndarray) else bool(np.isfinite(b))
    result = (abs(a - b) <= atol + rtol * abs(b)) & is_finite | (a == b)
    if equal_nan:
        result = result | (a != a) & (b != b)
    return finished(result)


@implements_arithmetic("allclose")
def allclose(a: Any, b: Any, rtol: Any = 1e-05, atol: Any = 1e-08, equal_nan: bool = False) -> bool:
    return bool(all_(isclose(a, b, rtol, atol, equal_nan)))


@implements_arithmetic("array_equal")
def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    try:
        a, b = as_arrays(a1, a2)
    except ValueError:  # A ragged list equals no array.
        return False
    return a.shape == b.shape and bool(all_((a == b) | (a != a) & (b != b) if equal_nan else a == b))


@implements_arithmetic("array_equiv")
def array_equiv(a1: Any, a2: Any) -> bool:
    try:
        a, b = as_arrays(a1, a2)
        np.broadcast_shapes(a.shape, b.shape)
    except ValueError:
        return False
    return bool(all_(a == b))


def _equals_infinity(x: ndarray, infinity: float, out: Any) -> ndarray:
    if x.dtype.kind == "c":
        raise TypeError("a complex infinity is neither positive nor negative: use isinf")
    return finished(x == infinity, out)


@implements_arithmetic("isposinf")
def isposinf(x: Any, out: Any = None) -> ndarray:
    return _equals_infinity(as_array(x), np.inf, out)


@implements_arithmetic("isneginf")
def isneginf(x: Any, out: Any = None) -> ndarray:
    return _equals_infinity(as_array(x), -np.inf, out)


@implements_arithmetic("iscomplex")
def iscomplex(x: Any) -> ndarray:
    x = as_array(x)
    return finished(x.imag != 0 if x.dtype.kind == "c" else full(x.shape, False, device=x._devices))


@implements_arithmetic("isreal")
def isreal(x: Any) -> ndarray:
    return ~iscomplex(x)


@implements_arithmetic("iscomplexobj")
def iscomplexobj(x: Any) -> bool:
    return x.dtype.kind == "c" if isinstance(x, ndarray) else np.iscomplexobj(x)


@implements_arithmetic("isrealobj")
def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


@implements_arithmetic("angle")
def angle(z: Any, deg: bool = False) -> ndarray:
    z = as_array(z)
    radians = ufuncs.arctan2(z.imag, z.real) if z.dtype.kind == "c" else ufuncs.arctan2(0, z)
    return finished(radians * (180 / math.pi) if deg else radians)


@implements_arithmetic("sinc")
def sinc(x: Any) -> ndarray:
    turn = as_array(x) * math.pi
    return finished(ufuncs.choose_between(turn == 0, 1, ufuncs.sin(turn) / turn))


@implements_arithmetic("polyval")
def polyval(p: Any, x: Any) -> ndarray:
    if isinstance(p, np.poly1d) or isinstance(x, np.poly1d):
        raise NotOnDevice("poly1d is a host object")
    p, x = as_arrays(p, x)
    if p.ndim == 0:
        raise TypeError("polyval needs a sequence of coefficients, not one number")
    result = zeros(x.shape, x.dtype, device=x._devices)
    for k in range(p.shape[0]):
        result = result * x + p[k, ...]
    return finished(result)
