"""`pk.vectorize`, against NumPy's own ufuncs."""

import functools
import math
import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import CPU, counting
from numpy.testing import assert_array_equal

on_both = pytest.mark.parametrize("device", [None, "host"])
GRID = np.arange(24.0).reshape(2, 3, 4)


@pk.vectorize
def minus(x, y):
    return x - y


@pk.vectorize(identity=0)
def plus(x, y):
    return x + y


@pk.vectorize
def split(x, y):
    return x // y, x % y > 1


def assert_same(got, want):
    assert type(got) is type(want)
    assert_array_equal(got, want, strict=True)


@on_both
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (GRID, GRID[::-1]),
        (GRID.T, GRID.T),
        (GRID[:, :1], GRID[0, :, ::-1]),
        (GRID.reshape(2, 1, 3, 1, 4), GRID[0, :2, :2].reshape(2, 1, 2, 1)),
        (GRID[:0], np.ones(4)),
        (np.array(2.0), [[5.0]]),
        (np.float32([1, 2]), 0.1),
        (np.float32([1, 2]), np.float64(0.1)),
        (3, np.uint8([1, 4])),
        (np.array([1, 2], ">i2"), True),
        (np.array(2.0), 1),
        (1, 2),
    ],
)
def test_broadcasting_and_promotion(x, y, device):
    got, want = minus(x, y, device=device), np.subtract(x, y)
    assert_same(got, want)
    assert got.flags.fnc == want.flags.fnc


@on_both
def test_device_arrays_stay_on_their_device(device):
    x, y = pk.asarray(GRID, device=device), pk.asarray(GRID[0, :, :1], device=device)
    with counting() as counts:
        result = minus(x, y)
    assert (result.device, counts.bytes_to_host, counts.bytes_to_device) == (x.device, 0, 0)
    assert_same(result.get(), GRID - GRID[0, :, :1])
    assert_same(minus(GRID, x).get(), 0 * GRID)


def test_the_result_type_is_that_of_all_paths():
    @pk.vectorize
    def ramp(x):
        if x < 0:
            return 0
        return x

    assert_same(ramp(np.float32([-1, -2])), np.float32([0, 0]))
    assert_same(pk.vectorize(lambda x: int(x))(np.float32([2.5])), np.int64([2]))


def test_a_changed_global_changes_the_type():
    scaled = pk.vectorize(lambda x: x * gain)
    for gain in 2, 2.5:
        assert_same(scaled(np.int8([3])), np.int8([3]) * gain)


def test_several_results():
    x, flags = np.arange(6), np.zeros(6, np.int8)
    quotients, same_flags = split(x, 4, out=(None, flags))
    assert_same(quotients, x // 4)
    assert same_flags is flags and flags.tolist() == [0, 0, 1, 1, 0, 0]


@on_both
@pytest.mark.parametrize(
    "operands",
    [
        lambda a: (a, a, a),
        lambda a: (a[:-1], a[1:], a[1:]),
        lambda a: (a[::-1], a[:1], a),
        lambda a: (a.view("i8"), 0.5, a),
    ],
)
def test_out_may_overlap_the_inputs(operands, device):
    got, want = np.arange(200.0) ** 2, np.arange(200.0) ** 2
    x, y, out = operands(got)
    assert minus(x, y, out=out, device=device) is out
    np.subtract(*operands(want))
    assert_same(got, want)


@pytest.mark.parametrize("copy", [None, False])
def test_out_may_overlap_inputs_on_the_device(copy):
    a = pk.asarray(np.arange(200.0), copy=copy, device=CPU if copy is False else None)
    minus(a[::-1], a, out=a)
    assert a.tolist() == list(range(199, -200, -2))


def test_a_result_of_rank_0_is_a_scalar():
    before = after = minus(pk.asarray(5.0, device="host"), 1)
    after += 1
    assert (before, after) == (4, 5)
    with pytest.raises(ValueError, match="read-only"):
        minus(1.0, 1.0, out=before)


def test_out_broadcasts_and_casts():
    out = pk.empty((2, 2), np.int8)
    assert minus(np.array([300, 5]), 1, out) is out
    assert out.get().tolist() == [[43, 4], [43, 4]]


def test_signatures_choose_the_types():
    @pk.vectorize(["f4(f4, float32)", "dd->d", (complex, complex)])
    def over(x, y):
        return x / y

    assert_same(over(np.int8([1]), 3), np.float32([1 / 3]))
    assert_same(over(np.int32([1]), np.float32(3)), np.float64([1 / 3]))
    assert_same(over(np.uint8([1]), 0.7), np.float64([1 / 0.7]))
    assert_same(over(1.0, 3), np.float64(1 / 3))
    assert_same(over(np.complex64([1j]), 2), np.complex128([0.5j]))
    with pytest.raises(TypeError, match="fits none"):
        pk.vectorize("int32(int32)")(lambda x: x)(np.ones(1))


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: minus(1), TypeError, "takes 2 inputs"),
        (lambda: minus(np.ones(2), np.ones(3)), ValueError, "broadcast"),
        (lambda: minus("a", 1), TypeError, "takes numbers"),
        (lambda: minus(np.ma.ones(1), 1), TypeError, "mask"),
        (lambda: minus(np.uint8([1]), 256), OverflowError, "uint8"),
        (lambda: minus(GRID, 1, out=np.ones(4)), ValueError, "out has"),
        (lambda: minus(GRID, 1, out=GRID.astype(int)), TypeError, "same_kind"),
        (lambda: minus(1, 1, out=[0]), TypeError, "must be an array"),
        (lambda: minus(1, 1, out=np.broadcast_to(1, 2)), ValueError, "read-only"),
        (lambda: split(1, 1, out=np.ones(1)), ValueError, "needs 2 in out"),
        (lambda: pk.vectorize(lambda x: x if x else None)(1), TypeError, "returns None"),
        (lambda: pk.vectorize(lambda *x: 0), TypeError, "named parameter"),
        (lambda: pk.vectorize(math.sin), TypeError, "needs a function"),
        (lambda: pk.vectorize(["float"]), TypeError, "a signature is"),
        (lambda: pk.vectorize(["f4(f4)"])(lambda x, y: x), TypeError, "no signature for it"),
        (lambda: pk.vectorize(identity="zero"), TypeError, "must be a number"),
        (lambda: minus.reduce(np.ones(0)), ValueError, "no identity"),
        (lambda: minus.reduce(GRID, 3), np.exceptions.AxisError, "out of bounds"),
        (lambda: minus.reduce(GRID, (0, 0)), ValueError, "repeated"),
        (lambda: split.reduce(GRID), ValueError, "one result"),
        (lambda: pk.vectorize(lambda x: x).reduce(GRID), ValueError, "two inputs"),
    ],
)
def test_mistakes(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_attributes():
    assert (plus.nin, plus.identity, plus.__name__, plus.__wrapped__(1, 2)) == (2, 0, "plus", 3)
    assert pickle.loads(pickle.dumps(plus)) is plus


@on_both
def test_reduce_goes_from_left_to_right(device):
    a = np.random.default_rng(0).random((40, 50), np.float32)
    for axis in 0, -1:
        rows = np.moveaxis(a, axis, 0)
        assert_same(minus.reduce(a, axis, device=device), functools.reduce(np.subtract, rows))
    assert_same(minus.reduce(a.T, None, initial=2, device=device), functools.reduce(np.subtract, a.T.flat, 2))


@pytest.mark.parametrize("axis", [0, 2, (0, 2), (2, 1), (), None])
def test_reduce_in_a_tree(axis):
    a = np.arange(5 * 3 * 290).reshape(5, 3, 290)
    assert_same(plus.reduce(a[::-1], axis), np.add.reduce(a[::-1], axis))
    got = plus.reduce(pk.asarray(a), axis, keepdims=True, initial=7)
    assert_same(got.get(), np.add.reduce(a, axis, keepdims=True, initial=7))


def test_a_tree_keeps_the_order_and_is_accurate():
    last_positive = pk.vectorize(reorderable=True)(lambda x, y: y if y > 0 else x)
    assert last_positive.reduce(np.r_[1:700, np.zeros(300, int)]) == 699
    assert plus.reduce(np.full(10**6, 0.1, np.float32)) == pytest.approx(1e5, rel=1e-6)


def test_reduce_of_little_and_into_out():
    assert_same(plus.reduce(np.ones((0, 2), np.int8)), np.int8([0, 0]))
    assert_same(minus.reduce(pk.zeros((2, 0)), 1, initial=3).get(), np.full(2, 3.0))
    assert_same(minus.reduce(np.ones((2, 0))), np.ones(0))
    assert_same(minus.reduce(5), np.int64(5))
    a = GRID.copy()
    minus.reduce(a, out=a[1])
    assert_same(a[1], GRID[0] - GRID[1])


def test_reduce_takes_the_type_of_the_function_s_result():
    assert_same(pk.vectorize(lambda x, y: x / y).reduce(np.int8([9, 2, 2])), np.float64(2.25))
    assert_same(pk.vectorize(lambda x, y: x < y).reduce(np.array([5.0, 3.0])), np.False_)


@on_both
def test_a_kernel_may_call_it(device):
    ramp = pk.vectorize(lambda x: x if x > 0 else -2 * x)

    @pk.task
    def use(a):
        return minus(3, 1), ramp(minus(a, 2)).sum()

    assert repr(use(np.float32([1, 5]), device=device)) == repr((np.int64(2), np.float32(5)))


def test_the_host_runs_a_function_that_cannot_be_compiled():
    seen = []

    @pk.vectorize
    def noting(x, y):
        seen.append(x)
        return x + y

    assert_same(noting(np.int8([1, 2]), 1, device="host"), np.int8([2, 3]))
    assert_same(noting.reduce(np.int8([4, 5, 6]), device="host"), np.int8(15))
    assert seen == [1, 2, 4, 9]
    with pytest.raises(pk.CompileError):
        noting(1, 2)


@on_both
def test_a_lone_element_meets_the_identity(device):
    hypot = pk.vectorize(identity=0.0)(lambda x, y: math.sqrt(x * x + y * y))
    a = np.array([[-3.0, 4.0]])
    assert_same(hypot.reduce(a, device=device), np.hypot.reduce(a))
    larger = pk.vectorize(identity=-math.inf)(lambda x, y: max(x, y))
    assert_same(larger.reduce(np.int8([-5]), device=device), np.int8(-5))


def test_defaults_and_keywords():
    scaled = pk.vectorize(lambda x, by=2.0: x * by)
    assert_same(scaled(GRID), GRID * 2)
    assert_same(scaled(by=GRID, x=3.0), GRID * 3)
    with pytest.raises(TypeError, match="unexpected keyword argument 'bye'"):
        scaled(GRID, bye=1)


def test_errors_name_the_function_s_own_line():
    too_large = pk.vectorize(lambda x: 300 if x > 5 else x)
    with pytest.raises(OverflowError, match=r"test_vectorize.py:\d+: too_large = "):
        too_large(np.uint8([1, 9]))
    with pytest.raises(pk.CompileError) as caught:
        pk.vectorize(lambda x: [x])(GRID)
    assert "called from" not in str(caught.value) and caught.value.filename == __file__


def test_lazy_operands_are_fused_into_the_call():
    a = pk.asarray(GRID)
    with counting() as counts:
        difference, total = minus(a * 2, a + 1), minus.reduce(a.T * 3, (0, 2))
    assert counts.launches == 2
    assert_same(difference.get(), GRID - 1)
    assert_same(total.get(), np.subtract.reduce((GRID.T * 3).transpose(1, 0, 2).reshape(3, -1), 1))


def test_a_call_is_not_lazy(capsys):
    table = np.array([1.0, 2.0])

    @pk.vectorize
    def looked_up(i):
        print(i)
        return table[i], i

    values, _ = looked_up(pk.asarray([0, 1]) + 0)
    assert capsys.readouterr().out == "0\n1\n"
    table[:] = 0
    assert values.tolist() == [1, 2]


def test_a_function_may_write_what_a_lazy_operand_reads():
    counts = pk.zeros(3, np.int32)

    @pk.vectorize
    def tally(i):
        counts[i] += 1
        return i

    assert tally(counts + 2).tolist() == [2, 2, 2]
    assert counts.tolist() == [0, 0, 3]


def test_each_result_has_its_own_type():
    first, second = pk.vectorize(lambda x: (x, 1j) if x > 1 else (0.5, 2))(np.float32([1, 2]))
    assert_same(first, np.float32([0.5, 2]))
    assert_same(second, np.complex128([2, 1j]))
    assert_same(pk.vectorize(lambda x: (x,))(GRID)[0], GRID)
    assert_same(pk.vectorize(fastmath={"single"})(lambda x: x / 4)(1), np.float64(0.25))


def test_a_python_int_result_is_exact():
    with pytest.raises(OverflowError):
        minus(2**62, -(2**62))


@pytest.mark.parametrize("dtype", [[("pad", "u1"), ("x", "f8")], [("x", ">f8")]])
def test_out_may_be_an_unaligned_or_swapped_input(dtype):
    x = np.ones(3, dtype)["x"]
    assert minus(x, [1, 2, 3], out=x).tolist() == [0, -1, -2]


def test_the_host_folds_in_the_same_tree():
    a = np.random.default_rng(0).random((2, 600), np.float32)
    assert_same(plus.reduce(a, 1, device="host"), plus.reduce(a, 1))
