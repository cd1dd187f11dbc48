"""Float64 and complex128 products on NVIDIA's matrix units. Each warp takes a quarter of its group's tile.

One instruction of a warp adds the product of 16 by 4 and 4 by 8 numbers to 16 by 8 sums. The operands reach
local memory by asynchronous copies, since the driver moves an ordinary load down to where it is used.
"""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from pyker._vectors import double4
from ..collectives import local_barrier
from ..launching import ceil_divide, split_range
from . import ptx
from .factorisation import launch_rows
from .matmul_parts import Mode, lie_along_depth, locate, most_parts, product_kernel, store_sums, summed_into

_WARP = 32
_GROUP = 4 * _WARP
_BLOCK = 8  # The side of a block of sums, of which each item of a warp holds two neighbours.
_DEPTH = 4  # The steps along the shared axis that one instruction takes.
_HEIGHT = 64
_STEP_BYTES = 64  # Of a row, in each stage.
_STAGES = 3
_PADDING = 2
_WIDTHS = (128, 96, 64)
_RESIDENT_GROUPS = 2  # On each compute unit, for want of registers.


def _stages(like: Any, side: int, is_deep: bool) -> Any:
    """Tiles that lie as the operand does. The padding keeps a warp's loads in different banks."""
    steps = _STEP_BYTES // like.itemsize
    return local_array((_STAGES, side, steps) if is_deep else (_STAGES, steps, side + _PADDING), like.dtype)


def _tile(stages: Any, number: int, is_deep: bool) -> Any:
    """By step and row."""
    return stages[number % _STAGES].T if is_deep else stages[number % _STAGES]


def _copy_element(
    row: Any, skip: int, step: int, is_there: bool, stages: Any, stage: int, place: Any
) -> None:
    """What changes from tile to tile is added last, so that the rest of each address is computed once."""
    copy = ptx.copy_real if row.dtype == np.float64 else ptx.copy_complex
    source, target = row[step, None], stages[(0, *place, None)]
    copy(source, skip, row.itemsize if is_there else 0, target, stage * stages[0].size * row.itemsize)


def _copy(rows: Any, first: int, skip: int, count: int, is_deep: bool, stages: Any, stage: int) -> None:
    """Starts to fill a stage from `skip` bytes into the rows. Past a `count` of steps, it has zeros."""
    across = stages.shape[2] if is_deep else stages.shape[2] - _PADDING
    # So many neighbouring items copy neighbouring elements.
    reach = across if _GROUP % across == 0 else _WARP
    outer, inner = divmod(clrt.get_local_id(0), reach)
    for load in range(stages.shape[1] * across // _GROUP):
        lines, runs = divmod(load, across // reach)
        place = lines * (_GROUP // reach) + outer, runs * reach + inner
        row, step = place if is_deep else place[::-1]
        # Rows past the edge repeat the last, and their sums are dropped.
        source = rows[min(first + row, len(rows) - 1)]
        _copy_element(source, skip, step, step < count, stages, stage, place)


def _add_block(unit_rows: int, upper: Any, lower: Any, factor: Any, sums: Any) -> None:
    multiply = ptx.multiply_16_rows if unit_rows == 16 else ptx.multiply_8_rows_twice
    real = double4(sums[0, 0].real, sums[0, 1].real, sums[1, 0].real, sums[1, 1].real)
    real = multiply(upper.real, lower.real, factor.real, real)
    if sums.dtype == np.float64:
        for k in range(4):
            sums[k // 2, k % 2] = real[k]
        return
    imaginary = double4(sums[0, 0].imag, sums[0, 1].imag, sums[1, 0].imag, sums[1, 1].imag)
    imaginary = multiply(upper.real, lower.real, factor.imag, imaginary)
    real = multiply(upper.imag, lower.imag, -factor.imag, real)
    imaginary = multiply(upper.imag, lower.imag, factor.real, imaginary)
    for k in range(4):
        sums[k // 2, k % 2] = complex(real[k], imaginary[k])


def _operands(tile: Any, first: int, blocks: int) -> Any:
    """What an item gives the instructions. Its steps are neighbours, so that one load can bring them."""
    y, x = divmod(clrt.get_local_id(0) % _WARP, _DEPTH)
    parts = len(tile) // _DEPTH
    held = private_array((blocks, parts), tile.dtype)
    for block in range(blocks):
        for part in range(parts):
            held[block, part] = tile[x * parts + part, first + block * _BLOCK + y]
    return held


def _add_products(unit_rows: int, a_tile: Any, top: int, b_tile: Any, left: int, sums: Any) -> None:
    rows, columns = _operands(a_tile, top, len(sums)), _operands(b_tile, left, sums.shape[1] // 2)
    for part in range(rows.shape[1]):
        for i in range(len(rows) // 2):
            for j in range(len(columns)):
                block = sums[2 * i : 2 * i + 2, 2 * j : 2 * j + 2]
                _add_block(unit_rows, rows[2 * i, part], rows[2 * i + 1, part], columns[j, part], block)


@product_kernel
def _multiply_tiles(
    a: Any,
    b: Any,
    strides: Any,
    depth: int,
    are_deep: const,
    width: const,
    unit_rows: const,
    mode: Mode,
    out: Any,
) -> None:
    batch, part, top, left = locate(clrt.get_group_id(0), out, _HEIGHT, width)
    if mode == "subtract below" and left >= top + _HEIGHT:
        return
    (a_is_deep, b_is_deep), steps = are_deep, _STEP_BYTES // a.itemsize
    warp, lane = divmod(clrt.get_local_id(0), _WARP)
    own_top, own_left = warp // 2 * (_HEIGHT // 2), warp % 2 * (width // 2)
    first, stop = part * depth, min((part + 1) * depth, a.shape[2])
    a_stages, b_stages = _stages(a, _HEIGHT, a_is_deep), _stages(b, width, b_is_deep)
    sums = np.zeros((_HEIGHT // 2 // _BLOCK, width // 2 // _DEPTH), a.dtype)

    def copy_tiles(number: int) -> None:
        """Past the end it reads nothing. With no branch, its arithmetic can hide among the products."""
        start, stage = first + number * steps, number % _STAGES
        _copy(a[batch], top, start * strides[0], stop - start, a_is_deep, a_stages, stage)
        _copy(b[batch].T, left, start * strides[1], stop - start, b_is_deep, b_stages, stage)
        ptx.end_batch_of_copies()

    copy_tiles(0)
    copy_tiles(1)
    for number in range(ceil_divide(stop - first, steps)):
        ptx.await_all_batches_but_one()
        local_barrier()
        copy_tiles(number + 2)
        a_tile, b_tile = _tile(a_stages, number, a_is_deep), _tile(b_stages, number, b_is_deep)
        _add_products(unit_rows, a_tile, own_top, b_tile, own_left, sums)
    ptx.await_all_batches()
    y, x = top + own_top + lane // _DEPTH, left + own_left + 2 * (lane % _DEPTH)
    store_sums(sums, lambda i, j: (y + i * _BLOCK, x + j // 2 * _BLOCK + j % 2), 0, 0, mode, out[batch, part])


def suits(a: ndarray) -> bool:
    return a.device._matrix_unit_rows > 0 and a.dtype.char in "dD"


def multiply_tiles(a: ndarray, b: ndarray, mode: Mode, out: ndarray) -> None:
    device, (batch, m, n) = a.device, out.shape
    strips, wave = batch * ceil_divide(m, _HEIGHT), _RESIDENT_GROUPS * device.compute_units
    width = _WIDTHS[-1]
    if a.dtype == np.float64 and a.shape[2] > 2 * _HEIGHT:
        # Wide tiles load less for each product, but may leave more of the device idle in the last wave.
        width = min(_WIDTHS, key=lambda w: ceil_divide(strips * ceil_divide(n, w), wave) * (w + _HEIGHT // 4))
    tiles = strips * ceil_divide(n, width)
    parts, depth = split_range(a.shape[2], min(most_parts(a, mode), wave // tiles), _STEP_BYTES // a.itemsize)
    are_deep = lie_along_depth(a, b)
    with summed_into(out, parts) as sums:
        arguments = (
            a,
            b,
            (a.strides[2], b.strides[1]),
            depth,
            are_deep,
            width,
            device._matrix_unit_rows,
            mode,
            sums,
        )
        launch_rows(_multiply_tiles, device, tiles * parts, _GROUP, *arguments)
