"""The operands of a vectorized function: numbers, NumPy arrays and device arrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.dtypes import dtype_name, refuse_masked

_PYTHON_NUMBERS = bool, int, float, complex


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | ndarray)


def as_operand(value: Any) -> Any:
    """Python's numbers stay as they are, so that they take the type of what they meet."""
    if type(value) in _PYTHON_NUMBERS:
        return value
    refuse_masked(value)
    operand = value if isinstance(value, ndarray | np.generic) else np.asarray(value)
    if operand.dtype.kind not in "biufc":
        raise TypeError(f"a vectorized function takes numbers and arrays of numbers, not {operand.dtype}")
    dtype_name(operand.dtype)
    return operand


def unwrapped(result: Any) -> Any:
    """A new array, or the scalar that stands for it if its rank is 0."""
    if isinstance(result, ndarray):
        result._is_scalar = result.ndim == 0
    return result[()] if isinstance(result, np.ndarray) and result.ndim == 0 else result


def as_number(name: str, value: Any) -> Any:
    if not isinstance(value, int | float | complex | np.number | np.bool_):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return unwrapped(as_operand(value))


def sample_of(operand: Any) -> Any:
    """A number of the type that the function will be given."""
    return operand.dtype.type(1) if is_array(operand) else operand


def devices_for(operands: tuple[object, ...], named: DeviceName | None) -> DeviceName | None:
    """Where to make arrays for a kernel on these operands. None is the default."""
    resident = tuple([operand for operand in operands if isinstance(operand, ndarray)])
    return _native.devices_for(resident) if resident and named is None else named


def in_native_order(operand: Any) -> Any:
    """A copy, if it is a byte-swapped array."""
    is_swapped = isinstance(operand, np.ndarray) and not operand.dtype.isnative
    return operand.astype(operand.dtype.newbyteorder("=")) if is_swapped else operand


def on_host(array: Any) -> Any:
    return array._host_view() if isinstance(array, ndarray) else array
