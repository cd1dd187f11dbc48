"""Rounding to decimal places: Python's, which is exact, and NumPy's, which scales in the number's type."""

import numpy as np
from pyker import clrt

from ._intrinsics import Number, NumberType, Pair, make_complex, ufunc
from .number_types import is_bool, is_complex, is_float, is_whole, numpy_number, whole


def rounded_int(x: int, digits: int) -> int:
    if digits >= 0:
        return x
    if digits < -18:
        if digits == -19 and not -5 * 10**18 <= x <= 5 * 10**18:
            raise OverflowError("the rounded int does not fit in 64 bits")
        return 0
    step = 10**-digits
    steps, rest = divmod(x, step)
    steps += 2 * rest + (steps & 1) > step
    if abs(steps) > (2**63 - 1) // step:
        raise OverflowError("the rounded int does not fit in 64 bits")
    return steps * step


def power_of_five(count: int) -> Pair:
    """A float64 and what it lacks, which is nothing up to 5**22."""
    high, low = np.float64(1), np.float64(0)
    for _ in range(count):
        product = high * 5
        low = clrt.fma(high, 5, -product) + low * 5
        high = product + low
        low -= high - product
    return high, low


def scaled_by_five(x: Number, upwards: bool, five: Number, five_low: Number) -> Pair:
    """x times or over a power of five, rounded, and what the rounding lost."""
    if upwards:
        high = x * five
        low = clrt.fma(x, five, -high) + x * five_low
    else:
        high = x / five
        low = (clrt.fma(-high, five, x) - high * five_low) / five
    if five_low != 0:
        high, low = high + low, low - ((high + low) - high)
    return high, low


def rounded_float(x: float, digits: int) -> float:
    if digits > 323 or not clrt.isfinite(x):
        return x
    if digits < -308:
        return x * 0
    five, five_low = power_of_five(abs(digits))
    scaled, lost = scaled_by_five(np.ldexp(np.float64(x), digits), digits >= 0, five, five_low)
    if not abs(scaled) < 2.0**53:
        return x  # The decimal step is finer than the floats here.
    steps = clrt.rint(scaled)
    if abs(scaled - steps) == 0.5 and lost != 0:
        steps = scaled + clrt.copysign(0.5, lost)
    result = np.ldexp(scaled_by_five(steps, digits < 0, five, five_low)[0], -digits)
    if clrt.isinf(result):
        raise OverflowError("the rounded value is too large for a float")
    return clrt.copysign(float(result), x)


def power_of_ten(count: int, type_: NumberType) -> Number:
    """NumPy multiplies doubles. An int does as well up to 10**18, and needs no float64 on the device."""
    if count <= 18:
        return type_(10**count)
    power = np.float64(1e18)
    for _ in range(18, min(count, 309)):
        power *= 10
    return type_(power)


def rounded_as_numpy(x: Number, digits: int) -> Number:
    if is_whole(x) and digits >= 0:
        return x
    real = x if is_float(x) else np.float64(x)
    factor = power_of_ten(abs(digits), type(real))
    return type(x)(clrt.rint(real * factor) / factor if digits >= 0 else clrt.rint(real / factor) * factor)


@ufunc("numpy.round", "numpy.around", "ndarray.round")
def numpy_round(a: Number, decimals: Number = 0) -> Number:
    a, digits = numpy_number(a), whole(decimals)
    if is_complex(a):
        return make_complex(rounded_as_numpy(a.real, digits), rounded_as_numpy(a.imag, digits))
    return rounded_as_numpy(np.float16(a) if is_bool(a) else a, digits)
