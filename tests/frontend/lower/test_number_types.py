"""Complex numbers and float16."""

import itertools
import math

import numpy as np
import pyker as pk
import pytest
from like_python import assert_like_python
from like_python_tasks import like_python, refused
from pyker import bind, clrt, kernel

SCALARS = [1.5 - 2j, np.complex64(0.1 + 3j), np.complex128(-0.3 + 1j), 3, 0.1, True]
SCALARS += [np.float16(0.1), np.float32(0.1), np.float64(0.1), np.int8(5), np.int32(5)]


@pytest.mark.parametrize("z", SCALARS[:3], ids=repr)
def test_complex_arithmetic_with_every_type(z):
    def arithmetic(z, others):
        return tuple((z + x, x - z, z * x, x * z, z / x, x / z, z == x) for x in others)

    like_python((z, tuple(SCALARS)))(arithmetic)()


@like_python(1.5 - 2j, np.complex64(0.1 + 3j), 0j)
def test_parts_and_conversions(z):
    return (
        z.real,
        z.imag,
        z.conjugate(),
        -z,
        bool(z),
        complex(z),
        complex(1, 2) * z,
        np.complex64(z),
        complex(complex(z), 2j),
        (2).imag,
    )


@like_python(1j, 0j, np.complex64(0))
def test_only_a_python_complex_raises_for_zero(z):
    return 1 / z


@like_python(np.array([1 + 2j, -0.5j, 3], np.complex64), np.array([1 + 2j, -0.5j, 3], ">c16"))
def test_complex_arrays(a):
    total = 0
    for z in a:
        total += z * z
    a[0] = a[0] * 1j
    a.imag[1] = a.real[2]
    a[2] = 7
    return total, a.real * 2, a[::-1] + 1


@like_python(-0.5 + 0.3j, 1 + 1j)
def test_a_real_start_becomes_complex(c):
    z = 0
    for n in range(20):
        z = z * z + c
        if z.real * z.real + z.imag * z.imag > 4:
            return n, z
    return -1, z


@refused("real number", np.zeros(1), 1j)
def test_a_complex_does_not_fit_a_real_array(a, z):
    a[0] = z


@refused("does not work on complex", 1j)
def test_complex_numbers_have_no_order(z):
    return z < 1


HALVES = [0, -0.0, 0.1, -1, 3, 1e-7, 6e-5, 1000.5, 2049, 65504, math.inf, math.nan]


def test_float16_rounds_after_each_operation():
    @kernel
    @bind("global_work_size", "len(pairs)")
    def calculate(pairs, wide, gain, out):
        i = clrt.get_global_id(0)
        x, y = pairs[i]
        total = 0.0
        for _ in range(3):
            total += x * y + 0.1
        out[i] = (
            total,
            x / y - x,
            x // y,
            x % y,
            np.sqrt(x),
            max(x, y) * gain,
            gain * gain,
            np.float16(wide[i]),
            x < y,
        )
        wide[i] = x + np.int16(3) + y * np.int8(3)

    pairs = np.array(list(itertools.product(HALVES, HALVES)), np.float16)
    wide = np.linspace(-70000, 70000, len(pairs)) + 2.0**-20
    assert_like_python(calculate, pairs, wide, np.float16(1.1), np.zeros((len(pairs), 9), np.float16))


@like_python(np.float16(2.7), np.float16("inf"), np.float16("nan"))
def test_float16_conversions(x):
    kept = np.zeros(2, np.float16)
    kept[0] = 0.1
    return float(x), math.sqrt(x), np.sqrt(np.uint8(2)), kept + x, int(x)


def test_new_types_on_the_device():
    @pk.task
    def bump(h, z):
        h[:] += 1
        z[:] *= h

    h, z = pk.asarray(np.array([0.5, 2048], np.float16)), pk.asarray(np.array([1j, 2], np.complex64))
    bump(h, z)
    assert (h.get().tolist(), z.get().tolist()) == ([1.5, 2048], [1.5j, 4096])
