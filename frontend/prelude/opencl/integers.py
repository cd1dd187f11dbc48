"""OpenCL's integer functions, for which a Python int is a long."""

import numpy as np

from .. import _primitives as clrt
from .._intrinsics import Number, NumberType, refuse, ufunc
from ..number_types import common_type, is_whole, signed_type, unsigned_bits, unsigned_type


def integer_types(x: Number, y: Number = False, z: Number = False) -> tuple[NumberType, NumberType]:
    """The result's type, and the NumPy type to compute in."""
    type_ = common_type(x, y, z)
    if not is_whole(type_(0)):
        refuse("this function takes integers of types that promote to an integer type")
    return type_, np.int64 if type_ is int else type_


@ufunc("pyker.clrt.abs")
def clrt_abs(x: Number) -> Number:
    """The magnitude of an integer, in the unsigned type of its size."""
    type_, _ = integer_types(x)
    return abs(int(x)) if type_ is int else unsigned_bits(abs(x))


@ufunc("pyker.clrt.abs_diff")
def clrt_abs_diff(x: Number, y: Number) -> Number:
    """abs(x - y) without overflow, in the unsigned type of their size."""
    type_, _ = integer_types(x, y)
    distance = max(type_(x), type_(y)) - min(type_(x), type_(y))
    if type_ is int and distance < 0:
        raise OverflowError("the distance does not fit in 64 bits")
    return distance if type_ is int else unsigned_bits(distance)


@ufunc("pyker.clrt.add_sat")
def clrt_add_sat(x: Number, y: Number) -> Number:
    """x + y, held within the range of the type."""
    type_, fixed = integer_types(x, y)
    x, y = fixed(x), fixed(y)
    total = x + y
    if (total < x) == (y < 0):
        return type_(total)
    return type_(np.iinfo(fixed).min) if y < 0 else type_(np.iinfo(fixed).max)


@ufunc("pyker.clrt.sub_sat")
def clrt_sub_sat(x: Number, y: Number) -> Number:
    """x - y, held within the range of the type."""
    type_, fixed = integer_types(x, y)
    x, y = fixed(x), fixed(y)
    difference = x - y
    if (difference > x) == (y < 0):
        return type_(difference)
    return type_(np.iinfo(fixed).max) if y < 0 else type_(np.iinfo(fixed).min)


@ufunc("pyker.clrt.hadd")
def clrt_hadd(x: Number, y: Number) -> Number:
    """(x + y) >> 1 without overflow."""
    type_, _ = integer_types(x, y)
    return (type_(x) & type_(y)) + ((type_(x) ^ type_(y)) >> 1)


@ufunc("pyker.clrt.rhadd")
def clrt_rhadd(x: Number, y: Number) -> Number:
    """(x + y + 1) >> 1 without overflow."""
    type_, _ = integer_types(x, y)
    return (type_(x) | type_(y)) - ((type_(x) ^ type_(y)) >> 1)


@ufunc("pyker.clrt.mul24")
def clrt_mul24(x: Number, y: Number) -> Number:
    """x * y."""
    type_, fixed = integer_types(x, y)
    return type_(fixed(x) * fixed(y))


@ufunc("pyker.clrt.mad24")
def clrt_mad24(x: Number, y: Number, z: Number) -> Number:
    """x * y + z."""
    type_, fixed = integer_types(x, y, z)
    return type_(fixed(x) * fixed(y) + fixed(z))


@ufunc("pyker.clrt.mad_hi")
def clrt_mad_hi(x: Number, y: Number, z: Number) -> Number:
    """mul_hi(x, y) + z."""
    type_, fixed = integer_types(x, y, z)
    return type_(clrt.mul_hi(fixed(x), fixed(y)) + fixed(z))


@ufunc("pyker.clrt.mad_sat")
def clrt_mad_sat(x: Number, y: Number, z: Number) -> Number:
    """x * y + z, held within the range of the type."""
    type_, fixed = integer_types(x, y, z)
    x, y, z = fixed(x), fixed(y), fixed(z)
    low = x * y + z
    carry = unsigned_bits(low) < unsigned_bits(z)
    high = clrt.mul_hi(x, y) + fixed(carry) - fixed(z < 0)
    if high + fixed(low < 0) == 0:
        return type_(low)
    return type_(np.iinfo(fixed).min) if high < 0 else type_(np.iinfo(fixed).max)


@ufunc("pyker.clrt.rotate")
def clrt_rotate(x: Number, count: Number) -> Number:
    """The bits of x, rotated left."""
    type_, fixed = integer_types(x, count)
    bits, last = unsigned_bits(fixed(x)), np.iinfo(fixed).bits - 1
    left = unsigned_bits(fixed(count)) & last
    return type_((bits << left | bits >> (-left & last)).view(fixed))


@ufunc("pyker.clrt.upsample")
def clrt_upsample(high: Number, low: Number) -> Number:
    """The integer of twice the size whose halves are `high` and `low`."""
    if not (isinstance(high, np.integer) and high.dtype.itemsize < 8 and is_whole(low)):
        refuse("upsample() takes NumPy integers of up to 32 bits")
    size = high.dtype.itemsize
    wide = signed_type(2 * size) if isinstance(high, np.signedinteger) else unsigned_type(2 * size)
    return wide(high) << 8 * size | wide(unsigned_type(size)(low))
