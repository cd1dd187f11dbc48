"""Time loops that swap or rebind their arrays. On an OpenCL device, one with small steps is one kernel."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_whole import assert_like_python, cases, rng


def swaps(u, v, steps):
    given = u
    for _ in range(steps):
        v[1:-1] = 0.5 * (u[2:] + u[:-2])
        u, v = v, u
    u[0] = -1
    return u, v, given


def keeps_two_levels(u, previous, steps):
    for _ in range(steps):
        previous, u = u, 2 * u - previous + 0.1 * (np.roll(u, 1) + np.roll(u, -1) - 2 * u)
    previous[0] = -1
    return u, previous


def writes_and_rebinds(u, v, steps):
    for step in range(steps):
        u[step % 5] += 1
        u = u[::-1] * 0.5 + v
        v = v - 0.1 * u
    return u, v


def converges(u, v, steps):
    count = 0
    while True:
        new = u.copy()
        new[1:-1] = 0.5 * (u[2:] + u[:-2])
        change, u, count = np.abs(new - u).max(), new, count + 1
        if change < 1e-3 or count > steps:
            return u, count


def keeps_the_best(u, v, steps):
    best = v
    for _ in range(steps):
        u = np.cos(3 * u)
        if u.sum() > best.sum():
            best = u
    best[0] = -1
    return u, best


def starts_with_none(u, v, steps):
    last = None
    for _ in range(steps):
        rate = np.sin(u)
        if last is not None:
            last[0] = 0
            u -= 0.05 * last
        u += 0.15 * rate
        last = rate
    return u


def goes_back_to_an_argument(u, v, steps):
    now = u
    for step in range(steps):
        now += 1
        now = v if step % 3 == 0 else now * 0.5
    return now


LOOPS = swaps, keeps_two_levels, writes_and_rebinds, converges, keeps_the_best, starts_with_none


@cases(*LOOPS, goes_back_to_an_argument)
def test_each_name_ends_with_the_array_that_python_gives_it(function):
    for steps in 0, 1, 2, 7:
        assert_like_python(function, rng.random(300), rng.random(300), steps)


@pytest.mark.opencl
@cases(*LOOPS)
def test_launches_do_not_grow_with_the_steps(function):
    with counting() as counts:
        pk.jit(function)(rng.random(300), rng.random(300), 50)
    assert counts.launches <= 4


def test_two_names_for_one_array_are_swapped():
    assert_like_python(swaps, rng.random(300), make=lambda args: (a := args[0].copy(), a, 3))
