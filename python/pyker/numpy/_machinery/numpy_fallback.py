"""Runs NumPy's own functions on device arrays: in their memory if it can, and else on copies."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from pyker import _native
from pyker._algorithms.launching import by_numpy
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import NAME_OF
from pyker._base.float_traps import is_trapping
from pyker._creation import asarray
from pyker._interop.foreign import host_copy, is_foreign
from .nesting import map_nested
from .primitives import assign_all

# Files are on the host, so using it is no fallback.
_ABOUT_FILES = "fromfile", "genfromtxt", "load", "loadtxt", "save", "savetxt", "savez", "savez_compressed"


def _address(array: np.ndarray | np.generic) -> int:
    return int(array.__array_interface__["data"][0])


def _is_writable(array: np.ndarray | np.generic) -> bool:
    """`flags.writeable` warns for what `broadcast_arrays` gives."""
    return not array.__array_interface__["data"][1]


def _fields_of(array: Any, copy: np.ndarray) -> list[tuple[np.ndarray, ndarray]]:
    """The arrays of numbers in a host copy, each with the device's."""
    return [(copy, array)] if array.dtype.names is None else list(array._leaves_beside(copy))


def _is_used_in_place(array: ndarray) -> bool:
    """A trapped floating-point error must leave the outputs as they were, and NumPy raises it too late."""
    places = array.device, array._devices[0]
    return array.dtype.names is None and all(p._has_addressable_buffers for p in places) and not is_trapping()


class _HostCopies:
    """NumPy's views or copies of one call's device arrays."""

    def __init__(self) -> None:
        # By identity: the array, what NumPy gets, and what that held at first if it is a copy.
        self._copies: dict[int, tuple[ndarray, np.ndarray, bytes | None]] = {}
        self.arrays: list[ndarray] = []
        # NumPy's own arrays among the arguments.
        self._on_host: list[np.ndarray] = []
        self.has_uploaded = False

    def download(self, value: Any) -> Any:
        if is_foreign(value):
            value = host_copy(value)
        if isinstance(value, np.ndarray):
            self._on_host.append(value)
        if not isinstance(value, ndarray):
            return value
        self.arrays.append(value)
        if value._stands_for_scalar():
            return value.get()[()]
        if id(value) not in self._copies and _is_used_in_place(value):
            self._copies[id(value)] = value, value._host_view(), None
        elif id(value) not in self._copies:
            copy = value.get()
            copy.flags.writeable = value.dtype.names is not None or not value._is_read_only
            self._copies[id(value)] = value, copy, copy.tobytes()
        return self._copies[id(value)][1]

    def write_back(self) -> None:
        """Only the elements that changed, since the others may be another thread's or another view's."""
        stores: list[Any] = []
        for array, copy, before in self._copies.values():
            if before is None or (after := copy.tobytes()) == before:
                continue
            differs = np.frombuffer(after, np.uint8) != np.frombuffer(before, np.uint8)
            is_changed = differs.reshape(*copy.shape, copy.itemsize).any(-1)
            for elements, target in _fields_of(array, copy):
                mask = np.reshape(is_changed, copy.shape + (1,) * (target.ndim - copy.ndim))
                stores.append((target, *(asarray(each, device=target._devices) for each in (elements, mask))))
        assign_all(stores)

    def _is_view_of_argument(self, value: np.ndarray) -> bool:
        """Whether a write to it would reach one of the caller's own arrays or buffers."""
        return _is_writable(value) and (
            isinstance(value.base, memoryview)
            or any(np.may_share_memory(value, each) for each in self._on_host)
        )

    def upload(self, value: Any, devices: list[_native.Device], is_out: bool) -> Any:
        if type(value) is not np.ndarray and not (isinstance(value, np.generic) and self.arrays):
            return value
        for array, copy, _ in self._copies.values():
            if value is copy:
                return array
        if is_out or value.dtype not in NAME_OF:
            return value
        self.has_uploaded = True
        if isinstance(value, np.ndarray) and self._is_view_of_argument(value):
            with contextlib.suppress(ValueError):  # One that is unaligned stays NumPy's.
                return _native.borrow(value, devices)
            return value
        is_view = False
        # Views of two arrays may overlap, so the one that it came from is tried first.
        for array, copy, _ in sorted(self._copies.values(), key=lambda each: value.base is not each[1]):
            if value.size and np.may_share_memory(value, copy):
                is_view = True
                if copy.strides == array.strides and array.dtype.names is None:
                    offset = _address(value) - _address(copy)
                    view = array._view(value.shape, value.strides, offset, value.dtype.name)
                    view._is_read_only = not _is_writable(value)
                    return view
        result = asarray(value, device=devices)
        # A write to it would not reach the array that NumPy's is a view of.
        result._is_read_only = is_view
        result._is_scalar = isinstance(value, np.generic)
        return result


def on_host(name: str, function: Callable[..., Any], args: Any, kwargs: Any, reason: str | None) -> Any:
    """Arrays that the function writes to are written back. It warns if arrays travel, given a `reason`."""
    copies = _HostCopies()
    named = kwargs.get("device")
    kwargs = {key: value for key, value in kwargs.items() if key != "device"}
    given = args
    args, kwargs = map_nested(copies.download, (tuple(args), kwargs))
    lists = [(own, copy, list(copy)) for own, copy in zip(given, args, strict=True) if type(own) is list]
    home = copies.arrays[0].device if copies.arrays else _native.find_devices("host")[0]
    result = by_numpy(name, home, function, *args, **kwargs)
    for own, copy, before in lists:
        # A shuffle reorders the list that it is given.
        if copy is not own:
            originals = dict(zip(map(id, before), own, strict=True))
            own[:] = [originals.get(id(item), item) for item in copy]
    plain = tuple(array for array in copies.arrays if array.dtype.names is None)
    devices = _native.devices_for(plain) if named is None else _native.find_devices(named)
    out = kwargs.get("out")
    outs = set(map(id, out if isinstance(out, tuple) else (out,)))
    result = map_nested(lambda value: copies.upload(value, devices, id(value) in outs), result)
    has_travelled = (copies.arrays or copies.has_uploaded) and not devices[0]._has_addressable_buffers
    if reason is not None and has_travelled and name not in _ABOUT_FILES:
        _native.warn_of_fallback(f"numpy.{name} ran on the host: {reason}")
    copies.write_back()
    return result
