"""The decorators `kernel`, `task` and `bind`."""

from __future__ import annotations

import copyreg
import functools
import operator
import sys
from collections.abc import Callable, Collection, Sequence
from types import FunctionType
from typing import Any, SupportsIndex, TypeAlias, TypeVar, cast, overload

from pyker import _native
from pyker._annotations import read_annotations
from pyker._base.errors import CompileError
from pyker._base.hooks import reducers
from pyker._base.options import Options, parse_options
from pyker._source.function_text import record_of
from pyker._source.introspection import has_star_parameters, parameter_names
from .explain import Preview, explain
from .work_sizes import SIZE_NAMES, check_binding, make_bindings

_Decorated = TypeVar("_Decorated", bound=Callable[..., Any])
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | str | Callable[..., Any]


def bound_values(function: FunctionType) -> dict[str, object]:
    """As they were written, since functools.wraps may hand them on to a function with other parameters."""
    return cast(dict[str, object], getattr(function, "_pyker_bound", {}))


def _reduce(decorated: object, protocol: object) -> Any:
    return reducers["decorated"](decorated, sys._getframe(1).f_globals.get("__name__", ""))


for _kind in _native.Device, _native.Stream, _native.Event, _native.PackagedKernel:
    copyreg.pickle(_kind, lambda handle: reducers["handle"](handle))


def _itself(decorated: _Decorated, memo: object = None) -> _Decorated:
    return decorated


class Picklable:
    """A decorated function, which is pickled and copied as a plain one is."""

    __reduce_ex__ = _reduce
    __copy__ = __deepcopy__ = _itself


class Kernel(_native.Kernel):
    """A function that runs once for each work-item.

    A call takes the function's own arguments, and the keywords `global_work_size`, `local_work_size`,
    `global_work_offset` and `device`.
    """

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: FunctionType, options: Options) -> None:
        annotations = read_annotations(function, parameter_names(function))
        super().__init__(
            function,
            record_of(function).specialisations,
            annotations,
            make_bindings(function, self._work_sizes(function)),
            *options,
        )
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._annotations = annotations
        self._options = options

    _work_sizes = staticmethod(bound_values)

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        """The OpenCL C that a call with these arguments runs. Nothing is built, copied or launched."""
        return Preview(**self._preview(*args, **kwargs)).source

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """What was decided for a call with these arguments, and why. Nothing is built, copied or launched."""
        return explain(self.__name__, Preview(**self._preview(*args, **kwargs)))

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Kernel: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None) -> Method: ...
    def __get__(self, instance: object, owner: type | None = None) -> Kernel | Method:
        return self if instance is None else Method(self, instance)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self.__module__}.{self.__qualname__}>"

    # The extension's classes allow no second base.
    __reduce_ex__ = _reduce
    __copy__ = __deepcopy__ = _itself


class Method:
    """A kernel or an offloaded function that was read from an instance, which is its first argument."""

    def __init__(self, kernel: Any, instance: object) -> None:
        self.__func__ = kernel
        self.__self__ = instance
        self.__name__, self.__qualname__, self.__doc__ = kernel.__name__, kernel.__qualname__, kernel.__doc__

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Method) and self.__func__ is other.__func__ and self.__self__ is other.__self__
        )

    def __hash__(self) -> int:
        return hash((self.__func__, id(self.__self__)))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__func__(self.__self__, *args, **kwargs)

    def source(self, /, *args: Any, **kwargs: Any) -> str:
        return cast(str, self.__func__.source(self.__self__, *args, **kwargs))

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        return cast(str, self.__func__.explain(self.__self__, *args, **kwargs))

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.methodcaller("__get__", self.__self__), (self.__func__,)


class Task(Kernel):
    """A function that runs once on a device. A call waits for it, and gives what it returned.

    A call takes the function's own arguments, and the keyword `device`.
    """

    def __init__(self, function: FunctionType, options: Options) -> None:
        super().__init__(function, options.for_task())

    @staticmethod
    def _work_sizes(function: FunctionType) -> dict[str, object]:
        if bound_values(function):
            raise TypeError(f"{function.__name__} is a task, which runs once: remove @bind, or use @kernel")
        return {"global_work_size": 1}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        for name in kwargs:
            if name in SIZE_NAMES and name not in parameter_names(self._function):
                raise TypeError(f"{self.__name__} is a task, which runs once, so it takes no {name}")
        return super().__call__(*args, **kwargs)


def require_function(target: object, decorator: str) -> FunctionType:
    if not isinstance(target, FunctionType):
        raise TypeError(f"@{decorator} needs a function written with def, not {target!r}")
    return target


def _entry_point(target: object, decorator: str) -> FunctionType:
    if isinstance(target, Kernel):
        name, kind = target.__name__, type(target).__name__.lower()
        raise TypeError(f"{name} is a {kind} already; its function is {name}.__wrapped__")
    function = require_function(target, decorator)
    if has_star_parameters(function):
        path, line = function.__code__.co_filename, function.__code__.co_firstlineno
        raise CompileError(
            f"{path}:{line}: error: a {decorator} cannot take *args or **kwargs\n"
            "note: name each parameter, or take a tuple",
            path,
            line,
        )
    return function


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
    check_races: bool | None = None,
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
    check_races: bool | None = None,
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """Make a function a kernel. It is compiled at its first call with each combination of argument types.

    `fastmath` is True, or some of "contract", "reassociate", "native", "single" and "wrap".
    `boundscheck=False` removes index checks. `exact_work_sizes=True` launches just the sizes that were bound.
    With `check_races=False`, no update is made atomic and no race is refused. Options that are not given
    follow `pk.config`.
    """
    options = parse_options(fastmath, boundscheck, exact_work_sizes, check_races)

    def decorate(target: Callable[..., Any]) -> Kernel:
        return Kernel(_entry_point(target, "kernel"), options)

    return decorate if function is None else decorate(function)


@overload
def task(function: Callable[..., Any], /) -> Task: ...
@overload
def task(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
) -> Callable[[Callable[..., Any]], Task]: ...
def task(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    exact_work_sizes: bool | None = None,
) -> Task | Callable[[Callable[..., Any]], Task]:
    """Make a function run once on a device, and return what Python would. The options are `kernel`'s."""
    options = parse_options(fastmath, boundscheck, exact_work_sizes)

    def decorate(target: Callable[..., Any]) -> Task:
        return Task(_entry_point(target, "task"), options)

    return decorate if function is None else decorate(function)


def copy_of(function: FunctionType) -> FunctionType:
    copy = FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    for attribute in ("__kwdefaults__", "__annotations__", "__qualname__", "__module__", "__doc__"):
        setattr(copy, attribute, getattr(function, attribute))
    vars(copy).update(vars(function))
    return copy


def _with_binding(function: FunctionType, name: str, value: object) -> FunctionType:
    """A copy, so that one function can be bound in several ways."""
    if name in bound_values(function):
        raise ValueError(f"{name} is bound twice for {function.__name__}")
    values = {**bound_values(function), name: value}
    make_bindings(function, values)  # A mistake is reported at the decorator that made it.
    copy = copy_of(function)
    vars(copy).update(_pyker_bound=values)
    return copy


def bind(name: str, value: _Size) -> Callable[[_Decorated], _Decorated]:
    """Give a kernel its `global_work_size`, `local_work_size` or `global_work_offset`.

    `value` is an integer, a tuple, an expression over the parameters such as "a.shape", or a lambda over
    some of the parameters. `@bind` may stand above or below `@kernel`.
    """
    check_binding(name, value)

    def decorate(target: _Decorated) -> _Decorated:
        if isinstance(target, Kernel):
            return cast(
                _Decorated, type(target)(_with_binding(target._function, name, value), target._options)
            )
        return cast(_Decorated, _with_binding(require_function(target, "bind"), name, value))

    return decorate
