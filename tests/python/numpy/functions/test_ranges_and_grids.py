"""Arrays made from formulas: ranges, grids, special matrices, and arrays like others."""

import numpy as np
import pyker.numpy as xp
import pytest
from arranging_rows import check_fails, check_works, rows
from like_numpy import left_to_numpy

pytestmark = pytest.mark.filterwarnings("error::pyker.FallbackWarning")

WORKING = """
* xp.zeros_like(f), xp.zeros_like(f).strides
xp.ones_like(t.transpose(1, 2, 0)), xp.ones_like(t.transpose(1, 2, 0)).strides
[xp.empty_like(x, order=o).strides for x in (m, f, m[::-2], f[::2]) for o in "CFAK"]
[xp.zeros_like(f, "i2", o, shape=shape).strides for o in "CFAK" for shape in (3, (2, 3), (2, 3, 4))]
xp.zeros_like([1, 2]), xp.ones_like(2.0), xp.ones_like(s), xp.zeros_like(e)
xp.full_like(i, 2.7), xp.full_like(h, 0.1), xp.full_like(f, h), xp.full_like(u, s), xp.full_like(v, 1, bool)
w = xp.zeros_like(f); w[1] = 3; m[...] = w
* xp.arange(5), xp.arange(3, 40, 7), xp.arange(9, -9, -4)
xp.arange(0), xp.arange(1), xp.arange(2.0), xp.arange(5, 1), xp.arange(0, 1, np.inf), xp.arange(stop=4)
xp.arange(0, 300, 50, dtype="u1"), xp.arange(9, 0, -2, dtype="u4"), xp.arange(-3, 3, 0.5, dtype=int)
xp.arange(2**63, 2**63 + 9, 2, dtype="u8"), xp.arange(2, dtype=bool), xp.arange(4, dtype=complex)
xp.arange(i[0]), xp.arange(np.float32(3)), xp.arange(np.uint8(3)), xp.arange(1, 9, step=3)
xp.linspace(0, 1), xp.linspace(0, 1, 0), xp.linspace(2, 3, 1), xp.linspace(2, 3, 1, endpoint=False)
xp.linspace(-5, 5, 7, dtype=int), xp.linspace(np.float32(0), 1, 4), xp.linspace(1j, 2, 4)
xp.linspace(0, 1, 5, retstep=True), xp.linspace(0, 1, 1, retstep=True)[1]
* xp.linspace(v[0], v[1], 9)
xp.linspace(h, 2, 3), xp.linspace([0, 1], [[2], [3]], 4, axis=-1), xp.linspace(u, 2 * u, 3, retstep=True)
xp.logspace(0, 3, 4), xp.logspace(1, 2, 5, False, 2, "f4"), xp.logspace(0, [1, 2], 3, base=[2, 3], axis=1)
xp.geomspace(1, 256, 9), xp.geomspace(-1000, -1, 4), xp.geomspace(1j, 9j, 3), xp.geomspace(2, 3, 1)
xp.geomspace(h, 9, 4, False, axis=1), xp.geomspace(1, 5, 0), xp.geomspace(1, 5, 3, dtype="f4")
* xp.eye(3, 4, 1)
xp.eye(0), xp.eye(2, k=5), xp.eye(3, k=-1, dtype=bool), xp.identity(3), xp.identity(2, "i1")
xp.eye(3, 4, 1, order="F"), xp.eye(3, 4, order="F").strides, xp.eye(3, 4).strides
xp.tri(3), xp.tri(3, 5, 1, int), xp.tri(3, k=-9), xp.tri(-1)
* xp.tril(m, -1)
xp.triu(m), xp.triu(t, 2), xp.triu(m, -9), xp.triu(m, 9), xp.tril(u), xp.tril(b), xp.tril(e), xp.triu(n)
* xp.diag(v, -2)
xp.diag(u, 1), xp.diag(v[:0], 2), xp.diag(m, 1), xp.diag(m, -9), xp.diagflat(k[:2, :2], 1), xp.diagflat(3)
* xp.diagonal(t[::-1], 1, 2, 0)
xp.diagonal(m, -2), xp.diagonal(e), xp.diagonal(t, 9), xp.diagonal(m).flags.writeable
d = xp.diagonal(m); m[1, 1] = 9; v[:4] = d
xp.vander(i), xp.vander(h, 3, True), xp.vander(u, 0), xp.vander(z, 1), xp.vander(v[:0], 2)
* xp.meshgrid(v, v[:3])
xp.meshgrid(v, u, k, indexing="ij"), xp.meshgrid(v, u, h, sparse=True), xp.meshgrid(), xp.meshgrid(v)
x, y = xp.meshgrid(v, h); x[0] = 1; m[...] = x[:4, :5]
x, y = xp.meshgrid(v, h, copy=False); v[0] = 9; m[...] = x[:4, :5]
* xp.mgrid[0:3, -1:1:5j]
xp.mgrid[:4], xp.mgrid[0:1:4j], xp.mgrid[1:2:0.3]
xp.mgrid[:2, 1:9:3, 5:2:-1], xp.mgrid[:3,], xp.mgrid[2:3:1j]
xp.ogrid[:4], xp.ogrid[:2, 0:1:3j], xp.ogrid[0:1:0.25, :0], xp.mgrid[np.float32(0) : 2, :2]
xp.indices((2, 3)), xp.indices((2,), "f4"), xp.indices((2, 0, 3))
xp.indices(()), xp.indices((2, 3), sparse=True)
xp.fromfunction(lambda y, x, c: y * c + x, (2, 3), c=10), xp.fromfunction(lambda y, x: y, (2, 3), dtype=int)
xp.ix_([0, 2], b, []), m[xp.ix_([0, 2], [1, 3])], xp.ix_()
xp.r_[v, 0, 1:4], xp.r_[h, 1.5], xp.r_[0:1:3j, [5, 6]], xp.r_[m, f], xp.r_[3], xp.r_[u, 2]
xp.c_[v, i], xp.c_[m, 0:4], xp.c_[1, 2], xp.c_[h]
xp.tril_indices(3), xp.triu_indices(3, 1, 5), xp.diag_indices(3), xp.diag_indices(2, 3)
xp.tril_indices_from(m, 1), xp.triu_indices_from(m), xp.diag_indices_from(k[:, :4])
"""

FAILING = """
xp.zeros_like(m, order="Z")
xp.zeros_like(m, shape=-1)
xp.full_like(m, v)
xp.full_like(u, 300)
xp.arange()
xp.arange(0, 5, 0)
xp.arange(np.nan)
xp.arange(np.inf)
xp.arange(3, dtype=bool)
xp.arange(300, 305, dtype="u1")
xp.linspace(0, 1, -1)
xp.linspace(0, 1, 2.5)
xp.linspace(v, h)
xp.geomspace(0, 1)
xp.eye(-1)
xp.eye(2.5)
xp.eye(2, order="K")
xp.tril(s)
xp.diag(t)
xp.diagonal(v)
xp.diagonal(m, 0, 1, -1)
xp.diagonal(m, 0, 0, 2)
xp.diagonal(m)[0] = 1
xp.vander(m)
xp.meshgrid(v, indexing="yx")
xp.indices((2, -1))
xp.mgrid[3:1, :2]
xp.ix_(k)
xp.r_[m, v]
xp.tril_indices_from(v)
xp.diag_indices_from(m)
"""


@rows(WORKING)
def test_like_numpy(text, device):
    check_works(text, device)


@rows(FAILING)
def test_fails_like_numpy(text, device):
    check_fails(text, device)


@pytest.mark.parametrize(
    ("device", "dtype"), [("host", "f2"), ("host", "f4"), ("host", "f8"), (None, "f4"), (None, "f8")]
)
def test_ranges_have_the_same_bits(device, dtype):
    rng = np.random.default_rng(3)
    ends = [(-0.0, 1.0), (0.0, 5e-324), *rng.normal(0, 9, (40, 2)).tolist()]
    for start, stop in ends:
        ours = xp.linspace(start, stop, 23, dtype=dtype, device=device)
        assert ours.get().tobytes() == np.linspace(start, stop, 23, dtype=dtype).tobytes()
        step = (stop - start) / 17.3 or 1
        ours = xp.arange(start, stop, step, dtype=dtype, device=device)
        assert ours.get().tobytes() == np.arange(start, stop, step, dtype=dtype).tobytes()


@pytest.mark.parametrize(
    "text", ["xp.logspace(0, 3, 4, dtype=int)", "xp.arange(0, 4 + 4j, 1 + 1j)", "xp.r_['0,2', [1], [2]]"]
)
def test_forms_left_to_numpy(text):
    with left_to_numpy():
        ours = eval(text, {"xp": xp})
    np.testing.assert_array_equal(np.asarray(ours), eval(text, {"xp": np}), strict=True)
