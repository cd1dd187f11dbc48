"""On the native device, large results are written past the cache, in strips."""

import numpy as np
import pyker as pk
import pytest


@pk.offload
def spread(a, narrow, wide):
    for i, j in pk.pndrange(a.shape):
        narrow[i, j] = a[i, j] + 1
        wide[i, j] = a[i, j] * 2.5


@pytest.mark.parametrize(("columns", "first"), [(1 << 24, 0), ((1 << 24) + 3, 1), (5003, 7), (513, 2)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16])
def test_each_element_is_written_and_no_other(columns, first, dtype):
    rows = -(-(1 << 24) // columns)
    a = np.random.default_rng(0).integers(0, 200, (rows, columns), np.uint8)
    narrow, wide = np.zeros((rows, columns + 9), dtype), np.zeros((rows, columns + 9))
    inside = np.s_[:, first : first + columns]
    with pk.use("native"):
        spread(a, narrow[inside], wide[inside])
    assert np.array_equal(narrow[inside], a + 1) and np.array_equal(wide[inside], a * 2.5)
    narrow[inside] = wide[inside] = 0
    assert not narrow.any() and not wide.any()
