"""`each_device`, which starts a whole computation again rather than move its arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._array import ndarray
from ._devices import synchronize, use
from ._moving import on_first_able

_Result = TypeVar("_Result")


def _arrays_in(value: object) -> Iterator[Any]:
    if isinstance(value, ndarray | np.ndarray):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays_in(item)


def _restore(array: Any, elements: np.ndarray) -> None:
    if isinstance(array, np.ndarray):
        array[...] = elements
    elif array.dtype.names is not None:
        array._copy_from(elements)
    else:
        with use("host"):
            array[...] = elements


def each_device(function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> _Result:
    """Call the function on one device after another, until one has the memory and the capabilities.

    Arrays among the arguments, in lists, tuples and dictionaries too, get their elements back before each new
    attempt. Whatever else a failed attempt did is not undone.
    """
    devices = _native.devices_for(())
    written = (a for a in _arrays_in((args, kwargs)) if a.dtype.names is not None or a.flags.writeable)
    saved = [(a, a.get() if isinstance(a, ndarray) else a.copy()) for a in written] if devices[1:] else []

    def attempt(device: _native.Device) -> _Result:
        for array, elements in saved if device is not devices[0] else ():
            _restore(array, elements)
        with use(device):
            result = function(*args, **kwargs)
            # Or a pending result could run out of memory later.
            for array in _arrays_in(result):
                if isinstance(array, ndarray):
                    array._evaluate()
            synchronize()
        return result

    return on_first_able(devices, f"{getattr(function, '__name__', 'the function')}()", attempt)
