"""A CPU's product of two CSR matrices, by Gustavson's method: an item adds up each of its rows densely."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from ..launching import busy_groups, ceil_divide, exact_kernel, launch_items, own_jobs
from .csr_gpu import unsigned
from .structure import Csr

_RUN = 1 << 12  # Fewer entries are not worth a thread.
_FREE_WORKSPACE = 1 << 20  # Elements.


def _entries_of(matrix: Csr, row: Any) -> tuple[Any, Any]:
    return unsigned(matrix.indptr[row]), unsigned(matrix.indptr[row + 1])


@exact_kernel
def _count_columns(a: Csr, b: Csr, workspace: Any, counts: Any) -> None:
    marks = workspace[clrt.get_global_id(0)]
    first, end = own_jobs(len(counts))
    for row in range(first, end):
        count = 0
        for entry in range(*_entries_of(a, row)):
            for k in range(*_entries_of(b, unsigned(a.indices[entry]))):
                column = unsigned(b.indices[k])
                count += 1 if marks[column] != row + 1 else 0
                marks[column] = row + 1
        counts[row] = count


def _sort_run(line: Any, start: int, stop: int) -> None:
    """Shell's sort, in place."""
    gap = 1
    while gap < (stop - start) // 9:
        gap = 3 * gap + 1
    while gap > 0:
        for k in range(start + gap, stop):
            value, place = line[k], k
            while place - gap >= start and line[place - gap] > value:
                line[place] = line[place - gap]
                place -= gap
            line[place] = value
        gap //= 3


@exact_kernel
def _add_products(a: Csr, b: Csr, workspace: Any, all_sums: Any, out: Csr) -> None:
    marks, sums = workspace[clrt.get_global_id(0)], all_sums[clrt.get_global_id(0)]
    first, end = own_jobs(len(out.indptr) - 1)
    for row in range(first, end):
        start = stop = int(out.indptr[row])
        for entry in range(*_entries_of(a, row)):
            value = a.data[entry]
            for k in range(*_entries_of(b, unsigned(a.indices[entry]))):
                column = unsigned(b.indices[k])
                # Counting left positive marks.
                if marks[column] != -row - 1:
                    marks[column], sums[column], out.indices[stop] = -row - 1, 0, b.indices[k]
                    stop += 1
                sums[column] += value * b.data[k]
        _sort_run(out.indices, start, stop)
        for place in range(start, stop):
            out.data[place] = sums[unsigned(out.indices[place])]


def workspace_rows(a: Csr, b: Csr, width: int) -> int:
    """How many items may each have a dense row, in about the operands' memory. It may be none."""
    room = max(len(a.data) + len(b.data), _FREE_WORKSPACE) // max(width, 1)
    return min(room, busy_groups(a.data.device), ceil_divide(len(a.data), _RUN))


def product_by_rows(a: Csr, b: Csr, width: int) -> Csr:
    """Canonical, but with any zeros. The operands have one dtype. It waits for the number of entries."""
    device, items = a.data.device, workspace_rows(a, b, width)
    marks = zeros((items, width), a.indptr.dtype, device=device)
    counts = zeros(len(a.indptr), np.int64, device=device)
    launch_items(_count_columns, device, items, a, b, marks, counts[1:])
    indptr: ndarray = counts.cumsum()
    count = int(indptr[-1])
    out = Csr(empty(count, a.data.dtype, device=device), empty(count, b.indices.dtype, device=device), indptr)
    launch_items(
        _add_products, device, items, a, b, marks, empty(marks.shape, a.data.dtype, device=device), out
    )
    return out
