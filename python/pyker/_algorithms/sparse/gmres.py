"""Restarted GMRES with a left preconditioner, by modified Gram-Schmidt and Givens rotations.

Row `k` of the small array `work` is column `k` of the rotated Hessenberg matrix. Its last three rows are the
rotations' cosines and sines, and the rotated right-hand side.
"""

from typing import Any

import numpy as np

from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from .krylov import Callback, System, norm_of, square_of, stop
from .sweeps import ALPHA, BETA, INFO, ITERATIONS, NORM, RHO, TINY, TOLERANCE, Sweeper

_COSINES, _SINES, _RIGHT = -3, -2, -1
_EXHAUSTED = 1  # The Krylov space cannot grow.


def _begin_column(i: Any, factors: Any, w: Any, product: Any, first: Any) -> tuple[Any, Any]:
    value = w[i] = product[i]
    return np.conjugate(first[i]) * value, square_of(value)


def _project(i: Any, factors: Any, w: Any, done: Any, following: Any) -> tuple[Any, Any]:
    value = w[i] = w[i] - factors[ALPHA] * done[i]
    return np.conjugate(following[i]) * value, w.dtype.type(0)


def _project_last(i: Any, factors: Any, w: Any, done: Any) -> tuple[Any, Any]:
    value = w[i] = w[i] - factors[ALPHA] * done[i]
    return square_of(value), w.dtype.type(0)


def _normalise(i: Any, factors: Any, w: Any) -> None:
    w[i] *= factors[BETA].real


def _keep_projection(
    product: Any, square: Any, scalars: Any, status: Any, work: Any, column: int, k: int
) -> None:
    scalars[ALPHA] = work[column, k] = product
    if k == 0:
        scalars[RHO] = square


def _rotate(square: Any, _: Any, scalars: Any, status: Any, work: Any, column: int) -> None:
    h, real = work[column], type(square.real)
    below = np.sqrt(square.real)
    scalars[BETA] = 1 / below
    is_exhausted = below <= np.sqrt(scalars[TINY].real) * np.sqrt(scalars[RHO].real)
    for k in range(column):
        cosine, sine = work[_COSINES, k].real, work[_SINES, k]
        h[k], h[k + 1] = cosine * h[k] + sine * h[k + 1], cosine * h[k + 1] - np.conjugate(sine) * h[k]
    cosine, sine = real(1), h.dtype.type(0)
    if not is_exhausted:
        size = abs(h[column])
        phase, length = h.dtype.type(1) if size == 0 else h[column] / size, np.hypot(size, below)
        cosine, sine, h[column] = size / length, phase * (below / length), phase * length
    work[_COSINES, column], work[_SINES, column] = cosine, sine
    right = work[_RIGHT]
    right[column], right[column + 1] = cosine * right[column], -np.conjugate(sine) * right[column]
    scalars[NORM] = abs(right[column + 1])
    status[ITERATIONS] += 1
    if is_exhausted:
        stop(status, _EXHAUSTED)
    elif scalars[NORM].real <= scalars[TOLERANCE].real:
        stop(status, 0)


def _begin_cycle(_: Any, square: Any, scalars: Any, status: Any, work: Any) -> None:
    length = np.sqrt(square.real)
    work[_RIGHT, 0], scalars[BETA] = length, 1 / length


def _extend_basis(system: System, basis: list[ndarray], work: ndarray, column: int) -> None:
    step, w = system.sweeper.step, basis[column + 1]
    product = system.preconditioned(system.multiply(basis[column]))
    step(_begin_column, (w, product, basis[0]), _keep_projection, work, column, 0)
    for k in range(column):
        step(_project, (w, basis[k], basis[k + 1]), _keep_projection, work, column, k + 1)
    step(_project_last, (w, basis[column]), _rotate, work, column)
    step(_normalise, (w,))


def _coefficients(work: np.ndarray, count: int) -> np.ndarray:
    """By back substitution. If the last pivot is zero, the last direction is left out."""
    y = work[_RIGHT, :count].copy()
    if work[count - 1, count - 1] == 0:
        y[-1] = 0
    for k in reversed(range(count)):
        if y[k] != 0:
            y[k] /= work[k, k]
            y[:k] -= y[k] * work[k, :k]
    return y


def minimal_residuals(system: System, restart: int, callback: Callback, callback_type: str | None) -> int:
    sweeper, x, b, tolerance = system.sweeper, system.x, system.b, system.tolerance
    device, epsilon = sweeper.device, float(np.finfo(b.dtype).eps)
    measurer = Sweeper(len(b), b.dtype, device)
    r = system.first_residual()
    r_norm = system.b_norm if system.starts_at_zero else norm_of(r, measurer)
    if r_norm < tolerance:
        return 0
    # A cycle sees only the preconditioned residual, so its tolerance is adapted as SciPy's is.
    scale = system.b_norm if system.precondition is None else norm_of(system.precondition(b), measurer)
    caution, inner_tolerance = 1.0, float(scale) * min(1.0, tolerance / float(system.b_norm))
    vectors = zeros((restart + 1, len(b)), b.dtype, device=device)
    work = zeros((restart + 3, restart + 1), b.dtype, device=device)
    basis, total = [vectors[k] for k in range(restart + 1)], 0
    for _ in range(system.maxiter):
        sweeper.start(inner_tolerance)
        sweeper.step(_begin_column, (basis[0], system.preconditioned(r), r), _begin_cycle, work)
        sweeper.step(_normalise, (basis[0],))
        for column in range(min(restart, system.maxiter - total) if callback_type == "legacy" else restart):
            _extend_basis(system, basis, work, column)
            if callback is not None and callback_type != "x":
                callback(sweeper.scalars.get()[NORM].real / system.b_norm)
            if system.is_seen_to_stop(total + column):
                break
        status, small = sweeper.status.get(), work.get()
        count = int(status[ITERATIONS])
        total, estimate = total + count, abs(small[_RIGHT, count])
        with np.errstate(all="ignore"):
            y = _coefficients(small, count)
        x += asarray(y, device=device) @ vectors[:count]
        r = b - system.multiply(x)
        r_norm = norm_of(r, measurer)
        if callback is not None and callback_type == "x":
            callback(x)
        if r_norm <= tolerance:
            return 0
        if status[INFO] == _EXHAUSTED or (callback_type == "legacy" and total == system.maxiter):
            break
        caution = max(epsilon, caution / 4) if estimate <= inner_tolerance else min(1.0, 1.5 * caution)
        inner_tolerance = float(estimate) * min(caution, tolerance / float(r_norm))
    return system.maxiter
