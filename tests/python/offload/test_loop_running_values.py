"""Reductions whose parts could overflow, change type or depend on each other: Python's answer, or none."""

import dataclasses
import math

import numpy as np
import pyker as pk
import pytest
from like_serial import assert_like_serial, assert_refused
from pyker import prange

RANDOM = np.random.default_rng(12)
X = RANDOM.normal(size=700)
N = RANDOM.integers(-50, 50, 700)
NEVER, SOMETIMES, ALWAYS = np.zeros(700, bool), N > 20, np.ones(700, bool)


def python_sums(n):
    up, down, count = 0, -1, 2**63 - 5
    for i in prange(len(n)):
        up += int(n[i])
        for _ in range(i % 3):
            down = down - int(n[i])
        count += 1
    return up, down, count


@pytest.mark.parametrize("n", [N, np.full(700, 2**63 - 1), np.full(700, -(2**63)), N * 2**57])
def test_a_sum_of_python_ints_is_exact(n):
    assert pk.offload(python_sums)(n) == python_sums(n)


def test_a_sum_of_python_ints_may_be_told_to_wrap():
    up, _, _ = pk.offload(python_sums, fastmath={"wrap"})(np.full(6, 2**62))
    assert up == -(2**63)


def python_product(n):
    product = -3
    for i in prange(len(n)):
        product *= int(n[i])
    return product


def test_a_product_of_python_ints_is_exact_or_raises():
    offloaded = pk.offload(python_product)
    for n in np.arange(1, 21), np.r_[np.full(300, -1), 2**62], np.r_[np.full(300, 7), 0]:
        assert offloaded(n) == python_product(n)
    for n in np.arange(1, 22), np.full(64, 2), np.full(700, 2**32):
        with pytest.raises(OverflowError, match="'product' does not fit"):
            offloaded(n)


def product_of(x, product):
    for i in prange(len(x)):
        product *= x[i]
    return product


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_no_part_of_a_product_overflows(dtype):
    limits = np.finfo(dtype)
    huge, tiny = 2.0 ** (limits.maxexp - 1), float(limits.smallest_subnormal)
    cases = [
        (np.r_[0, np.full(4999, 10)], 1.0),
        (np.tile([huge, 1 / huge], 2500), 0.75),
        (np.r_[huge, huge, np.ones(4998)], tiny),
        (np.r_[tiny, huge, np.tile([4, 0.25], 2499)], huge),
        (np.full(5000, 0.5), 1.0),
    ]
    if dtype[0] == "f":
        cases += [
            (np.full(5000, -10), 1.0),
            (np.r_[np.inf, np.full(4999, 0.5)], 1.0),
            (np.r_[0, np.inf], 1.0),
        ]
    for x, first in cases:
        assert_like_serial(product_of, x.astype(dtype), first, rtol=1e-6)


def test_an_inner_loop_does_not_overflow_a_product():
    def ragged(x):
        product = 1e-300
        for i in prange(len(x)):
            for _ in range(i % 2 + 1):
                product *= x[i]
        return product

    assert_like_serial(ragged, np.array([1.0, 1e200, 1e-100]))


def either_term(is_late, late, step):
    total = 0
    for i in prange(len(late)):
        if is_late[i]:
            total += late[i]
        else:
            total += step
    return total


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "c8"])
def test_only_terms_that_come_give_a_sum_its_type(dtype):
    for is_late in NEVER, ALWAYS, np.arange(700) > 99:
        assert_like_serial(either_term, is_late, np.full(700, 5, dtype), 1)


def test_python_ints_must_fit_the_type_that_a_sum_takes():
    for is_late, step in (np.arange(700) == 699, 1), (np.arange(700) < 699, -1):
        arguments = is_late, np.full(700, 5, np.uint8), step
        for function in either_term, pk.offload(either_term):
            with np.errstate(over="ignore"), pytest.raises(OverflowError):
                function(*arguments)


def idle_starts(flags, x):
    total, product, top, either = 1e100, 0.1, -1e100, 0.1
    for i in prange(len(x)):
        either += x[i] if flags[i] else 0.0
        if flags[i]:
            total += x[i]
            product *= 1 + x[i] / 99
            top = np.maximum(top, x[i])
    return total, product, top, either


def test_a_python_float_is_not_rounded_by_terms_that_never_come():
    x = X.astype(np.float32)
    assert_like_serial(idle_starts, NEVER, x, rtol=0)
    assert_like_serial(idle_starts, SOMETIMES, x, rtol=1e-4)


def test_terms_that_cancel_still_give_their_type():
    def wrapped(flags, n):
        total = 7
        for i in prange(len(n)):
            if flags[i]:
                total += n[i]
        return total

    assert_like_serial(wrapped, ALWAYS[:4], np.full(4, 64, np.uint8))


def two_kinds(flags, first, second):
    total, product = 0, 1
    for i in prange(len(flags)):
        total += first[i] if flags[i] else second[i]
        if i < 8:
            product *= first[i] if flags[i] else second[i]  # here
    return total, product


@pytest.mark.parametrize("first", [N, N.astype(np.float32) / 4])
def test_terms_of_two_numpy_types(first):
    for flags in NEVER, ALWAYS, np.arange(700) % 3 == 1:
        assert_like_serial(two_kinds, flags, first, X)


def test_an_integer_that_may_wrap_before_it_widens():
    assert_refused(two_kinds, SOMETIMES, N.astype(np.int8), X, match=r"(?s)wraps as an int8.*np.float64\(1\)")
    with pytest.raises(OverflowError, match="may wrap as int64"):
        pk.offload(two_kinds)(np.arange(700) < 699, np.full(700, 2**62), X)


def least_and_place(x, start):
    least, alone, other, where = start, start, start, -1
    for i in prange(len(x)):
        if x[i] < least:
            least, where = x[i], i
        alone = min(alone, x[i])
        other = min(x[i], other)
    return least, where, alone, other


@pytest.mark.parametrize("x", [1_700_000_000_000_000_000 + N, np.uint64(2**64 - 101) + (N + 50).astype("u8")])
def test_64_bit_integers_from_a_float_start(x):
    assert_like_serial(least_and_place, x, math.inf)


@pytest.mark.parametrize("start", [1e100, math.inf, -0.1, -1e100])
def test_a_python_float_beside_float32(start):
    with np.errstate(over="ignore"):
        assert_like_serial(least_and_place, X.astype(np.float32), start, rtol=0)
        assert_like_serial(least_and_place, np.full(700, np.inf, np.float32), start, rtol=0)


def test_terms_that_no_one_type_holds():
    def greatest(n, x):
        top = 0
        for i in prange(len(x)):
            top = max(top, n[i], x[i])
        return top

    assert_like_serial(greatest, N, X)
    with pytest.raises(OverflowError, match="no one type"):
        pk.offload(greatest)(2**60 + N, X)


def test_the_last_true_number_may_equal_the_start():
    def last_true(n):
        last = 1
        for i in prange(len(n)):
            last = last and n[i]
        return last

    assert_like_serial(last_true, np.array([5, 7, 1]))


@pytest.mark.slow
def test_a_truth_has_the_type_of_the_operand_that_gives_it():
    def truths(x):
        plain, either = True, True
        for i in prange(len(x)):
            plain = plain and x[i] < 99
            either = either and i < 300 and x[i] < 99
        return plain, either

    assert_like_serial(truths, X)


def all_valid(n, table, out):
    ok, seen = True, 0
    for i in prange(1, len(n)):
        ok = ok and (k := n[i]) >= 0 and table[k] > 0
        seen += 1
        out[i] = table[i % 3]
    return ok, seen


def test_a_running_truth_raises_only_where_python_would():
    table, n = np.array([1, 2, 0]), np.where(np.arange(700) > 300, 99, 1)
    n[300] = 2
    assert_like_serial(all_valid, n, table, np.zeros(700))
    n[200] = 77
    with pytest.raises(IndexError, match="index 77"):
        pk.offload(all_valid)(n, table, np.zeros(700))


@pytest.mark.slow
def test_a_place_raises_only_where_python_would():
    def ratio_at_best(x, n):
        best, ratio = 0.0, 0.0
        for i in prange(len(x)):
            if x[i] > best:
                best, ratio = x[i], 1 / int(n[i])
        return best, ratio

    assert_like_serial(ratio_at_best, np.array([5.0, 1, 6, 2]), np.array([1, 0, 4, 0]))


def test_a_running_truth_does_not_hide_the_error_of_an_earlier_loop():
    @pk.offload
    def shifted(x):
        for i in prange(len(x)):
            x[i + 1] = 1
        ok = True
        for i in prange(len(x)):
            ok = ok and x[i] < 2
        return ok

    with pytest.raises(IndexError):
        shifted(pk.zeros(8))


def test_an_update_in_place_is_not_repeated_after_an_error():
    @pk.offload
    def bump(x):
        ok = True
        for i in prange(len(x)):
            x[i] += 1
            ok = ok and 1 / (i - 5) < 9

    x = np.zeros(8)
    with pytest.raises(ZeroDivisionError):
        bump(x)
    assert x.max() <= 1


def counts_records(x):
    best, count = -1.0, 0
    for i in prange(len(x)):
        if x[i] > best:  # here
            best = x[i]
            count = count + 1
    return count


def keeps_the_place_before(x):
    best, where, before = -1.0, 0, 0
    for i in prange(len(x)):
        if x[i] > best:  # here
            best, before, where = x[i], where, i
    return before


def sets_after_and(x):
    ok = True
    for i in prange(len(x)):
        t = 0.0
        ok = ok and (t := x[i]) < 5  # here
        x[i] = t


def keeps_what_or_sets(x):
    found = False
    for i in prange(len(x)):
        found = found or (t := x[i]) > 1  # here
    return t


def sets_after_a_contest(x):
    best = 0.0
    for i in prange(len(x)):
        t = 0.0
        if x[i] > best and (t := x[i]) < 5:  # here
            best = x[i]
        x[i] = t


def filled(row):
    row[0] = 1
    return row[1] < 1


def fills_a_private_array(x):
    ok = True
    for i in prange(len(x)):
        row = np.array([0.0, x[i]])
        ok = ok and filled(row)  # here
        x[i] = row[0]


@dataclasses.dataclass
class Counter:
    count: int

    def next(self):
        self.count += 1
        return self.count


def changes_a_private_instance(x):
    ok = True
    for i in prange(len(x)):
        counter = Counter(i)
        ok = ok and counter.next() < 5  # here
        x[i] = counter.count


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (counts_records, "'count' builds on its value"),
        (keeps_the_place_before, "'where' builds on its value"),
        (sets_after_and, "whether 't' changes here depends on 'ok'"),
        (keeps_what_or_sets, "whether 't' changes here depends on 'found'"),
        (sets_after_a_contest, "whether 't' changes here depends on 'best'"),
        (fills_a_private_array, "has an effect"),
        (changes_a_private_instance, "whether 'counter' changes"),
    ],
)
def test_what_depends_on_the_value_so_far_is_refused(function, message):
    assert_refused(function, X.copy(), match=message)


def test_hashes_of_64_bits_are_reduced_exactly():
    def checksums(n):
        total, parity, common, rest = 0, -5, -1, 0
        for i in prange(n):
            h = (i + 1) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
            total += h
            parity ^= h
            common &= h | 1 << 63
            rest -= h if i % 3 else -i
        return total, parity, common, rest

    for n in 0, 2, 1000:
        assert pk.offload(checksums)(n) == checksums(n)
