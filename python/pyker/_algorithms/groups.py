"""What the items of a GPU group compute together."""

from __future__ import annotations

from typing import Any

from .. import clrt
from .launching import GROUP


def meet() -> None:
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)


def scan_group(function: Any, value: Any, count: int, totals: Any) -> None:
    """Fills the local array `totals` with the inclusive scan of the first `count` items' values."""
    lane = clrt.get_local_id(0)
    totals[lane] = value
    meet()
    reach = 1
    while reach < GROUP:
        if reach <= lane < count:
            value = totals.dtype.type(function(totals[lane - reach], value))
        meet()
        totals[lane] = value
        meet()
        reach *= 2
