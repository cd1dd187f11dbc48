"""Arrays that live on a device."""

from __future__ import annotations

import operator as op
from collections.abc import Callable, Iterator
from types import GenericAlias, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyker import _native
from pyker._base.devices import DeviceName
from pyker._base.dtypes import DTYPES
from pyker._base.hooks import array_operations
from pyker._language.work_item import running
from .forwarding import (
    assignable_view_property,
    binary,
    in_kernel,
    in_place,
    method,
    reflected,
    view_property,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_OPENCL = 1, 2, 4
# Up to this much, reading the gaps in a view costs less than a kernel that closes them.
_FEW_BYTES = 1 << 20


def memory_order(array: Any) -> list[int]:
    """The axes, from the longest stride to the shortest. Those with no step keep their places."""
    strides, order = array.strides, list(range(array.ndim))
    moving = [axis for axis, length in enumerate(array.shape) if length > 1 and strides[axis]]
    for place, axis in zip(moving, sorted(moving, key=lambda axis: -abs(strides[axis])), strict=True):
        order[place] = axis
    return order


class ndarray(_native.Array):
    """A NumPy array on a device. `pk.asarray` and `pyker.numpy` make one, and so does calling the class."""

    __module__ = "pyker"
    __slots__ = ("__weakref__", "_failure", "_owner", "_selection", "_unraised")
    # Set only for a field: its records, weakly, and its name.
    _owner: tuple[Callable[[], ndarray | None], str]
    # Set only while `_is_selection`: what will give it its elements.
    _selection: Any
    # Set only by `dask_chunks`: why it could not be pickled.
    _failure: Exception
    # NumPy drops what the buffer protocol raises, and tries `__array__`. A kernel's error comes only once.
    _unraised: BaseException
    __array_priority__ = 1.0

    def __new__(
        cls,
        shape: Any,
        dtype: DTypeLike | None = None,
        buffer: Any = None,
        offset: int = 0,
        strides: Any = None,
        order: Any = None,
    ) -> Any:
        if cls is not ndarray:
            raise TypeError("a subclass of pk.ndarray cannot be made: hold an array in an attribute instead")
        return array_operations["__new__"](shape, dtype, buffer, offset, strides, order)

    def __init__(self, *args: object, **kwargs: object) -> None:
        """`__new__` has made it."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, as a NumPy dtype."""
        return DTYPES[self._dtype_number]

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take."""
        return self.size * self.itemsize

    @property
    def flags(self) -> Any:
        """`c_contiguous`, `f_contiguous` and `writeable`, as in NumPy."""
        return array_operations["flags"](self)

    def get(self) -> NDArray[Any]:
        """A NumPy copy. It waits for the work that writes this array, and raises that work's errors."""
        shape, strides = self.shape, self.strides
        if not self._is_dense and not self._shares_with_numpy():
            span = sum((length - 1) * abs(stride) for length, stride in zip(shape, strides, strict=True))
            if span > 4 * self.nbytes + _FEW_BYTES:
                return np.asarray(self.copy("K").get())
        if len(shape) < 2 or (strides[0] > strides[-1] > 0 and len(shape) == 2):
            result = np.empty(shape, self.dtype)
        else:
            order = memory_order(self)
            result = np.empty([shape[axis] for axis in order], self.dtype).transpose(np.argsort(order))
        self._copy_to(result)
        return result

    def to_device(self, device: DeviceName, /, *, stream: None = None) -> ndarray:
        """This array if it is on `device`, or else a copy that is."""
        if stream is not None:
            raise ValueError("`stream` must be None: use `with pk.Queue(device):`")
        target = _native.find_devices(device)[0]
        if target is self.device:
            return self
        moved: ndarray = array_operations["pk.asarray"](self, device=target)
        if self._stands_for_scalar():
            moved._is_scalar = True
        return moved

    @property
    def _devices(self) -> list[_native.Device]:
        """Where work on it may run, in order."""
        return _native.devices_for((self,)) if type(self) is ndarray else [self.device]

    def _stands_for_scalar(self) -> bool:
        return self.dtype.names is None and self._is_scalar

    def _numpy_array_at(self, address: int, is_read_only: bool) -> NDArray[Any]:
        interface = {
            "version": 3,
            "data": (address, is_read_only),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": self.strides,
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))

    def _field_of(self) -> tuple[ndarray | None, str]:
        """The records of which this is a field, if there are any, and its name there."""
        records, name = getattr(self, "_owner", (lambda: None, ""))
        return records(), name

    def _shares_with_numpy(self) -> bool:
        return self.device._has_addressable_buffers or self._is_shared

    def _buffer(self) -> NDArray[Any]:
        if running.item is not None or not self._shares_with_numpy():
            raise BufferError(
                f"an array on {self.device.name} has no buffer: use get(), or to_device('host')"
            )
        try:
            return self._host_view()
        except BaseException as error:
            self._unraised = error
            raise

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if running.item is not None:
            return np.array(in_kernel(self), dtype, copy=copy)
        if self._shares_with_numpy():
            if (error := getattr(self, "_unraised", None)) is not None:
                del self._unraised
                raise error
            return np.array(self._host_view(), dtype, copy=copy)
        if copy is False:
            raise ValueError(f"an array on {self.device.name} cannot become a NumPy array without a copy")
        return np.asarray(self.get() if copy else self._stand_in(), dtype)

    def _stand_in(self) -> NDArray[Any]:
        """A copy for a caller who may expect a view. It is read-only, since a write to it would be lost."""
        copy = self.get()
        copy.flags.writeable = self._stands_for_scalar()
        return copy

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return array_operations["__array_function__"](function, types, args, kwargs)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        namespace: ModuleType = array_operations["__array_namespace__"](api_version)
        return namespace

    def _is_on_cuda(self) -> bool:
        return self.dtype.names is None and _native.cuda_address(self) != 0

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self._is_on_cuda():
            raise AttributeError("only an array that was made with shared='cuda' has a CUDA address")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (_native.cuda_address(self) if self.size else 0, self._is_read_only),
            "strides": None if self.flags.c_contiguous else self.strides,
            "stream": None,  # Work on a shared array is over when its call returns.
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._is_on_cuda():
            return _DLPACK_CUDA, _native.cuda_ordinal(self.device)
        if self._shares_with_numpy():
            return _DLPACK_CPU, 0
        listed = [device for device in _native.devices() if device._runs_opencl]
        return _DLPACK_OPENCL, listed.index(self.device) if self.device in listed else 0

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: bool | None = None,
    ) -> Any:
        """A capsule of CUDA's memory if it is there; else of the host's, a copy unless NumPy shares that."""
        if dl_device is not None and tuple(dl_device) not in ((_DLPACK_CPU, 0), self.__dlpack_device__()):
            raise BufferError(f"an array cannot be exported to the DLPack device {dl_device}")
        if self._is_on_cuda() and (dl_device is None or dl_device[0] == _DLPACK_CUDA):
            return self._cuda_capsule(max_version, copy)
        # A capsule from before version 1 cannot say that it is read-only.
        is_old = not max_version or max_version[0] < 1
        can_share = self._shares_with_numpy() and not self._is_scalar and not (is_old and self._is_read_only)
        if copy is False and not can_share:
            raise BufferError(f"this array on {self.device.name} cannot be exported without a copy")
        shares = can_share and not copy
        exported: Any = self._host_view() if shares else self.get() if copy or is_old else self._stand_in()
        return exported.__dlpack__(stream=stream, **({"max_version": max_version} if max_version else {}))

    def _cuda_capsule(self, max_version: Any, copy: bool | None) -> Any:
        exported = self
        if copy:
            exported = _native.empty_for_cuda(self.shape, self.dtype.name, False, self.device)
            exported[...] = self
        return _native.export_for_cuda(exported).__dlpack__(max_version=max_version)

    def __reduce__(self) -> Any:
        return array_operations["__reduce__"](self)

    def __sizeof__(self) -> Any:
        return array_operations["__sizeof__"](self)

    def __dask_tokenize__(self) -> object:
        return array_operations["__dask_tokenize__"](self)

    def __deepcopy__(self, memo: object = None) -> ndarray:
        return self if self._stands_for_scalar() else array_operations["pk.asarray"](self, copy=True)

    __copy__ = __deepcopy__

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    if not TYPE_CHECKING:
        shape = property(_native.Array.shape.fget, method("set_shape"), doc="The length of each axis.")

        def __getattr__(self, name: str) -> Any:
            if name == "_meta":  # Dask asks this of whatever is to become a chunk.
                array_operations["register_with_dask"]()
            if name.startswith("_"):
                advice = ": pass its get(), a NumPy copy" if name == "__array_interface__" else ""
                raise AttributeError(f"pk.ndarray has no attribute {name!r}{advice}", name=name, obj=self)
            if running.item is not None:
                return getattr(in_kernel(self), name)
            return array_operations["__getattr__"](self, name)

    # The extension has the other operators, and the commonest methods.
    __contains__ = method("__contains__")
    __repr__, __str__, __format__ = map(method, ("__repr__", "__str__", "__format__"))
    __complex__, __hash__ = map(method, ("__complex__", "__hash__"))
    __round__, __trunc__, item = map(method, ("__round__", "__trunc__", "item"))

    __ipow__, __imatmul__ = in_place(np.power, op.ipow), in_place(np.matmul, op.imatmul)
    __divmod__, __rdivmod__ = binary(np.divmod, divmod), reflected(np.divmod, divmod)

    mT = view_property("mT")
    real, imag, flat = map(assignable_view_property, ("real", "imag", "flat"))

    astype, compress, conj, conjugate = map(method, ("astype", "compress", "conj", "conjugate"))
    fill, flatten, partition = map(method, ("fill", "flatten", "partition"))
    sort, tolist, transpose = map(method, ("sort", "tolist", "transpose"))
    clip, setflags, tobytes, view = map(method, ("clip", "setflags", "tobytes", "view"))

    argmax, argmin, argsort = map(method, ("argmax", "argmin", "argsort"))
    argpartition, choose, cumprod, cumsum = map(method, ("argpartition", "choose", "cumprod", "cumsum"))
    diagonal, dot, nonzero = map(method, ("diagonal", "dot", "nonzero"))
    put, ravel, repeat, round = map(method, ("put", "ravel", "repeat", "round"))
    searchsorted, squeeze, std = map(method, ("searchsorted", "squeeze", "std"))
    swapaxes, take, trace, var = map(method, ("swapaxes", "take", "trace", "var"))


_native.refuse_concatenation(ndarray)
