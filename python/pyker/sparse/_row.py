"""The 1-D sparse array that `A[i]` gives."""

from __future__ import annotations

import operator
from typing import Any, NoReturn

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._native import Device
from pyker.numpy._machinery.primitives import as_either_array


class SparseRow:
    """A copy of one row of a sparse matrix. SciPy's is a 1-D coo_array."""

    __slots__ = ("_matrix",)
    # So that dense arrays leave their operators to ours.
    __array_ufunc__ = None
    format = "coo"
    ndim = 1

    def __init__(self, matrix: Any) -> None:
        """Takes a csr_array of one row."""
        self._matrix = matrix

    @property
    def shape(self) -> tuple[int]:
        """The length."""
        return (self._matrix.shape[1],)

    @property
    def data(self) -> ndarray:
        """The values of the entries."""
        values: ndarray = self._matrix.data
        return values

    @property
    def col(self) -> ndarray:
        """The place of each entry; read-only."""
        places: ndarray = self._matrix.indices
        return places

    @property
    def coords(self) -> tuple[ndarray]:
        """`(col,)`."""
        return (self.col,)

    @property
    def nnz(self) -> int:
        """The number of stored entries, with any zeros and duplicates."""
        return self.data.size

    size = nnz

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the values."""
        return self.data.dtype

    @property
    def device(self) -> Device:
        """The device that holds the values."""
        return self.data.device

    def toarray(self) -> ndarray:
        """The dense vector, on the device."""
        dense: ndarray = self._matrix.toarray()[0]
        return dense

    todense = toarray

    def sum(self) -> Any:
        """The sum of the entries."""
        return self._matrix.sum()

    def get(self) -> Any:
        """A copy as SciPy's 1-D coo_array."""
        return self._matrix.get().tocoo().reshape(self.shape)

    to_scipy = get

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, SparseRow):
            return (self._matrix @ other._matrix.T).toarray()[0, 0]
        return (self._matrix @ other)[0]

    dot = __matmul__

    def __rmatmul__(self, other: Any) -> Any:
        product = other @ self._matrix.T
        return product[..., 0] if isinstance(product, ndarray) else product.T[0]

    def __mul__(self, other: Any) -> SparseRow:
        return SparseRow(self._matrix * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> SparseRow:
        return SparseRow(self._matrix / other)

    def __neg__(self) -> SparseRow:
        return SparseRow(-self._matrix)

    def __abs__(self) -> SparseRow:
        return SparseRow(abs(self._matrix))

    def _operand(self, other: Any) -> Any:
        if isinstance(other, SparseRow):
            return other._matrix
        if getattr(other, "ndim", 0) > 1 or as_either_array(other).ndim > 1:
            raise ValueError(f"a sparse row of shape {self.shape} cannot be added to a matrix")
        return other

    def __add__(self, other: Any) -> Any:
        return (self._matrix + self._operand(other))[0]

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return (self._matrix - self._operand(other))[0]

    def __rsub__(self, other: Any) -> Any:
        return (self._operand(other) - self._matrix)[0]

    def _refuse(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(
            "a row of a pyker sparse matrix does not support that: use toarray(), or get() for SciPy"
        )

    __array__ = __bool__ = __eq__ = __ne__ = __getitem__ = __iter__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._matrix, 0)

    def __repr__(self) -> str:
        return f"<sparse row of {self.dtype}, shape {self.shape}, {self.nnz} entries, on {self.device.name}>"
