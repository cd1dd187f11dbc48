"""Products of a CSR matrix with a vector or a dense matrix. The kernels trust the indices."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from ..launching import (
    GROUP,
    busy_groups,
    ceil_divide,
    exact_kernel,
    launch_groups,
    launch_items,
    wants_gpu_form,
)
from ..scan.compaction import flat_nonzero
from ..scatter import scatter
from .csr_gpu import TILE, Tiling, column_of, cut_into_tiles, multiply_tiles, unsigned, width_of

_CPU_RUN = 1 << 14  # Fewer products are not worth a thread.
_SHORT_ON_GPU = 8  # Items that take a row each read such rows well enough.
_WIDE_ON_GPU = 4  # From this many columns on, items that take one each share their loads.
_ITEMS_IN_FLIGHT = 50_000  # A GPU makes about so many products while one item makes one.
_MOST_ROWS_IN_TILE = 16 * TILE


class Rows:
    """Where a matrix's rows start, and what products have learnt from that. It never changes."""

    def __init__(self, indptr: ndarray, entries: int) -> None:
        self.indptr, self.entries, self.count = indptr, entries, len(indptr) - 1

    @cached_property
    def longest(self) -> int:
        return int((self.indptr[1:] - self.indptr[:-1]).max())

    @cached_property
    def tiling(self) -> Tiling:
        return cut_into_tiles(self.indptr, self.entries)

    @cached_property
    def filled(self) -> tuple[ndarray, Rows] | None:
        """The rows that have entries, and their numbers, if a run of empty ones would hold a tile up."""
        firsts = self.tiling.first_rows
        if self.count <= _MOST_ROWS_IN_TILE or int((firsts[1:] - firsts[:-1]).max()) <= _MOST_ROWS_IN_TILE:
            return None
        is_filled = self.indptr[1:] > self.indptr[:-1]
        is_filled._evaluate()
        numbers = flat_nonzero(is_filled)
        indptr = zeros(len(numbers) + 1, self.indptr.dtype, device=numbers.device)
        indptr[1:] = self.indptr[1:][numbers]
        return numbers, Rows(indptr, self.entries)


def _row_product(data: Any, indices: Any, start: Any, stop: Any, x: Any) -> Any:
    number = x.dtype.type
    total = number(0)
    for k in range(unsigned(start), unsigned(stop)):
        total += number(data[k]) * x[unsigned(indices[k])]
    return total


def _first_row(indptr: Any, part: int) -> int:
    """Where an item's share starts. A row counts as much as an entry, so that empty ones are shared too."""
    low, high = 0, len(indptr) - 1
    goal = ceil_divide(int(indptr[high]) + high, clrt.get_global_size(0)) * part
    while low < high:
        middle = (low + high) // 2
        if int(indptr[middle]) + middle < goal:
            low = middle + 1
        else:
            high = middle
    return low


@exact_kernel
def _multiply_runs(data: Any, indices: Any, indptr: Any, x: Any, out: Any) -> None:
    """An item takes a run of rows, and adds in the order of their entries."""
    part, number = clrt.get_global_id(0), out.dtype.type
    for row in range(_first_row(indptr, part), _first_row(indptr, part + 1)):
        if x.ndim == 1:
            out[row] = _row_product(data, indices, indptr[row], indptr[row + 1], x)
        else:
            for column in range(out.shape[1]):
                out[row, column] = 0
            for k in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
                value, source = number(data[k]), unsigned(indices[k])
                for column in range(out.shape[1]):
                    out[row, column] += value * x[source, column]


@exact_kernel
def _multiply_elements(data: Any, indices: Any, indptr: Any, x: Any, out: Any) -> None:
    row, column = divmod(clrt.get_global_id(0), width_of(out))
    if row < len(out):
        total = _row_product(data, indices, indptr[row], indptr[row + 1], column_of(x, column))
        column_of(out, column)[row] = total


def _multiply_on_gpu(data: ndarray, indices: ndarray, rows: Rows, x: ndarray, out: ndarray) -> None:
    device, width = out.device, width_of(out)
    is_even = rows.longest * _ITEMS_IN_FLIGHT <= rows.entries * width or rows.longest <= GROUP
    if rows.longest <= _SHORT_ON_GPU or (width >= _WIDE_ON_GPU and is_even):
        groups = ceil_divide(out.size, GROUP)
        launch_groups(_multiply_elements, device, groups, data, indices, rows.indptr, x, out)
    elif rows.filled is None:
        multiply_tiles(data, indices, rows.indptr, rows.tiling, rows.longest, x, out)
    else:
        numbers, filled = rows.filled
        sums = empty((filled.count, *out.shape[1:]), out.dtype, device=device)
        multiply_tiles(data, indices, filled.indptr, filled.tiling, rows.longest, x, sums)
        out._clear()
        for column in range(width):
            scatter(column_of(out, column), numbers, column_of(sums, column), True)


def _multiply_on_host(data: Any, indices: Any, indptr: Any, x: Any, out: Any) -> None:
    filled = np.flatnonzero(indptr[1:] > indptr[:-1])
    starts, out[...] = indptr[filled], 0
    with np.errstate(all="ignore"):
        for column in range(width_of(out)):
            products = data * column_of(x, column)[indices]
            column_of(out, column)[filled] += np.add.reduceat(products, starts, dtype=out.dtype)


@with_device_fallback
def sparse_product(data: ndarray, indices: ndarray, rows: Rows, x: ndarray) -> ndarray:
    """`x` has the result's dtype. On a GPU, the first product with these rows waits."""
    device, shape = data.device, (rows.count, *x.shape[1:])
    if data.size == 0 or x.size == 0:
        return zeros(shape, x.dtype, device=device)
    out = empty(shape, x.dtype, device=device)
    if not device._runs_compiled_code:
        _multiply_on_host(*(each._host_view() for each in (data, indices, rows.indptr, x, out)))
    elif wants_gpu_form(device):
        _multiply_on_gpu(data, indices, rows, x, out)
    else:
        items = min(ceil_divide(data.size * width_of(x) + out.size, _CPU_RUN), 4 * busy_groups(device))
        launch_items(_multiply_runs, device, items, data, indices, rows.indptr, x, out)
    return out
