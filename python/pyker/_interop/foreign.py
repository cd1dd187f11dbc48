"""The arrays of other libraries, such as PyTorch, CuPy, JAX and PyOpenCL, as arguments and operands."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.devices import DeviceName
from .cuda import CudaView, stand_ins
from .pyopencl import adopt_array, is_pyopencl_array

_DLPACK_CUDA = 2
# Their arrays have nulls, units or labels, and their own ways of becoming NumPy's.
_LEFT_TO_NUMPY = "pyarrow", "polars", "pandas", "xarray", "pint", "dask", "sparse"


class ForeignArrayError(TypeError):
    """The extension has met one of these, and has started nothing."""


def is_foreign(value: object) -> bool:
    if isinstance(value, np.ndarray | ndarray | np.generic | int | float):
        return False
    kind = type(value)
    if kind.__module__.partition(".")[0] in _LEFT_TO_NUMPY:
        return False
    return (
        hasattr(kind, "__dlpack__") or hasattr(kind, "__cuda_array_interface__") or is_pyopencl_array(value)
    )


def _leaves(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if isinstance(value, tuple) else (value,)


def holds_foreign_arrays(args: Sequence[Any], kwargs: Mapping[str, Any] | None = None) -> bool:
    return any(map(is_foreign, _leaves([*args, *(kwargs or {}).values()])))


def _is_torch(value: object) -> bool:
    return any(base.__module__ == "torch" and base.__name__ == "Tensor" for base in type(value).__mro__)


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def _located(value: Any) -> tuple[Any, bool]:
    """A CudaView or an array, and whether that is on the value's own memory. A copy is read-only."""
    if is_pyopencl_array(value):
        return adopt_array(value), True
    if _is_torch(value):
        if value.requires_grad:
            raise TypeError("pyker does not track gradients: pass tensor.detach()")
        # Its memory does not hold such a tensor's values.
        if value.is_conj() or value.is_neg() or not (value.is_cuda or value.is_cpu):
            return _read_only(value.numpy(force=True)), False
        if value.is_cpu:
            return value.numpy(), True
    place = value.__dlpack_device__()[0] if hasattr(value, "__dlpack_device__") else _DLPACK_CUDA
    if place == _DLPACK_CUDA and (interface := getattr(value, "__cuda_array_interface__", None)):
        return CudaView.of(interface), True
    try:
        return np.from_dlpack(value), True
    except (BufferError, RuntimeError):
        return _read_only(np.from_dlpack(value, device="cpu")), False


def _replaced(value: Any, arrays: dict[int, Any]) -> Any:
    if not isinstance(value, tuple) or not holds_foreign_arrays(value):
        return arrays.get(id(value), value)
    parts = [_replaced(part, arrays) for part in value]
    return getattr(type(value), "_make", tuple)(parts)


@contextlib.contextmanager
def adopted(values: Sequence[Any], device: DeviceName | None = None) -> Iterator[list[Any]]:
    """The values, with a NumPy array or ours for each foreign array. Writes reach that by the end."""
    arrays = {id(value): _located(value)[0] for value in _leaves(values) if is_foreign(value)}
    on_cuda = {key: each for key, each in arrays.items() if isinstance(each, CudaView)}
    written: list[Any] = []
    if on_cuda:
        others = (*_leaves(values), *arrays.values(), *(each.in_own_memory() for each in on_cuda.values()))
        ours = tuple(each for each in others if type(each) is ndarray)
        copies, written = stand_ins(list(on_cuda.values()), _native.devices_for(ours, device)[0])
        arrays.update(zip(on_cuda, copies, strict=True))
    yield [_replaced(value, arrays) for value in values] if arrays else list(values)
    for mirror in written:
        mirror.copy_back()


def call_with_foreign_arrays(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Any:
    with adopted([*args, *kwargs.values()], kwargs.get("device")) as values:
        return function(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))


def import_array(value: Any, device: DeviceName | None) -> tuple[Any, bool]:
    """A NumPy array or ours with its elements, and whether that is on the value's own memory."""
    located, is_shared = _located(value)
    if not isinstance(located, CudaView):
        return located, is_shared
    if (own := located.in_own_memory()) is not None:
        return own, True
    return stand_ins([located], _native.devices_for((), device)[0])[0][0], False


def host_copy(value: Any) -> Any:
    """An array for NumPy's own functions. It is read-only unless a write would reach the value."""
    array, _ = import_array(value, None)
    return array if isinstance(array, np.ndarray) else _read_only(array.get())
