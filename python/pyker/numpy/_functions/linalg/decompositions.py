"""The orthogonal decompositions of `linalg`: eigenvectors of Hermitian matrices, singular values and QR."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.linalg import LinAlgError

from pyker import _native
from pyker._algorithms.launching import prefers_numpy
from pyker._algorithms.linalg import eigh as eigh_algorithm
from pyker._algorithms.linalg import qr as qr_algorithm
from pyker._algorithms.linalg import svd as svd_algorithm
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from ..._machinery.dispatch import implements_arithmetic
from ..._machinery.operands import choose_between
from ..._machinery.primitives import NotOnDevice, as_array, materialised, positions
from ..._machinery.views import broadcast_to
from ..numeric_helpers import cast, real_dtype
from .stacks import check_matrices, check_square, factor_dtype, stacked

_Options = ParamSpec("_Options")
_Result = TypeVar("_Result")

# NumPy gives these classes no public names.
_EighResult: Any = type(np.linalg.eigh(np.ones((0, 0))))
_QRResult: Any = type(np.linalg.qr(np.ones((0, 0))))
_SVDResult: Any = type(np.linalg.svd(np.ones((0, 0))))

# LAPACK takes a stack one call at a time, so a kernel beats it on many tiny matrices.
_MANY_MATRICES = 1 << 12
_TINY_SIDE, _TINY_SIDE_FOR_QR = 4, 16


def leave_to_lapack(a: ndarray, side: int = _TINY_SIDE) -> None:
    """Declines the matrices that NumPy can reach where they are, and is quicker on."""
    is_many_tiny = math.prod(a.shape[:-2]) >= _MANY_MATRICES and max(a.shape[-2:]) <= side
    if prefers_numpy(a.device) and not (is_many_tiny and a.device._runs_compiled_code):
        raise NotOnDevice("LAPACK is quicker")


def or_on_host(
    step: Callable[Concatenate[ndarray, _Options], _Result],
) -> Callable[Concatenate[ndarray, _Options], _Result]:
    """Leaves the call to NumPy if the device cannot run the step, as for want of float64 or of memory."""

    @functools.wraps(step)
    def run(a: ndarray, /, *args: _Options.args, **kwargs: _Options.kwargs) -> _Result:
        def attempt(device: _native.Device) -> _Result:
            if not device._runs_compiled_code:
                raise NotOnDevice("the device cannot run it")
            return step(materialised(a)[0], *args, **kwargs)

        return _native.on_first_able([a.device, *_native.find_devices("host")], "a decomposition", attempt)

    return run


def _stack_of(name: str, a: ndarray, side: int = _TINY_SIDE) -> ndarray:
    dtype = factor_dtype(name, a)
    leave_to_lapack(a, side)
    return stacked(cast(a, dtype))


def _unstacked(a: ndarray, *results: ndarray) -> list[ndarray]:
    return [each.reshape(a.shape[:-2] + each.shape[1:]) for each in results]


def _new(a: ndarray, *shape: int) -> ndarray:
    return empty((len(a), *shape), a.dtype, device=a.device)


def _identities(a: ndarray, rows: int, columns: int) -> ndarray:
    one = (positions((rows, columns), (1, -1), 0, a._devices) == 0).astype(a.dtype)
    return broadcast_to(one, (len(a), rows, columns)).copy()


@or_on_host
def _eigh(a: ndarray, is_upper: bool, wants_vectors: bool) -> tuple[ndarray, Any]:
    if a.size == 0:
        return empty(a.shape[:2], real_dtype(a.dtype), device=a.device), _new(a, *a.shape[1:])
    if (form := eigh_algorithm.eigh_form(a, wants_vectors)) is None:
        raise NotOnDevice("the matrices are too large")
    return eigh_algorithm.eigh(a, form, is_upper, wants_vectors)


def _hermitian_arguments(name: str, a: ndarray, triangle: str) -> tuple[ndarray, bool]:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    check_square(name, a)
    return _stack_of(name, a), triangle.upper() == "U"


@implements_arithmetic("linalg.eigh")
def eigh(a: Any, UPLO: str = "L") -> Any:
    a = as_array(a)
    return _EighResult(*_unstacked(a, *_eigh(*_hermitian_arguments("eigh", a, UPLO), True)))


@implements_arithmetic("linalg.eigvalsh")
def eigvalsh(a: Any, UPLO: str = "L") -> ndarray:
    a = as_array(a)
    return _unstacked(a, _eigh(*_hermitian_arguments("eigvalsh", a, UPLO), False)[0])[0]


@or_on_host
def start_svd(a: ndarray, is_full: bool, wants_vectors: bool) -> tuple[Any, ndarray, Any, ndarray | None]:
    """U, S and Vh of a stack, with no wait; and an array that is not 0 if one has failed, unless none can."""
    count, m, n = a.shape
    k, tall = min(m, n), a if m >= n else a.mT
    u_shape, vh_shape = (m, m if is_full else k), (n if is_full else k, n)
    if a.size and not svd_algorithm.can_decompose(tall, wants_vectors):
        raise NotOnDevice("the matrices are too large")
    s = empty((count, k), real_dtype(a.dtype), device=a.device)
    if not wants_vectors:
        return None, s, None, svd_algorithm.svd(tall, None, s, None) if a.size else None
    if a.size == 0:
        return _identities(a, *u_shape), s, _identities(a, *vh_shape), None
    u, vh = _new(a, *u_shape), _new(a, *vh_shape)
    return u, s, vh, svd_algorithm.svd(tall, *((u, s, vh) if m >= n else (vh.mT, s, u.mT)))


def _mirrored(a: ndarray) -> ndarray:
    """The Hermitian matrices that have these lower triangles."""
    below = positions(a.shape[-2:], (1, -1), 0, a._devices)
    if a.dtype.kind != "c":
        return choose_between(below >= 0, a, a.mT)
    return choose_between(below > 0, a, choose_between(below == 0, a.real, a.mT.conj()))


@implements_arithmetic("linalg.svd")
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    a = as_array(a)
    (check_square if hermitian else check_matrices)("svd", a)
    stack = _stack_of("svd", _mirrored(a) if hermitian else a)
    u, s, vh, failed = start_svd(stack, bool(full_matrices), bool(compute_uv))
    if failed is not None and failed.get()[0]:
        raise LinAlgError("SVD did not converge")
    return _SVDResult(*_unstacked(a, u, s, vh)) if compute_uv else _unstacked(a, s)[0]


@implements_arithmetic("linalg.svdvals")
def svdvals(x: Any, /) -> ndarray:
    values: ndarray = svd(x, compute_uv=False)
    return values


@or_on_host
def _qr(a: ndarray, mode: str) -> list[ndarray]:
    _, m, n = a.shape
    k = m if mode in ("complete", "raw") else min(m, n)
    r, taus = _new(a, k, n), _new(a, min(m, n)) if mode == "raw" else None
    q = None if mode in ("r", "raw") else _new(a, m, k) if a.size else _identities(a, m, k)
    if a.size:
        qr_algorithm.qr(a, q, r, taus)
    return [each for each in (q, r, taus) if each is not None]


@implements_arithmetic("linalg.qr")
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode in ("f", "full", "e", "economic"):
        raise NotOnDevice(f"the mode {mode!r} is deprecated")
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    a = as_array(a)
    check_matrices("qr", a)
    results = _unstacked(a, *_qr(_stack_of("qr", a, _TINY_SIDE_FOR_QR), mode))
    if mode == "raw":
        return results[0].mT, results[1]
    return results[0] if mode == "r" else _QRResult(*results)
