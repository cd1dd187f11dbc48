"""Making device arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._array.ndarray import ndarray
from ._base.devices import DeviceName
from ._base.dtypes import dtype_name, refuse_masked
from ._base.errors import FallbackWarning, check_pickle_format, warn_at_caller
from ._interop import dask_hooks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._annotations import ScalarType
    from ._vectors import VectorType

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
MAX_RANK = 64  # NumPy's.


def as_shape(shape: Any) -> tuple[int, ...]:
    lengths = shape if isinstance(shape, tuple | list) or np.ndim(shape) else (shape,)
    if len(lengths) > MAX_RANK:
        raise ValueError(f"an array has at most {MAX_RANK} dimensions, not {len(lengths)}")
    return tuple(map(operator.index, lengths))


def _check_byte_order(dtype: np.dtype[Any]) -> None:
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
    _check_byte_order(element)
    lengths = as_shape(shape)
    while element.subdtype is not None:
        lengths, element = as_shape(lengths + element.shape), element.base
    if shared:
        return _native.empty_for_cuda(lengths, dtype_name(element), order == "F", device)
    if element.names is not None:
        from ._array.records import RecordArray

        return RecordArray._allocate(lengths, element, order, device)
    array = ndarray.__new__(ndarray)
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
    dask_hooks.register()  # On a worker, this is where the first chunk comes from.
    dtype = source.dtype if source.dtype.isnative else source.dtype.newbyteorder("=")
    if source.ndim < 2 or source.flags.c_contiguous or source.dtype.names is not None:
        array = empty(source.shape, dtype, "F" if source.flags.fnc else "C", device=device)
    else:
        order = memory_order(source)
        array = empty([source.shape[axis] for axis in order], dtype, device=device)
        array = array._view(source.shape, tuple(array.strides[order.index(k)] for k in range(source.ndim)), 0)
    array._copy_from(source)
    return array


def memory_order(array: Any) -> list[int]:
    """The axes, from the longest stride to the shortest. Those with no step keep their places."""
    strides, order = array.strides, list(range(array.ndim))
    moving = [axis for axis, length in enumerate(array.shape) if length > 1 and strides[axis]]
    for place, axis in zip(moving, sorted(moving, key=lambda axis: -abs(strides[axis])), strict=True):
        order[place] = axis
    return order


def _converted(data: ndarray, dtype: Any, device: DeviceName | None, copy: bool | None) -> ndarray:
    targets = [data.device] if device is None else _native.find_devices(device)
    stays = targets[0] is data.device
    if stays and not copy and not data._stands_for_scalar() and (dtype is None or dtype == data.dtype):
        return data
    if copy is False:
        raise ValueError("a copy is needed, to give the array that dtype or device")
    if stays and data.dtype.names is None and (dtype is None or dtype.kind in "biufc"):
        result: ndarray = data.astype(data.dtype if dtype is None else dtype)
        result._is_scalar = False
        return result
    return upload(np.asarray(data.get(), dtype), targets)


def _imported(data: Any, dtype: Any, device: DeviceName | None, copy: bool | None) -> ndarray | None:
    """None unless it is another library's array, or an OpenCL buffer."""
    from ._interop.foreign import import_array, is_foreign
    from ._interop.pyopencl import adopted_if_buffer

    if not is_foreign(data):
        adopted = adopted_if_buffer(data, dtype)
        return None if adopted is data else _converted(adopted, None, device, copy)
    source, is_shared = import_array(data, device)
    if not is_shared and copy is False:
        raise ValueError(f"a device cannot use the memory of this {type(data).__name__} without a copy")
    return asarray(source, dtype, device=device, copy=copy if is_shared else True)


def asarray(
    data: ArrayLike,
    /,
    dtype: DTypeLike | ScalarType | VectorType | None = None,
    *,
    device: DeviceName | None = None,
    copy: bool | None = None,
) -> ndarray:
    """A copy of `data` on a device. A `pk.ndarray` that needs no change is returned as it is.

    With `copy=False`, the result shares the memory of `data`, or a ValueError says why it cannot.
    """
    element = None if dtype is None else np.dtype(dtype)
    if isinstance(data, ndarray):
        if element is not None:
            _check_byte_order(element)
        return _converted(data, element, device, copy)
    if not isinstance(data, np.ndarray | list | tuple):
        imported = _imported(data, element, device, copy)
        if imported is not None:
            return imported
    refuse_masked(data)
    source = np.asarray(data, element, copy=False if copy is False else None)
    _check_byte_order(source.dtype)
    if copy is not False:
        return upload(source, device)
    if source.dtype.names is not None:
        raise ValueError("a device stores the fields of records apart, so it needs a copy")
    dtype_name(source.dtype)
    borrower = _native.devices_for((), device)[0]
    if borrower.kind != "host" and not borrower._shares_host_memory:
        raise ValueError(f"{borrower.name} has memory of its own, so it needs a copy")
    return _native.borrow(source, borrower)


def from_dlpack(x: Any, /, *, device: DeviceName | None = None, copy: bool | None = None) -> ndarray:
    """The array that `x` exports by DLPack. It shares x's memory if the device can, unless `copy` is set."""
    from ._interop.foreign import is_foreign

    source = x if isinstance(x, ndarray) or is_foreign(x) else np.from_dlpack(x)
    if not copy:
        try:
            return asarray(source, device=device, copy=False)
        except ValueError as obstacle:
            if copy is False:
                raise BufferError(str(obstacle)) from None
    return asarray(source, device=device, copy=True)


def restore(version: int, data: np.ndarray, is_scalar: bool) -> ndarray:
    """Pickles name this function, so it must stay here."""
    check_pickle_format("array", version)
    # An error here would kill a pool's worker before it has its task, and the pool would wait for ever.
    is_forked = _native.is_forked_child()
    if is_forked:
        warn_at_caller(
            "a process that was forked after its parent had used OpenCL keeps this array on the host. "
            "Start workers with the 'spawn' method",
            FallbackWarning,
        )
    array = upload(data, "host" if is_forked else None)
    if is_scalar:
        array._is_scalar = True
    return array
