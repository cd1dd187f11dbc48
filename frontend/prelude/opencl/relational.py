"""OpenCL's relational functions, which give bools here."""

import math

import numpy as np

from .. import _primitives as clrt
from .._intrinsics import Number, Value, provides, refuse, ufunc
from ..number_types import (
    common_type,
    floating,
    is_bool,
    is_whole,
    maths_type,
    numpy_number,
    signed_type,
    unsigned_bits,
    viewed,
)


@ufunc("pyker.clrt.isequal")
def clrt_isequal(x: Number, y: Number) -> bool:
    """x == y."""
    return bool(x == y)


@ufunc("pyker.clrt.isnotequal")
def clrt_isnotequal(x: Number, y: Number) -> bool:
    """x != y."""
    return bool(x != y)


@ufunc("pyker.clrt.isgreater")
def clrt_isgreater(x: Number, y: Number) -> bool:
    """x > y."""
    return bool(x > y)


@ufunc("pyker.clrt.isgreaterequal")
def clrt_isgreaterequal(x: Number, y: Number) -> bool:
    """x >= y."""
    return bool(x >= y)


@ufunc("pyker.clrt.isless")
def clrt_isless(x: Number, y: Number) -> bool:
    """x < y."""
    return bool(x < y)


@ufunc("pyker.clrt.islessequal")
def clrt_islessequal(x: Number, y: Number) -> bool:
    """x <= y."""
    return bool(x <= y)


@ufunc("pyker.clrt.islessgreater")
def clrt_islessgreater(x: Number, y: Number) -> bool:
    """x < y or x > y."""
    return bool(x < y or x > y)


@ufunc("pyker.clrt.isordered")
def clrt_isordered(x: Number, y: Number) -> bool:
    """Whether neither is NaN."""
    return not clrt_isunordered(x, y)


@ufunc("pyker.clrt.isunordered")
def clrt_isunordered(x: Number, y: Number) -> bool:
    """Whether either is NaN."""
    return bool(clrt.isnan(x) or clrt.isnan(y))


@ufunc("pyker.clrt.isnormal")
def clrt_isnormal(x: Number) -> bool:
    """Whether x is finite, and neither zero nor subnormal."""
    return bool(np.finfo(maths_type(x)).tiny <= abs(floating(x)) < math.inf)


@ufunc("pyker.clrt.signbit")
def clrt_signbit(x: Number) -> bool:
    """Whether x has a minus sign, as -0.0 does."""
    return top_bit(unsigned_bits(numpy_number(floating(x))))


def top_bit(x: Number) -> bool:
    """OpenCL's masks are true where this is set. A bool counts as all ones or all zeros."""
    if is_bool(x):
        return bool(x)
    if not is_whole(x):
        refuse("a mask holds bools or integers")
    x = numpy_number(x)
    return bool(x.view(signed_type(x.dtype.itemsize)) < 0)


@provides("pyker.clrt.any")
def clrt_any(mask: Value) -> bool:
    """Whether any element is True, or an integer whose top bit is set."""
    if isinstance(mask, np.ndarray):
        return any(top_bit(mask.flat[k]) for k in range(mask.size))
    return top_bit(mask)


@provides("pyker.clrt.all")
def clrt_all(mask: Value) -> bool:
    """Whether every element is True, or an integer whose top bit is set."""
    if isinstance(mask, np.ndarray):
        return all(top_bit(mask.flat[k]) for k in range(mask.size))
    return top_bit(mask)


@provides("pyker.clrt.select")
def clrt_select(x: Value, y: Value, mask: Value) -> Value:
    """y if `mask` else x. In an array of integers, only the top bit of each counts."""
    if isinstance(mask, np.ndarray) and mask.dtype.kind != "b":
        if mask.dtype.kind not in ("i", "u"):
            refuse("a mask holds bools or integers")
        return np.where(mask >> (8 * mask.dtype.itemsize - 1), y, x)
    if isinstance(x, np.ndarray) or isinstance(y, np.ndarray) or isinstance(mask, np.ndarray):
        return np.where(mask, y, x)
    type_ = common_type(x, y)
    return type_(y) if mask else type_(x)


@ufunc("pyker.clrt.bitselect")
def clrt_bitselect(x: Number, y: Number, mask: Number) -> Number:
    """The bits of y where `mask` has ones, and those of x elsewhere."""
    type_ = common_type(x, y, mask)
    x, y, mask = numpy_number(type_(x)), numpy_number(type_(y)), numpy_number(type_(mask))
    bits = unsigned_bits(x) & ~unsigned_bits(mask) | unsigned_bits(y) & unsigned_bits(mask)
    return type_(viewed(bits, type(x)))
