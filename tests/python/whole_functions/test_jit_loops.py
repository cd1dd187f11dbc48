"""Loops under `pk.jit`: those that may run in parallel do, and the others keep their order."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_whole import assert_like_python, cases, rng


def independent(a, m):
    for i in range(len(a)):
        for j in range(m.shape[1]):
            m[i, j] = a[i] * j + m[i, j]


def running_sum(a, m):
    for i in range(1, len(a)):
        a[i] += a[i - 1]


def prange_that_is_not_parallel(a, m):
    for i in pk.prange(1, len(a)):
        a[i] += a[i - 1]


def down_the_columns(a, m):
    for i in range(1, len(m)):
        m[i] = 0.5 * m[i - 1] + a[i]


def gauss_seidel(a, m):
    for i in range(1, len(m) - 1):
        for j in range(1, len(m) - 1):
            m[i, j] = 0.25 * (m[i - 1, j] + m[i + 1, j] + m[i, j - 1] + m[i, j + 1])


def totals(a, m):
    total, largest, last = 0.0, -np.inf, 0
    for i in range(len(a)):
        total += m[i] @ a
        largest = max(largest, a[i])
        last = i
    return total, largest, last


def search(a, m):
    for i in range(len(a)):
        if a[i] > 0.99:
            return i, m[i].sum()
        a[i] = 0
    return -1, 0.0


def private_arrays(a, m):
    for i in range(len(a)):
        row = m[i, : i + 1] - a[: i + 1]
        m[i, 0] = np.sum(row * row) / (1 + row.max())


def elimination(a, m):
    m += len(m) * np.eye(len(m))
    for k in range(len(m) - 1):
        m[k + 1 :, k] /= m[k, k]
        m[k + 1 :, k + 1 :] -= np.outer(m[k + 1 :, k], m[k, k + 1 :])


def histogram(a, m):
    counts = np.zeros(10, np.int64)
    for value in a:
        counts[int(value * 10)] += 1
    return counts


def until_it_converges(a, m):
    steps = 0
    while (change := np.abs(a - (new := m @ a / np.linalg.norm(m @ a))).max()) > 1e-9:
        a = new
        steps += 1
    return a, steps, change < 1


def time_steps(a, m):
    for _ in range(30):
        a[1:-1] += 0.1 * (a[2:] - 2 * a[1:-1] + a[:-2])
        a[0], a[-1] = a[1], a[-2]


def parallel_loops_in_a_time_loop(a, m):
    for _ in range(3):
        total = 0.0
        for i in pk.prange(len(a)):
            total += a[i]
        for i, j in pk.pndrange(m.shape):
            m[i, j] /= total
        a = m[0] + 1


def a_number_becomes_an_array(a, m):
    total = 0.0
    for i in range(3):
        total += m[i]
    nothing = sum(a for _ in range(len(a) - len(m)))
    return np.sort(total), sum(a * k for k in range(3))[1:], np.sum(nothing)


def a_loop_that_may_not_run(a, m):
    row = m[-1]
    for _ in range(len(a) - len(m)):
        row = (row + 1)[::-1]
    m[0, 0] = row[1]


def layouts_change(a, m):
    column = m[:, :1]
    for _ in range(2):
        column = column + np.sort(column, axis=0)
        m += m * 2
        m = (m + 1).T
        a += a * np.fft.fft(a / len(a)).real
        a = np.fft.fft(a / len(a)).real
    return column, m, a


@cases(
    a_number_becomes_an_array,
    a_loop_that_may_not_run,
    layouts_change,
    independent,
    running_sum,
    prange_that_is_not_parallel,
    down_the_columns,
    gauss_seidel,
    totals,
    search,
    private_arrays,
    elimination,
    histogram,
    until_it_converges,
    time_steps,
    parallel_loops_in_a_time_loop,
)
@pytest.mark.parametrize("size", [7, 260])
def test_loops_give_pythons_answer(function, size):
    assert_like_python(function, rng.random(size), rng.random((size, size)))


def test_a_loop_that_is_independent_only_while_its_arrays_are_apart():
    def copy_down(a, b):
        for i in range(len(a)):
            a[i] = b[i] + 1

    for make in (lambda x: (x[1:].copy(), x[:-1])), (lambda x: (x[1:], x[:-1])):
        assert_like_python(copy_down, np.zeros(100_000), make=lambda args, make=make: make(args[0].copy()))


def test_explain_says_what_became_of_loops_and_lines():
    def function(a):
        twice = a * 2
        b = twice + 1
        for i in range(len(a)):
            b[i] = i
        for i in range(1, len(a)):
            a[i] += a[i - 1]
        return b

    with counting() as counts:
        text = pk.jit(function).explain(np.ones(9))
        source = pk.jit(function).source(np.ones(9))
    assert counts.launches == counts.compiles == 0
    assert "for i in range(len(a)):\n  The loop runs in parallel." in text
    assert "for i in range(1, len(a)):\n  The loop runs in order: " in text
    assert "twice = a * 2\n  It is fused" in text
    assert "kernel void function_0(" in source


def test_new_sizes_counts_and_numbers_build_nothing():
    @pk.jit
    def smooth(a, steps, rate):
        for _ in range(steps):
            a[1:] += rate * (a[:-1] - a[1:])
        return a.sum()

    smooth(np.ones(3000), 2, 0.5), smooth(np.ones(3100), 3, 0.25)
    with counting() as counts:
        assert [smooth(np.ones(n), n % 5, 1 / n) for n in range(3200, 3210)] == list(range(3200, 3210))
    assert counts.compiles == 0


@pytest.mark.opencl
def test_a_stencil_and_its_norm_are_few_kernels():
    @pk.jit
    def step(u, v):
        flux = u[2:] - 2 * u[1:-1] + u[:-2]
        v[1:-1] = u[1:-1] + 0.1 * flux
        return np.sum(flux**2), np.abs(flux).max()

    assert step.source(np.ones(10**6), np.ones(10**6)).count("kernel void") <= 3


def test_temporaries_take_no_memory_and_dead_arrays_are_freed():
    @pk.jit
    def churn(a):
        for step in range(40):
            a = np.sqrt(a * a + 1) * 2 - np.abs(a) * (a > step) - a
        return a.sum()

    a = pk.asarray(rng.random(1 << 20))
    want = churn.__wrapped__(a.get())
    with pk.memory_limit(a.device, 4 * a.nbytes):
        assert churn(a) == pytest.approx(want)
