"""Helpers, and kernels whose items wait for each other."""

import math

import numpy as np
import pytest
from like_python import assert_like_python, assert_raises_like_python
from pyker import bind, clrt, kernel

NUMBERS = np.arange(-4, 9, dtype=np.int16)
SCALE = 3


def each_row(function, *arguments):
    """Checks `function(a, i, row, ...)`, which is called for each index of NUMBERS."""

    @kernel
    @bind("global_work_size", "a.size")
    def run(a, out, extra):
        i = clrt.get_global_id(0)
        function(a, i, out[i], extra)

    out = assert_like_python(run, NUMBERS, np.zeros((NUMBERS.size, 6)), arguments)[1]
    assert out.any()


def weigh(x, /, y=2, *, z=SCALE + 1):
    return x * 100 + y * 10 + z


def test_defaults_and_keywords():
    def body(a, i, row, extra):
        row[0], row[1], row[2], row[3] = weigh(i), weigh(i, a[i]), weigh(1, z=i), weigh(a[i], z=0.5, y=i)

    each_row(body)


def double(x):
    return x + x


def test_a_helper_takes_the_types_of_each_call():
    def body(a, i, row, extra):
        row[0], row[1], row[2] = double(np.int8(i * 10)), double(i * 10), double(np.float32(i) / 3)
        row[3], row[4] = double(a[i] > 0), double(i > 3)
        row[5] = double(np.int8(100) if i % 2 else np.int16(100))

    each_row(body)


def find(a, wanted):
    for start in range(0, len(a), 4):
        for k in range(start, min(start + 4, len(a))):
            if a[k] == wanted:
                return k, a[k]
    return -1, 0


def test_a_return_leaves_all_loops_of_the_helper_and_none_of_the_caller():
    def body(a, i, row, extra):
        for turn in range(3):
            row[2 * turn], row[2 * turn + 1] = find(a, i * turn)

    each_row(body)


def drain(x, row):
    while x > 0:
        x -= 2
        row[0] += 1
    i = x
    return i


def test_numbers_are_passed_by_value_and_arrays_by_reference():
    def body(a, i, row, extra):
        x = i
        row[1] = drain(x, row) + drain(x + 1, row)
        row[2], row[3] = x, i

    each_row(body)


def take(row):
    row[0] += 1
    return row[0]


def minus(first, second):
    return first - 10 * second


def test_arguments_are_evaluated_once_and_as_written():
    def body(a, i, row, extra):
        row[1] = minus(second=take(row), first=take(row))
        row[2] = minus(row[0], take(row))
        row[3] = double(take(row))
        take(row)
        while take(row) < i:
            row[4] += 1
        for _ in range(int(take(row))):
            row[5] += 1

    each_row(body)


def twice(function, x):
    return function(function(x))


def or_else(value=None):
    if value is None:
        return SCALE
    return value


def last_of(rows):
    return rows[-1]


def test_functions_none_and_tuples_as_arguments():
    def body(a, i, row, extra):
        function, nothing, (low, high), table = extra
        row[0], row[1], row[2] = twice(function, i), twice(abs, a[i]), twice(math.fabs, a[i])
        row[3] = or_else() + or_else(nothing) + or_else(i)
        row[4] = min(max(i, low), high)
        row[5] = last_of(table)[i % 2]

    each_row(body, double, None, (2, np.int8(7)), np.arange(6.0).reshape(3, 2))


def test_a_kernel_may_be_a_helper_and_read_the_ids():
    @kernel
    def inner(out, step):
        out[clrt.get_global_id(0)] += step

    @kernel
    def outer(out):
        inner(out, 1)
        inner(out, step=clrt.get_global_size(0))

    assert_like_python(outer, np.zeros(7), global_work_size=7)


def at(a, index):
    return a[index]


def share(a, index):
    return 60 // int(at(a, index))


@kernel
@bind("global_work_size", "order.size")
def shares(a, order, out):
    i = clrt.get_global_id(0)
    out[i] = i > 0 and share(a, order[i])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("index", "exception", "helper"), [(13, IndexError, at), (4, ZeroDivisionError, share)]
)
def test_an_error_in_a_helper_gives_the_helpers_line(index, exception, helper):
    assert_like_python(shares, NUMBERS, np.array([index, 1, 2]), np.zeros(3))
    message = assert_raises_like_python(exception, shares, NUMBERS, np.array([0, index, 2]), np.zeros(3))
    assert f"test_functions.py:{helper.__code__.co_firstlineno + 1}" in message


GROUP = 4


def wait():
    clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)


def fold(work, i, step, faults):
    if clrt.get_local_id(0) < step:
        work[i] += work[i + step]
    assert faults[i] != step, "in a round"
    wait()


@kernel
@bind("global_work_size", "work.size")
@bind("local_work_size", GROUP)
def group_sums(work, faults, out):
    """An item fails before the first barrier, in a round, or after the last, as `faults` says."""
    i = clrt.get_global_id(0)
    work[i] += 0 // int(faults[i] + 1)
    wait()
    step = GROUP // 2
    while step > 0:
        fold(work, i, step, faults)
        step //= 2
    if clrt.get_local_id(0) == 0 or faults[i] > GROUP:
        out[clrt.get_group_id(0) + faults[i]] = work[i]


def sums_with(faults):
    by_item = np.zeros(3 * GROUP, np.int64)
    by_item[list(faults)] = list(faults.values())
    return group_sums, np.arange(3 * GROUP), by_item, np.zeros(3, np.int64)


@pytest.mark.slow
def test_barriers_in_loops_and_helpers():
    assert assert_like_python(*sums_with({}))[2].tolist() == [6, 22, 38]


@pytest.mark.parametrize("items", [[0], [7], [4, 5, 6, 7], [1, 6, 11]], ids=str)
@pytest.mark.parametrize(
    ("fault", "exception"),
    [(-1, ZeroDivisionError), (2, AssertionError), (1, AssertionError), (9, IndexError)],
)
def test_an_item_that_fails_leaves_nobody_waiting(items, fault, exception):
    assert_raises_like_python(exception, *sums_with(dict.fromkeys(items, fault)))


@kernel
@bind("global_work_size", "a.shape")
@bind("local_work_size", (2, 2))
def rotate(a, rounds, limit):
    """Whole groups may leave early, or go round more often than others."""
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    group = clrt.get_group_id(0)
    if group == 1:
        return
    for turn in range(rounds[group]):
        value = a[i ^ 1, j ^ (turn & 1)]
        if value > limit[0]:
            raise ValueError("too large")
        clrt.barrier()
        a[i, j] = value + i
        clrt.barrier()
        if turn == 4:
            break


def test_groups_may_take_different_paths():
    assert_like_python(rotate, np.arange(24).reshape(6, 4), np.array([3, 1, 9]), np.array([1000]))


@pytest.mark.parametrize(
    ("rounds", "limit", "exception"), [([3, 1, 9], 30, ValueError), ([3, 1], 1000, IndexError)]
)
def test_a_failure_ends_a_loop_of_barriers(rounds, limit, exception):
    arguments = np.arange(24).reshape(6, 4), np.array(rounds), np.array([limit])
    assert_raises_like_python(exception, rotate, *arguments)
