"""The prelude's functions and methods of arrays, on the device."""

import numpy as np
import pytest
from like_python import assert_like_python
from prelude_cases import Case, Group, assert_group_is_like_python, cases, column, edges
from pyker import kernel

random = np.random.default_rng(3)


def samples(dtype, *shape):
    kind = np.dtype(dtype).kind
    if kind in "biu":
        return random.choice(edges(dtype), shape)
    values = random.normal(size=shape) + (1j * random.normal(size=shape) if kind == "c" else 0)
    return values.astype(dtype)


def long_sums(dtype):
    """Every length at which the order of additions changes."""
    lengths = [*range(20), *range(60, 70), *range(125, 140), 255, 256, 257, 300, 1000, 2049]
    values = samples(dtype, len(lengths), max(lengths))
    values[1] = values[9] = -0.0
    found = [Case("np.sum(x[:y])"), Case("x[:y].mean()", when="y > 0")]
    return Group([column(dtype, values), column(int, lengths)], found)


def vectors(dtype):
    values, kind = samples(dtype, 48, 11), np.dtype(dtype).kind
    if kind in "fc":
        values[::5, 2] = values[::10, 6] = np.nan
        values[::7, 3] = values[::7, 1]
    found = cases("np.{}(x[:y])", "sum min max argmin argmax any all count_nonzero")
    # NumPy's loops may fuse the multiplications and additions of a complex product.
    found += cases("np.{}(x)", "prod cumprod var std", 16 * (kind == "c"))
    found += cases("np.{}(x)", "mean cumsum sort") + cases("np.median({})", "x x[:4]", 0.1)
    found += cases("np.{}(x, x[::-1])", "dot vdot", 8 * (kind in "fc"), scale="np.nansum(abs(x) ** 2.0)")
    found += [Case("np.linalg.norm(x)", 4)]
    return Group([column(dtype, values), column(int, np.arange(48) % 12)], found)


def methods():
    texts = ["x.sum(dtype=np.float64)", "x.var(ddof=1)", "x.max(initial=1)", "np.amin(x)", "np.amax(x)"]
    texts += [
        "x.conj()",
        "x.conjugate()",
        "x.round(1)",
        "x.clip(-1, 1)",
        "np.where(x > 0, x, 0)",
        "np.sign(x)",
    ]
    texts += ["np.sum(x * x)", "np.sum((x[0], x[1], 2))", "np.sum(x[0])", "np.allclose(x, x + 1e-7)"]
    found = [*cases("x.{}()", "prod min argmin argmax any all std cumsum cumprod"), *map(Case, texts)]
    return Group([column(np.float32, samples(np.float32, 6, 5))], found)


def axes():
    texts = ["x.sum()", "x.sum(0)", "x.sum(axis=1)", "x.sum(-1, keepdims=True)", "x.sum(keepdims=True)"]
    texts += ["x[0].mean(0)", "x[0].var(axis=1)", "x.prod(1)", "x.max(1)", "x[0].argmin(0)", "x.argmax()"]
    texts += ["(x > 1).any(2)", "np.count_nonzero(x > 0, axis=0)", "x.cumsum(1)", "x[0].cumsum()"]
    texts += ["np.sort(x, 1)", "np.sort(x, axis=None)", "np.median(x[0], axis=1)"]
    return Group([column(np.float32, samples(np.float32, 3, 2, 9, 10))], [*map(Case, texts)])


def matrices(first, second):
    """The elements are small integers, so that the order of additions does not show."""
    texts = ["x @ y", "x[0] @ y", "x @ y[:, 0]", "np.matmul(x[1], y[:, 1])", "x.dot(y)", "np.dot(x, 2)"]
    texts += ["np.outer(x[0], y[1])", "np.cross(x[0], y[:, 0])", "np.linalg.cross(x[1], y[:, 1])"]
    texts += ["np.trace(y)", "y.trace(-1)", "np.trace(x, 5)", "np.vecdot(x[0], y[:, 0])"]
    found = [Case(text, 0.1) for text in texts]
    found += [Case("np.matvec(x, y[:, 0])", 0.1, like="x @ y[:, 0]")]
    found += [Case("np.vecmat(x[0], y)", 0.1, like="x[0].conj() @ y"), Case("x[0, :z] @ y")]
    x, y = random.integers(1, 90, (2, 4, 2, 3)), random.integers(1, 90, (4, 3, 4))
    x = x[0] + 1j * x[1] if first is np.complex64 else x[0]
    return Group([column(first, x), column(second, y), column(int, [3, 3, 2, 3])], found)


def norms():
    orders = [0, 1, 2, 3, -1, 0.5, np.inf, -np.inf]
    texts = ["x[0], y", "x", "x, 'fro'", "x, axis=0", "x, 1, 1, True"]
    found = [Case(f"np.linalg.norm({text})", 20) for text in texts]
    return Group([column(np.float32, samples(np.float32, 8, 3, 4)), column(float, orders)], found)


def tables(dtype):
    rows = np.sort(samples(dtype, 12, 5))
    keys = samples(dtype, 12).astype(float)
    keys[:4] = rows[0, 0], rows[1, 2], rows[2, 4], np.nan
    if dtype is np.float32:
        rows[4, 4], rows[5, 4], rows[6, 0] = np.nan, np.inf, -np.inf
    texts = ["np.searchsorted(x, y)", "x.searchsorted(x[::-1], 'right')", "np.diff(x)", "np.diff(x > 0)"]
    texts += ["np.polyval(x, y)", "np.polyval((1, 2), x)", "np.diff(np.eye(3, 4, 1) * y, axis=0)"]
    texts += ["np.identity(2, x.dtype)", "np.linspace(y, 2, 7)", "np.linspace(1, y, 3, endpoint=False)"]
    texts += ["np.linspace(y, y, 1)", "np.interp(x, (-1, 0, 2), x[:3], -7, 7)"]
    found = [*map(Case, texts), Case("np.interp(y, x, x[::-1])", when="x[4] == x[4]")]
    return Group([column(dtype, rows), column(float, keys)], found)


def with_nans(dtype, *shape):
    values = samples(dtype, *shape)
    if np.dtype(dtype).kind == "f":
        values[random.random(shape) < 0.2] = np.nan
    return values


def selections():
    texts = [
        "x[x > y]",
        "x[0][x[0] > y]",
        "x[x[:, 0] > y]",
        "x[:, x[0] > y]",
        "x[1, x[0] > y]",
        "x[x > y].sum()",
    ]
    texts += ["x[np.array((2, -1, 0))]", "x[:, np.array((3, 0))]", "x[np.arange(2), 1]"]
    texts += ["np.where(x > y)", "np.nonzero(x[0] > y)", "(x > y).nonzero()[1]", "np.flatnonzero(x > y)"]
    texts += ["np.take(x, (0, -1))", "x.take(1, axis=0)"]
    found = [Case(text) for text in texts]
    found += [Case("x[x[0, : len(x) + int(y > 0)] > y]"), Case("x[np.array((1, 2 + int(y > 0)))]")]
    return Group(
        [column(np.float32, samples(np.float32, 5, 3, 4)), column(float, [-9, -0.5, 0, 0.5, 9])], found
    )


def rearrangements():
    texts = [
        "x.reshape(-1)",
        "x[:, :y].reshape(2, 6)",
        "np.reshape(x.T, (6, -1))",
        "x[1, ::-1].reshape(2, 2)[1]",
    ]
    texts += ["(x + 1).reshape(3, 2, 2)", "x.ravel()[5]", "x[0][x[0] > 0].reshape(-1, 1)", "np.roll(x, y)"]
    texts += ["np.concatenate((x, x[:1] * 0.5))", "np.concat([x, x[:, :y]], axis=1)", "np.append(x[0], y)"]
    texts += [
        "np.concatenate((x[x > 0], x[0]))",
        "np.concatenate((x, x[:, :y]))",
        "np.hstack((x[0], 1, x[1]))",
    ]
    texts += ["np.vstack((x, x[0]))", "np.column_stack((x[0], x[1]))", "np.stack((x, x), -1)"]
    found = [Case(f"np.array({text})") for text in texts]
    return Group([column(np.int16, samples(np.int16, 3, 3, 4)), column(int, [6, 4, 1])], found)


def missing_values(dtype):
    values = with_nans(dtype, 6, 3, 9)
    if np.dtype(dtype).kind == "f":
        values[0, 1] = np.nan
    names = "nansum nanprod nanmean nanmin nanmax nanmedian"
    found = cases("np.{}(x)", names, 4) + cases(
        "np.{}(x, axis=1)", "nanmean nanargmin nanargmax nanmedian", 4
    )
    found += [Case("np.nanvar(x, 0, ddof=1)", 16), Case("np.nanstd(x)", 16)]
    return Group([column(dtype, values)], found)


def order_statistics(dtype):
    values = (9 * random.random((8, 2, 7))).round().astype(dtype)
    if np.dtype(dtype).kind == "f":
        values[::3, 0, 2] = np.nan
    found = [Case("np.argsort(x)", like="np.argsort(x, kind='stable')"), Case("x.argsort(None, 'stable')")]
    found += [Case(text) for text in ("np.partition(x[0], 3)[3]", "np.unique(x)", "np.ptp(x, 1)")]
    found += [Case("x[1][np.argpartition(x[1], 2)[2]]"), Case("x[1][x[1].argpartition((1, -1))[-1]]")]
    found += [*cases("np.{}(x, y)", "percentile nanpercentile", 4), Case("np.percentile(x, (y, 50))", 4)]
    found += cases("np.{}(x, y / 100, axis=1)", "quantile nanquantile", 4)
    found += [Case("np.digitize(x, (1, 3, 3, 7))"), Case("np.digitize(y, (90, 30, 0), right=True)")]
    found += [Case("np.bincount(x[1].astype(np.uint8))"), Case("np.bincount(x[1].astype(int), x[1], 10)")]
    return Group([column(dtype, values), column(float, [0, 100, 30, 50, 12.5, 99, 101, 75])], found)


def small_matrices(dtype):
    values = samples(dtype, 6, 4, 4)
    values[0], values[1, 2], values[2] = np.eye(4), 0, np.diag([2, 2, 5, 2])
    scale = "100 * np.abs(x).max()"
    found = [
        Case(f"np.linalg.{text}", 100, scale) for text in ("solve(x, x[0])", "solve(x, x[:, :2])", "inv(x)")
    ]
    found += [Case(f"np.linalg.{text}", 10, scale) for text in ("det(x)", "eigvalsh(x, 'U')", "eigh(x)[0]")]
    found += [Case("np.abs(np.linalg.eigh(x)[1])", 100, "1", when="x[0, 1] != 0")]
    found += [Case("np.linalg.cholesky(x + 9 * np.eye(4, dtype=x.dtype))", 10, scale)]
    return Group([column(dtype, values)], found)


GROUPS = {
    **{f"sums-{t.__name__}": long_sums(t) for t in (np.float16, np.float32, np.float64, np.complex64)},
    **{f"vectors-{t.__name__}": vectors(t) for t in (np.bool_, np.uint8, np.float32, np.complex64)},
    "methods": methods(),
    "axes": axes(),
    "matrices-int8": matrices(np.int8, np.int8),
    "matrices-complex64": matrices(np.complex64, np.float32),
    "norms": norms(),
    "tables-float32": tables(np.float32),
    "tables-int8": tables(np.int8),
    "selections": selections(),
    "rearrangements": rearrangements(),
    "missing-float32": missing_values(np.float32),
    **{f"order-{t.__name__}": order_statistics(t) for t in (np.float32, np.int16)},
    **{f"small-matrices-{t.__name__}": small_matrices(t) for t in (np.float32, np.complex128)},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GROUPS)
def test_like_python(name):
    assert_group_is_like_python(GROUPS[name])


@kernel
def write_in_place(long, table, filled):
    long.sort()
    table.sort(axis=0)
    table[::2, 0].partition(3)
    table[::2, 0].sort()
    filled[1:, ::2].fill(2.75)


def test_methods_that_write():
    long = samples(np.float32, 1000)
    long[::97] = np.nan
    assert_like_python(
        write_in_place, long, samples(np.int16, 20, 3), np.zeros((3, 5), np.int32), global_work_size=1
    )
