"""Singular value decompositions of stacks of small matrices, by one-sided Jacobi rotations.

Rotations from the right make the columns of a tall matrix orthogonal. Its QR factorisation, with the larger
columns first, then has the singular values on its diagonal, and gives an orthogonal U whatever the rank.
A row of `work` is a column of the matrix, and a row of `vectors` is a column of V.
"""

from typing import Any

import numpy as np

from pyker import atomic
from pyker._annotations import const
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from .householder import form_q, scale_columns, team_reflectors, triangularise
from .matmul import matmul
from .qr import qr
from .rotations import EPSILON, MOST_SWEEPS, is_small_side, pair_at, prepare, rotate_rows, rotation
from .teams import (
    LEAST_SQUARE,
    TEAM,
    Form,
    double_type,
    form_for,
    in_order,
    launch_teams,
    own_matrices,
    place_of,
    shared_out,
    size_of,
    squared,
    synchronise,
    team_kernel,
    team_matrix,
    team_max,
    team_vector,
    times_real,
)


def _orthogonalise(work: Any, vectors: Any, noise: Any, p: int, q: int, tolerance: Any) -> bool:
    first, second, between = np.float64(0), np.float64(0), work.dtype.type(0)
    for i in range(work.shape[1]):
        first += squared(work[p, i])
        second += squared(work[q, i])
        between += work[p, i].conjugate() * work[q, i]
    if first <= noise[p] or second <= noise[q]:
        return False
    if size_of(between) <= tolerance * np.sqrt(first) * np.sqrt(second):
        return False
    cosine, sine, _ = rotation(first, second, between)
    rotate_rows(work, p, q, cosine, sine)
    if vectors is not None:
        rotate_rows(vectors, p, q, cosine, sine)
    return True


def _find_noise(form: Form, work: Any, noise: Any) -> None:
    """The sum of squares at which a column is only rounding errors, which could shrink for ever."""
    for j in shared_out(form, 0, len(work)):
        total = np.float64(0)
        for i in range(work.shape[1]):
            total += squared(work[j, i])
        noise[j] = max(EPSILON**2 * total, LEAST_SQUARE)
    synchronise(form)


def _sweep(form: Form, work: Any, vectors: Any, noise: Any, tolerance: Any, votes: Any) -> bool:
    n, has_rotated = len(work), False
    if form == "group":
        for step in range((n - 1) | 1):
            for k in shared_out(form, 0, (n + 1) // 2):
                p, q = pair_at(step, k, n)
                if q < n:
                    has_rotated |= _orthogonalise(work, vectors, noise, p, q, tolerance)
            synchronise(form)
        return bool(team_max(form, has_rotated, votes) > 0)
    for p in in_order(form, 0, n):
        for q in in_order(form, p + 1, n):
            has_rotated |= _orthogonalise(work, vectors, noise, p, q, tolerance)
    return has_rotated


def _exchange_with_next(rows: Any, p: int) -> None:
    for i in range(rows.shape[1]):
        rows[p, i], rows[p + 1, i] = rows[p + 1, i], rows[p, i]


def _sort_columns(form: Form, work: Any, vectors: Any, exponents: Any) -> None:
    """An odd-even transposition sort. The order need only be right to within a few powers of two."""
    for step in range(len(work)):
        for p in shared_out(form, 0, len(work) - 1):
            if (p + step) & 1 and exponents[p] > exponents[p + 1]:
                exponents[p], exponents[p + 1] = exponents[p + 1], exponents[p]
                _exchange_with_next(work, p)
                if vectors is not None:
                    _exchange_with_next(vectors, p)
        synchronise(form)


def _load(form: Form, a: Any, work: Any, failed: Any) -> Any:
    """It gives the size of this item's largest element."""
    largest = np.float64(0)
    for j in shared_out(form, 0, len(work)):
        for i in range(work.shape[1]):
            work[j, i] = x = work.dtype.type(a[i, j])
            largest = max(largest, size_of(x))
            if x != x:
                atomic.or_(failed, 0, 1)
    return largest


@team_kernel
def _decompose(
    form: const, rows: const, columns: const, u_columns: const, a: Any, u: Any, s: Any, vh: Any, failed: Any
) -> None:
    m, n, number = rows if rows else a.shape[1], columns if columns else a.shape[2], double_type(a)
    width = n if u is None else u_columns if u_columns else u.shape[2]
    whole, found = team_matrix(form, width, m, number), team_reflectors(form, n, number)
    work, vectors = whole[:n], None if u is None else team_matrix(form, n, n, number)
    exponents, values = team_vector(form, n, np.int32), team_vector(form, n, np.float64)
    noise, votes = team_vector(form, n, np.float64), team_vector(form, TEAM, np.float64)
    for matrix in own_matrices(form, len(a)):
        exponent, is_finite = prepare(form, work, _load(form, a[matrix], work, failed), votes, vectors)
        _find_noise(form, work, noise)
        sweeps, is_moving = 0, True
        while is_moving and sweeps < MOST_SWEEPS:
            # The tolerance grows slowly, so that rounding errors cannot keep a pair turning.
            is_moving = _sweep(form, work, vectors, noise, EPSILON * np.sqrt(m) * (1 + sweeps // 16), votes)
            sweeps += 1
        if is_moving:
            atomic.or_(failed, 0, 1)
        scale_columns(form, work, exponents)
        _sort_columns(form, work, vectors, exponents)
        triangularise(form, work, n, found)
        for j in shared_out(form, 0, n):
            values[j] = np.ldexp(abs(found.diagonal[j]), -exponents[j] - exponent)
        synchronise(form)
        # A factor of NaN marks all the results of a matrix that has none.
        one = np.float64(1 if is_finite and not is_moving else np.nan)
        if u is not None:
            form_q(form, whole, width, found)
            for j in shared_out(form, n, width):
                for i in range(m):
                    u[matrix, i, j] = times_real(whole[j, i], one)
        for j in shared_out(form, 0, n):
            place = place_of(values, j, -1)
            s[matrix, place] = values[j] * one
            if u is not None and vectors is not None:
                for i in range(m):
                    u[matrix, i, place] = times_real(whole[j, i], -one if found.diagonal[j] < 0 else one)
                for i in range(n):
                    vh[matrix, place, i] = times_real(vectors[j, i].conjugate(), one)


def _svd_form(a: ndarray, m: int, u_columns: int) -> Form | None:
    """For matrices like those of `a`, but with `m` rows. Without `u_columns`, only for the values."""
    n = a.shape[2]
    return form_for(a, m, u_columns * m + n * n if u_columns else n * m) if is_small_side(a, n) else None


def can_decompose(a: ndarray, wants_vectors: bool) -> bool:
    """Whether `(count, m, n)` has few enough columns."""
    return _svd_form(a, a.shape[2], a.shape[2] if wants_vectors else 0) is not None


def _decompose_by_qr(a: ndarray, u: ndarray | None, s: ndarray, vh: ndarray | None) -> ndarray:
    """The singular values of a long matrix are those of its R."""
    (count, _, n), device, number = a.shape, a.device, double_type(a)
    r = empty((count, n, n), number, device=device)
    if u is None:
        qr(a, None, r)
        return svd(r, None, s, None)
    q = u if u.dtype == number else empty(u.shape, number, device=device)
    qr(a, q, r)
    failed = svd(r, u_of_r := empty(r.shape, number, device=device), s, vh)
    with use(device):
        u[..., :n] = matmul(q[..., :n], u_of_r)
        if q is not u:
            u[..., n:] = q[..., n:]
    return failed


def svd(a: ndarray, u: ndarray | None, s: ndarray, vh: ndarray | None) -> ndarray:
    """Fills the results for `(count, m, n)` with `m >= n > 0`, which it `can_decompose`. It does not wait.

    It gives an array of one element, which is not 0 if a matrix has a NaN or has not converged.
    """
    (_, m, n), u_columns = a.shape, 0 if u is None else u.shape[2]
    if (form := _svd_form(a, m, u_columns)) is None:
        return _decompose_by_qr(a, u, s, vh)
    failed = zeros(1, np.int32, device=a.device)
    launch_teams(_decompose, form, (m, n, u_columns), a, u, s, vh, failed)
    return failed
