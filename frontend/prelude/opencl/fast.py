"""OpenCL's half_ and native_ functions. Part of the prelude: see _intrinsics.py."""

import math

from pyker import clrt
from pyker._intrinsics import Number, ufunc

from ..number_types import floating, maths_type, widened
from .maths import quotient


@ufunc("pyker.clrt.half_cos")
def clrt_half_cos(x: Number) -> Number:
    """cos(x)."""
    return clrt.cos(x)


@ufunc("pyker.clrt.half_sin")
def clrt_half_sin(x: Number) -> Number:
    """sin(x)."""
    return clrt.sin(x)


@ufunc("pyker.clrt.half_tan")
def clrt_half_tan(x: Number) -> Number:
    """tan(x)."""
    return clrt.tan(x)


@ufunc("pyker.clrt.half_exp")
def clrt_half_exp(x: Number) -> Number:
    """exp(x)."""
    return clrt.exp(x)


@ufunc("pyker.clrt.half_exp2")
def clrt_half_exp2(x: Number) -> Number:
    """2**x."""
    return clrt.exp2(x)


@ufunc("pyker.clrt.half_exp10")
def clrt_half_exp10(x: Number) -> Number:
    """10**x."""
    return clrt.exp10(x)


@ufunc("pyker.clrt.half_log")
def clrt_half_log(x: Number) -> Number:
    """log(x)."""
    return clrt.log(x)


@ufunc("pyker.clrt.half_log2")
def clrt_half_log2(x: Number) -> Number:
    """log2(x)."""
    return clrt.log2(x)


@ufunc("pyker.clrt.half_log10")
def clrt_half_log10(x: Number) -> Number:
    """log10(x)."""
    return clrt.log10(x)


@ufunc("pyker.clrt.half_sqrt")
def clrt_half_sqrt(x: Number) -> Number:
    """sqrt(x)."""
    return clrt.sqrt(x)


@ufunc("pyker.clrt.half_rsqrt")
def clrt_half_rsqrt(x: Number) -> Number:
    """1 / sqrt(x)."""
    return clrt.rsqrt(x)


@ufunc("pyker.clrt.native_tan")
def clrt_native_tan(x: Number) -> Number:
    """tan(x), roughly."""
    return quotient(clrt.native_sin(x), clrt.native_cos(x))


@ufunc("pyker.clrt.native_exp2")
def clrt_native_exp2(x: Number) -> Number:
    """2**x, roughly."""
    return maths_type(x)(clrt.native_exp(widened(floating(x)) * math.log(2)))


@ufunc("pyker.clrt.native_exp10")
def clrt_native_exp10(x: Number) -> Number:
    """10**x, roughly."""
    return maths_type(x)(clrt.native_exp(widened(floating(x)) * math.log(10)))


@ufunc("pyker.clrt.native_log2")
def clrt_native_log2(x: Number) -> Number:
    """log2(x), roughly."""
    return clrt.native_log(x) * (1 / math.log(2))


@ufunc("pyker.clrt.native_log10")
def clrt_native_log10(x: Number) -> Number:
    """log10(x), roughly."""
    return clrt.native_log(x) * (1 / math.log(10))


@ufunc("pyker.clrt.native_divide", "pyker.clrt.half_divide")
def clrt_native_divide(x: Number, y: Number) -> Number:
    """x / y."""
    return quotient(x, y)


@ufunc("pyker.clrt.native_recip", "pyker.clrt.half_recip")
def clrt_native_recip(x: Number) -> Number:
    """1 / x."""
    return quotient(1, x)
