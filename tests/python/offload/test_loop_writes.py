"""Stores and updates in a parallel loop: disjoint, scattered, trusted, or refused."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_serial import assert_like_serial, assert_refused
from pyker import pndrange, prange

RANDOM = np.random.default_rng(6)
X = RANDOM.normal(size=600)
SLOTS = RANDOM.integers(0, 12, 600)
ORDER = RANDOM.permutation(600)
SQUARE = RANDOM.random((24, 24))


def even_from_odd(x):
    for i in prange(len(x) // 2):
        x[2 * i] = x[2 * i + 1]


def halves(x):
    half = len(x) // 2
    for i in prange(half):
        x[i], x[-1 - i] = x[-1 - i], x[i]


def flat_rows(x):
    for i in prange(20):
        place = 30 * i
        for j in range(30):
            x[place] = x[i * 30 + (j + 1) % 30]
            place += 1


def windows(x):
    for i in prange(0, len(x), 7):
        x[i : i + 7] = x[i : i + 7][::-1] * 2


def packs_each_row(square):
    for i in prange(len(square)):
        count = 0
        for j in range(24):
            if square[i, j] > 0.5:
                square[i, count] = j
                count += 1


def mirrors(square):
    for i in prange(len(square)):
        for j in prange(i):
            square[i, j] = square[j, i]


def red_black(square):
    for colour in 0, 1:
        for i, j in pndrange(22, 22):
            if (i + j) % 2 == colour:
                square[i + 1, j + 1] = square[i, j + 1] + square[i + 2, j + 1] + square[i + 1, j]


def inner_loop_stays_in_order(square):
    for i in prange(24):
        for j in prange(1, 24):
            square[i, j] += square[i, j - 1]


def product(square):
    out = np.zeros_like(square)
    for i in prange(24):
        for j in range(24):
            for k in range(24):
                out[i, j] += square[i, k] * square[k, j]
    return out


def five_axes(square):
    view = square.reshape(2, 3, 4, 6, 4)
    for index in pndrange(view.shape):
        view[index] *= sum(index)
    return index


def pndrange_inside(square):
    view = square.reshape(6, 8, 12)
    for i in prange(6):
        for j, k in pndrange(8, 12):
            view[i, j, k] = i - j * k


def one_writer(x):
    flag = np.zeros(2)
    for i in prange(len(x)):
        if i == 17:
            flag[0] = x[i]
        if x[i] > 1:
            flag[1] = 1
    return flag


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "data"),
    [(each, X) for each in (even_from_odd, halves, flat_rows, windows, one_writer)]
    + [(each, SQUARE) for each in (packs_each_row, mirrors, red_black, inner_loop_stays_in_order)]
    + [(each, SQUARE) for each in (product, five_axes, pndrange_inside)],
)
def test_independent_iterations(function, data):
    assert_like_serial(function, data)


def test_a_perfect_nest_is_one_launch_as_deep_as_is_safe():
    assert "global (24, 24)" in pk.offload(product).explain(SQUARE)
    assert "global (24,)" in pk.offload(inner_loop_stays_in_order).explain(SQUARE)


def bump(counts, slot, amount):
    counts[slot] -= amount


def scatters(slots, values, table):
    for i in prange(len(slots)):
        slot = slots[i]
        table[0, slot] += values[i]
        table[1, slots[i]] = values[i] + table[1, slots[i]] + 1
        bump(table[2], slot, values[i])
        table[3, slot] = max(table[3, slot], values[i])
        table[4, slot] = min(values[i], table[4, slot])
        if values[i] > table[5, slot]:
            table[5, slot] = values[i]
        table[6, slot] = np.minimum(table[6, slot], values[i])
        if i % 50 == 0:
            table[7, slot] *= values[i]


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f4", "f8"])
def test_scattered_updates(dtype):
    assert_like_serial(scatters, SLOTS, (abs(X) * 4 + 1).astype(dtype), np.full((8, 12), 3, dtype), rtol=1e-5)


def asserts_of_a_new_best(slots, values, best):
    for i in prange(len(slots)):
        if values[i] > best[slots[i]]:
            assert values[i] < 500
            best[slots[i]] = values[i]


def looks_ahead_of_a_new_best(slots, values, best):
    for i in prange(len(slots)):
        if values[i] > best[slots[i]]:
            ahead = values[values[i] + 100]
            assert ahead >= 0
            best[slots[i]] = values[i]


def keeps_best(slots, values, best):
    for i in prange(len(slots)):
        if values[i] > best[slots[i]]:
            best[slots[i]] = values[i]


@pytest.mark.parametrize(
    ("function", "error"), [(asserts_of_a_new_best, AssertionError), (looks_ahead_of_a_new_best, IndexError)]
)
def test_checks_under_a_test_of_the_element_apply_only_where_it_holds(function, error):
    assert_like_serial(function, SLOTS, ORDER, np.full(12, 600))
    assert_like_serial(function, SLOTS, ORDER % 500, np.zeros(12, int))
    with pytest.raises(error):
        pk.offload(function)(SLOTS, ORDER, np.zeros(12, int))


def test_only_a_value_that_wins_must_fit_the_element():
    assert_like_serial(keeps_best, SLOTS, np.where(X > 0, ORDER, -(2**40) + 999), np.zeros(12, np.int32))
    with pytest.raises(OverflowError):
        pk.offload(keeps_best)(SLOTS, ORDER + 2**40, np.zeros(12, np.int32))


def test_an_update_under_a_test_of_the_element_gets_private_bins():
    assert "private bins for best" in pk.offload(keeps_best).explain(SLOTS, X, np.zeros(12))


def histogram(slots, weights, counts):
    for i in prange(len(slots)):
        counts[slots[i]] += weights[i]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weights", "counts"),
    [
        (X, np.zeros(12)),
        (X, np.zeros(24)[::2]),
        (X, np.zeros(12)[::-1]),
        (X, np.zeros(100_000)),
        (X, np.zeros(12, np.float32)),
        (X + 1j, np.zeros(12, complex)),
        (ORDER, np.zeros(12, np.int32)),
        (ORDER.astype(np.uint8), np.zeros(12, np.uint8)),
        (X > 2, np.zeros(12, bool)),
    ],
)
def test_histogram(weights, counts):
    want, got = counts.copy(), counts
    with np.errstate(all="ignore"):
        histogram(SLOTS, weights, want)
    pk.offload(histogram)(SLOTS, weights, got)
    np.testing.assert_allclose(got, want, rtol=1e-4)


def test_small_histograms_get_private_bins():
    assert "private bins for counts" in pk.offload(histogram).explain(SLOTS, X, np.zeros(12))
    assert "private bins" not in pk.offload(histogram).explain(SLOTS, X, np.zeros(100_000))


def test_a_scattered_sum_that_overflows_raises_as_numpy_does():
    with pytest.raises(OverflowError):
        pk.offload(histogram)(SLOTS, np.full(600, 2**28), np.zeros(12, np.int32))


def test_logical_updates():
    def flags(slots, x):
        seen, odd = np.zeros(12, bool), np.zeros(12, np.int64)
        for i in prange(len(x)):
            seen[slots[i]] = seen[slots[i]] or x[i] > 2.5
            odd[slots[i]] ^= i
        return seen, odd

    assert_like_serial(flags, SLOTS, X)


def permute(order, x, out):
    for i in prange(len(x)):
        out[order[i]] = 1
        for _ in range(2):
            out[order[i]] += x[i]


def test_an_index_from_the_data_is_trusted_or_checked():
    assert_like_serial(permute, ORDER, X, np.zeros(600))
    assert_like_serial(permute, ORDER, X, np.zeros(600), check_races=True)
    with pytest.raises(RuntimeError, match=r"a race: the iterations numbered \d+ and \d+ .* 'out'"):
        pk.offload(permute, check_races=True)(SLOTS, X, np.zeros(600))
    with pytest.raises(RuntimeError, match="a race"), pk.config(check_races=True):
        pk.offload(permute)(*map(pk.asarray, (SLOTS, X, X)))


def triangle(x):
    for i in prange(30):
        for j in range(i):
            x[i * (i - 1) // 2 + j] = i


def halved(x):
    for i in prange(len(x)):
        x[ORDER[i]] = x[ORDER[i]] / 2 + 1


@pytest.mark.parametrize("function", [triangle, halved])
def test_what_cannot_be_proved_is_inspected_or_checked(function):
    assert_like_serial(function, X)
    assert_like_serial(function, X, check_races=True)


def from_the_next(x):
    for i in prange(len(x) - 1):
        x[i] = x[i + 1]  # here


def round_the_end(x):
    for i in prange(-len(x), len(x)):
        x[i] = i  # here


def one_place(x):
    for i in prange(len(x)):
        x[0] = i  # here


def same_for_all(x):
    for i in prange(len(x)):
        x[SLOTS[3]] = i


def few_places(x):
    for i in prange(len(x)):
        x[0 if X[i] > 0 else 1] = i


def gathers_from_itself(x):
    for i in prange(len(x)):
        x[i] = x[ORDER[i]]


def reads_its_count(x):
    for i in prange(1, len(x)):
        x[0] += 1  # here
        x[i] = x[0]


def adds_and_multiplies(x):
    for i in prange(len(x)):
        x[SLOTS[i]] += 1
        x[SLOTS[i]] *= 2


def takes_a_ticket(x):
    for i in prange(1, len(x)):
        x[i] = pk.atomic.add(x, 0, 1)  # here


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (from_the_next, r"here one stores an element of 'x' that another reads[\s\S]*x.copy\(\)"),
        (round_the_end, "another writes too"),
        (one_place, "another writes too"),
        (reads_its_count, "another reads"),
        (takes_a_ticket, "depends on the order"),
    ],
)
def test_a_race_is_refused(function, message):
    assert_refused(function, X.copy(), match=message)


@pytest.mark.parametrize("function", [same_for_all, few_places, gathers_from_itself, adds_and_multiplies])
def test_iterations_that_meet_through_the_data_run_in_order(function):
    assert_like_serial(function, X)


def test_rounding_at_each_step_is_no_reduction():
    assert_like_serial(histogram, SLOTS, X * 10, np.zeros(12, int))


@pk.offload
def shifted(source, target, by=0):
    for i in prange(len(target) - by):
        target[i + by] = source[i] + 1


@pytest.mark.parametrize("array", [np.array, pk.asarray])
def test_each_call_is_judged_by_its_own_numbers_and_addresses(array):
    x = array(np.zeros(12))
    for _ in range(2):
        shifted(x, x)
        shifted(x[::2], x[1::2])
        shifted(x, x, 6)
        with counting() as counts:
            with pytest.raises(pk.CompileError, match="'target' and 'source' overlap in this call"):
                shifted(x[:-1], x[1:])
            with pytest.raises(pk.CompileError, match="depend on each other"):
                shifted(x, x, 5)
        assert counts.launches == 0
    assert x.tolist() == [2, 3] * 3 + [3, 4] * 3


def test_an_array_that_overlaps_itself():
    with pytest.raises(pk.CompileError, match="another writes too"):
        shifted(X[:4], np.lib.stride_tricks.as_strided(np.zeros(1), (4,), (0,)))


def test_fields_of_one_record_array_are_apart():
    records = np.zeros(9, [("x", "f8"), ("y", "f8")])
    shifted(records["x"], records["y"], 1)
    assert records["y"].tolist() == [0] + [1] * 8


def scale_rows(starts, stops, x):
    for i in prange(len(starts)):
        total, k = x[-1], starts[i]
        while k < stops[i] and x[k] < 9:
            total += abs(x[k])
            k += 1
        for k in range(starts[i], stops[i]):
            x[k] *= total


def test_reads_are_checked_as_well_as_stores():
    starts = np.arange(0, 590, 10)
    assert_like_serial(scale_rows, starts, starts + 10, X, check_races=True)
    for stops in starts + 11, np.where(starts == 580, 600, starts + 10):
        with pytest.raises(RuntimeError, match="a race"):
            pk.offload(scale_rows, check_races=True)(starts, stops, X.copy())
