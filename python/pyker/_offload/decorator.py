"""The decorator, and the object that stands for the function."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any, overload

from pyker import _native
from pyker._base.options import Options, parse_options
from pyker._kernel.decorators import Kernel, Method, Picklable, require_function
from pyker._source.function_text import record_of
from .call import Call, Rewritten
from .dry_run import dry_run


class Offloaded(_native.Rewriting):
    """A function whose `prange` and `pndrange` loops run on a device."""

    __name__: str
    __qualname__: str
    # An extension's class takes no second base.
    __reduce_ex__, __copy__, __deepcopy__ = (
        Picklable.__reduce_ex__,
        Picklable.__copy__,
        Picklable.__deepcopy__,
    )

    def __init__(self, function: FunctionType, options: Options) -> None:
        super().__init__()
        record_of(function)
        functools.update_wrapper(self, function)
        self._function = function
        self._options = options
        # Not before the first call: the names in its loops need not be defined yet.
        self._rewritten: Rewritten | None = None

    def _prepared(self) -> Rewritten:
        function = self._function
        if self._rewritten is None or self._rewritten.original is not function.__code__:
            self._rewritten = Rewritten.of(function)
        return self._rewritten

    def _call_anew(self, /, *args: Any, **kwargs: Any) -> Any:
        call = Call(self._function, self._prepared(), self._options)
        made = call.function()
        if not call.rewritten.keeps_arrays:
            self._keep(self._function, call.rewritten.original, made)
        try:
            return made(*args, **kwargs)
        finally:
            if call.resident:
                call.resident.release_all()

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The OpenCL C of each loop. The Python around them runs, on copies of the arguments; they do not."""
        return dry_run(self._function, self._prepared(), self._options, args, kwargs).source()

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """What was decided for each loop, and why. It runs what `source` does."""
        return dry_run(self._function, self._prepared(), self._options, args, kwargs).explanation()

    def __get__(self, instance: object, owner: type | None = None) -> Offloaded | Method:
        return self if instance is None else Method(self, instance)

    def __repr__(self) -> str:
        return f"<offloaded {self.__module__}.{self.__qualname__}>"


@overload
def offload(function: Callable[..., Any], /) -> Offloaded: ...
@overload
def offload(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    check_races: bool | None = None,
) -> Callable[[Callable[..., Any]], Offloaded]: ...
def offload(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    check_races: bool | None = None,
) -> Offloaded | Callable[[Callable[..., Any]], Offloaded]:
    """Run the function's `prange` and `pndrange` loops on a device.

    Each gives its serial answer, or is refused. `check_races=True` raises if stores through indices from the
    data hit one element, and `check_races=False` takes your word that they do not. The other options are
    `kernel`'s.
    """
    options = parse_options(fastmath, boundscheck, check_races=check_races)

    def decorate(target: Any) -> Any:
        if isinstance(target, staticmethod | classmethod):
            return type(target)(decorate(target.__func__))
        if isinstance(target, Offloaded | Kernel) or hasattr(target, "py_func"):
            raise TypeError(f"{target.__name__} is compiled already: remove its other decorator")
        return Offloaded(require_function(target, "offload"), options)

    return decorate if function is None else decorate(function)
