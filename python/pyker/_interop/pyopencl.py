"""Recognising PyOpenCL's objects, and adopting its buffers and arrays."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import dtype_name


def is_pyopencl(value: object, kind: str, module: str = "pyopencl") -> bool:
    """`isinstance`, with no import: whoever has such an object has imported the module."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_pyopencl_array(value: object) -> bool:
    return is_pyopencl(value, "Array", "pyopencl.array")


def device_of_pyopencl(value: Any) -> _native.Device | None:
    if is_pyopencl(value, "CommandQueue"):
        return _native.device_of_queue(value.int_ptr)
    return _native.device_of_context(value.int_ptr) if is_pyopencl(value, "Context") else None


def queue_handle(queue: Any) -> int:
    if queue is not None and not is_pyopencl(queue, "CommandQueue"):
        raise TypeError(f"queue must be a pyopencl.CommandQueue, not {type(queue).__name__}")
    return 0 if queue is None else int(queue.int_ptr)


def _unrolled(dtype: np.dtype[Any]) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The element of one of PyOpenCL's vector types, and the axis that its lanes become."""
    lanes = [name for name in dtype.names or () if not name.startswith("padding")]
    if not lanes:
        return dtype.base, dtype.shape
    element, fields = dtype[0], dict(dtype.fields or {})
    if any(fields[name][:2] != (element, place * element.itemsize) for place, name in enumerate(lanes)):
        raise TypeError(
            "pyker stores the fields of records apart, so it cannot share them: copy with pk.asarray(x.get())"
        )
    return element, (len(lanes),)


def _adopt(buffer: Any, queue: Any, dtype: np.dtype[Any], offset: int, shape: Any, strides: Any) -> ndarray:
    element, lanes = _unrolled(dtype)
    if not element.isnative or len(lanes) > 1:
        raise TypeError(f"an array of {dtype} cannot be shared")
    strides = (*strides, *(element.itemsize for _ in lanes))
    return _native.adopt_buffer(
        buffer.int_ptr, queue_handle(queue), dtype_name(element), offset, (*shape, *lanes), strides
    )


def adopt_array(theirs: Any) -> ndarray:
    theirs.finish()  # Its events may be on any queue.
    if theirs.base_data is None:
        element, lanes = _unrolled(theirs.dtype)
        return empty((*theirs.shape, *lanes), element, device=theirs.queue or theirs.context)
    if not is_pyopencl(theirs.base_data, "MemoryObjectHolder"):
        raise TypeError("an array in shared virtual memory has no buffer: copy it with pk.asarray(x.get())")
    adopted = _adopt(
        theirs.base_data, theirs.queue, theirs.dtype, theirs.offset, theirs.shape, theirs.strides
    )
    # A pool would give the buffer to another array once theirs is gone, whoever has retained it.
    _native.keep_with_buffer(adopted, theirs.base_data)
    return adopted


def adopt_buffer(buffer: Any, dtype: Any = None, queue: Any = None) -> ndarray:
    element = np.dtype(np.uint8 if dtype is None else dtype)
    adopted = _adopt(buffer, queue, element, 0, (buffer.size // element.itemsize,), (element.itemsize,))
    _native.keep_with_buffer(adopted, buffer)
    return adopted


def adopted_if_buffer(value: Any, dtype: Any = None) -> Any:
    return adopt_buffer(value, dtype) if is_pyopencl(value, "MemoryObjectHolder") else value
