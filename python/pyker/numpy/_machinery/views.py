"""The views that all others are made from."""

from __future__ import annotations

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

from pyker._array.allocation import as_shape
from pyker._array.ndarray import ndarray
from .dispatch import implements
from .primitives import as_array, as_viewable, converted, strided


def order_letter(order: Any, allowed: str) -> Any:
    """None stands for the first that is allowed."""
    if order is None:
        return allowed[0]
    if not isinstance(order, str):
        raise TypeError(f"order must be a string, not {type(order).__name__}")
    if len(order) != 1 or order.upper() not in allowed:
        raise ValueError(f"order must be one of {', '.join(map(repr, allowed))}, not {order!r}")
    return order.upper()


def is_contiguous(a: ndarray, order: str) -> bool:
    expected = a.itemsize
    for length, stride in list(zip(a.shape, a.strides, strict=True))[:: 1 if order == "F" else -1]:
        if length != 1 and stride != expected:
            return a.size == 0
        expected *= length
    return True


@implements("transpose")
def transpose(a: Any, axes: Any = None) -> ndarray:
    a = as_viewable(a)
    shape, strides = a.shape, a.strides
    if axes is None:
        return a if a._is_scalar else strided(a, shape[::-1], strides[::-1])
    order = as_shape(axes)
    if len(order) != a.ndim:
        raise ValueError(f"the axes {order} do not match an array of {a.ndim} dimensions")
    order = normalize_axis_tuple(order, a.ndim, "axes")
    return strided(a, [shape[axis] for axis in order], [strides[axis] for axis in order])


def resolved(shape: Any, size: int) -> tuple[int, ...]:
    lengths = as_shape(shape)
    unknown = [axis for axis, length in enumerate(lengths) if length < 0]
    if len(unknown) > 1:
        raise ValueError("only one length of a shape can be unknown")
    known = math.prod(length for length in lengths if length >= 0)
    if (known == 0 or size % known) if unknown else known != size:
        raise ValueError(f"cannot reshape an array of size {size} into the shape {lengths}")
    if math.prod(length for length in lengths if length > 0) >= 1 << 48:
        raise ValueError(f"the shape {lengths} is too large")
    return tuple(size // known if length < 0 else length for length in lengths)


@implements("reshape")
def reshape(a: Any, /, shape: Any, order: Any = "C", *, copy: bool | None = None) -> ndarray:
    array = as_viewable(a)
    lengths = resolved(shape, array.size)
    letter = order_letter(order, "CFA")
    if letter == "F" or (letter == "A" and is_contiguous(array, "F") and not is_contiguous(array, "C")):
        return transpose(reshape(transpose(array), lengths[::-1], copy=copy))
    if array._is_scalar and not lengths:
        return array
    view = None if copy or array._is_scalar else array._reshaped(lengths)
    if view is None:
        if copy is False and not array._is_scalar:
            raise ValueError(f"the shape {lengths} needs a copy of this array")
        view = converted(array, array.dtype, range(array.ndim))._reshaped(lengths)
    assert view is not None
    return view


@implements("broadcast_to")
def broadcast_to(array: Any, shape: Any, subok: bool = False) -> ndarray:
    a, lengths = as_array(array), as_shape(shape)
    extra = len(lengths) - a.ndim
    if min(lengths, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    if extra < 0 or any(own not in (1, new) for own, new in zip(a.shape, lengths[extra:], strict=True)):
        raise ValueError(f"could not broadcast from shape {a.shape} into shape {lengths}")
    strides = [0 if length == 1 else stride for length, stride in zip(a.shape, a.strides, strict=True)]
    return strided(a, lengths, [0] * extra + strides, read_only=True)
