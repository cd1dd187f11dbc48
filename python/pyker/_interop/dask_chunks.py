"""`pk.ndarray` as a chunk of `dask.array`, which is told of it only once the program has imported Dask."""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._array.records import RecordArray
from pyker._base.hooks import array_operations

# Dask remembers what it has looked up for a subclass, so each is named.
_CLASSES = ndarray, RecordArray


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


@functools.cache
def _register_size() -> None:
    importlib.import_module("dask.sizeof").sizeof.register(_CLASSES, _weigh)


@functools.cache
def _register_chunks() -> None:
    dask_array = importlib.import_module("dask.array")
    dask_array.register_chunk_type(ndarray)
    # The other tables default to NumPy's functions, which hand our arrays over.
    tables = dask_array.dispatch
    tables.percentile_lookup.register(_CLASSES, tables.percentile_lookup.dispatch(np.ndarray))
    tables.nannumel_lookup.register(ndarray, _count_numbers)
    tables.concatenate_lookup.register(RecordArray, _join_records)
    tables.to_numpy_dispatch.register(_CLASSES, np.asarray)


def register() -> None:
    """If `dask.array` has been imported, or another thread is importing it."""
    if "dask.array" in sys.modules:
        _register_size()
        _register_chunks()


def dask_array_among(values: Iterable[Any]) -> Any:
    """One of Dask's arrays, or None. It may have refused ours, and is worth asking again now."""
    module = sys.modules.get("dask.array")
    if module is None:
        return None
    for value in values:
        found = dask_array_among(value) if type(value) in (list, tuple) else value
        if isinstance(found, module.Array):
            register()
            return found
    return None


def _is_in_worker() -> bool:
    module = sys.modules.get("distributed.worker")
    return bool(module and module.Worker._instances)


def _stored_bytes(array: ndarray) -> int:
    """Those of its elements, but only once along an axis that is broadcast."""
    if array.size == 0:
        return 0
    lengths = (length for length, stride in zip(array.shape, array.strides, strict=True) if stride)
    return array.itemsize * math.prod(lengths)


def _weigh(array: ndarray) -> int:
    """A worker weighs each result in the thread of its task.

    Left lazy, that would keep its operands alive, and be built in the worker's event loop when it is sent.
    """
    # It stays lazy then, so whatever uses it meets the obstacle again.
    with contextlib.suppress(MemoryError):
        array._evaluate()
    return object.__sizeof__(array) + _stored_bytes(array)


def _size_of(array: ndarray) -> int:
    """The answer to `sys.getsizeof`, which is what Dask asks about a class that it does not know yet."""
    if "dask.sizeof" in sys.modules:
        _register_size()
    register()
    return _weigh(array) if _is_in_worker() else object.__sizeof__(array) + _stored_bytes(array)


def _token_of(array: ndarray) -> object:
    """From its elements, wherever they are and however they lie in memory."""
    from dask.hashing import hash_buffer_hex

    elements = np.ascontiguousarray(array.get()).reshape(-1).view(np.uint8)
    digest = hash_buffer_hex(elements)
    return "pyker.ndarray", digest, repr(array.dtype), array.shape, array._stands_for_scalar()


def elements_to_pickle(array: ndarray) -> np.ndarray:
    """A worker tries again with other picklers, and a kernel's error is raised only once, so it is kept."""
    if hasattr(array, "_failure"):
        raise array._failure
    try:
        return array.get()
    except Exception as error:
        if _is_in_worker() and not isinstance(error, MemoryError):
            array._failure = error
        raise


array_operations.update(__sizeof__=_size_of, __dask_tokenize__=_token_of, register_with_dask=register)
