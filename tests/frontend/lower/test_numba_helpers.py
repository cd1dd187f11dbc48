"""An @njit helper gives in a kernel what Numba gives to Python."""

import math

import numba
import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python, refused
from numba.extending import register_jitable

BYTES = np.uint8([200, 220, 7])
SINGLES = np.float32([0.1, 2.7, -3])


@numba.njit
def integers(x, y):
    return (
        x + y,
        x - y + 0,
        x * y,
        x // y,
        x % y,
        x / y,
        x & y,
        x << 3,
        x >> 1,
        -x + 0,
        ~x + 0,
        x < y,
        min(x, y) - 300,
    )


@like_python(
    (BYTES[0], BYTES[1]), (np.int8(-128), BYTES[2]), (np.int32(2**31 - 1), 3), (5, 0), (np.uint64(9), -2)
)
def test_integers_widen(x, y):
    return integers(x, y)


@numba.njit
def hashed(h, n):
    for k in range(n):
        h = (h ^ k) * 1099511628211
    return h, h < (1 << 64) - 1, 2**-1


@like_python((3, 10))
def test_ints_wrap(h, n):
    return hashed(h, n)


@numba.njit
def floats(x, y, n):
    best = 0.1
    if x > 5:
        best = x
    return (
        x * 0.1,
        x * y,
        x * 3,
        x**2,
        float(x) * y,
        best * y,
        max(x, 0) * y,
        math.sqrt(x),
        math.sqrt(n),
        int(y),
        round(y),
        x / n,
    )


@like_python(
    (SINGLES[0], SINGLES[1], BYTES[2]),
    (SINGLES[2], SINGLES[1], BYTES[2]),
    (SINGLES[0], SINGLES[1], np.uint8(0)),
)
def test_floats(x, y, n):
    return floats(x, y, n)


@numba.njit
def quiet(x):
    return math.exp(x), math.log(-x), x**0.5, (-x) ** 0.5 > 0, math.floor(x), math.trunc(x)


@like_python(1024.0, np.float32(256))
def test_math_does_not_raise(x):
    return quiet(x)


@numba.njit(error_model="numpy")
def ratio(x, y):
    return x / y, x // y


@like_python((1, 0))
def test_numpy_s_error_model(x, y):
    return ratio(x, y)


@register_jitable
def doubled(x):
    return x + x


@numba.njit
def total_of(row, scale=None):
    total = 0
    for x in row:
        total += doubled(x)
    return total if scale is None else total * scale


@like_python(BYTES, SINGLES, SINGLES[:0])
def test_a_sum_has_one_type_and_plain_functions_follow_their_caller(row):
    return total_of(row), total_of(row, 0.5), doubled(np.uint8(len(row) + 200))


@numba.njit
def either(x, halves):
    return x / 2 if halves else x


@like_python(3)
def test_a_constant_argument_drops_no_type(x):
    return either(x, False)


@numba.njit
def with_arrays(a, counts):
    counts[0] += 200
    return (a * 0.1)[0], (a * 3)[1], np.sqrt(a * a)[0], np.abs(a).max(), a[0] * 1j + 1


@like_python((SINGLES, np.int8([100])))
def test_arrays(a, counts):
    return with_arrays(a, counts)


@numba.njit
def mean_of(a, b):
    return ((a + b) // 2)[0]


@refused("cannot give what Numba gives for '\\+' of uint8", BYTES)
def test_small_integer_arrays_are_refused(a):
    return mean_of(a, a)


def test_types_for_locals_are_refused():
    narrowed = numba.njit(locals={"x": numba.int8})(doubled)
    with pytest.raises(pk.CompileError, match="a Numba function"):
        pk.task(lambda x: narrowed(x))(1)


@numba.njit
def count(bins, x):
    bins[x % len(bins)] += 1


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32])
def test_a_helper_s_updates_in_a_parallel_loop(dtype):
    @pk.offload
    def histogram(bins, a):
        for i in pk.prange(len(a)):
            count(bins, a[i])

    bins = np.zeros(4, dtype)
    histogram(bins, np.arange(4000))
    assert bins.tolist() == [1000] * 4


@numba.njit
def squared(x):
    return x * x


@like_python((SINGLES, 0), (SINGLES, 2))
def test_each_type_of_an_argument_has_its_own_version(a, n):
    x = 3
    for k in range(n):
        x = a[k]
    return squared(x)


@numba.njit
def scrambled(x):
    return np.uint64(x) * np.uint64(0x9E3779B97F4A7C15)


@numba.njit
def mean_of_two(x, y):
    return (x + y) // np.uint8(2)


def test_unsigned_results_are_python_s_ints():
    def loop(pixels, out):
        total = 0
        for i in pk.prange(len(out)):
            h = scrambled(i)
            out[i] = h, h % 1000, h >> 11, scrambled(h >> 1)
            total += mean_of_two(pixels[0], pixels[1]) - 300 + mean_of_two(pixels[2], pixels[2])
        return total, out.tolist()

    assert pk.offload(loop)(BYTES, np.zeros((6, 4), np.uint64)) == loop(BYTES, np.zeros((6, 4), np.uint64))


def test_a_sum_of_unsigned_results():
    @pk.offload
    def total_of_means(pixels):
        total = 0
        for i in pk.prange(len(pixels)):
            total += mean_of_two(pixels[i], pixels[0])
        return total

    assert total_of_means(BYTES) == 513
