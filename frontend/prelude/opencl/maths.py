"""OpenCL's maths functions that are made of others."""

import math

import numpy as np

from .. import _primitives as clrt
from .._intrinsics import Number, Pair, refuse, ufunc
from ..number_types import floating, is_whole, maths_type, numpy_number, viewed, whole, widened


def quotient(x: Number, y: Number) -> Number:
    """x / y, which gives infinity or NaN even for Python's floats."""
    type_ = maths_type(x, y)
    return type_(numpy_number(type_(x)) / type_(y))


def in_half_turns(angle: Number, like: Number) -> Number:
    return type(like)(angle / math.pi)


@ufunc("pyker.clrt.acospi")
def clrt_acospi(x: Number) -> Number:
    """acos(x) / pi."""
    return in_half_turns(clrt.acos(widened(x)), floating(x))


@ufunc("pyker.clrt.asinpi")
def clrt_asinpi(x: Number) -> Number:
    """asin(x) / pi."""
    return in_half_turns(clrt.asin(widened(x)), floating(x))


@ufunc("pyker.clrt.atanpi")
def clrt_atanpi(x: Number) -> Number:
    """atan(x) / pi."""
    return in_half_turns(clrt.atan(widened(x)), floating(x))


@ufunc("pyker.clrt.atan2pi")
def clrt_atan2pi(y: Number, x: Number) -> Number:
    """atan2(y, x) / pi."""
    type_ = maths_type(y, x)
    return in_half_turns(clrt.atan2(widened(type_(y)), widened(type_(x))), type_(0))


def sine_and_cosine_of_half_turns(x: Number) -> Pair:
    """The reduction to an eighth of a turn is exact, since pi comes in only after it."""
    turn = x - 2 * clrt.rint(x * 0.5)
    size = abs(turn)
    acute = 1 - size if size > 0.5 else size
    angle = math.pi * (0.5 - acute if acute > 0.25 else acute)
    sine, cosine = clrt.sin(angle), clrt.cos(angle)
    if acute > 0.25:
        sine, cosine = cosine, sine
    return clrt.copysign(sine, x if sine == 0 else turn), -cosine if size > 0.5 else cosine


@ufunc("pyker.clrt.sinpi")
def clrt_sinpi(x: Number) -> Number:
    """sin(pi * x)."""
    return maths_type(x)(sine_and_cosine_of_half_turns(widened(floating(x)))[0])


@ufunc("pyker.clrt.cospi")
def clrt_cospi(x: Number) -> Number:
    """cos(pi * x)."""
    return maths_type(x)(sine_and_cosine_of_half_turns(widened(floating(x)))[1])


@ufunc("pyker.clrt.tanpi")
def clrt_tanpi(x: Number) -> Number:
    """tan(pi * x)."""
    sine, cosine = sine_and_cosine_of_half_turns(widened(floating(x)))
    if cosine == 0:
        return maths_type(x)(sine * math.inf)
    return maths_type(x)(sine / cosine)


@ufunc("pyker.clrt.sincos")
def clrt_sincos(x: Number) -> Pair:
    """The pair (sin(x), cos(x))."""
    return clrt.sin(x), clrt.cos(x)


@ufunc("pyker.clrt.fdim")
def clrt_fdim(x: Number, y: Number) -> Number:
    """x - y if that is positive, or else 0."""
    type_ = maths_type(x, y)
    return type_(0) if type_(x) <= type_(y) else type_(x) - type_(y)


@ufunc("pyker.clrt.modf")
def clrt_modf(x: Number) -> Pair:
    """The fraction and the whole part, both with the sign of x."""
    x = floating(x)
    integral = clrt.trunc(x)
    return clrt.copysign(type(x)(0) if clrt.isinf(x) else x - integral, x), integral


@ufunc("pyker.clrt.fract")
def clrt_fract(x: Number) -> Pair:
    """The pair (x - floor(x), floor(x)), whose first is kept below 1."""
    x = floating(x)
    floor = clrt.floor(x)
    if x == 0 or clrt.isinf(x):
        return clrt.copysign(type(x)(0), x), floor
    fraction = x - floor
    return type(x)(1 - np.finfo(type(x)).eps / 2) if fraction == 1 else fraction, floor


@ufunc("pyker.clrt.ldexp")
def clrt_ldexp(x: Number, n: Number) -> Number:
    """x * 2**n."""
    return maths_type(x)(np.ldexp(floating(x), whole(n)))


@ufunc("pyker.clrt.frexp")
def clrt_frexp(x: Number) -> Pair:
    """The pair (m, n) such that x is m * 2**n, and 0.5 <= abs(m) < 1."""
    x = floating(x)
    exponent = 0 if x == 0 or not clrt.isfinite(x) else int(clrt.ilogb(widened(x))) + 1
    return clrt_ldexp(x, -exponent), exponent


@ufunc("pyker.clrt.logb")
def clrt_logb(x: Number) -> Number:
    """floor(log2(abs(x))), exactly."""
    x = floating(x)
    if x == 0:
        return type(x)(-math.inf)
    return type(x)(clrt.ilogb(widened(x))) if clrt.isfinite(x) else abs(x)


@ufunc("pyker.clrt.maxmag")
def clrt_maxmag(x: Number, y: Number) -> Number:
    """Whichever has the greater magnitude."""
    type_ = maths_type(x, y)
    x, y = type_(x), type_(y)
    return x if abs(x) > abs(y) else y if abs(y) > abs(x) else clrt.fmax(x, y)


@ufunc("pyker.clrt.minmag")
def clrt_minmag(x: Number, y: Number) -> Number:
    """Whichever has the lesser magnitude."""
    type_ = maths_type(x, y)
    x, y = type_(x), type_(y)
    return x if abs(x) < abs(y) else y if abs(y) < abs(x) else clrt.fmin(x, y)


@ufunc("pyker.clrt.nan")
def clrt_nan(code: Number) -> Number:
    """A NaN as wide as the integer `code`."""
    if not is_whole(code):
        refuse("nan() takes an integer")
    if not isinstance(code, np.generic):
        return math.nan
    size = code.dtype.itemsize
    return (np.float64 if size == 8 else np.float32 if size == 4 else np.float16)(math.nan)


def next_half(x: Number, y: Number) -> Number:
    """Devices compute float16 in float32, whose steps are too short, so this steps the bits."""
    if not (x < y or x > y):
        return y if x == y else x + y
    if x == 0:
        return clrt.copysign(np.float16(2.0**-24), y)
    bits = viewed(x, np.int16)
    return viewed(bits + 1 if (x < y) == (x > 0) else bits - 1, np.float16)


@ufunc("pyker.clrt.nextafter")
def clrt_nextafter(x: Number, y: Number) -> Number:
    """The next float after x, towards y."""
    type_ = maths_type(x, y)
    x, y = type_(x), type_(y)
    return next_half(x, y) if type_ is np.float16 else type_(np.nextafter(x, y))


@ufunc("pyker.clrt.pown")
def clrt_pown(x: Number, n: Number) -> Number:
    """x to the integer power n."""
    base, n = widened(floating(x)), whole(n)
    # A float32 holds only 24 bits of n, so the low byte, which decides the sign, is raised apart.
    low = abs(n) & 255 if abs(n) > 1 << 24 else 0
    low = -low if n < 0 else low
    power = clrt.pow(base, n - low)
    return maths_type(x)(power if low == 0 else power * clrt.pow(base, low))


@ufunc("pyker.clrt.powr", "pyker.clrt.native_powr", "pyker.clrt.half_powr")
def clrt_powr(x: Number, y: Number) -> Number:
    """x to the power y, as exp(y * log(x)) defines it: NaN for a negative x."""
    type_ = maths_type(x, y)
    x, y = type_(x), type_(y)
    has_no_limit = (y == 0 and (x == 0 or clrt.isinf(x))) or (x == 1 and clrt.isinf(y))
    return type_(math.nan) if has_no_limit or not x >= 0 or clrt.isnan(y) else clrt.pow(abs(x), y)


@ufunc("pyker.clrt.rootn")
def clrt_rootn(x: Number, n: Number) -> Number:
    """The nth root of x."""
    type_, base, n = maths_type(x), widened(floating(x)), whole(n)
    if n == 0 or (base < 0 and n % 2 == 0):
        return type_(math.nan)
    inverse = 1 / type(base)(n)
    root = clrt.pow(abs(base), inverse)
    if 0 < root < math.inf:
        # The power magnifies the rounding of 1 / n by log(x).
        root += root * (clrt.fma(-inverse, n, 1) * inverse * clrt.log(abs(base)))
    return type_(clrt.copysign(root, base) if n % 2 == 1 else root)


@ufunc("pyker.clrt.remquo")
def clrt_remquo(x: Number, y: Number) -> Pair:
    """The pair of remainder(x, y) and the low seven bits of its quotient, with that quotient's sign."""
    type_ = maths_type(x, y)
    x, y = widened(type_(x)), widened(type_(y))
    remainder = clrt.remainder(x, y)
    if clrt.isnan(remainder):
        return type_(remainder), 0
    rest = clrt.fmod(abs(x), abs(y) * 128)
    low = int(clrt.rint(rest / abs(y) - clrt.remainder(rest, y) / abs(y))) & 127
    return type_(remainder), -low if (x < 0) != (y < 0) else low


@ufunc("pyker.clrt.lgamma_r")
def clrt_lgamma_r(x: Number) -> Pair:
    """The pair of lgamma(x) and the sign of tgamma(x), which is 0 at a pole."""
    x = floating(x)
    floor = clrt.floor(x)
    return clrt.lgamma(x), 1 if x > 0 else 0 if not x > floor else -1 if clrt.fmod(floor, 2) != 0 else 1
