"""Allocating device arrays."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pyker import _native
from pyker._base.devices import DeviceName
from pyker._base.dtypes import Shape, dtype_name
from .ndarray import memory_order, ndarray
from .records import RecordArray

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from pyker._annotations import ScalarType
    from pyker._vectors import VectorType

MAX_RANK = 64  # NumPy's.


def as_shape(shape: Any) -> tuple[int, ...]:
    lengths = shape if isinstance(shape, tuple | list) or np.ndim(shape) else (shape,)
    if len(lengths) > MAX_RANK:
        raise ValueError(f"an array has at most {MAX_RANK} dimensions, not {len(lengths)}")
    return tuple(map(operator.index, lengths))


def check_byte_order(dtype: np.dtype[Any]) -> None:
    if not dtype.base.isnative:
        raise TypeError(
            f"a device holds numbers in the machine's byte order, not {dtype}: "
            "convert them, with dtype=x.dtype.newbyteorder('=')"
        )


def empty(
    shape: Shape,
    dtype: DTypeLike | ScalarType | VectorType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
    shared: Literal["cuda"] | None = None,
) -> ndarray:
    """An array whose elements are not set. With `shared="cuda"`, CuPy and PyTorch can use it in place."""
    if shared not in (None, "cuda"):
        raise ValueError(f"shared must be 'cuda' or None, not {shared!r}")
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    element = np.dtype(dtype)
    check_byte_order(element)
    lengths = as_shape(shape)
    while element.subdtype is not None:
        lengths, element = as_shape(lengths + element.shape), element.base
    if shared:
        return _native.empty_for_cuda(lengths, dtype_name(element), order == "F", device)
    if element.names is not None:
        return RecordArray._of(
            lengths, element, order, lambda field: empty(lengths, field, order, device=device)
        )
    array = _native.Array.__new__(ndarray)
    _native.Array.__init__(array, lengths, dtype_name(element), order == "F", device)
    return array


def zeros(
    shape: Shape,
    dtype: DTypeLike | ScalarType | VectorType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
    shared: Literal["cuda"] | None = None,
) -> ndarray:
    """An array of zeros."""
    array = empty(shape, dtype, order, device=device, shared=shared)
    array._clear()
    return array


def upload(source: np.ndarray, device: DeviceName | None) -> ndarray:
    """A copy in the machine's byte order, whose axes lie in memory in the order that the source's do."""
    dtype = source.dtype if source.dtype.isnative else source.dtype.newbyteorder("=")
    if source.ndim < 2 or source.flags.c_contiguous or source.dtype.names is not None:
        array = empty(source.shape, dtype, "F" if source.flags.fnc else "C", device=device)
    else:
        order = memory_order(source)
        array = empty([source.shape[axis] for axis in order], dtype, device=device)
        array = array._view(source.shape, tuple(array.strides[order.index(k)] for k in range(source.ndim)), 0)
    array._copy_from(source)
    return array
