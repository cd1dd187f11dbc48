"""Makes the operators and methods of `pk.ndarray`, which hand their work to `pyker.numpy`.

In a kernel that runs as Python, a device array is its NumPy view instead.
"""

from __future__ import annotations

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


def operators(
    ufunc: np.ufunc, plain: _Function, in_place: _Function
) -> tuple[_Function, _Function, _Function]:
    """The plain, the reflected and the in-place method."""

    def update(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return in_place(in_kernel(self), other)
        return array_operations["in_place"](ufunc, self, other)

    return binary(ufunc, plain), reflected(ufunc, plain), update
