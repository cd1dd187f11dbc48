"""On the native device, NumPy works in the arrays' own memory, and that is no fallback."""

import tracemalloc

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import counting
from like_numpy import assert_same, check

pytestmark = pytest.mark.filterwarnings("error")

_random = np.random.default_rng(0)
M = _random.random((150, 150))
ARRAYS = {
    "m": M,
    "s": M @ M.T + np.eye(150),
    "x": _random.random(20_000),
    "k": _random.integers(0, 99, 20_000),
}


@pytest.fixture(autouse=True)
def on_the_native_device():
    with pk.use("native"):
        yield


@pytest.mark.parametrize(
    "text",
    [
        "m @ s, m.T @ m, m[::-2, ::2] @ m[:75], m @ m[0], x @ x, xp.vdot(x, x), xp.tensordot(m, s, 1)",
        "xp.linalg.solve(s, m), xp.linalg.slogdet(s), xp.linalg.cholesky(s)",
        "xp.linalg.eigvalsh(s), xp.linalg.qr(m), xp.linalg.svdvals(m)",
        "xp.sort(x), xp.argsort(x), xp.partition(x, [5, -5])[5:6], xp.median(m, axis=0)",
        "xp.fft.fft(x), xp.fft.rfft2(m), xp.fft.fft(m.T, 200, 0), xp.fft.irfft(x)",
        "x.argmax(), m.argmin(axis=0), xp.convolve(x, m[0]), xp.histogram(x), xp.bincount(k, x)",
        "xp.std(m[0]), xp.unique(k[:99]), xp.concatenate([m[0], m[1]]), m[:3, :3] @ m[:3, :3]",
    ],
)
def test_no_kernel_transfer_or_fallback(text):
    ours = {name: pk.asarray(a) for name, a in ARRAYS.items()}
    with counting() as counts, pk.profile() as profile:
        results = eval(text, {"xp": xp, **ours})
    assert vars(counts).pop("launches") >= len(results) and not any(vars(counts).values())
    assert not any(record.name.startswith(("store_", "fold_")) for record in profile.records)
    assert all(each.device is ours["m"].device for each in results if isinstance(each, pk.ndarray))
    assert_same(results, eval(text, {"xp": np, **ARRAYS}))


@pytest.mark.parametrize("function", [xp.argmax, xp.sort, xp.isrealobj, lambda a: a @ a])
def test_numpy_makes_no_copy(function):
    a = pk.asarray(np.random.default_rng(0).random((400, 400)) + 1)
    function(a)
    tracemalloc.start()
    try:
        function(a)
        assert tracemalloc.get_traced_memory()[1] < a.nbytes / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "text",
    [
        "xp.argmax(x * -1), xp.linalg.eigvalsh(s + 1)",
        "before = m + 1; xp.matmul(s, s, out=m) is m, before",
        "before = x[:9] * 2; xp.cumsum(x[:9], out=x[1:10]); before",
        "before = x + 1; xp.add.reduceat(x, [0, 5], out=x[:2]); before",
        "before = k + 1; k.byteswap(inplace=True) is k, before",
        "view = xp.trim_zeros(x[::2]); view[0] = 7",
        "m @= m",
        "small = m[:3, :3]; xp.linalg.matrix_power(small, 1) is small",
        "xp.cumsum(x[:9], 0, None, x[9:18]); xp.median(x[:99].copy(), overwrite_input=True)",
        "xp.histogram(x, xp.linspace(0, 1, 5)), xp.linalg.slogdet(s[:3, :3]).sign, xp.gradient(m[:4, :4])",
        "out = np.empty((2, 2)); xp.dot(m[:2], m[:, :2], out) is out",
    ],
)
def test_lazy_arrays_and_writes(text):
    check(text, **ARRAYS)


@pytest.mark.parametrize("place", [None, 0, 19_999])
def test_any_and_all_of_stored_bools_build_nothing(place):
    flags = np.arange(20_000).reshape(100, 200) == place
    few, most = pk.asarray(flags), pk.asarray(~flags)
    with counting() as counts:
        assert (bool(few.any()), bool(most.all())) == (place is not None, place is None)
    assert (counts.launches, counts.compiles) == (2, 0)


def test_a_view_is_never_of_another_class():
    class Named(pk.ndarray):
        pass

    for kind in Named, np.matrix:
        with pytest.raises(TypeError, match=r"a view of a device array is a pk\.ndarray"):
            pk.zeros(3).view(kind)


def test_operands_and_results_still_fuse_afterwards():
    x = pk.asarray(ARRAYS["x"])
    smooth = xp.convolve(x, [0.5, 0.5], "same")
    with counting() as counts:
        pk.eval(x * 2 + smooth * 3)
    assert counts.launches == 1


def test_a_kernels_error_is_raised():
    @pk.kernel
    def stray(a):
        a[pk.clrt.get_global_id(0) + 1] = 1

    a = pk.zeros(100)
    with pytest.raises(IndexError):
        stray(a, global_work_size=100)
        xp.argmax(a)


@pytest.mark.parametrize("function", [xp.fft.fft, xp.sort, xp.linalg.inv, xp.linalg.eigvalsh])
def test_a_result_that_does_not_fit(function):
    s = pk.asarray(ARRAYS["s"])
    want = function(s).get()
    with pk.memory_limit("native", 1):
        with pytest.raises(MemoryError):
            function(s).get()
        with pk.use("native,host"), pytest.warns(pk.FallbackWarning):
            assert_same(function(s), want)
    assert_same(s, ARRAYS["s"])


def test_a_trapped_error_leaves_the_output_alone():
    a, out = pk.asarray(np.full(4, 1e308)), pk.zeros(1)
    with np.errstate(over="raise"), pytest.raises(FloatingPointError):
        xp.add.reduceat(a, [0], out=out)
    assert out.tolist() == [0]


@pytest.mark.parametrize("shape", [(1, 5000), (3, 700)])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_sorts_are_stable(shape, dtype):
    a = np.random.default_rng(0).choice([0.0, -0.0, np.nan, -np.nan, 1, -1, np.inf], shape).astype(dtype)
    assert xp.sort(pk.asarray(a)).tobytes() == np.sort(a, kind="stable").tobytes()
    assert_same(xp.argsort(pk.asarray(a)), np.argsort(a, kind="stable"))


@pytest.mark.parametrize("axis", [0, 1, None])
def test_a_large_partition(axis):
    a = pk.asarray(M)
    got = xp.partition(a.T, 70, axis).get()
    assert_same(pk.asarray(np.sort(got, axis)), np.sort(M.T, axis))
    np.testing.assert_array_equal(got.take(range(71), axis).max(axis), np.sort(M.T, axis).take(70, axis))
    np.testing.assert_array_equal(got.take(70, axis), np.sort(M.T, axis).take(70, axis))
    assert_same(a, M)


@pytest.mark.parametrize(
    "text",
    [
        "xp.pad(a, ((1, 2), (0, 3)), constant_values=((4, 5), (6, 7)))",
        "xp.pad(a.T, ((2, 0), (1, 3)), constant_values=((4, 5), (6, 7)))",
        "[xp.pad(a, ((3, 1), (2, 4)), mode) for mode in ('edge', 'wrap', 'reflect', 'symmetric')]",
        "[xp.pad(a.reshape(3, -1), ((7, 8), (0, 1)), mode) for mode in ('wrap', 'reflect', 'symmetric')]",
        "xp.repeat(a, 2, 1), xp.repeat(a, a[0] % 3, 1), xp.repeat(a, np.arange(600) % 2, 0)",
        "xp.nonzero(a % 7), xp.flatnonzero(a % 5 == 0), xp.argwhere(a.T % 9 == 0)",
    ],
)
def test_kernels_take_over_where_numpys_result_would_be_a_large_copy(text):
    check(text, "native", a=np.arange(300_000).reshape(600, 500))
