"""Jacobi's rotations, and what the decompositions that stand on them share."""

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from ..launching import wants_gpu_form
from .teams import Form, exponent_for, scaled, shared_out, size_of, squared, synchronise, team_max, times_real

EPSILON = 2.0**-52
MOST_SWEEPS = 128  # About ten are usual.
_LARGEST_ON_CPU, _LARGEST_ON_GPU = 32, 64


def is_small_side(a: ndarray, n: int) -> bool:
    """Rotations take several times LAPACK's work, so larger matrices are better left to the host."""
    return n <= (_LARGEST_ON_GPU if wants_gpu_form(a.device) else _LARGEST_ON_CPU)


def rotation(first: Any, second: Any, between: Any) -> tuple[Any, Any, Any]:
    """The cosine and sine that make `[[first, between], [conj(between), second]]` diagonal, and the amount
    that then passes from `first` to `second`. The angle is the smaller of the two that do."""
    gap = (second - first) * 0.5
    unit = max(abs(gap), size_of(between))
    inverse = 1 / unit
    gap, coupling = gap * inverse, times_real(between, inverse)
    square = squared(coupling)
    ratio = 1 / (gap + np.copysign(np.sqrt(gap * gap + square), gap))
    cosine = 1 / np.sqrt(1 + square * ratio * ratio)
    return (
        cosine,
        times_real(coupling, ratio * cosine),
        (times_real(coupling, ratio).conjugate() * between).real,
    )


def rotated(x: Any, y: Any, cosine: Any, sine: Any) -> tuple[Any, Any]:
    return times_real(x, cosine) - sine.conjugate() * y, times_real(y, cosine) + sine * x


def rotate_rows(rows: Any, p: int, q: int, cosine: Any, sine: Any) -> None:
    for i in range(rows.shape[1]):
        rows[p, i], rows[q, i] = rotated(rows[p, i], rows[q, i], cosine, sine)


def pair_at(step: int, k: int, n: int) -> tuple[int, int]:
    """Pair `k` of a step of the round-robin order, whose `(n - 1) | 1` steps each have disjoint pairs.

    If `n` is odd, one pair of each step has `n` for its second index.
    """
    ring = (n - 1) | 1
    p = step + k if step + k < ring else step + k - ring
    q = ring if k == 0 else step - k if step >= k else step - k + ring
    return min(p, q), max(p, q)


def prepare(form: Form, work: Any, largest: Any, votes: Any, vectors: Any) -> tuple[Any, bool]:
    """Scales the rows of `work`, given each item's `largest` element, and makes `vectors` the identity.

    It gives the exponent, and whether the matrix is finite. One that is not becomes zero.
    """
    largest = team_max(form, largest, votes)
    exponent, is_finite = exponent_for(largest), largest < np.inf
    for j in shared_out(form, 0, len(work)):
        for i in range(work.shape[1]):
            work[j, i] = scaled(work[j, i], exponent) if is_finite else work.dtype.type(0)
        if vectors is not None:
            for i in range(len(work)):
                vectors[j, i] = 1 if i == j else 0
    synchronise(form)
    return exponent, is_finite
