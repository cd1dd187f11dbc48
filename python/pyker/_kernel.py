"""The decorators `kernel` and `bind`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any, SupportsIndex, TypeAlias, TypeVar, cast, overload

from . import _native
from ._annotations import read_annotations
from ._binding import check_binding, make_bindings
from ._errors import CompileError
from ._explain import Preview, explain
from ._options import Options, parse_options
from ._scopes import has_star_parameters, parameter_names
from ._source import record_of

_Decorated = TypeVar("_Decorated", bound=Callable[..., Any])
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | str | Callable[..., Any]


def _bound_values(function: FunctionType) -> dict[str, object]:
    """As they were written, since functools.wraps may hand them on to a function with other parameters."""
    return cast(dict[str, object], getattr(function, "_pyker_bound", {}))


class Kernel(_native.Kernel):
    """A function that runs once for each work-item.

    A call takes the function's own arguments, and the keywords `global_work_size`, `local_work_size`,
    `global_work_offset` and `device`.
    """

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: FunctionType, options: Options) -> None:
        super().__init__(
            function,
            record_of(function).specialisations,
            read_annotations(function, parameter_names(function)),
            make_bindings(function, _bound_values(function)),
            *options,
        )
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The OpenCL C that a call with these arguments runs. Nothing is built, copied or launched."""
        return Preview(**self._preview(*args, **kwargs)).source

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """What was decided for a call with these arguments, and why. Nothing is built, copied or launched."""
        return explain(self.__name__, Preview(**self._preview(*args, **kwargs)))

    def __repr__(self) -> str:
        return f"<kernel {self.__module__}.{self.__qualname__}>"

    def __reduce__(self) -> str:
        return self.__qualname__


def _require_function(target: object, decorator: str) -> FunctionType:
    if not isinstance(target, FunctionType):
        raise TypeError(f"@{decorator} needs a function written with def, not {target!r}")
    return target


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Make a function a kernel. It is compiled at its first call with each combination of argument types.

    `fastmath` is True, or some of "contract", "reassociate", "native" and "single". `boundscheck=False`
    removes index checks. `exact_work_sizes=True` launches just the sizes that were bound. Options that are
    not given follow `pk.config`.
    """
    options = parse_options(fastmath, boundscheck, exact_work_sizes)

    def decorate(target: Callable[..., Any]) -> Kernel:
        if isinstance(target, Kernel):
            raise TypeError(
                f"{target.__name__} is a kernel already; its function is {target.__name__}.__wrapped__"
            )
        plain = _require_function(target, "kernel")
        if has_star_parameters(plain):
            path, line = plain.__code__.co_filename, plain.__code__.co_firstlineno
            raise CompileError(
                f"{path}:{line}: error: a kernel cannot take *args or **kwargs\n"
                "note: name each parameter, or take a tuple",
                path,
                line,
            )
        return Kernel(plain, options)

    return decorate if function is None else decorate(function)


def _with_binding(function: FunctionType, name: str, value: object) -> FunctionType:
    """A copy, so that one function can be bound in several ways."""
    if name in _bound_values(function):
        raise ValueError(f"{name} is bound twice for {function.__name__}")
    values = {**_bound_values(function), name: value}
    make_bindings(function, values)  # A mistake is reported at the decorator that made it.
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    for attribute in ("__kwdefaults__", "__annotations__", "__qualname__", "__module__", "__doc__"):
        setattr(copy, attribute, getattr(function, attribute))
    vars(copy).update(vars(function), _pyker_bound=values)
    return copy


def bind(name: str, value: _Size) -> Callable[[_Decorated], _Decorated]:
    """Give a kernel its `global_work_size`, `local_work_size` or `global_work_offset`.

    `value` is an integer, a tuple, an expression over the parameters such as "a.shape", or a lambda over
    some of the parameters. `@bind` may stand above or below `@kernel`.
    """
    check_binding(name, value)

    def decorate(target: _Decorated) -> _Decorated:
        if isinstance(target, Kernel):
            return cast(_Decorated, Kernel(_with_binding(target._function, name, value), target._options))
        return cast(_Decorated, _with_binding(_require_function(target, "bind"), name, value))

    return decorate
