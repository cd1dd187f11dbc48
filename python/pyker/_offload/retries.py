"""Runs a loop again, where its first run cannot tell what running it in order would give.

In `ok = ok and f(i)`, each iteration starts from the value before the loop, so `f(i)` may raise where Python
would not have called it. Each part of the loop can instead start from the result of all before it, and a
single iteration that starts so raises just what Python does.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.errors import CompileError


def save_written(ready: _native.ReadyLoop, stand_ins: Mapping[int, ndarray]) -> list[tuple[Any, Any]]:
    """Each array that must be put back before a second run, with a copy."""
    if ready.is_repeatable:
        return []
    written = (stand_ins.get(place, array) for place, array, writes in ready.arrays() if writes)
    arrays = (array if isinstance(array, ndarray) else np.asarray(array) for array in written)
    return [(array, array.copy()) for array in arrays]


def is_from_an_iteration(error: Exception) -> bool:
    return not isinstance(error, CompileError | MemoryError | RuntimeError)


def run_in_halves(steps: range, run: Callable[[range], None]) -> None:
    """Runs the steps, which have raised as a whole, in order and in parts that do not."""
    middle = len(steps) // 2
    waiting = [steps[middle:], steps[:middle]]
    while waiting:
        part = waiting.pop()
        try:
            run(part)
        except Exception as error:
            if len(part) == 1 or not is_from_an_iteration(error):
                raise
            middle = len(part) // 2
            waiting += [part[middle:], part[:middle]]
