"""Arrays in CUDA's memory, as the CUDA Array Interface describes them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import dtype_name


class CudaView(NamedTuple):
    address: int
    is_read_only: bool
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(interface: dict[str, Any]) -> CudaView:
        dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
        dtype_name(dtype)
        if interface.get("mask") is not None:
            raise TypeError("a masked array would lose its mask: pass its data and its mask apart")
        dense = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        address, is_read_only = interface["data"]
        return CudaView(address, is_read_only, dtype, shape, tuple(interface.get("strides") or dense))

    @property
    def extent(self) -> tuple[int, int]:
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        low, high = (sum(bound(reach, 0) for reach in reaches) for bound in (min, max))
        return self.address + low, self.address + high + self.dtype.itemsize

    def in_own_memory(self) -> ndarray | None:
        """Our array for it, if the memory came from `shared="cuda"`."""
        array = _native.view_of_cuda_memory(self.address, dtype_name(self.dtype), self.shape, self.strides)
        if array is not None:
            array._is_read_only = self.is_read_only
        return array


class Mirror:
    """A copy of some of CUDA's memory that `device` can use. It stays on the GPU if that is the same one."""

    def __init__(self, begin: int, end: int, device: _native.Device) -> None:
        self._begin, self._bytes = begin, end - begin
        self._ordinal = _native.cuda_ordinal_at(begin)
        # So that each element is as well aligned as it was.
        self._padding = begin % 16
        self._memory: Any
        if _native.cuda_ordinal(device) == self._ordinal:
            self._memory = _native.empty_for_cuda((self._padding + self._bytes,), "uint8", False, device)
            self._address = _native.cuda_address(self._memory) + self._padding
        else:
            self._memory = np.empty(self._padding + self._bytes, np.uint8)
            self._address = self._memory.ctypes.data + self._padding
        _native.copy_with_cuda(self._ordinal, self._address, begin, self._bytes)

    def view(self, theirs: CudaView) -> Any:
        offset = self._padding + theirs.address - self._begin
        if isinstance(self._memory, ndarray):
            ours = self._memory._view(theirs.shape, theirs.strides, offset, dtype_name(theirs.dtype))
            ours._is_read_only = theirs.is_read_only
            return ours
        on_host = np.ndarray(theirs.shape, theirs.dtype, self._memory, offset, theirs.strides)
        on_host.flags.writeable = not theirs.is_read_only
        return on_host

    def copy_back(self) -> None:
        _native.copy_with_cuda(self._ordinal, self._begin, self._address, self._bytes)


def stand_ins(views: Sequence[CudaView], device: _native.Device) -> tuple[list[Any], list[Mirror]]:
    """An array for each, and the copies that may be written. Views that overlap share a copy."""
    arrays: list[Any] = [
        np.empty(each.shape, each.dtype) if 0 in each.shape else each.in_own_memory() for each in views
    ]
    waiting = sorted(
        (place for place, each in enumerate(arrays) if each is None), key=lambda place: views[place].extent
    )
    written = []
    while waiting:
        group = [waiting.pop(0)]
        begin, end = views[group[0]].extent
        while waiting and views[waiting[0]].extent[0] < end:
            end = max(end, views[waiting[0]].extent[1])
            group.append(waiting.pop(0))
        mirror = Mirror(begin, end, device)
        for place in group:
            arrays[place] = mirror.view(views[place])
        if not all(views[place].is_read_only for place in group):
            written.append(mirror)
    return arrays, written
