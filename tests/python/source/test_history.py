"""A call gives the same whether a global is still a constant, or has changed and is a hidden argument."""

import math

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_python_tasks import described

TASK = """
@pk.task
def f(a):
    return {}
"""
A = np.linspace(0.1, 9, 50)


def module_of(text, n):
    return pk.from_source(text, globals={"pk": pk, "np": np, "math": math, "N": n})


@pytest.mark.parametrize(
    ("expression", "value", "other"),
    [
        ("N * N * N / 7", 10**7, 5),
        ("(1 << N) - 1 >> 40", 70, 5),
        ("N**30 % 1000", 7, 2),
        ("len(a) ** N", -2, 2),
        ("math.factorial(N) / 1e20", 25, 3),
        ("sum(x**N for x in a)", 2.0, 2.5),
        ("np.float32(a[1]) * (np.float32(3) if N else 0.1)", 0, 1),
    ],
)
def test_a_number_that_comes_back(expression, value, other):
    module = module_of(TASK.format(expression), value)
    first = described(module.f(A))
    assert module.f(A) == module.f.__wrapped__(A)
    module.N = other
    module.f(A)
    module.N = value
    assert described(module.f(A)) == first


def test_a_large_number_that_comes_after_small_ones():
    module = module_of(TASK.format("N * N * N / 8"), 1)
    for module.N in 1, 2, 3, 10**7, 4:
        assert module.f(A) == module.N**3 / 8


def test_in_a_parallel_loop():
    text = "@pk.offload\ndef f(a):\n    for i in pk.prange(2):\n        a[i] = N * N * N / 8\n    return a[0]"
    module = module_of(text, 1)
    for module.N in 1, 2, 10**7:
        assert module.f(np.zeros(2)) == module.N**3 / 8


def test_the_dtype_of_a_vectorized_function():
    module = module_of("@pk.vectorize\ndef f(x):\n    return x if N else x / 2", True)
    for module.N, dtype in (True, np.int8), (False, np.float64), (True, np.int8):
        assert module.f(np.int8([4])).dtype == dtype


def test_a_test_of_a_changing_number_costs_one_build_for_each_outcome():
    module = module_of(TASK.format("a[N] if N % 2 else -a[N + 1]"), 0)
    with counting() as counts:
        for module.N in range(12):
            assert module.f(A) == module.f.__wrapped__(A)
    assert counts.compiles <= 3


def test_an_int_beyond_64_bits_is_never_stale():
    module = module_of(TASK.format("N // 3 % 1000, N / 4"), 0)
    for module.N in 2**64 - 1, 5, 1 << 64, -(3**70), 2**64 - 1:
        assert module.f(A) == module.f.__wrapped__(A)
    module.N = 1 << 127
    with pytest.raises(pk.CompileError, match="does not fit in 64 bits"):
        module.f(A)
