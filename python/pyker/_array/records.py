"""Device arrays of NumPy records. Each field is an array of its own, so that neighbours load together."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pyker import _native
from pyker._language.work_item import running
from .forwarding import in_kernel
from .ndarray import ndarray

if TYPE_CHECKING:
    from numpy.typing import NDArray

_Allocator = Callable[[np.dtype[Any]], ndarray]
_KINDS_BEST_FIRST = ("gpu", "cpu", "accelerator", "host")


def _check_fields(dtype: np.dtype[Any]) -> None:
    if not dtype.names or not dtype.fields:
        raise TypeError("an array of records needs at least one field")
    fields = dtype.fields
    spans = sorted((fields[name][1], fields[name][1] + dtype[name].itemsize, name) for name in dtype.names)
    for (_, end, first), (start, _, second) in itertools.pairwise(spans):
        if start < end:
            raise TypeError(f"the fields {first!r} and {second!r} overlap, but a device stores them apart")


class RecordArray(ndarray):
    """`x["name"]` is the device array of one field. The extension's base class is left uninitialised."""

    __slots__ = ("_dtype", "_fields", "_order", "_shape")
    _dtype: np.dtype[Any]
    _fields: dict[str, ndarray]
    _order: Literal["C", "F"]
    _shape: tuple[int, ...]
    _is_read_only = _is_scalar = False

    def _refuse(self, *args: object) -> Any:
        raise TypeError(
            "outside a kernel, only the fields of records can be used so: index by a field's name"
        )

    _view = _refuse
    _dtype_number = property(_refuse)

    @classmethod
    def _of(
        cls, shape: tuple[int, ...], dtype: np.dtype[Any], order: Literal["C", "F"], allocate: _Allocator
    ) -> RecordArray:
        _check_fields(dtype)
        records = _native.Array.__new__(cls)
        records._shape, records._order = shape, order
        records._dtype = dtype
        records._fields = {name: allocate(dtype[name]) for name in dtype.names or ()}
        for name, field in records._fields.items():
            field._owner = weakref.ref(records), name
        return records

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        """Those of the copy that `get` gives."""
        shape = self._shape
        inner = [shape[:axis] if self._order == "F" else shape[axis + 1 :] for axis in range(len(shape))]
        return tuple(self.itemsize * math.prod(lengths) if self.size else 0 for lengths in inner)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def itemsize(self) -> int:
        return self._dtype.itemsize

    @property
    def device(self) -> _native.Device:
        """Fields move one by one, as kernels use them. This is the best device that has any."""
        devices = (field.device for field in self._fields.values())
        return min(devices, key=lambda device: _KINDS_BEST_FIRST.index(device.kind))

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("len() of a 0-d array")
        return self._shape[0]

    def __getitem__(self, index: Any) -> Any:
        if running.item is not None and not isinstance(index, str):
            return in_kernel(self)[index]
        if not isinstance(index, str):
            raise TypeError(
                "outside a kernel, records are indexed by a field's name: index that, or use get()"
            )
        if index not in self._fields:
            raise ValueError(f"there is no field {index!r}; the fields are {', '.join(self._fields)}")
        return self._fields[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if running.item is not None:
            in_kernel(self)[index] = value
        else:
            self[index][...] = value

    def _evaluate(self) -> None:
        for field in self._fields.values():
            field._evaluate()

    def _explain(self) -> str:
        return ""

    def get(self) -> NDArray[Any]:
        result = np.zeros(self._shape, self._dtype, self._order)  # Zeros, for the sake of the padding.
        for field, leaf in self._leaves_beside(result):
            leaf._copy_to(field)
        return result

    def _leaves_beside(self, records: NDArray[Any]) -> Iterator[tuple[NDArray[Any], ndarray]]:
        """Each field of numbers in NumPy's `records`, with ours."""
        for name, field in self._fields.items():
            if isinstance(field, RecordArray):
                yield from field._leaves_beside(records[name])
            else:
                yield records[name], field

    def _shares_with_numpy(self) -> bool:
        return False

    def _clear(self) -> None:
        for field in self._fields.values():
            field._clear()

    def _copy_from(self, source: NDArray[Any], /) -> None:
        for field, leaf in self._leaves_beside(source):
            leaf._copy_from(field)
