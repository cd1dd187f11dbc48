"""Extremes and flags in the user's own loops, which run in parallel unless their order shows."""

import numpy as np
import pyker as pk
import pytest
from like_whole import assert_like_python, cases, rng


def greatest(u):
    top = 0.0
    for i in range(len(u)):
        top = max(top, u[i])
    return top


def least_from_an_int(u):
    low = 0
    for i in range(len(u)):
        low = min(low, u[i])
    return low


def by_a_branch(u):
    top, is_beaten = u[0], False
    for i in range(len(u)):
        if top < u[i]:
            top, is_beaten = u[i], True
    return top, is_beaten


def with_ties(u):
    low = 0.0
    for i in range(len(u)):
        low = u[i] if u[i] <= low else low
    return low


def by_numpy(u):
    top = u[0]
    for i in range(len(u)):
        top = np.maximum(top, u[i])
    return top


def in_a_nest(u):
    top = -np.inf
    for i in range(len(u)):
        for j in range(3):
            if u[i] * j > top:
                top = u[i] * j
    return top


def conditional_mean(u):
    total, count = 0, 0
    for i in range(len(u)):
        if u[i] > 0.5:
            total += u[i]
            count += 1
    return total, count


def flags(u):
    state, is_small = "none", True
    for i in range(len(u)):
        if u[i] > 2:
            state = "found"
        is_small = is_small and u[i] < 2
    return state == "found", 1 if is_small else 0


def with_its_place(u):
    top, place = u[0], 0
    for i in range(len(u)):
        if u[i] > top:
            top, place = u[i], i
    return top, place


def counts_records(u):
    top, records = u[0], 0
    for i in range(len(u)):
        if u[i] > top:
            top = u[i]
            records += 1
    return records


def starts_again_at_nan(u):
    top = u[0]
    for i in range(len(u)):
        top = max(u[i], top)
    return top


def marks_records(u):
    top, marks = 0.0, np.zeros(len(u))
    for i in range(len(u)):
        mark = 0
        if u[i] > top:
            top, mark = u[i], 1
        marks[i] = mark
    return marks


def goes_both_ways(u):
    level = u[0]
    for i in range(len(u)):
        if u[i] > level:
            level = u[i]
        if u[i] + 1 < level:
            level = u[i] + 1
    return level


def stops_early(u):
    top, is_beaten = u[0], False
    for i in range(len(u)):
        if u[i] > top:
            top, is_beaten = u[i], True
        if i == 40:
            break
    return top, is_beaten


PARALLEL = greatest, least_from_an_int, by_a_branch, with_ties, by_numpy, in_a_nest, conditional_mean, flags
ORDERED = with_its_place, counts_records, starts_again_at_nan, marks_records, goes_both_ways, stops_early


@cases(*PARALLEL, *ORDERED)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_it_gives_the_value_and_the_type_that_python_does(function, dtype):
    data = (3 * rng.standard_normal(40_000)).astype(dtype)
    samples = [data, -np.abs(data) - 1, np.abs(data) + 1, np.zeros_like(data)]
    for place in () if dtype is np.int64 else (0, 20_000, -1):
        samples.append(data.copy())
        samples[-1][place] = np.nan
    for sample in samples:
        assert_like_python(function, sample, rtol=1e-4 if dtype is np.float32 else 1e-9)


@cases(*PARALLEL)
def test_the_loop_runs_in_parallel(function):
    assert "runs in order" not in pk.jit(function).explain(rng.random(1000))
