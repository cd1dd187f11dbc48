"""NumPy's element-wise functions that are not ufuncs."""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Number, Value, make_complex, provides, refuse, ufunc
from .number_types import is_complex, is_float, is_whole, numpy_number
from .ufuncs import loop_float


@ufunc("numpy.where")
def numpy_where(condition: Number, x: Number, y: Number) -> Number:
    type_ = np.result_type(x, y).type
    if is_whole(type_(0)):
        # A Python int that does not fit raises, even on the side that is not chosen.
        first, second = type_(x), type_(y)
        return first if condition else second
    return type_(x) if condition else type_(y)


def clipped(x: Number, low: Number, high: Number) -> Number:
    x = numpy_number(x)
    type_ = np.result_type(x, False if low is None else low, False if high is None else high).type
    result = type_(x)
    # A Python int beyond the range of an integer type is no limit, and no error.
    if low is not None and not (is_whole(x) and isinstance(low, int) and low <= np.iinfo(type(x)).min):
        result = np.maximum(result, type_(low))
    if high is not None and not (is_whole(x) and isinstance(high, int) and high >= np.iinfo(type(x)).max):
        result = np.minimum(result, type_(high))
    return result


@ufunc("numpy.clip", "ndarray.clip")
def numpy_clip(
    a: Number, a_min: Number = None, a_max: Number = None, *, min: Number = None, max: Number = None
) -> Number:
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        refuse("a limit of clip() is given twice")
    return clipped(a, min if a_min is None else a_min, max if a_max is None else a_max)


@ufunc("numpy.isclose")
def numpy_isclose(
    a: Number, b: Number, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Number = False
) -> Number:
    b = np.result_type(b, 1.0).type(b) if isinstance(b, np.generic) else float(b) if is_whole(b) else b
    is_near = abs(a - b) <= atol + rtol * abs(b) and np.isfinite(b)
    return np.bool_(is_near or a == b or (equal_nan and np.isnan(a) and np.isnan(b)))


@provides("numpy.allclose")
def numpy_allclose(
    a: Value, b: Value, rtol: Number = 1e-5, atol: Number = 1e-8, equal_nan: Number = False
) -> bool:
    return bool(np.all(np.isclose(a, b, rtol, atol, equal_nan)))


def bounded(x: Number, nan: Number, posinf: Number, neginf: Number) -> Number:
    type_ = type(x)
    if clrt.isinf(x):
        if x > 0:
            return np.finfo(type_).max if posinf is None else type_(posinf)
        return np.finfo(type_).min if neginf is None else type_(neginf)
    return type_(nan) if clrt.isnan(x) else x


@ufunc("numpy.nan_to_num")
def numpy_nan_to_num(x: Number, *, nan: Number = 0.0, posinf: Number = None, neginf: Number = None) -> Number:
    x = numpy_number(x)
    if is_complex(x):
        return make_complex(bounded(x.real, nan, posinf, neginf), bounded(x.imag, nan, posinf, neginf))
    return bounded(x, nan, posinf, neginf) if is_float(x) else x


@ufunc("numpy.isposinf")
def numpy_isposinf(x: Number) -> Number:
    return np.bool_(loop_float(x) == math.inf)


@ufunc("numpy.isneginf")
def numpy_isneginf(x: Number) -> Number:
    return np.bool_(loop_float(x) == -math.inf)


@ufunc("numpy.sinc")
def numpy_sinc(x: Number) -> Number:
    angle = math.pi * numpy_number(x)
    return type(angle)(1) if angle == 0 else np.sin(angle) / angle


@ufunc("numpy.angle")
def numpy_angle(z: Number, deg: Number = False) -> Number:
    z = numpy_number(z)
    angle = clrt.atan2(z.imag, z.real) if is_complex(z) else np.arctan2(0, z)
    return angle * (180 / math.pi) if deg else angle
