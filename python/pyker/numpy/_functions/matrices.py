"""Diagonal, triangular and Vandermonde matrices."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from .._machinery.dispatch import implements
from .._machinery.primitives import as_array, device_dtype, gather, positions
from . import ufuncs
from .axes import ravel
from .creation import zeros
from .index_arithmetic import coordinate, valid_shape
from .selecting import nonzero
from .strides import diagonal


def _above_diagonal(rows: int, columns: int, k: int, device: Any) -> ndarray:
    """Zero on the `k`th diagonal, positive above it and negative below."""
    k = max(-rows - 1, min(operator.index(k), columns + 1))
    return positions((rows, columns), (-1, 1), -k, device)


@implements("eye")
def eye(
    N: int, M: int | None = None, k: int = 0, dtype: Any = float, order: str = "C", *, device: Any = None
) -> ndarray:
    rows, columns = valid_shape((N, N if M is None else M))
    if order in ("F", "f"):
        return eye(columns, rows, -operator.index(k), dtype, device=device).T
    if order not in ("C", "c", None):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    return (_above_diagonal(rows, columns, k, device) == 0).astype(device_dtype(dtype), copy=False)


@implements("identity")
def identity(n: int, dtype: Any = None) -> ndarray:
    return eye(n, dtype=dtype)


def _triangle(rows: int, columns: int | None, k: int, device: Any = None) -> ndarray:
    rows, columns = (max(0, operator.index(n)) for n in (rows, rows if columns is None else columns))
    return _above_diagonal(rows, columns, k, device) <= 0


@implements("tri")
def tri(N: int, M: int | None = None, k: int = 0, dtype: Any = float) -> ndarray:
    return _triangle(N, M, k).astype(device_dtype(dtype), copy=False)


def _kept_triangle(m: Any, k: int, lower: bool) -> ndarray:
    x = as_array(m)
    if x.ndim == 0:
        raise TypeError("a 0-d array has no triangle")
    height = _above_diagonal(x.shape[-min(2, x.ndim)], x.shape[-1], k, x._devices)
    # False is the zero that leaves every dtype as it is.
    return ufuncs.choose_between(height <= 0 if lower else height >= 0, x, False)


@implements("tril")
def tril(m: Any, k: int = 0) -> ndarray:
    return _kept_triangle(m, k, lower=True)


@implements("triu")
def triu(m: Any, k: int = 0) -> ndarray:
    return _kept_triangle(m, k, lower=False)


@implements("diag")
def diag(v: Any, k: int = 0) -> ndarray:
    x, k = as_array(v), operator.index(k)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag needs an array of 1 or 2 dimensions, not {x.ndim}")
    n = x.size + abs(k)
    if x.size == 0:
        return zeros((n, n), x.dtype, device=x._devices)
    along = ufuncs.minimum(coordinate((n, n), int(k < 0), x._devices), x.size - 1)
    return ufuncs.choose_between(_above_diagonal(n, n, k, x._devices) == 0, gather(x, (along,)), False)


@implements("diagflat")
def diagflat(v: Any, k: int = 0) -> ndarray:
    return diag(ravel(v), k)


@implements("vander")
def vander(x: Any, N: int | None = None, increasing: bool = False) -> ndarray:
    a = as_array(x)
    if a.ndim != 1:
        raise ValueError(f"vander needs an array of 1 dimension, not {a.ndim}")
    shape = valid_shape((a.size, a.size if N is None else N))
    bases = a.astype(np.promote_types(a.dtype, np.intp), copy=False)[:, None]
    factors = ufuncs.choose_between(coordinate(shape, 1, a._devices) == 0, 1, bases)
    powers: ndarray = ufuncs.multiply.accumulate(factors, axis=1)
    return powers if increasing else powers[:, ::-1].copy("C")


@implements("tril_indices")
def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    return nonzero(_triangle(n, m, k))


@implements("triu_indices")
def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[ndarray, ...]:
    return nonzero(~_triangle(n, m, k - 1))


def _matrix(arr: Any, name: str) -> ndarray:
    x = as_array(arr)
    if x.ndim != 2:
        raise ValueError(f"{name} needs an array of 2 dimensions, not {x.ndim}")
    return x


@implements("tril_indices_from")
def tril_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ...]:
    x = _matrix(arr, "tril_indices_from")
    return nonzero(_triangle(x.shape[0], x.shape[1], k, x._devices))


@implements("triu_indices_from")
def triu_indices_from(arr: Any, k: int = 0) -> tuple[ndarray, ...]:
    x = _matrix(arr, "triu_indices_from")
    return nonzero(~_triangle(x.shape[0], x.shape[1], k - 1, x._devices))


@implements("diag_indices")
def diag_indices(n: int, ndim: int = 2) -> tuple[ndarray, ...]:
    return (coordinate((max(0, operator.index(n)),), 0, None),) * ndim


@implements("diag_indices_from")
def diag_indices_from(arr: Any) -> tuple[ndarray, ...]:
    x = as_array(arr)
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"a main diagonal needs 2 or more axes of one length, not the shape {x.shape}")
    return (coordinate(x.shape[:1], 0, x._devices),) * x.ndim
