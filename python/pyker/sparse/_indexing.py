"""Choosing a sparse matrix's rows. As in SciPy they are copied, with their zeros, duplicates and order."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pyker._algorithms.sparse.structure import Csr, gathered_rows
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker.numpy._machinery import primitives
from ._sources import Parts
from ._sparsity import Pattern, row_starts, with_arrays


def _unsupported(what: str) -> TypeError:
    return TypeError(f"a pyker csr_array does not support {what}: use get(), which gives SciPy's matrix")


def _rows_part(key: Any, width: int) -> Any:
    parts = list(key) if isinstance(key, tuple) else [key]
    if any(each is None for each in parts):
        raise _unsupported("new axes")
    dots = [k for k, each in enumerate(parts) if each is Ellipsis]
    if len(dots) > 1 or len(parts) - len(dots) > 2:
        raise IndexError("too many indices for a sparse matrix, which has 2 dimensions")
    at = dots[0] if dots else len(parts)
    parts[at : at + 1] = [slice(None)] * (2 - len(parts) + len(dots))
    if not isinstance(parts[1], slice) or range(width)[parts[1]] != range(width):
        raise _unsupported("indexing of columns or elements")
    return parts[0]


def chosen_rows(key: Any, shape: tuple[int, int], beside: ndarray) -> int | range | ndarray:
    """The rows that an index names, all in range and from 0 up."""
    key, height = _rows_part(key, shape[1]), shape[0]
    if isinstance(key, slice):
        return range(height)[key]
    rows = primitives.as_either_array(key, beside)
    if rows.dtype == bool and rows.ndim == 1:
        if len(rows) != height:
            raise IndexError(f"a mask of length {len(rows)} does not match {height} rows")
        rows = rows.nonzero()[0]
    if rows.size == 0 and rows.ndim == 1:
        return range(0)
    if rows.dtype == bool and rows.shape == shape:
        raise _unsupported("indexing of columns or elements")
    if rows.dtype.kind not in "iu" or rows.ndim > 1:
        raise IndexError("rows are chosen by an integer, a slice, or a 1-D array of integers or bools")
    for row in int(rows.min()), int(rows.max()):
        if not -height <= row < height:
            raise IndexError(f"row {row} is out of range for a matrix of {height} rows")
    if rows.ndim == 0:
        return operator.index(rows) % height
    return primitives.as_array(rows.astype(np.int64) % height, beside)


def rows_of(parts: Parts, rows: range | ndarray) -> Parts:
    pattern, values = parts
    shape = len(rows), pattern.shape[1]
    if isinstance(rows, range) and (rows.step == 1 or len(rows) < 2):
        first = rows[0] if rows else 0
        indptr = pattern.indptr[first : first + len(rows) + 1]
        start, stop = int(indptr[0]), int(indptr[-1])
        data = values[start:stop].copy()
        data._evaluate()
        return Pattern(shape, pattern.indices[start:stop], indptr - start, data.device, pattern.is_wide), data
    if isinstance(rows, range):
        rows = primitives.positions((len(rows),), (rows.step,), rows.start, device=values._devices)

    def gather(source: Csr) -> Parts:
        numbers = asarray(rows, device=source.data.device)
        indptr = row_starts(primitives.gather(source.indptr[1:] - source.indptr[:-1], [numbers]))
        data, indices = gathered_rows(source, numbers, indptr)
        return Pattern(shape, indices, indptr, data.device, pattern.is_wide), data

    return with_arrays("rows of a matrix", gather, parts)
