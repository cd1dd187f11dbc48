"""How fast each device is, measured once and kept in the cache's folder."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyker import _native, clrt
from pyker._base.devices import uncounted
from pyker._kernel.decorators import kernel
from pyker._native import Device

_TOPIC = "speeds, format 1"
_OPERATIONS_PER_ITERATION = 4
# Long enough to tell from the noise in a launch.
_LONG_ENOUGH = 2e-3


class Speeds(NamedTuple):
    """In seconds."""

    launch: float
    byte: float
    operation: float


def _churn(x: Any, iterations: int) -> Any:
    for _ in range(iterations):
        x = (x * 0.5 + 1) * 0.75 - 1
    return x


@kernel
def _probe(values: Any, iterations: int) -> None:
    place = clrt.get_global_id(0)
    if _churn(values[place % values.size], iterations) > 9:
        values[0] = 0


def _best_time(work: Callable[[], object]) -> float:
    def timed() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(timed() for _ in range(4))


def _measure(device: Device) -> Speeds:
    few, many = np.zeros(1, np.float32), np.ones(1 << 20, np.float32)

    def time_of(values: np.ndarray, items: int, iterations: int) -> float:
        return _best_time(lambda: _probe(values, iterations, global_work_size=items, device=device))

    launch, items, iterations = time_of(few, 1, 0), 1024 * device.compute_units, 16
    while (busy := time_of(few, items, iterations) - launch) < _LONG_ENOUGH:
        iterations *= 4
    byte = max(time_of(many, 1, 0) - launch, 0) / (2 * many.nbytes)
    return Speeds(launch, byte, busy / (items * iterations * _OPERATIONS_PER_ITERATION))


@functools.cache
def speeds_of(device: Device) -> Speeds:
    if note := _native.load_measurement(device, _TOPIC):
        return Speeds(*np.frombuffer(note).tolist())
    try:
        with uncounted():
            speeds = _measure(device)
    except (MemoryError, RuntimeError):
        # The loop's own launch will say what is wrong with the device.
        return Speeds(0, 0, 0)
    _native.store_measurement(device, _TOPIC, np.array(speeds).tobytes())
    return speeds
