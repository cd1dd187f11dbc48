"""Dask distributed: `client.register_plugin(DevicePlugin())` gives each worker its device."""

import functools as _functools
import operator as _operator
import os as _os
from collections.abc import Callable as _Callable
from typing import Any as _Any

try:
    import dask.array as _dask_array  # noqa: F401
    from distributed import WorkerPlugin as _WorkerPlugin
except ImportError as _error:
    raise ImportError('pyker.dask needs Dask: pip install "dask[array,distributed]"') from _error

from . import _native
from ._base.devices import DeviceName as _DeviceName
from ._interop.dask_chunks import register as _register
from ._interop.device_leases import Lease as _Lease
from ._native import Device as _Device

__all__ = ["DevicePlugin"]

# The workers in this process, which all have the device of the first.
_workers: set[str] = set()
_leases: list[_Lease] = []


def _candidates(named: _DeviceName | None) -> list[_Device]:
    """As `pk.use` would find them, except that "gpu" and "accelerator" stand for all of their kind."""
    if named is None:
        named = _os.environ.get("PYKER_DEVICE") or _native.devices_for(())
    names = named.split(",") if isinstance(named, str) else [named] if isinstance(named, _Device) else named
    spelt_out: list[_Device | str] = []
    for name in names:
        kind = name.strip().lower() if isinstance(name, str) else ""
        listed = _native.devices() if kind in ("gpu", "accelerator") else []
        spelt_out += [device for device in listed if device.kind == kind] or [name]
    return _native.find_devices(spelt_out)


def _to_the_end(task: _Callable[..., _Any], /, *args: _Any, **kwargs: _Any) -> _Any:
    """A kernel's error is raised only once, so it must not wait for whichever task reads the chunk."""
    result = task(*args, **kwargs)
    _native.synchronize()
    return result


class DevicePlugin(_WorkerPlugin):  # type: ignore[misc]
    """Gives each worker a device, and makes a task last until its kernels have finished.

    `devices` is read on each worker. The workers of a machine share out those of the first kind in it, and
    fall back on the rest. With `cores`, a worker uses only that many of a CPU device's.
    """

    name = "pyker-devices"

    def __init__(self, devices: _DeviceName | None = None, *, cores: int | None = None) -> None:
        listed = devices if isinstance(devices, list | tuple) else [] if devices is None else [devices]
        if not all(isinstance(each, str | _Device) for each in listed):
            raise TypeError(f"devices must be a name such as 'gpu', a device, or a list, not {devices!r}")
        if cores is not None and _operator.index(cores) < 1:
            raise ValueError(f"cores must be at least 1, not {cores}")
        self._devices, self._cores = devices, cores

    def _limited(self, device: _Device) -> _Device:
        if not device._uses_cpu_cores or self._cores is None or self._cores >= device.compute_units:
            return device
        return device.partition(self._cores)

    def setup(self, worker: _Any) -> None:
        if not _workers:
            found = _candidates(self._devices)
            first = found[0].kind, found[0]._runs_opencl
            peers = [device for device in found if (device.kind, device._runs_opencl) == first]
            lease, reserves = _Lease(peers), [device for device in found if device not in peers]
            _native.set_devices_of_process([self._limited(each) for each in (lease.device, *reserves)])
            _leases.append(lease)
        _workers.add(worker.id)
        worker.executor.submit = _functools.partial(worker.executor.submit, _to_the_end)

    def teardown(self, worker: _Any) -> None:
        if worker.id not in _workers:
            return
        del worker.executor.submit
        _workers.remove(worker.id)
        if not _workers:
            _native.set_devices_of_process([])
            _leases.pop().release()


_register()
