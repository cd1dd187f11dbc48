"""Where an array meets Dask, which is told of arrays only once the program has imported it."""

from __future__ import annotations

import contextlib
import functools
import importlib
import math
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pyker._array.ndarray import ndarray


@functools.cache
def _register_size() -> None:
    from .dask_chunks import CLASSES

    importlib.import_module("dask.sizeof").sizeof.register(CLASSES, _weigh)


@functools.cache
def _register_chunks() -> None:
    from .dask_chunks import register_chunks

    register_chunks()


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

    Left pending, that would keep its operands alive, and be built in the worker's event loop when it is sent.
    """
    # It stays pending then, so whatever uses it meets the obstacle again.
    with contextlib.suppress(MemoryError):
        array._evaluate()
    return object.__sizeof__(array) + _stored_bytes(array)


def size_of(array: ndarray) -> int:
    """For `sys.getsizeof`, which is what Dask asks about a class that it does not know yet."""
    if "dask.sizeof" in sys.modules:
        _register_size()
    register()
    return _weigh(array) if _is_in_worker() else object.__sizeof__(array) + _stored_bytes(array)


def token_of(array: ndarray) -> object:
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
