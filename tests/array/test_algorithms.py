"""The array algorithms against NumPy, in their CPU and GPU forms and on the host."""

import numpy as np
import pytest

import pyker as pk
from pyker._algorithms import launching
from pyker._algorithms.compaction import flat_nonzero
from pyker._algorithms.matmul import matmul
from pyker._algorithms.scan import scan
from pyker._algorithms.scatter import count, scatter, scatter_with
from pyker._algorithms.searching import searchsorted
from pyker._algorithms.sorting import argsort, sort


def numbers(shape, dtype, seed=0):
    """Integers from the whole range, or floats that are small and whole, so that their sums are exact."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype.kind == "b":
        return random.random(shape) < 0.1
    real, imaginary = random.integers(-3, 4, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def awkward(shape, dtype, seed=0):
    """Numbers with many ties, and for floats NaNs, infinities and zeros of both signs."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind not in "fc":
        return random.choice(numbers(300, dtype, seed), shape)
    tiny = np.finfo(dtype).smallest_subnormal
    special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny] * 5
    pool = np.concatenate([special, random.normal(size=100)])
    values = random.choice(pool, shape).astype(dtype)
    if dtype.kind == "c":
        values.imag = random.choice(pool, shape)
    return values


def backwards(values, device=None):
    """The values on a device, with every stride negative and twice as long as need be."""
    room = np.zeros([2 * n for n in values.shape], values.dtype)
    view = room[(slice(None, None, -2),) * values.ndim]
    view[...] = values
    offset = view.ctypes.data - room.ctypes.data
    return pk.asarray(room, device=device)._view(view.shape, view.strides, offset)


def transposed(values, device=None):
    return pk.asarray(np.asfortranarray(values), device=device)


def repeated(values, device=None):
    """Like `values`, whose first axis repeats one element, with a stride of 0."""
    first = pk.asarray(np.ascontiguousarray(values[:1]), device=device)
    return first._view(values.shape, (0, *first.strides[1:]), 0)


def assert_same(got, expected):
    assert got.dtype == expected.dtype and got.shape == expected.shape
    got = got.get()
    assert got.flags.c_contiguous
    for part in np.real, np.imag:
        np.testing.assert_array_equal(part(got), part(expected))


def check_scan(ufunc, values, place=pk.asarray):
    with np.errstate(all="ignore"):
        assert_same(scan(ufunc, place(values)), ufunc.accumulate(values, axis=1, dtype=values.dtype))


def check_nonzero(mask, place=pk.asarray):
    assert_same(flat_nonzero(place(mask)), np.flatnonzero(mask))


def check_sort(values, place=pk.asarray):
    got, expected = sort(place(values)), np.sort(values, kind="stable")
    assert_same(got, expected)
    zeros = expected.real == 0
    np.testing.assert_array_equal(np.signbit(got.get().real[zeros]), np.signbit(expected.real[zeros]))


def check_argsort(values, place=pk.asarray):
    assert_same(argsort(place(values)), np.argsort(values, kind="stable"))


def check_search(ordered, values, place=pk.asarray):
    for side in "left", "right":
        got = searchsorted(place(ordered), place(values), side == "right")
        assert_same(got, np.searchsorted(ordered, values, side))


def random_places(length, size):
    return np.random.default_rng(1).integers(0, length, size)


def check_scatter(length, size, dtype, place=pk.asarray, unique=False):
    places = np.random.default_rng(1).permutation(length)[:size] if unique else random_places(length, size)
    expected, values = numbers(length, dtype), numbers(size, dtype, 2)
    target = place(expected)
    scatter(target, place(places), place(values), unique)
    expected[places] = values
    assert_same(target, expected)


def check_scatter_with(ufunc, start, values, place=pk.asarray):
    places, target, expected = random_places(len(start), len(values)), place(start), start.copy()
    scatter_with(ufunc, target, place(places), place(values))
    with np.errstate(all="ignore"):
        ufunc.at(expected, places, values)
    assert_same(target, expected)


def check_count(length, size, place=pk.asarray):
    places = random_places(length, size)
    assert_same(count(place(places), length), np.bincount(places, minlength=length))


def check_matmul(batch, m, k, n, dtype, place=pk.asarray):
    a, b = numbers((batch, m, k), dtype), numbers((batch, k, n), dtype, 1)
    assert_same(matmul(place(a), place(b)), a @ b)
