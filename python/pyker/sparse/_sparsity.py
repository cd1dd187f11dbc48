"""Where a sparse matrix's entries lie. The indices are in range, and nobody else can write to them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pyker import _native
from pyker._algorithms.sparse.csr import Rows, sparse_product
from pyker._algorithms.sparse.structure import Csr
from pyker._array.allocation import zeros
from pyker._array.device_fallback import moved_to
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._creation import asarray
from pyker._native import Device
from pyker.numpy._machinery import primitives


def _own_indices(indices: Any, dtype: Any, device: Device) -> ndarray:
    own = asarray(indices, dtype, device=device, copy=True)
    own._evaluate()
    own._is_read_only = True
    return own


def _counting(count: int, beside: ndarray) -> ndarray:
    return primitives.positions((count,), (1,), device=beside._devices)


class Pattern:
    """A sparsity pattern. It never changes, so matrices share it, and whatever has been derived from it."""

    def __init__(
        self, shape: tuple[int, int], indices: Any, indptr: Any, device: Device, is_wide: bool
    ) -> None:
        """Copies the indices, which must be valid. With `is_wide`, users see them as int64 in any case."""
        dtype = np.int32 if max(*shape, len(indices)) <= np.iinfo(np.int32).max else np.int64
        self.shape, self.is_wide = shape, is_wide
        self.indices = _own_indices(indices, dtype, device)
        self.indptr = _own_indices(indptr, dtype, device)
        self._rows = Rows(self.indptr, len(indices))

    def shown(self, own: ndarray) -> ndarray:
        """`indices` or `indptr`, with the type that SciPy gives them."""
        view: ndarray = own.astype(np.int64) if self.is_wide and own.dtype != np.int64 else own[:]
        view._is_read_only = True
        return view

    def entry_rows(self) -> ndarray:
        """The row of each entry."""
        rows: ndarray = self.indptr[1:].searchsorted(_counting(len(self.indices), self.indptr), "right")
        return rows

    @cached_property
    def transposed(self) -> tuple[Pattern, ndarray]:
        """The transpose's pattern, and for each of its entries the place here."""
        order = self.indices.argsort(stable=True)
        height, width = self.shape
        indptr = primitives.gather(self.indices, [order]).searchsorted(_counting(width + 1, order))
        rows = primitives.gather(self.entry_rows(), [order])
        return Pattern((width, height), rows, indptr, order.device, self.is_wide), order

    @cached_property
    def is_canonical(self) -> bool:
        """Whether the columns rise within each row."""
        if len(self.indices) < 2:
            return True
        rows = self.entry_rows()
        return bool(((self.indices[1:] > self.indices[:-1]) | (rows[1:] > rows[:-1])).all())

    def multiply(self, data: ndarray, x: ndarray) -> ndarray:
        """The product of these entries with a vector or a matrix that has the result's dtype."""

        def move(device: Device) -> list[ndarray]:
            return moved_to(device, (data, x, self.indices, self.indptr))

        # Another matrix may have taken the pattern elsewhere, so it has no say.
        values, dense, indices, _ = _native.on_first_able(_native.devices_for((data, x)), "a product", move)
        return sparse_product(values, indices, self._rows, dense)


def with_arrays(
    what: str, make: Callable[..., tuple[Pattern, ndarray]], *operands: tuple[Pattern, ndarray]
) -> tuple[Pattern, ndarray]:
    """Calls `make` with each matrix as a `Csr`, on the first device that can do the work."""

    def attempt(device: Device) -> tuple[Pattern, ndarray]:
        with use(device):
            return make(*(Csr(*moved_to(device, (data, own.indices, own.indptr))) for own, data in operands))

    return _native.on_first_able(_native.devices_for(tuple(data for _, data in operands)), what, attempt)


def row_starts(lengths: ndarray) -> ndarray:
    """The int64 `indptr` of rows with these lengths."""
    starts = zeros(len(lengths) + 1, np.int64, device=lengths._devices)
    starts[1:] = lengths.cumsum(dtype=np.int64)
    return starts


def summed_at(places: ndarray, values: ndarray, length: int) -> ndarray:
    """The sum of the values at each place in `range(length)`, added in their order."""
    sums = zeros(length, values.dtype, device=values._devices)
    np.add.at(sums, places, values)
    return sums


def _order_of(shape: tuple[int, int], rows: ndarray, columns: ndarray) -> ndarray:
    if shape[0] * shape[1] <= np.iinfo(np.int64).max:
        order = (rows * shape[1] + columns).argsort(stable=True)
    else:
        by_column = columns.argsort(stable=True)
        order = primitives.gather(by_column, [primitives.gather(rows, [by_column]).argsort(stable=True)])
    assert isinstance(order, ndarray)
    return order


def compressed(
    shape: tuple[int, int], data: ndarray, rows: ndarray, columns: ndarray, is_wide: bool
) -> tuple[Pattern, ndarray]:
    """Entries in any order, sorted, and with duplicates summed. `rows` is int64, and all are in range."""
    order = _order_of(shape, rows, columns)
    data, rows, columns = (primitives.gather(each, [order]) for each in (data, rows, columns))
    if len(data) > 1:
        is_first = zeros(len(data), bool, device=order._devices)
        is_first[0], is_first[1:] = True, (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])
        (firsts,) = is_first.nonzero()
        if len(firsts) < len(data):
            data = summed_at(is_first.cumsum() - 1, data, len(firsts))
            rows, columns = primitives.gather(rows, [firsts]), primitives.gather(columns, [firsts])
    data._evaluate()
    indptr = rows.searchsorted(_counting(shape[0] + 1, order))
    return Pattern(shape, columns, indptr, data.device, is_wide), data
