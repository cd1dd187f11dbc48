"""The decorator, and the object that stands for the function."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any, overload

from pyker import _native
from pyker._base.options import Options, parse_options
from pyker._kernel.decorators import Kernel, Method, Picklable, require_function
from pyker._offload import Offloaded
from pyker._offload.iteration_space import register_libraries
from pyker._source.function_text import record_of
from pyker._source.introspection import parameter_names
from .explain import Preview, explain


class Jitted(_native.Jit):
    """A function that is compiled whole, at its first call with each combination of argument types."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]
    # An extension's class takes no second base.
    __reduce_ex__, __copy__, __deepcopy__ = (
        Picklable.__reduce_ex__,
        Picklable.__copy__,
        Picklable.__deepcopy__,
    )

    def __init__(self, function: FunctionType, options: Options) -> None:
        no_annotations = (None,) * len(parameter_names(function))
        super().__init__(function, record_of(function).specialisations, no_annotations, *options)
        functools.update_wrapper(self, function)
        self._function = function
        self._options = options
        register_libraries()

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The OpenCL C of the kernels that a call with these arguments has. Nothing is built or run."""
        return Preview(**self._preview(*args, **kwargs)).source()

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """What became of each loop and line for a call with these arguments, and why. Nothing is run."""
        return explain(self.__name__, Preview(**self._preview(*args, **kwargs)))

    def __get__(self, instance: object, owner: type | None = None) -> Jitted | Method:
        return self if instance is None else Method(self, instance)

    def __repr__(self) -> str:
        return f"<jit {self.__module__}.{self.__qualname__}>"


@overload
def jit(function: Callable[..., Any], /) -> Jitted: ...
@overload
def jit(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    check_races: bool | None = None,
) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    check_races: bool | None = None,
) -> Jitted | Callable[[Callable[..., Any]], Jitted]:
    """Compile all of a NumPy function: its loops, its array statements and the functions that it calls.

    It gives Python's answer, or is refused at the line that cannot be compiled. The options are `offload`'s.
    """
    options = parse_options(fastmath, boundscheck, check_races=check_races)

    def decorate(target: Any) -> Any:
        if isinstance(target, staticmethod | classmethod):
            return type(target)(decorate(target.__func__))
        if isinstance(target, Jitted | Offloaded | Kernel) or hasattr(target, "py_func"):
            raise TypeError(f"{target.__name__} is compiled already: remove its other decorator")
        return Jitted(require_function(target, "jit"), options)

    return decorate if function is None else decorate(function)
