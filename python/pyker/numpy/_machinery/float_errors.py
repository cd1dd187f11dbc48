"""Floating-point errors that `errstate` or `seterr` has asked to raise, to call for or to log.

A device keeps no flags. So its result is searched for the traces that an error leaves, and if there is any,
NumPy repeats the call on copies of the operands, and reports what it finds.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._base.float_traps import TRAPS
from .nesting import map_nested

_DIVISIONS = np.floor_divide, np.remainder, np.fmod, np.divmod, np.reciprocal
_NEVER_UNDERFLOW = np.add, np.subtract, np.negative, np.absolute, np.minimum, np.maximum, np.sqrt


def _snapshot(value: Any) -> Any:
    return value.copy("K") if type(value) in (ndarray, np.ndarray) else value


def _for_numpy(value: Any) -> Any:
    if not isinstance(value, ndarray):
        return _snapshot(value)
    return value.get()[()] if value._stands_for_scalar() else value.get()


def repeat_with_numpy(theirs: Callable[..., Any], args: Any, kwargs: Any) -> None:
    """Repeats a call, for its errors alone."""
    args, kwargs = map_nested(_for_numpy, (tuple(args), kwargs))
    theirs(*args, **{key: value for key, value in kwargs.items() if key != "device"})


def _is_inexact(value: Any) -> bool:
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    return isinstance(value, float | complex) or kind in ("f", "c")


def _is_out_of_range(a: ndarray, counts_underflow: bool) -> bool:
    least = np.finfo(a.dtype).tiny if counts_underflow else 0
    return not ((abs(a) >= least) & (abs(a) < np.inf)).all()


def _has_number_too_large(operands: tuple[Any, ...]) -> bool:
    """Whether a Python number may overflow as it takes an array's type."""
    limits = [float(np.finfo(x.dtype).max) for x in operands if isinstance(x, ndarray) and _is_inexact(x)]
    numbers = [abs(x) for x in operands if type(x) in (int, float, complex)]
    return bool(limits and numbers) and max(numbers) > min(limits)


def _may_have_erred(theirs: Any, result: Any, operands: tuple[Any, ...], traps_underflow: bool) -> bool:
    if not isinstance(result, ndarray):
        return isinstance(result, np.ndarray | np.generic)
    ufunc = getattr(theirs, "__self__", theirs)
    if _is_inexact(result):
        counts_underflow = traps_underflow and ufunc not in _NEVER_UNDERFLOW
        # In any function of several steps, an underflow may leave no trace.
        if counts_underflow and not (isinstance(theirs, np.ufunc) and theirs.signature is None):
            return True
        result._evaluate()
        return _is_out_of_range(result, counts_underflow)
    if theirs in _DIVISIONS:
        divisor = operands[theirs.nin - 1]
        if np.any(np.equal(divisor, 0) | np.equal(divisor, -1)):
            return True
    elif ufunc in _DIVISIONS:
        return True
    return result.dtype.kind != "b" and any(map(_is_inexact, operands))


def call_trapping(
    ours: Callable[..., Any], theirs: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`ours(*args, **kwargs)`, with the errors of `theirs`. If one is raised, the outputs are as before."""
    traps_underflow = np.geterr()["under"] in TRAPS
    with np.errstate(all="ignore"):
        old_args, old_kwargs = map_nested(_snapshot, (args, kwargs))
        result = ours(*args, **kwargs)
        # Only `ufunc.at` gives None.
        results = args[:1] if result is None else result if isinstance(result, tuple | list) else (result,)
        is_suspect = (
            "casting" in kwargs
            or _has_number_too_large(args)
            or any(_may_have_erred(theirs, each, old_args, traps_underflow) for each in results)
        )
    if not is_suspect:
        return result
    try:
        repeat_with_numpy(theirs, old_args, old_kwargs)
    except Exception:
        given, old = (*args, *_outputs(kwargs)), (*old_args, *_outputs(old_kwargs))
        for array, snapshot in zip(given, old, strict=True):
            if snapshot is not array and any(array is each for each in results):
                array[...] = snapshot
        raise
    return result


def _outputs(kwargs: dict[str, Any]) -> tuple[Any, ...]:
    out = kwargs.get("out")
    return out if isinstance(out, tuple) else (out,)


def check_cast(a: ndarray, dtype: np.dtype[Any]) -> None:
    """Reports the errors of `a.astype(dtype)`."""
    if dtype.kind == "b" or np.can_cast(a.dtype, dtype) or (a.dtype.kind in "iu" and dtype.kind in "iu"):
        return
    counts_underflow = np.geterr()["under"] in TRAPS and _is_inexact(a)
    with np.errstate(all="ignore"):
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            is_suspect = not ((a > limits.min - 1) & (a < limits.max)).all()
        else:
            is_suspect = _is_out_of_range(a.astype(dtype), counts_underflow)
    if is_suspect:
        a.get().astype(dtype)
