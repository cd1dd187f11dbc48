"""Reductions in every spelling, and what a loop leaves in its other names."""

import math

import numpy as np
import pyker as pk
import pytest
from like_serial import assert_like_serial, assert_refused
from pyker import prange

RANDOM = np.random.default_rng(5)
X = RANDOM.normal(size=777)
N = RANDOM.integers(-50, 50, 777)
TABLE = RANDOM.random((53, 20))


def sums_and_products(x):
    plus, minus, mixed, product, count = 3.5, 100, 1, 2.0, 7
    for i in prange(len(x)):
        plus += x[i]
        minus -= x[i]
        mixed = x[i] + mixed - 2 * x[i] + 1
        product = (1 + x[i] / 64) * product
        count = count + 1 if x[i] > 0 else count
    return plus, minus, mixed, product, count


def side_by_side(x):
    total, top = 1, 0.0
    for i in prange(len(x)):
        total, top = total + x[i], max(top, x[i])
    return total, top


def bits(n):
    every, some, odd = 0x7F, 1, 5
    for i in prange(len(n)):
        every &= n[i] | 0x13
        some = some | n[i] & 0x44
        odd ^= n[i]
    return every, some, odd


def extremes(x):
    a, b, c, d, e, f, g = 100, -100, 9.0, -9.0, 99, -99, np.float64(0)
    for i in prange(len(x)):
        a = min(a, x[i])
        b = max(x[i], b, 1)
        if x[i] < c:
            c = x[i]
        d = x[i] if d < x[i] else d
        e = e if e < x[i] else x[i]
        f = np.maximum(f, x[i])
        g = np.minimum(x[i], g)
    return a, b, c, d, e, f, g


def unbeaten_starts(x):
    low, high, total, mask = -1000, 1e300, 1000, 1000
    for i in prange(len(x)):
        low = min(low, x[i])
        high = max(high, float(x[i]))
        if i < 0:
            total += x[i]
            mask &= x[i]
    return low, high, total, mask


def truths(x):
    all_small, any_large, none, later = True, False, True, False
    for i in prange(len(x)):
        all_small = all_small and x[i] < 2
        any_large = any_large or x[i] > 2
        none &= x[i] < 200
        later = x[i] > 1 or later
    return all_small, any_large, none, later


def first_true_number(n):
    first, last = 0, 1
    for i in prange(len(n)):
        first = first or n[i] // 49
        last = last and n[i] + 99
    return first, last


def positions(n):
    least, most, where, there, pair = 1000, -1000, -1, -1, None
    for i in prange(len(n)):
        if n[i] < least:
            least, where = n[i], i
        if i % 2 and (doubled := 2 * n[i]) >= most:
            most = doubled
            there = i
            pair = (i / 2, n[i] > 0)
    return least, where, most, there, pair


def closest_pair(x):
    best, pair = math.inf, (-1, -1)
    for i in prange(60):
        for j in range(i):
            if abs(x[i] - x[j]) < best:
                best = abs(x[i] - x[j])
                pair = i, j
    return best, pair


def complex_numbers(x):
    total, turn = 0, 1j
    for i in prange(len(x)):
        total += complex(x[i], i)
        turn *= complex(math.cos(x[i]), math.sin(x[i]))
    return total, turn


def nest(table):
    total, top = 0.0, 0.0
    for i in prange(table.shape[0]):
        for j in prange(1, table.shape[1], 2):
            if table[i, j] < 0.1:
                continue
            total += table[i, j]
            top = max(top, table[i, j])
    return total, top, i, j


def privates(x):
    rare = never = "unset"
    for i in prange(len(x) - 1, 3, -2):
        square = x[i] ** 2
        both = (square, i)
        made = x[i - 2 : i] * 2
        if x[i] > 2:
            rare = i if i % 2 else 0.5
        if x[i] > 99:
            never = 1
        for k in range(i % 3):
            inner = k + i
    return i, square, both, made, rare, never, k, inner


def counter_that_is_assigned(x):
    for i in prange(len(x)):
        i = 2 * i
    return i


def whole_arrays(table):
    first = np.ones(table.shape[1])
    total, kept, top, flags = np.ones(table.shape[1]), first, np.zeros(20), np.zeros(20, bool)
    for i in prange(len(table)):
        total += table[i]
        kept = kept * (1 + table[i] / 9)
        top = np.maximum(top, table[i])
        flags |= table[i] > 0.98
    return total, first, kept, top, flags


@pytest.mark.parametrize(
    ("function", "data"),
    [
        (sums_and_products, X),
        (sums_and_products, N),
        (side_by_side, X),
        (bits, N),
        (bits, N.astype(np.uint8)),
        (extremes, X),
        (extremes, 3 * N.astype(np.int16)),
        (unbeaten_starts, N.astype(np.uint8)),
        (truths, X),
        (first_true_number, N),
        (positions, N),
        (closest_pair, X),
        (complex_numbers, X),
        (nest, TABLE),
        (privates, X),
        (counter_that_is_assigned, X),
        (whole_arrays, TABLE),
    ],
)
def test_gives_the_serial_answer(function, data):
    assert_like_serial(function, data, rtol=1e-11)


def total_of(x):
    total = 0
    for i in prange(len(x)):
        total += x[i]
    return total


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "c8"])
def test_a_sum_has_the_type_and_the_wrap_of_its_terms(dtype):
    assert_like_serial(total_of, (N[:40] % 9 * (30 if dtype == "i1" else 1)).astype(dtype))


def test_a_long_float32_sum_is_as_accurate_as_numpys_and_repeatable():
    x = np.full(3_000_001, 0.1, np.float32)
    totals = {pk.offload(total_of)(x) for _ in range(3)}
    assert len(totals) == 1 and totals.pop() == pytest.approx(x.sum(dtype=float), rel=2e-6)


@pytest.mark.parametrize("special", [np.inf, np.nan])
def test_infinity_and_nan_go_through_a_sum(special):
    assert_like_serial(total_of, np.where(np.arange(777) == 300, special, X))


def test_an_empty_loop_changes_nothing():
    assert type(pk.offload(total_of)(X[:0])) is int


def test_nan_in_a_maximum():
    def passed_over(x):
        top, kept = 0.0, 0.0
        for i in prange(len(x)):
            top = max(top, x[i])
            kept = np.maximum(kept, x[i])
        return top, kept

    def restarted(x):
        top = 0.0
        for i in prange(len(x)):
            top = max(x[i], top)
        return top

    x = np.where(np.arange(777) == 300, np.nan, X)
    assert_like_serial(passed_over, x)
    with pytest.raises(ValueError, match="NaN, so its result would depend on the order"):
        pk.offload(restarted)(x)


def test_a_device_scalar_as_the_start_gives_a_host_scalar():
    @pk.offload
    def more(x):
        total = x.sum()
        for i in prange(len(x)):
            total += x[i]
        return total

    total = more(pk.asarray(N))
    assert type(total) is np.int64 and total == 2 * N.sum()


def divided(x):
    s = 1.0
    for i in prange(len(x)):
        s /= x[i]  # here


def scaled(x):
    s = 1.0
    for i in prange(len(x)):
        s = 0.5 * s + x[i]  # here


def subtracted_from(x):
    s = 1.0
    for i in prange(len(x)):
        s = x[i] - s  # here


def two_operators(x):
    s = 1.0
    for i in prange(len(x)):
        s += x[i]
        s *= 2  # here


def running_total(x):
    s = 0.0
    for i in prange(len(x)):
        s += x[i]
        x[i] = s  # here


def previous(x):
    last = 0.0
    for i in prange(len(x)):
        x[i] += last  # here
        last = i


def sometimes_set(x):
    for i in prange(len(x)):
        if x[i] > 0:
            kept = x[i]  # here
        x[i] = kept


def counts_records(x):
    best, records = 0.0, 0
    for i in prange(len(x)):
        if x[i] > best:  # here
            best = x[i]
            records += 1


def else_if(x):
    low, high = 0.0, 0.0
    for i in prange(len(x)):
        if x[i] < low:  # here
            low = x[i]
        elif x[i] > high:
            high = x[i]


def mark(x, i):
    x[i] = 0
    return i > 5


def effect_after_or(x):
    found = False
    for i in prange(len(x)):
        found = found or mark(x, i)  # here


def leaves_early(x):
    for i in prange(len(x)):
        if x[i] > 1:
            break  # here


def grows_into_an_array(x):
    total = 0.0
    for i in prange(len(x) - 2):
        total += x[i : i + 2]  # here


def has_another_max(x, max=math.hypot):
    top = 0.0
    for i in prange(len(x)):
        top = max(top, x[i])  # here


def keeps_a_view(x):
    for i in prange(len(x)):  # here
        rest = x[i:]
    return rest


def total_in_a_lambdas_default(x):
    s = 0.0
    for i in prange(len(x)):
        x[i] = (lambda total=s: total)()  # here
        s += 1


def total_in_a_functions_default(x):
    s = 0.0
    for i in prange(len(x)):

        def so_far(total=s):  # here
            return total

        x[i] = so_far()
        s += 1


def keeps_a_huge_int(x):
    last = 0
    for i in prange(len(x)):  # here
        if x[i] > 0:
            last = 2**64 + 5
    return last


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (divided, "divide 's' once after"),
        (scaled, "order matters"),
        (subtracted_from, "order matters"),
        (two_operators, "order matters"),
        (running_total, "np.cumsum"),
        (previous, "depends on the iterations before"),
        (sometimes_set, "may be read before"),
        (counts_records, "depends on the iterations before"),
        (else_if, "depends on the iterations before"),
        (effect_after_or, "has an effect"),
        (leaves_early, "cannot end early"),
        (grows_into_an_array, "np.zeros"),
        (has_another_max, "builtins.max"),
        (keeps_a_view, "a view of an array"),
        (total_in_a_lambdas_default, "depends on the iterations before"),
        (total_in_a_functions_default, "depends on the iterations before"),
        (keeps_a_huge_int, "does not fit in 64 bits"),
    ],
)
def test_is_refused(function, message):
    assert_refused(function, X.copy(), match=message)
