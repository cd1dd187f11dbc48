"""Where Python's operators and NumPy's own functions hand a device array over."""

from __future__ import annotations

import operator
import sys
from importlib import import_module
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._array.records import RecordArray
from pyker._base.float_traps import is_trapping
from pyker._interop.dask_chunks import dask_array_among
from pyker._interop.foreign import is_foreign
from pyker._language.work_item import running
from .._machinery.device_ufunc import Ufunc
from .._machinery.dispatch import FUNCTIONS, OURS_FOR
from .._machinery.float_errors import repeat_with_numpy
from .._machinery.nesting import map_nested
from .._machinery.numpy_fallback import on_host

# A higher layer, which is loaded only once a program has imported SciPy's module.
_SCIPY_SPECIAL = "pyker._stand_ins.scipy_special"
_USUAL = frozenset((ndarray, float, int, np.ndarray, np.float32, np.float64, bool, complex))
# NumPy's `**` takes these short cuts too, and they round differently from a power.
_POWERS = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal, 1: np.positive}
_OPERATORS: dict[np.ufunc, Any] = {
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul},
    **{np.divide: operator.truediv, np.power: operator.pow, np.matmul: operator.matmul},
}


def _takes_only_numpy(other: Any) -> bool:
    """Whether it has operators of its own that know only NumPy's arrays, as a matrix or a sparse one has."""
    if isinstance(other, np.ndarray):
        return type(other) not in (np.ndarray, np.memmap)
    return _has_own_rules(other) and not hasattr(type(other), "__array_ufunc__")


def _has_own_rules(other: Any) -> bool:
    """Whether it is another library's, which should have its say first."""
    if isinstance(other, ndarray | np.generic) or is_foreign(other):
        return False
    if hasattr(type(other), "__array_ufunc__"):
        return type(other).__array_ufunc__ is not np.ndarray.__array_ufunc__
    return bool(getattr(other, "__array_priority__", 0) > ndarray.__array_priority__)


def _ask_dask_again(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Dask refuses an array whose class it has not been told of, and Python asks nobody twice."""
    lazy = dask_array_among(inputs)
    return NotImplemented if lazy is None else lazy.__array_ufunc__(ufunc, method, *inputs, **options)


def _short_cut(base: Any, exponent: Any) -> Any:
    if type(base) is not ndarray or type(exponent) not in (int, float) or exponent not in _POWERS:
        return None
    kind = base.dtype.kind
    # A scalar has no short cuts, and squaring would give a bool another type.
    squares = exponent == 2 and type(exponent) is int and not (kind == "b" and base._is_scalar)
    applies = kind in "fc" or squares
    return OURS_FOR[_POWERS[exponent]] if applies else None


def binary(ufunc: np.ufunc, left: Any, right: Any, other: Any) -> Any:
    if type(other) not in _USUAL:
        if ufunc in _OPERATORS and _takes_only_numpy(other):
            reason = f"a {type(other).__name__} has its own arithmetic"
            return on_host(ufunc.__name__, _OPERATORS[ufunc], (left, right), {}, reason)
        if _has_own_rules(other):
            return _ask_dask_again(ufunc, "__call__", (left, right), {})
        # A scalar repeats a sequence, as Python's numbers do.
        is_repeat = ufunc is np.multiply and isinstance(other, list | tuple | str | bytes)
        if is_repeat and (left if other is right else right)._stands_for_scalar():
            return NotImplemented
        if ufunc in (np.equal, np.not_equal) and (other is None or isinstance(other, str | bytes)):
            return FUNCTIONS["full_like"](left, ufunc is np.not_equal, bool)[()]
    if ufunc is np.power and (function := _short_cut(left, right)) is not None:
        return function(left)
    result = OURS_FOR[ufunc](left, right)
    # Unlike a ufunc, an operator of integer scalars reports an overflow.
    if (
        is_trapping()
        and ufunc in _OPERATORS
        and getattr(result, "_is_scalar", False)
        and result.dtype.kind in "iu"
    ):
        repeat_with_numpy(_OPERATORS[ufunc], (left, right), {})
    return result


def in_place(ufunc: np.ufunc, target: ndarray, other: Any) -> Any:
    if isinstance(target, RecordArray):
        return target._refuse()
    if target._stands_for_scalar():
        return binary(ufunc, target, other, other)
    if ufunc is np.power and (function := _short_cut(target, other)) is not None:
        return function(target, out=target)
    return OURS_FOR[ufunc](target, other, out=target)


def array_ufunc(theirs: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    if any(
        hasattr(type(x), "__array_ufunc__") and _has_own_rules(x) for x in (*inputs, *options.get("out", ()))
    ):
        return _ask_dask_again(theirs, method, inputs, options)
    if isinstance(ours := OURS_FOR.get(theirs), Ufunc):
        return getattr(ours, method)(*inputs, **options)
    if method == "__call__" and theirs in OURS_FOR:
        if "out" in options:
            (options["out"],) = options["out"]
        return OURS_FOR[theirs](*inputs, **options)
    if method == "__call__" and "scipy.special" in sys.modules:
        result = import_module(_SCIPY_SPECIAL).call_on_device(theirs, inputs, options)
        if result is not None:
            return result
    return on_host(theirs.__name__, getattr(theirs, method), inputs, options, "pyker lacks it")


def array_function(theirs: Any, types: Any, args: Any, kwargs: Any) -> Any:
    if running.item is not None:
        args, kwargs = map_nested(running.item.group.memory.convert, (tuple(args), kwargs))
        return theirs(*args, **kwargs)
    if not all(issubclass(kind, ndarray | np.ndarray) for kind in types):
        lazy = dask_array_among([*args, *kwargs.values()])
        return NotImplemented if lazy is None else lazy.__array_function__(theirs, types, args, kwargs)
    if theirs in OURS_FOR:
        return OURS_FOR[theirs](*args, **kwargs)
    name = f"{theirs.__module__}.{theirs.__name__}".removeprefix("numpy.")
    # Without its dispatch, or an array in a container that we do not know would bring it back here.
    return on_host(name, getattr(theirs, "_implementation", theirs), args, kwargs, "pyker lacks it")
