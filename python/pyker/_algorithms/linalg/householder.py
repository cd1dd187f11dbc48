"""Householder's QR factorisation of a small matrix, with LAPACK's reflectors and so with its signs.

A row of `work` is a column of the matrix. Each is scaled by a power of two of its own, which changes no
reflector. Reflector `k` is `I - tau * v * conj(v).T`, where `v` is 1 at `k`, and below that is column `k`
times its factor. The column itself is left as it is, so that other items can read it meanwhile.
"""

from typing import Any, NamedTuple

import numpy as np

from pyker._annotations import const
from pyker._array.ndarray import ndarray
from .factorisation import over_real
from .teams import (
    LEAST_SQUARE,
    Form,
    double_type,
    exponent_for,
    form_for,
    in_order,
    launch_teams,
    own_matrices,
    scaled,
    shared_out,
    size_of,
    squared,
    synchronise,
    team_kernel,
    team_matrix,
    team_vector,
)

_LEAST_NORM = 1e-300


class Reflectors(NamedTuple):
    diagonal: Any  # That of R, which is real.
    taus: Any
    factors: Any


def team_reflectors(form: Form, count: int, number: Any) -> Reflectors:
    return Reflectors(
        team_vector(form, count, np.float64),
        team_vector(form, count, number),
        team_vector(form, count, number),
    )


def reflector(head: Any, tail: Any) -> tuple[Any, Any, Any]:
    """The element of R, tau and the factor, from the diagonal element and the sum of the squares below it."""
    total, zero = squared(head) + tail, type(head)(0)
    is_negligible = total < LEAST_SQUARE
    norm = abs(head) if is_negligible else np.sqrt(total)
    if ((tail == 0 or is_negligible) and head.imag == 0) or norm < _LEAST_NORM:
        return head.real, zero, zero
    beta = -np.copysign(norm, head.real)
    return beta, over_real(beta - head, beta), zero if is_negligible else 1 / (head - beta)


def scale_columns(form: Form, work: Any, exponents: Any) -> None:
    """A zero column gets the highest exponent."""
    for j in shared_out(form, 0, len(exponents)):
        largest = np.float64(5e-324)
        for i in range(work.shape[1]):
            largest = max(largest, size_of(work[j, i]))
        exponents[j] = exponent_for(largest)
        for i in range(work.shape[1]):
            work[j, i] = scaled(work[j, i], exponents[j])
    synchronise(form)


def _reflect(work: Any, k: int, j: int, tau: Any, factor: Any) -> None:
    if tau != 0:
        total = work.dtype.type(0)
        for i in range(k + 1, work.shape[1]):
            total += work[k, i].conjugate() * work[j, i]
        amount = tau * (work[j, k] + factor.conjugate() * total)
        work[j, k] -= amount
        amount *= factor
        for i in range(k + 1, work.shape[1]):
            work[j, i] -= amount * work[k, i]


def triangularise(form: Form, work: Any, n: int, found: Reflectors) -> None:
    """Leaves R above the diagonal of the first `n` columns. Each item finds the reflector for itself."""
    for k in in_order(form, 0, len(found.taus)):
        tail = np.float64(0)
        for i in range(k + 1, work.shape[1]):
            tail += squared(work[k, i])
        beta, tau, factor = reflector(work[k, k], tail)
        for j in shared_out(form, k, n):
            if j == k:
                found.diagonal[k], found.taus[k], found.factors[k] = beta, tau, factor
            else:
                _reflect(work, k, j, tau.conjugate(), factor)
        synchronise(form)


def form_q(form: Form, work: Any, width: int, found: Reflectors) -> None:
    """Overwrites the first `width` columns with those of Q, from the last reflector to the first."""
    count, zero = len(found.taus), work.dtype.type(0)
    for j in shared_out(form, count, width):
        for i in range(work.shape[1]):
            work[j, i] = 1 if i == j else 0
    synchronise(form)
    for step in in_order(form, 0, count):
        k = count - 1 - step
        tau, factor = found.taus[k], found.factors[k]
        for j in shared_out(form, k + 1, width):
            _reflect(work, k, j, tau, factor)
        synchronise(form)
        for i in shared_out(form, 0, work.shape[1]):
            work[k, i] = zero if i < k else 1 - tau if i == k else zero - tau * (factor * work[k, i])
        synchronise(form)


@team_kernel
def _factor(
    form: const, rows: const, columns: const, q_columns: const, a: Any, q: Any, r: Any, taus: Any
) -> None:
    m, n, number = rows if rows else a.shape[1], columns if columns else a.shape[2], double_type(a)
    width = 0 if q is None else q_columns if q_columns else q.shape[2]
    work, exponents = team_matrix(form, max(n, width), m, number), team_vector(form, n, np.int32)
    found = team_reflectors(form, min(m, n), number)
    for matrix in own_matrices(form, len(a)):
        for j in shared_out(form, 0, n):
            for i in range(m):
                work[j, i] = a[matrix, i, j]
        scale_columns(form, work, exponents)
        triangularise(form, work, n, found)
        for j in shared_out(form, 0, n):
            for i in in_order(form, 0, m):
                value = number(0)
                if i <= j:
                    value = scaled(number(found.diagonal[i]) if i == j else work[j, i], -exponents[j])
                elif taus is not None:
                    value = work[j, i] * found.factors[j]
                if i < r.shape[1]:
                    r[matrix, i, j] = value
        if taus is not None:
            for k in shared_out(form, 0, min(m, n)):
                taus[matrix, k] = found.taus[k]
        if q is not None:
            synchronise(form)
            form_q(form, work, width, found)
            for j in shared_out(form, 0, width):
                for i in range(m):
                    q[matrix, i, j] = work[j, i]


def qr_form(a: ndarray, q_columns: int) -> Form | None:
    _, m, n = a.shape
    return form_for(a, max(m, n), max(n, q_columns) * m + 2 * n)


def factor_small(a: ndarray, form: Form, q: ndarray | None, r: ndarray, taus: ndarray | None) -> None:
    """With `taus`, `r` gets the reflectors below its diagonal, and else zeros."""
    launch_teams(_factor, form, (*a.shape[1:], 0 if q is None else q.shape[2]), a, q, r, taus)
