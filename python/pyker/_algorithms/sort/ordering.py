"""NumPy's order of numbers, for kernels: NaN is last, and the two zeros are equal."""

from typing import Any

import numpy as np

from pyker import clrt

DIGITS = 256


def _nan_class(z: Any) -> Any:
    """Complex numbers are ordered by this, then by their real parts, then by their imaginary parts."""
    return 2 * int(z.real != z.real) + int(z.imag != z.imag)


def _real_precedes(x: Any, y: Any) -> Any:
    return (x == x) & ~(x >= y)


def precedes(x: Any, y: Any) -> Any:
    if isinstance(x, np.complexfloating):
        if _nan_class(x) != _nan_class(y):
            return np.bool_(_nan_class(x) < _nan_class(y))
        return _real_precedes(x.real, y.real) | (
            ~_real_precedes(y.real, x.real) & _real_precedes(x.imag, y.imag)
        )
    if isinstance(x, np.floating):
        return _real_precedes(x, y)
    return x < y


def _float_key(bits: Any, infinity: int) -> Any:
    """An unsigned integer that is ordered as the float whose bits these are."""
    unsigned = type(bits)
    sign = unsigned(1 << (np.iinfo(unsigned).bits - 1))
    magnitude = bits & ~sign
    key = sign - magnitude if bits >= sign else sign + magnitude
    return ~unsigned(0) if magnitude > infinity else key


def _key(x: Any) -> Any:
    if isinstance(x, np.float16):
        return _float_key(clrt.as_ushort(x), 0x7C00)
    if isinstance(x, np.float32):
        return _float_key(clrt.as_uint(x), 0x7F80_0000)
    if isinstance(x, np.float64):
        return _float_key(clrt.as_ulong(x), 0x7FF0_0000_0000_0000)
    if isinstance(x, np.signedinteger):
        unsigned = np.uint64 if isinstance(x, np.int64) else np.uint32
        return unsigned(x) ^ unsigned(1 << (np.iinfo(type(x)).bits - 1))
    return x


def _byte(key: Any, place: int) -> int:
    if isinstance(key, np.uint64):
        return int(np.uint8(key >> np.uint64(8 * place & 63)))
    return int(np.uint8(np.uint32(key) >> np.uint32(8 * place & 31)))


def digit_count(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize + (dtype.kind == "c")


def digit(x: Any, place: int, itemsize: int) -> Any:
    """Numbers are ordered as their `digit_count` digits are. Place 0 counts least."""
    if not isinstance(x, np.complexfloating):
        return _byte(_key(x), place)
    if place == itemsize:
        return _nan_class(x)
    half = itemsize // 2
    return _byte(_key(x.imag if place < half else x.real), place % half)
