"""How a kernel that runs as Python sees device arrays."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._array.records import RecordArray

if TYPE_CHECKING:
    from numpy.typing import NDArray


class HostMemory:
    """The NumPy arrays that stand for device arrays during one launch."""

    def __init__(self) -> None:
        # By identity. The object is kept so that its id is not used again.
        self._seen: dict[int, tuple[object, Any]] = {}
        # The records, their copy, and what that held at first.
        self._mirrors: list[tuple[RecordArray, NDArray[Any], NDArray[Any]]] = []

    def view(self, array: ndarray) -> NDArray[Any]:
        if id(array) not in self._seen:
            self._seen[id(array)] = array, self._make_view(array)
        view: NDArray[Any] = self._seen[id(array)][1]
        return view

    def _make_view(self, array: Any) -> NDArray[Any]:
        # A field and its records must see each other's writes.
        records, name = array._field_of()
        if records is not None:
            return np.asarray(self.view(records)[name])
        if array.dtype.names is None:
            return np.asarray(array._host_view())
        # The fields are stored apart, so NumPy's layout is a copy.
        mirror = np.zeros(array.shape, array.dtype, array._order)
        for field, leaf in array._leaves_beside(mirror):
            field[...] = leaf._host_view()
        self._mirrors.append((array, mirror, mirror.copy()))
        return mirror

    def convert(self, value: Any) -> Any:
        """`value` with NumPy arrays for the device arrays in it. What holds none stays the same object."""
        if isinstance(value, ndarray):
            return self.view(value)
        if isinstance(value, tuple):
            items = [self.convert(item) for item in value]
            is_same = all(new is old for new, old in zip(items, value, strict=True))
            return value if is_same else tuple.__new__(type(value), items)
        if not hasattr(type(value), "__dataclass_fields__"):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, value  # In case it refers to itself.
            self._seen[id(value)] = value, self._convert_instance(value)
        return self._seen[id(value)][1]

    def _convert_instance(self, instance: Any) -> Any:
        result = instance
        for name in instance.__dataclass_fields__:
            old = getattr(instance, name, None)
            if (new := self.convert(old)) is not old:
                result = copy.copy(instance) if result is instance else result
                object.__setattr__(result, name, new)  # It may be frozen.
        return result

    def close(self) -> None:
        """Keeps what was written to records, and lets the arrays leave the host again."""
        for records, mirror, before in self._mirrors:
            pairs = zip(records._leaves_beside(mirror), records._leaves_beside(before), strict=True)
            for (new, leaf), (old, _) in pairs:
                # Only what has changed, since another thread may have written the rest.
                bits = f"V{new.itemsize}"
                np.copyto(leaf._host_view(), new, where=new.view(bits) != old.view(bits))
        self._mirrors.clear()
        self._seen.clear()
