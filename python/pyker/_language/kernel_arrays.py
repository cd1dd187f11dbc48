"""Arrays that a kernel makes for itself. In a kernel they compile to OpenCL's local and private memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pyker._annotations import ScalarType
from pyker._base.dtypes import Shape, dtype_name
from pyker._vectors import Vector, VectorType
from .work_item import running

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def _poison(array: NDArray[Any]) -> None:
    """Fills it with values that show up if they are read before they are set."""
    if array.dtype.names is not None:
        for name in array.dtype.names:
            _poison(array[name])
        return
    dtype_name(array.dtype)
    if array.dtype.kind in "iu":
        array[...] = np.iinfo(array.dtype).min or np.iinfo(array.dtype).max
    else:
        array[...] = complex(np.nan, np.nan) if array.dtype.kind == "c" else np.nan


def private_array(shape: Shape, dtype: DTypeLike | ScalarType | VectorType) -> NDArray[Any]:
    """An array for this work-item alone. Its elements are not set."""
    array = np.empty(shape, dtype)
    _poison(array)
    return array.view(Vector) if isinstance(dtype, VectorType) else array


def local_array(shape: Shape, dtype: DTypeLike | ScalarType | VectorType) -> NDArray[Any]:
    """An array that a work-group shares: each work-item gets the same one here. Its elements are not set."""
    item = running.item
    if item is None:
        raise RuntimeError("local_array can be called only while a kernel runs: is @kernel missing?")
    if item.grid.group_problem:
        raise ValueError(item.grid.group_problem)
    shared: NDArray[Any] = item.group.local_array(item, private_array(shape, dtype))
    return shared
