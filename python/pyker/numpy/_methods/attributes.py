"""The methods and attributes of an array that are not just a function of pyker.numpy."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._base.dtypes import NAME_OF
from .._functions.creation import as_type
from .._machinery import views
from .._machinery.dispatch import FUNCTIONS
from .._machinery.numpy_fallback import on_host
from .._machinery.primitives import (
    NotOnDevice,
    as_array,
    as_value_for,
    assign,
    device_dtype,
    filled,
    part_of,
    unchecked,
)
from .._machinery.selections import map_selections, view_selection


class Flags:
    """`a.flags`, as in NumPy."""

    __slots__ = ("_array",)
    aligned = True

    def __init__(self, array: ndarray) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return views.is_contiguous(self._array, "C")

    @property
    def f_contiguous(self) -> bool:
        return views.is_contiguous(self._array, "F")

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def writeable(self) -> bool:
        return not (self._array._is_read_only or self._array._is_scalar)

    @writeable.setter
    def writeable(self, value: bool) -> None:
        if value and not self.writeable:
            raise ValueError("a read-only array cannot be made writable again: copy it")
        self._array._is_read_only = not value

    def __getitem__(self, name: str) -> bool:
        short = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "A": "aligned"}
        if not hasattr(self, attribute := short.get(name, name.lower())):
            raise KeyError(name)
        return bool(getattr(self, attribute))

    def __repr__(self) -> str:
        return "\n".join(f"  {name} : {self[name]}" for name in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE"))


def _flat_comparison(compare: Callable[[Any, Any], Any]) -> Any:
    return lambda flat, other: compare(flat.copy(), other)


class Flat:
    """`a.flat`: the elements in C order, to read and to assign."""

    def __init__(self, array: ndarray) -> None:
        self.base = array

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(views.reshape(self.base, -1), dtype, copy=copy)

    def copy(self) -> Any:
        return self[...]

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _flat_comparison, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
    )

    def __getitem__(self, key: Any) -> Any:
        return views.reshape(self.base, -1)[key].copy()

    def __setitem__(self, key: Any, value: Any) -> None:
        base = self.base
        flat = views.reshape(base, -1)
        is_one = isinstance(key, int | np.integer)
        value = value if is_one else unchecked(value)
        if isinstance(value, ndarray | np.ndarray | list | tuple | range) and not is_one:
            # NumPy repeats the values, rather than broadcast them.
            values = as_value_for(base, value)
            if values.size == 0:
                return
            value = FUNCTIONS["resize"](values, flat[key].shape)
        flat[key] = value
        if flat.size and not flat._overlaps(base):
            is_chosen = FUNCTIONS["zeros_like"](flat, bool)
            is_chosen[key] = True
            assign(base, flat.reshape(base.shape), is_chosen.reshape(base.shape))


def matrix_transpose(a: ndarray) -> ndarray:
    if a.ndim < 2:
        raise ValueError("a matrix transpose needs at least 2 dimensions")
    return views.transpose(a, (*range(a.ndim - 2), -1, -2))


def real(a: ndarray) -> ndarray:
    return view_selection(a, lambda x: part_of(x, 0)) if a.dtype.kind == "c" else a


def imag(a: ndarray) -> ndarray:
    if a.dtype.kind == "c":
        return view_selection(a, lambda x: part_of(x, 1))
    zeros = filled(a.shape, a.dtype.type(0), None, a._devices)
    zeros._is_read_only, zeros._is_scalar = True, a._is_scalar
    return zeros


def astype(
    a: ndarray, dtype: Any, order: Any = "K", casting: Any = "unsafe", subok: bool = True, copy: bool = True
) -> Any:
    if copy is True and (selected := map_selections(astype, (a, dtype, order, casting))) is not None:
        return selected
    try:
        return as_type(as_array(a), dtype, order, casting, copy)
    except NotOnDevice as refusal:
        return on_host("ndarray.astype", lambda x: x.astype(dtype, order, casting), (a,), {}, str(refusal))


def copy(a: ndarray, order: Any = "C") -> ndarray:
    return as_type(a, a.dtype, order or "C", "unsafe", True) if a.dtype.names is None else a.__copy__()


def reshape(a: ndarray, *shape: Any, order: Any = "C", copy: bool | None = None) -> Any:
    if not shape:
        raise TypeError("reshape() needs a shape")
    return FUNCTIONS["reshape"](a, shape[0] if len(shape) == 1 else shape, order, copy=copy)


def set_shape(a: ndarray, shape: Any) -> None:
    if a.dtype.names is not None or a._is_scalar or a._field_of()[0] is not None:
        raise AttributeError("the shape of a scalar, of records or of their field cannot be set")
    reshaped = a._reshaped(views.resolved(shape, a.size))
    if reshaped is None:
        raise AttributeError("this shape needs a copy of the array: use reshape()")
    a._become(reshaped)


def setflags(a: ndarray, write: bool | None = None) -> None:
    if write is not None:
        a.flags.writeable = write


def transpose(a: ndarray, *axes: Any) -> Any:
    return FUNCTIONS["transpose"](a, axes[0] if len(axes) == 1 else axes or None)


def flatten(a: ndarray, order: Any = "C") -> Any:
    return FUNCTIONS["ravel"](a, order).copy()


def view(a: ndarray, dtype: Any = None, type: Any = None) -> Any:
    is_subclass = inspect.isclass(dtype) and dtype is not ndarray and issubclass(dtype, ndarray | np.ndarray)
    if is_subclass or type not in (None, ndarray):
        raise TypeError("a view of a device array is a pk.ndarray: use get() for a NumPy array")
    try:
        element = a.dtype if dtype is None or dtype is ndarray else device_dtype(dtype)
    except NotOnDevice as refusal:
        raise TypeError(f"{refusal}: use get().view(...)") from None
    shape, strides = a.shape, a.strides
    if element.itemsize != a.itemsize:
        if a.ndim == 0 or (shape[-1] != 1 and a.size and strides[-1] != a.itemsize):
            raise ValueError("to change the size of the elements, the last axis must be contiguous")
        length, rest = divmod(shape[-1] * a.itemsize, element.itemsize)
        if rest:
            raise ValueError(f"the last axis does not hold a whole number of {element}")
        shape, strides = (*shape[:-1], length), (*strides[:-1], element.itemsize)
    result = a._view(shape, strides, 0, NAME_OF[element])
    result._is_scalar = a._is_scalar
    return result


def fill(a: ndarray, value: Any) -> None:
    if np.size(value) != 1:
        raise ValueError("fill() takes one value")
    a[...] = value


def sort(a: ndarray, axis: int = -1, *args: Any, **options: Any) -> None:
    if axis is None:
        raise TypeError("an array is sorted in place along one axis, not None")
    a[...] = FUNCTIONS["sort"](a, axis, *args, **options)


def partition(a: ndarray, kth: Any, axis: int = -1, *args: Any, **options: Any) -> None:
    a[...] = FUNCTIONS["partition"](a, kth, axis, *args, **options)


def compress(a: ndarray, condition: Any, *args: Any, **options: Any) -> Any:
    return FUNCTIONS["compress"](condition, a, *args, **options)


def clip(a: ndarray, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    return FUNCTIONS["clip"](a, min, max, out=out, **options)


def conjugate(a: ndarray) -> Any:
    return FUNCTIONS["conjugate"](a) if a.dtype.kind == "c" else a


def contains(a: ndarray, value: Any) -> bool:
    return bool((a == value).any())


def tolist(a: ndarray) -> Any:
    return a.get().tolist()


def tobytes(a: ndarray, order: Any = "C") -> bytes:
    return a.get().tobytes(order)


def attribute_on_host(a: ndarray, name: str) -> Any:
    """Any other method of NumPy's array, or of its scalar."""
    kind = a.dtype.type if a._stands_for_scalar() else np.ndarray
    # That one would change only the host's copy.
    if not callable(theirs := getattr(kind, name, None)) or name == "resize":
        raise AttributeError(f"pk.ndarray has no attribute {name!r}", name=name, obj=a)
    return lambda *args, **kwargs: on_host(f"ndarray.{name}", theirs, (a, *args), kwargs, "pyker lacks it")
