"""What a sparse matrix can be made from. Indices are checked where they are, on the host or on a device."""

from __future__ import annotations

import operator
import sys
from typing import Any

import numpy as np

from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import refuse_masked
from pyker._creation import asarray
from pyker._interop.foreign import is_foreign
from ._sparsity import Pattern, compressed

Shape = tuple[int, int]
Parts = tuple[Pattern, ndarray]


def is_scipy_sparse(value: object) -> bool:
    """SciPy is not imported for this: whoever has one of its matrices has done that."""
    scipy_sparse = sys.modules.get("scipy.sparse")
    return scipy_sparse is not None and bool(scipy_sparse.issparse(value))


def checked_dtype(dtype: Any) -> np.dtype[Any]:
    result: np.dtype[Any] = np.dtype(dtype).newbyteorder("=")
    if result.kind not in "biufc" or result in (np.float16, np.longdouble, np.clongdouble):
        raise ValueError(
            "a csr_array holds bool, the integer types, float32, float64, complex64 or complex128, "
            f"not {result}"
        )
    return result


def checked_shape(shape: Any) -> Shape:
    try:
        lengths = tuple(map(operator.index, shape))
    except TypeError:
        raise TypeError(f"a shape is a pair of integers, not {shape!r}") from None
    if len(lengths) != 2:
        raise ValueError(f"a csr_array has 2 dimensions, not {len(lengths)}")
    if not all(0 <= length < np.iinfo(np.int64).max for length in lengths):
        raise ValueError(f"a shape cannot be negative or exceed int64, as {lengths} does")
    return lengths[0], lengths[1]


def same_shape(own: Any, wanted: Shape | None) -> Shape:
    shape = checked_shape(own)
    if wanted not in (None, shape):
        raise ValueError(f"shape is {wanted}, but the source has the shape {shape}")
    return shape


def _array(value: Any) -> Any:
    """A NumPy array or a device array, whichever is nearer."""
    if isinstance(value, ndarray) or is_foreign(value):
        return asarray(value)
    refuse_masked(value)
    return np.asarray(value)


def _line(name: str, value: Any) -> Any:
    line = _array(value)
    if line.ndim != 1:
        raise ValueError(f"{name} must have 1 dimension, not {line.ndim}")
    return line


def _integers(name: str, value: Any) -> Any:
    line = _line(name, value)
    if line.size == 0:
        return np.zeros(0, np.int64)
    if line.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, not {line.dtype}")
    return line


def _extent(name: str, indices: Any, length: int | None) -> int:
    """The length of the axis that the indices lie on. If none is given, it is the least that will do."""
    if indices.size == 0:
        if length is None:
            raise ValueError("the shape cannot be told from no entries: pass shape=")
        return length
    low, high = int(indices.min()), int(indices.max())
    if low < 0:
        raise ValueError(f"{name} cannot be negative, as {low} is")
    if length is not None and high >= length:
        raise ValueError(f"{name} has {high}, which is out of bounds for an axis of length {length}")
    return high + 1 if length is None else length


def _checked_structure(count: int, indices: Any, indptr: Any, shape: Shape | None) -> tuple[Shape, Any, Any]:
    """As in SciPy, entries past the last row's end are dropped."""
    indices, indptr = _integers("indices", indices), _integers("indptr", indptr)
    height = max(len(indptr) - 1, 0) if shape is None else shape[0]
    if len(indices) != count:
        raise ValueError(f"data has {count} elements, but indices has {len(indices)}")
    if len(indptr) != height + 1:
        raise ValueError(f"indptr must have {height + 1} elements for {height} rows, not {len(indptr)}")
    first, last = int(indptr[0]), int(indptr[-1])
    if first != 0:
        raise ValueError(f"indptr must start with 0, not {first}")
    if (indptr[1:] < indptr[:-1]).any():
        raise ValueError("indptr must not decrease")
    if last > count:
        raise ValueError(f"indptr ends with {last}, but there are only {count} entries")
    width = _extent("indices", indices[:last], None if shape is None else shape[1])
    return checked_shape((height, width)), indices[:last], indptr


def _is_wide(*indices: Any) -> bool:
    """Whether SciPy would keep these as int64."""
    return not all(np.can_cast(_array(each).dtype, np.int32) for each in indices)


def values_on_device(data: Any, dtype: Any, device: Any, copy: bool) -> ndarray:
    values = asarray(
        data, checked_dtype(data.dtype if dtype is None else dtype), device=device, copy=copy or None
    )
    # A view of its own, which nobody can give another shape.
    view: ndarray = values[:]
    return view


def _from_compressed(source: Any, shape: Shape | None, dtype: Any, device: Any, copy: bool) -> Parts:
    data = _line("data", source[0])
    shape, indices, indptr = _checked_structure(len(data), source[1], source[2], shape)
    values = values_on_device(data[: len(indices)], dtype, device, copy)
    return Pattern(shape, indices, indptr, values.device, _is_wide(*source[1:])), values


def _from_coordinates(data: Any, places: Any, shape: Shape | None, dtype: Any, device: Any) -> Parts:
    try:
        rows, columns = places
    except (TypeError, ValueError):
        raise TypeError("a pair must be a shape, or (data, (row, col))") from None
    is_wide = _is_wide(rows, columns)
    data, rows, columns = _line("data", data), _integers("row", rows), _integers("col", columns)
    if not len(data) == len(rows) == len(columns):
        raise ValueError(
            f"data, row and col have different lengths: {len(data)}, {len(rows)}, {len(columns)}"
        )
    height, width = shape or (None, None)
    shape = checked_shape((_extent("row", rows, height), _extent("col", columns, width)))
    values = values_on_device(data, dtype, device, copy=False)
    rows, columns = (asarray(each, np.int64, device=values.device) for each in (rows, columns))
    return compressed(shape, values, rows, columns, is_wide)


def _from_dense(source: Any, shape: Shape | None, dtype: Any, device: Any) -> Parts:
    dense = _array(source)
    checked_dtype(dense.dtype if dtype is None else dtype)
    shape = same_shape(dense.shape, shape)
    rows, columns = dense.nonzero()
    values = values_on_device(dense[rows, columns], dtype, device, copy=False)
    values._evaluate()
    indptr = rows.searchsorted(np.arange(shape[0] + 1))
    return Pattern(shape, columns, indptr, values.device, is_wide=False), values


def _from_scipy(source: Any, shape: Shape | None, dtype: Any, device: Any) -> Parts:
    height, width = shape = same_shape(source.shape, shape)
    # SciPy does not check these indices, and its conversions trust them.
    if source.format == "csc":
        _checked_structure(len(source.data), source.indices, source.indptr, (width, height))
    elif source.format == "bsr":
        blocks = height // source.blocksize[0], width // source.blocksize[1]
        _checked_structure(len(source.data), source.indices, source.indptr, blocks)
    elif source.format == "coo":
        _extent("row", source.row, height)
        _extent("col", source.col, width)
    rows = source.tocsr()
    return _from_compressed((rows.data, rows.indices, rows.indptr), shape, dtype, device, copy=False)


def _without_entries(shape: Shape, dtype: Any, device: Any) -> Parts:
    values = zeros(0, checked_dtype(dtype), device=device)
    indptr = zeros(shape[0] + 1, np.int32, device=values.device)
    return Pattern(shape, np.zeros(0, np.int32), indptr, values.device, is_wide=False), values


def parts_of(source: Any, shape: Shape | None, dtype: Any, device: Any, copy: bool) -> Parts:
    if is_scipy_sparse(source):
        return _from_scipy(source, shape, dtype, device)
    if not isinstance(source, tuple):
        return _from_dense(source, shape, dtype, device)
    if all(isinstance(each, int | float | np.number) for each in source):
        return _without_entries(same_shape(source, shape), dtype, device)
    if len(source) == 2:
        return _from_coordinates(source[0], source[1], shape, dtype, device)
    if len(source) == 3:
        return _from_compressed(source, shape, dtype, device, copy)
    raise ValueError("a tuple must be a shape, (data, indices, indptr) or (data, (row, col))")
