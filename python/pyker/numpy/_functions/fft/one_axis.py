"""A Fourier transform along one axis, put together from the forms that VkFFT gets right."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._algorithms.launching import by_numpy
from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import moved_to
from pyker._array.ndarray import memory_order, ndarray
from pyker._native import Device
from ..._machinery.primitives import NotOnDevice, assign, converted, part_of, strided
from ..index_arithmetic import at_axis, with_length
from .plan_check import by_vkfft

# Fewer do not repay its start.
_ELEMENTS_OF_THREAD = 1 << 16
_REAL_FOR: dict[np.dtype[Any], np.dtype[Any]] = {
    np.dtype(np.complex64): np.dtype(np.float32),
    np.dtype(np.complex128): np.dtype(np.float64),
}


class Transform(NamedTuple):
    axis: int
    # Of the signal. A real one has only the first half of its spectrum.
    length: int
    is_inverse: bool
    is_real: bool = False
    # Only an inverse can.
    divides_by_length: bool = False

    @property
    def result_length(self) -> int:
        return self.length // 2 + 1 if self.is_real and not self.is_inverse else self.length


def _permuted(x: ndarray, order: list[int]) -> ndarray:
    shape, strides = x.shape, x.strides
    return strided(x, [shape[axis] for axis in order], [strides[axis] for axis in order])


def _first(x: ndarray, axis: int, count: int) -> ndarray:
    return strided(x, with_length(x.shape, axis, min(count, x.shape[axis])), x.strides)


def _packed(x: ndarray, axis: int, length: int, dtype: np.dtype[Any], device: Device) -> ndarray:
    """Cut or padded with zeros, and C-contiguous from the start of its storage. It may be `x` itself."""
    if x.shape[axis] < length:
        padded = zeros(with_length(x.shape, axis, length), dtype, device=device)
        assign(_first(padded, axis, x.shape[axis]), x)
        x = padded
    elif x.shape[axis] > length or x.dtype != dtype or x._offset or x._is_shared or not x.flags.c_contiguous:
        x = converted(_first(x, axis, length), dtype, range(x.ndim))
    return moved_to(device, (x,))[0]


def _complex(x: ndarray, step: Transform, dtype: np.dtype[Any], device: Device, is_spare: bool) -> ndarray:
    axis, last = step.axis, x.ndim - 1
    source = _packed(x, axis, step.length, dtype, device)
    if step.length == 1:
        return converted(source, dtype)
    target = source if is_spare or source is not x else empty(source.shape, dtype, device=device)
    if by_vkfft(source, target, axis, step.is_inverse, step.divides_by_length):
        return target
    if axis == last:
        raise NotOnDevice(f"VkFFT cannot take the length {step.length} on {device.name}")
    swap = list(range(x.ndim))
    swap[axis], swap[last] = last, axis
    rows = _complex(_permuted(source, swap), step._replace(axis=last), dtype, device, False)
    return converted(_permuted(rows, swap), dtype, range(x.ndim))


def _from_real(x: ndarray, step: Transform, dtype: np.dtype[Any], device: Device) -> ndarray:
    axis = step.axis
    if axis == x.ndim - 1 and step.length > 1:
        x = _packed(x, axis, step.length, _REAL_FOR[dtype], device)
        target = empty(with_length(x.shape, axis, step.result_length), dtype, device=device)
        if by_vkfft(x, target, axis, False, False):
            return target
        del target
    return converted(_first(_complex(x, step, dtype, device, False), axis, step.result_length), dtype)


def _to_real(x: ndarray, step: Transform, dtype: np.dtype[Any], device: Device, is_spare: bool) -> ndarray:
    axis, length, count = step.axis, step.length, step.length // 2 + 1
    if not is_spare and x.shape[axis] >= count:
        x = converted(_first(x, axis, count), dtype, range(x.ndim))
    half = _packed(x, axis, count, dtype, device)
    # The first term, and the middle one of an even length, are their own mirror images, and so real.
    part_of(half, 1)[at_axis(axis, slice(0, None, count if length % 2 else length // 2))] = 0
    if axis == x.ndim - 1 and length > 1:
        (half,) = moved_to(device, (half,))
        target = empty(with_length(x.shape, axis, length), _REAL_FOR[dtype], device=device)
        if by_vkfft(half, target, axis, True, step.divides_by_length):
            return target
        del target
    # Each other term adds up with its image to twice its real part.
    whole = zeros(with_length(x.shape, axis, length), dtype, device=device)
    assign(_first(whole, axis, count), half)
    whole[at_axis(axis, slice(1, (length + 1) // 2))] *= 2
    return converted(part_of(_complex(whole, step, dtype, device, True), 0), _REAL_FOR[dtype])


def _in_threads(
    transform: Callable[[np.ndarray, np.ndarray], None],
    source: np.ndarray,
    out: np.ndarray,
    axis: int,
    cores: int,
) -> None:
    across = max(range(out.ndim), key=lambda other: (other != axis, out.shape[other]))
    parts = min(cores, out.shape[across], out.size // _ELEMENTS_OF_THREAD)
    if across == axis or parts < 2:
        return transform(source, out)
    first, *others = zip(
        np.array_split(source, parts, across), np.array_split(out, parts, across), strict=True
    )
    with ThreadPoolExecutor(parts - 1) as pool:
        started = [pool.submit(transform, *part) for part in others]
        transform(*first)
    for each in started:
        each.result()


def _by_numpy(x: ndarray, step: Transform, dtype: np.dtype[Any], device: Device) -> ndarray:
    forward, inverse = (np.fft.rfft, np.fft.irfft) if step.is_real else (np.fft.fft, np.fft.ifft)
    norm: Any = "forward" if step.is_inverse and not step.divides_by_length else "backward"
    shape, order = with_length(x.shape, step.axis, step.result_length), memory_order(x)
    element = _REAL_FOR[dtype] if step.is_real and step.is_inverse else dtype
    packed = empty([shape[axis] for axis in order], element, device=device)
    result = _permuted(packed, [order.index(axis) for axis in range(x.ndim)])
    with np.errstate(all="ignore"):
        source = np.asarray(x, dtype if x.dtype.kind == "c" else _REAL_FOR[dtype])

    def transform(lines: np.ndarray, out: np.ndarray) -> None:
        with np.errstate(all="ignore"):
            (inverse if step.is_inverse else forward)(lines, step.length, step.axis, norm, out)

    by_numpy(
        "fft", device, _in_threads, transform, source, result._host_view(), step.axis, device.compute_units
    )
    return result


def transformed(x: ndarray, step: Transform, dtype: np.dtype[Any], is_spare: bool) -> ndarray:
    """`dtype` is the complex type to work in. `x` is not empty, and is written only if it `is_spare`."""

    def attempt(device: Device) -> ndarray:
        if not device._runs_opencl:
            return _by_numpy(x, step, dtype, device)
        # VkFFT gets the axes in their order in memory, which the result keeps, as NumPy's does.
        is_in_order = x.flags.c_contiguous
        order = [] if is_in_order else memory_order(x)
        source, own = (
            (x, step) if is_in_order else (_permuted(x, order), step._replace(axis=order.index(step.axis)))
        )
        if step.is_real and step.is_inverse:
            result = _to_real(source, own, dtype, device, is_spare)
        elif step.is_real:
            result = _from_real(source, own, dtype, device)
        else:
            result = _complex(source, own, dtype, device, is_spare)
        return result if is_in_order else _permuted(result, [order.index(k) for k in range(x.ndim)])

    return _native.on_first_able(x._devices, "an FFT", attempt)
