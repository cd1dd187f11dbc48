"""Moving work that is steered from Python on to the next device, as the runtime does with one kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from pyker import _native
from pyker._base.errors import DeviceUnableError, FallbackWarning, warn_at_caller
from pyker._native import Device

from .ndarray import ndarray

_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def on_first_able(devices: Sequence[Device], work: str, attempt: Callable[[Device], _Result]) -> _Result:
    """What `attempt` gives on the first device that has the memory and the capabilities."""
    causes = []
    for device in devices:
        try:
            result = attempt(device)
        except (MemoryError, DeviceUnableError) as obstacle:
            if device is devices[-1]:
                raise
            # Only the text: the traceback would keep the attempt's arrays alive.
            causes.append(str(obstacle))
        else:
            break
    if causes:
        _native.count_fallback()
        warn_at_caller(f"{work} falls back to {device.name}: {'; '.join(causes)}", FallbackWarning)
    return result


def moved_to(device: Device, arrays: Sequence[ndarray]) -> list[ndarray]:
    """The arrays, evaluated and on the device. One that cannot move is copied."""
    # First, since working one out may move another.
    for array in arrays:
        array._evaluate()
    for array in arrays:
        _native.move_to(array, device)
    return [array.to_device(device) for array in arrays]


def moves_on(algorithm: _Function) -> _Function:
    """An algorithm has a form for each kind of device, so it starts again on the next one.

    Its arrays are on one device. If it writes to any, that is the first, and only in its last kernel.
    """

    @functools.wraps(algorithm)
    def run(*arguments: Any, **options: Any) -> Any:
        arrays = [each for each in arguments if isinstance(each, ndarray)]
        first, listed = arrays[0].device, _native.devices_for(tuple(arrays))

        def attempt(device: Device) -> Any:
            if device is first:
                return algorithm(*arguments, **options)
            moved = dict(zip(map(id, arrays), moved_to(device, arrays), strict=True))
            result = algorithm(*(moved.get(id(each), each) for each in arguments), **options)
            if result is None and moved[id(arrays[0])] is not arrays[0]:
                arrays[0]._host_view()[...] = moved[id(arrays[0])].get()
            return result

        devices = listed[listed.index(first) :] if first in listed else [first]
        return on_first_able(devices, f"{algorithm.__name__}()", attempt)

    return cast(_Function, run)
