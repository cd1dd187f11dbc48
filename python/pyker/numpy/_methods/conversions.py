"""Turning an array of one element into a Python value. Each of these waits for the device."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray


def _on_host(a: ndarray) -> Any:
    """NumPy then decides what is allowed. If that is nothing, it needs no elements to say so."""
    if a.size != 1:
        return np.broadcast_to(np.zeros((), a.dtype), a.shape)
    return a.get()[()] if a._stands_for_scalar() else a.get()


def to_bool(a: ndarray) -> bool:
    if a.size != 1:
        raise ValueError("the truth of an array is ambiguous unless it has one element: use any() or all()")
    return bool(_on_host(a))


def to_int(a: ndarray) -> int:
    return int(_on_host(a))


def to_float(a: ndarray) -> float:
    return float(_on_host(a))


def to_complex(a: ndarray) -> complex:
    return complex(_on_host(a))


def to_index(a: ndarray) -> int:
    if a.ndim or a.dtype.kind not in "iu":
        kind = f"{a.ndim}-d array of {a.dtype}" if a.ndim else a.dtype
        raise TypeError(f"a {kind} cannot be used as an integer")
    return operator.index(_on_host(a))


def to_round(a: ndarray, digits: int | None = None) -> Any:
    if a.ndim:
        raise TypeError("round() takes a scalar: use the array's method round")
    if digits is not None:
        return a.round(digits)
    number: Any = a.get()[()]
    return round(number)


def to_trunc(a: ndarray) -> int:
    return math.trunc(_on_host(a))


def to_hash(a: ndarray) -> int:
    if not a._stands_for_scalar():
        raise TypeError("unhashable type: 'pyker.ndarray'")
    return hash(_on_host(a))


def item(a: ndarray, *index: Any) -> Any:
    if not index:
        return _on_host(a).item()
    place = index[0] if len(index) == 1 else index
    return (a[place] if isinstance(place, tuple) else a.flat[operator.index(place)]).item()
