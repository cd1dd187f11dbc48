"""Which arrays hold what a pointer in C points to."""

from __future__ import annotations

import ctypes
import math
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from .c_types import CType

CTYPES_AGGREGATES = ctypes.Structure, ctypes.Union, ctypes.Array


def from_ctypes(value: Any) -> Any:
    """An array on the memory of one of ctypes' arrays or structures."""
    kind: Any = type(value)
    shape: list[Any] = []
    while hasattr(kind, "_length_") and not hasattr(kind, "_fields_"):
        shape.append(kind._length_)
        kind = kind._type_
    if issubclass(kind, CTYPES_AGGREGATES):  # NumPy cannot describe bit fields or inherited fields.
        return np.ndarray(shape, (np.void, ctypes.sizeof(kind)), value)
    return np.ndarray(shape, kind, value)


def as_it_lies(value: Any) -> Any:
    """An array whose C order is the order of this one's memory. Anything else is left as it is."""
    if isinstance(value, CTYPES_AGGREGATES):
        return from_ctypes(value)
    is_plain = isinstance(value, np.ndarray) or (isinstance(value, ndarray) and value.dtype.names is None)
    is_turned = is_plain and value.ndim > 1 and value.flags.f_contiguous and not value.flags.c_contiguous
    return value.T if is_turned else value


def _leaves(dtype: np.dtype[Any]) -> set[np.dtype[Any]]:
    if dtype.names is None:
        return {dtype.base}
    return {leaf for name in dtype.names for leaf in _leaves(dtype[name].base)}


def _size_without_padding(dtype: np.dtype[Any]) -> int:
    if dtype.subdtype is not None:
        return _size_without_padding(dtype.base) * math.prod(dtype.shape)
    if dtype.names is None:
        return dtype.itemsize
    return sum(_size_without_padding(dtype[name]) for name in dtype.names)


def _part_size(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize // 2 if dtype.kind == "c" else {"S": 1, "U": 4}.get(dtype.kind, dtype.itemsize)


def _is_stored_as(dtype: np.dtype[Any], element: np.dtype[Any]) -> bool:
    is_float = dtype.kind in "fc"
    if _part_size(dtype) != element.itemsize:
        return dtype == np.uint8 and element.kind != "f"  # Such as a pixel in a uint.
    # An unsigned integer also serves for the bits of a float.
    return is_float == (element.kind == "f") or element.kind == "u" or dtype == np.uint16


def suits(kind: CType, array: Any) -> bool:
    """False where C would read other numbers than the array holds."""
    dtype, (size, element, _, alignment) = array.dtype, kind
    if dtype.kind == "V" and dtype.names is None:
        return size <= 1 or dtype.itemsize % size == 0
    if element is None:
        if dtype.names is not None:
            return size in (0, dtype.itemsize)
        is_row = array.ndim > 1 and size == array.itemsize * array.shape[-1]
        # A struct is aligned as its widest member is, so it has no number that is wider than that.
        return size == 0 or is_row or _part_size(dtype) <= alignment
    if dtype.names is not None and size == 1:  # Records are often read byte by byte.
        return True
    is_whole = dtype.itemsize in (size, _size_without_padding(dtype))
    return is_whole and all(_is_stored_as(leaf, element) for leaf in _leaves(dtype))
