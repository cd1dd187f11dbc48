"""A CPU's matrix product: an item takes blocks of the result.

A slab of b stays in the L2 cache, and a band of a's rows, with their sums, in L1.
"""

from typing import Any

from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ..launching import busy_groups, ceil_divide, launch_items, own_jobs, split_range
from .matmul_parts import Mode, locate, most_parts, product_kernel, sum_type, summed_into

_BLOCK_WIDTH = 256
_SLAB_DEPTH = 128
_BAND = (0, 1, 2, 3)
_STEPS = (0, 1, 2, 3)
_LEAST_HEIGHT = 64  # A lower block spends too much of its time on copying b.
_NARROW = 16  # Shorter rows leave SIMD lanes idle, so the transposed product is quicker.


def _add_steps(band: Any, slab: Any, k: int, width: int, sums: Any) -> None:
    """Adds a few steps to all the sums. Loops over tuples are unrolled, and PoCL vectorises the other."""
    factors = tuple(tuple(band[i, k + step] for step in _STEPS) for i in _BAND)
    for j in range(width):
        elements = tuple(slab[k + step, j] for step in _STEPS)
        for i in _BAND:
            total = sums[i, j]
            for step in _STEPS:
                total += factors[i][step] * elements[step]
            sums[i, j] = total


@product_kernel
def _multiply_blocks(a: Any, b: Any, depth: int, height: int, mode: Mode, out: Any) -> None:
    """Operands are copied side by side, and padded with zeros, so their strides and sizes hardly matter."""
    number, (batches, parts, m, n) = sum_type(a), out.shape
    slab = private_array((_SLAB_DEPTH, _BLOCK_WIDTH), number)
    band = private_array((len(_BAND), _SLAB_DEPTH), number)
    sums = private_array((len(_BAND), _BLOCK_WIDTH), number)
    first_job, last_job = own_jobs(batches * parts * ceil_divide(m, height) * ceil_divide(n, _BLOCK_WIDTH))
    for job in range(first_job, last_job):
        batch, part, top, left = locate(job, out, height, _BLOCK_WIDTH)
        bottom, width = min(top + height, m), min(_BLOCK_WIDTH, n - left)
        if mode == "subtract below" and left >= bottom:
            continue
        first, stop = part * depth, min((part + 1) * depth, a.shape[2])
        for start in range(first, stop, _SLAB_DEPTH):
            steps = min(_SLAB_DEPTH, stop - start)
            padded = ceil_divide(steps, len(_STEPS)) * len(_STEPS)
            for k in range(padded):
                for j in range(width):
                    slab[k, j] = number(b[batch, start + k, left + j]) if k < steps else number(0)
            for row in range(top, bottom, len(_BAND)):
                for i in range(len(_BAND)):
                    # Rows past the edge repeat the last, and their sums are dropped.
                    for k in range(steps):
                        band[i, k] = a[batch, min(row + i, bottom - 1), start + k]
                    for k in range(steps, padded):
                        band[i, k] = 0
                    for j in range(width):
                        sums[i, j] = 0
                for k in range(0, padded, len(_STEPS)):
                    _add_steps(band, slab, k, width, sums)
                for i in range(min(len(_BAND), bottom - row)):
                    for j in range(width):
                        if mode == "store":
                            before = out[batch, part, row + i, left + j] if start > first else number(0)
                            out[batch, part, row + i, left + j] = before + sums[i, j]
                        else:
                            out[batch, part, row + i, left + j] -= sums[i, j]


def _transposed(x: ndarray) -> ndarray:
    shape, strides = x.shape, x.strides
    return x._view((*shape[:-2], shape[-1], shape[-2]), (*strides[:-2], strides[-1], strides[-2]), 0)


def multiply_blocks(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    device, (batch, m, n) = a.device, out.shape
    is_transposed = n < min(m, _NARROW) and mode != "subtract below"
    if is_transposed:
        a, b, m, n = _transposed(b), _transposed(a), n, m
    busy, across = busy_groups(device), batch * ceil_divide(n, _BLOCK_WIDTH)
    downs, height = split_range(m, min(ceil_divide(busy, across), m // _LEAST_HEIGHT), len(_BAND))
    parts, depth = split_range(a.shape[2], min(most_parts(a, mode), busy // (across * downs)), _SLAB_DEPTH)
    # Each item costs a slab of memory.
    items = min(across * downs * parts, 2 * busy)
    with summed_into(out, parts, is_reread=True) as sums:
        launch_items(
            _multiply_blocks,
            device,
            items,
            a,
            b,
            depth,
            height,
            mode,
            _transposed(sums) if is_transposed else sums,
        )
