"""How arrays meet the rest of Python: text, pickles, NumPy's dispatch, the fallback and shared memory."""

import copy
import gc
import importlib
import pickle
import warnings
from functools import partial

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import CPU, add, counting
from like_numpy import assert_same, check, check_on_host, left_to_numpy
from test_indexing import rows

ARRAYS = {
    "m": np.array([[1.5, -2, np.nan], [1e-3, 4, 7]], np.float32),
    "v": np.array([3, 1, 2]),
    "z": np.array(2.5),
    "copy": copy,
    "pickle": pickle,
}

# None of these needs a kernel.
TEXTS = """
    repr(m), str(m), repr(m.T), repr(v[::-1]), repr(z), str(z), repr(v[:0])
    repr(m[0, 0]), str(m[0, 0]), f'{v}' | f'{z:.2f} {m[0, 0]:6.1e} {v[0]:03d} {v[0]!r}', '%d %.1f' % (v[0], z)
    f'{v:3d}' | m.tolist()[1], z.tolist() | repr(xp.asarray(np.arange(2000.0).reshape(40, 50)))
    m.T.tobytes(), m.tobytes('F'), m.nbytes, m.itemsize
    r = pickle.loads(pickle.dumps(m.T)); r[0] = 0 * np.ones(2); r, r.strides
    r = pickle.loads(pickle.dumps(v[0])); r, hash(r)
    np.array([v[0], v[2]]).tolist(), np.array([v, v]).tolist()
    np.arange(5)[v].tolist(), np.arange(5)[v[0]], np.float32(z), np.shape(m), np.ndim(z), np.size(m)
"""
DISPATCHED = """
    np.sin(m) | np.add(v, 1, out=v) | np.add.reduce(m, 1) | np.add.accumulate(v) | np.multiply.outer(v, v)
    np.add.at(v, [0, 0], 1) | np.sum(m, axis=0) | np.concatenate([v, np.arange(2)]) | np.ones(2) @ m
    np.divmod(v, 2) | np.linalg.norm(v) | np.where(v > 1, v, 0) | np.reshape(m, -1) | np.copy(v)
    np.zeros(2, like=v) | r = copy.copy(m.T); r += 1; r, r.strides | r = copy.deepcopy([v, v]); r[0] += 1; r
    copy.copy(v[0]) + 1 | xp.array([v, v[::-1]]) | xp.array([[v[0], 2.5], (z, True)]) | xp.array([v, [1]])
    xp.asarray(v) is v | xp.array(v) is v | xp.array(v, float, copy=False) | xp.array([1], copy=False)
    xp.array(v[0], ndmin=2) | xp.zeros(v[0]), xp.ones(v), xp.full(2, z), xp.full((2, 3), [1, 2, 3], 'f4')
    xp.zeros(-1) | xp.ones(-1) | xp.zeros(2.0) | xp.full(2, 300, 'uint8') | xp.full(2, v)
    xp.full(2, [v[0], v[1]]) | xp.array([300], 'uint8')
"""


@pytest.mark.parametrize("device", ["host", None])
@pytest.mark.parametrize("text", rows(TEXTS))
def test_text_and_pickles(text, device):
    check(text, device, **ARRAYS)


@pytest.mark.parametrize("text", rows(DISPATCHED))
def test_numpys_functions_give_device_arrays(text):
    check_on_host(text, **ARRAYS)


def test_a_large_array_is_printed_without_fetching_it():
    want = np.broadcast_to(np.arange(3000.0), (3000, 3000))
    got = xp.broadcast_to(pk.asarray(want[0]), want.shape)
    with counting() as counts:
        assert repr(got) == repr(want)
    assert counts.bytes_to_host < 1000


def test_numpys_ufuncs_stay_on_the_device():
    x = pk.asarray(np.ones(4))
    with counting() as counts:
        y = np.float64(2) * np.sin(x)
    assert y.device is x.device and counts.bytes_to_host == counts.launches == 0


def test_another_librarys_array_has_its_say():
    class Other:
        __array_ufunc__ = None

        def __radd__(self, other):
            return "other"

    assert pk.zeros(2) + Other() == "other"
    with left_to_numpy():
        total = pk.zeros(2) + np.ma.array([1, 2], mask=[0, 1])
    assert total.tolist() == [1, None]


@pytest.mark.parametrize(
    "text",
    [
        "xp.polyval(v, m)",
        "np.polyfit(v, v, 1)",
        "xp.add.reduceat(v, [0, 1])",
        "xp.negative.at(v, [0, 0, 1])",
        "v.byteswap(True) is v",
        "v.astype(str).tolist()",
        "xp.add(v, 1, signature='ll->l', out=v) is v",
        "o = np.zeros(3, int); xp.add(v, 1, signature='ll->l', out=o) is o",
        "xp.apply_along_axis(lambda row: row[::-1], 1, m)",
    ],
)
def test_the_fallback_gives_numpys_answer(text):
    check(text, may_fall_back=True, **ARRAYS)


@pytest.mark.opencl
def test_the_fallback_warns_once_at_the_callers_line():
    x = pk.asarray([1.0, 2.0, 4.0])
    with warnings.catch_warnings(record=True) as caught, counting() as counts:
        warnings.simplefilter("always")
        assert xp.polyfit(x, x, 1).device is x.device
        assert xp.binary_repr(5) == "101"
    assert [(w.category, w.filename) for w in caught] == [(pk.FallbackWarning, __file__)]
    assert "polyfit" in str(caught[0].message) and counts.fallbacks == 1


@pytest.mark.opencl
def test_a_view_that_the_fallback_cannot_give_is_read_only():
    x = pk.asarray(np.arange(8.0))
    with left_to_numpy():
        whole, part = x.getfield(float), x[::2].getfield(float)
    assert xp.shares_memory(whole, x)
    with pytest.raises(ValueError, match="read-only"):
        part[0] = 1


@pytest.mark.parametrize(
    "text",
    [
        "xp.random.seed(1); xp.random.rand(2, 3), xp.random.randint(9), xp.random.normal(v, 2)",
        "r = xp.random; r.seed(1); state = r.get_state(); r.rand(); r.set_state(state); r.rand()",
        "r = xp.random.default_rng(1); r.shuffle(v); r.random(3), r.choice(v, 2), r.spawn(1)[0].random(2)",
        "r = xp.random.default_rng(1); r.random(out=m, dtype='f4') is m, xp.random.default_rng(r) is r",
        "r = xp.random.Generator(xp.random.PCG64(2)); r.integers(9, size=2)",
        "r = xp.random.RandomState(3); isinstance(r, xp.random.RandomState | None), r.randn(2)",
        "r = xp.random; r.seed(1); a, b = list(range(9)), [*v, v, m]; r.shuffle(a); r.shuffle(b); a, b",
        "isinstance(xp.random.default_rng(), xp.random.Generator)",
        "r = xp.random.default_rng(1); pickle.loads(pickle.dumps(r)).random(2), copy.deepcopy(r).random(2)",
    ],
)
def test_random_numbers_are_numpys(text):
    check(text, exact=True, **ARRAYS)


@pytest.mark.parametrize(
    "name", ["random.rand", "linalg.norm", "lib.stride_tricks.as_strided", "typing.NDArray"]
)
def test_submodules_can_be_imported(name):
    module, _, member = name.rpartition(".")
    assert getattr(importlib.import_module(f"pyker.numpy.{module}"), member) is not None


def test_every_name_of_numpy_is_there():
    assert [name for name in np.__all__ if not name.startswith("_") and not hasattr(xp, name)] == []
    assert not hasattr(xp, "bogus") and not hasattr(xp.linalg, "bogus")


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack, lambda x: np.asarray(memoryview(x))])
def test_a_host_array_is_shared(share):
    x = pk.asarray(np.arange(6.0).reshape(2, 3), device="host")
    view = share(x.T[::-1])
    view[0, 0] = 50
    x += 1
    assert_same(x, np.array([[1.0, 2, 51], [4, 5, 6]]))
    del x
    gc.collect()
    assert view.tolist() == [[51, 6], [2, 5], [1, 4]]


@pytest.mark.opencl
def test_a_device_array_is_copied():
    x = pk.asarray([1, 2])
    for copied in np.array(x), np.from_dlpack(x, copy=True), x.get(), np.array(x[0]):
        copied[...] = 9
    assert x.tolist() == [1, 2] and x.device.kind != "host"
    with pytest.raises(BufferError, match="no buffer"):
        memoryview(x)
    with pytest.raises(BufferError, match="without a copy"):
        np.from_dlpack(x, copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(x, copy=False)


def test_what_is_read_only_stays_so():
    x = pk.asarray([1, 2], device="host")
    assert memoryview(xp.broadcast_to(x, (2, 2))).readonly and memoryview(x[0]).readonly
    source = np.arange(3)
    source.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pk.asarray(source, copy=False, device=CPU)[0] = 1


@pytest.mark.parametrize("borrow", [partial(pk.asarray, copy=False), pk.from_dlpack])
def test_work_on_borrowed_memory_is_eager(borrow):
    source = np.arange(6.0)
    x, backwards = borrow(source, device=CPU), borrow(source[::-1], device=CPU)
    before = x + x
    source[0] = 10
    x += backwards
    assert before.tolist() == [0, 2, 4, 6, 8, 10] and source.tolist() == [15, 5, 5, 5, 5, 15]
    add(x, x, x)
    assert source.tolist() == [30, 10, 10, 10, 10, 30]


def test_what_cannot_be_borrowed():
    for source in [1, 2], np.zeros(9, np.uint8)[1:].view(np.int32):
        with pytest.raises(ValueError, match="copy"):
            pk.asarray(source, copy=False)
    with pytest.raises(TypeError, match="byte order"):
        pk.asarray(np.arange(3).astype(">i4"), copy=False)
    source = np.arange(3)
    copied = pk.from_dlpack(source, copy=True)
    source[0] = 9
    assert copied[0].item() == 0


def test_a_numpy_operand_is_copied_at_once():
    source = np.ones(6)
    total = pk.asarray(source) + source
    source[:] = 7
    assert total.tolist() == [2] * 6


def test_moves_between_devices():
    x = pk.asarray(np.arange(6.0).reshape(2, 3)).T
    moved = x.to_device("host")
    assert moved.device.kind == "host" and moved.to_device("host") is moved and moved.strides == x.strides
    moved += 1
    assert x[0, 0].item() == 0 and hash(x[1, 0].to_device("host")) == 1
    assert_same(moved.to_device(x.device), x.get() + 1)


@pytest.mark.parametrize("device", ["host", None])
def test_a_kernel_cannot_write_to_a_scalar(device):
    @pk.task
    def overwrite(x):
        x[()] = 9

    with pytest.raises(pk.CompileError, match="only an array's elements can be assigned to"):
        overwrite(pk.asarray([1, 2], device=device)[0])
