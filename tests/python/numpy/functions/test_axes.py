"""Functions that give views, and questions about shape and memory."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from arranging_rows import check_fails, check_works, rows

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

WORKING = """
[xp.ravel(x, o) for x in (m, f, t.transpose(1, 2, 0), m[::-1, ::2], f[::2], s, e) for o in "CFAK"]
* xp.ravel(m)[3] = 9; xp.ravel(f)[3] = 9; xp.ravel(f, "K")[4] = 9; xp.ravel(v[::2])[0] = 9
xp.squeeze(m[:1, None]), xp.squeeze(m[:1, None], 1), xp.squeeze(m[:1, :1]), xp.squeeze(m[:1, :1], (0, -1))
xp.squeeze(s), xp.squeeze(s, 0), xp.squeeze(e[None]), xp.squeeze(m, ())
xp.squeeze(m[::2, 1:2])[1] = 9; xp.squeeze(v[2:3])[...] = 9; xp.expand_dims(f[::2], 1)[1] = 9
xp.expand_dims(m, -1), xp.expand_dims(m, (0, 3)), xp.expand_dims(s, 0), xp.expand_dims(e, [1])
xp.swapaxes(t, 0, -1), xp.swapaxes(t, 1, 1), xp.matrix_transpose(t), xp.permute_dims(t, (1, 2, 0))
xp.moveaxis(t, 0, -1), xp.moveaxis(t, (0, 1), (2, 0)), xp.moveaxis(t, [], []), xp.permute_dims(t)
[xp.rollaxis(t, axis, start) for axis in range(-3, 3) for start in range(-3, 4)]
xp.flip(t), xp.flip(t, 1), xp.flip(t, (0, -1)), xp.flip(s), xp.flip(e), xp.fliplr(t), xp.flipud(v)
[xp.rot90(t, turns, axes) for turns in range(-1, 5) for axes in ((0, 1), (2, 0), (-1, 1))]
* xp.rot90(m)[0] = 9; xp.flip(v)[1] = 9; xp.moveaxis(t, 0, 2)[1] = 9
[g(x) for g in (xp.atleast_1d, xp.atleast_2d, xp.atleast_3d) for x in (s, v, m, t, 3, [1, 2])]
xp.atleast_2d(v, s), xp.atleast_1d(), xp.atleast_1d(v) is v
xp.broadcast_arrays(m, h, 2), xp.broadcast_arrays(), xp.broadcast_arrays(e, v[:3])
xp.broadcast_arrays(m, h)[0][1] = 9
xp.split(m, 2), xp.split(v, [2, 5, 3, 99]), xp.split(v, i[:1]), xp.split(m, [-1], -1), xp.split(v, [])
xp.array_split(v, 3), xp.array_split(m, 7, 1), xp.hsplit(v, [1]), xp.hsplit(m, 5), xp.vsplit(m, 2)
xp.dsplit(t, 2), xp.unstack(t, axis=1), xp.unstack(u), xp.unstack(e)
xp.split(m, 2)[1][0] = 9; xp.unstack(t)[1][0] = 9
xp.shape(t), xp.shape([[1, 2]]), xp.ndim(m), xp.ndim(3), xp.size(t), xp.size(t, -1), xp.size(s)
xp.real(z), xp.imag(z), xp.real(v), xp.imag(i), xp.real(2j), xp.imag([1j])
xp.imag(z)[1] = 9; xp.real(v)[1] = 9
* [g(v[::2], y) for g in (xp.shares_memory, xp.may_share_memory) for y in (v[1::2], v[::-3], v[:0], v + 1)]
xp.shares_memory(m[:, :2], m[:, 2:]), xp.shares_memory(m.T, m[3]), xp.may_share_memory(v[:3], v[3:])
xp.shares_memory(z.real, z.imag), xp.shares_memory(z, z.imag)
xp.shares_memory(v, [1]), xp.shares_memory(1, 2)
* xp.lib.stride_tricks.sliding_window_view(m, (2, 3))
xp.lib.stride_tricks.sliding_window_view(t[::-1], (2, 2), (2, 2))
xp.lib.stride_tricks.sliding_window_view(v, 0)
xp.lib.stride_tricks.sliding_window_view(v, 3, writeable=True)[1, 1] = 9
xp.lib.stride_tricks.as_strided(v, (3, 2), (16, 8)), xp.lib.stride_tricks.as_strided(v[3:4], (3,), (-8,))
xp.lib.stride_tricks.as_strided(m, (2, 3)), xp.lib.stride_tricks.as_strided(f)
"""

FAILING = """
xp.ravel(m, "Z")
xp.squeeze(m, 0)
xp.squeeze(m, 2)
xp.squeeze(m[:1], (0, 0))
xp.expand_dims(m, 3)
xp.expand_dims(m, (0, 0))
xp.swapaxes(m, 0, 2)
xp.moveaxis(t, (0, 1), 0)
xp.moveaxis(t, 3, 0)
xp.rollaxis(t, 0, 4)
xp.permute_dims(t, (0, 1))
xp.matrix_transpose(v)
xp.flip(m, 2)
xp.fliplr(v)
xp.flipud(s)
xp.rot90(v)
xp.rot90(m, 1, (0, -2))
xp.broadcast_arrays(m, v)
xp.split(v, 2)
xp.split(v, 0)
xp.split(v, 1, 1)
xp.array_split(v, 0)
xp.vsplit(v, 1)
xp.dsplit(m, 1)
xp.unstack(s)
xp.size(m, 2)
xp.lib.stride_tricks.sliding_window_view(v, 8)
xp.lib.stride_tricks.sliding_window_view(m, 2)
xp.lib.stride_tricks.sliding_window_view(v, -1)
xp.lib.stride_tricks.sliding_window_view(v, 2)[0] = 1
xp.lib.stride_tricks.as_strided(v, (2, 2), (8,))
"""


@rows(WORKING)
def test_like_numpy(text, device):
    check_works(text, device)


@rows(FAILING)
def test_fails_like_numpy(text, device):
    check_fails(text, device)


@pytest.mark.parametrize("device", ["host", None])
@pytest.mark.parametrize(("shape", "strides"), [((9,), (8,)), ((2,), (-8,)), ((2,), (4,)), ((5,), (2**62,))])
def test_a_strided_view_stays_on_its_elements(device, shape, strides):
    with pytest.raises(ValueError):
        xp.lib.stride_tricks.as_strided(pk.asarray(np.zeros(8), device=device), shape, strides)


def test_a_host_array_shares_memory_with_its_numpy_view():
    x = pk.asarray(np.zeros(8), device="host")
    assert xp.shares_memory(x[::2], np.asarray(x))
    assert not xp.shares_memory(x[::2], np.asarray(x)[1::2])
    assert not xp.may_share_memory(x, x.get())
