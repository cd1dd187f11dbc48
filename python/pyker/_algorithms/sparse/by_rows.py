"""A CPU's sum and product of two CSR matrices. An item counts its rows' entries, then fills them."""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from ..launching import busy_groups, ceil_divide, exact_kernel, launch_items, own_jobs
from .csr_gpu import unsigned
from .structure import Csr, combined

_RUN = 1 << 12  # Fewer entries are not worth a thread.
_FREE_WORKSPACE = 1 << 20  # Elements.


def _entries_of(matrix: Csr, row: Any) -> tuple[Any, Any]:
    return unsigned(matrix.indptr[row]), unsigned(matrix.indptr[row + 1])


@exact_kernel
def _merge_rows(a: Csr, b: Csr, is_difference: bool, is_counting: bool, out: Csr) -> None:
    """Counting leaves each row's length where its end will be."""
    zero = out.data.dtype.type(0)
    first, end = own_jobs(len(out.indptr) - 1)
    for row in range(first, end):
        (i, a_end), (j, b_end) = _entries_of(a, row), _entries_of(b, row)
        place = 0 if is_counting else int(out.indptr[row])
        while i < a_end or j < b_end:
            left, right = zero, zero
            if j == b_end or (i < a_end and a.indices[i] <= b.indices[j]):
                column, left, i = int(a.indices[i]), a.data[i], i + 1
                if j < b_end and b.indices[j] == column:
                    right, j = b.data[j], j + 1
            else:
                column, right, j = int(b.indices[j]), b.data[j], j + 1
            value = combined(left, right, is_difference)
            if value != 0:
                if not is_counting:
                    out.data[place], out.indices[place] = value, column
                place += 1
        if is_counting:
            out.indptr[row + 1] = place


def sum_by_rows(a: Csr, b: Csr, is_difference: bool) -> Csr:
    """Of canonical matrices of one dtype. The result is canonical, and has no zeros."""
    device, index = a.data.device, np.promote_types(a.indices.dtype, b.indices.dtype)
    items = min(ceil_divide(len(a.data) + len(b.data) + len(a.indptr), _RUN), busy_groups(device))

    def merge(count: int, indptr: ndarray, is_counting: bool) -> Csr:
        out = Csr(empty(count, a.data.dtype, device=device), empty(count, index, device=device), indptr)
        launch_items(_merge_rows, device, items, a, b, is_difference, is_counting, out)
        return out

    indptr = merge(0, zeros(len(a.indptr), np.int64, device=device), True).indptr.cumsum()
    return merge(int(indptr[-1]), indptr, False)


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
    """By Gustavson's method, which adds up a row densely. The result is canonical, but has any zeros."""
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
