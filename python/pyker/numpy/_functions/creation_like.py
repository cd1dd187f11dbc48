"""New arrays with the shape, dtype, layout and device of another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._interop.foreign import is_foreign
from .._machinery.dispatch import implements
from .._machinery.primitives import NotOnDevice, as_either_array
from .axes import axes_in_order
from .creation import empty, full, ones, zeros
from .index_arithmetic import valid_shape


def _like(
    make: Callable[..., ndarray], a: Any, dtype: Any, order: str | None, subok: bool, shape: Any, device: Any
) -> ndarray:
    if isinstance(a, ndarray):
        device = a._devices if device is None else device
    elif subok and isinstance(a, np.ndarray) and type(a) is not np.ndarray:
        raise NotOnDevice(f"a device has no {type(a).__name__}")
    else:
        a = as_either_array(a)
    lengths = a.shape if shape is None else valid_shape(shape)
    axes = axes_in_order(a, "K" if order is None else order)
    if len(lengths) != a.ndim:
        fortran = order in ("F", "f") or (order in ("A", "a") and axes != sorted(axes))
        axes = sorted(range(len(lengths)), reverse=fortran)
    made = make(tuple(lengths[k] for k in axes), dtype=a.dtype if dtype is None else dtype, device=device)
    return made if axes == sorted(axes) else made.transpose([axes.index(k) for k in range(len(axes))])


@implements("empty_like")
def empty_like(
    prototype: Any,
    /,
    dtype: Any = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    return _like(empty, prototype, dtype, order, subok, shape, device)


def _constant_like(make: Callable[..., ndarray]) -> Callable[..., ndarray]:
    def like(
        a: Any,
        dtype: Any = None,
        order: str | None = "K",
        subok: bool = True,
        shape: Any = None,
        *,
        device: Any = None,
    ) -> ndarray:
        return _like(make, a, dtype, order, subok, shape, device)

    return like


implements("zeros_like")(_constant_like(zeros))
implements("ones_like")(_constant_like(ones))


@implements("full_like")
def full_like(
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    if is_foreign(fill_value) or np.ndim(fill_value):
        result = empty_like(a, dtype, order, subok, shape, device=device)
        result[...] = fill_value
        return result

    def filled(lengths: tuple[int, ...], **options: Any) -> ndarray:
        return full(lengths, fill_value, **options)

    return _like(filled, a, dtype, order, subok, shape, device)
