"""Updates of one element that no other work-item can come between. Each returns the old value.

In a kernel they compile to OpenCL's atomics. The Python here is what they mean, and what `host` runs.
"""

import builtins as _builtins
import operator as _operator
import typing as _typing
from collections.abc import Callable as _Callable

import numpy as _np

from ._array.ndarray import ndarray as _ndarray
from ._base.locks import fork_safe_lock as _fork_safe_lock

__all__ = ["add", "and_", "compare_exchange", "exchange", "max", "min", "or_", "sub", "xor"]

_Any: _typing.TypeAlias = _typing.Any
_Index: _typing.TypeAlias = _typing.SupportsIndex | tuple[_typing.SupportsIndex, ...]

_lock = _fork_safe_lock()  # Several threads may run kernels on one array.


def _element(name: str, a: _Any, index: _Index, kinds: str) -> tuple[int, ...]:
    if not isinstance(a, _np.ndarray | _ndarray):
        raise TypeError(f"atomic.{name} takes an array and an index into it, not {type(a).__name__}")
    if a.dtype.kind not in kinds or a.dtype.itemsize not in (4, 8):
        types = "int32, uint32, int64, uint64, float32 or float64"
        types = types if "f" in kinds else "int32, uint32, int64 or uint64"
        raise TypeError(f"atomic.{name} takes an array of {types}, not of {a.dtype}")
    parts = index if isinstance(index, tuple) else (index,)
    if any(isinstance(part, bool | _np.bool_) or not hasattr(part, "__index__") for part in parts):
        raise TypeError(f"the index for atomic.{name} must be an integer or a tuple of them, not {index!r}")
    if len(parts) != a.ndim:
        raise IndexError(f"atomic.{name} takes one index for each axis: {a.ndim}, not {len(parts)}")
    return tuple(map(_operator.index, parts))


def _stored(a: _Any, value: _Any) -> _Any:
    cell = _np.empty(1, a.dtype)
    cell[0] = value
    return cell[0]


def _update(
    name: str, combine: _Callable[[_Any, _Any], _Any], a: _Any, index: _Index, value: _Any, kinds: str = "iuf"
) -> _Any:
    element = _element(name, a, index, kinds)
    with _lock, _np.errstate(all="ignore"):
        value = _stored(a, value)
        old = a[element]
        a[element] = combine(old, value)
    return old


def add(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] += value`, with `value` first converted to the array's type."""
    return _update("add", _operator.add, a, index, value)


def sub(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] -= value`, with `value` first converted to the array's type."""
    return _update("sub", _operator.sub, a, index, value)


def min(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] = min(a[index], value)`."""
    return _update("min", _builtins.min, a, index, value)


def max(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] = max(a[index], value)`."""
    return _update("max", _builtins.max, a, index, value)


def and_(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] &= value`."""
    return _update("and_", _operator.and_, a, index, value, "iu")


def or_(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] |= value`."""
    return _update("or_", _operator.or_, a, index, value, "iu")


def xor(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] ^= value`."""
    return _update("xor", _operator.xor, a, index, value, "iu")


def exchange(a: _Any, index: _Index, value: _Any, /) -> _Any:
    """`a[index] = value`."""
    return _update("exchange", lambda _, new: new, a, index, value)


def compare_exchange(a: _Any, index: _Index, expected: _Any, value: _Any, /) -> _Any:
    """`a[index] = value`, if the element has the same bits as `expected`."""

    def choose(old: _Any, new: _Any) -> _Any:
        return new if old.tobytes() == _stored(a, expected).tobytes() else old

    return _update("compare_exchange", choose, a, index, value)
