"""Queues and events, for programs that overlap copies with kernels or time them."""

from __future__ import annotations

import time
from contextvars import ContextVar
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName, chosen_devices
from pyker._native import Device
from .pyopencl import device_of_pyopencl, is_pyopencl

_OUT_OF_ORDER = 1
# What each `with` block that is open here has to undo.
_entered: ContextVar[tuple[Any, ...]] = ContextVar("pyker.Queue", default=())


def _handle_of(queue: Any) -> tuple[int, ...]:
    """Empty unless it is one of PyOpenCL's."""
    if not is_pyopencl(queue, "CommandQueue"):
        return ()
    if queue.properties & _OUT_OF_ORDER:
        raise ValueError("pyker's work needs a queue that runs in order: pass this one's context instead")
    return (queue.int_ptr,)


class Event:
    """A point in a queue, from `Queue.record` or `Queue.copy`."""

    __module__ = "pyker"

    def __init__(self, device: Device, on_device: _native.Event | None) -> None:
        self._device = device
        self._on_device = on_device
        self._made_at = time.perf_counter_ns()

    @property
    def done(self) -> bool:
        """Whether the queue has come this far. It does not wait."""
        return self._on_device is None or self._on_device.is_done()

    def wait(self) -> None:
        """Wait until the queue has come this far. A copy to the host raises its source's errors."""
        if self._on_device is not None:
            self._on_device.wait()

    def seconds_since(self, earlier: Event) -> float:
        """The time between two events by their device's clock. It waits for both."""
        if not isinstance(earlier, Event):
            raise TypeError(f"seconds_since takes an Event, not {type(earlier).__name__}")
        if earlier._device is not self._device:
            raise ValueError("the events are on different devices, which have different clocks")
        return (self._nanoseconds() - earlier._nanoseconds()) / 1e9

    def _nanoseconds(self) -> int:
        return self._made_at if self._on_device is None else self._on_device.nanoseconds()


def adopt_event(value: Any) -> Event:
    # A user event has no queue.
    device = device_of_pyopencl(value.command_queue or value.context)
    assert device is not None
    if value.command_queue is not None:
        value.command_queue.flush()
    return Event(device, _native.adopt_event(device, value.int_ptr))


class Queue:
    """Work that runs in order on one device, and may overlap with that of other queues.

    In a `with` block, this thread's kernels, loops and array operations go to it.
    """

    __module__ = "pyker"

    def __init__(self, device: DeviceName | None = None) -> None:
        self._device = _native.devices_for((), device)[0]
        self._stream = (
            _native.Stream(self._device, *_handle_of(device)) if self._device._runs_opencl else None
        )

    @property
    def device(self) -> Device:
        """The device whose work it orders."""
        return self._device

    def __enter__(self) -> Queue:
        _entered.set((*_entered.get(), chosen_devices.set([self._device])))
        if self._stream is not None:
            self._stream.enter()
        return self

    def __exit__(self, *error: object) -> None:
        if self._stream is not None:
            self._stream.leave()
        *outer, token = _entered.get()
        chosen_devices.reset(token)
        _entered.set(tuple(outer))

    def record(self) -> Event:
        """An event for all that the queue has been given so far."""
        return Event(self._device, None if self._stream is None else self._stream.record())

    def wait_for(self, event: Event) -> None:
        """Make the queue's later work wait for an event."""
        if is_pyopencl(event, "Event"):
            event = adopt_event(event)
        if not isinstance(event, Event):
            raise TypeError(f"wait_for takes an Event, not {type(event).__name__}")
        if self._stream is None or event._on_device is None:
            event.wait()
        else:
            self._stream.wait_for(event._on_device)

    def copy(self, target: ndarray | np.ndarray, source: ndarray | np.ndarray) -> Event:
        """Start a copy between a `pk.ndarray` and a NumPy array. Leave the latter alone until the event."""
        is_upload = isinstance(target, ndarray)
        on_device, on_host = (target, source) if is_upload else (source, target)
        if not isinstance(on_device, ndarray) or not isinstance(on_host, np.ndarray):
            raise TypeError("copy takes a pk.ndarray and a NumPy array, in either order")
        if target.shape != source.shape or target.dtype != source.dtype or target.dtype.names is not None:
            raise ValueError(
                f"copy needs arrays of numbers with one shape and dtype, not {target.dtype} {target.shape} "
                f"and {source.dtype} {source.shape}"
            )
        if not target.flags.writeable or (is_upload and on_device._is_scalar):
            raise ValueError("the target of the copy is read-only")
        if self._stream is None or on_device._is_shared or on_device._has_external_users:
            target[...] = source
            return self.record()
        if is_upload:
            return Event(self._device, self._stream.upload(on_device, on_host))
        return Event(self._device, self._stream.download(on_host, on_device))

    def __repr__(self) -> str:
        return f"<queue on {self._device.name}>"
