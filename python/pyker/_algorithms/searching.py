"""Binary search."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import clrt
from .._array import empty, ndarray, zeros
from .launching import tuned_kernel
from .ordering import precedes


def _goes_after(value: Any, element: Any, right: bool) -> Any:
    return ~precedes(value, element) if right else precedes(element, value)


def insertion_point(ordered: Any, start: int, value: Any, right: bool) -> int:
    """Where `value` belongs in `ordered[start:]`, which is not empty. No branch depends on the data."""
    count = len(ordered) - start
    while count > 1:
        half = count >> 1
        start += half * int(_goes_after(value, ordered[start + half - 1], right))
        count -= half
    return start + int(_goes_after(value, ordered[start], right))


@tuned_kernel
def _search(ordered: Any, values: Any, right: bool, out: Any) -> None:
    k = clrt.get_global_id(0)
    out[k] = insertion_point(ordered, 0, values[k], right)


def searchsorted(sorted_1d: ndarray, values_1d: ndarray, right: bool) -> ndarray:
    """For each value, how many of `sorted_1d` precede it, or with `right` do not follow it."""
    device = sorted_1d.device
    if sorted_1d.size == 0 or values_1d.size == 0:
        return zeros(values_1d.shape, np.int64, device=device)
    out = empty(values_1d.shape, np.int64, device=device)
    if device.kind == "host":
        found = np.searchsorted(sorted_1d._host_view(), values_1d._host_view(), "right" if right else "left")
        out._host_view()[...] = found
    else:
        _search(sorted_1d, values_1d, bool(right), out, global_work_size=out.size, device=device)
    return out
