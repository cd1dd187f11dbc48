"""What the emitted code does about faults in drivers' compilers."""

import re
import sys

import numpy as np
import pytest
from helpers import output_of
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "out.size")
def least(a, out):
    i = clrt.get_global_id(0)
    if a[i] > 0:  # noqa: SIM108
        scale = 2
    else:
        scale = 3
    out[i] = scale * min(k % 3 - a[i] for k in range(1, 5))


def test_only_a_variable_that_may_be_unset_is_declared_with_a_zero():
    a = np.arange(-4, 5, dtype=np.int32)
    out = np.zeros_like(a)
    least(a, out)
    assert out.tolist() == [-x * (2 if x > 0 else 3) for x in a]
    source = least.source(a, out)
    assert re.search(r"int best_rank\w* = 0;", source) and re.search(r"int scale\w*;", source)


@pytest.mark.opencl
def test_a_gpu_is_given_no_bare_negation(tmp_path):
    code = f"""
    import runpy, sys, numpy as np
    sys.path[:] = {sys.path!r}
    least = runpy.run_path({__file__!r})["least"]
    a = np.arange(-4, 5, dtype=np.int32)
    out = np.zeros_like(a)
    least(a, out)
    print("[i]) + zero" in least.source(a, out), out[0], out[-1])
    """
    assert output_of(tmp_path, code=code, PYKER_TUNE="gpu").split() == ["True", "12", "-8"]


@kernel
@bind("global_work_size", "out.size")
def clamped(a, table, out):
    i = clrt.get_global_id(0)
    out[i] = table[max(0, min(-a[i], 3))]


@pytest.mark.opencl
def test_a_gpu_is_given_no_bare_negation_in_an_index(tmp_path):
    code = f"""
    import runpy, sys, numpy as np
    sys.path[:] = {sys.path!r}
    clamped = runpy.run_path({__file__!r})["clamped"]
    arguments = np.int32([-9, -2, 5]), np.int32([10, 11, 12, 13]), np.zeros(3, np.int32)
    clamped(*arguments)
    print("[i]) + zero" in clamped.source(*arguments), *arguments[2])
    """
    assert output_of(tmp_path, code=code, PYKER_TUNE="gpu").split() == ["True", "13", "12", "10"]


def test_a_loop_that_all_items_reach_runs_once():
    @kernel(exact_work_sizes=True)
    def tally(keys, counts, is_wanted):
        if is_wanted:
            for d in range(256):
                counts[d] = 0
            for k in range(clrt.get_global_id(0), len(keys)):
                counts[keys[k]] += 1

    arguments = np.uint8([3, 3, 5]), np.ones(256, np.int64), True
    tally(*arguments, global_work_size=1, device="cpu:0")
    assert np.array_equal(arguments[1], np.bincount(arguments[0], minlength=256))
    assert re.search(
        r"get_global_id\(0\) < 0\) return;", tally.source(*arguments, global_work_size=1, device="cpu:0")
    )


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_the_lowest_integer_stays_negative_under_abs(dtype):
    @kernel
    @bind("global_work_size", "a.size")
    def magnitudes(a, out):
        i = clrt.get_global_id(0)
        out[i] = abs(a[i])

    a, out = np.array([np.iinfo(dtype).min, -3], dtype), np.zeros(2)
    magnitudes(a, out)
    assert out.tolist() == [a[0], 3]


def test_negations_that_only_a_driver_finds():
    @kernel
    @bind("global_work_size", "a.size")
    def least_of_three(a, out):
        i = clrt.get_global_id(0)
        j = np.int32(i)
        out[i] = min(j - (j + a[i]), a[i - 1], a[i - 2])

    a, out = np.arange(-9, 9, dtype=np.int32), np.zeros(18, np.int32)
    least_of_three(a, out)
    assert out.tolist() == np.min([-a, np.roll(a, 1), np.roll(a, 2)], axis=0).tolist()


def test_a_negation_inside_a_wrapped_index():
    @kernel
    @bind("global_work_size", "out.size")
    def first_or_last(a, out):
        i = clrt.get_global_id(0)
        if -len(a) <= -i >> 31 < len(a):
            out[i] = a[-i >> 31]

    out = np.zeros(13, np.int64)
    first_or_last(np.arange(1, 17), out)
    assert out.tolist() == [1] + [16] * 12


def cell(m, row, column):
    return m[row, column]


def sum_by_rows(m, flat, c, out):
    for k in range(m.shape[0]):
        if m[k, 1] != 0:
            out[0] += m[k, c]


def sum_by_a_product(m, flat, c, out):
    total = 0
    for k in range(m.shape[0]):
        row = k * m.shape[1]
        total += flat[row + c] if flat[row + 1] else 0
    out[0] = total


def sum_by_steps(m, flat, c, out):
    total = 0
    for row in range(0, len(flat) - 8, m.shape[1]):
        if flat[row + 1]:
            total += flat[row + c]
    out[0] = total


def sum_by_a_running_index(m, flat, c, out):
    total = row = 0
    for _ in range(m.shape[0]):
        if flat[row + 1]:
            total += flat[row + c]
        row += m.shape[1]
    out[0] = total


def sum_through_a_helper(m, flat, c, out):
    total = 0
    for k in range(m.shape[0]):
        if cell(m, k, 1):
            total += cell(m, k, c)
    out[0] = total


def sum_of_remainders(m, flat, c, out):
    total = 0
    for k in range(m.shape[0]):
        total += m[k, c] % m[k, 1]
    out[0] = total


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize(
    "function",
    [
        sum_by_rows,
        sum_by_a_product,
        sum_by_steps,
        sum_by_a_running_index,
        sum_through_a_helper,
        sum_of_remainders,
    ],
)
def test_a_conditional_access_along_a_stride_reads_its_own_column(function, checks):
    m = np.random.default_rng(0).integers(0, 50, (41, 23), dtype=np.int32)
    m[::3, 1] = 0
    expected, out = np.zeros(1, np.int64), np.zeros(1, np.int64)
    with np.errstate(all="ignore"):
        function(m, m.ravel(), 5, expected)
    kernel(function, boundscheck=checks)(m, m.ravel(), 5, out, global_work_size=1)
    assert out == expected
