"""Joining, repeating, rolling and padding arrays, and writing into them."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from arranging_rows import check_fails, check_works, rows
from like_numpy import left_to_numpy

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

WORKING = """
* xp.concatenate([m, 2 * h[None]])
xp.concat((m, k, f), axis=-1), xp.concatenate([m, u, s], None), xp.concatenate(t), xp.concatenate([e, e], 1)
xp.concatenate([u, [1, 2]]), xp.concatenate([h, 2.0], axis=None), xp.concatenate([v, i], dtype="f4")
xp.concatenate([v], dtype=int, casting="unsafe"), xp.concatenate([f, f]).strides
xp.concatenate([m, f]).strides
xp.concatenate([i[:3], h[:4]], out=v) is v
xp.concatenate([v])[0] = 9
xp.stack([m, f, k], -1), xp.stack([s, s]), xp.stack(t, 1), xp.stack([1, 2.5]), xp.stack([h, u], out=m[:2])
xp.hstack([v, 1, u]), xp.hstack([m, k]), xp.vstack([m, h]), xp.vstack([1, 2], dtype="i1"), xp.dstack([m, f])
xp.dstack([v, i]), xp.column_stack([m, v[:4]]), xp.column_stack([1, 2])
xp.block([[m, k], [h, u]]), xp.block([v, 1]), xp.block(m), xp.block([[[1]], [[2]]]), xp.block([t, t])
xp.append(m, 1), xp.append(h, 1.0), xp.append(m, [h], 0), xp.append([], u)
xp.insert(v, 2, 9), xp.insert(v, -1, [8, 9]), xp.insert(m, 1, v[:4], 1)
xp.insert(m, [1], h, 0), xp.insert(m, 20, 1)
xp.insert(i, [5, 1, 1, -1], [1.5, 2, 3, 4]), xp.insert(m, slice(0, 4, 2), 7, 1), xp.insert(v, [], 1)
xp.insert(v, i, n), xp.insert(f, [0, 4], h, 0), xp.insert(t, 1, m[:3, :4], 0)
* xp.delete(m, 1, 1)
xp.delete(m, -1), xp.delete(v, slice(2, 4)), xp.delete(f, slice(None, None, -2), 1), xp.delete(v, slice(4, 2))
xp.delete(v, i), xp.delete(v, b), xp.delete(v, [])
xp.delete(f, 0, 0), xp.delete(v[:1], 0), xp.delete(v, i[0])
* xp.tile(m, (2, 3))
xp.tile(v, 1), xp.tile(m, 2), xp.tile(v, (2, 1, 2)), xp.tile(s, 3)
xp.tile(m, (0, 2)), xp.tile(m, ()), xp.tile(s, ())
xp.tile(v, 1)[0] = 9; xp.repeat(v, 1)[1] = 9; xp.roll(v, 0)[2] = 9
xp.pad(v, 0)[3] = 9; xp.resize(v, 7)[4] = 9
w = xp.tile(s, 3); w[0] = 9; v[:3] = w
xp.repeat(m, 2), xp.repeat(f, 3, 0), xp.repeat(m, [2], -1)
xp.repeat(s, 2), xp.repeat(m, 0, 1), xp.repeat(e, [], 0)
* xp.repeat(v, abs(i))
xp.repeat(m, [1, 0, 2, 0], 0), xp.repeat(v, b), xp.repeat(v, i * 0), xp.repeat(3, i[0])
xp.resize(m, (3, 9)), xp.resize(f, 6), xp.resize(s, (2, 2))
xp.resize(e, 2), xp.resize(v, 0), xp.resize(v, ())
* xp.roll(m, (1, -2), (0, 1))
* xp.roll(xp.roll(f, 1, 0), -1, 1) + m
xp.roll(m, 7), xp.roll(t, 9, (0, 2)), xp.roll(v, (1, 2), 0), xp.roll(m, (1, 2), (1, 1)), xp.roll(m, (1, 2))
xp.roll(e, 1, 1), xp.roll(s, 1), xp.roll(v, i[0])
xp.roll(v, 10**30), xp.roll(f, 1, 0).strides, xp.roll(m, 1, ())
* xp.pad(m, ((1, 2), (0, 3)), constant_values=((1, 2), (3, 4)))
xp.pad(f, 1, constant_values=((1, 2), (3, 4))), xp.pad(f, 1).strides, xp.pad(i, (0, 2), constant_values=2.7)
xp.pad(e, 1, constant_values=5), xp.pad(s, 1), xp.pad(b, 1)
xp.pad(m, [[1], [2]]), xp.pad(m, 2, "empty")[2:-2, 2:-2]
* xp.pad(m, (2, 9), "reflect")
[xp.pad(v[:c], (p, q), o) for o in ("edge", "wrap") for c in (1, 2, 4) for p in range(6) for q in (0, 4, 11)]
[xp.pad(v[:c], (p, q), o) for o in ("reflect", "symmetric") for c in (1, 4) for p in range(6) for q in (0, 9)]
xp.pad(t, ((1, 0), (0, 0), (5, 2)), "wrap"), xp.pad(e, ((0, 0), (1, 1)), "edge"), xp.pad(f, 2, "symmetric")
* xp.copyto(m, h, where=k > 0)
xp.copyto(m, h); xp.copyto(u, 3); xp.copyto(i, v * 9, "unsafe"); xp.copyto(v, 1, where=b); xp.copyto(h, f[:1])
xp.copyto(v[1:], v[:-1], where=b[1:]); xp.copyto(m, 0, where=False)
xp.copyto(h, f[:1], where=[1, 0, 1, 0, 0])
* xp.fill_diagonal(m, 9)
xp.fill_diagonal(f, [1, 2, 3]); xp.fill_diagonal(t[:, :2, :2], v)
xp.fill_diagonal(k, 2.5); xp.fill_diagonal(m, [])
xp.fill_diagonal(m.reshape(10, 2), [1, 2, 3], wrap=True); xp.fill_diagonal(f.T[:, :2], 9, True)
xp.fill_diagonal(e, 1)
* xp.put(v, i, n)
xp.put(f, [0, -1, 7], [8, 9]); xp.put(v, 9, 1, "wrap"); xp.put(u, [[-3, 9]], h * 9, "clip"); xp.put(m, [], 1)
xp.put(s, 0, 1); xp.put(v, [1], [])
xp.putmask(f, k, [1, 2, 3]); xp.putmask(v, b, 9); xp.putmask(m, k.ravel() > 1, u); xp.putmask(i, b, 2.5)
xp.place(f, k, [1, 2, 3]); xp.place(v, b, 9); xp.place(m, k > 9, [])
xp.put_along_axis(m, k[:, :1], 9, 1); xp.put_along_axis(f, -k[:1], h, 0)
"""

FAILING = """
xp.concatenate([])
xp.concatenate(x for x in (v, v))
xp.concatenate([s, s])
xp.concatenate([m, v])
xp.concatenate([m, m.T])
xp.concatenate([m, m], 2)
xp.concatenate([v, i], dtype=int)
xp.concatenate([v, i], casting="no")
xp.concatenate([h, h], out=v)
xp.concatenate([i[:3], v[:4]], out=i)
xp.concatenate([v], out=n, dtype=float)
xp.stack([v, h])
xp.stack([v, v], 2)
xp.vstack([v, h])
xp.block([[v], v])
xp.block([(v, v)])
xp.block([[v], []])
xp.append(m, h, 0)
xp.insert(v, 8, 1)
xp.insert(v, [[1]], 1)
xp.insert(m, 1, v, 0)
xp.delete(v, 7)
xp.delete(v, [1, -8])
xp.delete(v, [1.5])
xp.delete(h, b)
xp.tile(v, -1)
xp.tile(v, 1.5)
xp.repeat(v, -1)
xp.repeat(v, i)
xp.repeat(v, u)
xp.repeat(v, v)
xp.repeat(v, 2, 1)
xp.resize(v, -1)
xp.roll(m, 1, 2)
xp.roll(t, (1, 2), (0, 1, 2))
xp.roll(m, [[1]], 0)
xp.pad(v, -1)
xp.pad(v, 1.5)
xp.pad(m, (1, 2, 3))
xp.pad(e, 1, "edge")
xp.pad(v, 1, "edge", constant_values=1)
xp.pad(i, 1, constant_values=np.nan)
xp.copyto(i, v)
xp.copyto(i, 1.5)
xp.copyto(u, 300)
xp.copyto(h, m)
xp.copyto(v, 1, where=i)
xp.copyto(h, 1, where=k > 0)
xp.copyto([1], 1)
xp.fill_diagonal(v, 1)
xp.fill_diagonal(t, 1)
xp.fill_diagonal(xp.broadcast_to(v, (7, 7)), 1)
xp.put(v, [7], 1)
xp.put(e, [0], 1)
xp.put(v, n, 1)
xp.putmask(v, k, 1)
xp.putmask(i, b, v)
xp.place(v, b, [])
xp.put_along_axis(m, k + 3, 1, 1)
"""


@pytest.mark.slow
@rows(WORKING)
def test_like_numpy(text, device):
    check_works(text, device)


@rows(FAILING)
def test_fails_like_numpy(text, device):
    check_fails(text, device)


def test_a_streaming_step_is_one_kernel_for_any_shift():
    field = np.random.default_rng(0).random((6, 7))
    x, out = pk.asarray(field), pk.asarray(field)
    counts = []
    for shift in (1, 1), (-1, 2), (3, -1):
        before = pk.stats()
        out[...] = 0.5 * xp.roll(x, shift, (0, 1)) + x
        pk.synchronize()
        counts.append((pk.stats().launches - before.launches, pk.stats().compiles - before.compiles))
        np.testing.assert_array_equal(out.get(), 0.5 * np.roll(field, shift, (0, 1)) + field)
    assert counts[1:] == [(1, 0), (1, 0)]


@pytest.mark.parametrize("options", [{"mode": "mean"}, {"mode": "reflect", "reflect_type": "odd"}])
def test_other_padding_is_left_to_numpy(options):
    values = np.array([1.0, 4.0, 9.0])
    with left_to_numpy():
        ours = xp.pad(pk.asarray(values), 2, **options)
    np.testing.assert_array_equal(np.asarray(ours), np.pad(values, 2, **options))
