"""Tries each fill, copy and algorithm on more elements than 32 bits can count, on the best device.

Its arguments are the numbers of elements, by default 2**31 + 99 and 2**32 + 99, and any words of which a
case's name must hold one. The defaults need 56 GiB on the device and 12 GiB on the host.
"""

import math
import sys
import time
import traceback
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp
from numpy.testing import assert_array_equal
from pyker import bind, clrt, kernel

PERIOD = 251  # A prime, so that an index which is cut to 31 or 32 bits finds another value.
WINDOW = 64
CASES = []


def case(function):
    CASES.append(function)
    return function


def pattern(n):
    a = (xp.arange(n) % PERIOD).astype(np.uint8)
    pk.eval(a)
    return a


def times_below(value, n):
    """How often the first `n` elements of the pattern hold `value`."""
    return (n - value + PERIOD - 1) // PERIOD


def sum_below(n):
    periods, rest = divmod(n, PERIOD)
    return periods * (PERIOD * (PERIOD - 1) // 2) + rest * (rest - 1) // 2


def landmarks(n):
    """The ends, and both sides of each power of two at which a count or a chunk may end."""
    edges = (edge for edge in (2**20, 2**30, 2**31, 2**32) if edge < n - 1)
    return sorted({0, n - 1, *(edge + side for edge in edges for side in (-1, 0))})


def check(a, expected):
    """Compares a window at each landmark with `expected` of its indices."""
    if isinstance(a, pk.ndarray):
        pk.eval(a)
    for place in landmarks(len(a)):
        start, stop = max(place - WINDOW, 0), min(place + WINDOW, len(a))
        assert_array_equal(np.asarray(a[start:stop]), expected(np.arange(start, stop)), f"near {place}")


@case
def zeros(n):
    for dtype in np.int8, np.int16:
        pk.eval(xp.full(n, 7, dtype))  # The next array takes this one's memory.
        assert not pk.zeros(n, dtype).any()


@case
def full(n):
    assert xp.count_nonzero(xp.full(n, 7, np.uint8)) == n


@case
def expression(n):
    check(pattern(n) + 1, lambda i: i % PERIOD + 1)


@case
def copies(n):
    a = pattern(n)
    check(a.copy(), lambda i: i % PERIOD)
    check(a[::-1].copy(), lambda i: (n - 1 - i) % PERIOD)
    check(a[1::3].copy(), lambda i: (1 + 3 * i) % PERIOD)
    a[1:] = a[:-1]
    check(a, lambda i: np.maximum(i - 1, 0) % PERIOD)


@case
def joining(n):
    a = pattern(n)
    check(xp.concatenate([a[5:], a[:5]]), lambda i: (i + 5) % n % PERIOD)
    check(xp.roll(a, 5), lambda i: (i - 5) % n % PERIOD)


@case
def transposes(n):
    side = math.isqrt(n) + 1
    a = pattern(side * side).reshape(side, side)
    check(a.T.copy().reshape(-1), lambda i: (i % side * side + i // side) % PERIOD)
    rows = n // 3 + 1
    check(
        pattern(3 * rows).reshape(rows, 3).T.copy().reshape(-1), lambda i: (i % rows * 3 + i // rows) % PERIOD
    )


@case
def download_and_upload(n):
    host = pattern(n).get()
    check(host, lambda i: i % PERIOD)
    assert pk.asarray(host).sum() == sum_below(n)
    a = pk.zeros(n, np.uint8)
    queue = pk.Queue()
    queue.copy(a, host).wait()
    assert a.sum() == sum_below(n)
    a += 1
    queue.copy(host, a).wait()
    check(host, lambda i: i % PERIOD + 1)


@kernel
@bind("global_work_size", "out.size")
def number_items(out):
    i = clrt.get_global_id(0)
    out[i] = i % PERIOD


@kernel(exact_work_sizes=True)
def number_groups(out):
    i = clrt.get_global_id(0)
    if i < len(out):
        out[i] = (clrt.get_group_id(0) * clrt.get_local_size(0) + clrt.get_local_id(0)) % PERIOD


@pk.offload
def add_up(a):
    total = 0
    for i in pk.prange(len(a)):
        total += int(a[i])
    return total


@case
def kernels(n):
    a = pk.zeros(n, np.uint8)
    number_items(a)
    assert a.sum() == sum_below(n)
    a = pk.zeros(n, np.uint8)
    number_groups(a, global_work_size=pk.round_up(n, 64), local_work_size=64)
    assert a.sum() == sum_below(n)


@case
def parallel_loop(n):
    assert add_up(pattern(n)) == sum_below(n)


@case
def reductions(n):
    a = pattern(n)
    assert a.sum() == sum_below(n)
    a[-2] = 255
    assert (a.max(), a.argmax()) == (255, n - 2)


@case
def reductions_along_axes(n):
    rows = n // PERIOD + 1
    a = pattern(rows * PERIOD).reshape(rows, PERIOD)
    assert_array_equal(a.sum(axis=0).get(), np.arange(PERIOD) * rows)
    assert (a.sum(axis=1) == sum_below(PERIOD)).all()


@case
def scans(n):
    check(xp.cumsum(pattern(n), dtype=np.uint32), lambda i: sum_below(i + 1) % 2**32)
    rows = n // PERIOD + 1
    down = xp.cumsum(pattern(rows * PERIOD).reshape(rows, PERIOD), axis=0, dtype=np.uint8)
    check(down.reshape(-1), lambda i: (i // PERIOD + 1) * (i % PERIOD) % 256)


def ends_when_sorted(n):
    return np.cumsum(times_below(np.arange(PERIOD), n))


@case
def sort_and_search(n):
    ordered = xp.sort(pattern(n))
    assert (ordered[1:] >= ordered[:-1]).all()
    found = xp.searchsorted(ordered, xp.arange(PERIOD, dtype=np.uint8), "right")
    assert_array_equal(found.get(), ends_when_sorted(n))


@case
def argsort(n):
    n = min(n, 2**31 + 99)  # It takes 19 bytes an element.
    ends = ends_when_sorted(n)

    def origin(i):
        value = np.searchsorted(ends, i, "right")
        return value + (i - ends[value] + times_below(value, n)) * PERIOD

    check(xp.argsort(pattern(n)), origin)


@case
def compaction(n):
    a = pattern(n)
    check(xp.flatnonzero(a == 3), lambda i: 3 + i * PERIOD)
    a[:] = 1
    a[7] = 0
    check(xp.flatnonzero(a), lambda i: i + (i >= 7))


@case
def masks(n):
    a = pattern(n)
    assert a[a == 3].size == times_below(3, n)
    a[a < 100] = 0
    check(a, lambda i: i % PERIOD * (i % PERIOD >= 100))


@case
def few_indices(n):
    a, places = pattern(n), np.array(landmarks(n))
    assert_array_equal(a[places].get(), places % PERIOD)
    a[places] = 252
    xp.add.at(a, places, np.uint8(1))
    assert_array_equal(xp.flatnonzero(a == 253).get(), places)


@case
def many_indices(n):
    check(pattern(n)[n - 1 - xp.arange(n)], lambda i: (n - 1 - i) % PERIOD)


@case
def bincount(n):
    assert_array_equal(xp.bincount(pattern(n)).get(), times_below(np.arange(PERIOD), n))
    assert xp.bincount(xp.zeros(n, np.uint8)).tolist() == [n]


@case
def histogram(n):
    n = min(n, 2**31 + 99)  # It takes 17 bytes an element.
    counts, _ = xp.histogram(pattern(n), np.arange(PERIOD + 1, dtype=np.uint8))
    assert_array_equal(counts.get(), times_below(np.arange(PERIOD), n))


@case
def random(n):
    a = pk.random.default_rng(1).random(n, np.float32)
    assert abs(a.mean() - 0.5) < 3 / math.sqrt(n)
    assert len({a[place - WINDOW : place].tobytes() for place in landmarks(n)[1:]}) == len(landmarks(n)) - 1
    del a
    ones = pk.random.default_rng(1).integers(1, 3, n, np.uint8)
    assert (ones.min(), ones.max()) == (1, 2) and abs(ones.mean() - 1.5) < 3 / math.sqrt(n)


@case
def matrix_products(n):
    a, side = pattern(n), math.isqrt(n) + 1
    assert a @ xp.ones(n, np.uint8) == sum_below(n) % 256
    del a
    a, ones = pattern(side * side).reshape(side, side), xp.ones((side, 16), np.uint8)
    for product in a @ ones[:, 0], (a @ ones)[:, -1]:
        check(product, lambda i: (sum_below((i + 1) * side) - sum_below(i * side)) % 256)
    del a
    wide = xp.broadcast_to(pattern(side), (16, side)).copy()
    check((ones @ wide).reshape(-1), lambda i: 16 * (i % side % PERIOD) % 256)


def passes(function, n):
    print(f"{function.__name__}, {n} elements:", end=" ", flush=True)
    start = time.perf_counter()
    try:
        function(n)
        pk.synchronize()
    except Exception:
        print(
            f"FAILED after {time.perf_counter() - start:.2f} s\n{traceback.format_exc(limit=2)}", flush=True
        )
        return False
    print(f"{time.perf_counter() - start:.2f} s", flush=True)
    return True


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:] if word.isdigit()] or [2**31 + 99, 2**32 + 99]
    words = [word for word in sys.argv[1:] if not word.isdigit()] or [""]
    chosen = [function for function in CASES if any(word in function.__name__ for word in words)]
    warnings.simplefilter("error", pk.FallbackWarning)
    with pk.use(pk.asarray(0).device):
        sys.exit(not all([passes(function, n) for n in sizes for function in chosen]))
