"""Reading and assigning by every kind of index."""

import itertools

import numpy as np
import pyker as pk
import pytest
from like_numpy import check, check_on_host

ARRAYS = {
    "a": np.arange(24).reshape(2, 3, 4) * 7 % 23,
    "m": np.arange(12).reshape(3, 4) - 4,
    "v": np.array([3, -1, 4, 1, -5, 9]),
    "i": np.array([2, 0, -1, 2]),
    "z": np.array(5),
    "e": np.zeros((0, 3), np.int64),
    "is_scalar": lambda x: isinstance(x, np.generic) or getattr(x, "_is_scalar", False),
}

# Each is read, assigned to and updated.
PLACES = """
    v[2] | v[-6] | v[6] | v[-7] | v[2**70] | v[np.int8(2)] | v[np.uint64(2)] | v[i[0]] | v[i[0]:v[2]] | v[1.0]
    v['x'] | v[0, 0] | v[..., ...] | v[::0] | v[1.5:] | v[::-1] | v[4:1:-2] | v[-99:99] | v[99:-99:-1]
    v[3:3] | v[::2**62] | v[::-2**63] | v[2**80:] | v[None] | v[()] | v[...] | v[2, ...] | v[None, 2] | v[z]
    v[z, ...] | z[()] | z[...] | z[None] | z[0] | z[:] | z[True] | z[False] | z[z > 0] | z[[0]] | e[:, 1]
    e[0] | e[:, 3] | e[[]] | e[[0]] | e[:, [1, 2]] | e[e > 0] | e[[], [5]] | e[::-1, ::-1] | v[[]]
    v[[1, 1, -1]] | v[[6]] | v[[-7]] | v[i] | v[i * 4] | v[i - 6] | v[range(3)] | v[(1, 2),] | v[[1.0]]
    v[i * 1.0] | v[[[0, 1], [2, 3]]] | v[i.astype('int8')] | v[abs(i).astype('uint64')] | v[[i[0], 1]]
    v[np.array([5, 0], 'uint8')] | v[np.array([5, 0], '>i4')] | v[np.array(2)] | v[[True, 2]] | v[[None]]
    v[v > 0] | v[v > 99] | v[[True, False] * 3] | v[[True]] | v[np.arange(6) > 2] | v[i > 0] | v[True]
    v[False] | v[np.True_] | v[v[0] > 0] | v[True, 1] | v[True, [1, 2]] | v[False, [1, 2]] | v[v > 0, None]
    v[m > 0] | v[np.array([], bool)] | v[::-1][i] | v[::2][i] | m[m > 0] | m.T[m.T > 0]
    m[:, ::-2][m[:, :2] > 0] | m[m[:, 0] > -1] | m[:, m[1] > 1] | m[i] | m[:, i] | m[i, i] | m[i[:, None], i]
    m[i, [0, 1]] | m[1, i] | m[i, 4] | m[i, -1] | m[m[:, 0] > -1, m[1] > 1] | m[..., m > 0] | m[m > 0, 0]
    m[m.T > 0] | m[z - 4] | m[np.ix_([0, 2], [1, 3])] | m[[], 9] | m[[9], []] | m[[9], :0] | m[i, i, i]
    m[z - 4, 1] | m[z - 4, ::2] | a[a > 9] | a[a[..., 0] > 9] | a[:, m > 0] | a[1, m > 0]
    a[[1, 0], :, [3, 2]] | a[1, :, i] | a[:, 1, i] | a[..., i] | a[:, i, ..., i] | a[:, i, None, i]
    a[None, :, i, i, None] | a[:, True, i] | a[True, :, i] | a[::-1, i, 1::2] | a.transpose(2, 0, 1)[i, :, 1]
    a[a[..., 0] > 9, 1:3] | a[a[:, 0, 0] > 0, :, i] | m.flat[3] | m.T.flat[2:9:3] | m.T.flat[i] | m.flat[12]
    m.T.flat[...] | m.flat[m.ravel() > 2]
"""

ASSIGNMENTS = """
    v[1:] = v[:-1] | v[:-1] = v[1:] | v[:] = v[::-1] | v[::2] = v[1::2] | v[1:] += v[:-1] | v -= v[0]
    v -= v[:1] | m[:, :3] = m[:, :3].T | m += m[::-1] | m[...] = m[1] | m[:] = m[:, :1]
    v[0], v[1] = v[1], v[0] | m[0], m[1] = m[1], m[0] | m[[0, 1]] = m[[1, 0]] | v[i] = v[:4].copy()
    i[i] = [7, 8, 9, 6] | v[v > 0] = v[0] | v[:] = 2.9 | v[:] = [1.5] * 6 | v[:] = v * 0.7 | v[i] = i * 0.7
    v[v > 0] = z * 0.7 | v[0] = float('nan') | v[0] = 2**70 | v[i] = 2**70 | v[v > 0] = 2**70 | v[0] = 1j
    v[:] = v * 1j | v[0] = None | v[0] = '7' | v[0] = 'x' | v[0] = [1, 2] | v[0] = i | v[:] = i | v[:] = m
    v[i] = v | v[v > 0] = v | v[v > 0] = i | v[v > 0] = i[None] | v[:4] = i[None, None] | v[i] = i[None]
    v[v > 0] = [7] | v[v > 99] = [] | v[:0] = [] | v[:0] = i | m[m[:, 0] > -1] = i | m[m[:, 0] > -1] = [[7]]
    m[:2] = [i, i * 2] | v[:2] = [v[1], v[0]] | v[:3] = range(3) | m[:] = np.arange(4.0)
    v[0] = np.float32(2.5) | v[0] = z | e[...] = i[:3] | e[...] = i | xp.broadcast_to(v, (2, 6))[0] = 1
    xp.broadcast_to(v, (2, 6))[[0]] = 1 | v[0][...] = 1 | del v[0] | m.flat = [1, 2, 3] | m.T.flat[::2] = i
    m.flat = 4 | m[1].fill(7) | m.fill(z) | m.T = 0 | m.real = 2 | m.imag = 2 | m.shape = 2, -1; m.shape, m[1]
    m.shape = 5 | t = m.T; t.shape = 12 | v.setflags(write=0); v[0] = 1
    c = v * (1 + 2j); c.imag = 7; c.real[::2] += 1; c | x = v[0]; v[0] = 50; x | x = v[0]; y = x; x += 1; x, y
    x = v[i]; v[:] = 0; x | x = v[i]; i[:] = 0; x | x = v[z - 4]; x += 1 | x = m[z - 4]; x += 1
    x = m[i[0]]; x += 1 | x = z[...]; x += 1 | x = z[()]; x += 1 | x = v[0][None]; x += 1; x | list(m)
    list(z) | 4 in m | list(m.T.flat) | m.flat == 3 | m.flat > 3 | m.T.flat.copy()
    m.item(5), m.item(1, 2), z.item() | m.item() | m.item(12) | v[:2] = [z * 0.5, 2**60 + 1]
    v.flat[:] = [2**70] | v.flat[:] = range(2) | m.flat[1] = z | u = v.astype('uint8'); u[:2] = [v[0], 300]
    xp.array([[z * 0.5], [2**60 + 1]], int)
    w = xp.lib.stride_tricks.as_strided(v, (2, 3), (8, 8)); w[np.arange(6).reshape(2, 3) == 1] = 7
"""


def rows(table):
    return [row.strip() for line in table.strip().splitlines() for row in line.split(" | ")]


@pytest.mark.parametrize("place", rows(PLACES))
def test_reading_and_assigning(place):
    check_on_host(f"r = {place}; r, is_scalar(r)", **ARRAYS)
    check_on_host(f"r = {place}; r += 100", **ARRAYS)
    check_on_host(f"{place} = -50", **ARRAYS)
    check_on_host(f"r = {place}; {place} = np.arange(r.size).reshape(r.shape) + 50", **ARRAYS)
    check_on_host(f"{place} += 100", **ARRAYS)


@pytest.mark.parametrize("text", rows(ASSIGNMENTS))
def test_values_and_overlap(text):
    check_on_host(text, **ARRAYS)


def test_every_combination_of_three_items():
    items = "1", "::-1", "None", "...", "[1, 0]", "[[0], [1]]", "v[:2] > 0", "True"
    for key in map(", ".join, itertools.product(items, repeat=3)):
        check_on_host(
            f"r = c[{key}].copy(); c[{key}] = r + 100; r", c=np.arange(16).reshape(2, 2, 2, 2), v=ARRAYS["v"]
        )


@pytest.mark.parametrize(
    "text",
    [
        "a[::-1, i, ::-2], a[1, :, i]",
        "m.T[m.T > 0]",
        "m[::-1, i] = m + 100",
        "v[v > 0] = i",
        "m[m > 0] = 0",
        "v[1:] += v[:-1]",
        "v[i * 4] = 0",
        "e[:, [1, 2]], v[[]], v[v > 99], z[True]",
    ],
)
def test_on_the_device(text):
    check(text, **ARRAYS)


@pytest.mark.parametrize("device", ["host", None])
def test_the_highest_rank(device):
    a = np.arange(24).reshape((2, *[1] * 30, 3, *[1] * 31, 4))
    check("(a.T - a[::-1].T).sum(32)", device, a=a)
    check("a[..., [3, 0]]", device, a=a)
    check("a[..., [3, 0]] = 7", device, a=a)
    check("a[None]", device, a=a)


def test_more_than_two_billion_elements():
    wide = pk.numpy.broadcast_to(pk.asarray(np.arange(3)), (2**31 + 5, 3))
    assert wide.size == 3 * (2**31 + 5) and wide[2**31 + 4, 2] == 2
    assert wide[2**31 :][::2].shape == (3, 3)
    assert pk.numpy.arange(2**31 + 5).max() == 2**31 + 4


def test_a_reduction_is_assigned_to_through_a_mask_alone():
    x = pk.asarray(np.arange(4.0))
    total, element = x.sum(), x[1]
    doubled = total * 2
    with pytest.raises(TypeError, match="is a scalar"):
        total[...] = 0
    total[total > 5], element[element > 0] = -1, 7
    total[total > 5] = 0
    assert (total.item(), element.item(), doubled.item(), x.tolist()) == (-1, 7, 12, [0, 1, 2, 3])
