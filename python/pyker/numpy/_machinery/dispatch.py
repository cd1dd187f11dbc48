"""The table of the NumPy functions that run on a device."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from pyker import _native
from pyker._base.float_traps import is_trapping
from .float_errors import call_trapping
from .numpy_fallback import on_host
from .numpy_routes import route_for
from .primitives import NotOnDevice
from .selections import selection_route

_Function = TypeVar("_Function", bound=Callable[..., Any])

# By the name after "numpy.", such as "sum" or "linalg.norm".
FUNCTIONS: dict[str, Any] = {}
# By NumPy's own function.
OURS_FOR: dict[object, Any] = {}


def numpy_named(name: str) -> Any:
    """None if this version of NumPy lacks it."""
    found: Any = np
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _accepts(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def _extension_route(name: str) -> Callable[[Any, Any], Any] | None:
    """As `route_for`, for the functions whose usual cases the extension does with no Python."""
    if name in ("dot", "matmul", "reshape"):
        quick = _native.reshape_quickly if name == "reshape" else _native.matrix_product
        return lambda args, kwargs: None if kwargs or len(args) != 2 else quick(*args)
    if name in ("sum", "prod", "min", "max", "any", "all", "mean"):
        return functools.partial(_native.reduce_quickly, name)
    return None


def with_fallback(function: _Function, name: str, theirs: Any, is_arithmetic: bool = False) -> _Function:
    """`function`, but `theirs` takes the calls that it refuses, that do not fit it, or that are slower."""
    found = _extension_route(name), route_for(name, function, theirs), selection_route(name, function)
    routes = [route for route in found if route is not None]

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        for route in routes:
            if (result := route(args, kwargs)) is not None:
                return result
        try:
            if is_arithmetic and is_trapping():
                return call_trapping(function, theirs, args, kwargs)
            return function(*args, **kwargs)
        except NotOnDevice as refusal:
            if theirs is None:
                raise TypeError(f"{name}: {refusal}") from None
            reason = str(refusal)
        except TypeError:
            if theirs is None or _accepts(function, args, kwargs):
                raise
            reason = "pyker lacks this form of it"
        return on_host(name, theirs, args, kwargs, reason)

    return cast(_Function, call)


def implements(*names: str, is_arithmetic: bool = False) -> Callable[[_Function], _Function]:
    """Makes the function stand for NumPy's of these names. Callers inside this package get it as it is."""

    def register(function: _Function) -> _Function:
        for name in names:
            theirs = numpy_named(name)
            public = FUNCTIONS[name] = with_fallback(function, name, theirs, is_arithmetic and bool(theirs))
            public.__name__ = public.__qualname__ = name.rpartition(".")[2]
            public.__module__ = f"pyker.numpy.{name}".rpartition(".")[0]
            public.__doc__ = function.__doc__ or f"`numpy.{name}`, on a device."
            if theirs is not None:
                OURS_FOR[theirs] = public
        return function

    return register


# For a function that takes other steps than NumPy's, so that its floating-point errors are judged as a whole.
implements_arithmetic = functools.partial(implements, is_arithmetic=True)
