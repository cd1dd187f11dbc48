"""Whether `errstate` or `seterr` has asked NumPy to raise, to call or to log on a floating-point error."""

import functools
import types

import numpy as np
from numpy._core.umath import _extobj_contextvar

from .errors import CompileError

# Not set until a program changes NumPy's defaults.
float_error_state = _extobj_contextvar
TRAPS = frozenset(("raise", "call", "log"))
with np.errstate(all="ignore"):
    IGNORING_ALL = float_error_state.get()


@functools.lru_cache(maxsize=16)
def _has_traps(state: object) -> bool:
    return not TRAPS.isdisjoint(np.geterr().values())


def is_trapping() -> bool:
    """Every operation asks this, and `np.geterr` alone would add a fifth to its time."""
    return _has_traps(float_error_state.get())


def refuse_traps(function: types.FunctionType | None = None) -> None:
    """pyker's array functions look for the errors of their own kernels, but nothing can for a user's."""
    if not is_trapping():
        return
    if function is not None and (function.__module__ or "").startswith("pyker."):
        return
    traps = ", ".join(f"{error}={action!r}" for error, action in np.geterr().items() if action in TRAPS)
    raise CompileError(
        f"NumPy is set to {traps}, but a kernel cannot notice floating-point errors\n"
        "note: make the call under np.errstate(all='ignore'), or give fastmath={'native'}"
    )
