"""PyOpenCL's contexts, queues, buffers, arrays and events, in both directions."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import dtype_name


def is_pyopencl(value: object, kind: str, module: str = "pyopencl") -> bool:
    """It imports nothing: whoever has such an object has imported the module."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def is_pyopencl_array(value: object) -> bool:
    return is_pyopencl(value, "Array", "pyopencl.array")


def device_of_pyopencl(value: Any) -> _native.Device | None:
    if is_pyopencl(value, "CommandQueue"):
        return _native.device_of_queue(value.int_ptr)
    return _native.device_of_context(value.int_ptr) if is_pyopencl(value, "Context") else None


def _queue_handle(queue: Any) -> int:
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
        buffer.int_ptr, _queue_handle(queue), dtype_name(element), offset, (*shape, *lanes), strides
    )


def adopt_array(theirs: Any) -> ndarray:
    from pyker._creation import empty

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


def from_pyopencl(value: Any, /, dtype: Any = None, *, queue: Any = None) -> Any:
    """pyker's form of a PyOpenCL object, with no copy.

    A context gives a device, a queue a `pk.Queue`, an event a `pk.Event`, and an array a `pk.ndarray`. A
    buffer gives a flat array of `dtype`, whose uses wait for `queue`.
    """
    from .queues import Event, Queue

    if is_pyopencl(value, "MemoryObjectHolder"):
        return adopt_buffer(value, dtype, queue)
    if dtype is not None or queue is not None:
        raise TypeError("only a buffer needs dtype or queue")
    if is_pyopencl_array(value):
        return adopt_array(value)
    if is_pyopencl(value, "CommandQueue"):
        return Queue(value)
    if is_pyopencl(value, "Event"):
        # One that the user sets has no queue.
        device = device_of_pyopencl(value.command_queue or value.context)
        assert device is not None
        if value.command_queue is not None:
            value.command_queue.flush()
        return Event(device, _native.adopt_event(device, value.int_ptr))
    if is_pyopencl(value, "Context"):
        return device_of_pyopencl(value)
    raise TypeError(
        f"from_pyopencl takes a context, queue, event, buffer or array, not {type(value).__name__}"
    )


def _library() -> Any:
    try:
        import pyopencl
        import pyopencl.array
    except ImportError as error:
        raise ImportError("this needs PyOpenCL: pip install pyopencl") from error
    return pyopencl


def _their_array(cl: Any, array: ndarray, queue: Any) -> Any:
    if array.dtype.names is not None:
        raise TypeError("pyker stores the fields of records apart: hand over each field")
    if array._is_read_only or array._is_scalar:
        raise ValueError("PyOpenCL has no read-only arrays: hand over a copy")
    handle, owner = _native.hand_over(array, _queue_handle(queue)), _native.owner_of_buffer(array)
    # A pool takes its buffer back when that very object is gone.
    buffer = owner if owner is not None and owner.int_ptr == handle else cl.Buffer.from_int_ptr(handle)
    queue = queue or cl.CommandQueue.from_int_ptr(_native.handles_of(array.device)[1])
    return cl.array.Array(
        queue, array.shape, array.dtype, data=buffer, offset=array._offset, strides=array.strides
    )


def to_pyopencl(value: Any, /, *, queue: Any = None) -> Any:
    """PyOpenCL's form of a device (a context), a `pk.Queue`, a `pk.Event` or an array, with no copy.

    An array gets `queue`, or else its device's own. From then on it is shared, as an adopted one is.
    """
    from .queues import Event, Queue

    cl = _library()
    if isinstance(value, ndarray):
        return _their_array(cl, value, queue)
    if queue is not None:
        raise TypeError("only an array needs queue")
    if not isinstance(value, _native.Device | Queue | Event):
        raise TypeError(f"to_pyopencl takes a device, queue, event or array, not {type(value).__name__}")
    if isinstance(value, Queue) and value._stream is not None:
        return cl.CommandQueue.from_int_ptr(value._stream.handle)
    if isinstance(value, Event) and value._on_device is not None:
        return cl.Event.from_int_ptr(value._on_device.handle)
    if isinstance(value, _native.Device) and value.kind != "host":
        return cl.Context.from_int_ptr(_native.handles_of(value)[0])
    raise ValueError("the host is no OpenCL device")
