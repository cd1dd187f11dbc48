"""The types that clrt's functions compute in."""

import numpy as np

from ._intrinsics import Number, NumberType, Value, refuse


def is_complex(x: Value) -> bool:
    return isinstance(x, (complex, np.complexfloating))


def is_float(x: Value) -> bool:
    return isinstance(x, (float, np.floating))


def is_bool(x: Value) -> bool:
    return isinstance(x, (bool, np.bool_))


def is_whole(x: Value) -> bool:
    return isinstance(x, (int, np.integer))


def is_number(x: Value) -> bool:
    return isinstance(x, (int, float, complex, np.generic))


def common_type(x: Number, y: Number = False, z: Number = False) -> NumberType:
    """The type of x + y + z, which must be real. False never changes that type."""
    if is_complex(x) or is_complex(y) or is_complex(z):
        refuse("this function takes real numbers, not complex ones")
    if isinstance(x, np.generic) or isinstance(y, np.generic) or isinstance(z, np.generic):
        return np.result_type(x, y, z).type
    return float if is_float(x) or is_float(y) or is_float(z) else int


def maths_type(x: Number, y: Number = False, z: Number = False) -> NumberType:
    """As `common_type`, but integers become doubles."""
    type_ = common_type(x, y, z)
    if is_float(type_(0)):
        return type_
    return float if type_ is int else np.float64


def floating(x: Number) -> Number:
    return maths_type(x)(x)


def widened(x: Number) -> Number:
    """A float16 as a float32, for work that should be rounded only at its end."""
    return np.float32(x) if isinstance(x, np.float16) else x


def numpy_number(x: Number) -> Number:
    """A Python number as NumPy's own type for it, which wraps, and never raises on division."""
    return np.result_type(x).type(x)


def signed_type(size: int) -> NumberType:
    return np.int8 if size == 1 else np.int16 if size == 2 else np.int32 if size == 4 else np.int64


def unsigned_type(size: int) -> NumberType:
    return np.uint8 if size == 1 else np.uint16 if size == 2 else np.uint32 if size == 4 else np.uint64


def half_bits(x: Number) -> Number:
    """A device holds a float16 in a float32, so its bits must be computed."""
    size, bits = abs(np.float32(x)), np.float32(x).view(np.uint32)
    if size < 2.0**-14:
        return np.uint16(bits >> 16 & 0x8000 | np.uint32(size * 2.0**24))
    exponent = (bits >> 23 & 0xFF) - 112 if size < 2.0**16 else np.uint32(31)
    return np.uint16(bits >> 16 & 0x8000 | exponent << 10 | bits >> 13 & 0x3FF)


def half_of_bits(bits: Number) -> Number:
    wide = np.uint32(bits)
    exponent, fraction = wide >> 10 & 31, wide & 0x3FF
    if exponent == 0:
        size = np.float32(fraction) * 2.0**-24
    else:
        size = ((np.uint32(255) if exponent == 31 else exponent + 112) << 23 | fraction << 13).view(
            np.float32
        )
    return np.float16(-size if wide >> 15 else size)


def viewed(x: Number, type_: NumberType) -> Number:
    bits = half_bits(x) if isinstance(x, np.float16) else x
    return half_of_bits(bits.view(np.uint16)) if type_ is np.float16 else bits.view(type_)


def unsigned_bits(x: Number) -> Number:
    return viewed(x, unsigned_type(x.dtype.itemsize))


def whole(x: Value) -> int:
    if not is_whole(x):
        refuse("this argument must be an integer", "convert it with int(...)")
    return int(x)
