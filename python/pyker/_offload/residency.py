"""NumPy arrays that stay on a device between the loops of one call, until Python may touch them."""

from __future__ import annotations

import contextlib
import math
import weakref
from collections.abc import Callable, Iterable, Iterator
from types import BuiltinFunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import upload
from pyker._array.ndarray import ndarray
from pyker._language.parallel_ranges import pndrange, prange
from pyker._native import Device
from pyker._source.introspection import class_attribute

# They hold no array, and run none of the user's code.
_INERT = frozenset(
    {bool, int, float, complex, str, bytes, range, slice, type(None), Device, *np.sctypeDict.values()}
    - {np.void, np.object_}
)
_LAYOUT = frozenset({"shape", "size", "ndim", "dtype", "itemsize", "nbytes", "strides"})
# These touch only what they are given.
_PURE = {
    *map(id, (abs, all, any, bool, divmod, enumerate, float, format, int, isinstance, len, max, min, pow)),
    *map(id, (print, range, reversed, round, str, sum, zip, prange, pndrange)),
}
_LONGEST_SEARCHED = 32


def _is_pure(value: Any) -> bool:
    if id(value) in _PURE or isinstance(value, np.dtype):
        return True
    if type(value) is BuiltinFunctionType and value.__self__ is math:
        return True
    # By its place in NumPy, since np.vectorize and np.frompyfunc make objects that run the user's code.
    name = getattr(value, "__name__", "") if type(value).__module__ in ("builtins", "numpy") else ""
    return callable(value) and vars(np).get(name) is value


def _only_stores(kind: Any, name: str) -> bool:
    """Whether getting, setting and deleting that attribute of an instance runs no code."""
    in_class = class_attribute(kind, name)
    hooks = "__getattribute__", "__setattr__", "__delattr__"
    is_plain = all(getattr(kind, hook) is getattr(object, hook) for hook in hooks)
    is_descriptor = hasattr(type(in_class), "__get__") or hasattr(type(in_class), "__set__")
    is_stored = type(in_class) is MemberDescriptorType or not is_descriptor
    return is_plain and is_stored and not hasattr(kind, "__getattr__")


def _may_finalise(value: Any, depth: int = 0) -> bool:
    """Whether dropping the last reference to it may run the user's code."""
    kind = type(value)
    if kind in _INERT or kind is ndarray or _is_pure(value):
        return False
    if kind is np.ndarray:
        # A mirror's own reference has no callback.
        return value.dtype.hasobject or any(
            getattr(ref, "__callback__", ref) for ref in weakref.getweakrefs(value)
        )
    if kind not in (tuple, list, dict) or depth > 2:
        return True
    items = [*value, *value.values()] if kind is dict else value
    return not _INERT.issuperset(map(type, items)) and any(_may_finalise(item, depth + 1) for item in items)


class _Items:
    """Stands for a list or a dictionary while one of its items is set or deleted."""

    def __init__(self, resident: Resident, container: Any) -> None:
        self._resident = resident
        self._container = container

    def _drop(self, key: Any) -> None:
        with contextlib.suppress(LookupError, TypeError):
            self._resident.drop(self._container[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._drop(key)
        self._container[key] = value

    def __delitem__(self, key: Any) -> None:
        self._drop(key)
        del self._container[key]


def _place_of(array: np.ndarray) -> object:
    return array.__array_interface__["data"][0], array.shape, array.strides, array.dtype


class _Mirror:
    def __init__(self, array: np.ndarray, device: Device) -> None:
        self.on_device = upload(array, device)
        self.is_newer = False
        # Every view keeps the owner of its memory alive, so when that goes, nothing could see the elements.
        self.is_view = not array.flags.owndata
        self.array: Callable[[], np.ndarray | None] = (lambda: array) if self.is_view else weakref.ref(array)

    def write_back(self) -> None:
        if self.is_newer and (array := self.array()) is not None:
            self.on_device._copy_to(array)


class Resident(dict[object, _Mirror]):
    """By their places in memory. The methods that return an argument are for the rewritten function."""

    UNSET_ERROR = NameError

    def holds(self, array: np.ndarray) -> bool:
        return _place_of(array) in self

    def stand_ins(self, ready: _native.ReadyLoop, device: Device) -> dict[int, ndarray]:
        """Device arrays for the loop's NumPy arguments, by their places among all."""
        if not self and device._shares_host_memory:
            return {}
        used = [
            (index, each, writes) for index, each, writes in ready.arrays() if isinstance(each, np.ndarray)
        ]
        places = {_place_of(array) for _, array, _ in used}
        self._release(
            lambda place, mirror: mirror.array() is None or (mirror.is_view and place not in places)
        )
        for _, shared, _ in ready.arrays():
            if isinstance(shared, ndarray):
                self.touch(shared)
        found = {}
        for index, array, writes in used:
            place = _place_of(array)
            overlaps = any(other is not array and np.may_share_memory(array, other) for _, other, _ in used)
            is_plain = (
                type(array) is np.ndarray and array.dtype.isnative and (array.flags.writeable or not writes)
            )
            if device._shares_host_memory or overlaps or not is_plain or 0 in array.strides:
                self.touch(array)
                continue
            if place not in self or self[place].array() is not array:
                self.touch(array)
                try:
                    self[place] = _Mirror(array, device)
                except MemoryError:
                    self.release_all()
                    return {}
            found[index] = self[place].on_device
            if writes:
                self[place].is_newer = True
        return found

    def _release(self, is_wanted: Callable[[object, _Mirror], bool]) -> None:
        for place, mirror in list(self.items()):
            if is_wanted(place, mirror):
                mirror.write_back()
                del self[place]

    def release_all(self, value: Any = None) -> Any:
        self._release(lambda place, mirror: True)
        return value

    def touch(self, value: Any) -> Any:
        """Python is about to use the value in some way."""
        kind = type(value)
        if not self or kind in _INERT:
            return value
        if kind is np.ndarray and not value.dtype.hasobject:
            self._release(lambda place, mirror: np.may_share_memory(value, mirror.array()))
        elif (
            kind in (tuple, list)
            and len(value) <= _LONGEST_SEARCHED
            and not any(type(each) is list for each in value)
        ):
            for each in value:
                self.touch(each)
        elif not (kind is ndarray and not value._shares_with_numpy()) and not _is_pure(value):
            self.release_all()
        return value

    def drop(self, value: Any) -> None:
        """Python is about to let go of a reference to it."""
        if self and _may_finalise(value):
            self.release_all()

    def change(self, container: Any) -> Any:
        """Python is about to set or delete one item of it."""
        return _Items(self, container) if self and type(container) in (list, dict) else self.touch(container)

    def open(self, container: Any) -> Any:
        """Python is about to get one item of it."""
        return container if type(container) in (list, dict, tuple) else self.touch(container)

    def measure(self, callee: Any, value: Any) -> Any:
        """Python is about to call what is named `len` on the value."""
        return (
            value if callee is len and type(value) in (np.ndarray, list, dict, tuple) else self.touch(value)
        )

    def look_in(self, holder: Any, name: str) -> Any:
        """Python is about to get an attribute of it."""
        kind = type(holder)
        if kind is np.ndarray:
            return holder if name in _LAYOUT else self.touch(holder)
        if kind is ModuleType and name in vars(holder):
            return holder
        return holder if not self or _only_stores(kind, name) else self.touch(holder)

    def set_in(self, holder: Any, name: str) -> Any:
        """Python is about to delete an attribute of it, or to set one, perhaps to an array."""
        if self and _only_stores(type(holder), name):
            self.drop(getattr(holder, name, None))
            return holder
        return self.release_all(holder)

    def touch_attribute(self, holder: Any, name: str) -> None:
        """Python is about to update an attribute of it."""
        self.set_in(holder, name)
        if self:
            self.touch(getattr(holder, name, self))

    def append_to(self, holder: Any) -> Any:
        """Python is about to call its method `append`."""
        return holder if type(holder) is list else self.release_all(holder)

    def each(self, iterable: Iterable[Any]) -> Iterable[Any]:
        """Python is about to go through it, and loops may run between its items."""
        is_plain = type(iterable) in (range, list, tuple) and not _may_finalise(iterable)
        return iterable if is_plain else self._releasing(iterable)

    def _releasing(self, iterable: Iterable[Any]) -> Iterator[Any]:
        self.release_all()
        for item in iterable:
            yield item
            self.release_all()
