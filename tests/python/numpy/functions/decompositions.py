"""Awkward matrices, and checks of their decompositions that do not depend on the signs of vectors."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
from linear_systems import general


def _extremes(dtype):
    return (1e-200, 1e200) if np.finfo(dtype).bits == 64 else (1e-30, 1e30)


def well_conditioned(m, n, dtype):
    """Those whose QR factorisations rounding errors do not decide."""
    a = general((m, n), dtype) + 3 * np.eye(m, n)
    small, large = _extremes(dtype)
    columns = np.where(np.arange(n) % 2, small, large)
    exact = 0 * a, np.eye(m, n), -np.eye(m, n), np.triu(a), np.eye(m, n)[::-1]
    return np.array([a, a * small, a * large, a * columns, *exact], dtype)


def awkward(m, n, dtype):
    a, k = general((m, n), dtype, 1), min(m, n)
    left, right = np.linalg.qr(a).Q, np.linalg.qr(a.T).Q
    grades = np.logspace(0, np.log10(_extremes(dtype)[0]), max(m, n))
    more = [
        np.ones((m, n)),
        np.outer(np.arange(m), np.arange(n) + 1),
        a[:, : k // 2] @ a[: k // 2],
        a * (np.arange(m) % 2)[:, None],
        a[np.arange(m) // 2],
        left * (1 + np.arange(k) // 3) @ right.T,
        left * (1 + np.arange(k) // 3) @ left.conj().T @ np.eye(m, n),
        a * grades[:m, None],
        a * grades[:n][::-1],
        1 / (1 + np.add.outer(np.arange(m), np.arange(n))),
        np.eye(m, n, 1) + np.eye(m, n, -1),
    ]
    return np.concatenate([well_conditioned(m, n, dtype), np.array(more, dtype)])


def _assert_near(got, want, sizes, dtype, side):
    error = np.abs(got - want) / np.where(sizes > 0, sizes, 1e-300) / np.finfo(dtype).eps
    assert error.max() <= 8 * side, error.reshape(len(error), -1).max(1)


def _assert_orthonormal(q):
    _assert_near(q.conj().mT.astype(complex) @ q, np.eye(q.shape[2]), np.ones(1), q.dtype, q.shape[1])


def _got(results, wanted):
    assert type(results) is type(wanted)
    assert [(x.shape, x.dtype) for x in results] == [(x.shape, x.dtype) for x in wanted]
    return [x.get() for x in results]


def check_eigh(n, dtype, values_too=False):
    lower = np.tril(awkward(n, n, dtype))
    a = np.tril(lower, -1) + np.tril(lower, -1).conj().mT + lower.real * np.eye(n, dtype=dtype)
    junk = np.where(np.tri(n, dtype=bool), lower, np.nan)
    want = np.linalg.eigh(a)
    norms = np.abs(want.eigenvalues).max(1).astype(float)[:, None, None]
    for ours, triangle in (junk, "L"), (junk.conj().mT.copy(), "u"):
        values, vectors = _got(xp.linalg.eigh(pk.asarray(ours), triangle), want)
        assert (np.diff(values) >= 0).all()
        _assert_near(values[:, None], want.eigenvalues[:, None], norms, dtype, n)
        _assert_orthonormal(vectors)
        _assert_near(a @ vectors.astype(complex), vectors * values[:, None], norms, dtype, n)
    if values_too:
        _assert_near(xp.linalg.eigvalsh(pk.asarray(junk)).get()[:, None], values[:, None], norms, dtype, n)


def check_svd(m, n, dtype, is_full=True, values_too=False):
    a, k = awkward(m, n, dtype), min(m, n)
    want = np.linalg.svd(a, is_full)
    norms = want.S[:, :1, None].astype(float)
    u, s, vh = _got(xp.linalg.svd(pk.asarray(a), is_full), want)
    assert (np.diff(s) <= 0).all() and not np.signbit(s).any()
    _assert_near(s[:, None], want.S[:, None], norms, dtype, max(m, n))
    _assert_orthonormal(u)
    _assert_orthonormal(vh.mT)
    _assert_near(u[..., :k].astype(complex) * s[:, None] @ vh[:, :k], a, norms, dtype, max(m, n))
    if values_too:
        _assert_near(xp.linalg.svdvals(pk.asarray(a)).get()[:, None], s[:, None], norms, dtype, max(m, n))


def check_qr(m, n, dtype, mode="reduced"):
    a, sure = awkward(m, n, dtype), len(well_conditioned(m, n, dtype))
    want, columns = np.linalg.qr(a, mode), np.abs(a).max(1, keepdims=True).astype(float)
    q, r = _got(xp.linalg.qr(pk.asarray(a), mode), want)
    np.testing.assert_array_equal(r, np.triu(r))
    assert not r.diagonal(0, 1, 2).imag.any()
    _assert_orthonormal(q)
    _assert_near(q.astype(complex) @ r, a, columns, dtype, m)
    _assert_near(q[:sure], want.Q[:sure], np.ones(1), dtype, 100 * m)
    _assert_near(r[:sure], want.R[:sure], columns[:sure], dtype, 100 * m)
