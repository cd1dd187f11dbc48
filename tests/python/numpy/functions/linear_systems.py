"""Matrices for the tests of the factorisations, and checks that do not depend on their conditioning."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest


def general(shape, dtype, seed=0):
    real, imaginary = np.random.default_rng(seed).normal(size=(2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def definite(count, n, dtype):
    m = general((count, n, n), dtype)
    return (m @ m.conj().mT / n + np.eye(n)).astype(dtype)


def _assert_product(left, right, expected):
    """Within the backward error of a stable method, which elimination with the wrong pivots exceeds."""
    assert left.dtype == right.dtype == expected.dtype
    error = np.abs(left.astype(complex) @ right - expected).max(axis=(1, 2))
    scale = (np.abs(left) @ np.abs(right)).max(axis=(1, 2))
    assert (error <= 20 * np.finfo(expected.dtype).eps * scale).all(), (error / scale).max()


def check_solve(count, n, columns, dtype):
    a, b = general((count, n, n), dtype), general((count, n, columns), dtype, 1)
    a[:, 0, 0] *= 1e-6
    _assert_product(a, xp.linalg.solve(pk.asarray(a), pk.asarray(b)).get(), b)


def check_determinants(count, n, dtype):
    # Its determinant has the size 1, and it is well conditioned.
    a = np.linalg.qr(general((count, n, n), dtype)).Q * np.linspace(0.9, 1.1, n).astype(dtype)
    tolerance = 20 * n * np.finfo(dtype).eps
    ours = xp.linalg.det(pk.asarray(a)), *xp.linalg.slogdet(pk.asarray(a))
    for got, want in zip(ours, (np.linalg.det(a), *np.linalg.slogdet(a)), strict=True):
        np.testing.assert_allclose(got.get(), want, tolerance, tolerance, strict=True)


def check_singular(count, n, dtype):
    a = general((count, n, n), dtype)
    a[-1, :, n // 2] = 0
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        xp.linalg.solve(pk.asarray(a), pk.asarray(general((count, n, 2), dtype)))


def check_cholesky(count, n, dtype):
    a = definite(count, n, dtype)
    lower = xp.linalg.cholesky(pk.asarray(np.where(np.tri(n, dtype=bool), a, np.nan))).get()
    np.testing.assert_array_equal(lower, np.tril(lower))
    diagonal = lower.diagonal(0, 1, 2)
    assert (diagonal.real > 0).all() and not diagonal.imag.any()
    _assert_product(lower, lower.conj().mT, a)


def check_indefinite(count, n, dtype):
    a = definite(count, n, dtype)
    a[-1, n // 2, n // 2] = -1
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        xp.linalg.cholesky(pk.asarray(a))


def factored_panels(steps, shape):
    """What one form's `factor_panels` makes of small integers."""
    count, width, height = shape
    panels = pk.asarray(np.round(general(shape, "f4")))
    arrays = panels, pk.empty((count, height), "u4"), pk.empty((count, width), "f4")
    steps.factor_panels(*arrays)
    return [a.get() for a in arrays]
