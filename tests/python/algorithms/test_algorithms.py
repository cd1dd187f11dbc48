"""The array algorithms against NumPy, in their CPU and GPU forms and on the host.

Builds are slow, so each test takes few dtypes. As a script, this checks every dtype, or those that are named,
in the form that suits the device.
"""

import sys

import numpy as np
import pyker as pk
import pytest
from pyker._algorithms import launching
from pyker._algorithms.linalg.matmul import matmul
from pyker._algorithms.scan.compaction import flat_nonzero
from pyker._algorithms.scan.inclusive import scan
from pyker._algorithms.scatter import count, scatter, scatter_with, weigh_in_parts
from pyker._algorithms.sort import radix_sort_gpu
from pyker._algorithms.sort.binary_search import searchsorted
from pyker._algorithms.sort.row_sort import argsort, sort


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


def backwards(values):
    """The values on a device, with every stride negative and twice as long as need be."""
    room = np.zeros([2 * n for n in values.shape], values.dtype)
    view = room[(slice(None, None, -2),) * values.ndim]
    view[...] = values
    offset = view.ctypes.data - room.ctypes.data
    return pk.asarray(room)._view(view.shape, view.strides, offset)


def transposed(values):
    return pk.asarray(np.asfortranarray(values))


def repeated(values):
    """Like `values`, whose first axis repeats one element, with a stride of 0."""
    first = pk.asarray(np.ascontiguousarray(values[:1]))
    return first._view(values.shape, (0, *first.strides[1:]), 0)


def assert_same(got, expected):
    assert got.dtype == expected.dtype and got.shape == expected.shape
    got = got.get()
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


def check_radix_on_gpu(values, place=pk.asarray):
    """Directly, since only millions of elements would lead there."""
    keys, order = pk.empty(values.shape, values.dtype), pk.empty(values.shape, np.int64)
    radix_sort_gpu.radix_sort(place(values), keys, order)
    assert_same(order, np.argsort(values, kind="stable"))
    assert keys.get().tobytes() == np.take_along_axis(values, order.get(), 1).tobytes()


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


def check_dtype(dtype):
    """Every kernel of the device's form."""
    for shape in (3, 5, 2), (1, 70_001, 1), (1, 1000, 70):
        if dtype != "float16" or shape[1] < 100:
            check_scan(np.add, numbers(shape, dtype))
        check_scan(np.fmax, awkward(shape, dtype))
    for shape in (5, 9), (40, 300), (2, 6000):
        check_sort(awkward(shape, dtype))
        check_argsort(awkward(shape, dtype))
    check_search(np.sort(awkward(100, dtype)), awkward(300, dtype, 1))
    check_scatter(50, 20, dtype, unique=True)
    for length, size in (10, 30), (100, 1000), (10_000, 500):
        check_scatter(length, size, dtype)
        check_scatter_with(np.add, numbers(length, dtype), numbers(size, dtype))
    for sizes in (2, 3, 4, 5), (1, 70, 600, 40):
        check_matmul(*sizes, dtype)


@pytest.fixture(params=["cpu", "gpu"])
def form(request, monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", request.param)


@pytest.mark.parametrize(("length", "size"), [(1, 10), (100, 50_000), (4000, 9000), (4001, 100), (5, 0)])
def test_weights_at_places(form, length, size):
    places, weights = np.random.default_rng(0).integers(0, length, size), numbers(size, "float64")
    parts = weigh_in_parts(pk.asarray(places), pk.asarray(weights), length)
    assert_same(parts.sum(0), np.bincount(places, weights, length).astype(np.float64))


def test_on_the_host():
    with pk.use("host"):
        for dtype in "bool", "int8", "float32", "complex128":
            check_dtype(dtype)
        check_nonzero(numbers(100, bool))
        check_count(10, 100)
        check_scatter(10, 100, "int32", backwards)
        assert sort(pk.zeros((2, 2))).device.kind == "host"


@pytest.mark.parametrize("device", [None, "host"])
def test_nothing(device):
    def place(values):
        return pk.asarray(values, device=device)

    for shape in (0, 3, 2), (2, 0, 2), (2, 3, 0):
        check_scan(np.add, np.zeros(shape), place)
    for shape in (0, 3), (3, 0):
        check_sort(np.zeros(shape), place)
        check_argsort(np.zeros(shape), place)
    check_nonzero(np.zeros(0, bool), place)
    check_search(np.zeros(0), np.ones(3), place)
    check_search(np.ones(3), np.zeros(0), place)
    check_scatter(5, 0, "float64", place)
    check_scatter_with(np.add, np.ones(5), np.ones(0), place)
    check_count(5, 0, place)
    for sizes in (0, 2, 2, 2), (2, 0, 2, 2), (2, 2, 0, 2), (2, 2, 2, 0):
        check_matmul(*sizes, "float64", place)


@pytest.mark.slow
def test_scan_of_each_shape(form):
    for shape in (
        (1, 1, 1),
        (5000, 7, 2),
        (1, 3840, 1),
        (1, 300_001, 1),
        (3, 9000, 3),
        (1, 3000, 33),
        (2, 3, 2500),
    ):
        check_scan(np.add, numbers(shape, "int16"), backwards)
    check_scan(np.add, np.ones((3, 5000, 2), "int16"), repeated)


def test_scan_keeps_the_first_nan(form):
    values = numbers((1, 70_000, 1), "complex64")
    values[0, 40_000::1000, 0] = [complex(k, np.nan) for k in range(30)]
    check_scan(np.maximum, values)


def test_scan_that_is_not_associative(form):
    check_scan(np.subtract, numbers((1, 70_000, 1), "int32"))


def test_flat_nonzero(form):
    for size in 1, 129, 3840, 200_001:
        for mask in numbers(size, bool), np.zeros(size, bool), np.ones(size, bool):
            check_nonzero(mask, backwards)


@pytest.mark.slow
def test_argsort_of_each_shape(form):
    for shape in (1, 1), (700, 9), (301, 70), (3, 2816), (2, 2817), (1, 70_001):
        check_argsort(awkward(shape, "float32"), backwards)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "float16", "complex128"])
def test_sort(form, dtype):
    check_sort(awkward((9, 1000), dtype))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "complex128"])
def test_a_gpus_radix_sort(dtype):
    for shape in (1, 1), (2, 3328), (3, 7001):
        check_radix_on_gpu(awkward(shape, dtype))
    check_radix_on_gpu(np.ones((1, 7001), dtype))


@pytest.mark.slow
def test_millions_of_elements_are_sorted_on_a_gpu(monkeypatch):
    monkeypatch.setattr(launching, "_FORCED_FORM", "gpu")
    check_sort(numbers((2, 2**22 + 5), "int16"))


def test_search(form):
    for size in 1, 2, 3, 100:
        check_search(np.sort(awkward(size, "complex64")), awkward(333, "complex64", 1), backwards)


def test_the_last_of_equal_places_wins(form):
    check_scatter(50, 20, "float32", unique=True)
    for length, size in (10, 30), (100, 1000), (10_000, 500), (1_100_000, 70_000):
        check_scatter(length, size, "float32")


def test_a_target_without_a_stride(form):
    target, places = repeated(np.zeros(1000)), pk.asarray(np.arange(1000))
    scatter_with(np.add, target, places, pk.asarray(np.ones(1000)))
    assert_same(target, np.full(1000, 1000.0))


def test_floats_meet_their_values_in_order(form):
    values = np.random.default_rng(0).normal(size=500)
    for length in 1, 7, 1000:
        check_scatter_with(np.add, np.ones(length, "float32"), values)


def test_integers_are_cast_after_each_step(form):
    check_scatter_with(np.subtract, numbers(7, "int32"), numbers(500, "int64"))
    check_scatter_with(np.maximum, numbers(7, "int32"), numbers(500, "int64"))


def test_count(form):
    for length, size in (1, 5), (3, 200_000), (4096, 10_000), (4097, 10_000):
        check_count(length, size)


@pytest.mark.slow
def test_matmul_of_each_shape(form):
    small = (1, 1, 1, 1), (5000, 2, 3, 3), (1, 3, 9000, 2)
    for sizes in *small, (3, 67, 13, 30), (1, 17, 1501, 19), (1, 9, 130, 300):
        check_matmul(*sizes, "int32", backwards)


def test_matmul_of_large_transposed_and_repeated_matrices(form):
    a, b = numbers((1, 130, 19), "float32").repeat(70, axis=0), numbers((70, 19, 259), "float32")
    assert_same(matmul(repeated(a), transposed(b)), a @ b)


def test_float16_is_summed_in_float32(form):
    ones = np.ones((40, 20, 3001), "float16")
    got = matmul(pk.asarray(ones), pk.asarray(ones.transpose(0, 2, 1)))
    assert_same(got, np.full((40, 20, 20), 3001, "float16"))


def test_matmul_of_bools():
    check_matmul(2, 5, 40, 6, "bool")


if __name__ == "__main__":
    every = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
    for name in sys.argv[1:] or [*every, "float16", "float32", "float64", "complex64", "complex128"]:
        check_dtype(name)
        print(f"{name} agrees with NumPy on {pk.last_device().name}", flush=True)
