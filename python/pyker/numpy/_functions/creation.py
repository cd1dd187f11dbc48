"""New arrays: empty, constant, and copies of others."""

from __future__ import annotations

import contextlib
import operator
from typing import Any

import numpy as np

from pyker import _creation
from pyker._array import allocation
from pyker._array.ndarray import memory_order, ndarray
from pyker._base.devices import DeviceName
from pyker._base.dtypes import NAME_OF
from pyker._interop.foreign import is_foreign
from .._machinery.dispatch import FUNCTIONS, implements
from .._machinery.primitives import (
    NotOnDevice,
    as_array,
    as_viewable,
    converted,
    device_dtype,
    filled,
    holds_arrays,
    stacked_as,
    strided,
)
from .._machinery.views import broadcast_to, is_contiguous, order_letter

implements("from_dlpack")(_creation.from_dlpack)


def _axes_in(order: str, rank: int) -> range:
    return range(rank)[:: -1 if order == "F" else 1]


def _storable(dtype: Any) -> np.dtype[Any]:
    """Records can be kept on a device, though only their fields can be computed with."""
    element: np.dtype[Any] = np.dtype(dtype)
    if element.base.names is None:
        device_dtype(element.base)
    else:
        for name in element.base.names:
            _storable(element.base[name])
    return element


@implements("empty")
def empty(shape: Any, dtype: Any = None, order: Any = "C", *, device: DeviceName | None = None) -> ndarray:
    return allocation.empty(shape, _storable(dtype), order_letter(order, "CF"), device=device)


def new_array(shape: Any, dtype: Any, buffer: Any, offset: Any, strides: Any, order: Any) -> Any:
    """`ndarray(...)`"""
    if buffer is None and strides is None:
        return FUNCTIONS["empty"](shape, dtype, order)
    if not isinstance(buffer, ndarray):
        theirs = np.ndarray(shape, dtype, buffer, offset, strides, order)
        if buffer is not None:
            with contextlib.suppress(NotOnDevice):
                return as_viewable(theirs)
            return theirs
        buffer, offset = empty(theirs.nbytes, np.uint8), 0
    if not (is_contiguous(buffer, "C") or is_contiguous(buffer, "F")):
        raise ValueError("the buffer of an array must be contiguous")
    element = device_dtype(dtype)
    # NumPy checks the request against a block that is as large, whose pages are never touched.
    model = np.ndarray(shape, element, np.empty(buffer.nbytes, np.uint8), offset, strides, order)
    return strided(buffer, buffer.shape, buffer.strides)._view(
        model.shape, model.strides, operator.index(offset), NAME_OF[element]
    )


@implements("zeros")
def zeros(shape: Any, dtype: Any = None, order: Any = "C", *, device: DeviceName | None = None) -> ndarray:
    return allocation.zeros(shape, _storable(dtype), order_letter(order, "CF"), device=device)


@implements("ones")
def ones(shape: Any, dtype: Any = None, order: Any = "C", *, device: DeviceName | None = None) -> ndarray:
    return full(shape, 1, np.dtype(dtype), order, device=device)


@implements("full")
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C", *, device: DeviceName | None = None
) -> ndarray:
    lengths = allocation.as_shape(shape)
    if min(lengths, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    axes = _axes_in(order_letter(order, "CF"), len(lengths))
    if isinstance(fill_value, ndarray) or is_foreign(fill_value) or np.ndim(fill_value):
        value = asarray(fill_value, device=device)
        element = value.dtype if dtype is None else device_dtype(dtype)
        return converted(broadcast_to(value, lengths), element, axes)
    number: Any = np.full((), fill_value, dtype)
    device_dtype(number.dtype)
    return filled(lengths, number[()], axes, device)


def _copied(a: ndarray, dtype: np.dtype[Any], order: str) -> ndarray:
    if order == "A":
        order = "F" if is_contiguous(a, "F") and not is_contiguous(a, "C") else "C"
    return converted(a, dtype, memory_order(a) if order == "K" else _axes_in(order, a.ndim))


def _is_in_order(a: ndarray, order: str) -> bool:
    if order == "A":
        return is_contiguous(a, "C") or is_contiguous(a, "F")
    return order == "K" or is_contiguous(a, order)


@implements("array")
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: Any = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceName | None = None,
) -> ndarray:
    letter = order_letter(order, "KACF")
    if holds_arrays(object):
        if copy is False:
            raise ValueError("a list cannot become an array without a copy")
        object, copy = as_array(object) if dtype is None else stacked_as(object, device_dtype(dtype)), None
    if is_foreign(object):
        object, copy = (
            _creation.asarray(object, dtype, device=device, copy=copy),
            False if copy is False else None,
        )
    if not isinstance(object, ndarray):
        if subok and isinstance(object, np.ndarray) and type(object) is not np.ndarray:
            raise NotOnDevice(f"a {type(object).__name__} is more than its elements")
        source = np.array(object, dtype, copy=False if copy is False else None, order=letter, ndmin=ndmin)
        _storable(source.dtype)
        return _creation.asarray(source, device=device, copy=copy)
    if object.dtype.names is not None:
        return _creation.asarray(object, dtype, device=device, copy=copy)
    element = object.dtype if dtype is None else device_dtype(dtype)
    result = (
        object
        if device is None
        else _creation.asarray(object, device=device, copy=False if copy is False else None)
    )
    if element != result.dtype or result._is_scalar or not (letter == "A" or _is_in_order(result, letter)):
        if copy is False:
            raise ValueError("a copy is needed, to give the array that dtype or order")
        copy = True
    result = _copied(result, element, letter) if copy else result
    return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result


@implements("asarray")
def asarray(
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    device: DeviceName | None = None,
    copy: bool | None = None,
) -> ndarray:
    return array(a, dtype, copy=copy, order=order, device=device)


@implements("asanyarray")
def asanyarray(
    a: Any,
    dtype: Any = None,
    order: Any = None,
    *,
    device: DeviceName | None = None,
    copy: bool | None = None,
) -> ndarray:
    return array(a, dtype, copy=copy, order=order, subok=True, device=device)


@implements("ascontiguousarray")
def ascontiguousarray(a: Any, dtype: Any = None) -> ndarray:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@implements("asfortranarray")
def asfortranarray(a: Any, dtype: Any = None) -> ndarray:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@implements("copy")
def copy(a: Any, order: Any = "K", subok: bool = False) -> ndarray:
    return array(a, order=order, subok=subok)


def as_type(a: ndarray, dtype: Any, order: Any, casting: Any, copy: bool) -> ndarray:
    element, letter = device_dtype(dtype), order_letter(order, "KACF")
    if casting != "unsafe" and not np.can_cast(a.dtype, element, casting):
        raise TypeError(f"cannot cast an array from {a.dtype} to {element} by the rule {casting!r}")
    if not copy and element == a.dtype and _is_in_order(a, letter):
        return a
    result = _copied(a, element, letter)
    result._is_scalar = a._is_scalar
    return result


@implements("astype")
def astype(x: Any, dtype: Any, /, *, copy: bool = True, device: DeviceName | None = None) -> ndarray:
    if not isinstance(x, ndarray | np.ndarray | np.generic):
        raise TypeError(f"astype takes an array, not {type(x).__name__}")
    result = as_type(as_array(x), dtype, "K", "unsafe", copy)
    return result if device is None else result.to_device(device)
