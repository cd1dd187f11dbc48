"""Makes the operators and methods of `pk.ndarray`, which hand their work to `pyker.numpy`.

In a kernel that runs as Python, a device array is its NumPy view instead.
"""

from __future__ import annotations

import operator as op
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from pyker._base.hooks import array_operations
from pyker._language.work_item import running

_Function: TypeAlias = Callable[..., Any]


def in_kernel(array: Any) -> Any:
    return running.item.group.memory.view(array)  # type: ignore[union-attr]


def method(name: str) -> _Function:
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)(*args, **kwargs)
        return array_operations[name](self, *args, **kwargs)

    call.__name__, call.__qualname__ = name, f"ndarray.{name}"
    call.__doc__ = f"As `numpy.ndarray.{name}`."
    return call


def view_property(name: str) -> Any:
    def get(self: Any) -> Any:
        return array_operations[name](self) if running.item is None else getattr(in_kernel(self), name)

    get.__doc__ = f"As `numpy.ndarray.{name}`."
    return property(get)


def assignable_view_property(name: str) -> Any:
    def set_elements(self: Any, value: Any) -> None:
        if name == "imag" and self.dtype.kind != "c":
            raise TypeError("a real array has no imaginary parts to set")
        getattr(self, name)[...] = value

    return view_property(name).setter(set_elements)


def binary(ufunc: np.ufunc, operator: _Function) -> _Function:
    def call(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return operator(in_kernel(self), other)
        return array_operations["binary"](ufunc, self, other, other)

    return call


def reflected(ufunc: np.ufunc, operator: _Function) -> _Function:
    def call(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return operator(other, in_kernel(self))
        return array_operations["binary"](ufunc, other, self, other)

    return call


def in_place(ufunc: np.ufunc, operator: _Function) -> _Function:
    def call(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return operator(in_kernel(self), other)
        return array_operations["in_place"](ufunc, self, other)

    return call


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if running.item is None:
        return array_operations["__array_ufunc__"](ufunc, method, inputs, options)
    convert = running.item.group.memory.convert
    return getattr(ufunc, method)(*convert(inputs), **{key: convert(options[key]) for key in options})


_ARITHMETIC = {
    "add": (np.add, op.add, op.iadd),
    "sub": (np.subtract, op.sub, op.isub),
    "mul": (np.multiply, op.mul, op.imul),
    "truediv": (np.divide, op.truediv, op.itruediv),
    "floordiv": (np.floor_divide, op.floordiv, op.ifloordiv),
    "mod": (np.remainder, op.mod, op.imod),
    "and": (np.bitwise_and, op.and_, op.iand),
    "or": (np.bitwise_or, op.or_, op.ior),
    "xor": (np.bitwise_xor, op.xor, op.ixor),
    "lshift": (np.left_shift, op.lshift, op.ilshift),
    "rshift": (np.right_shift, op.rshift, op.irshift),
}
_METHODS = """
    __neg__ __pos__ __abs__ __invert__ __getitem__ __setitem__ __delitem__
    __bool__ __int__ __float__ __index__
    sum prod mean min max any all copy reshape
"""

# The extension has a method of each of these names for the usual cases, and calls these for all others.
GENERAL_METHODS = {
    **{f"__{name}__": binary(ufunc, plain) for name, (ufunc, plain, _) in _ARITHMETIC.items()},
    **{f"__r{name}__": reflected(ufunc, plain) for name, (ufunc, plain, _) in _ARITHMETIC.items()},
    **{f"__i{name}__": in_place(ufunc, update) for name, (ufunc, _, update) in _ARITHMETIC.items()},
    **{name: method(name) for name in _METHODS.split()},
    "__array_ufunc__": _array_ufunc,
    "T": view_property("T").fget,
    "__pow__": binary(np.power, op.pow),
    "__rpow__": reflected(np.power, op.pow),
    "__matmul__": binary(np.matmul, op.matmul),
    "__rmatmul__": reflected(np.matmul, op.matmul),
    "__eq__": binary(np.equal, op.eq),
    "__ne__": binary(np.not_equal, op.ne),
    "__lt__": binary(np.less, op.lt),
    "__le__": binary(np.less_equal, op.le),
    "__gt__": binary(np.greater, op.gt),
    "__ge__": binary(np.greater_equal, op.ge),
}
