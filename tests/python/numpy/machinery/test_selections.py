"""`a[mask]` is lazy, which saves kernels and waits, and never shows in an answer."""

import gc
import pickle
import weakref

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from helpers import add, counting
from like_numpy import assert_same, check

ROWS = 6000  # The native device leaves fewer elements to NumPy.


def arrays():
    random = np.random.default_rng(0)
    a, b = random.integers(-9, 10, (2, ROWS, 3)).astype(float)
    return {"a": a, "b": b, "k": a.astype(int), "z": a + 1j * b, "m": b > 0, "rows": b[:, 0] > 0}


def check_both(text, **options):
    check(text, **options, **{name: array for name, array in arrays().items() if name in text})


UPDATES = [
    "a[a > 0] = 1 / a[a > 0]",
    "z[m] = z[m] ** 2 + b[m]",
    "a[m] += 2",
    "a[m] *= b[m] - a[0, 0]",
    "a[m] **= 2",
    "a[m] = np.float64(2) * np.sqrt(abs(a[m]))",
    "a[m] = xp.where(a[m] > 0, xp.clip(b[m], 1, 3), -a[m])",
    "k[m] = (a[m] / 2).astype(int) // k[m]",
    "a[m] = z[m].real ** 2 + z[m].imag",
    "a[rows] -= b[rows] * a[0]",
    "a[rows, 1] = b[rows, 0] * 2",
    "a[rows] = b[0]",
    "m[m] = a[m] > 0",
    "a[rows, 1] += 1",
    "v = a[1:]; v[v > 0] = 1 / v[v > 0]",
]


@pytest.mark.parametrize("text", UPDATES)
def test_a_masked_update_is_one_kernel_and_does_not_wait(text):
    theirs = arrays()
    ours = {name: pk.asarray(array) for name, array in theirs.items()}
    with counting() as counts:
        exec(text, {"xp": xp, "np": np, **ours})
    with np.errstate(all="ignore"):
        exec(text, {"xp": np, "np": np, **theirs})
    assert (counts.launches, counts.bytes_to_host) == (1, 0)
    assert_same(list(ours.values()), list(theirs.values()), exact=True)


@pytest.mark.parametrize(
    "text",
    [
        # The source or the mask changes afterwards.
        "s = a[m]; a[...] = 0; m[5:] = False; s",
        "s = a[m] * 2; a[1:] += 1; a[m] = s",
        "s = a[m]; m[...] = m[::-1].copy(); a[m] = s",
        "s = a[a > 0]; a *= -1; b[a < 0] = s",
        "s = a[a > 0]; a[a > 1] = s",
        "a[a > 0] = b[b > 0]",
        "a[m] + b[~m]",
        "r = [a[m].copy(), b[m].copy()]; m[0] = ~m[0]; r.append(a[m].copy()); m &= a > 0; r, a[m].copy()",
        "s = a[m]; r = a[m].copy(); m[...] = a > 0; r, b[m].copy(), s.copy(), a[m].copy()",
        "r = a[m].copy(); m.T[1] = True; r, a[m].copy()",
        # Source and target overlap.
        "a[1:][m[1:]] = a[:-1][m[1:]] + 1",
        "a[::-1][m] += a[m]",
        "a[1:][a[1:] > 0] = a[1:][a[1:] > 0] * 2",
        "a.T[m.T] = b.T[m.T] - a.T[m.T]",
        "v = xp.lib.stride_tricks.as_strided(a, a.shape, (8, 0)); v[m] = v[m] * 0",
        # The selection is an array of its own.
        "s = a[m]; t = s * 2; s[0] = 99; s, t",
        "s = a[m]; t = s; u = s + 1; s += 1; s *= s; t, u",
        "s = a[m]; v = s[::2]; s += 1; v",
        "s = z[m]; r = s.real; s += 1; r",
        "s = z[m]; r = s.imag; r += 1; s",
        "s = z[m]; r = s.real; s[0] = 7; r",
        "s = a[m]; s.shape = (-1, 1); s + 1",
        "s = a[m]; xp.add(s, 1, s); xp.clip(s, 0, 2, s); s",
        "s = a[m].astype('f4'); s += b[m]; s",
        # Shapes.
        "a[m].shape, a[rows].shape, len(a[m]), a[rows].ndim, a[m].dtype, a[rows, None, 1:].shape",
        "a[rows] + a[rows, 0:1], a[rows, 0][:, None] * a[rows]",
        "a[rows] + a[rows, 0]",
        "a[m] + xp.ones(1), a[m] + xp.ones((2, 1))",
        "a[m] + xp.ones(3)",
        "a[rows, 0] = b[rows]",
        "a[rows] = b[rows, :1]",
        "a[rows] = xp.ones(2)",
        "a[rows[1:]]",
        "a.T[1, rows] += 1; a.reshape(2, -1, 3)[1, m[::2]]",
        "a[a > 99] = 1 / a[a > 99]; a[a > 99]",
        "divmod(k[m], 4), xp.where(a[m]), xp.sort(a[m]), k[k[m]][:9], a[m] @ b[m]",
        # Errors come only from what is selected.
        "k[k > 0] = 2 ** k[k > 0]",
        "k[k < 0] = 2 ** k[k < 0]",
        "k[k > 99] ** -1",
        "k[m] += 0.5",
        "with np.errstate(all='raise'): a[a > 0] = 1 / a[a > 0]",
        "s = a[a > 0]\nwith np.errstate(all='raise'): b[a > 0] = xp.log(s)",
        "with np.errstate(all='raise'): a[a >= 0] = 1 / a[a >= 0]",
        "a[a > 99].max()",
        # Reductions.
        "a[m].sum(), xp.sum(k[rows]), m[m].sum(), a[m].mean(), a[rows].mean(), k[m].mean(), a[rows].sum(0)",
        "a[a == 0].any(), a[a != 0].all(), xp.count_nonzero(a[m]), a[a > 99].sum(), a[a > 99].all()",
        "a.astype('f4')[m].mean(), z[m].mean(), (1 / a)[m].mean(), (1 / a)[a != 0].mean(), (0 / a)[m].mean()",
        "(1 / a)[a != 0].sum(), a[m].min()",
    ],
)
def test_a_selection_gives_numpys_answer(text):
    check_both(text)


def test_masks_match_though_their_numbers_had_different_types():
    a = pk.asarray(arrays()["a"])
    with counting() as counts:
        a[a > 0] = a[a > np.float64(0)] * a[a > 0.0]
    assert counts.launches == 1


def test_the_mean_of_nothing_warns():
    a = pk.asarray(arrays()["a"])
    with pytest.warns(RuntimeWarning, match="empty"):
        assert np.isnan(a[a > 99].mean().item())


def test_a_sum_of_a_selection_does_not_wait():
    a = pk.asarray(arrays()["a"])
    with counting() as counts:
        total = a[a > 0].sum()
    assert counts.bytes_to_host == 0 and total == np.maximum(a.get(), 0).sum()


def test_any_other_use_sees_an_ordinary_array():
    host = arrays()["a"]
    a, want = pk.asarray(host), host[host > 0]
    for read in np.asarray, pk.asarray, lambda s: pickle.loads(pickle.dumps(s)), lambda s: list(s[:]):
        np.testing.assert_array_equal(np.asarray(read(a[a > 0])), want)
    out = a[a > 0]
    add(a[a > 0], a[a > 0], out)
    assert_same((out, pk.vectorize(lambda x: x + 1)(a[a > 0])), (2 * want, want + 1))


def test_a_selection_keeps_its_device():
    a = pk.asarray(arrays()["a"])
    device, selected = a.device, a[a > 0]
    with pk.use("host"):
        assert selected.device is device


def test_selections_do_not_keep_their_sources_alive():
    size = 1 << 18
    mask, kept = xp.arange(size) < 2, []
    for step in range(40):
        kept.append(pk.asarray(np.full(size, step))[mask])
    assert sum(each._is_selection for each in kept) < 10
    assert [each.tolist() for each in kept] == [[step, step] for step in range(40)]


def test_small_allocations_leave_a_selection_lazy():
    a = pk.asarray(arrays()["a"])
    selected = a[a > 0]
    for _ in range(20):
        selected = selected - a.mean()
    assert selected._is_selection


def test_selections_by_one_mask_count_it_once():
    a, mask = (pk.asarray(arrays()[name]) for name in "am")
    first = len(a[mask])
    with counting() as counts:
        assert len((a + 1)[mask]) == first
    assert counts.launches == counts.bytes_to_host == 0


def test_a_dropped_selection_needs_no_collector():
    z = pk.asarray(arrays()["z"])
    gc.disable()
    try:
        selected = z[z.real > 0]
        references = weakref.ref(selected), weakref.ref(selected.real)
        del selected
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()
