"""The GPU's form of `convolve` and `correlate`, against NumPy."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from pyker._algorithms import convolution, launching

pytestmark = pytest.mark.opencl


@pytest.fixture(autouse=True)
def tiles_are_used(monkeypatch):
    calls, correlate = [], convolution.correlate
    monkeypatch.setattr(launching, "_FORCED_FORM", "gpu")
    monkeypatch.setattr(convolution, "_LEAST_RESULTS", 1)
    monkeypatch.setattr(convolution, "correlate", lambda *args: calls.append(args) or correlate(*args))
    yield
    assert calls


def check(a, v):
    for name in "convolve", "correlate":
        for mode in "full", "same", "valid":
            result = getattr(xp, name)(pk.asarray(a), pk.asarray(v), mode)
            np.testing.assert_array_equal(result.get(), getattr(np, name)(a, v, mode), strict=True)


def small_integers(*lengths):
    """Their sums are exact in any order."""
    random = np.random.default_rng(0)
    return [random.integers(-5, 6, length).astype(np.float32) for length in lengths]


@pytest.mark.parametrize(
    "lengths", [(7001, 129), (2304, 9), (2305, 252), (300, 2600), (5000, 4999), (10, 10)]
)
def test_lengths(lengths):
    check(*small_integers(*lengths))


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float16, np.complex64])
def test_dtypes(dtype):
    a, v = small_integers(2500, 40)
    if dtype is bool:
        a, v = a > 4, v > 4
    if dtype is np.complex64:
        a, v = a + 1j * a[::-1], v - 1j * v[::-1]
    check(a.astype(dtype), v.astype(dtype))


def test_infinity_reaches_only_its_own_products():
    a, v = (abs(each) + 1 for each in small_integers(5000, 130))
    check(a, np.where(np.arange(130) == 7, np.float32(np.inf), v))
    a[[0, 2400, -1]] = np.inf
    check(a, v)
