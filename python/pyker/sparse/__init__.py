"""Sparse matrices on a device, after `scipy.sparse`."""

from __future__ import annotations as _annotations

import abc as _abc
import contextlib as _contextlib
import importlib as _importlib
import operator as _operator
import typing as _typing
from typing import Any as _Any

import numpy as _np

from pyker import _native
from pyker import numpy as _numpy  # noqa: F401 (a submodule's import would not wait for another thread's)
from pyker._array.allocation import empty as _empty
from pyker._array.ndarray import ndarray as _ndarray
from pyker._base import errors as _errors
from pyker._base.devices import use as _use
from pyker._base.dtypes import refuse_masked as _refuse_masked
from pyker._creation import asarray as _asarray
from pyker._interop.foreign import is_foreign as _is_foreign
from pyker.numpy._machinery import primitives as _primitives
from . import _arithmetic, _indexing, _sources, _sparsity
from ._row import SparseRow as _SparseRow

if _typing.TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self

    from pyker._base.devices import DeviceName
    from . import linalg as linalg

__all__ = ["csc_array", "csr_array", "issparse", "linalg"]

_PICKLE_FORMAT = 1
_THROUGH_SCIPY = "use get(), which gives SciPy's matrix"


if not _typing.TYPE_CHECKING:

    def __getattr__(name):
        if name != "linalg":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name)
        return _importlib.import_module(".linalg", __name__)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def issparse(x: object) -> bool:
    """Whether it is one of this module's matrices, or a row of one."""
    return isinstance(x, _Compressed | _SparseRow)


def _is_number(value: object) -> bool:
    if isinstance(value, _ndarray | _np.ndarray | _np.generic):
        return value.ndim == 0 and value.dtype.kind in "biufc"
    return isinstance(value, int | float | complex)


def _in_native_order(value: _Any) -> _np.ndarray:
    _refuse_masked(value)
    array = _np.asarray(value)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def _unsupported(what: str) -> _Any:
    def refuse(self: _Compressed, *arguments: object) -> _typing.NoReturn:
        raise TypeError(f"a pyker csr_array does not support {what}: {_THROUGH_SCIPY}")

    return refuse


def _factor(value: _Any) -> _Any:
    if not _is_number(value):
        raise TypeError(
            f"a pyker csr_array can be scaled only by a number, not by a {type(value).__name__}: "
            f"use @ for a matrix product, or else {_THROUGH_SCIPY.removeprefix('use ')}"
        )
    return value


class _Entries:
    """What a matrix and its transposes share."""

    __slots__ = ("data", "pattern")

    def __init__(self, pattern: _sparsity.Pattern, data: _ndarray) -> None:
        self.pattern, self.data = pattern, data


class _Compressed(_abc.ABC):
    """A matrix of compressed rows or columns."""

    __slots__ = ("__weakref__", "_entries")
    _entries: _Entries

    # So that dense arrays leave their operators to ours.
    __array_ufunc__ = None
    format: str
    ndim = 2

    @property
    @_abc.abstractmethod
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""

    @property
    @_abc.abstractmethod
    def T(self) -> _Compressed:
        """The transpose, which shares the entries."""

    @_abc.abstractmethod
    def tocsr(self, copy: bool = False) -> csr_array:
        """The same matrix in compressed rows."""

    @_abc.abstractmethod
    def toarray(self) -> _ndarray:
        """The dense matrix, on the device."""

    @_abc.abstractmethod
    def diagonal(self, k: int = 0) -> _ndarray:
        """The elements `[i, i + k]`, as a dense array."""

    @_abc.abstractmethod
    def _times(self, x: _ndarray) -> _ndarray: ...

    @classmethod
    def _of(cls, entries: _Entries) -> Self:
        result = object.__new__(cls)
        result._entries = entries
        return result

    def _with(self, data: _ndarray) -> Self:
        _sources.checked_dtype(data.dtype)
        return self._of(_Entries(self._pattern, data))

    @property
    def _data(self) -> _ndarray:
        return self._entries.data

    @property
    def _pattern(self) -> _sparsity.Pattern:
        return self._entries.pattern

    @property
    def data(self) -> _ndarray:
        """The values of the entries. They may be written to, or replaced by as many others."""
        view: _ndarray = self._data[:]
        return view

    @data.setter
    def data(self, values: _Any) -> None:
        values = values if isinstance(values, _ndarray) else _asarray(values, device=self._data._devices)
        if values.shape != (self.nnz,):
            raise ValueError(f"data must have the shape {(self.nnz,)}, not {values.shape}")
        self._entries = _Entries(self._pattern, _sources.values_on_device(values, None, None, copy=False))

    @property
    def indices(self) -> _ndarray:
        """The column of each entry, or its row in a csc_array; read-only."""
        return self._pattern.shown(self._pattern.indices)

    @property
    def indptr(self) -> _ndarray:
        """Where the entries of each row or column start, and where the last end; read-only."""
        return self._pattern.shown(self._pattern.indptr)

    @property
    def nnz(self) -> int:
        """The number of stored entries, with any zeros and duplicates."""
        return self._data.size

    size = nnz

    @property
    def dtype(self) -> _np.dtype[_Any]:
        """The type of the values."""
        return self._data.dtype

    @property
    def device(self) -> _native.Device:
        """The device that holds the values."""
        return self._data.device

    @property
    def has_canonical_format(self) -> bool:
        """Whether each row's columns are sorted and distinct."""
        return self._pattern.is_canonical

    def sum_duplicates(self) -> None:
        """Sort each row's entries, and add those that have the same column, in place."""
        if not self.has_canonical_format:
            old, entries = self._pattern, self._entries
            entries.pattern, entries.data = _sparsity.compressed(
                old.shape, entries.data, old.entry_rows(), old.indices, old.is_wide
            )

    def get(self) -> _Any:
        """A copy as SciPy's array of the same format."""
        try:
            import scipy.sparse
        except ImportError as error:
            raise ImportError("a copy for SciPy needs SciPy: pip install scipy", name="scipy") from error
        parts = self._data.get(), self.indices.get(), self.indptr.get()
        return (scipy.sparse.csr_array if self.format == "csr" else scipy.sparse.csc_array)(
            parts, shape=self.shape
        )

    to_scipy = get

    def todense(self) -> _ndarray:
        """The same as `toarray`."""
        return self.toarray()

    def copy(self) -> Self:
        """A matrix with values of its own."""
        return self._with(self._data.copy())

    def astype(self, dtype: DTypeLike, casting: str = "unsafe", copy: bool = True) -> Self:
        """The matrix with another dtype. As in SciPy, a change of type also sums duplicates."""
        dtype = _sources.checked_dtype(dtype)
        if dtype == self.dtype:
            return self.copy() if copy else self
        result = self._with(self._data.astype(dtype, casting=casting))
        result.sum_duplicates()
        return result

    def transpose(self, axes: tuple[int, int] | None = None, copy: bool = False) -> _Compressed:
        """`T`, or a copy of it."""
        if axes is not None and tuple(axes) != (1, 0):
            raise ValueError(f"axes must be None or (1, 0), not {axes}")
        return self.T.copy() if copy else self.T

    def conjugate(self, copy: bool = True) -> Self:
        """The complex conjugate."""
        if self.dtype.kind == "c":
            return self._with(self._data.conj())
        return self.copy() if copy else self

    conj = conjugate

    @property
    def real(self) -> Self:
        """The real parts, which share the values."""
        return self._with(self._data.real)

    @property
    def imag(self) -> Self:
        """The imaginary parts, which share the values."""
        return self._with(self._data.imag)

    def trace(self, offset: int = 0) -> _ndarray:
        """The sum of `diagonal(offset)`."""
        total: _ndarray = self.diagonal(offset).sum()
        return total

    def sum(self, axis: _Any = None, dtype: DTypeLike | None = None, out: _Any = None) -> _Any:
        """The sum of all entries, or a dense array of the sums along an axis."""
        axes = _np.lib.array_utils.normalize_axis_tuple((0, 1) if axis is None else axis, 2)
        if not axes:
            raise ValueError("a sparse matrix is summed along one axis or both")
        if len(axes) == 2:
            whole = self
            # Duplicates meet in the matrix's own type, where they may wrap.
            if self.dtype.kind in "biu" and not self.has_canonical_format:
                whole = self.copy()
                whole.sum_duplicates()
            return whole._data.sum(dtype=dtype, out=out)
        rows = (self if axes == (1,) else self.T).tocsr()
        sums = _empty(rows.shape[0], _np.empty(0, self.dtype).sum().dtype, device=self._data._devices)
        ones = _primitives.strided(_asarray(1, sums.real.dtype, device=sums.device), rows.shape[1:], (0,))
        # Part by part, since a complex infinity times one is NaN.
        for part in (_np.real, _np.imag) if self.dtype.kind == "c" else (_np.real,):
            part(sums)[:] = rows._pattern.multiply(part(rows._data), ones)
        return _primitives.finished(sums if dtype is None else sums.astype(dtype), out)

    def _parts(self, format: str) -> _sources.Parts:
        """The compressed rows for "csr", and the compressed columns for "csc"."""
        rows = (self if format == "csr" else self.T).tocsr()
        return rows._pattern, rows._data

    def _sparse_operand(self, other: _Any) -> _Compressed | None:
        if _sources.is_scipy_sparse(other):
            if other.format == "csc":
                return csr_array(other.T, device=self._data._devices).T
            return csr_array(other, device=self._data._devices)
        return other if isinstance(other, _Compressed) else None

    def _dense_operand(self, other: _Any) -> _ndarray:
        """On the device, and with the product's dtype."""
        if not isinstance(other, _ndarray):
            if not _is_foreign(other) and _np.asarray(other).dtype.kind not in "biufc":
                raise TypeError(f"a sparse matrix is multiplied by an array of numbers, not by {other!r:.60}")
            other = _primitives.as_array(other if _is_foreign(other) else _in_native_order(other), self._data)
        if other.ndim not in (1, 2):
            raise ValueError(
                f"a sparse matrix is multiplied by an array of 1 or 2 dimensions, not {other.ndim}"
            )
        dtype = _np.promote_types(self.dtype, other.dtype)
        return _asarray(other, _np.float32 if dtype == _np.float16 else dtype)

    def __matmul__(self, other: _Any) -> _Any:
        if isinstance(other, _SparseRow):
            return other.__rmatmul__(self)
        if (matrix := self._sparse_operand(other)) is not None:
            if matrix.shape[0] != self.shape[1]:
                raise ValueError(f"the shapes {self.shape} and {matrix.shape} do not match for a product")
            factors = [each._parts(self.format) for each in (self, matrix)]
            return self._of(_Entries(*_arithmetic.product_of(*factors[:: 1 if self.format == "csr" else -1])))
        if not isinstance(other, _ndarray) and hasattr(other, "matvec"):  # A linear operator.
            return NotImplemented
        x = self._dense_operand(other)
        if x.shape[0] != self.shape[1]:
            raise ValueError(f"the shapes {self.shape} and {x.shape} do not match for a product")
        return self._times(x)

    def __rmatmul__(self, other: _Any) -> _Any:
        if (matrix := self._sparse_operand(other)) is not None:
            return matrix @ self
        x = self._dense_operand(other)
        if x.shape[-1] != self.shape[0]:
            raise ValueError(f"the shapes {x.shape} and {self.shape} do not match for a product")
        product: _ndarray = self.T._times(x.T).T
        return product

    def dot(self, other: _Any) -> _Any:
        """`self @ other`, or `self * other` for a number."""
        return self * other if _is_number(other) else self @ other

    def matvec(self, x: _Any) -> _ndarray:
        """`self @ x`. With `rmatvec`, it lets SciPy's solvers take the matrix as a linear operator."""
        product: _ndarray = self @ x
        return product

    def rmatvec(self, x: _Any) -> _ndarray:
        """The conjugate transpose times `x`."""
        return self.T.conj(copy=False).matvec(x)

    rmatmat = rmatvec

    def __mul__(self, other: _Any) -> Self:
        return self._with(self._data * _factor(other))

    __rmul__ = __mul__

    def __truediv__(self, other: _Any) -> Self:
        """As in SciPy, real types become float64, and the reciprocal is taken first."""
        reciprocal = 1 / _factor(other)
        promoted = self if self.dtype.kind == "c" else self.astype(_np.float64, copy=False)
        return promoted._with(promoted._data * reciprocal)

    def __imul__(self, other: _Any) -> Self:
        self._entries.data *= _factor(other)
        return self

    def __itruediv__(self, other: _Any) -> Self:
        self._entries.data *= 1.0 / _factor(other)
        return self

    def __neg__(self) -> Self:
        return self._with(-self._data)

    def __abs__(self) -> Self:
        summed = self._with(self._data)
        summed.sum_duplicates()
        return summed._with(abs(summed._data))

    def _plus(self, other: _Any, is_difference: bool, is_reflected: bool) -> _Any:
        if isinstance(other, _SparseRow):
            raise ValueError(f"the shapes {self.shape} and {other.shape} do not match for a sum")
        if (matrix := self._sparse_operand(other)) is not None:
            if matrix.shape != self.shape:
                raise ValueError(f"the shapes {self.shape} and {matrix.shape} do not match for a sum")
            left, right = (matrix, self) if is_reflected else (self, matrix)
            parts = _arithmetic.sum_of(left._parts(left.format), right._parts(left.format), is_difference)
            return left._of(_Entries(*parts))
        if _is_number(other):
            if other != 0:
                raise NotImplementedError("adding a number other than 0 would make a sparse matrix dense")
            return -self if is_difference and is_reflected else self.copy()
        if not (isinstance(other, _ndarray | _np.ndarray) or _is_foreign(other)):
            return NotImplemented
        dense = _primitives.as_array(other, self._data)
        if _np.broadcast_shapes(dense.shape, self.shape) != self.shape:
            raise ValueError(f"the shapes {self.shape} and {dense.shape} do not match for a sum")
        if not is_difference:
            return self.toarray() + dense
        return dense - self.toarray() if is_reflected else self.toarray() - dense

    def __add__(self, other: _Any) -> _Any:
        return self._plus(other, is_difference=False, is_reflected=False)

    def __radd__(self, other: _Any) -> _Any:
        return self._plus(other, is_difference=False, is_reflected=True)

    def __sub__(self, other: _Any) -> _Any:
        return self._plus(other, is_difference=True, is_reflected=False)

    def __rsub__(self, other: _Any) -> _Any:
        return self._plus(other, is_difference=True, is_reflected=True)

    def __getitem__(self, key: _Any) -> _Any:
        """A copy of the rows that an integer, a slice, an array of integers or a mask names."""
        rows = _indexing.chosen_rows(key, self.shape, self._data)
        chosen = range(rows, rows + 1) if isinstance(rows, int) else rows
        matrix = csr_array._of(_Entries(*_indexing.rows_of(self._parts("csr"), chosen)))
        if isinstance(rows, int):
            return _SparseRow(matrix)
        return self._of(_Entries(*matrix._parts(self.format)))

    __rtruediv__ = _unsupported("being a divisor")
    __pow__ = _unsupported("powers")
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _unsupported("comparisons")
    __setitem__ = _unsupported("assignment")
    __iter__ = _unsupported("iteration")

    def __bool__(self) -> bool:
        raise ValueError("the truth of a sparse matrix is ambiguous: test nnz, or `is None`")

    def __array__(self, dtype: object = None, copy: object = None) -> _typing.NoReturn:
        raise TypeError(
            "a pyker sparse matrix does not become dense by itself. Write A @ x, x = x @ A or A.sum(); "
            "or else use toarray(), or get() for SciPy"
        )

    if not _typing.TYPE_CHECKING:

        def __getattr__(self, name):
            advice = "" if name.startswith("_") else f": if SciPy has it, {_THROUGH_SCIPY}"
            raise AttributeError(
                f"a pyker sparse matrix has no attribute {name!r}{advice}", name=name, obj=self
            )

    def __repr__(self) -> str:
        contents = f"{self.dtype}, shape {self.shape}, {self.nnz} entries"
        return f"<{self.format}_array of {contents}, on {self.device.name}>"

    def __deepcopy__(self, memo: object = None) -> Self:
        return self.copy()

    __copy__ = __deepcopy__


class csr_array(_Compressed):
    """A matrix of compressed sparse rows on a device.

    It is made from a SciPy sparse array or matrix, another of this module's, a dense 2-D array, a shape,
    `(data, indices, indptr)` or `(data, (row, col))`. Its values can be changed, but not where they lie.
    """

    __slots__ = ()
    format = "csr"

    def __init__(
        self,
        arg1: _Any,
        shape: tuple[int, int] | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
        *,
        device: DeviceName | None = None,
    ) -> None:
        shape = None if shape is None else _sources.checked_shape(shape)
        with _contextlib.nullcontext() if device is None else _use(device):
            if not isinstance(arg1, _Compressed):
                self._entries = _Entries(*_sources.parts_of(arg1, shape, dtype, device, copy))
                return
            source = arg1.tocsr()
            _sources.same_shape(source.shape, shape)
            data, pattern = (
                _sources.values_on_device(source._data, dtype, device, copy),
                source._pattern,
            )
            if data.device is not source.device:
                indices = pattern.indices, pattern.indptr
                pattern = _sparsity.Pattern(pattern.shape, *indices, data.device, pattern.is_wide)
            self._entries = _Entries(pattern, data)

    @property
    def shape(self) -> tuple[int, int]:
        return self._pattern.shape

    @property
    def T(self) -> csc_array:
        return csc_array._of(self._entries)

    def tocsr(self, copy: bool = False) -> csr_array:
        return self.copy() if copy else self

    def toarray(self) -> _ndarray:
        height, width = self.shape
        places = self._pattern.entry_rows() * width + self._pattern.indices
        dense: _ndarray = _sparsity.summed_at(places, self._data, height * width).reshape(height, width)
        return dense

    def to_device(self, device: DeviceName, /) -> csr_array:
        """This matrix if it is on `device`, or else a copy that is."""
        target = _native.find_devices(device)[0]
        return self if target is self.device else type(self)(self, device=target)

    def diagonal(self, k: int = 0) -> _ndarray:
        height, width = self.shape
        k = min(max(_operator.index(k), -height), width)
        length = min(height + min(k, 0), width - max(k, 0))
        columns = self._pattern.indices
        (chosen,) = (columns - self._pattern.entry_rows() == k).nonzero()
        places, values = (
            _primitives.gather(columns, [chosen]) - max(k, 0),
            _primitives.gather(self._data, [chosen]),
        )
        return _sparsity.summed_at(places, values, length)

    def _times(self, x: _ndarray) -> _ndarray:
        if x.ndim == 1:
            return self._pattern.multiply(self._data, x)
        if x.shape[1] == 1:
            column: _ndarray = self._times(x[:, 0])[:, None]
            return column
        # A row of x is read for each entry, so its elements should be neighbours.
        return self._pattern.multiply(self._data, x if abs(x.strides[1]) <= x.itemsize else x.copy())

    def __reduce__(self) -> tuple[_Any, ...]:
        return _restore, (_PICKLE_FORMAT, self.shape, self._data.get(), self.indices.get(), self.indptr.get())


class csc_array(_Compressed):
    """The transpose of a csr_array, with which it shares its entries."""

    __slots__ = ("_gathered",)
    # The values in the order of the rows, with the array that they came from and its count of writes then.
    _gathered: tuple[csr_array, _ndarray, int]
    format = "csc"

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("a pyker csc_array is made by transposing a csr_array")

    @property
    def shape(self) -> tuple[int, int]:
        return self._pattern.shape[::-1]

    @property
    def T(self) -> csr_array:
        return csr_array._of(self._entries)

    def tocsr(self, copy: bool = False) -> csr_array:
        pattern, order = self._pattern.transposed
        return csr_array._of(_Entries(pattern, _primitives.gather(self._data, [order])))

    def toarray(self) -> _ndarray:
        dense: _ndarray = self.T.toarray().T
        return dense

    def to_device(self, device: DeviceName, /) -> csc_array:
        """This matrix if it is on `device`, or else a copy that is."""
        moved = self.T.to_device(device)
        return self if moved._entries is self._entries else moved.T

    def diagonal(self, k: int = 0) -> _ndarray:
        return self.T.diagonal(-_operator.index(k))

    def _times(self, x: _ndarray) -> _ndarray:
        data = self._data
        if data._is_shared or data._has_external_users:  # Nobody counts another library's writes.
            self._gathered = self.tocsr(), data, -1
        else:
            data._evaluate()
            writes, known = data._write_count, getattr(self, "_gathered", None)
            if known is None or known[1] is not data or known[2] != writes:
                self._gathered = self.tocsr(), data, writes
        return self._gathered[0]._times(x)

    def __reduce__(self) -> tuple[_Any, ...]:
        return getattr, (self.T, "T")


def _restore(version: int, *stored: _Any) -> csr_array:
    """Pickles name this function, so it must stay here."""
    _errors.check_pickle_format("matrix", version, _PICKLE_FORMAT)
    return csr_array(stored[1:], shape=stored[0])
