"""A product of floats overflows and underflows where Python's does."""

import dataclasses

import numpy as np
import pyker as pk
import pytest
from helpers import counting, output_of
from like_serial import assert_like_serial
from pyker import pndrange, prange

UP_AND_DOWN = np.array([1e200, 1e200, 1e-200, 1e-200])


def product_of(x, product):
    for i in prange(len(x)):
        product *= x[i]
    return product


def launches_for(x, **options):
    with counting() as counts:
        pk.offload(product_of, **options)(x, 1.0)
    return counts.launches


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
def test_a_product_that_leaves_the_range_midway(dtype):
    huge = float(np.finfo(dtype).max) ** 0.9
    for x in (
        [huge, huge, 1 / huge, 1 / huge],
        [1 / huge, 1 / huge, huge, huge],
        np.r_[np.full(200_000, 10), 0],
    ):
        assert_like_serial(product_of, np.array(x, dtype), 1.0, rtol=0)


def test_the_first_value_counts_towards_the_range():
    for first, x in (
        (1e300, [1e10, 1e-10]),
        (1e-300, [1e-30, 1e30]),
        (1e300, [1e-200, 1e-200]),
        (0.0, [1e200] * 2),
    ):
        assert_like_serial(product_of, np.array(x), first, rtol=0)


def test_a_product_that_stays_in_range_or_leaves_it_for_good_runs_once():
    random = np.random.default_rng(3)
    once = launches_for(np.ones(5000))
    for x in random.uniform(0.99, 1.01, 5000), random.random(5000), -1 - random.random(5000):
        assert_like_serial(product_of, x, 1.0)
        assert launches_for(x) == once
    assert launches_for(np.exp(1j * random.random(5000))) == once
    assert launches_for(UP_AND_DOWN) > launches_for(np.ones(4))


@pytest.mark.parametrize("dtype", ["f8", "c16"])
def test_reassociate_keeps_a_product_parallel(dtype):
    x = np.random.default_rng(3).uniform(0.5, 1.7, 5000).astype(dtype)
    assert_like_serial(product_of, x, 0.5, fastmath={"reassociate"})
    assert launches_for(x, fastmath={"reassociate"}) < launches_for(x)


def with_much_else(x, counts):
    product, total, least, where, ok, sums = 1, 0, 1.0, -1, True, np.zeros(2)
    for i in prange(len(x) - 1, -1, -1):
        last = x[i]
        if i == 4:
            continue
        product *= last
        total -= i
        if x[i] < least:
            least, where = x[i], i
        ok = ok and x[i] > 1
        sums = sums + i
        counts[i % 2] += 1
        x[i] *= 2
    return product, total, least, where, ok, sums, last, i


def test_the_rest_of_the_loop_takes_effect_once():
    x = np.r_[UP_AND_DOWN, 3]
    assert_like_serial(with_much_else, x, np.zeros(2, int))
    on_device, counts = pk.asarray(x), pk.zeros(2, int)
    assert pk.offload(with_much_else)(on_device, counts)[0] == 0
    assert counts.get().tolist() == [2, 2]
    assert on_device.get().tolist() == [*UP_AND_DOWN * 2, 3]


def test_a_loop_with_a_product_prints_once(capsys):
    def printing(x):
        product = 1.0
        for i in prange(len(x)):
            product *= x[i]
            print(i)
        return product

    assert pk.offload(printing)(UP_AND_DOWN) == np.inf
    assert capsys.readouterr().out.split() == ["0", "1", "2", "3"]


def test_nested_loops_multiply_in_order():
    @dataclasses.dataclass
    class Account:
        wealth: float

    def nested(x):
        account = Account(1.0)
        for i, j in pndrange(x.shape[:2]):
            for k in range(x.shape[2]):
                account.wealth *= x[i, j, k]
        return account.wealth

    x = np.ones((2, 3, 8))
    x[0, 1:, 0], x[1, :2, 0] = 1e200, 1e-200
    assert_like_serial(nested, x)
    assert_like_serial(nested, x.swapaxes(0, 1).copy())


def test_a_product_has_the_range_of_its_type_so_far():
    def widening(narrow, wide):
        product = 1.0
        for i in prange(len(wide)):
            product *= narrow[i] if i < 2 else wide[i]
        return product

    assert_like_serial(widening, np.full(4, 1e30, np.float32), np.full(4, 2.0))


def test_a_loop_that_cannot_run_in_order_raises():
    @pk.offload
    def keeps_an_array(x):
        product = 1.0
        for i in prange(len(x)):
            pair = np.array([x[i], 1.0])
            product *= pair[0]
        return product, pair

    assert keeps_an_array(np.full(4, 2.0))[0] == 16
    with pytest.raises(OverflowError, match="midway"):
        keeps_an_array(UP_AND_DOWN)


@pytest.mark.opencl
def test_arrays_that_stay_on_a_gpu_are_updated_once(tmp_path):
    code = """
    import numpy as np, pyker as pk

    @pk.offload
    def steps(x, visits):
        for _ in range(3):
            product = 1.0
            for i in pk.prange(len(x), device="cpu:0"):
                product *= x[i]
                visits[i] += 1
        return product

    visits = np.zeros(4, int)
    print(steps(np.array([1e200, 1e200, 1e-200, 1e-200]), visits), visits, pk.stats().bytes_to_device > 0)
    """
    assert output_of(tmp_path, code=code, PYKER_PRETEND="discrete") == "inf [3 3 3 3] True"
