"""Selecting by condition and by index, sorting, searching and sets."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from arranging_rows import check_fails, check_works, rows

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

WORKING = """
* xp.where(b, v, 0)
xp.where(k, h, 1.5), xp.where(b, 1, 2.0), xp.where(True, s, 1)
xp.where(b), xp.where(k > 1), xp.where([1, 0], 2, 3)
* xp.nonzero(k)
xp.nonzero(t > 0.5), xp.nonzero(n), xp.nonzero(z), xp.nonzero(e), xp.nonzero(e.T), xp.nonzero(f > 0.5)
xp.flatnonzero(k.T), xp.flatnonzero(s), xp.argwhere(k), xp.argwhere(s), xp.argwhere(s * 0), xp.argwhere(e)
* xp.take(m, i, axis=1)
xp.take(f, i), xp.take(t, k, 1), xp.take(m, -1, 0), xp.take(v, 2)
xp.take(v, []), xp.take(s, [0, 0]), xp.take(v, b)
xp.take(h, i * 3, mode="wrap"), xp.take(h, i * 3, mode="clip")
xp.take(h, [9, -9], mode="clip"), xp.take(t, i[2], 1)
xp.take(e, [1], 1), xp.take(e, [], 0), xp.take(e, [9], 1), xp.take([1, 2, 3], k), xp.take(v, i, out=n) is n
xp.take(m, 1, 0)[0] = 9; xp.take(v, i, out=v)
* xp.take_along_axis(m, k, 1)
xp.take_along_axis(m, -k[:1], 0), xp.take_along_axis(m[:1], k, -1), xp.take_along_axis(f, i, None)
xp.take_along_axis(m, k[:, :0], 1), xp.take_along_axis(e, k[:0], 1)
* xp.choose(k, [m, h, 7])
xp.choose(k, m[:3]), xp.choose(i, [1, 2], mode="wrap"), xp.choose(i, v[:3], mode="clip"), xp.choose(1, [2, 3])
xp.choose(b, [h[0], 2.0]), xp.choose(k, [m, f, 1], out=m), xp.choose(k * 0, [1]), xp.choose(1, m)
xp.select([k == 0, k < 2], [m, h], -1), xp.select([b], [1]), xp.select([u > 1], [h], 0.1), xp.select([b], [b])
xp.select([True, b], [1, 2.5], v), xp.select([u > 1], [u], 7)
xp.compress(b, v), xp.compress([0, 2], m, 1), xp.compress(b, m), xp.compress([1, 0, 0, 0, 0, 0], m, 0)
xp.extract(k, f), xp.extract(b, m), xp.compress(b, v, out=n[:4]), xp.compress([], v)
xp.unravel_index(k * 9, (2, 3, 4)), xp.unravel_index(7, (3, 4)), xp.unravel_index(u, (16, 16), "F")
xp.unravel_index(i[0], 5), xp.unravel_index(0, ()), xp.unravel_index(k[:0], (0, 2))
xp.ravel_multi_index((k, u % 4), (3, 4)), xp.ravel_multi_index((1, 2), (3, 4), order="F")
xp.ravel_multi_index((i, i), (2, 3), ("wrap", "clip")), xp.ravel_multi_index(k, (3, 3, 3, 3))
* xp.sort(m, axis=0)
xp.sort(n), xp.sort(z), xp.sort(b), xp.sort(f, None)
xp.sort(t, 1, "mergesort"), xp.sort(e), xp.sort(m[:1], 0)
xp.sort(m, 0).strides, xp.sort(s, None), xp.sort([3, 1, 2])
xp.sort(v)[0] = 9; xp.sort(m[:1], 0)[0] = 9
xp.argsort(n, stable=True), xp.argsort(k, 0, "stable"), xp.argsort(t, None), xp.argsort(s), xp.argsort(e, 0)
xp.partition(v, 3)[3], xp.partition(m, [0, -1], 0)[[0, -1]]
xp.argpartition(m, 7, None)[7], xp.partition(e, 9)
xp.lexsort((v, i)), xp.lexsort(k), xp.lexsort((m, k), 0), xp.lexsort([n, b]), xp.lexsort(v), xp.lexsort([e])
* xp.searchsorted(xp.asarray([0.1, 0.5, 0.5]), m)
xp.searchsorted(xp.sort(n), n, "right"), xp.searchsorted(xp.sort(i), 2.5), xp.searchsorted(xp.sort(u), 300)
xp.searchsorted(i, k, sorter=xp.argsort(i)), xp.searchsorted(v[:0], m), xp.searchsorted([1, 2], e)
[xp.digitize(i, bins, right) for bins in ([0, 2, 2, 3], [3, 2, 2, 0], [2, 2], []) for right in (False, True)]
xp.digitize(m, xp.sort(v)), xp.digitize(0.5, h[:1]), xp.digitize(n, [0, 1, np.inf])
* xp.unique(n, True, True, True)
xp.unique(k), xp.unique(k, return_inverse=True)
xp.unique(n, equal_nan=False), xp.unique(z, return_counts=True)
xp.unique(e, True, True, True), xp.unique(s, True, True, True), xp.unique(b, True), xp.unique(n, axis=0)
xp.unique(k[:, :2] // 2, True, True, True, 0), xp.unique(t > 0.1, True, True, True, -1), xp.unique(e, axis=0)
tuple(xp.unique_all(n)), tuple(xp.unique_counts(k)), tuple(xp.unique_inverse(k)), xp.sort(xp.unique_values(n))
xp.unique_all(i).inverse_indices, xp.unique_counts(i).counts
xp.unique_inverse(i).values, xp.unique_all(i).indices
* xp.isin(v, n)
xp.isin(k, i), xp.isin(n, n), xp.isin(i, [2.0, 2.5], invert=True)
xp.isin(k, []), xp.isin(2, i), xp.isin(e, v)
xp.isin(i + 2**62, np.array([2**62 + 2], "u8")), xp.isin(u.astype("u8"), i), xp.isin(u, 1, kind="table")
"""

FAILING = """
xp.where(b, v)
xp.where(b, m, 1)
xp.nonzero(s)
* xp.take(h[:3], i)
xp.take(v, [7])
xp.take(v, v)
xp.take(e, [0], 0)
xp.take(v, [0], 1)
xp.take(v, [0], mode="bounce")
xp.take(v, [0], out=n)
xp.take_along_axis(m, k + 3, 1)
xp.take_along_axis(m, i, 1)
xp.take_along_axis(m, m, 1)
xp.take_along_axis(m, k[:2], 1)
xp.choose(k, [1, 2])
xp.choose(-k, [1, 2, 3])
xp.choose(k, [])
xp.choose(m, [1, 2])
xp.choose(k, [v, v, v])
xp.select([b], [1, 2])
xp.select([], [])
xp.select([i], [1])
xp.compress(k, m)
xp.compress(b, h)
xp.unravel_index(12, (3, 4))
xp.unravel_index(i, (3, 4))
xp.unravel_index(v, (3, 4))
xp.unravel_index([0], ())
xp.ravel_multi_index((k, k), (3, 2))
xp.ravel_multi_index((k,), (3, 3))
xp.ravel_multi_index((m, k), (3, 3))
xp.ravel_multi_index((k, k), (0, 3), "wrap")
xp.sort(s)
xp.sort(m, 2)
xp.sort(v, kind="bubble")
xp.sort(v, kind="stable", stable=True)
xp.argsort(v, order="x")
xp.partition(v, 7)
xp.partition(v, 1.5)
xp.argpartition(v, 1, kind="quick")
xp.lexsort(())
xp.lexsort((v, h))
xp.lexsort((v, i), 1)
xp.searchsorted(m, 1)
xp.searchsorted(v, 1, "middle")
xp.searchsorted(v, 1, sorter=u)
xp.searchsorted(v, 1, sorter=v)
xp.searchsorted(v, 1, sorter=i + 20)
xp.digitize(v, i)
xp.digitize(z, [1])
xp.digitize(v, m)
xp.unique(m, axis=2)
xp.isin(v, v, kind="table")
xp.isin(v, v, kind="tree")
"""


@rows(WORKING)
def test_like_numpy(text, device):
    check_works(text, device)


@rows(FAILING)
def test_fails_like_numpy(text, device):
    check_fails(text, device)


@pytest.mark.parametrize("device", ["host", None])
def test_a_descending_sort_is_stable(device):
    values = np.array([[0.0, 2.0, -0.0, 2.0, -1.0], [1.0, 1.0, 1.0, 3.0, 1.0]])
    x, order = pk.asarray(values, device=device), np.argsort(-values, stable=True)
    np.testing.assert_array_equal(xp.argsort(x, descending=True).get(), order)
    assert xp.sort(x, descending=True).get().tobytes() == np.take_along_axis(values, order, 1).tobytes()


@pytest.mark.parametrize(("right", "want"), [(False, [0, 1, 2, 2, 3]), (True, [0, 0, 1, 2, 2])])
def test_a_last_bin_of_nan_is_above_all_numbers(right, want):
    """Versions of NumPy disagree on whether such bins are in order."""
    values = pk.asarray([-1, 0, 1, np.inf, np.nan])
    assert xp.digitize(values, [0, 1, np.nan], right).tolist() == want
