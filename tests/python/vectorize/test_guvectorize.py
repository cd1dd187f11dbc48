"""`pk.guvectorize` and Numba's keywords, against Numba."""

import pickle

import numba
import numpy as np
import pyker as pk
import pytest
from helpers import counting
from numba import float32, float64, int64, void

RANDOM = np.random.default_rng(0)


def numbers(*shape, dtype=np.float64):
    return RANDOM.integers(-9, 9, shape).astype(dtype)


def both(*arguments):
    return lambda function: (pk.guvectorize(*arguments)(function), numba.guvectorize(*arguments)(function))


def agree(pair, *arguments, **keywords):
    ours, theirs = (each(*arguments, **keywords) for each in pair)
    ours, theirs = (each if isinstance(each, tuple) else (each,) for each in (ours, theirs))
    for found, wanted in zip(ours, theirs, strict=True):
        assert type(found) is type(wanted)
        np.testing.assert_array_equal(found, wanted, strict=True)


@both(["void(f4[:], f4, f4[:], i8[:])", (float64[:], float64, float64[:], int64[:])], "(n),()->(n),()")
def shifted(row, by, out, count):
    count[0] = 0
    for k in range(len(row)):
        out[k] = row[len(row) - 1 - k] + by
        count[0] += row[k] > by


@both([void(float64[:, :], float64[:, :], float64[:, :])], "(m,n), (n,p) -> (m,p)")
def product(a, b, out):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            out[i, j] = 0
            for k in range(a.shape[1]):
                out[i, j] += a[i, k] * b[k, j]


@both("f8[:], f8[::1], f8[:]", "(n),()->()")
def scaled_sum(row, scale, out):
    out[0] = row.sum() * scale[0]


@pk.guvectorize("(n)->(n)", nopython=True, target="parallel")
def accumulate(row, out):
    out += row


@pytest.mark.parametrize(
    ("row", "by"),
    [
        (numbers(5), 2.0),
        (numbers(3, 5, dtype=np.float32), 0.1),
        (numbers(3, 5, dtype=np.int32), numbers(3)),
        (numbers(5, dtype=np.int8), 0.1),
        (numbers(5), numbers(3)),
        (numbers(3, 5, dtype=">f8"), [1, 2, 3]),
        (numbers(0, 5), 1),
        (numbers(3, 0), numbers(3)),
        (numbers(2, 1, 3, 1, 2, 4), numbers(3, 1, 4, 2)),
        (numbers(5, 3).T, np.array(1.0)),
    ],
)
def test_broadcasting_and_types(row, by):
    agree(shifted, row, by)


def test_matrices_and_numbers_in_arrays():
    agree(product, numbers(2, 1, 3, 4), numbers(5, 4, 2))
    agree(scaled_sum, numbers(4), 3)
    agree(scaled_sum, numbers(2, 4), numbers(2))


def test_core_axes_elsewhere():
    agree(shifted, numbers(5, 3), numbers(3), axis=0)
    agree(scaled_sum, numbers(4, 2), numbers(2), axes=[0, ()])
    agree(product, numbers(4, 3, 2, 1), numbers(4, 5, 2), axes=[(1, 0), (0, -1), (3, 0)])


def test_device_arrays_stay_on_the_device():
    a, by = numbers(3, 5), numbers(1)
    ours, lazy = pk.asarray(a), pk.asarray(by) + 0
    with counting() as counts:
        found = shifted[0](ours, lazy), shifted[0](ours.T, 2, axis=0)
    assert counts.bytes_to_host == 0
    for results, wanted in zip(found, (shifted[1](a, by), shifted[1](a.T, 2, axis=0)), strict=True):
        assert all(isinstance(each, pk.ndarray) for each in results)
        assert [each.tolist() for each in results] == [each.tolist() for each in wanted]


@pytest.mark.parametrize("make", [np.array, pk.asarray])
def test_outputs_that_are_given(make):
    a, by = numbers(3, 5), numbers(3)
    wanted, counts = shifted[1](a, by)
    out, count = make(np.zeros((3, 5), np.float32)), make(np.zeros(3, np.int64))
    found = shifted[0](a, by, out, count)
    assert (found[0] is out, found[1] is count) == (True, True)
    assert (out.tolist(), count.tolist()) == (wanted.tolist(), counts.tolist())
    same = make(a)
    assert shifted[0](same, by, out=(same, None))[1].tolist() == counts.tolist()
    assert same.tolist() == wanted.tolist()


def test_without_signatures():
    out = np.ones((2, 3), np.int16)
    assert accumulate(np.int8([1, 2, 3]), out) is out
    assert out.tolist() == [[2, 3, 4]] * 2
    with pytest.raises(TypeError, match="so pass them too"):
        accumulate(out)


def test_an_input_may_be_changed_unless_it_is_shared():
    @pk.guvectorize(["f8[:], f8"], "(n),()", writable_args=("row",))
    def raise_by(row, by):
        row += by

    a = np.zeros((2, 3))
    assert raise_by(a, np.array([1.0, 2])) is None
    with pytest.raises(ValueError, match="read-only"):
        raise_by(a[0], np.ones(2))
    assert a.tolist() == [[1] * 3, [2] * 3]


def test_on_the_host():
    a = numbers(2, 1, 3, 1, 4)
    assert (scaled_sum[0](a, 2, device="host") == 2 * a.sum(-1)).all()


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((numbers(2, 3), numbers(2, 3)), ValueError),
        ((numbers(3), numbers(3, 2)), ValueError),
        ((numbers(2, 2, 2), numbers(3, 2, 2)), ValueError),
        ((numbers(2, 2, 2), numbers(2, 2), numbers(2, 2)), ValueError),
        ((numbers(2, 2), numbers(2, 2), numbers(2, 2, dtype=int)), TypeError),
        ((numbers(2, 2), numbers(2, 2), np.broadcast_to(0.0, (2, 2))), ValueError),
        ((numbers(2, 2, dtype=complex), numbers(2, 2)), TypeError),
        ((numbers(2, 2),), TypeError),
    ],
)
def test_bad_calls_raise_as_numbas(arguments, error):
    before = [each.tolist() for each in arguments]
    for each in product:
        with pytest.raises(error):
            each(*arguments)
    assert [each.tolist() for each in arguments] == before


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (("n->n",), ValueError, "a layout is written"),
        (("(n),(n)->(n)",), TypeError, "3 operands"),
        ((["f8(f8[:], f8[:])"], "(n)->(n)"), TypeError, "must return void"),
        ((["f8[:], f8"], "(n)->()"), TypeError, "does not suit"),
        ((["f8[:], f8[:]"],), TypeError, "a layout is a string"),
    ],
)
def test_bad_declarations(arguments, error, words):
    with pytest.raises(error, match=words):
        pk.guvectorize(*arguments)(lambda a, out: None)


def test_pickling():
    assert pickle.loads(pickle.dumps(accumulate)) is accumulate
    copy = pickle.loads(pickle.dumps(shifted[0]))
    agree((copy, shifted[1]), numbers(5), 2.0)


@pytest.mark.parametrize(
    "signatures", [[float32(float32, int64)], float32(float32, int64), [(float32, int64)]]
)
def test_vectorize_takes_numbas_types_and_keywords(signatures):
    keywords = {
        "nopython": True,
        "target": "cuda",
        "cache": True,
        "forceobj": False,
        "identity": "reorderable",
    }
    first = pk.vectorize(signatures, **keywords)(lambda x, n: x)
    np.testing.assert_array_equal(first(np.int8([3]), 1), np.float32([3]), strict=True)


def test_unknown_keywords():
    with pytest.raises(TypeError, match="unexpected keyword argument 'locals'"):
        pk.vectorize(locals={})
    with pytest.raises(ValueError, match="pass device="):
        pk.guvectorize("(n)->()", target="gpu")
