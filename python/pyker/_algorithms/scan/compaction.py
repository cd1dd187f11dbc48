"""Stream compaction: finding the true elements of a mask.

The mask is cut into runs. With `counts`, a kernel stores how many each run has at `sizes[part]`. Without, it
stores their positions in `out`, after those of the earlier runs.
"""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker._language.kernel_arrays import local_array
from ..collectives import local_barrier, scan_group
from ..launching import (
    GROUP,
    busy_groups,
    exact_kernel,
    launch_groups,
    launch_items,
    split_range,
    wants_gpu_form,
)

_SHARE = 15  # The neighbours that a GPU's item takes from a tile.
_TILE = GROUP * _SHARE
_SHORT_ON_GPU = 256  # One item takes a mask up to this long.
_CPU_RUN = 1 << 16
_BLOCK = 128  # A CPU counts this many in bytes, and skips them if none is true.


@exact_kernel
def _compact_runs(mask: Any, run: int, counts: bool, sizes: Any, out: Any) -> None:
    part = clrt.get_global_id(0)
    stop = min((part + 1) * run, len(mask))
    slot = np.uint64(0) if counts else np.uint64(sizes[:part].sum())
    for start in range(part * run, stop, _BLOCK):
        found = np.uint8(0)
        for k in range(start, min(start + _BLOCK, stop)):
            found += np.uint8(mask[k])
        end, position = slot + found, np.uint64(start)
        while not counts and slot < end:
            # Storing every position costs less than a branch that cannot be predicted.
            out[slot] = np.int64(position)
            slot += np.uint64(mask[position])
            position += 1
        slot = end
    if counts:
        sizes[part] = np.int64(slot)


@exact_kernel
def _compact_tiles(mask: Any, run: int, counts: bool, sizes: Any, out: Any) -> None:
    flags = local_array(_TILE, np.uint8)
    places = local_array(_TILE, np.uint16)
    totals = local_array(GROUP, np.int32)
    part, lid = clrt.get_group_id(0), clrt.get_local_id(0)
    stop = min((part + 1) * run, len(mask))
    earlier = local_array(GROUP, np.int64)
    scan_group(np.add, np.int64(0) if counts else sizes[lid:part:GROUP].sum(), GROUP, earlier)
    done = earlier[GROUP - 1]
    for start in range(part * run, stop, _TILE):
        for j in range(_SHARE):
            k = j * GROUP + lid
            flags[k] = start + k < stop and bool(mask[start + k])
        local_barrier()
        found = np.int32(0)
        for j in range(_SHARE):
            found += flags[lid * _SHARE + j]
        scan_group(np.add, found, GROUP, totals)
        slot, total = totals[lid] - found, totals[GROUP - 1]
        for j in range(_SHARE):
            if not counts and flags[lid * _SHARE + j]:
                places[slot] = lid * _SHARE + j
                slot += 1
        local_barrier()
        if not counts:
            for k in range(lid, total, GROUP):
                out[done + k] = start + int(places[k])
        done += total
    if counts and lid == 0:
        sizes[part] = done


@with_device_fallback
def flat_nonzero(mask: ndarray) -> ndarray:
    """The rising int64 positions of the true elements of a 1-D bool array. It waits, to learn how many."""
    device = mask.device
    if mask.size == 0:
        return empty(0, np.int64, device=device)
    if not device._runs_compiled_code:
        return asarray(np.flatnonzero(mask._host_view()), np.int64, device=device)
    if wants_gpu_form(device) and mask.size > _SHORT_ON_GPU:
        launch, kernel, unit = launch_groups, _compact_tiles, _TILE
    else:
        launch, kernel, unit = launch_items, _compact_runs, _CPU_RUN
    parts, run = split_range(mask.size, busy_groups(device), unit)
    found = empty(parts, np.int64, device=device)
    # An `out` of its own, though none is written, lets both passes share a build.
    launch(kernel, device, parts, mask, run, True, found, empty(2, np.int64, device=device))
    out = empty(found.get().sum(), np.int64, device=device)
    if out.size:
        launch(kernel, device, parts, mask, run, False, found, out)
    return out
