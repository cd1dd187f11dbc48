"""A GPU's matrix product: a group takes a square tile of the result, by way of local memory."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import GROUP, busy_groups, ceil_divide, launch_groups, split_range
from .factorisation import fits_locally
from .matmul_parts import (
    Mode,
    lie_along_depth,
    locate,
    most_parts,
    product_kernel,
    store_sums,
    sum_type,
    summed_into,
)

_SIDE = 16  # The items along each side of a tile.
_LARGE = 8 * _SIDE  # The side of a tile for matrices that are at least so large.
_QUAD = 4  # Neighbours that an item can read from local memory at once.


def _load_position(load: int, steps: int, along_depth: bool) -> tuple[int, int]:
    """The row and the step that an item loads. Loads coalesce along the operand's shorter stride."""
    lid, across = clrt.get_local_id(0), GROUP // steps
    if along_depth:
        return load * across + lid // steps, lid % steps
    return load * across + lid % across, lid // across


def _fetch(rows: Any, first: int, start: int, count: int | None, layout: Any, held: Any) -> None:
    """With a `count`, only so many of the steps are there."""
    for load in range(len(held)):
        row, step = _load_position(load, *layout[1:])
        # Rows past the edge repeat the last, and their sums are dropped.
        row = first + row if layout[0] == _LARGE else min(first + row, len(rows) - 1)
        is_there = count is None or step < count
        held[load] = held.dtype.type(rows[row, start + step]) if is_there else held.dtype.type(0)


def _stage(held: Any, layout: Any, tile: Any) -> None:
    for load in range(len(held)):
        row, step = _load_position(load, *layout[1:])
        tile[step, row] = held[load]


def _own(item: int, k: int) -> int:
    """An item's `k`th row or column of a tile."""
    return (k // _QUAD * _SIDE + item) * _QUAD + k % _QUAD


def _add_products(a_tile: Any, b_tile: Any, sums: Any) -> None:
    y, x = divmod(clrt.get_local_id(0), _SIDE)
    factors = private_array(len(sums), sums.dtype)
    for step in range(len(a_tile)):
        for j in range(len(sums)):
            factors[j] = b_tile[step, _own(x, j)]
        for i in range(len(sums)):
            factor = a_tile[step, _own(y, i)]
            for j in range(len(sums)):
                sums[i, j] += factor * factors[j]


@product_kernel
def _multiply_tiles(
    a: Any,
    b: Any,
    depth: int,
    a_is_deep: const,
    b_is_deep: const,
    reach: const,
    steps: const,
    mode: Mode,
    out: Any,
) -> None:
    """An item keeps `reach` by `reach` sums in registers, and prefetches the next operands while it adds."""
    number, side = sum_type(a), _SIDE * reach
    batch, part, own_top, own_left = locate(clrt.get_group_id(0), out, side, side)
    if mode == "subtract below" and own_left > own_top:
        return
    top, left = own_top, own_left
    if side == _LARGE:
        # At an edge it overlaps its neighbour, so that all an item's loads lie at fixed distances.
        top, left = max(min(top, out.shape[2] - side), 0), max(min(left, out.shape[3] - side), 0)
    y, x = divmod(clrt.get_local_id(0), _SIDE)
    first, stop = part * depth, min((part + 1) * depth, a.shape[2])
    a_layout, b_layout = (side, steps, a_is_deep), (side, steps, b_is_deep)
    # Double buffering needs only one barrier an iteration. The padding avoids bank conflicts.
    a_tiles = local_array((2, steps, side + _QUAD), number)
    b_tiles = local_array((2, steps, side + _QUAD), number)
    a_held = private_array(side * steps // GROUP, number)
    b_held = private_array(side * steps // GROUP, number)
    sums = np.zeros((reach, reach), number)
    # The short tile comes first, so that the loop has no tests.
    iterations, odd = divmod(stop - first - 1, steps)
    _fetch(a[batch], top, first, odd + 1, a_layout, a_held)
    _fetch(b[batch].T, left, first, odd + 1, b_layout, b_held)
    _stage(a_held, a_layout, a_tiles[0])
    _stage(b_held, b_layout, b_tiles[0])
    local_barrier()
    for iteration in range(iterations):
        following = first + odd + 1 + iteration * steps
        _fetch(a[batch], top, following, None, a_layout, a_held)
        _fetch(b[batch].T, left, following, None, b_layout, b_held)
        _add_products(a_tiles[iteration & 1], b_tiles[iteration & 1], sums)
        _stage(a_held, a_layout, a_tiles[iteration + 1 & 1])
        _stage(b_held, b_layout, b_tiles[iteration + 1 & 1])
        local_barrier()
    _add_products(a_tiles[iterations & 1], b_tiles[iterations & 1], sums)
    store_sums(
        sums, lambda i, j: (top + _own(y, i), left + _own(x, j)), own_top, own_left, mode, out[batch, part]
    )


def multiply_tiles(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    device, (batch, m, n) = a.device, out.shape
    is_large = min(m, n) >= _LARGE and out.size >= device.compute_units * _LARGE**2
    # Wide numbers would run out of registers, and of local memory.
    reach, steps = 8 if is_large and a.itemsize <= 4 else 4, 8 if a.itemsize <= 8 else 4
    # For a long float64 product, fewer reads of local memory are worth nearly all the registers.
    if is_large and a.dtype == np.float64 and a.shape[2] >= 2 * _LARGE:
        reach, steps = 8, 8 if fits_locally(a, 2 * 2 * 8 * (_LARGE + _QUAD)) else 4
    tiles = batch * ceil_divide(m, _SIDE * reach) * ceil_divide(n, _SIDE * reach)
    parts, depth = split_range(
        a.shape[2], min(most_parts(a, mode), busy_groups(device) // (4 * tiles)), steps
    )
    along_depth = lie_along_depth(a, b)
    with summed_into(out, parts) as sums:
        launch_groups(
            _multiply_tiles, device, tiles * parts, a, b, depth, *along_depth, reach, steps, mode, sums
        )
