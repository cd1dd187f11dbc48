"""NumPy's element-wise functions that are made of others."""

import math

import numpy as np
from pyker import clrt

from ._intrinsics import Number, NumberType, Pair, make_complex, refuse, scale_by_two, ufunc
from .number_types import is_bool, is_complex, is_float, is_whole, numpy_number, unsigned_bits, whole, widened
from .opencl.maths import clrt_frexp, clrt_modf


def loop_float_type(x: Number, y: Number = False) -> NumberType:
    """The narrowest float type that holds each argument. A Python number follows the other one."""
    if is_complex(x) or is_complex(y):
        refuse("this function takes real numbers, not complex ones")
    if isinstance(x, np.generic) and isinstance(y, np.generic):
        return np.result_type(np.result_type(x, np.float16), np.result_type(y, np.float16)).type
    return np.result_type(np.result_type(x, y), np.float16).type


def loop_float(x: Number) -> Number:
    return loop_float_type(x)(x)


def loop_number_type(x: Number, y: Number = False) -> NumberType:
    """The type of a ufunc that has no loop for bools."""
    type_ = np.result_type(x, y).type
    return np.int8 if type_ is np.bool_ else type_


@ufunc("numpy.sign")
def numpy_sign(x: Number) -> Number:
    if is_bool(x):
        refuse("numpy.sign takes no bool")
    x = numpy_number(x)
    return x if np.isnan(x) else type(x)(x > 0) - type(x)(x < 0)


@ufunc("numpy.signbit")
def numpy_signbit(x: Number) -> Number:
    return np.bool_(clrt.signbit(x) if is_float(x) else x < 0)


@ufunc("numpy.square")
def numpy_square(x: Number) -> Number:
    x = loop_number_type(x)(x)
    return x * x


@ufunc("numpy.reciprocal")
def numpy_reciprocal(x: Number) -> Number:
    x = loop_number_type(x)(x)
    if is_float(x):
        return 1 / x
    return x if abs(x) == 1 else type(x)(0)


@ufunc("numpy.conjugate", "ndarray.conjugate", "ndarray.conj")
def numpy_conjugate(x: Number) -> Number:
    x = loop_number_type(x)(x)
    return make_complex(x.real, -x.imag) if is_complex(x) else x


@ufunc("numpy.real")
def numpy_real(val: Number) -> Number:
    return val.real


@ufunc("numpy.imag")
def numpy_imag(val: Number) -> Number:
    return val.imag


@ufunc("numpy.degrees", "numpy.rad2deg")
def numpy_degrees(x: Number) -> Number:
    wide = widened(loop_float(x))
    return loop_float_type(x)(wide * (180 / type(wide)(math.pi)))


@ufunc("numpy.radians", "numpy.deg2rad")
def numpy_radians(x: Number) -> Number:
    wide = widened(loop_float(x))
    return loop_float_type(x)(wide * (type(wide)(math.pi) / 180))


@ufunc("numpy.float_power")
def numpy_float_power(x: Number, y: Number) -> Number:
    if is_complex(x) or is_complex(y):
        return np.complex128(x) ** np.complex128(y)
    return clrt.pow(np.float64(x), np.float64(y))


@ufunc("numpy.fmod")
def numpy_fmod(x: Number, y: Number) -> Number:
    type_ = loop_number_type(x, y)
    x, y = type_(x), type_(y)
    if not is_whole(x):
        return clrt.fmod(x, y)
    rest = x % y
    return rest - y if rest != 0 and (x < 0) != (y < 0) else rest


@ufunc("numpy.divmod")
def numpy_divmod(x: Number, y: Number) -> Pair:
    type_ = loop_number_type(x, y)
    return divmod(type_(x), type_(y))


def magnitudes(x: Number, y: Number) -> Pair:
    type_ = np.result_type(x, y).type
    if not is_whole(type_(0)):
        refuse("numpy.gcd and numpy.lcm take integers of types that promote to an integer type")
    return unsigned_bits(abs(type_(x))), unsigned_bits(abs(type_(y)))


@ufunc("numpy.gcd")
def numpy_gcd(x: Number, y: Number) -> Number:
    divisor, rest = magnitudes(x, y)
    while rest != 0:
        divisor, rest = rest, divisor % rest
    return divisor.view(np.result_type(x, y).type)


@ufunc("numpy.lcm")
def numpy_lcm(x: Number, y: Number) -> Number:
    first, second = magnitudes(x, y)
    return (first // numpy_gcd(first, second) * second).view(np.result_type(x, y).type)


@ufunc("numpy.bitwise_count")
def numpy_bitwise_count(x: Number) -> Number:
    if not (is_whole(x) or is_bool(x)):
        refuse("numpy.bitwise_count takes integers")
    return np.uint8(clrt.popcount(abs(loop_number_type(x)(x))))


@ufunc("numpy.logical_and")
def numpy_logical_and(x: Number, y: Number) -> Number:
    return np.bool_(bool(x) & bool(y))


@ufunc("numpy.logical_or")
def numpy_logical_or(x: Number, y: Number) -> Number:
    return np.bool_(bool(x) | bool(y))


@ufunc("numpy.logical_xor")
def numpy_logical_xor(x: Number, y: Number) -> Number:
    return np.bool_(bool(x) != bool(y))


@ufunc("numpy.logical_not")
def numpy_logical_not(x: Number) -> Number:
    return np.bool_(not x)


@ufunc("numpy.heaviside")
def numpy_heaviside(x: Number, at_zero: Number) -> Number:
    type_ = loop_float_type(x, at_zero)
    x = type_(x)
    return type_(at_zero) if x == 0 else x if clrt.isnan(x) else type_(x > 0)


@ufunc("numpy.logaddexp")
def numpy_logaddexp(x: Number, y: Number) -> Number:
    type_ = loop_float_type(x, y)
    x, y = widened(type_(x)), widened(type_(y))
    return type_(x + math.log(2) if x == y else max(x, y) + clrt.log1p(clrt.exp(-abs(x - y))))


@ufunc("numpy.logaddexp2")
def numpy_logaddexp2(x: Number, y: Number) -> Number:
    type_ = loop_float_type(x, y)
    x, y = widened(type_(x)), widened(type_(y))
    return type_(x + 1 if x == y else max(x, y) + clrt.log1p(clrt.exp2(-abs(x - y))) * (1 / math.log(2)))


@ufunc("numpy.ldexp")
def numpy_ldexp(x: Number, n: Number) -> Number:
    if isinstance(n, np.uint64):
        refuse("the exponent of numpy.ldexp cannot be a uint64")
    n = np.int32(n) if isinstance(n, (int, np.bool_)) else n
    # Any float overflows or vanishes within this range, which OpenCL's int holds.
    exponent = min(max(whole(n), -4096), 4096)
    return loop_float_type(x)(scale_by_two(widened(loop_float(x)), exponent))


@ufunc("numpy.frexp")
def numpy_frexp(x: Number) -> Pair:
    significand, exponent = clrt_frexp(loop_float(x))
    return significand, np.int32(exponent)


@ufunc("numpy.modf")
def numpy_modf(x: Number) -> Pair:
    return clrt_modf(loop_float(x))


@ufunc("numpy.spacing")
def numpy_spacing(x: Number) -> Number:
    x = loop_float(x)
    if clrt.isinf(x):
        return type(x)(math.nan)
    # NumPy steps away from zero, but upwards in float16.
    is_downwards = x < 0 and not isinstance(x, np.float16)
    return clrt.nextafter(x, type(x)(-math.inf) if is_downwards else type(x)(math.inf)) - x
