"""Binary search."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ..launching import ceil_divide, tuned_kernel, wants_gpu_form
from .ordering import precedes

_CPU_SHARE = 32


def _goes_after(value: Any, element: Any, right: bool) -> Any:
    return (right & ~precedes(value, element)) | precedes(element, value)


@tuned_kernel
def _search(ordered: Any, values: Any, right: bool, share: const, out: Any) -> None:
    """An item takes `share` searches in step, with no branch on the data, so that their loads overlap."""
    first = clrt.get_global_id(0) * share
    mine, lows = private_array(share, values.dtype), private_array(share, np.uint64)
    for j in range(share):
        mine[j], lows[j] = values[min(first + j, len(values) - 1)], 0
    # Each answer is between its low and that plus `span`.
    span = np.uint64(len(ordered))
    while span > 0:
        step = (span + 1) >> 1
        for j in range(share):
            lows[j] += step * np.uint64(_goes_after(mine[j], ordered[lows[j] + step - 1], right))
        span -= step
    for j in range(share):
        if first + j < len(values):
            out[first + j] = np.int64(lows[j])


@with_device_fallback
def searchsorted(sorted_1d: ndarray, values_1d: ndarray, right: bool) -> ndarray:
    """How many of `sorted_1d` precede each value, or with `right` do not follow it."""
    device = sorted_1d.device
    if sorted_1d.size == 0 or values_1d.size == 0:
        return zeros(values_1d.shape, np.int64, device=device)
    out = empty(values_1d.shape, np.int64, device=device)
    if not device._runs_compiled_code:
        found = np.searchsorted(sorted_1d._host_view(), values_1d._host_view(), "right" if right else "left")
        out._host_view()[...] = found
    else:
        share = 1 if wants_gpu_form(device) else _CPU_SHARE
        items = ceil_divide(out.size, share)
        _search(sorted_1d, values_1d, bool(right), share, out, global_work_size=items, device=device)
    return out
