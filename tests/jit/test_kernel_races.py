"""A kernel's shared updates are atomic, and a race that can be proved is refused."""

import numpy as np
import pyker as pk
import pytest
from helpers import counting
from numpy.testing import assert_allclose, assert_array_equal
from pyker import clrt, kernel

RANDOM = np.random.default_rng(3)
COUNT = 4096
X = RANDOM.random(COUNT)
BINS = RANDOM.integers(0, 8, COUNT)
GROUPS = {"global_work_size": COUNT, "local_work_size": 64}


def is_atomic(function, *arguments, **sizes):
    return "atom" in kernel(function).source(*arguments, **sizes).replace("atomic_cmpxchg(error", "")


def bump(table, place, amount):
    old = table[place]
    table[place] = old + amount


def test_shared_updates_lose_nothing():
    @kernel
    def tally(x, bins, total, counts, best, spread):
        i = clrt.get_global_id(0)
        total[0] += x[i]
        counts[bins[i]] += 1
        if x[i] > best[bins[i]]:
            best[bins[i]] = x[i]
        bump(spread, i * i % 7, 2)

    x, bins = np.tile(X, 64), np.tile(BINS, 64)
    total, counts, best, spread = np.zeros(1), np.zeros(8, np.int32), np.zeros(8), np.zeros(7, int)
    tally(x, bins, total, counts, best, spread, global_work_size=len(x))
    assert_allclose(total, x.sum())
    assert_array_equal(counts, np.bincount(bins))
    assert best.tolist() == [x[bins == k].max() for k in range(8)]
    assert_array_equal(spread, 2 * np.bincount(np.arange(len(x)) ** 2 % 7, minlength=7))


def local_histogram(bins, counts):
    lane = clrt.get_local_id(0)
    own = pk.local_array(8, np.int32)
    if lane < 8:
        own[lane] = 0
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    own[bins[clrt.get_global_id(0)]] += 1
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    if lane < 8:
        counts[lane] += own[lane]


def test_updates_of_a_local_array_and_by_several_groups():
    counts = np.zeros(8, np.int32)
    kernel(local_histogram)(BINS, counts, **GROUPS)
    assert_array_equal(counts, np.bincount(BINS))


def test_a_product_and_a_maximum_in_a_local_array():
    @kernel
    def combine(a, out):
        own = pk.local_array(2, np.float32)
        if clrt.get_local_id(0) == 0:
            own[0] = own[1] = 1
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        own[0] *= a[clrt.get_global_id(0)]
        own[1] = np.maximum(own[1], a[clrt.get_global_id(0)])
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        if clrt.get_local_id(0) < 2:
            out[clrt.get_local_id(0)] = own[clrt.get_local_id(0)]

    out = np.zeros(2, np.float32)
    combine(np.float32([2, 5, 3, 4]), out, global_work_size=4, local_work_size=4)
    assert out.tolist() == [120, 5]


def strided(a, step):
    a[clrt.get_global_id(0) * step] += 1


def test_an_update_is_atomic_only_in_launches_that_share_it():
    a = np.zeros(2 * COUNT)
    for step, items, wanted in (2, COUNT, False), (0, COUNT, True), (0, 1, False), (1, COUNT, False):
        assert is_atomic(strided, a, step, global_work_size=items) is wanted
    assert is_atomic(strided, np.lib.stride_tricks.as_strided(a, (8,), (0,)), 1, global_work_size=8)


def from_the_left(a):
    i = clrt.get_global_id(0)
    if i > 0:
        a[i] = a[i - 1] + a[i]


def running_greatest(a):
    i = clrt.get_global_id(0)
    a[i] = max(a[i], a[i - 1])


def scales_by_the_first(a):
    a[clrt.get_global_id(0)] /= a[0]


def one_place(a):
    a[0] = X[clrt.get_global_id(0)]


def pairs(a):
    i = clrt.get_global_id(0)
    total = 0.0
    for j in range(3):
        total += X[i] * j
    a[i // 2] = total


def two_constants(a):
    i = clrt.get_global_id(0)
    a[i] = 1
    a[i - 1] = 2


def recurrence(a):
    a[0] = a[0] * 0.5 + 1


def takes_a_ticket(a):
    ticket = a[0]
    a[0] = ticket + 1
    a[int(ticket) + 1] = 5


def keeps_the_best_with_its_place(a):
    i = clrt.get_global_id(0)
    if X[i] > a[0]:
        a[0], a[1] = X[i], i


def strides_from_the_left(a):
    i = clrt.get_global_id(0) + 1
    while i < len(a):
        a[i] = a[i - 1] + 1
        i += clrt.get_global_size(0)


def clears_and_adds(a):
    if clrt.get_global_id(0) == 0:
        a[0] = 0
    pk.atomic.add(a, 0, 1.0)


def forgets_a_barrier(a):
    tile = pk.local_array(64, np.float64)
    tile[clrt.get_local_id(0)] = a[clrt.get_global_id(0)]
    a[clrt.get_global_id(0)] = tile[63 - clrt.get_local_id(0)]


def waits_only_for_its_group(a):
    i = clrt.get_global_id(0)
    left = a[i - 1]
    clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
    a[i] = left


@pytest.mark.parametrize(
    "function",
    [
        *(from_the_left, running_greatest, scales_by_the_first, one_place, pairs, two_constants, recurrence),
        *(keeps_the_best_with_its_place, strides_from_the_left),
        *(takes_a_ticket, clears_and_adds, forgets_a_barrier, waits_only_for_its_group),
    ],
)
def test_a_proven_race_is_refused(function):
    with counting() as counts, pytest.raises(pk.CompileError, match="the items of this launch race"):
        kernel(function)(X.copy(), **GROUPS)
    assert counts.launches == 0
    assert kernel(function).source(X.copy(), global_work_size=1, local_work_size=1)
    assert kernel(check_races=False)(function).source(X.copy(), **GROUPS)


def test_a_barrier_orders_one_group():
    a = X[:64].copy()
    kernel(waits_only_for_its_group)(a, global_work_size=64, local_work_size=64)
    assert_array_equal(a, np.roll(X[:64], 1))


@pytest.mark.parametrize("array", [np.array, pk.asarray])
def test_each_launch_is_judged_by_its_own_arrays_and_numbers(array):
    @kernel
    def shift(source, target, by):
        i = clrt.get_global_id(0)
        target[i + by] = source[i] + 1

    a, b = array(np.zeros(12)), array(np.zeros(12))
    for _ in range(2):
        shift(b, a, 1, global_work_size=6)
        shift(a, a, 0, global_work_size=6)
        shift(a, a, 6, global_work_size=6)
        shift(a[::2], a[1::2], 0, global_work_size=6)
        for arguments in (a, a, 5), (a[:-1], a[1:], 0):
            with pytest.raises(pk.CompileError, match="'target' and 'source' overlap in this call"):
                shift(*arguments, global_work_size=6)
        shift(a, a, 5, global_work_size=5)
        with pytest.raises(pk.CompileError, match="race"):
            shift(a, a, 1, global_work_size=2, global_work_offset=3)


def one_item_stores(a):
    if clrt.get_global_id(0) == 0:
        a[0] = a[1] + X[0]


def all_store_one_value(a):
    i = clrt.get_global_id(0)
    total = 0.0
    for j in range(4):
        total += X[j]
    a[0] = total
    a[1 + i // 4] = X[i // 4] + a[0]


def raises_a_flag(a):
    if X[clrt.get_global_id(0)] > 0.5:
        a[0] = X[clrt.get_global_id(0)]


def stops_once_one_has_found(a):
    if a[0] == 0 and X[clrt.get_global_id(0)] > 0.5:
        a[0] = 1


def leaves_before_it_meets_others(a):
    i = clrt.get_global_id(0)
    for j in range(9):
        a[i + j] = i
        if j == 0:
            break


def clamps(a):
    i = min(clrt.get_global_id(0), 99)
    a[i] = X[i]


def strides_over_the_grid(a):
    for i in range(clrt.get_global_id(0), len(a), clrt.get_global_size(0)):
        a[i] += 1


def sums_as_a_tree(a):
    lane, tile = clrt.get_local_id(0), pk.local_array(64, np.float64)
    tile[lane] = X[clrt.get_global_id(0)]
    step = 1
    while step < 64:
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        if 2 * step * lane < 64:
            tile[2 * step * lane] += tile[2 * step * lane + step]
        step *= 2
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    a[clrt.get_group_id(0)] = tile[0]


def takes_turns(a):
    for turn in range(64):
        if clrt.get_local_id(0) == turn:
            a[clrt.get_group_id(0)] = a[clrt.get_group_id(0)] * 0.5 + turn
        clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)


def relaxes_paths(a):
    i, j = divmod(clrt.get_global_id(0), 64)
    a[64 * i + j] = min(a[64 * i + j], a[64 * i + 5] + a[64 * 5 + j])


def mirrors(a):
    i, j = divmod(clrt.get_global_id(0), 64)
    a[i, j] = a[j, i] = X[i] * X[j]


@pytest.mark.parametrize(
    "function",
    [
        *(one_item_stores, all_store_one_value, raises_a_flag, clamps, strides_over_the_grid),
        *(stops_once_one_has_found, leaves_before_it_meets_others),
        *(sums_as_a_tree, takes_turns, relaxes_paths, mirrors),
    ],
)
def test_a_correct_kernel_is_left_as_it_is(function):
    assert not is_atomic(function, X.reshape(64, 64).copy() if function is mirrors else X.copy(), **GROUPS)


def test_a_lock_orders_what_it_guards():
    def locked(lock, a):
        while pk.atomic.exchange(lock, 0, 1):
            pass
        a[0] = a[0] * 0.5 + 1
        pk.atomic.exchange(lock, 0, 0)

    assert kernel(locked).source(np.zeros(1, np.int32), X.copy(), global_work_size=8)


def test_a_value_read_before_a_barrier_is_not_read_again():
    @kernel
    def scan(a):
        lane = clrt.get_local_id(0)
        for step in 1, 2, 4, 8, 16, 32:
            total = a[lane] + (a[lane - step] if lane >= step else 0)
            clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
            a[lane] = total
            clrt.barrier(clrt.CLK_GLOBAL_MEM_FENCE)
        a[64] += a[lane]

    a = np.append(BINS[:64], 0)
    scan(a, global_work_size=64, local_work_size=64)
    assert a.tolist() == [*np.cumsum(BINS[:64]), np.cumsum(BINS[:64]).sum()]
