"""On the native device, NumPy's inner loops do small expressions, and kernels large ones."""

import numpy as np
import pyker as pk
import pytest
from helpers import add, counting
from like_numpy import check

TEXTS = [
    "a * b + 2 * xp.sin(a) - b / 3",
    "a[::-2, 1::3].T * 2 + 1j",
    "xp.where(a > 0.5, k, b[0]).astype('f4')",
    "z = a + b * 1j; z.real * z[::-1].imag, z.imag[k[0] % 2], z.view('f8')[:, 1:4], (z * 2).imag.sum()",
    "divmod(k, 7)[1] + xp.frexp(a)[1]",
    "a[k % len(a), 1] + xp.arange(k.size).reshape(k.shape)",
    "a.copy(order='F')[None] + b[:2, None]",
    "a[1:, ::2] += b[:-1, ::2] * a[:-1, ::2]; a",
    "a[...] = 3; b[::2] = b[0]; k[:, 3] = a[:, 0]",
    "(a * b).sum(), (a + k).sum(0), k.astype('i1').sum(1), a.T.max(0), (a > 0.01).all(1)",
    "xp.stack([a, b]).sum((0, 2)), xp.broadcast_to(a[0], a.shape).sum(0), (a + 1j).T.sum(1)",
]


def arrays(rows):
    random = np.random.default_rng(rows)
    return {
        "a": random.random((rows, 7)),
        "b": random.random((rows, 7)),
        "k": random.integers(0, 99, (rows, 7)),
    }


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("rows", [2, 31])
def test_a_small_expression_builds_nothing(text, rows):
    with pk.profile() as profile:
        check(text, "native", **arrays(rows))
    assert {record.kind for record in profile.records} == {"kernel"}


@pytest.mark.parametrize("text", TEXTS)
def test_a_kernel_gives_the_same(text):
    check(text, "native", **arrays(2000))


@pytest.mark.parametrize("source", ["?", "i1", "u8", "f4", "f8", "c8"])
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning", "ignore::RuntimeWarning")
def test_a_cast_gives_the_same_at_any_size(source):
    values = np.array([0, -1.5, 300.7, np.nan, 1e30, -1e30, 3e9, -3e9, 1e19, 7e4]).astype(source)
    few, many = (pk.asarray(np.tile(values, copies), device="native") for copies in (1, 500))
    with pk.use("native"):
        for target in "?", "i1", "u2", "i4", "u4", "i8", "u8", "f4", "c16":
            np.testing.assert_array_equal(few.astype(target).get(), many.astype(target).get()[: values.size])


def test_float16_goes_to_a_kernel():
    check("(a.astype('f2') * 3).astype('f8')", "native", exact=True, **arrays(3))


def test_a_fused_expression_counts_as_one_launch():
    a = pk.asarray(np.ones(100), device="native")
    with counting() as counts:
        assert float((a * a + 1).sum()) == 200
    assert (counts.launches, counts.compiles, pk.last_device()) == (1, 0, a.device)


@pytest.mark.parametrize(
    "read", [np.asarray, np.array, pk.ndarray.get, lambda x: float(x.sum()), lambda x: np.array([x])]
)
def test_an_error_reaches_what_is_made_from_a_failed_result(read):
    with pk.use("native"):
        x = pk.zeros(3)
        add(x[:2], x, x)
        with pytest.raises(IndexError):
            read(x * 2)
