"""Compares FFTs of random lengths and batches with NumPy's: `python array/random_transforms.py 0:200`."""

import math
import random
import sys
from typing import NamedTuple

import numpy as np
import pyker as pk
import pyker.numpy as xp

# The largest error, in units of the type's epsilon times the result's root mean square.
MOST_ERROR = 60


class Case(NamedTuple):
    """A transform along the middle axis."""

    function: str
    precision: str
    outer: int
    length: int
    inner: int = 1


def check_case(case):
    function, precision, outer, length, inner = case
    shape = (outer, length // 2 + 1 if function == "irfft" else length, inner)
    real, imag = np.random.default_rng(length).uniform(-1, 1, (2, *shape)).astype(precision)
    a = real if function == "rfft" else real + 1j * imag
    a = a[:, :, 0] if inner == 1 else a
    x = pk.asarray(a)
    got = getattr(xp.fft, function)(x, length, 1).get()
    want = getattr(np.fft, function)(a.astype(np.result_type(a, np.float64)), length, 1)
    assert (got.shape, got.real.dtype) == (want.shape, precision), case
    error = abs(got - want).max() / np.sqrt(np.mean(abs(want) ** 2)) / np.finfo(precision).eps
    assert error < MOST_ERROR, f"{case} is out by {error} epsilons"
    assert np.array_equal(x.get(), a), f"{case} changed its input"


def random_case(seed, most_elements=2**20):
    draw = random.Random(seed)

    def up_to(most):
        return int(2 ** draw.uniform(0, math.log2(max(most, 1))))

    length = up_to(most_elements)
    if draw.random() < 0.5:
        primes, least, length = draw.sample([2, 2, 2, 3, 5, 7, 11, 13], draw.randint(1, 5)), length // 4, 1
        while length <= least:
            length *= draw.choice(primes)
    inner = draw.choice([1, up_to(most_elements // length)])
    outer = draw.choice([1, up_to(most_elements // length // inner)])
    function = draw.choice(["fft", "ifft", "rfft", "irfft"])
    return Case(function, draw.choice(["float32", "float64"]), outer, length, inner)


if __name__ == "__main__":
    for seed in range(*map(int, sys.argv[1].split(":"))):
        print(seed, case := random_case(seed), flush=True)
        check_case(case)
