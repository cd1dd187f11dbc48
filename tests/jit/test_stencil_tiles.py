"""Stencils in aligned vectors, as a GPU runs them. test_under_oclgrind.py runs these with that tuning."""

import os

import numpy as np
import pyker as pk
import pytest
from pyker import bind, clrt, kernel, prange

IS_FOR_GPU = "gpu" in (os.environ.get("PYKER_TUNE"), os.environ["PYKER_DEVICE"])


def line(a, out):
    for i in prange(2, len(a) - 3):
        out[i] = a[i - 2] + a[i] * 2 + a[i + 1] - a[i + 3]


def shifted(a, out):
    for i, j in pk.pndrange(a.shape[0] - 2, a.shape[1] - 2):
        out[i + 1, j + 1] = a[i, j + 1] + a[i + 2, j + 1] * 2 + a[i + 1, j] * 3 + a[i + 1, j + 2]


def branching(a, out):
    for i in prange(1, a.shape[0] - 1):
        for j in prange(1, a.shape[1] - 1):
            around = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]
            if around % 3 == 0:
                continue
            out[i, j] += around if around % 2 else a[i, j]


def twice(a, out):
    for i in prange(1, a.shape[0]):
        for j in prange(1, a.shape[1]):
            out[i, j] = a[i - 1, j] - a[i, j]
            out[i, j] = out[i, j] + a[i, j - 1]


def solid(a, out):
    for i, j, k in pk.pndrange(a.shape):
        if 0 < i < a.shape[0] - 1 and 0 < j < a.shape[1] - 1 and 0 < k < a.shape[2] - 1:
            across = a[i - 1, j, k] + a[i + 1, j, k] * 2 + a[i, j - 1, k] * 3 + a[i, j + 1, k]
            out[i, j, k] = across + a[i, j, k - 1] - a[i, j, k + 1]


def numbers(shape, dtype):
    return np.random.default_rng(1).integers(0, 20, shape).astype(dtype)


@pytest.mark.parametrize(
    ("loop", "shape", "dtype"),
    [
        (line, (1031,), np.float32),
        (line, (700,), np.float64),
        (shifted, (19, 132), np.float32),
        (shifted, (15, 104), np.uint8),
        (branching, (17, 108), np.int32),
        (twice, (14, 54), np.int64),
        (solid, (7, 5, 100), np.int16),
    ],
)
def test_a_stencil_takes_vectors_only_where_they_are_aligned(loop, shape, dtype):
    offloaded = pk.offload(loop)
    assert (
        "an aligned vector" in offloaded.explain(numbers(shape, dtype), numbers(shape, dtype))
    ) == IS_FOR_GPU
    for view in np.s_[...], np.s_[..., 1:], np.s_[..., :-1]:
        a, expected = numbers(shape, dtype), numbers(shape, dtype)
        ours, out = pk.asarray(a), pk.asarray(expected)
        offloaded(ours[view], out[view])
        loop(a[view], expected[view])
        np.testing.assert_array_equal(out.get(), expected)


@kernel
@bind("global_work_size", "out.shape")
def ring(a, out):
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    out[i, j] = a[i - 1, j] + a[i, j - 1] * 2 + a[i, j] + a[i, j + 1]


def test_borders_wrap_and_raise():
    a, out = numbers((13, 104), np.float32), np.zeros((13, 100), np.float32)
    assert ("an aligned vector" in ring.explain(a, out)) == IS_FOR_GPU
    ring(a, out)
    np.testing.assert_array_equal(
        out, (np.roll(a, 1, 0) + 2 * np.roll(a, 1, 1) + a + np.roll(a, -1, 1))[:, :100]
    )
    with pytest.raises(IndexError, match="index 104"):
        ring(a, a.copy())
