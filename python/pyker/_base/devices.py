"""Listing and choosing devices, and counting their work."""

from __future__ import annotations

import contextlib
import operator
import sys
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from pyker import _native
from pyker._native import Device
from .locks import fork_safe_lock

DeviceName: TypeAlias = Device | str | Sequence[Device | str]

chosen_devices: ContextVar[list[Device]] = ContextVar("pyker.use")

# For each device, its own limit and then those of the open blocks, which threads may leave in any order.
_limits: dict[Device, dict[object, int]] = {}
_limits_lock = fork_safe_lock()


def devices() -> list[Device]:
    """Every device, best first: GPUs, the native CPU device, OpenCL's CPUs, accelerators, then `host`."""
    return _native.devices()


@contextlib.contextmanager
def _using(found: list[Device]) -> Iterator[Device]:
    token = chosen_devices.set(found)
    try:
        yield found[0]
    finally:
        chosen_devices.reset(token)


def use(device: DeviceName) -> contextlib.AbstractContextManager[Device]:
    """Run this thread's work in a `with` block on one device, or on the first able one of a list."""
    return _using(_native.find_devices(device))


@contextlib.contextmanager
def _limited(device: Device, nbytes: int) -> Iterator[None]:
    block = object()
    with _limits_lock:
        limits = _limits.setdefault(device, {})
        limits.setdefault(None, device._limit_memory(nbytes))
        limits[block] = nbytes
    try:
        yield
    finally:
        with _limits_lock:
            del limits[block]
            device._limit_memory(next(reversed(limits.values())))


def memory_limit(device: DeviceName, nbytes: int) -> contextlib.AbstractContextManager[None]:
    """Cap the memory that pyker takes on one device, in all threads, for a `with` block."""
    (found, *others), count = _native.find_devices(device), operator.index(nbytes)
    if others or not found._runs_compiled_code:
        raise ValueError("memory_limit takes one device, and not the host")
    if count < 0:
        raise ValueError(f"a limit cannot be negative, as {count} is")
    return _limited(found, min(count, sys.maxsize))


def last_device() -> Device | None:
    """The device of this thread's latest kernel call; None before the first."""
    return _native.last_device()


def synchronize() -> None:
    """Wait for all started work, and raise any error from a kernel that this thread launched."""
    _native.synchronize()


class Stats(NamedTuple):
    """Counts since the process started."""

    launches: int  #: Kernels enqueued.
    fallbacks: int  #: Calls that ran on another device than the first choice.
    compiles: int  #: Programs built from source, being in no cache.
    bytes_to_device: int  #: Bytes copied to devices.
    bytes_to_host: int  #: Bytes copied from devices.


def stats() -> Stats:
    """A snapshot of this process's running counts."""
    return Stats(*_native.counts())


@contextlib.contextmanager
def uncounted() -> Iterator[None]:
    """Keeps this thread's trials, which are not the user's work, out of the statistics and profiles."""
    _native.set_calibrating(True)
    try:
        yield
    finally:
        _native.set_calibrating(False)
