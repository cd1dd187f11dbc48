"""A bare OpenCL host, so that the hand-written kernels owe nothing to pyker and need no other package."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_ulong, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from workloads import Array

_DEVICE_TYPES = {"cpu": 2, "gpu": 4}
_COPY_HOST_PTR = 32


@dataclass
class Buffer:
    handle: c_void_p
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


class Host:
    def __init__(self, kind: str, source: str) -> None:
        self._cl = ctypes.CDLL("libOpenCL.so.1")
        platforms, count, device = (c_void_p * 16)(), c_uint(), c_void_p()
        self._call("clGetPlatformIDs", 16, platforms, byref(count))
        wanted = c_ulong(_DEVICE_TYPES[kind])
        if all(
            self._cl.clGetDeviceIDs(c_void_p(each), wanted, 1, byref(device), None)
            for each in platforms[: count.value]
        ):
            raise RuntimeError(f"there is no OpenCL {kind} device")
        self._context = self._create("clCreateContext", None, 1, byref(device), None, None)
        self._queue = self._create("clCreateCommandQueue", self._context, device, c_ulong(0))
        text = c_char_p(source.encode())
        self._program = self._create("clCreateProgramWithSource", self._context, 1, byref(text), None)
        self._call("clBuildProgram", self._program, 1, byref(device), b"-w", None, None)

    def _call(self, name: str, *arguments: object) -> None:
        if status := getattr(self._cl, name)(*arguments):
            raise RuntimeError(f"{name} gave the error {status}")

    def _create(self, name: str, *arguments: object) -> c_void_p:
        function, status = getattr(self._cl, name), c_int()
        function.restype = c_void_p
        handle = c_void_p(function(*arguments, byref(status)))
        if status.value:
            raise RuntimeError(f"{name} gave the error {status.value}")
        return handle

    def upload(self, array: Array) -> Buffer:
        array = np.ascontiguousarray(array)
        memory = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        buffer = Buffer(
            self._create("clCreateBuffer", self._context, c_ulong(_COPY_HOST_PTR), *memory),
            array.shape,
            array.dtype,
        )
        weakref.finalize(buffer, self._cl.clReleaseMemObject, buffer.handle)
        return buffer

    def download(self, buffer: Buffer) -> Array:
        array = np.empty(buffer.shape, buffer.dtype)
        memory = c_size_t(0), c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        self._call("clEnqueueReadBuffer", self._queue, buffer.handle, 1, *memory, 0, None, None)
        return array

    def wait(self) -> None:
        self._call("clFinish", self._queue)

    def launcher(
        self, name: str, arguments: Sequence[Buffer | int], sizes: Sequence[int], group: Sequence[int]
    ) -> Callable[[], None]:
        """The kernel takes the arguments, then the first axis's length for the first and the last of them."""
        kernel = self._create("clCreateKernel", self._program, name.encode())
        lengths = [each.shape[0] for each in (arguments[0], arguments[-1]) if isinstance(each, Buffer)]
        for place, each in enumerate([*arguments, *lengths]):
            value = each.handle if isinstance(each, Buffer) else c_int(each)
            self._call("clSetKernelArg", kernel, place, c_size_t(ctypes.sizeof(value)), byref(value))
        extents = c_size_t * len(group)
        whole = extents(*(-(-size // width) * width for size, width in zip(sizes, group, strict=True)))
        request = self._queue, kernel, len(group), None, whole, extents(*group), 0, None, None
        # The default keeps the buffers alive.
        return lambda kept=arguments: self._call("clEnqueueNDRangeKernel", *request)  # type: ignore[misc]
