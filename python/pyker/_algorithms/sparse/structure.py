"""Kernels that make one CSR matrix's entries from others'. They trust the indices.

The work is shared out by entries of the result, so rows may have any lengths.
"""

from typing import Any, NamedTuple

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from ..launching import GROUP, ceil_divide, exact_kernel, launch_groups, launch_items, wants_gpu_form

_CPU_RUN = 1 << 13


class Csr(NamedTuple):
    """A matrix's arrays, evaluated and on one device."""

    data: Any
    indices: Any
    indptr: Any


def _first_above(line: Any, low: int, high: int, value: int) -> int:
    """The first place from `low` up to `high` that has more than `value`, or else `high`."""
    while low < high:
        middle = (low + high) >> 1
        if int(line[middle]) <= value:
            low = middle + 1
        else:
            high = middle
    return low


@exact_kernel
def _visit_entries(visit: Any, starts: Any, first: int, end: int, run: int, arguments: Any) -> None:
    start = first + clrt.get_global_id(0) * run
    segment = _first_above(starts, 0, len(starts), start) - 1
    for k in range(start, min(start + run, end)):
        while starts[segment + 1] <= k:
            segment += 1
        visit(segment, k, *arguments)


def _for_entries(visit: Any, starts: ndarray, entries: range, *arguments: Any) -> None:
    """Calls `visit(segment, k, *arguments)` for each `k`, where `starts` says where the segments begin."""
    device, common = starts.device, (visit, starts, entries.start, entries.stop)
    if not entries:
        return
    if not device._runs_compiled_code:
        with np.errstate(all="ignore"):
            launch_items(_visit_entries, device, 1, *common, len(entries), arguments)
    elif wants_gpu_form(device):
        launch_groups(_visit_entries, device, ceil_divide(len(entries), GROUP), *common, 1, arguments)
    else:
        launch_items(
            _visit_entries, device, ceil_divide(len(entries), _CPU_RUN), *common, _CPU_RUN, arguments
        )


def combined(left: Any, right: Any, is_difference: bool) -> Any:
    if isinstance(left, np.bool_):
        return left != right if is_difference else left | right
    return left - right if is_difference else left + right


def _place_left(row: int, k: int, a: Csr, b: Csr, is_difference: bool, data: Any, indices: Any) -> None:
    column, end = a.indices[k], int(b.indptr[row + 1])
    other = _first_above(b.indices, int(b.indptr[row]), end, int(column) - 1)
    value = b.data[other] if other < end and b.indices[other] == column else data.dtype.type(0)
    data[k + other], indices[k + other] = combined(a.data[k], value, is_difference), column


def _place_right(row: int, k: int, a: Csr, b: Csr, is_difference: bool, data: Any, indices: Any) -> None:
    column, start, zero = b.indices[k], int(a.indptr[row]), data.dtype.type(0)
    other = _first_above(a.indices, start, int(a.indptr[row + 1]), int(column))
    is_shared = other > start and a.indices[other - 1] == column
    data[k + other] = zero if is_shared else combined(zero, b.data[k], is_difference)
    indices[k + other] = column


def merged(a: Csr, b: Csr, is_difference: bool) -> tuple[ndarray, ndarray]:
    """The values and columns of the sum or difference of two canonical matrices of one dtype.

    Each entry of either has a place, in order. Where both have one, the second place holds a zero.
    """
    count, device = len(a.data) + len(b.data), a.data.device
    data = empty(count, a.data.dtype, device=device)
    indices = empty(count, np.promote_types(a.indices.dtype, b.indices.dtype), device=device)
    _for_entries(_place_left, a.indptr, range(len(a.data)), a, b, is_difference, data, indices)
    _for_entries(_place_right, b.indptr, range(len(b.data)), a, b, is_difference, data, indices)
    return data, indices


def _copy_entry(row: int, k: int, source: Csr, rows: Any, target: Csr) -> None:
    place = int(source.indptr[rows[row]]) + k - int(target.indptr[row])
    target.data[k], target.indices[k] = source.data[place], source.indices[place]


def gathered_rows(source: Csr, rows: ndarray, indptr: ndarray) -> tuple[ndarray, ndarray]:
    """The values and columns of these rows, given where each will start. It waits for their number."""
    count = int(indptr[-1])
    data, indices = (empty(count, each.dtype, device=indptr.device) for each in source[:2])
    _for_entries(_copy_entry, indptr, range(count), source, rows, Csr(data, indices, indptr))
    return data, indices


def _form_product(entry: int, k: int, a: Csr, b: Csr, starts: Any, first: int, out: Any) -> None:
    data, rows, columns = out
    place = int(b.indptr[a.indices[entry]]) + k - int(starts[entry])
    data[k - first], columns[k - first] = a.data[entry] * b.data[place], b.indices[place]
    rows[k - first] = _first_above(a.indptr, 0, len(a.indptr), entry) - 1


def expanded(a: Csr, b: Csr, starts: ndarray, products: range) -> tuple[ndarray, ...]:
    """The values, rows and columns of some terms of `a @ b`. `starts` counts those before each entry of a."""
    out = tuple(empty(len(products), each, device=starts.device) for each in (a.data.dtype, int, int))
    _for_entries(_form_product, starts, products, a, b, starts, products.start, out)
    return out
