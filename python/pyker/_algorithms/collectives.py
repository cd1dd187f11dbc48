"""Work-group collectives: what the work-items of a GPU's group compute together."""

from typing import Any

import numpy as np

from pyker import clrt
from .launching import GROUP


def local_barrier() -> None:
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)


def prefetch_tile(line: Any, start: int, stop: int, held: Any) -> None:
    """Fills the private array `held` by coalesced loads, and with zeros from `stop` on."""
    for j in range(len(held)):
        k = start + j * GROUP + clrt.get_local_id(0)
        held[j] = line[k] if k < stop else held.dtype.type(0)


def scan_group(function: Any, value: Any, count: int, totals: Any) -> None:
    """Fills the local array `totals` with the inclusive scan of the first `count` items' values."""
    lid = clrt.get_local_id(0)
    totals[lid] = value
    local_barrier()
    for level in range(4):
        for k in range(1, 4):
            reach = np.uint32(k) << np.uint32(2 * level)
            if reach <= lid < count:
                value = totals.dtype.type(function(totals[np.uint32(lid) - reach], value))
        local_barrier()
        totals[lid] = value
        local_barrier()


def exclusive_sum(value: Any, totals: Any) -> tuple[Any, Any]:
    """The sum of the earlier items' integers, and that of all.

    It takes two barriers where `scan_group` takes nine, but needs a zero, and a value from every item.
    The local array `totals` has GROUP + 32 places, and needs a barrier before they are used again.
    """
    lid, side = clrt.get_local_id(0), 16
    # A few items sum a row each. The padding avoids bank conflicts in local memory.
    totals[lid + lid // side] = value
    local_barrier()
    before = total = totals.dtype.type(0)
    if lid < side:
        for k in range(side):
            totals[lid * (side + 1) + k], total = total, total + totals[lid * (side + 1) + k]
        totals[GROUP + side + lid] = total
    local_barrier()
    total = totals.dtype.type(0)
    for k in range(side):
        before = total if k == lid // side else before
        total += totals[GROUP + side + k]
    return before + totals[lid + lid // side], total
