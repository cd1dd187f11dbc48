"""A vectorized function gives the same in a kernel as outside one, and `reduce` regroups only what it may."""

import functools
import math

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_python_tasks import described, refused


@pk.vectorize(["int16(int16, int16)", "ff->f", (np.float64, np.float64)])
def distance(x, y=1):
    return abs(x - y)


@pk.vectorize
def rectified(x):
    return (0 if x < 0 else x), 2


@pytest.mark.parametrize("device", [None, "host"])
def test_in_a_kernel(device):
    def calls(small, wide, x):
        numbers = distance(small[0], small[1]), distance(y=small[0], x=x), distance(wide), distance(3, 5)
        return numbers, distance(small, 15)[0], rectified(-x), rectified(small[0])

    arguments = np.uint8([10, 20]), np.int32(7), 0.1
    assert described(pk.task(calls)(*arguments, device=device)) == described(calls(*arguments))


@refused("no signature of 'distance' takes a complex and an int safely")
def test_inputs_that_fit_no_signature():
    return distance(1j)


def larger(x, y):
    """With a docstring."""
    if y > x:
        return y
    return x


WITH_NAN = np.where(np.arange(100) == 16, math.nan, np.arange(100.0) == 17)


@pytest.mark.parametrize(
    ("function", "array", "initial", "is_parallel"),
    [
        (lambda a, b: b + a, np.arange(100), None, True),
        (lambda a, b: math.sqrt(a * a + b * b), np.arange(100.0), None, True),
        (larger, np.arange(100.0), None, True),
        (larger, WITH_NAN, None, False),
        (lambda total, x: total + x * x, np.arange(100.0), None, False),
        (lambda a, b: a + b, np.full(100, 200, np.uint8), np.int64(0), False),
        (lambda a, b: a * b, np.r_[np.zeros(16), np.full(16, 1e200)], None, False),
    ],
    ids=["sum", "hypot", "larger", "nan", "squares", "wider start", "product"],
)
def test_reduce_gives_the_fold_from_the_left(function, array, initial, is_parallel):
    expected = functools.reduce(function, array if initial is None else [initial, *array])
    with counting() as counts:
        total = pk.vectorize(identity=0)(function).reduce(array, initial=initial)
    assert total == pytest.approx(expected, rel=1e-14)
    assert (counts.launches > 1) == is_parallel


def test_a_name_that_only_looks_like_the_library_s():
    def max(a, b):
        return a - b

    assert pk.vectorize(lambda a, b: max(a, b)).reduce(np.arange(100)) == -4950
