"""The part of `linalg` that stands on singular values: least squares, pseudo-inverses, rank and condition."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker._algorithms.linalg import qr as qr_algorithm
from pyker._algorithms.linalg import svd as svd_algorithm
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.numpy_fallback import on_host
from ..._machinery.operands import choose_between
from ..._machinery.primitives import NotOnDevice, as_array, as_arrays, finished
from ..joining import concatenate
from ..numeric_helpers import ABSENT, cast, real_dtype, squared_magnitude
from ..products import matmul
from ..reductions import count_nonzero, sum_
from .decompositions import leave_to_lapack, or_on_host, qr, start_svd, svd, svdvals
from .stacks import check_matrices, factor_dtype

_EPSILON = float(np.finfo(np.float64).eps)


def _adjoint(a: ndarray) -> ndarray:
    return a.mT.conj() if a.dtype.kind == "c" else a.mT


def _is_above(s: ndarray, share: Any) -> ndarray:
    """Which singular values exceed a share of their matrix's largest. There may be one for each matrix."""
    return s > s[..., :1] * as_array(share, s)[..., None]


@implements_arithmetic("linalg.pinv")
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = ABSENT) -> ndarray:
    a = as_array(a)
    if rcond is not None and rtol is not ABSENT:
        raise ValueError("pinv takes rcond or rtol, but not both")
    check_matrices("pinv", a)
    leave_to_lapack(a)
    if rtol is None:
        rcond = max(a.shape[-2:]) * np.finfo(a.dtype).eps
    elif rcond is None:
        rcond = 1e-15 if rtol is ABSENT else rtol
    if a.size == 0:
        return empty(a.mT.shape, a.dtype, device=a.device)
    u, s, vh = svd(a, False, True, hermitian)
    is_kept = _is_above(s, rcond)
    if is_kept.shape != s.shape:
        raise ValueError(f"pinv: the tolerances do not fit a stack of shape {a.shape[:-2]}")
    return matmul(_adjoint(vh), choose_between(is_kept, 1 / s, 0)[..., None] * _adjoint(u))


@or_on_host
def _triangular_factor(a: ndarray) -> ndarray:
    return qr_algorithm.triangular_factor(a)


def _made_square(a: ndarray, b: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """A square system with the solutions of a tall one, and the sums of squares that no solution removes."""
    n = a.shape[1]
    # Beside `a`, a column of `b` needs no Q. With more, a NaN in one would spread to the others.
    if b.shape[1] == 1:
        r = _triangular_factor(concatenate([a, b], 1))
        return r[:n, :n], r[:n, n:], squared_magnitude(r[n, n:])
    q, r = qr(a)
    projected = matmul(_adjoint(q), b)
    return r, projected, sum_(squared_magnitude(b - matmul(q, projected)), 0)


def _least_norm_solution(a: ndarray, b: ndarray, rcond: float) -> tuple[ndarray, int, ndarray]:
    """With the rank and the singular values. It waits once, for the rank."""
    u, s, vh = (each[0] for each in start_svd(a[None], False, True)[:3])
    is_kept = _is_above(s, rcond)
    rank = int(sum_(choose_between(s == s, is_kept, -1)))
    if rank < 0:
        raise LinAlgError("SVD did not converge in Linear Least Squares")
    weights = choose_between(is_kept[:, None], matmul(_adjoint(u), b) / s[:, None], 0)
    return matmul(_adjoint(vh), weights), rank, s


@or_on_host
def _fit(a: ndarray, b: ndarray, rcond: float) -> tuple[ndarray, ndarray, int, ndarray]:
    """`lstsq` of two matrices, in double precision."""
    (m, n), dtype = a.shape, np.result_type(a.dtype, b.dtype, np.float64)
    a, b, nothing = cast(a, dtype), cast(b, dtype), empty(0, np.float64, device=a.device)
    is_small = svd_algorithm.can_decompose((a if m >= n else a.T)[None], True)
    if not is_small and m < 2 * n:
        raise NotOnDevice("the matrix is too large")
    a, b, residuals = _made_square(a, b) if m > n else (a, b, nothing)
    if is_small:
        x, rank, s = _least_norm_solution(a, b, rcond)
    else:
        reason = "the triangle of its QR factorisation is too large"
        x, _, rank, s = on_host("linalg.lstsq", np.linalg.lstsq, (a, b, rcond), {}, reason)
    return x, residuals if rank == n else nothing, int(rank), s


@implements_arithmetic("linalg.lstsq")
def lstsq(a: Any, b: Any, rcond: Any = None) -> tuple[ndarray, ndarray, ndarray, ndarray]:
    a, b = as_arrays(a, b)
    if a.ndim != 2 or b.ndim not in (1, 2) or len(a) != len(b):
        raise LinAlgError(f"lstsq needs a matrix and as many rows to fit, not shapes {a.shape} and {b.shape}")
    dtype = factor_dtype("lstsq", a, b)
    leave_to_lapack(a)
    if a.size == 0 or b.size == 0:
        raise NotOnDevice("an operand is empty")
    rcond = _EPSILON * max(a.shape) if rcond is None else float(rcond)
    rcond = _EPSILON / 2 if rcond <= 0 or rcond >= 1 else rcond  # As in LAPACK.
    x, residuals, rank, s = _fit(a, b.reshape(len(b), -1), rcond)
    return (
        cast(x, dtype).reshape(len(x), *b.shape[1:]),
        cast(residuals, real_dtype(dtype)),
        finished(as_array(np.int32(rank), a)),
        cast(s, real_dtype(dtype)),
    )


@implements_arithmetic("linalg.matrix_rank")
def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, but not both")
    a = as_array(A)
    if a.ndim < 2:
        return int(bool((a != 0).any()))
    s = svd(a, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return count_nonzero(s > as_array(tol, s)[..., None], -1)
    return count_nonzero(
        _is_above(s, max(a.shape[-2:]) * np.finfo(s.dtype).eps if rtol is None else rtol), -1
    )


@implements_arithmetic("linalg.cond")
def cond(x: Any, p: Any = None) -> ndarray:
    a = as_array(x)
    check_matrices("cond", a)
    if p not in (None, 2, -2):
        raise NotOnDevice(f"the norm {p!r} needs the inverses of singular matrices too")
    if 0 in a.shape[-2:]:
        raise LinAlgError("cond is not defined on empty matrices")
    s = svdvals(a)
    ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    # A NaN in a matrix has raised already, so this one is of zeros or infinities.
    return finished(choose_between(ratio == ratio, ratio, np.inf))
