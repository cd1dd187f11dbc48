"""A CPU's sort: one stable pass for each byte, from the one that counts least."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ..launching import exact_kernel, launch_items, split_range
from .ordering import DIGITS, digit
from .radix_passes import radix_passes

_RUN = 1 << 15  # The least number of elements that is worth a thread.


def _find_slots(counts: Any, part: int, slots: Any) -> None:
    """Where this part's first element with each digit goes, given every part's counts."""
    before = 0
    for d in range(DIGITS):
        for other in range(len(counts)):
            if other == part:
                slots[d] = before
            before += int(counts[other, d])


@exact_kernel
def _radix_pass(
    keys: Any, order: Any, place: int, run: int, counts: Any, only_counts: bool, keys_to: Any, order_to: Any
) -> None:
    """An item takes a run of a row. If a row has several, they count in a launch before they move."""
    length, parts = keys.shape[1], counts.shape[1]
    row, part = divmod(clrt.get_global_id(0), parts)
    start, stop = part * run, min((part + 1) * run, length)
    slots = private_array(DIGITS, np.int64)
    if only_counts or parts == 1:
        for d in range(DIGITS):
            slots[d] = 0
        for k in range(start, stop):
            slots[digit(keys[row, k], place, keys.itemsize)] += 1
    if only_counts:
        for d in range(DIGITS):
            counts[row, part, d] = slots[d]
        return
    if parts == 1:
        before = np.int64(0)
        for d in range(DIGITS):
            slots[d], before = before, before + slots[d]
    else:
        _find_slots(counts[row], part, slots)
    for k in range(start, stop):
        key = keys[row, k]
        d = digit(key, place, keys.itemsize)
        slot = slots[d]
        slots[d] = slot + 1
        keys_to[row, slot] = key
        if order_to is not None:
            order_to[row, slot] = order[row, k] if place > 0 else np.int64(k)


def radix_sort(a: ndarray, keys: ndarray, order: ndarray | None) -> None:
    device, (rows, length) = a.device, a.shape
    parts, run = split_range(length, min(device.compute_units // rows, length // _RUN), 1)
    counts = empty((rows if parts > 1 else 1, parts, DIGITS), np.int64, device=device)
    for place, source, target in radix_passes(a, keys, order):
        for only_counts in (True, False) if parts > 1 else (False,):
            launch_items(_radix_pass, device, rows * parts, *source, place, run, counts, only_counts, *target)
