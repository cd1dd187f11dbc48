"""Arrays that live on a device."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from types import GenericAlias, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyker import _native
from pyker._base.devices import DeviceName
from pyker._base.dtypes import DTYPES
from pyker._interop import dask_hooks
from pyker._language.work_item import running

from .forwarding import (
    assignable_view_property,
    function_as_method,
    in_kernel,
    method,
    operator,
    operators,
    surface,
    unary_operator,
    view_property,
)

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_OPENCL = 1, 2, 4
# Up to this much, reading the gaps in a view costs less than a kernel that closes them.
_FEW_BYTES = 1 << 20


class ndarray(_native.Array):
    """A NumPy array on a device. `pk.asarray` and the functions of `pyker.numpy` make one."""

    __module__ = "pyker"
    __slots__ = ("__weakref__", "_failure", "_owner")
    # Set only for a field: its records, weakly, and its name.
    _owner: tuple[Callable[[], ndarray | None], str]
    # Set only by `dask_hooks`: why it could not be pickled.
    _failure: Exception
    __array_priority__ = 1.0

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a pk.ndarray with pk.asarray, pk.empty or pk.zeros")

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self._dtype_number]

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def flags(self) -> Any:
        return surface.methods.Flags(self)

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
            from pyker._creation import memory_order

            order = memory_order(self)
            result = np.empty([shape[axis] for axis in order], self.dtype).transpose(np.argsort(order))
        self._copy_to(result)
        return result

    def to_device(self, device: DeviceName, /, *, stream: None = None) -> ndarray:
        """This array if it is on `device`, or else a copy that is."""
        from pyker._creation import asarray

        if stream is not None:
            raise ValueError("`stream` must be None: use `with pk.Queue(device):`")
        target = _native.find_devices(device)[0]
        if target is self.device:
            return self
        moved = asarray(self, device=target)
        if self._stands_for_scalar():
            moved._is_scalar = True
        return moved

    @property
    def _devices(self) -> list[_native.Device]:
        """Where work on it may run, in order."""
        return _native.devices_for((self,)) if self.dtype.names is None else [self.device]

    def _stands_for_scalar(self) -> bool:
        return self.dtype.names is None and self._is_scalar

    def _host_view(self) -> NDArray[Any]:
        """Moves the array to the host, where it stays while the view lives."""
        address, owner = self._lend()
        interface = {
            "version": 3,
            "data": (address, self._is_read_only or self._is_scalar),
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
        return self.device.kind == "host" or self._is_shared

    def _buffer(self) -> NDArray[Any]:
        if running.item is not None or not self._shares_with_numpy():
            raise BufferError(
                f"an array on {self.device.name} has no buffer: use get(), or to_device('host')"
            )
        return self._host_view()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if running.item is not None:
            return np.array(in_kernel(self), dtype, copy=copy)
        if self._shares_with_numpy():
            return np.array(self._host_view(), dtype, copy=copy)
        if copy is False:
            raise ValueError(f"an array on {self.device.name} cannot become a NumPy array without a copy")
        return np.asarray(self.get() if copy else self._stand_in(), dtype)

    def _stand_in(self) -> NDArray[Any]:
        """A copy for a caller who may expect a view. It is read-only, since a write to it would be lost."""
        copy = self.get()
        copy.flags.writeable = self._stands_for_scalar()
        return copy

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if running.item is None:
            return surface.operators.array_ufunc(ufunc, method, inputs, options)
        convert = running.item.group.memory.convert
        return getattr(ufunc, method)(*convert(inputs), **{key: convert(options[key]) for key in options})

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if running.item is None:
            return surface.operators.array_function(function, types, args, kwargs)
        return surface.fallback.in_host_kernel(function, args, kwargs)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        namespace: ModuleType = surface.standard.namespace(api_version)
        return namespace

    def _is_on_cuda(self) -> bool:
        return self.dtype.names is None and _native.cuda_address(self) != 0

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        from pyker._interop.cuda import interface_of

        if not self._is_on_cuda():
            raise AttributeError("only an array that was made with shared='cuda' has a CUDA address")
        return interface_of(self)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self._is_on_cuda():
            return _DLPACK_CUDA, _native.cuda_ordinal(self.device)
        if self._shares_with_numpy():
            return _DLPACK_CPU, 0
        listed = _native.devices()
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
        """It is in the host's memory, and a copy unless NumPy shares that; or else it was made for CUDA."""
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
        from pyker._creation import empty

        exported = self
        if copy:
            exported = empty(self.shape, self.dtype, device=self.device, shared="cuda")
            exported[...] = self
        return _native.export_for_cuda(exported).__dlpack__(max_version=max_version)

    def __reduce__(self) -> tuple[Any, ...]:
        from pyker._creation import restore

        return restore, (1, dask_hooks.elements_to_pickle(self), self._stands_for_scalar())

    __sizeof__ = dask_hooks.size_of
    __dask_tokenize__ = dask_hooks.token_of

    def __deepcopy__(self, memo: object = None) -> ndarray:
        from pyker._creation import asarray

        return self if self._stands_for_scalar() else asarray(self, copy=True)

    __copy__ = __deepcopy__

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    if not TYPE_CHECKING:
        shape = property(_native.Array.shape.fget, method("set_shape"))

        def __getattr__(self, name: str) -> Any:
            if name == "_meta":  # Dask asks this of whatever is to become a chunk.
                dask_hooks.register()
            if name.startswith("_"):
                advice = ": pass its get(), a NumPy copy" if name == "__array_interface__" else ""
                raise AttributeError(f"pk.ndarray has no attribute {name!r}{advice}", name=name, obj=self)
            if running.item is not None:
                return getattr(in_kernel(self), name)
            return surface.methods.attribute_on_host(self, name)

    __getitem__ = method("__getitem__", "indexing")
    __setitem__ = method("__setitem__", "indexing")
    __delitem__ = method("__delitem__", "indexing")
    __contains__ = method("__contains__")
    __repr__ = method("__repr__", "printing", "to_repr")
    __str__ = method("__str__", "printing", "to_str")
    __format__ = method("__format__", "printing", "to_format")

    __bool__ = method("__bool__", "scalars", "to_bool")
    __int__ = method("__int__", "scalars", "to_int")
    __float__ = method("__float__", "scalars", "to_float")
    __complex__ = method("__complex__", "scalars", "to_complex")
    __index__ = method("__index__", "scalars", "to_index")
    __round__ = method("__round__", "scalars", "to_round")
    __trunc__ = method("__trunc__", "scalars", "to_trunc")
    __hash__ = method("__hash__", "scalars", "to_hash")
    item = method("item", "scalars")

    __add__, __radd__, __iadd__ = operators("add", "add")
    __sub__, __rsub__, __isub__ = operators("sub", "subtract")
    __mul__, __rmul__, __imul__ = operators("mul", "multiply")
    __truediv__, __rtruediv__, __itruediv__ = operators("truediv", "divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = operators("floordiv", "floor_divide")
    __mod__, __rmod__, __imod__ = operators("mod", "remainder")
    __pow__, __rpow__, __ipow__ = operators("pow", "power")
    __matmul__, __rmatmul__, __imatmul__ = operators("matmul", "matmul")
    __and__, __rand__, __iand__ = operators("and", "bitwise_and")
    __or__, __ror__, __ior__ = operators("or", "bitwise_or")
    __xor__, __rxor__, __ixor__ = operators("xor", "bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = operators("lshift", "left_shift")
    __rshift__, __rrshift__, __irshift__ = operators("rshift", "right_shift")
    __divmod__, __rdivmod__ = operators("divmod", "divmod")[:2]
    __eq__ = operator("__eq__", "equal")
    __ne__ = operator("__ne__", "not_equal")
    __lt__ = operator("__lt__", "less")
    __le__ = operator("__le__", "less_equal")
    __gt__ = operator("__gt__", "greater")
    __ge__ = operator("__ge__", "greater_equal")
    __neg__ = unary_operator("__neg__", "negative")
    __pos__ = unary_operator("__pos__", "positive")
    __abs__ = unary_operator("__abs__", "absolute")
    __invert__ = unary_operator("__invert__", "invert")

    T, mT = map(view_property, ("T", "mT"))
    real, imag, flat = map(assignable_view_property, ("real", "imag", "flat"))

    astype, compress, conj, conjugate = map(method, ("astype", "compress", "conj", "conjugate"))
    copy, fill, flatten, partition = map(method, ("copy", "fill", "flatten", "partition"))
    reshape, sort, tolist, transpose = map(method, ("reshape", "sort", "tolist", "transpose"))
    clip, setflags, tobytes, view = map(method, ("clip", "setflags", "tobytes", "view"))

    all, any, argmax, argmin = map(function_as_method, ("all", "any", "argmax", "argmin"))
    argpartition, argsort, choose = map(function_as_method, ("argpartition", "argsort", "choose"))
    cumprod, cumsum, diagonal, dot = map(function_as_method, ("cumprod", "cumsum", "diagonal", "dot"))
    max, mean, min, nonzero = map(function_as_method, ("max", "mean", "min", "nonzero"))
    prod, put, ravel, repeat = map(function_as_method, ("prod", "put", "ravel", "repeat"))
    round, searchsorted, squeeze = map(function_as_method, ("round", "searchsorted", "squeeze"))
    std, sum, swapaxes, take = map(function_as_method, ("std", "sum", "swapaxes", "take"))
    trace, var = map(function_as_method, ("trace", "var"))


_native.refuse_concatenation(ndarray)
