"""Eigenvalues and eigenvectors of stacks of small Hermitian matrices, by Jacobi's method.

A row of `vectors` is an eigenvector. It is None where only the values are wanted.
"""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from pyker import atomic
from pyker._annotations import const
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from .factorisation import real_type
from .rotations import EPSILON, MOST_SWEEPS, is_small_side, pair_at, prepare, rotate_rows, rotated, rotation
from .teams import (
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
)

_LARGEST_IN_CLOSED_FORM = 2  # LAPACK does not iterate on these, so a NaN is no failure.


def _annihilate(work: Any, diagonal: Any, p: int, q: int) -> tuple[Any, Any]:
    """Rotates the pair's own 2 x 2 block. The sine is 0 if the element is negligible already."""
    between, zero = work[p, q], work.dtype.type(0)
    cosine, sine = np.float64(1), zero
    if squared(between) > (EPSILON / 2) ** 2 * abs(diagonal[p] * diagonal[q]):
        cosine, sine, shift = rotation(diagonal[p], diagonal[q], between)
        diagonal[p] -= shift
        diagonal[q] += shift
    work[p, q] = work[q, p] = zero
    return cosine, sine


def _sweep_in_item(form: Form, work: Any, diagonal: Any, vectors: Any) -> bool:
    n, has_rotated = len(work), False
    for p in in_order(form, 0, n):
        for q in in_order(form, p + 1, n):
            cosine, sine = _annihilate(work, diagonal, p, q)
            if sine != 0:
                has_rotated = True
                for i in in_order(form, 0, n):
                    if i != p and i != q:
                        x, y = rotated(work[p, i], work[q, i], cosine, sine.conjugate())
                        work[p, i], work[q, i], work[i, p], work[i, q] = x, y, x.conjugate(), y.conjugate()
                if vectors is not None:
                    rotate_rows(vectors, p, q, cosine, sine)
    return has_rotated


def _sweep_in_group(work: Any, diagonal: Any, vectors: Any, cosines: Any, sines: Any) -> bool:
    """The rotations of a step are applied together: from the right, and then from the left."""
    n, has_rotated = len(work), False
    for step in range((n - 1) | 1):
        for k in shared_out("group", 0, len(sines)):
            p, q = pair_at(step, k, n)
            sines[k] = 0
            if q < n:
                cosines[k], sines[k] = _annihilate(work, diagonal, p, q)
                has_rotated |= bool(sines[k] != 0)
        synchronise("group")
        for i in shared_out("group", 0, n):
            for k in range(len(sines)):
                if (sine := sines[k]) != 0:
                    p, q = pair_at(step, k, n)
                    work[i, p], work[i, q] = rotated(work[i, p], work[i, q], cosines[k], sine)
                    if vectors is not None:
                        vectors[p, i], vectors[q, i] = rotated(vectors[p, i], vectors[q, i], cosines[k], sine)
        synchronise("group")
        for i in shared_out("group", 0, n):
            for k in range(len(sines)):
                if (sine := sines[k]) != 0:
                    p, q = pair_at(step, k, n)
                    work[p, i], work[q, i] = rotated(work[p, i], work[q, i], cosines[k], sine.conjugate())
        synchronise("group")
    return has_rotated


def _load(form: Form, a: Any, is_upper: bool, work: Any, failed: Any) -> Any:
    """Mirrors the one triangle, and gives the size of this item's largest element."""
    n, number, largest = len(work), work.dtype.type, np.float64(0)
    for j in shared_out(form, 0, n):
        for i in in_order(form, j, n):
            x = number(a[j, i].conjugate() if is_upper else a[i, j])
            x = number(x.real) if i == j else x
            work[i, j], work[j, i] = x, x.conjugate()
            largest = max(largest, size_of(x))
            if n > _LARGEST_IN_CLOSED_FORM and x != x:
                atomic.or_(failed, 0, 1)
    return largest


@team_kernel
def _diagonalise(
    form: const, size: const, a: Any, is_upper: bool, values: Any, out: Any, failed: Any
) -> None:
    """The diagonal is kept apart, and that of `work` is zero."""
    n, number = size if size else a.shape[1], double_type(a)
    work, diagonal = team_matrix(form, n, n, number), team_vector(form, n, np.float64)
    vectors = None if out is None else team_matrix(form, n, n, number)
    cosines, sines = team_vector(form, (n + 1) // 2, np.float64), team_vector(form, (n + 1) // 2, number)
    votes = team_vector(form, TEAM, np.float64)
    for matrix in own_matrices(form, len(a)):
        exponent, is_finite = prepare(
            form, work, _load(form, a[matrix], is_upper, work, failed), votes, vectors
        )
        for j in shared_out(form, 0, n):
            diagonal[j], work[j, j] = work[j, j].real, 0
        synchronise(form)
        sweeps, is_moving = 0, True
        while is_moving and sweeps < MOST_SWEEPS:
            if form == "group":
                has_rotated = _sweep_in_group(work, diagonal, vectors, cosines, sines)
                is_moving = bool(team_max(form, has_rotated, votes) > 0)
            else:
                is_moving = _sweep_in_item(form, work, diagonal, vectors)
            sweeps += 1
        if is_moving:
            atomic.or_(failed, 0, 1)
        for j in shared_out(form, 0, n):
            place = place_of(diagonal, j, 1)
            value = np.ldexp(diagonal[j], -exponent) if is_finite else np.float64(np.nan)
            values[matrix, place] = np.float64(a[matrix, 0, 0].real) if n == 1 else value
            if out is not None and vectors is not None:
                for i in range(n):
                    out[matrix, i, place] = vectors[j, i] if is_finite or n == 1 else number(np.nan)


def eigh_form(a: ndarray, wants_vectors: bool) -> Form | None:
    n = a.shape[1]
    return form_for(a, n, (1 + wants_vectors) * n * n) if is_small_side(a, n) else None


def eigh(a: ndarray, form: Form, is_upper: bool, wants_vectors: bool) -> tuple[ndarray, ndarray | None]:
    """For `(count, n, n)`, not empty. It waits, to see if one has failed."""
    device, failed = a.device, zeros(1, np.int32, device=a.device)
    values = empty(a.shape[:2], real_type(a), device=device)
    vectors = empty(a.shape, a.dtype, device=device) if wants_vectors else None
    launch_teams(_diagonalise, form, a.shape[2:], a, is_upper, values, vectors, failed)
    if failed.get()[0]:
        raise LinAlgError("Eigenvalues did not converge")
    return values, vectors
