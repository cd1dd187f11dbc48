"""Products overflow and underflow where NumPy's do, and factorisations of float32 are as accurate."""

import os
import subprocess
import sys

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import check, check_on_host
from numpy.testing import assert_allclose

LENGTH = 70_000


def factors(dtype):
    """Rows whose parts leave the range of floats, or whose running product does."""
    big = 2.0 ** (np.finfo(dtype).maxexp * 3 // 4)

    def ones_but(*changes):
        row = np.ones(LENGTH)
        for place, values in changes:
            row[place : place + len(values)] = values
        return row

    rows = [
        np.tile([2, 0.5], LENGTH // 2),
        np.r_[1, 1, 1, 0, np.full(LENGTH - 4, -10)],
        np.r_[np.full(LENGTH - 1, -10), 0],
        np.full(LENGTH, -10),
        np.full(LENGTH, 0.75),
        np.random.default_rng(0).choice([-1, 1, 2, 0.5], LENGTH, p=[0.495, 0.495, 0.005, 0.005]),
        ones_but((0, [1 / big]), (50_000, [big, big, 1 / big])),
        ones_but((0, [big]), (50_000, [1 / big, 1 / big, big])),
        ones_but((0, [big]), (50_000, [big, 1 / big, 1 / big])),
        ones_but((0, [1 / big]), (50_000, [1 / big, big, big])),
        ones_but((0, [0]), (50_000, [np.inf])),
        ones_but((50_000, [np.nan])),
        ones_but((0, [np.inf]), (50_000, [0])),
        ones_but((0, [np.inf]), (50_000, [1 / big, -1 / big]), (60_000, [np.inf])),
        ones_but((50_000, [big, big, 0])),
    ]
    return np.array(rows, dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_products_go_from_left_to_right(dtype):
    for row in factors(dtype):
        a = pk.asarray(row)
        with np.errstate(all="ignore"):
            assert_allclose(a.prod().get(), row.prod(), rtol=1e-5)
            assert_allclose(a.cumprod().get(), row.cumprod(), rtol=1e-5)


@pytest.mark.slow
def test_products_on_a_gpu_go_from_left_to_right():
    test = f"{__file__}::test_products_go_from_left_to_right"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    done = subprocess.run(command, env={**os.environ, "PYKER_TUNE": "gpu"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_a_long_float16_product():
    check("a.prod(), a.cumprod()", exact=True, a=np.tile(np.float16([2, -0.5]), LENGTH))


def test_products_along_axes():
    a = factors(np.float32)
    check("a.prod(1), b.prod(0), b.cumprod(0), a[0].prod(initial=3e38)", exact=True, a=a, b=a.T.copy())


@pytest.mark.parametrize("axes", [None, 0, 2, (0, 2), (2, 1), ()])
def test_products_follow_the_order_in_memory(axes):
    a = np.random.default_rng(0).choice([1e200, 1e-200, 1], (40, 3, 50)).transpose(2, 0, 1)
    check_on_host(
        f"a.prod({axes}), a.prod({axes}, keepdims=True, initial=1e200, where=a != 1)", exact=True, a=a
    )


def test_a_scan_has_its_operands_layout():
    a = np.arange(24.0).reshape(2, 3, 4).transpose(1, 2, 0)
    check_on_host("[(a.cumsum(k), a.cumsum(k).strides) for k in range(3)]", a=a)


def test_float16_overflows_where_it_does_in_numpy():
    a = np.float16([[200, -200, 300], [1e-4, 1e-4, 1e-4]])
    check_on_host(
        "a.var(1), a.std(), xp.linalg.norm(a), xp.linalg.norm(a[1]), xp.linalg.norm(a, axis=1)", a=a
    )


def test_integer_weights_between_given_edges_are_exact():
    check_on_host("xp.histogram(a, [0, 2, 4], weights=w)", a=np.arange(3), w=np.array([2**60, 1, 3]))


@pytest.mark.parametrize("name", ["solve", "inv", "det", "slogdet", "cholesky"])
def test_single_precision_is_factored_in_double(name):
    hilbert = (1 / (1 + np.add.outer(range(6), range(6)))).astype(np.float32)
    operands = (hilbert, hilbert[0] ** 2) if name == "solve" else (hilbert,)
    ours, theirs = getattr(xp.linalg, name)(*map(pk.asarray, operands)), getattr(np.linalg, name)(*operands)
    assert np.array(ours).dtype == np.float32
    assert_allclose(np.array(ours), theirs, rtol=1e-6)
