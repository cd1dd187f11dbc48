"""Arrays that live on a device."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, NoReturn, SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._annotations import SCALAR_TYPES, ScalarType
from ._devices import DeviceName
from ._work_item import running

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

_Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_MAX_RANK = 64  # NumPy's.
# Looking a dtype up is much quicker than asking for its name.
_DTYPE_NAMES = {kind.dtype: name for name, kind in SCALAR_TYPES.items()}


def _refuse(what: str) -> NoReturn:
    raise TypeError(f"pk.ndarray does not support {what}: use a kernel, or get() for a NumPy copy")


class ndarray(_native.Array):
    """An array on a device. `asarray`, `empty` and `zeros` make one, kernels use it, and `get` reads it."""

    __module__ = "pyker"
    __slots__ = ("__weakref__",)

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

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.device.kind == "host":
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

    # A kernel that runs as Python reaches a global array itself, rather than a view of it.
    def __getitem__(self, index: Any) -> Any:
        if running.item is None:
            _refuse("indexing or iteration outside a kernel")
        return self._host_view()[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if running.item is None:
            _refuse("indexing outside a kernel")
        self._host_view()[index] = value

    def _compare(self, other: object) -> NoReturn:
        _refuse("comparisons")

    def _calculate(self, *operands: object, **options: object) -> NoReturn:
        _refuse("arithmetic")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _compare
    __hash__ = None  # type: ignore[assignment]
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = __matmul__ = _calculate
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = _calculate
    __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __neg__ = __abs__ = __invert__ = _calculate
    __array_ufunc__ = _calculate


def _name_of(dtype: np.dtype[Any]) -> str:
    name = _DTYPE_NAMES.get(dtype) or dtype.name
    if name not in SCALAR_TYPES:
        raise TypeError(f"pk.ndarray holds bool, the integer types, float32 and float64, not {dtype}")
    return name


def empty(
    shape: _Shape,
    dtype: DTypeLike | ScalarType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
) -> ndarray:
    """An array whose elements are not set."""
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    lengths: Any = shape if isinstance(shape, tuple | list) or np.ndim(shape) else (shape,)  # type: ignore[arg-type]
    if len(lengths) > _MAX_RANK:
        raise ValueError(f"an array has at most {_MAX_RANK} dimensions, not {len(lengths)}")
    array = ndarray.__new__(ndarray)
    _native.Array.__init__(
        array, tuple(map(operator.index, lengths)), _name_of(np.dtype(dtype)), order == "F", device
    )
    return array


def zeros(
    shape: _Shape,
    dtype: DTypeLike | ScalarType = float,
    order: Literal["C", "F"] = "C",
    *,
    device: DeviceName | None = None,
) -> ndarray:
    """An array of zeros."""
    array = empty(shape, dtype, order, device=device)
    array._clear()
    return array


def asarray(
    data: ArrayLike, /, dtype: DTypeLike | ScalarType | None = None, *, device: DeviceName | None = None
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
