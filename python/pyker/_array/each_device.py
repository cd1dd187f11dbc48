"""`each_device`, which starts a whole computation again rather than move its arrays."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, TypeVar

import numpy as np

from pyker import _native
from pyker._base.devices import synchronize, use
from .ndarray import ndarray

_Result = TypeVar("_Result")


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, partial):
        return value.func, value.args, value.keywords
    if isinstance(value, ModuleType | type | FunctionType):
        return ()
    slots = (each for kind in type(value).__mro__ for each in vars(kind).values())
    names = [each.__name__ for each in slots if type(each) is MemberDescriptorType]
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in names)]


def _arrays_in(root: object) -> Iterator[Any]:
    waiting, seen = [root], {}
    while waiting:
        if id(value := waiting.pop()) in seen:
            continue
        seen[id(value)] = value  # Kept, so that no other gets its id.
        if isinstance(value, ndarray | np.ndarray):
            yield value
        elif not isinstance(value, int | float | str | np.generic):
            waiting.extend(_parts_of(value))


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

    Arrays among the arguments, in containers and attributes too, and those of a method's object, get their
    elements back before each new attempt. Whatever else a failed attempt did is not undone.
    """
    devices = _native.devices_for(())
    written = (
        a for a in _arrays_in((function, args, kwargs)) if a.dtype.names is not None or a.flags.writeable
    )
    saved = [(a, a.get() if isinstance(a, ndarray) else a.copy()) for a in written] if devices[1:] else []

    def attempt(device: _native.Device) -> _Result:
        for array, elements in saved if device is not devices[0] else ():
            _restore(array, elements)
        with use(device):
            result = function(*args, **kwargs)
            # Or a lazy result could run out of memory later.
            for array in _arrays_in(result):
                if isinstance(array, ndarray):
                    array._evaluate()
            synchronize()
        return result

    return _native.on_first_able(devices, f"{getattr(function, '__name__', 'the function')}()", attempt)
