"""Checks the arguments of a hand-written kernel, and gives them the form that it takes them in."""

from __future__ import annotations

import ctypes
import dataclasses
import itertools
import operator
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._array.allocation import empty, upload
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._base.dtypes import is_masked
from .c_layouts import CTYPES_AGGREGATES, as_it_lies, from_ctypes, suits
from .c_types import CTYPES_NUMBERS, CType, is_opaque


@dataclasses.dataclass(frozen=True)
class LocalMemory:
    """The argument for a `local` pointer: so many bytes for each work-group."""

    __module__ = "pyker"
    nbytes: int

    def __post_init__(self) -> None:
        if not 0 < operator.index(self.nbytes) < 2**48:
            raise ValueError(f"local memory has a positive number of bytes, not {self.nbytes}")


class Parameter(NamedTuple):
    kernel: str
    name: str
    spelling: str
    space: str
    is_const: bool
    kind: CType

    def refusal(self, problem: str, error: type[Exception] = TypeError) -> Exception:
        space = "" if self.space == "private" else f"{self.space} "
        space = "" if self.spelling.startswith(f"__{space}") else space
        return error(f"{self.kernel}(): '{self.name}' is {space}{self.spelling}, {problem}")


def _described(value: object) -> str:
    return f"an array of {value.dtype}" if isinstance(value, np.ndarray | ndarray) else repr(value)[:80]


def _numbers(parameter: Parameter, element: np.dtype[Any], values: list[Any]) -> bytes:
    for value in values:
        is_integer = isinstance(value, int | np.integer | np.bool_)
        if not is_integer and (element.kind != "f" or not isinstance(value, float | np.floating)):
            raise parameter.refusal(f"but the argument has {_described(value)}")
    try:
        return np.array([each if element.kind == "f" else int(each) for each in values], element).tobytes()
    except OverflowError:
        raise parameter.refusal(f"which cannot hold {values}", OverflowError) from None


def _by_value(parameter: Parameter, value: Any) -> bytes:
    size, element, lanes, _ = parameter.kind
    if isinstance(value, CTYPES_AGGREGATES):
        if element is None and size in (0, ctypes.sizeof(value)):
            return bytes(value)
        value = from_ctypes(value)
    elif type(value) in CTYPES_NUMBERS:
        value = CTYPES_NUMBERS[type(value)](value.value)
    if isinstance(value, ndarray) and value.nbytes <= max(size, 16):
        value = value.get()
    if isinstance(value, np.ndarray) and (value.ndim == 0 or value.size == lanes == 1):
        value = value[(0,) * value.ndim]
    if element is None:
        if not isinstance(value, np.generic) or size not in (0, value.nbytes) or not value.dtype.isnative:
            wanted = "a NumPy record or a ctypes structure" + f" of {size} bytes" * bool(size)
            raise parameter.refusal(f"so it takes {wanted}")
        return value.tobytes()
    if lanes == 1:
        return _numbers(parameter, element, [value])
    if isinstance(value, np.void) and value.dtype.names and value.nbytes == size:
        value = value.tolist()[:lanes]
    if isinstance(value, complex | np.complexfloating):
        value = value.real, value.imag
    if not isinstance(value, tuple | list | np.ndarray) or len(value) != lanes:
        raise parameter.refusal(f"so it takes {lanes} numbers, not {_described(value)}")
    return _numbers(parameter, element, list(value)).ljust(size, b"\0")


def _check_array(parameter: Parameter, array: Any) -> None:
    if not isinstance(array, np.ndarray | ndarray) or is_masked(array) or array.dtype.hasobject:
        raise parameter.refusal(f"so it takes a plain array, not {type(array).__name__}")
    size, element, lanes, _ = parameter.kind
    dtype, row = array.dtype, array.itemsize * (array.shape[-1] if array.ndim else 1)
    if not suits(parameter.kind, array):
        wanted = f"records of {size} bytes" if element is None else element
        advice = "convert it with astype, or keep its bytes with view"
        raise parameter.refusal(f"so it takes an array of {wanted}, not of {dtype}: {advice}")
    lanes = 1 if dtype == np.uint8 != element else lanes  # Bytes that are read as words have no rows.
    if size and (array.nbytes % size or (lanes > 1 and array.ndim > 1 and row % size)):
        raise parameter.refusal(
            f"which takes {size} bytes, so the shape {array.shape} does not suit it", ValueError
        )
    is_plain = dtype.names is None or isinstance(array, np.ndarray)
    steps = [
        abs(step) for step, length in zip(array.strides, array.shape, strict=True) if length > 1 and step
    ]
    if is_plain and steps[:1] < steps[-1:]:
        advice = "pass its .T, or a copy in the order that the kernel expects"
        raise parameter.refusal(f"but the array is a strided view in Fortran order: {advice}", ValueError)
    if not parameter.is_const and is_plain and not array.flags.writeable:
        raise parameter.refusal(
            "but the array is read-only: make the pointer const, or pass a copy", ValueError
        )


def _is_in_place(array: Any) -> bool:
    if not isinstance(array, ndarray) or array.dtype.names is not None:
        return False
    return array._offset == 0 and not array._is_shared and not array._is_scalar and array.flags.c_contiguous


def _on_host(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return array
    return array._host_view() if array.dtype.names is None and array._is_shared else None


def _overlap(first: Any, second: Any) -> bool:
    one, other = _on_host(first), _on_host(second)
    if one is not None or other is not None:
        return one is not None and other is not None and bool(np.shares_memory(one, other))
    return first.dtype.names is None and second.dtype.names is None and bool(first._overlaps(second))


def _goes_as_bytes(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biufc" or dtype.char in "gG"


def _copied_to(device: _native.Device, array: Any) -> ndarray:
    if _goes_as_bytes(array.dtype):
        records = array.get() if isinstance(array, ndarray) else array
        packed = np.ascontiguousarray(records, records.dtype.newbyteorder("="))
        return upload(packed.reshape(-1).view(np.uint8), device)
    if isinstance(array, np.ndarray):
        return upload(np.ascontiguousarray(array), device)
    copy = empty(array.shape, array.dtype, device=device)
    with use(device):
        copy[...] = array
    return copy


def _copy_back(array: Any, copy: ndarray) -> None:
    if not _goes_as_bytes(array.dtype):
        array[...] = copy.get().reshape(array.shape) if isinstance(array, np.ndarray) else copy
        return
    records = copy.get().view(array.dtype.newbyteorder("=")).reshape(array.shape)
    if isinstance(array, ndarray):
        array._copy_from(records)
    else:
        array[...] = records


class Arguments:
    """A kernel has only a buffer's start, so any other view, and any NumPy array, goes by way of a copy."""

    def __init__(self, parameters: list[Parameter], values: list[Any], device: _native.Device) -> None:
        views = {id(value): as_it_lies(value) for value in values}
        pairs = [
            (each, value if each.space == "private" else views[id(value)])
            for each, value in zip(parameters, values, strict=True)
        ]
        self.passed: list[Any] = [self._checked(*pair) for pair in pairs]
        arrays = [
            (each, value)
            for each, value in pairs
            if each.space in ("global", "constant") and value is not None
        ]
        self._copies = {id(value): value for _, value in arrays if not _is_in_place(value)}
        self._written = {
            id(value): value for each, value in arrays if not each.is_const and id(value) in self._copies
        }
        for (one, first), (other, second) in itertools.combinations(arrays, 2) if self._copies else ():
            is_copied = id(first) in self._copies or id(second) in self._copies
            if (
                is_copied
                and first is not second
                and not (one.is_const and other.is_const)
                and _overlap(first, second)
            ):
                raise one.refusal(
                    f"and overlaps '{other.name}': pass one array for both, or a copy", ValueError
                )
        self._copies = {key: _copied_to(device, value) for key, value in self._copies.items()}
        self.passed = [self._copies.get(id(value), value) for value in self.passed]

    @staticmethod
    def _checked(parameter: Parameter, value: Any) -> Any:
        if is_opaque(parameter.spelling):
            raise parameter.refusal("which pyker cannot pass: launch this kernel with PyOpenCL")
        if parameter.space == "private":
            return _by_value(parameter, value)
        if parameter.space == "local":
            if type(value).__name__ != "LocalMemory":
                raise parameter.refusal(f"so it takes pk.LocalMemory(nbytes), not {_described(value)}")
            return int((value if isinstance(value, LocalMemory) else LocalMemory(value.size)).nbytes)
        if value is not None:
            _check_array(parameter, value)
        return value

    def copy_back(self) -> None:
        for key, array in self._written.items():
            _copy_back(array, self._copies[key])
