"""OpenCL's common functions."""

import math

from .. import _primitives as clrt
from .._intrinsics import Number, ufunc
from ..number_types import common_type, floating, maths_type
from .maths import quotient


@ufunc("pyker.clrt.degrees")
def clrt_degrees(radians: Number) -> Number:
    """The angle in degrees."""
    return floating(radians) * (180 / math.pi)


@ufunc("pyker.clrt.radians")
def clrt_radians(degrees: Number) -> Number:
    """The angle in radians."""
    return floating(degrees) * (math.pi / 180)


@ufunc("pyker.clrt.mix")
def clrt_mix(x: Number, y: Number, share: Number) -> Number:
    """x + (y - x) * share."""
    type_ = maths_type(x, y, share)
    return type_(x) + (type_(y) - type_(x)) * type_(share)


@ufunc("pyker.clrt.step")
def clrt_step(edge: Number, x: Number) -> Number:
    """0 if x < edge, or else 1."""
    type_ = maths_type(edge, x)
    return type_(0) if type_(x) < type_(edge) else type_(1)


@ufunc("pyker.clrt.smoothstep")
def clrt_smoothstep(low: Number, high: Number, x: Number) -> Number:
    """0 up to `low`, 1 from `high` on, and a cubic between them."""
    type_ = maths_type(low, high, x)
    share = clrt.fmin(clrt.fmax(quotient(type_(x) - type_(low), type_(high) - type_(low)), 0), 1)
    return share * share * (3 - 2 * share)


@ufunc("pyker.clrt.sign")
def clrt_sign(x: Number) -> Number:
    """1 or -1. A zero keeps its sign, and NaN gives 0."""
    x = floating(x)
    return x if x == 0 else type(x)(0) if clrt.isnan(x) else clrt.copysign(type(x)(1), x)


@ufunc("pyker.clrt.min")
def clrt_min(x: Number, y: Number) -> Number:
    """y if y < x, or else x."""
    type_ = common_type(x, y)
    return min(type_(x), type_(y))


@ufunc("pyker.clrt.max")
def clrt_max(x: Number, y: Number) -> Number:
    """y if x < y, or else x."""
    type_ = common_type(x, y)
    return max(type_(x), type_(y))
