"""Sums and products of two sparse matrices. The results are canonical and, as in SciPy, store no zeros."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from pyker._algorithms.launching import wants_gpu_form
from pyker._algorithms.sparse.by_rows import product_by_rows, sum_by_rows, workspace_rows
from pyker._algorithms.sparse.structure import Csr, expanded, merged
from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._native import Device
from pyker.numpy._machinery import primitives
from ._sources import Parts, Shape
from ._sparsity import Pattern, compressed, row_starts, with_arrays

_FEWEST_IN_BATCH = 1 << 22  # Terms of a product that are sorted at once.


def _promoted(left: Parts, right: Parts) -> list[Parts]:
    dtype = np.promote_types(left[1].dtype, right[1].dtype)
    return [(pattern, data.astype(dtype, copy=False)) for pattern, data in (left, right)]


def _canonical(parts: Parts) -> Parts:
    pattern, data = parts
    if pattern.is_canonical:
        return parts
    return compressed(pattern.shape, data, pattern.entry_rows(), pattern.indices, pattern.is_wide)


def _wants_cpu_form(device: Device) -> bool:
    return device._runs_compiled_code and not wants_gpu_form(device)


def _without_zeros(matrix: Csr) -> Csr:
    data, indices, indptr = matrix
    (kept,) = data.nonzero()
    if len(kept) < len(data):
        data, indices = primitives.gather(data, [kept]), primitives.gather(indices, [kept])
        indptr = kept.searchsorted(indptr)
        data._evaluate()
    return Csr(data, indices, indptr)


def _result(shape: Shape, matrix: Csr, left: Parts, right: Parts) -> Parts:
    data, indices, indptr = matrix
    pattern = Pattern(shape, indices, indptr, data.device, left[0].is_wide or right[0].is_wide)
    pattern.is_canonical = True
    return pattern, data


def sum_of(left: Parts, right: Parts, is_difference: bool) -> Parts:
    def add(a: Csr, b: Csr) -> Parts:
        if _wants_cpu_form(a.data.device):
            matrix = sum_by_rows(a, b, is_difference)
        else:
            matrix = _without_zeros(Csr(*merged(a, b, is_difference), a.indptr.astype(np.int64) + b.indptr))
        return _result(left[0].shape, matrix, left, right)

    return with_arrays("a sum", add, *map(_canonical, _promoted(left, right)))


def _product_by_sorting(a: Csr, b: Csr, shape: Shape) -> Csr:
    """Forms all terms, sorts them and adds them, for as many rows at a time as the operands' size allows."""
    starts = row_starts(primitives.gather(b.indptr[1:] - b.indptr[:-1], [a.indices]))
    before_row = primitives.gather(starts, [a.indptr])
    total, batch = int(starts[-1]), max((len(a.data) + len(b.data)) // 2, _FEWEST_IN_BATCH)
    cuts, terms = [0, shape[0]], [0, total]
    if total > batch:
        firsts = before_row.searchsorted(np.arange(batch, total, batch))
        cuts[1:1], terms[1:1] = firsts.tolist(), primitives.gather(before_row, [firsts]).tolist()
    values: list[Any] = []
    columns: list[Any] = []
    lengths = zeros(shape[0], np.int64, device=starts.device)
    for (first, end), bounds in zip(itertools.pairwise(cuts), itertools.pairwise(terms), strict=True):
        if first < end:
            data, rows, indices = expanded(a, b, starts, range(*bounds))
            pattern, data = compressed((end - first, shape[1]), data, rows - first, indices, False)
            values.append(data)
            columns.append(pattern.indices)
            lengths[first:end] = pattern.indptr[1:] - pattern.indptr[:-1]
    return Csr(np.concatenate(values), np.concatenate(columns), row_starts(lengths))


def product_of(left: Parts, right: Parts) -> Parts:
    shape = left[0].shape[0], right[0].shape[1]

    def multiply(a: Csr, b: Csr) -> Parts:
        device = a.data.device
        if not (len(a.data) and len(b.data)):
            indptr: ndarray = zeros(shape[0] + 1, np.int32, device=device)
            matrix = Csr(zeros(0, a.data.dtype, device=device), a.indices[:0], indptr)
        elif _wants_cpu_form(device) and workspace_rows(a, b, shape[1]):
            matrix = product_by_rows(a, b, shape[1])
        else:
            matrix = _product_by_sorting(a, b, shape)
        return _result(shape, _without_zeros(matrix), left, right)

    return with_arrays("a product", multiply, *_promoted(left, right))
