"""Dask distributed: `client.register_plugin(DevicePlugin())` gives each worker its device."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable
from typing import Any

try:
    import dask.array  # noqa: F401
    from distributed import WorkerPlugin
except ImportError as error:
    raise ImportError('pyker.dask needs Dask: pip install "dask[array,distributed]"') from error

from . import _native
from ._devices import DeviceName
from ._interop.dask_chunks import register
from ._interop.device_leases import Lease
from ._native import Device

__all__ = ["DevicePlugin"]

# The workers in this process, which all have the device of the first.
_workers: set[str] = set()
_leases: list[Lease] = []


def _candidates(named: DeviceName | None) -> list[Device]:
    """As `pk.use` would find them, except that a kind stands for all its devices."""
    if named is None:
        named = os.environ.get("PYKER_DEVICE") or _native.devices_for(())
    names = named.split(",") if isinstance(named, str) else [named] if isinstance(named, Device) else named
    spelt_out: list[Device | str] = []
    for name in names:
        kind = name.strip().lower() if isinstance(name, str) else ""
        spelt_out += [device for device in _native.devices() if device.kind == kind] or [name]
    return _native.find_devices(spelt_out)


def _to_the_end(task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A kernel's error is raised only once, so it must not wait for whichever task reads the chunk."""
    result = task(*args, **kwargs)
    _native.synchronize()
    return result


class DevicePlugin(WorkerPlugin):  # type: ignore[misc]
    """Gives each worker a device, and makes a task last until its kernels have finished.

    `devices` is read on each worker. The workers of a machine share out those of the first kind in it, and
    fall back on the rest. With `cores`, a worker uses only that many of a CPU device's.
    """

    name = "pyker-devices"

    def __init__(self, devices: DeviceName | None = None, *, cores: int | None = None) -> None:
        listed = devices if isinstance(devices, list | tuple) else [] if devices is None else [devices]
        if not all(isinstance(each, str | Device) for each in listed):
            raise TypeError(f"devices must be a name such as 'gpu', a device, or a list, not {devices!r}")
        if cores is not None and operator.index(cores) < 1:
            raise ValueError(f"cores must be at least 1, not {cores}")
        self._devices, self._cores = devices, cores

    def _limited(self, device: Device) -> Device:
        if device.kind != "cpu" or self._cores is None or self._cores >= device.compute_units:
            return device
        return device.partition(self._cores)

    def setup(self, worker: Any) -> None:
        if not _workers:
            found = _candidates(self._devices)
            lease = Lease([device for device in found if device.kind == found[0].kind])
            reserves = [device for device in found if device.kind != found[0].kind]
            _native.set_devices_of_process([self._limited(each) for each in (lease.device, *reserves)])
            _leases.append(lease)
        _workers.add(worker.id)
        worker.executor.submit = functools.partial(worker.executor.submit, _to_the_end)

    def teardown(self, worker: Any) -> None:
        if worker.id not in _workers:
            return
        del worker.executor.submit
        _workers.remove(worker.id)
        if not _workers:
            _native.set_devices_of_process([])
            _leases.pop().release()


register()
