"""The loops round a fused expression, whose element at an index `fused_element` gives.

This file is a part of the prelude. No array is empty, and the axes are in the order of memory.
"""

import pyker as pk
from pyker import clrt

from ._intrinsics import Array, Number, Value, fused_element


def size_of(shape: Value) -> int:
    """It cannot be zero or raise. So a kernel needs no check, and its launch no error slot."""
    size = 1
    for length in shape:
        size *= length
    return max(size, 1)


def index_of_flat(flat: int, shape: Value) -> Value:
    if len(shape) == 0:
        return ()
    inner = tuple(flat // size_of(shape[k + 1 :]) % max(shape[k], 1) for k in range(1, len(shape)))
    return (flat // size_of(shape[1:]), *inner)


def index_of_item(rank_of: Array) -> Value:
    """A launch has up to three dimensions, and the first stands for all the outer axes."""
    if rank_of.ndim == 1:
        return (clrt.get_global_id(0),)
    if rank_of.ndim == 2:
        return clrt.get_global_id(0), clrt.get_global_id(1)
    outer = index_of_flat(clrt.get_global_id(0), rank_of.shape[:-2])
    return (*outer, clrt.get_global_id(1), clrt.get_global_id(2))


def store_elements(out: Array) -> None:
    index = index_of_item(out)
    out[index] = fused_element(index)


def store_tuples(outs: Value) -> None:
    index = index_of_item(outs[0])
    for out, result in zip(outs, fused_element(index)):  # noqa: B905
        out[index] = out.dtype.type(result)


def store_through_tiles(out: Array, side: int, items: int) -> None:
    """A GPU's work-group transposes a tile in local memory: the operands lie along the last axis but one."""
    height, width = out.shape[-2], out.shape[-1]
    tiles = (*out.shape[:-2], (height + side - 1) // side, (width + side - 1) // side)
    block = index_of_flat(clrt.get_group_id(0), tiles)
    top, left = block[-2] * side, block[-1] * side
    near, far = clrt.get_local_id(0) % side, clrt.get_local_id(0) // side
    # The spare column keeps the elements of a column in different banks.
    tile = pk.local_array((side, side + 1), out.dtype)
    for i in range(side * side // items):
        column = far + i * (items // side)
        if top + near < height and left + column < width:
            tile[column, near] = fused_element((*block[:-2], top + near, left + column))
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    for i in range(side * side // items):
        row = far + i * (items // side)
        if top + row < height and left + near < width:
            out[(*block[:-2], top + row, left + near)] = tile[near, row]


def fold_in_order(out: Array, fold: Value, start: Value, rows: Value, columns: Value, run: int) -> None:
    """`out[row, part]` is the left fold of a run of a row. The expression's shape is `rows + columns`."""
    row, part = index_of_item(out)
    outer, k = index_of_flat(row, rows), part * run
    stop = min(k + run, size_of(columns))
    # The first element meets the function in its own type, rather than the result's.
    first = fused_element((*outer, *index_of_flat(k, columns)))
    if start is not None:
        total = fold(start, first)
    elif k + 1 < stop:
        k += 1
        total = fold(first, fused_element((*outer, *index_of_flat(k, columns))))
    else:
        total = out.dtype.type(first)
    for column in range(k + 1, stop):
        total = fold(total, fused_element((*outer, *index_of_flat(column, columns))))
    out[row, part] = total


# Below, the index of an element is that of a result and then a place along the folded axis. That axis is cut
# into parts, which `out` has one more axis for: its first or its last.


def fold_serially(
    out: Array, fold: Value, start: Number, length: int, spacing: int, step: int, run: int
) -> None:
    """A work-item for each part, which has up to `run` places, `step` apart."""
    place = index_of_item(out)
    first = place[0] * spacing
    total = start
    for i in range(min(run, (length - first + step - 1) // max(step, 1))):
        total = fold(total, fused_element((*place[1:], first + i * step)))
    out[place] = total


def fold_columns(out: Array, fold: Value, start: Number, length: int, run: int, width: int) -> None:
    """A CPU's work-item folds neighbouring results side by side."""
    place = index_of_item(out)
    left = place[-1] * width
    count = min(width, out.shape[-1] - left)
    totals = pk.private_array(width, out.dtype)
    for lane in range(count):
        totals[lane] = start
    for k in range(place[0] * run, min(place[0] * run + run, length)):
        for lane in range(count):
            totals[lane] = fold(totals[lane], fused_element((*place[1:-1], left + lane, k)))
    for lane in range(count):
        out[(*place[:-1], left + lane)] = totals[lane]


def fold_in_lanes(out: Array, fold: Value, start: Number, length: int, run: int, lanes: int) -> None:
    """A CPU's work-item folds a contiguous part in SIMD lanes."""
    place = index_of_item(out)
    first = place[-1] * run
    count = min(run, length - first)
    totals = pk.private_array(lanes, out.dtype)
    for lane in range(lanes):
        totals[lane] = start
    for i in range(count // lanes):
        for lane in range(lanes):
            totals[lane] = fold(totals[lane], fused_element((*place[:-1], first + i * lanes + lane)))
    total = start
    for k in range(first + count // lanes * lanes, first + count):
        total = fold(total, fused_element((*place[:-1], k)))
    half = lanes // 2
    while half > 0:
        for lane in range(half):
            totals[lane] = fold(totals[lane], totals[lane + half])
        half //= 2
    out[place] = fold(totals[0], total)


def fold_in_groups(
    out: Array, fold: Value, start: Number, folded: Value, run: int, team: int, items: int
) -> None:
    """A `team` within a GPU's work-group folds a contiguous part, each with eight loads in flight.

    The `folded` axes, of which there may be several, count as one.
    """
    item = clrt.get_local_id(0)
    member = item % team
    result = clrt.get_group_id(0) * (items // team) + item // team
    place = index_of_flat(min(result, out.size - 1), out.shape)
    first = place[-1] * run
    count = min(run, size_of(folded) - first)
    iterations = count // (8 * team)
    total = start
    for i in range(iterations):
        k = first + i * 8 * team + member
        x = tuple(fused_element((*place[:-1], *index_of_flat(k + j * team, folded))) for j in range(8))
        low, high = fold(fold(x[0], x[1]), fold(x[2], x[3])), fold(fold(x[4], x[5]), fold(x[6], x[7]))
        total = fold(total, fold(low, high))
    for k in range(first + iterations * 8 * team + member, first + count, team):
        total = fold(total, fused_element((*place[:-1], *index_of_flat(k, folded))))
    totals = pk.local_array(items, out.dtype)
    half = team // 2
    while half > 0:
        if half <= member < 2 * half:
            totals[item] = total
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        if member < half:
            total = fold(total, totals[item + half])
        half //= 2
    if member == 0 and result < out.size:
        out[place] = total
