"""Arrays that live on a device."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._annotations import SCALAR_TYPES, ScalarType
from ._devices import DeviceName
from ._work_item import running

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._vectors import VectorType

Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_MAX_RANK = 64  # NumPy's.
# Looking a dtype up is much quicker than asking for its name.
_DTYPE_NAMES = {kind.dtype: name for name, kind in SCALAR_TYPES.items()}


def _refuse(what: str) -> NoReturn:
    raise TypeError(f"pk.ndarray does not support {what}: use a kernel, or get() for a NumPy copy")


def _in_host_kernel(name: str, what: str) -> Callable[..., Any]:
    """A method that works only in a kernel that runs as Python, which reaches a global array itself."""

    def method(self: ndarray, *operands: Any) -> Any:
        if running.item is None:
            _refuse(what)
        return getattr(running.item.group.memory.view(self), name)(*operands)

    return method


class ndarray(_native.Array):
    """An array on a device. `asarray`, `empty` and `zeros` make one, kernels use it, and `get` reads it."""

    __module__ = "pyker"
    __slots__ = ("__weakref__", "_owner")
    _owner: tuple[
        Callable[[], ndarray | None], str
    ]  # Set only for a field: its records, weakly, and its name.

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a pk.ndarray with pk.asarray, pk.empty or pk.zeros")

    @property
    def dtype(self) -> np.dtype[Any]:
        return SCALAR_TYPES[self._dtype_name].dtype

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def get(self) -> NDArray[Any]:
        """A NumPy copy. It waits for the kernels that write this array, and raises their errors."""
        strides = self.strides
        is_fortran = len(strides) > 1 and strides[0] < strides[-1]
        result = np.empty(self.shape, self.dtype, "F" if is_fortran else "C")
        self._copy_to(result)
        return result

    def to_device(self, device: DeviceName, /) -> ndarray:
        """This array if it is on `device`, or else a copy that is."""
        target = _native.find_devices(device)[0]
        return self if target is self.device else asarray(self.get(), device=target)

    def _host_view(self) -> NDArray[Any]:
        """Moves the array to the host, where it stays while the view lives."""
        address, owner = self._lend()
        interface = {
            "version": 3,
            "data": (address, False),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": self.strides,
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))

    def _field_of(self) -> tuple[ndarray | None, str]:
        """The records of which this is a field, if there are any, and its name there."""
        records, name = getattr(self, "_owner", (lambda: None, ""))
        return records(), name

    def _shares_with_numpy(self) -> bool:
        return self.device.kind == "host"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if running.item is not None:
            return np.array(running.item.group.memory.view(self), dtype, copy=copy)
        if self._shares_with_numpy():
            return np.array(self._host_view(), dtype, copy=copy)
        if copy is False:
            raise ValueError(f"an array on {self.device.name} cannot become a NumPy array without a copy")
        return np.asarray(self.get(), dtype)

    def __repr__(self) -> str:
        # No elements: showing an array must not wait, nor use up a kernel's error.
        return f"<pk.ndarray of {self.dtype}, shape {self.shape}, on {self.device.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return asarray, (self.get(),)

    def __deepcopy__(self, memo: object = None) -> ndarray:
        return asarray(self.get(), device=self.device)

    __copy__ = __deepcopy__

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError("the truth of an array is ambiguous unless it has one element: use get().any()")
        return bool(self.get())

    __getitem__ = _in_host_kernel("__getitem__", "indexing or iteration outside a kernel")
    __setitem__ = _in_host_kernel("__setitem__", "indexing outside a kernel")
    __hash__ = None  # type: ignore[assignment]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if running.item is None:
            _refuse("arithmetic")
        convert = running.item.group.memory.convert
        return getattr(ufunc, method)(*convert(inputs), **{key: convert(options[key]) for key in options})

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if running.item is None or name.startswith("_"):
                raise AttributeError(f"pk.ndarray has no attribute {name!r}", name=name, obj=self)
            return getattr(running.item.group.memory.view(self), name)


def _add_operators() -> None:
    binary = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
    arithmetic = [prefix + name for name in binary for prefix in ("", "r", "i")] + [
        "neg",
        "pos",
        "abs",
        "invert",
    ]
    for what, names in ("arithmetic", arithmetic), ("comparisons", ["eq", "ne", "lt", "le", "gt", "ge"]):
        for name in names:
            setattr(ndarray, f"__{name}__", _in_host_kernel(f"__{name}__", what))


_add_operators()


def dtype_name(dtype: np.dtype[Any]) -> str:
    name = _DTYPE_NAMES.get(dtype) or dtype.name
    if name not in SCALAR_TYPES:
        raise TypeError(
            "a device holds bool, the integer types, float16, float32, float64, complex64, complex128 and "
            f"records of those, not {dtype}"
        )
    return name


def empty(
    shape: Shape,
    dtype: DTypeLike | ScalarType | VectorType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
) -> ndarray:
    """An array whose elements are not set."""
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    lengths: Any = shape if isinstance(shape, tuple | list) or np.ndim(shape) else (shape,)  # type: ignore[arg-type]
    element = np.dtype(dtype)
    lengths = tuple(map(operator.index, lengths))
    while element.subdtype is not None:
        lengths, element = lengths + element.shape, element.base
    if len(lengths) > _MAX_RANK:
        raise ValueError(f"an array has at most {_MAX_RANK} dimensions, not {len(lengths)}")
    if element.names is not None:
        from ._records import RecordArray

        return RecordArray._allocate(lengths, element, order, device)
    array = ndarray.__new__(ndarray)
    _native.Array.__init__(array, lengths, dtype_name(element), order == "F", device)
    return array


def zeros(
    shape: Shape,
    dtype: DTypeLike | ScalarType | VectorType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
) -> ndarray:
    """An array of zeros."""
    array = empty(shape, dtype, order, device=device)
    array._clear()
    return array


def asarray(
    data: ArrayLike,
    /,
    dtype: DTypeLike | ScalarType | VectorType | None = None,
    *,
    device: DeviceName | None = None,
) -> ndarray:
    """A copy of `data` on a device, in Fortran order if `data` is and else in C order.

    A `pk.ndarray` that needs no change is returned as it is.
    """
    if isinstance(data, ndarray):
        if dtype is None or np.dtype(dtype) == data.dtype:
            return data if device is None else data.to_device(device)
        device = data.device if device is None else device
    if isinstance(data, np.ndarray) and hasattr(type(data), "filled"):
        raise TypeError("a masked array would lose its mask: pass its filled() values")
    source = np.asarray(data, None if dtype is None else np.dtype(dtype))
    array = empty(source.shape, source.dtype, "F" if source.flags.fnc else "C", device=device)
    array._copy_from(source)
    return array
