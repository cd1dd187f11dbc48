"""SciPy's iterative solvers: their arguments are checked here, and brought to one device and dtype."""

from __future__ import annotations

import operator
import warnings
from typing import Any

import numpy as np

from pyker import _native
from pyker._algorithms.launching import prefers_numpy
from pyker._algorithms.sparse.gmres import minimal_residuals
from pyker._algorithms.sparse.krylov import (
    Callback,
    Product,
    System,
    conjugate_gradients,
    norm_of,
    stabilised_biconjugate_gradients,
)
from pyker._algorithms.sparse.sweeps import Sweeper
from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker._native import Device
from pyker.numpy._machinery.primitives import as_either_array
from ._operators import FromMatrix, LinearOperator, aslinearoperator


def _vector(name: str, value: Any, shape: tuple[int, int]) -> Any:
    vector = as_either_array(value)
    if vector.shape not in ((shape[0],), (shape[0], 1)):
        raise ValueError(f"the shapes of A, {shape}, and of {name}, {vector.shape}, do not match")
    return vector.reshape(shape[0])


def _working_dtype(*dtypes: Any) -> np.dtype[Any]:
    """As in SciPy, every other type counts as float64."""
    for dtype in map(np.dtype, dtypes):
        if dtype.kind not in "biufc" or dtype.char == "G":
            raise TypeError(f"a linear system cannot be solved in {dtype}")
    return np.result_type(*(np.dtype(each).char if np.dtype(each).char in "fFD" else "d" for each in dtypes))


def _product(linear: LinearOperator, dtype: np.dtype[Any], device: Device) -> Product:
    product = linear._matvec if isinstance(linear, FromMatrix) else linear.matvec

    def multiply(x: ndarray) -> ndarray:
        y: ndarray = product(x)
        if y.dtype != dtype:
            y = y.astype(dtype, casting="same_kind")
        y._evaluate()
        return y.to_device(device)

    return multiply


def _stored(linear: LinearOperator | None) -> list[ndarray]:
    if not isinstance(linear, FromMatrix):
        return []
    return [linear.A if isinstance(linear.A, ndarray) else linear.A._data]


def _system(A: Any, b: Any, x0: Any, rtol: Any, atol: Any, maxiter: Any, M: Any, is_watched: bool) -> System:
    if M is None and getattr(A, "psolve", None) is not None:
        M = LinearOperator(A.shape, A.psolve, dtype=A.dtype)  # type: ignore[misc]
    A, M = aslinearoperator(A), None if M is None else aslinearoperator(M)
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"A must be square, not of shape {A.shape}")
    if M is not None and M.shape != A.shape:
        raise ValueError(f"the shapes of A, {A.shape}, and of M, {M.shape}, do not match")
    if atol is None or isinstance(atol, str) or atol < 0:
        raise ValueError(f"atol must be a real number from 0 up, not {atol!r}")
    if isinstance(x0, str) and x0 != "Mb":
        raise ValueError(f"x0 must be a vector or 'Mb', not {x0!r}")
    b = _vector("b", b, A.shape)
    guess = x0 if x0 is None or isinstance(x0, str) else _vector("x0", x0, A.shape)
    maxiter = 10 * len(b) if maxiter is None else operator.index(maxiter)
    own_dtype = getattr(A, "dtype", None)
    dtype = _working_dtype(A.matvec(b).dtype if own_dtype is None else own_dtype, b.dtype)

    def begin(device: Device) -> tuple[ndarray, Sweeper, Any]:
        right, sweeper = asarray(b, dtype, device=device, copy=True), Sweeper(len(b), dtype, device)
        right._evaluate()
        return right, sweeper, norm_of(right, sweeper)

    arrays = (*_stored(A), *_stored(M), *(each for each in (b, guess) if isinstance(each, ndarray)))
    right, sweeper, b_norm = _native.on_first_able(_native.devices_for(arrays), "a linear solver", begin)
    device = sweeper.device
    precondition = None if M is None else _product(M, dtype, device)
    if b_norm == 0:
        guess = right
    elif isinstance(guess, str):
        guess = right if precondition is None else precondition(right.copy())
    x = (
        zeros(len(b), dtype, device=device)
        if guess is None
        else asarray(guess, dtype, device=device, copy=True)
    )
    x._evaluate()
    is_pure = isinstance(A, FromMatrix) and (M is None or isinstance(M, FromMatrix))
    return System(
        multiply=_product(A, dtype, device),
        precondition=precondition,
        b=right,
        x=x,
        starts_at_zero=guess is None,
        b_norm=b_norm,
        tolerance=max(float(atol), float(rtol) * float(b_norm)),
        maxiter=maxiter,
        may_run_ahead=is_pure and not is_watched and not prefers_numpy(device),
        sweeper=sweeper,
    )


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[ndarray, int]:
    """Solves `A @ x == b` by conjugate gradients, for a Hermitian, positive definite `A`.

    Gives `x` and `info`, which is 0 once `norm(b - A @ x) < max(rtol * norm(b), atol)`, and else `maxiter`.
    `M` is close to the inverse of `A`. `callback(x)` is called after each iteration.
    """
    system = _system(A, b, x0, rtol, atol, maxiter, M, callback is not None)
    return system.x, 0 if system.b_norm == 0 else conjugate_gradients(system, callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[ndarray, int]:
    """Solves `A @ x == b` by stabilised biconjugate gradients, for any square `A`.

    The arguments and results are those of `cg`. A negative `info` tells of a breakdown.
    """
    system = _system(A, b, x0, rtol, atol, maxiter, M, callback is not None)
    return system.x, 0 if system.b_norm == 0 else stabilised_biconjugate_gradients(system, callback)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> tuple[ndarray, int]:
    """Solves `A @ x == b` by generalised minimal residuals, for any square `A`.

    As `cg`, but `maxiter` counts cycles of `restart` iterations, by default 20. With `callback_type="x"`,
    `callback` is given `x` after each cycle; with `"pr_norm"`, the relative norm of the preconditioned
    residual after each iteration. `"legacy"` is as `"pr_norm"`, but makes `maxiter` count iterations.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type must be 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if callback is not None and callback_type is None:
        message = (
            "gmres has a callback but no callback_type, so it takes 'legacy'; SciPy's default will change"
        )
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    kind = None if callback is None else callback_type or "legacy"
    restart = 20 if restart is None else operator.index(restart)
    if restart < 1 or (maxiter is not None and maxiter < 1):
        raise ValueError("restart and maxiter must be at least 1")
    system = _system(A, b, x0, rtol, atol, maxiter, M, kind in ("pr_norm", "legacy"))
    if system.b_norm == 0:
        return system.x, 0
    return system.x, minimal_residuals(system, min(restart, len(system.b)), callback, kind)
