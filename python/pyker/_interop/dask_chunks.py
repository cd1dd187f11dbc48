"""What `dask.array` must be told to treat `pk.ndarray` as a chunk."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._array.records import RecordArray
from pyker._creation import empty

# Dask remembers what it has looked up for a subclass, so each is named.
CLASSES = ndarray, RecordArray


def _count_numbers(array: ndarray, **options: Any) -> Any:
    """Dask assigns to a full count unless that is a `numbers.Number`, which our scalars are not."""
    counts = np.sum(~np.isnan(array), **options)
    return counts.get()[()] if counts.size == 1 else counts


def _join_records(arrays: Iterable[Any], axis: int = 0) -> Any:
    """Dask keeps the candidates of `argmax` in records."""
    parts = list(arrays)
    dtype = parts[0].dtype
    if dtype.names is None or any(part.dtype != dtype for part in parts):
        return np.concatenate(parts, axis)
    shape, axis = list(parts[0].shape), axis % parts[0].ndim
    shape[axis] = sum(part.shape[axis] for part in parts)
    joined = empty(shape, dtype)
    for name in dtype.names:
        field = _join_records([part[name] for part in parts], axis)
        if dtype[name].base.names is None:
            joined[name] = field
        else:
            joined[name]._copy_from(np.asarray(field))
    return joined


def register_chunks() -> None:
    dask_array = importlib.import_module("dask.array")
    dask_array.register_chunk_type(ndarray)
    # The other tables default to NumPy's functions, which hand our arrays over.
    tables = dask_array.dispatch
    tables.percentile_lookup.register(CLASSES, tables.percentile_lookup.dispatch(np.ndarray))
    tables.nannumel_lookup.register(ndarray, _count_numbers)
    tables.concatenate_lookup.register(RecordArray, _join_records)
    tables.to_numpy_dispatch.register(CLASSES, np.asarray)
