"""`pk.from_pyopencl` and `pk.to_pyopencl`: contexts, queues, buffers, arrays and events."""

from typing import Any

from pyker import _native
from pyker._array.ndarray import ndarray
from .pyopencl import (
    adopt_array,
    adopt_buffer,
    device_of_pyopencl,
    is_pyopencl,
    is_pyopencl_array,
    queue_handle,
)
from .queues import Event, Queue, adopt_event


def from_pyopencl(value: Any, /, dtype: Any = None, *, queue: Any = None) -> Any:
    """pyker's form of a PyOpenCL object, with no copy.

    A context gives a device, a queue a `pk.Queue`, an event a `pk.Event`, and an array a `pk.ndarray`. A
    buffer gives a flat array of `dtype`, whose uses wait for `queue`.
    """
    if is_pyopencl(value, "MemoryObjectHolder"):
        return adopt_buffer(value, dtype, queue)
    if dtype is not None or queue is not None:
        raise TypeError("only a buffer needs dtype or queue")
    if is_pyopencl_array(value):
        return adopt_array(value)
    if is_pyopencl(value, "CommandQueue"):
        return Queue(value)
    if is_pyopencl(value, "Event"):
        return adopt_event(value)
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
    handle, owner = _native.hand_over(array, queue_handle(queue)), _native.owner_of_buffer(array)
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
    chosen = value if isinstance(value, _native.Device) else value._device
    if (device := chosen._for_opencl) is None:
        raise ValueError(f"the {chosen.name} is no OpenCL device")
    context, main_queue = _native.handles_of(device)
    if isinstance(value, _native.Device):
        return cl.Context.from_int_ptr(context)
    # Native work is over when its call returns, so any queue and any new event are in order with it.
    theirs = cl.CommandQueue.from_int_ptr(main_queue)
    return theirs if isinstance(value, Queue) else cl.enqueue_marker(theirs)
