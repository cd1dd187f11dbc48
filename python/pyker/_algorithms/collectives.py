"""What the items of a GPU group compute together."""

from __future__ import annotations

from typing import Any

import numpy as np

from pyker import clrt

from .launching import GROUP


def meet() -> None:
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)


def fetch_tile(line: Any, start: int, stop: int, held: Any) -> None:
    """Fills the private array `held` with this item's elements, a group apart, and zeros from `stop` on."""
    for j in range(len(held)):
        k = start + j * GROUP + clrt.get_local_id(0)
        held[j] = line[k] if k < stop else held.dtype.type(0)


def scan_group(function: Any, value: Any, count: int, totals: Any) -> None:
    """Fills the local array `totals` with the inclusive scan of the first `count` items' values."""
    lane = clrt.get_local_id(0)
    totals[lane] = value
    meet()
    for level in range(4):
        for k in range(1, 4):
            reach = np.uint32(k) << np.uint32(2 * level)
            if reach <= lane < count:
                value = totals.dtype.type(function(totals[np.uint32(lane) - reach], value))
        meet()
        totals[lane] = value
        meet()


def sum_before(value: Any, totals: Any) -> tuple[Any, Any]:
    """The sum of the earlier items' integers, and that of all.

    It takes two barriers where `scan_group` takes nine, but needs a zero, and a value from every item.
    The local array `totals` has GROUP + 32 places, and the group must meet before it uses them again.
    """
    lane, side = clrt.get_local_id(0), 16
    # A few items sum a row each. The padding spreads the rows over the banks of local memory.
    totals[lane + lane // side] = value
    meet()
    before = total = totals.dtype.type(0)
    if lane < side:
        for k in range(side):
            totals[lane * (side + 1) + k], total = total, total + totals[lane * (side + 1) + k]
        totals[GROUP + side + lane] = total
    meet()
    total = totals.dtype.type(0)
    for k in range(side):
        before = total if k == lane // side else before
        total += totals[GROUP + side + k]
    return before + totals[lane + lane // side], total
