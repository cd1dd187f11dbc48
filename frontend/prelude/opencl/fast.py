"""OpenCL's half_ and native_ functions that are made of others."""

import math

from .. import _primitives as clrt
from .._intrinsics import Number, ufunc
from ..number_types import floating, maths_type, widened
from .maths import quotient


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
