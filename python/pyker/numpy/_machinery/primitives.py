"""What the functions of pyker.numpy are built from."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyker import _creation, _native
from pyker._array.device_fallback import moved_to
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from pyker._base.dtypes import NAME_OF
from pyker._base.errors import warn_at_caller
from pyker._base.float_traps import is_trapping
from pyker._base.hooks import array_operations
from pyker._interop.foreign import import_array, is_foreign
from pyker._interop.pyopencl import is_pyopencl_array
from .float_errors import check_cast

_PYTHON_NUMBERS = frozenset((bool, int, float, complex))
_UINT64 = np.dtype(np.uint64)
_FEW_INDICES = 1024  # Reading them takes no longer than a kernel would.


class NotOnDevice(TypeError):
    """These arguments need NumPy itself. It must be raised before anything is written."""


def is_python_number(value: object) -> bool:
    return type(value) in _PYTHON_NUMBERS


def device_dtype(dtype: Any) -> np.dtype[Any]:
    result: np.dtype[Any] = np.dtype(dtype)
    if result not in NAME_OF:
        raise NotOnDevice(f"pyker does not compute with {result}")
    return result


def result_dtype(*values: Any) -> np.dtype[Any]:
    return np.result_type(*(value.dtype if isinstance(value, ndarray) else value for value in values))


def holds_arrays(value: object) -> bool:
    """Whether a nested list or tuple has device arrays in it."""
    if not isinstance(value, list | tuple):
        return False
    kinds = set(map(type, value))
    return ndarray in kinds or (not kinds.isdisjoint((list, tuple)) and any(map(holds_arrays, value)))


def as_array(value: Any, beside: ndarray | None = None) -> ndarray:
    """The array itself, or a copy of anything else on the device where work on `beside` would run."""
    if type(value) is ndarray:
        return value
    if holds_arrays(value):
        return array_operations["stack"](as_arrays(*value))
    if isinstance(value, np.ndarray) and type(value) not in (np.ndarray, np.memmap):
        raise NotOnDevice(f"a {type(value).__name__} is more than its elements")
    if is_foreign(value):
        return _creation.asarray(
            value, device=None if beside is None or is_pyopencl_array(value) else beside._devices
        )
    source = value if isinstance(value, ndarray) else np.asarray(value)
    device_dtype(source.dtype)
    return _creation.asarray(source, device=None if beside is None else beside._devices)


def as_viewable(value: Any, beside: ndarray | None = None) -> ndarray:
    """As `as_array`, for a function that gives a view: a write to that must reach `value`, or be refused."""
    if isinstance(value, ndarray | list | tuple):
        return as_array(value, beside)
    source = value
    if is_foreign(value):
        source, is_shared = import_array(value, None)
        if isinstance(source, ndarray):
            return strided(source, source.shape, source.strides, read_only=not is_shared)
    elif not isinstance(value, np.ndarray):
        source = np.asarray(value)
        if source.flags.owndata:
            return as_array(source, beside)
    if type(source) not in (np.ndarray, np.memmap) or source.size == 0:
        return as_array(source, beside)
    if not source.flags.writeable:
        return strided(copy := as_array(source, beside), copy.shape, copy.strides, read_only=True)
    device_dtype(source.dtype)
    try:
        return _native.borrow(np.asarray(source), None if beside is None else beside._devices)
    except ValueError as obstacle:
        raise NotOnDevice(str(obstacle)) from None


def as_viewables(*values: Any) -> list[ndarray]:
    beside = next((value for value in values if type(value) is ndarray), None)
    return [as_viewable(value, beside) for value in values]


def as_either_array(value: Any, beside: ndarray | None = None) -> Any:
    """A device array for one of ours or another library's, and a NumPy array for anything else."""
    if isinstance(value, ndarray):
        return value
    return as_array(value, beside) if is_foreign(value) else np.asarray(value)


def as_arrays(*values: Any) -> list[ndarray]:
    beside = next((value for value in values if type(value) is ndarray), None)
    return [as_array(value, beside) for value in values]


def as_mask(where: Any, beside: ndarray) -> ndarray:
    """A ufunc's `where`. Only what is not an array yet is converted to bools."""
    if holds_arrays(where):
        where = converted(as_array(where), np.dtype(bool))
    is_array = isinstance(where, ndarray | np.ndarray) or is_foreign(where)
    mask = as_array(where if is_array else np.asarray(where, bool), beside)
    if mask.dtype != bool:
        raise TypeError(f"`where` must hold bools, not {mask.dtype}")
    return mask


def materialised(*arrays: ndarray) -> list[ndarray]:
    """The arrays, in memory on the first device that can work on them. One that cannot move is copied."""
    devices = _native.devices_for(arrays)
    return _native.on_first_able(devices, "an operation", lambda device: moved_to(device, arrays))


def strided(
    a: ndarray, shape: Sequence[int], strides: Sequence[int], offset: int = 0, read_only: bool = False
) -> ndarray:
    """A view. The strides, and the offset from a's first element, are in bytes."""
    view = (converted(a, a.dtype) if a._is_scalar else a)._view(tuple(shape), tuple(strides), offset)
    view._is_read_only |= read_only
    return view


def positions(
    shape: Sequence[int], steps: Sequence[int], start: int = 0, device: DeviceName | None = None
) -> ndarray:
    """The int64 array of `start + sum(index[k] * steps[k])`. Fused, it takes no memory."""
    return _native.positions(tuple(shape), tuple(steps), start, device)


def gather(source: ndarray, indices: Sequence[ndarray | int]) -> ndarray:
    """`source[indices]`, with an index for each axis. They must all be in range, and not negative."""
    return _native.gather((source, *indices))


def checked_indices(indices: Any, length: int, axis: int, beside: ndarray | None = None) -> ndarray:
    """As int64, with negative ones wrapped. It waits, so as to raise IndexError from this line."""
    indices = as_either_array(indices, beside)
    indices = indices if indices.dtype == np.int64 else indices.astype(np.int64)
    if isinstance(indices, ndarray) and indices.size:
        # As unsigned, a negative index is larger than any other, so the usual case takes one look.
        is_few = indices.size <= _FEW_INDICES
        largest = indices.get().view(np.uint64).max() if is_few else converted(indices, _UINT64).max()
        if int(largest) < length:
            return indices
    low, high = (indices.min(), indices.max()) if indices.size else (0, -1)
    low, high = int(low), int(high)
    if low < -length or high >= length:
        wrong = high if high >= length else low
        raise IndexError(f"index {wrong} is out of bounds for axis {axis} with size {length}")
    return as_array(indices + (indices < 0) * length if low < 0 else indices, beside)


@functools.cache
def _cast_loop(source: np.dtype[Any], target: np.dtype[Any]) -> _native.Loop:
    return _native.Loop("", -1, (NAME_OF[source],), NAME_OF[target])


@functools.cache
def where_loop(dtype: np.dtype[Any]) -> _native.Loop:
    return _native.Loop("numpy.where", -1, ("bool", NAME_OF[dtype], NAME_OF[dtype]), NAME_OF[dtype])


def part_of(a: ndarray, which: int) -> ndarray:
    """The view of the real parts of a complex array, or of the imaginary ones."""
    part = np.finfo(a.dtype).dtype
    view = a._view(a.shape, a.strides, which * part.itemsize if a.size else 0, NAME_OF[part])
    view._is_scalar = a._is_scalar
    return view


def _castable(a: ndarray, dtype: np.dtype[Any]) -> ndarray:
    if a.dtype.kind != "c" or dtype.kind in "cb":
        return a
    message = "casting complex values to real ones discards their imaginary parts"
    warn_at_caller(message, np.exceptions.ComplexWarning)
    return part_of(a, 0)


def converted(a: ndarray, dtype: np.dtype[Any], order: Sequence[int] | None = None) -> ndarray:
    """A lazy copy. `order` has its axes from the slowest to the fastest; by default, they follow a's."""
    a = _castable(a, dtype)
    if is_trapping():
        check_cast(a, dtype)
    result = _native.apply_as(_cast_loop(a.dtype, dtype), (a,), (), order, None)
    assert result is not None
    return result


def filled(shape: tuple[int, ...], value: np.generic, order: Sequence[int] | None, device: Any) -> ndarray:
    result = _native.apply_as(_cast_loop(value.dtype, value.dtype), (value,), shape, order, device)
    assert result is not None
    return result


def _may_not_fit(value: ndarray, dtype: np.dtype[Any]) -> bool:
    """Whether it is a scalar that NumPy might refuse to store. It casts arrays without a look."""
    return dtype.kind in "iu" and value._is_scalar and not np.can_cast(value.dtype, dtype)


def unchecked(value: Any) -> Any:
    """A scalar as a 0-d array, for the stores in which NumPy does not look at its range."""
    if isinstance(value, np.generic):
        return np.asarray(value)
    return value[...] if type(value) is ndarray and value._is_scalar else value


def stacked_as(values: Any, dtype: np.dtype[Any]) -> ndarray:
    """A nested list that has device arrays in it. As in NumPy, each item goes straight to `dtype`."""

    def convert(item: Any) -> Any:
        if holds_arrays(item):
            return list(map(convert, item))
        if not isinstance(item, ndarray):
            return np.asarray(item, dtype)
        if _may_not_fit(item, dtype):
            return np.array([item.get()[()]], dtype)[0]
        return item if item.dtype == dtype else converted(as_array(item), dtype)

    return as_array(convert(values))


def as_value_for(target: ndarray, value: Any) -> Any:
    """A device array, or a NumPy scalar, for assigning to elements of `target`."""
    if holds_arrays(value):
        return stacked_as(value, target.dtype)
    if type(value) is ndarray and _may_not_fit(value, target.dtype):
        value = value.get()[()]
    if isinstance(value, ndarray) or is_foreign(value):
        return _castable(as_array(value, target), target.dtype)
    if isinstance(value, np.generic):
        # Unlike np.asarray, an assignment raises if the number does not fit.
        element = np.empty((), target.dtype)
        element[()] = value
        return element[()]
    host = np.asarray(value, target.dtype)
    return host[()] if host.ndim == 0 else as_array(host, target)


def assign(target: ndarray, value: Any, where: ndarray | None = None) -> None:
    """`target[...] = value`, or only where a mask is true. Other threads may be writing the rest."""
    value = as_value_for(target, value)
    if is_trapping() and isinstance(value, ndarray):
        check_cast(value, target.dtype)
    extra = value.ndim - target.ndim
    if extra > 0 and set(value.shape[:extra]) == {1}:
        value = strided(value, value.shape[extra:], value.strides[extra:])
    if where is None:
        _native.apply_into(_cast_loop(value.dtype, target.dtype), (value,), target)
    elif target._is_shared or not target._devices[0]._runs_compiled_code:
        with np.errstate(all="ignore"):
            np.copyto(target._host_view(), np.asarray(value), "unsafe", where.get())
    else:
        # One step, since a lazy `where` would keep the elements that the target had before.
        _native.apply_into(where_loop(target.dtype), (where, value, target), target)


def assign_all(stores: Sequence[tuple[Any, ndarray, ndarray | None]]) -> None:
    """`assign` for each target, value and mask. A target may be NumPy's. All are written, or none."""
    if len(stores) > 1:
        stores = [
            (target, converted(value, np.dtype(target.dtype.type)), None if mask is None else mask.copy())
            for target, value, mask in stores
        ]
        arrays = [each for store in stores for each in store if isinstance(each, ndarray)]
        materialised(*(each for each in arrays if not each._is_shared))
        for target, _, _ in stores:
            if isinstance(target, ndarray):
                target._prepare_for_write()
    for target, value, mask in stores:
        if isinstance(target, ndarray):
            assign(target, value, mask)
        else:
            np.copyto(target, value.get(), "unsafe", True if mask is None else mask.get())


def as_scalar(a: ndarray) -> ndarray:
    """A snapshot of a 0-d array, which stands for a NumPy scalar."""
    result = converted(a, a.dtype)
    result._is_scalar = True
    return result


def check_out(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any], casting: Any) -> None:
    if not isinstance(out, ndarray | np.ndarray) or getattr(out, "_is_scalar", False):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if out.shape != shape:
        raise ValueError(f"out has the shape {out.shape}, but the result has {shape}")
    if not np.can_cast(dtype, out.dtype, casting):
        raise TypeError(f"cannot cast the result from {dtype} to {out.dtype} by the rule {casting!r}")


def finished(result: ndarray, out: Any = None, casting: Any = "same_kind") -> Any:
    """`out`, once it holds the result. Without it, a result of rank 0 stands for a scalar, as NumPy's is."""
    if isinstance(out, tuple) and len(out) == 1:
        (out,) = out
    if out is None or out is ...:
        return result if result.ndim or result._is_scalar or out is ... else as_scalar(result)
    check_out(out, result.shape, result.dtype, casting)
    out[...] = unchecked(result) if isinstance(out, ndarray) else result.get()
    return out
