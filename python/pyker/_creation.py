"""Making device arrays from data: NumPy's, another library's or a pickle's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._array.allocation import check_byte_order, upload
from ._array.ndarray import ndarray
from ._base.devices import DeviceName
from ._base.dtypes import dtype_name, refuse_masked
from ._base.errors import FallbackWarning, check_pickle_format, warn_at_caller
from ._base.hooks import array_operations
from ._interop import dask_chunks
from ._interop.foreign import import_array, is_foreign
from ._interop.pyopencl import adopted_if_buffer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

    from ._annotations import ScalarType
    from ._vectors import VectorType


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
            check_byte_order(element)
        return _converted(data, element, device, copy)
    if not isinstance(data, np.ndarray | list | tuple):
        imported = _imported(data, element, device, copy)
        if imported is not None:
            return imported
    refuse_masked(data)
    source = np.asarray(data, element, copy=False if copy is False else None)
    check_byte_order(source.dtype)
    if copy is not False:
        dask_chunks.register()  # On a worker, this is where the first chunk comes from.
        return upload(source, device)
    if source.dtype.names is not None:
        raise ValueError("a device stores the fields of records apart, so it needs a copy")
    dtype_name(source.dtype)
    borrower = _native.devices_for((), device)[0]
    if not borrower._shares_host_memory:
        raise ValueError(f"{borrower.name} has memory of its own, so it needs a copy")
    return _native.borrow(source, borrower)


def from_dlpack(x: Any, /, *, device: DeviceName | None = None, copy: bool | None = None) -> ndarray:
    """The array that `x` exports by DLPack. It shares x's memory if the device can, unless `copy` is set."""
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
    is_refused = _native.is_forked_child() and _native.devices_for(())[0]._runs_opencl
    if is_refused:
        warn_at_caller(
            "a process that was forked after its parent had used OpenCL keeps this array on the native CPU "
            "device. Start workers with the 'spawn' method",
            FallbackWarning,
        )
    dask_chunks.register()
    array = upload(data, "native" if is_refused else None)
    if is_scalar:
        array._is_scalar = True
    return array


def _reduce(array: ndarray) -> tuple[Any, ...]:
    return restore, (1, dask_chunks.elements_to_pickle(array), array._stands_for_scalar())


array_operations.update({"pk.asarray": asarray, "__reduce__": _reduce})
