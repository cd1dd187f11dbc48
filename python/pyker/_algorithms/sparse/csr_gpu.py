"""A GPU's product of a CSR matrix with vectors: a group takes a tile of entries, whatever their rows.

A row belongs to the tile that it ends in. What earlier tiles hold of it are their carries, which a second
kernel adds in a fixed order.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyker import atomic, clrt
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import GROUP, ceil_divide, exact_kernel, launch_groups, tuned_kernel

# Odd lengths avoid bank conflicts in local memory.
_CHUNK = 7  # The neighbouring entries that one item adds.
_BLOCK = 17  # The chunks that are added beforehand for long rows.
TILE = GROUP * _CHUNK


@dataclass(frozen=True)
class Tiling:
    """What the kernels need to know of where the rows lie."""

    first_rows: ndarray  # For each tile, and for the end, how many rows belong to earlier tiles.
    row_starts: ndarray  # For each chunk, a bit for each entry that starts a row.


def unsigned(index: Any) -> Any:
    """In a kernel, an index that needs no test for being negative."""
    return np.uint32(index) if isinstance(index, np.int32) else np.uint64(index)


def width_of(dense: Any) -> int:
    """A vector counts as one column. Its kernels are built apart, with no strides or divisions."""
    return 1 if dense.ndim == 1 else int(dense.shape[1])


def column_of(dense: Any, column: int) -> Any:
    return dense if dense.ndim == 1 else dense[:, column]


@tuned_kernel
def _mark_rows(indptr: Any, first_rows: Any, row_starts: Any) -> None:
    row = clrt.get_global_id(0)
    start, stop = int(indptr[row]), int(indptr[row + 1])
    if start < stop:
        atomic.or_(row_starts, start // _CHUNK, 1 << start % _CHUNK)
    for tile in range(max(ceil_divide(start, TILE), 1), ceil_divide(stop, TILE)):
        first_rows[tile] = row
    if row == 0:
        first_rows[0], first_rows[-1] = 0, len(indptr) - 1


def cut_into_tiles(indptr: ndarray, entries: int) -> Tiling:
    device, tiles = indptr.device, ceil_divide(entries, TILE)
    first_rows = empty(tiles + 1, indptr.dtype, device=device)
    row_starts = zeros(tiles * GROUP, np.uint32, device=device)
    _mark_rows(indptr, first_rows, row_starts, global_work_size=len(indptr) - 1, device=device)
    return Tiling(first_rows, row_starts.astype(np.uint8))


def _stage_products(data: Any, indices: Any, x: Any, base: int, products: Any) -> None:
    """All the loads of a step are started before any is used."""
    lid, number = clrt.get_local_id(0), products.dtype.type
    columns, values = private_array(_CHUNK, indices.dtype), private_array(_CHUNK, data.dtype)
    if base + TILE <= len(data):
        for j in range(_CHUNK):
            columns[j], values[j] = indices[base + j * GROUP + lid], data[base + j * GROUP + lid]
    else:
        # Places past the end repeat the last entry, and no row reaches them.
        for j in range(_CHUNK):
            k = min(base + j * GROUP + lid, len(data) - 1)
            columns[j], values[j] = indices[k], data[k]
    factors = private_array(_CHUNK, x.dtype)
    for j in range(_CHUNK):
        factors[j] = x[unsigned(columns[j])]
    for j in range(_CHUNK):
        products[j * GROUP + lid] = number(values[j]) * factors[j]


def _scan_chunk(row_starts: Any, sums: Any) -> None:
    """Each product becomes the sum of its row so far, within this item's chunk."""
    mine = clrt.get_local_id(0) * _CHUNK
    total = sums[mine]
    for j in range(1, _CHUNK):
        total = sums[mine + j] if row_starts >> j & 1 else total + sums[mine + j]
        sums[mine + j] = total


def _span(indptr: Any, row: Any, base: int) -> tuple[Any, Any]:
    """The part of the tile that one of its rows covers. The row after the matrix's last covers none."""
    last, first = (type(row)(len(indptr) - 1), type(row)(base))
    start, stop = unsigned(indptr[min(row, last)]), unsigned(indptr[min(row + 1, last)])
    return np.uint32(max(start, first) - first), np.uint32(min(stop - first, type(row)(TILE)))


def _row_sum(sums: Any, blocks: Any, start: Any, stop: Any) -> Any:
    total = sums.dtype.type(0)
    if start < stop:
        chunk, last = start // _CHUNK, (stop - 1) // _CHUNK
        if last - chunk >= 2 * _BLOCK:
            block = (chunk + (_BLOCK - 1)) // _BLOCK
            while chunk < block * _BLOCK:
                total += sums[chunk * _CHUNK + (_CHUNK - 1)]
                chunk += 1
            while chunk + _BLOCK <= last:
                total += blocks[block]
                block, chunk = block + 1, chunk + _BLOCK
        while chunk < last:
            total += sums[chunk * _CHUNK + (_CHUNK - 1)]
            chunk += 1
        total += sums[stop - 1]
    return total


@exact_kernel
def _multiply_tiles(
    data: Any,
    indices: Any,
    indptr: Any,
    first_rows: Any,
    row_starts: Any,
    has_long_rows: bool,
    x: Any,
    carries: Any,
    out: Any,
) -> None:
    sums, blocks = local_array(TILE, out.dtype), local_array(GROUP // _BLOCK, out.dtype)
    lid = clrt.get_local_id(0)
    tile, column = divmod(clrt.get_group_id(0), width_of(out))
    base = tile * TILE
    # These are in flight while the products are made.
    row, open_row = unsigned(first_rows[tile]) + np.uint32(lid), unsigned(first_rows[tile + 1])
    my_starts = np.uint32(row_starts[tile * GROUP + lid])
    _stage_products(data, indices, column_of(x, column), base, sums)
    start, stop = _span(indptr, min(row, open_row), base)
    local_barrier()
    _scan_chunk(my_starts, sums)
    local_barrier()
    if has_long_rows:
        if lid < len(blocks):
            total = out.dtype.type(0)
            for k in range(_BLOCK):
                total += sums[(lid * _BLOCK + k) * _CHUNK + (_CHUNK - 1)]
            blocks[lid] = total
        local_barrier()
    while row <= open_row:
        following = _span(indptr, min(row + GROUP, open_row), base)
        total = _row_sum(sums, blocks, start, stop)
        if row < open_row:
            column_of(out, column)[row] = total
        else:
            carries[column, tile] = total
        row, (start, stop) = row + GROUP, following


@exact_kernel
def _add_carries(indptr: Any, first_rows: Any, carries: Any, out: Any) -> None:
    """An item takes a tile. The group shares out the carries of the one row that began before its tiles."""
    own, earlier = local_array(GROUP, out.dtype), local_array(GROUP, out.dtype)
    lid, tiles = clrt.get_local_id(0), carries.shape[1]
    group, column = divmod(clrt.get_group_id(0), width_of(out))
    first = group * GROUP
    tile = min(first + lid, tiles - 1)
    row, open_row = first_rows[tile], first_rows[tile + 1]
    origin = int(indptr[unsigned(row)]) // TILE
    own[lid] = carries[column, tile]
    total = out.dtype.type(0)
    entering = first_rows[first]
    if entering < first_rows[min(first + GROUP, tiles)]:
        for k in range(int(indptr[unsigned(entering)]) // TILE + lid, first, GROUP):
            total += carries[column, k]
    earlier[lid] = total
    local_barrier()
    if first + lid < tiles and row < open_row and origin < tile:
        total = out.dtype.type(0)
        for k in range(min(first - origin, GROUP)):
            total += earlier[k]
        for k in range(max(origin - first, 0), lid):
            total += own[k]
        column_of(out, column)[unsigned(row)] += total


def multiply_tiles(
    data: ndarray, indices: ndarray, indptr: ndarray, tiling: Tiling, longest: int, x: ndarray, out: ndarray
) -> None:
    device, tiles, width = out.device, len(tiling.first_rows) - 1, width_of(out)
    carries = empty((width, tiles), out.dtype, device=device)
    has_long_rows = longest > (2 * _BLOCK - 1) * _CHUNK
    matrix = data, indices, indptr, tiling.first_rows, tiling.row_starts, has_long_rows
    launch_groups(_multiply_tiles, device, tiles * width, *matrix, x, carries, out)
    if tiles > 1:
        groups = ceil_divide(tiles, GROUP) * width
        launch_groups(_add_carries, device, groups, indptr, tiling.first_rows, carries, out)
