"""Inclusive scans.

Where there are too few rows to keep a device busy, each is cut into runs. A first pass folds each run, those
totals are scanned, and a last pass scans each run from the total before it.

The three kernels take the same arguments. With `folds`, they store a run's total at `out[:, part, :]`.
Without, they store its scan, which after the first part starts from `carries[:, part - 1, :]`.
"""

import math
from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier, prefetch_tile, scan_group
from ..launching import (
    GROUP,
    busy_groups,
    ceil_divide,
    exact_kernel,
    launch_groups,
    launch_items,
    split_range,
    wants_gpu_form,
)
from .ordered_product import running_products

_ASSOCIATIVE = frozenset(
    (np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax, np.logaddexp, np.logaddexp2, np.hypot)
) | {np.logical_and, np.logical_or, np.logical_xor, np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.gcd}

_SHORT_ON_GPU = 256  # One item scans a row up to this long.
_GPU_RUN = 64  # The least run of one item.
_WIDE_ON_GPU = 16  # From this many columns on, the loads of items that take one each coalesce.
_CPU_RUN = 1 << 15  # The least number of elements that is worth a thread.
_STRIP = 1024  # The most columns that a CPU's item takes.


@exact_kernel
def _scan_columns(
    function: Any, a: Any, carries: Any, out: Any, parts: int, run: int, folds: bool, share: int
) -> None:
    """An item takes `share` runs, one after another."""
    outer, length, inner = a.shape
    cast = out.dtype.type
    first_job = clrt.get_global_id(0) * share
    for job in range(first_job, min(first_job + share, outer * parts * inner)):
        rest, column = divmod(job, inner)
        row, part = divmod(rest, parts)
        start = part * run
        stop = min(start + run, length)
        total = a[row, start, column]
        if folds:
            for k in range(start + 1, stop):
                total = cast(function(total, a[row, k, column]))
            out[row, part, column] = total
        else:
            if part > 0:
                total = cast(function(carries[row, part - 1, column], total))
            out[row, start, column] = total
            for k in range(start + 1, stop):
                total = cast(function(total, a[row, k, column]))
                out[row, k, column] = total


@exact_kernel
def _scan_strips(
    function: Any, a: Any, carries: Any, out: Any, parts: int, run: int, folds: bool, width: int
) -> None:
    """An item takes a run of `width` neighbouring columns, which a CPU takes in SIMD lanes."""
    _, length, inner = a.shape
    cast = out.dtype.type
    rest, strip = divmod(clrt.get_global_id(0), ceil_divide(inner, width))
    row, part = divmod(rest, parts)
    left, start = strip * width, part * run
    count = min(width, inner - left)
    totals = private_array(_STRIP, out.dtype)
    for c in range(count):
        totals[c] = a[row, start, left + c]
        if part > 0 and not folds:
            totals[c] = cast(function(carries[row, part - 1, left + c], totals[c]))
    last = min(start + run, length) - 1
    for k in range(start, last):
        for c in range(count):
            if not folds:
                out[row, k, left + c] = totals[c]
            totals[c] = cast(function(totals[c], a[row, k + 1, left + c]))
    for c in range(count):
        out[row, part if folds else last, left + c] = totals[c]


@exact_kernel
def _scan_tiles(
    function: Any, a: Any, carries: Any, out: Any, parts: int, run: int, folds: bool, share: const
) -> None:
    """A group takes a run, a tile at a time, and each item scans `share` neighbours in local memory."""
    _, length, inner = a.shape
    cast = out.dtype.type
    tile = local_array(GROUP * share, out.dtype)
    totals = local_array(GROUP, out.dtype)
    lid = clrt.get_local_id(0)
    rest, column = divmod(clrt.get_group_id(0), inner)
    row, part = divmod(rest, parts)
    stop = min((part + 1) * run, length)
    has_carry = part > 0 and not folds
    carry = carries[row, part - 1, column] if has_carry else cast(0)
    held = private_array(share, out.dtype)
    prefetch_tile(a[row, :, column], part * run, stop, held)
    for start in range(part * run, stop, GROUP * share):
        count = min(GROUP * share, stop - start)
        for j in range(share):
            tile[j * GROUP + lid] = held[j]
        # The next tile is prefetched while this one is scanned.
        prefetch_tile(a[row, :, column], start + GROUP * share, stop, held)
        local_barrier()
        mine = lid * share
        total = cast(0)
        if mine < count:
            total = tile[mine]
            if lid == 0 and has_carry:
                total = cast(function(carry, total))
                tile[0] = total
        for j in range(1, share):
            if mine + j < count:
                total = cast(function(total, tile[mine + j]))
        active = ceil_divide(count, share)
        scan_group(function, total, active, totals)
        carry, has_carry = totals[active - 1], True
        if not folds and mine < count:
            total = cast(function(totals[lid - 1], tile[mine])) if lid > 0 else tile[0]
            tile[mine] = total
            for j in range(1, share):
                if mine + j < count:
                    total = cast(function(total, tile[mine + j]))
                    tile[mine + j] = total
        local_barrier()
        for j in range(share):
            if not folds and j * GROUP + lid < count:
                out[row, start + j * GROUP + lid, column] = tile[j * GROUP + lid]
    if folds and lid == 0:
        out[row, part, column] = carry


def _scan_into(ufunc: np.ufunc, a: ndarray, out: ndarray, may_cut: bool) -> None:
    device = a.device
    outer, length, inner = a.shape
    rows = outer * inner
    is_product = ufunc is np.multiply and a.dtype.kind in "fc"
    # One item goes through all the runs of a product.
    most_parts = math.isqrt(length) if is_product else length
    busy = busy_groups(device) if may_cut and ufunc in _ASSOCIATIVE else 1
    if not wants_gpu_form(device):
        launch, kernel = launch_items, _scan_columns
        parts, run = split_range(length, min(busy // rows, a.size // _CPU_RUN), 1)
        if is_product and parts > 1:  # Shorter runs have closer bounds.
            parts, run = split_range(length, most_parts, 1)
        share = ceil_divide(_CPU_RUN, run)
        count = ceil_divide(rows * parts, share)
        if inner > 1 and length * inner >= _STRIP:
            kernel = _scan_strips
            strips, share = split_range(inner, ceil_divide(inner, _STRIP), 16)
            parts, run = split_range(
                length, 1 if is_product else min(busy // (outer * strips), a.size // _CPU_RUN), 1
            )
            count = outer * strips * parts
    elif ufunc in _ASSOCIATIVE and not is_product and length > _SHORT_ON_GPU and inner < _WIDE_ON_GPU:
        launch, kernel = launch_groups, _scan_tiles
        # An odd share avoids bank conflicts in local memory.
        share = {16: 5, 8: 11}.get(a.itemsize, 15)
        parts, run = split_range(length, busy // rows, GROUP * share)
        count = rows * parts
    else:
        launch, kernel, share = launch_groups, _scan_columns, 1
        is_short = busy == 1 or length <= _SHORT_ON_GPU
        parts, run = split_range(length, 1 if is_short else min(busy * GROUP // rows, most_parts), _GPU_RUN)
        count = ceil_divide(rows * parts, GROUP)

    carries = a  # It is not read, but another type would be another build.
    if parts > 1 and is_product:
        carries = running_products(a, run)
    elif parts > 1:
        totals, carries = (empty((outer, parts, inner), a.dtype, device=device) for _ in range(2))
        launch(kernel, device, count, ufunc, a, a, totals, parts, run, True, share)
        _scan_into(ufunc, totals, carries, may_cut=inner >= _WIDE_ON_GPU)
    launch(kernel, device, count, ufunc, a, carries, out, parts, run, False, share)


@with_device_fallback
def scan(ufunc: np.ufunc, a: ndarray) -> ndarray:
    """The inclusive scan along axis 1 of a 3-D array, in that array's dtype."""
    out = empty(a.shape, a.dtype, device=a.device)
    if out.size == 0:
        return out
    if not a.device._runs_compiled_code:
        with np.errstate(all="ignore"):
            ufunc.accumulate(a._host_view(), axis=1, out=out._host_view())
    else:
        _scan_into(ufunc, a, out, may_cut=True)
    return out
