"""The operands of an element-wise operation, whose Python numbers are weakly typed."""

from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .primitives import as_array, device_dtype, is_python_number, where_loop

_KNOWN_CHOICES = _native.KnownTypes.of("where")


def as_operands(values: tuple[Any, ...], beside: Any = None) -> tuple[Any, ...]:
    """Device arrays, NumPy scalars, and Python's numbers, which stay weak."""
    beside = next((value for value in (beside, *values) if type(value) is ndarray), None)

    def convert(value: Any) -> Any:
        if is_python_number(value):
            return value
        if is_foreign(value):
            return as_array(value, beside)
        is_subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
        if not isinstance(value, ndarray | list | tuple) and not is_subclass and np.ndim(value) == 0:
            number = np.asarray(value)[()]
            device_dtype(np.asarray(value).dtype.newbyteorder("="))
            return number
        if type(value) is np.ndarray and not value.dtype.isnative:  # A ufunc's result is native.
            value = value.astype(value.dtype.newbyteorder("="))
        return as_array(value, beside)

    return tuple(map(convert, values))


def as_numbers_of(operands: tuple[Any, ...], dtypes: Any) -> tuple[Any, ...]:
    """With each number converted as NumPy does it, which may raise."""
    with np.errstate(all="ignore"):
        pairs = zip(operands, dtypes, strict=False)
        return tuple(x if isinstance(x, ndarray) else np.asarray(x, dtype)[()] for x, dtype in pairs)


def choose_between(condition: Any, x: Any, y: Any) -> ndarray:
    """`np.where(condition, x, y)`"""
    if (result := _KNOWN_CHOICES.apply((condition, x, y))) is not None:
        result._is_scalar = False
        return result
    operands = as_operands((condition, x, y))
    dtype = np.result_type(*(getattr(side, "dtype", side) for side in operands[1:]))
    loop = where_loop(device_dtype(dtype))
    _KNOWN_CHOICES.remember(operands, loop, False)
    result = _native.apply_as(loop, operands, (), None, None)
    if result is None:
        # Whether a Python int that does not fit wraps or raises depends on NumPy's version.
        sides = [s if isinstance(s, ndarray) else np.where(True, s, dtype.type(0))[()] for s in operands[1:]]
        result = _native.apply_as(
            loop, as_numbers_of((operands[0], *sides), (bool, dtype, dtype)), (), None, None
        )
    assert result is not None
    return result
