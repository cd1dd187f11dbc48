"""Trying each of VkFFT's plans once on a CPU, where some drivers miscompile its barriers."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._base.devices import uncounted
from pyker._creation import asarray
from pyker._native import Device

_Kind = tuple[tuple[int, ...], np.dtype[Any]]


def _agrees(device: Device, source: _Kind, target: _Kind, axis: int, is_inverse: bool, divides: bool) -> bool:
    """Every row gets the same numbers, so NumPy has only one to do."""
    is_real = source[1] != target[1]
    length = (target if is_inverse else source)[0][axis]
    parts = np.random.default_rng(0).standard_normal((2, length))
    row = parts[0] if is_real else parts[0] + 1j * parts[1]
    spectrum = np.fft.rfft(row) if is_real else np.fft.fft(row)
    given, wanted = (spectrum, row * (1 if divides else length)) if is_inverse else (row, spectrum)
    along = (slice(None), *[None] * (len(source[0]) - axis - 1))
    rows = np.ascontiguousarray(np.broadcast_to(given[along], source[0]), source[1])
    result = empty(*target, device=device)
    with uncounted():
        probe = asarray(rows, device=device)
    if not _native.fft(probe, result, axis, is_inverse, divides):
        return False
    with uncounted():
        errors = result.get() - wanted.astype(target[1])[along]
    return bool(np.abs(errors).max() <= 1e-3 * np.abs(wanted).max())


@functools.lru_cache(maxsize=1024)
def _is_sound(device: Device, *plan: Any) -> bool:
    topic = f"fft {plan}"
    outcome = _native.load_measurement(device, topic)
    if not outcome:
        outcome = b"right" if _agrees(device, *plan) else b"wrong"
        _native.store_measurement(device, topic, outcome)
    return outcome == b"right"


def by_vkfft(source: ndarray, target: ndarray, axis: int, is_inverse: bool, divides: bool) -> bool:
    """False, with nothing written, if there is no sound plan."""
    plan = (source.shape, source.dtype), (target.shape, target.dtype), axis, is_inverse, divides
    if target.device._may_miscompile_barriers and not _is_sound(target.device, *plan):
        return False
    return _native.fft(source, target, axis, is_inverse, divides)
