"""Control flow, scoping, the order of evaluation, and stores."""

# ruff: noqa: B007, B020

import numpy as np
import pyker as pk
import pytest
from like_python import assert_like_python, assert_raises_like_python, on_device
from pyker import bind, clrt, kernel

NUMBERS = np.arange(-6, 13, dtype=np.int32)
COLUMNS = 8


def on_each_number(function):
    """A test that `function(x, row)` fills a row as Python does, for each of NUMBERS."""

    @kernel
    @bind("global_work_size", "a.size")
    def run(a, out):
        i = clrt.get_global_id(0)
        function(a[i], out[i])

    def test():
        out = assert_like_python(run, NUMBERS, np.full((NUMBERS.size, COLUMNS), -99.0))[1]
        assert (out != -99).any()

    return test


@on_each_number
def test_branches(x, row):
    if x < 0:
        row[0] = 1
    elif x == 0:
        pass
    elif x % 2:
        row[0] = 2
        if x > 8:
            return
    else:
        row[0] = 3
    row[1] = 1 if x > 3 else 2 if x > 0 else 3
    row[2] = (x and 5) or 7
    row[3] = -2 < x <= 4 != x
    row[4] = not x


@on_each_number
def test_ranges(x, row):
    total = 0
    for k in range(x):
        total += k
    row[0] = total
    for k in range(x, -3, -2):
        total = total * 3 + k
    row[1] = total
    for k in range(-x, x, x % 3 * 2 - 1):
        total = total * 2 + k
    row[2] = total


@on_each_number
def test_ranges_at_the_limits_of_an_int(x, row):
    count = 0
    for k in range(2**63 - 20, 2**63 - 1, int(x) + 7):
        count += 1
    row[0] = count
    for k in range(-(2**63) + 20, -(2**63), -7 - int(x)):
        count += 1
    row[1] = count
    for k in range(2**31 - 5, 2**31 + int(x), 3):
        row[2] = k


@on_each_number
def test_a_loop_reads_its_range_once(x, row):
    stop, step, total = int(x), 2, 0
    for k in range(0, stop, step):
        stop, step = stop - 1, step + 1
        k += 10
        total += k
    row[0], row[1] = total, 3
    for k in range(int(row[1])):
        row[1] += 1
    k = 3
    for k in range(k, k + 2):
        row[2] = k


@on_each_number
def test_a_counter_outlives_its_loop(x, row):
    k = -1
    for k in range(x):
        if k == 7:
            break
    row[0] = k
    for k in range(2):
        for k in range(x):
            pass
        row[1] += k


@on_each_number
def test_else_runs_unless_the_loop_breaks(x, row):
    for k in range(2, x):
        if x % k == 0:
            row[0] = k
            break
    else:
        row[0] = 0
    n = int(x)
    while n > 0:
        n -= 3
        if n == 2:
            break
    else:
        row[1] = n


@on_each_number
def test_jumps_in_an_else_belong_to_the_outer_loop(x, row):
    total = 0
    for outer in range(5):
        for inner in range(outer):
            if inner * outer == x:
                break
            if inner == 1:
                continue
            total += inner
        else:
            if outer == x:
                break
            continue
        total += 100
    else:
        total = -total
    row[0] = total


@on_each_number
def test_while_tests_again_after_continue(x, row):
    k = 0
    while k < COLUMNS and row[k] < 0:
        k += 1
        if k % 3 == x % 3:
            continue
        row[k - 1] = k
    while True:
        k -= 1
        if k <= x:
            row[0] = k
            return


@on_each_number
def test_a_type_may_depend_on_the_path(x, row):
    best = -1
    if x > 0:
        best = np.uint8(x * 20)
    row[0] = best + 100
    either = np.int64(2**53 + 1) if x % 2 else np.float32(0.1)
    row[1] = either * 3 - 3 * 2**53
    count = int(x) if x > 2 else np.float32(x)
    row[2] = count / 3
    flag = True if x > 5 else np.bool_(x)
    row[3] = flag + flag
    wide = np.uint64(2**63) if x > 0 else np.int8(x)
    row[4] = wide * 2


@on_each_number
def test_a_type_may_change_from_round_to_round(x, row):
    total, previous = 0, np.int8(100)
    for k in range(x):
        total, previous = total + previous, np.int16(k) if k > 2 else np.int8(100)
    row[0] = total
    value = x
    value = value / 4
    row[1] = value


@on_each_number
def test_a_python_float_takes_the_type_that_it_meets(x, row):
    total = 0.0
    for _ in range(x):
        total += np.float32(x) * 0.1
    row[0] = total
    row[1] = int(x) / 7
    row[2] = np.float32(x) * (int(x) / 7)


@on_each_number
def test_tuples(x, row):
    a, b = int(x), 1
    for _ in range(4):
        a, b = b, a + b
    (c, d), e = pair = (a, b), x
    row[0], row[1], row[2], row[3] = c, d, e, pair[0][-1]
    row[4] = (10, 20, 30)[x % 6 - 3]
    [row[5], row[6]] = divmod(x, 4)


@on_each_number
def test_targets_are_assigned_from_left_to_right(x, row):
    k = 0
    k, row[k] = x % 4, 5
    row[k + 1], k = k, 6
    k = row[k] = 7
    row[0], row[1] = row[1], row[0]
    old = row[2]
    row[2] = x
    row[3] = old


def bump(row):
    row[0] += 1
    return row[0]


@on_each_number
def test_operands_are_evaluated_from_left_to_right(x, row):
    row[0] = x
    row[1] = row[0] - bump(row) * row[0]
    row[2] = row[0] < bump(row) <= row[0]
    row[3], row[4] = row[0], bump(row)
    row[0] += bump(row)
    row[5 + int(bump(row)) % 2] = bump(row)
    row[7] = max(row[0], bump(row) - 5)


@on_each_number
def test_what_is_not_evaluated_has_no_effect(x, row):
    n = int(x)
    row[0] = 0
    row[1] = n != 0 and 12 // n
    row[2] = row[n] if -COLUMNS <= n < COLUMNS else 0
    row[3] = x > 0 or bump(row)
    row[4] = 0 < x < bump(row)
    row[5] = 0 < n < 12 // n


@on_each_number
def test_a_variable_may_be_set_on_only_some_paths(x, row):
    if x > 0:
        found = x
    for k in range(x):
        if k > 0:
            row[1] = previous  # noqa: F821
        previous = k * k  # noqa: F841
    if x > 3:
        row[0] = found


def test_rows_and_negative_indices():
    @kernel
    @bind("global_work_size", "len(a)")
    def ends(a, out):
        i = clrt.get_global_id(0)
        place = (i, -1)
        row = a[i] if i % 2 else a[-1 - i]
        i += 1
        out[i - 1] = row[0] + row[-2] * 10 + a[place] * 100

    assert_like_python(ends, np.arange(15).reshape(5, 3), np.zeros(5))


@kernel
@bind("global_work_size", 1)
def fail(which, n, x, a, small):
    """Each value of `which` can fail in its own way."""
    if which[0] == 0:
        a[n] = 1
    elif which[0] == 1:
        a[0] = a[-n]
    elif which[0] == 2:
        a[0] = 1 // (n - 9)
    elif which[0] == 3:
        a[0] = 1.5 % (x - x)
    elif which[0] == 4:
        a[0] = 1 << -n
    elif which[0] == 5:
        assert n < 9, "too many"
    elif which[0] == 6:
        raise NotImplementedError("not yet")
    elif which[0] == 7:
        for _ in range(0, 3, n - 9):
            pass
    elif which[0] == 8:
        small[0] = n * 100
    elif which[0] == 9:
        small[0] = x * 1e308 * 0
    elif which[0] == 10:
        a[0] = small[0] + n * 100
    elif which[0] == 11:
        a[0] = (1, 2)[n]
    elif which[0] == 12:
        for k in range(n - 9):
            pass
        a[0] = k
    elif which[0] == 13:
        a[n] = 1 // (n - 9)
    elif which[0] == 14:
        a[n] += 1 // (n - 9)
    elif which[0] == 15:
        unused = a[n]  # noqa: F841
    elif which[0] == 16:
        a[0] = round(x * 1e308)


FAILURES = [
    (IndexError, "index 9 is out of bounds for axis 0 of 'a' with size 4"),
    (IndexError, "index -9 is out of bounds"),
    (ZeroDivisionError, "division by zero"),
    (ZeroDivisionError, "modulo by zero"),
    (ValueError, "negative shift count"),
    (AssertionError, "too many"),
    (NotImplementedError, "not yet"),
    (ValueError, "range() arg 3 must not be zero"),
    (OverflowError, "Python integer 900 out of bounds for int8"),
    (ValueError, "cannot convert float NaN to integer"),
    (OverflowError, "Python integer 900 out of bounds for int8"),
    (IndexError, "tuple index 9 is out of range"),
    (UnboundLocalError, "'k'"),
    (ZeroDivisionError, "division by zero"),
    (IndexError, "index 9"),
    (IndexError, "index 9"),
    (OverflowError, "infinite"),
]


@pytest.mark.parametrize("which", range(len(FAILURES)))
def test_errors_are_pythons(which):
    exception, words = FAILURES[which]
    arguments = np.array([which]), 9, 2.5, np.zeros(4), np.zeros(1, np.int8)
    message = assert_raises_like_python(exception, fail, *arguments)
    assert words in message and "test_statements.py" in message


def test_an_error_gives_its_line_and_nothing_outside_is_touched():
    def past_the_end(a):
        a[clrt.get_global_id(0)] = 1

    memory = np.zeros(12)
    with pytest.raises(IndexError, match=rf"\b{past_the_end.__code__.co_firstlineno + 1}\b"):
        on_device(kernel(past_the_end), memory[2:6], global_work_size=9)
    assert not memory[:2].any() and not memory[6:].any()


@kernel
@bind("global_work_size", 1)
def store(which, wholes, reals, outs):
    whole, real = wholes[0], reals[0]
    if which[0] == 0:
        outs[0][0], outs[1][0], outs[2][0], outs[3][0], outs[4][0] = whole, whole, whole, whole, whole
    elif which[0] == 1:
        outs[0][0], outs[2][0], outs[3][0], outs[4][0] = real, real, real, real
    elif which[0] == 2:
        outs[1][0] = whole
    elif which[0] == 3:
        outs[1][0] = int(whole)
    elif which[0] == 4:
        outs[1][0] = float(real)
    elif which[0] == 5:
        outs[4][0] = np.uint64(whole)
    elif which[0] == 6:
        outs[0][0] += whole
        outs[3][0] *= real


@pytest.mark.parametrize("which", range(7))
def test_stores_convert_as_numpy_does(which):
    def outputs():
        return tuple(np.ones(1, dtype) for dtype in (np.int8, np.uint8, np.bool_, np.float32, np.int64))

    reals = [0, -0.9, 1.9, 127.9, -128.9, 255.5, 256, -1, np.nan, np.inf, 2.0**63]
    wholes = [0, -1, 1, 127, -128, 255, 256, 128, -129, 2**40, -(2**63)]
    for whole, real in zip(wholes, reals, strict=True):
        arguments = np.array([which]), np.array([whole]), np.array([real], np.float64)
        try:
            store(*arguments, outputs(), device="host")
        except (OverflowError, ValueError) as error:
            assert_raises_like_python(type(error), store, *arguments, outputs())
        else:
            assert_like_python(store, *arguments, outputs())


def test_a_loop_that_may_never_end_is_kept():
    def wait_until_even(n):
        while n % 2:
            n *= 3

    @pk.task
    def wait(n):
        wait_until_even(n)
        return 1

    assert wait(2) == 1
    assert "while" in wait.source(2)
