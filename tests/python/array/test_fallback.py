"""Work that does not fit one device finishes on the next, and runs once."""

import gc

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import ADD_SCRIPT, CPU, add, counting, output_of

MIB = 1 << 20
SIZE = MIB // 8


@pytest.fixture(autouse=True)
def nothing_else_on_the_device():
    gc.collect()


def limit(mebibytes):
    return pk.memory_limit(CPU, int(mebibytes * MIB))


def falls_back():
    return pytest.warns(pk.FallbackWarning, match="falls back to host: .*memory_limit")


def test_a_new_array_goes_to_the_next_device():
    with pk.use(f"{CPU},host"), limit(1.5), counting() as counts:
        first = pk.zeros(SIZE)
        with falls_back() as caught:
            second = pk.asarray(np.ones(SIZE))
    assert (first.device.kind, second.device.kind, len(caught), counts.fallbacks) == ("cpu", "host", 1, 1)
    assert caught[0].filename == __file__ and second.get().sum() == SIZE


def test_one_named_device_is_strict_and_loses_nothing():
    with pk.use(CPU), limit(1.5):
        a = pk.asarray(np.ones(SIZE))
        doubled = a * 2
        with pytest.raises(MemoryError, match="memory_limit"):
            doubled.get()
        with pytest.raises(MemoryError, match="memory_limit"):
            a += 1
    assert (a.get().sum(), doubled.get().sum()) == (SIZE, 2 * SIZE)


def test_a_kernel_runs_once_on_the_next_device():
    small, large = pk.asarray([1.0, 2.0]), pk.asarray(np.ones(SIZE), device="host")
    with limit(0.5), falls_back(), counting() as counts:
        add(small, large, small, device=f"{CPU},host")
    assert (small.tolist(), counts.launches, counts.fallbacks) == ([2, 3], 0, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "a * 2 + 1",
        "xp.concatenate([a, a])",
        "xp.sort(a)",
        "xp.cumsum(a)",
        "xp.roll(a, 3)",
        "xp.ones_like(a)",
        "a[a > 2]",
        "a[:512, None] @ a[None, :512]",
        "(a[:, None] * xp.ones(3)).sum(axis=1)",
        "xp.add.at(a, xp.arange(a.size) // 2, 1) or a",
    ],
)
def test_an_expression_finishes_on_the_next_device(text):
    data = np.arange(SIZE) % 7.0
    with pk.use(f"{CPU},host"), limit(1.5):
        a = pk.asarray(data)
        with falls_back():
            got = eval(text, {"xp": xp, "a": a}).get()
    np.testing.assert_array_equal(got, eval(text, {"xp": np, "a": data}))
    np.testing.assert_array_equal(a.get(), data)


def test_garbage_is_collected_before_giving_up():
    gc.disable()
    try:
        with pk.use(CPU), limit(1.5):
            cycle = [pk.zeros(SIZE)]
            cycle.append(cycle)
            del cycle
            assert pk.zeros(SIZE).device.kind == "cpu"
    finally:
        gc.enable()


def test_limits_nest_and_end():
    with pk.use(CPU), limit(4):
        with limit(0.5), pytest.raises(MemoryError):
            pk.empty(SIZE)
        assert pk.empty(SIZE).size == SIZE
        with pytest.raises(MemoryError):
            pk.empty(5 * SIZE)
    assert pk.empty(5 * SIZE, device=CPU).size == 5 * SIZE


@pytest.mark.parametrize(
    ("device", "count", "error"), [("host", 1, ValueError), ("cpu", -1, ValueError), ("cpu", 1.5, TypeError)]
)
def test_a_bad_limit_is_refused(device, count, error):
    with pytest.raises(error):
        pk.memory_limit(device, count)


def test_a_failed_build_moves_on(tmp_path):
    code = """
    import warnings
    a = np.ones(3)
    with warnings.catch_warnings(record=True) as caught:
        add(a, a, a, device="cpu:0,host")
    print(a.tolist(), len(caught), "refused the OpenCL C" in str(caught[0].message))
    """
    broken = {"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_id=", "PYKER_CACHE_DIR": tmp_path}
    assert output_of(tmp_path, code=code, prelude=ADD_SCRIPT, **broken) == "[2.0, 2.0, 2.0] 1 True"


def test_each_device_starts_again_with_the_arguments_as_they_were():
    tried = []

    def solve(state, *, counts):
        tried.append(xp.empty(0).device.kind)
        state += 1
        counts[0][0] += 1
        return xp.ones(SIZE) * state.sum()

    state, counts = pk.zeros(3), [np.zeros(1)]
    with pk.use(f"{CPU},host"), limit(0.5), falls_back():
        result = pk.each_device(solve, state, counts=counts)
    assert (tried, state.tolist(), counts[0][0], result.get()[0]) == (["cpu", "host"], [1, 1, 1], 1, 3)


def test_each_device_restores_the_arrays_of_objects():
    class Model:
        __slots__ = ("counts", "itself")

        def step(self):
            self.counts += 1
            pk.eval(xp.ones(1 << 16))

    model = Model()
    model.counts, model.itself = np.zeros(2), model
    with pk.use(f"{CPU},host"), pk.memory_limit(CPU, 1 << 10), pytest.warns(pk.FallbackWarning):
        pk.each_device(model.step)
    assert model.counts.tolist() == [1, 1]


def test_each_device_lets_other_errors_through():
    tried = []

    def fail():
        tried.append(1)
        raise RuntimeError("the user's own")

    with pk.use(f"{CPU},host"), pytest.raises(RuntimeError, match="own"):
        pk.each_device(fail)
    assert tried == [1]
