"""The operands of a vectorized function: numbers, NumPy arrays and device arrays, and views of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._array.records import best_device
from pyker._base.devices import DeviceName, chosen_devices
from pyker._base.dtypes import dtype_name, refuse_masked
from pyker._language.work_item import Sizes

_PYTHON_NUMBERS = bool, int, float, complex


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray | ndarray)


def as_operand(value: Any) -> Any:
    """Python's numbers stay as they are, so that they take the type of what they meet."""
    if type(value) in _PYTHON_NUMBERS:
        return value
    refuse_masked(value)
    operand = value if isinstance(value, ndarray | np.generic) else np.asarray(value)
    if operand.dtype.kind not in "biufc":
        raise TypeError(f"a vectorized function takes numbers and arrays of numbers, not {operand.dtype}")
    dtype_name(operand.dtype)
    return operand


def unwrapped(result: Any) -> Any:
    """A new array, or the scalar that stands for it if its rank is 0."""
    if isinstance(result, ndarray):
        result._is_scalar = result.ndim == 0
    return result[()] if isinstance(result, np.ndarray) and result.ndim == 0 else result


def as_number(name: str, value: Any) -> Any:
    if not isinstance(value, int | float | complex | np.number | np.bool_):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return unwrapped(as_operand(value))


def sample_of(operand: Any) -> Any:
    """A number of the type that the function will be given."""
    return operand.dtype.type(1) if is_array(operand) else operand


def device_for(operands: Sequence[object], named: DeviceName | None) -> DeviceName | None:
    """Where to make arrays for a kernel on these operands. None is the default."""
    resident = [operand for operand in operands if isinstance(operand, ndarray)]
    if named is None and resident and not chosen_devices.get([]):
        return min(resident, key=lambda array: array.device is not best_device(resident))._devices
    return named


def is_host(device: DeviceName | None) -> bool:
    return empty(0, device=device).device.kind == "host"


def view(array: Any, shape: Sizes, strides: Sizes) -> Any:
    if array.shape == shape and array.strides == strides:
        return array
    if isinstance(array, ndarray):
        return array._view(shape, strides, 0)
    if array.flags.c_contiguous:
        return np.ndarray(shape, array.dtype, array, 0, strides)  # Several times as quick.
    return np.lib.stride_tricks.as_strided(array, shape, strides)


def broadcast_strides(array: Any, rank: int) -> Sizes:
    own = (0 if length == 1 else stride for length, stride in zip(array.shape, array.strides, strict=True))
    return (0,) * (rank - len(array.shape)) + tuple(own)


def merge_axes(shape: Sizes, strides: Sequence[Sizes], axes: Sequence[int]) -> tuple[Sizes, list[Sizes]]:
    """The fewest axes, but at least one, that visit each array's elements in the order that `axes` do."""
    lengths: list[int] = []
    steps: list[Sizes] = []
    for axis in axes:
        if shape[axis] == 1:
            continue
        step = tuple(each[axis] for each in strides)
        if steps and steps[-1] == tuple(stride * shape[axis] for stride in step):
            lengths[-1] *= shape[axis]
            steps[-1] = step
        else:
            lengths.append(shape[axis])
            steps.append(step)
    return (tuple(lengths), list(zip(*steps, strict=True))) if steps else ((1,), [(0,)] * len(strides))


def _memory_of(array: Any) -> Any:
    """None if NumPy cannot reach it."""
    if not isinstance(array, ndarray):
        return array
    return array._host_view() if array._shares_with_numpy() else None


def _place(array: ndarray) -> tuple[Any, ...]:
    return array._offset, array.shape, array.strides, array.itemsize


def apart_from(outputs: Sequence[Any], operand: Any) -> Any:
    """`operand`, or a copy if an output could be written over an element that is still to be read."""
    if not is_array(operand):
        return operand
    memory = _memory_of(operand)
    if memory is None:
        overlapping = (out for out in outputs if isinstance(out, ndarray) and out._overlaps(operand))
        return operand if all(_place(out) == _place(operand) for out in overlapping) else operand.copy("K")
    for out in map(_memory_of, outputs):
        if out is None or not np.may_share_memory(memory, out):
            continue
        is_same = memory.__array_interface__ == out.__array_interface__
        # An array that must be packed is packed once for each time that it is passed.
        if not (is_same and out.flags.aligned and out.dtype.isnative and not _has_odd_strides(out)):
            return memory.copy()
    return operand


def _has_odd_strides(array: Any) -> bool:
    return any(stride % array.itemsize for stride in array.strides)
