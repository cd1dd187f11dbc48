"""Makes the operators and methods of `pk.ndarray`, which hand their work to `pyker.numpy`.

In a kernel that runs as Python, a device array is its NumPy view instead.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from pyker._language.work_item import running


class _Surface:
    """The modules of pyker.numpy, loaded at first use so that importing pyker stays quick."""

    def __getattr__(self, name: str) -> Any:
        # Importing a submodule does not wait for another thread that is still filling the package's tables.
        importlib.import_module("pyker.numpy")
        homes = {
            "core": "_machinery.primitives",
            "dispatch": "_machinery.dispatch",
            "fallback": "_machinery.numpy_fallback",
            "indexing": "_machinery.indexing",
            "methods": "_methods.attributes",
            "operators": "_methods.operators",
            "printing": "_methods.printing",
            "scalars": "_methods.conversions",
            "standard": "_functions.array_api",
        }
        module = importlib.import_module(f"pyker.numpy.{homes[name]}")
        setattr(self, name, module)
        return module


surface = _Surface()


def in_kernel(array: Any) -> Any:
    return running.item.group.memory.view(array)  # type: ignore[union-attr]


def method(name: str, module: str = "methods", function: str = "") -> Callable[..., Any]:
    """A function of one of the modules; by default, the one with the method's name."""
    inner = function or name.strip("_")

    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)(*args, **kwargs)
        return getattr(getattr(surface, module), inner)(self, *args, **kwargs)

    call.__name__, call.__qualname__ = name, f"ndarray.{name}"
    return call


def function_as_method(name: str) -> Callable[..., Any]:
    def call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)(*args, **kwargs)
        return surface.dispatch.FUNCTIONS[name](self, *args, **kwargs)

    call.__name__, call.__qualname__ = name, f"ndarray.{name}"
    call.__doc__ = f"As `pyker.numpy.{name}`."
    return call


def view_property(name: str) -> Any:
    def get(self: Any) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)
        return getattr(surface.methods, f"view_{name.lower()}")(self)

    return property(get)


def assignable_view_property(name: str) -> Any:
    def set_elements(self: Any, value: Any) -> None:
        if name == "imag" and self.dtype.kind != "c":
            raise TypeError("a real array has no imaginary parts to set")
        getattr(self, name)[...] = value

    return view_property(name).setter(set_elements)


def operator(name: str, ufunc: str) -> Callable[..., Any]:
    def call(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)(other)
        return surface.operators.binary(ufunc, self, other, other)

    return call


def operators(name: str, ufunc: str) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    """The plain, the reflected and the in-place one."""

    def reflected(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), f"__r{name}__")(other)
        return surface.operators.binary(ufunc, other, self, other)

    def in_place(self: Any, other: Any, /) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), f"__i{name}__")(other)
        return surface.operators.in_place(ufunc, self, other)

    return operator(f"__{name}__", ufunc), reflected, in_place


def unary_operator(name: str, ufunc: str) -> Callable[..., Any]:
    def call(self: Any) -> Any:
        if running.item is not None:
            return getattr(in_kernel(self), name)()
        return surface.dispatch.FUNCTIONS[ufunc](self)

    return call
