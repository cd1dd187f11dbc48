"""Device fallback for an algorithm of several kernels, whose arrays must move with it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

from pyker import _native
from pyker._native import Device
from .ndarray import ndarray

_Function = TypeVar("_Function", bound=Callable[..., Any])


def moved_to(device: Device, arrays: Sequence[ndarray]) -> list[ndarray]:
    """The arrays, evaluated and on the device. One that cannot move is copied."""
    # First, since evaluating one may move another.
    for array in arrays:
        array._evaluate()
    for array in arrays:
        _native.move_to(array, device)
    return [array.to_device(device) for array in arrays]


def with_device_fallback(algorithm: _Function) -> _Function:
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
        return _native.on_first_able(devices, f"{algorithm.__name__}()", attempt)

    return cast(_Function, run)
