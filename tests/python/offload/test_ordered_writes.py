"""Writes of a parallel loop whose order matters for some data: repeated indices, products and narrowing."""

import math

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from like_serial import assert_like_serial
from pyker import pndrange, prange

RANDOM = np.random.default_rng(12)
COUNT = 5000
X = RANDOM.normal(size=COUNT)
SLOTS = RANDOM.integers(0, 40, COUNT)
ORDER = RANDOM.permutation(COUNT)


def scatter(places, x, out):
    for i in prange(len(places)):
        out[places[i]] = x[i]


def both_ends(places, x, out):
    for i in prange(len(places) - 1):
        out[places[i]] = i
        out[places[i + 1]] = -x[i]


def backwards(places, x, out):
    for i in prange(len(places) - 1, -1, -1):
        if x[i] < 0:
            continue
        out[-1 - places[i]] = math.exp(x[i])


def rows(places, x, out):
    table = out.reshape(-1, 2)
    for i, j in pndrange(50, 100):
        table[places[100 * i + j] // 2, :] = x[100 * i + j]


def steps_to_leave(value):
    for step in range(30):
        value *= 1.5
        if abs(value) > 4:
            return step
    return -1


def beside_other_writes(places, x, out):
    total, counts = 0.0, np.zeros(40, np.int32)
    for i in prange(len(places)):
        x[i] *= 2
        out[places[i]] = steps_to_leave(x[i])
        counts[places[i] % 40] += 1
        total += x[i]
    return total, counts


def reads_back(places, x, out):
    least, where = 9.0, -1
    for i in prange(len(places)):
        out[places[i]] = 1
        out[places[i]] += x[i]
        x[i] = out[places[i]]
        if x[i] < least:
            least, where = x[i], i
    return least, where


def searches(places, x, out):
    for i in prange(len(places)):
        k = places[i]
        while k > 0 and x[k] < 0:
            k -= 1
        out[k] = i


@pytest.mark.slow
@pytest.mark.parametrize(
    "function", [scatter, both_ends, backwards, rows, beside_other_writes, reads_back, searches]
)
def test_the_later_store_stays(function):
    for places in SLOTS, ORDER:
        assert_like_serial(function, places, X, np.zeros(COUNT), rtol=1e-9)


def test_the_later_store_of_a_complex_number_stays():
    assert_like_serial(scatter, SLOTS, X + 1j * X[::-1], np.zeros(80, complex)[::2])


def test_a_bad_index_is_raised_once():
    with pytest.raises(IndexError) as caught:
        pk.offload(scatter)(ORDER + 1, X, np.zeros(COUNT))
    assert str(caught.value).count("out of bounds") == 1


def moves_then_stores(places, x, out):
    for i in prange(len(places)):
        places[i] += 1
        out[places[i] - 1] = x[i]


def test_places_that_cannot_be_known_beforehand_are_checked():
    assert_like_serial(moves_then_stores, ORDER, X, np.zeros(COUNT))
    with pytest.raises(RuntimeError, match="a race"):
        pk.offload(moves_then_stores)(SLOTS.copy(), X, np.zeros(COUNT))


@pytest.mark.parametrize("array", [np.array, pk.asarray])
def test_distinct_places_are_remembered_but_never_stale(array):
    count = 70_000
    places, x, out = array(RANDOM.permutation(count)), array(np.arange(count * 1.0)), array(np.zeros(count))
    offloaded = pk.offload(scatter)
    offloaded(places, x, out)
    shuffled = array(RANDOM.permutation(count))
    with counting() as counts:
        offloaded(shuffled, x, out)
    assert counts.launches == 2
    # Neighbouring iterations would keep their order by chance.
    places[count // 2 - 50 : count // 2] = places[count // 2 : count // 2 + 50]
    want = np.array(out.tolist())
    scatter(places.tolist(), range(count), want)
    for _ in range(2):
        offloaded(places, x, out)
        assert out.tolist() == want.tolist()


def test_opting_out_takes_one_launch():
    with counting() as counts:
        assert_like_serial(scatter, ORDER, X, np.zeros(COUNT), check_races=False)
    assert counts.launches == 1


def multiplies(places, factors, out):
    for i in prange(len(places)):
        out[places[i]] *= factors[i]


def multiplies_in_place(places, factors, out):
    for i in prange(len(places)):
        factors[i] = -factors[i]
        out[places[i]] *= factors[i]


@pytest.mark.parametrize("function", [multiplies, multiplies_in_place])
@pytest.mark.parametrize(
    ("factors", "first"),
    [
        (np.exp(X / 100), 1.0),
        (np.where(np.arange(COUNT) == 3, 0, 1e10), 1.0),
        (np.repeat([1e-10, 1e10], COUNT // 2), 1.0),
        (np.repeat([10.0, 0.1], COUNT // 2), 1.0),
        (np.repeat([1.01, 1 / 1.01], COUNT // 2), 1e305),
        (np.repeat([1.4, 1.0], COUNT // 2), 1e-300),
        (np.tile([1e-60, 1e-60, 1e60, 1e60], COUNT // 4), np.float32(1e30)),
    ],
)
def test_a_product_leaves_the_range_only_where_the_serial_one_does(function, factors, first):
    assert_like_serial(function, np.arange(COUNT) % 2, factors, np.full(2, first), rtol=1e-3)


def test_products_and_stores_in_one_loop():
    def both(places, factors, table, last):
        for i in prange(len(places)):
            table[places[i] % 3, places[i] % 2] *= factors[i]
            last[places[i]] = i

    for factors in np.exp(X / 100), np.repeat([1e-10, 1e10], COUNT // 2):
        assert_like_serial(both, SLOTS, factors, np.ones((2, 3)).T, np.zeros(40), rtol=1e-9)


def wraps(a, x):
    for i in prange(len(x)):
        a[SLOTS[i]] = np.uint32(a[SLOTS[i]] + x[i])


def wraps_inside(a, x):
    for i in prange(len(x)):
        a[SLOTS[i]] = np.int64(np.int16(a[SLOTS[i]] * x[i])) * 3


def masks(a, x):
    for i in prange(len(x)):
        a[SLOTS[i]] = (a[SLOTS[i]] + x[i]) & 0xFFFF


def narrows_the_greatest(a, x):
    for i in prange(len(x)):
        a[SLOTS[i]] = np.int8(max(a[SLOTS[i]], x[i]))


def rounds(a, x):
    for i in prange(len(x)):
        a[SLOTS[i]] = np.float32(a[SLOTS[i]] + x[i])


@pytest.mark.parametrize("function", [wraps, wraps_inside, masks, narrows_the_greatest, rounds])
def test_an_update_that_narrows_the_element_keeps_its_order(function):
    assert_like_serial(function, np.ones(40, float if function is rounds else np.int64), ORDER)


def test_an_update_may_narrow_to_the_element_s_own_type():
    assert_like_serial(wraps, np.ones(40, np.uint32), ORDER << 20)
    assert_like_serial(narrows_the_greatest, np.ones(40, np.int8), 127 - ORDER)
    with pytest.raises(OverflowError, match="wraps"):
        pk.offload(narrows_the_greatest)(np.ones(40, np.int8), ORDER)


def test_a_guarded_update_may_follow_another_test():
    def keeps_best(places, x, best):
        for i in prange(len(x)):
            if i % 3 and x[places[i]] < 1 and x[i] > best[places[i]]:
                best[places[i]] = x[i]

    assert_like_serial(keeps_best, SLOTS, X, np.zeros(40))
