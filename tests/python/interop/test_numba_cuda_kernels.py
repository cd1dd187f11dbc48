"""The body of a numba.cuda kernel runs under @kernel."""

import math

import numpy as np
import pyker as pk
import pytest
from numba import cuda, float32, int32
from numba.cuda import grid, threadIdx
from pyker import kernel

TILE = 4


def test_ids_and_sizes():
    @kernel
    def ids(out):
        x, y, z = cuda.grid(3)
        out[x, y, z, 0] = threadIdx.x, cuda.threadIdx.y, cuda.threadIdx.z
        out[x, y, z, 1] = cuda.blockIdx.x, cuda.blockIdx.y, cuda.blockIdx.z
        out[x, y, z, 2] = cuda.blockDim.x, cuda.blockDim.y, cuda.blockDim.z
        out[x, y, z, 3] = cuda.gridDim.x, cuda.gridDim.y, cuda.gridDim.z
        out[x, y, z, 4] = cuda.gridsize(3)
        out[x, y, z, 5] = grid(1), cuda.gridsize(1), grid(ndim=2)[1]

    size, block = (8, 6, 5), (4, 2, 1)
    out = np.zeros((*size, 6, 3), int)
    ids(out, global_work_size=size, local_work_size=block)
    for at in np.ndindex(size):
        wanted = np.mod(at, block), np.floor_divide(at, block), block, (2, 3, 5), size, (at[0], 8, at[1])
        assert (out[at] == wanted).all()


def test_a_product_in_shared_tiles():
    @kernel
    def product(a, b, c):
        left = cuda.shared.array(shape=(TILE, TILE), dtype=float32)
        right = cuda.shared.array((TILE, TILE), float32)
        total = cuda.local.array(1, float32)
        x, y = cuda.grid(2)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        total[0] = float32(0.0)
        for step in range(cuda.gridDim.x):
            column, row = tx + step * TILE, ty + step * TILE
            left[ty, tx] = a[y, column] if y < len(a) and column < len(a) else 0
            right[ty, tx] = b[row, x] if x < len(a) and row < len(a) else 0
            cuda.syncthreads()
            for j in range(TILE):
                total[0] += left[ty, j] * right[j, tx]
            cuda.syncthreads()
        if y < len(c) and x < len(c):
            c[y, x] = total[0]

    a, b, c = np.random.default_rng(0).integers(0, 9, (3, 10, 10)).astype(np.float32)
    product(a, b, c, global_work_size=(12, 12), local_work_size=(TILE, TILE))
    assert (c == a @ b).all()


def test_atomics():
    @kernel
    def update(x, floats, ints, counters, olds):
        i = cuda.grid(1)
        cuda.atomic.add(floats, (0, 0), i)
        cuda.atomic.sub(floats, (0, 1), 1)
        cuda.atomic.max(floats, (1, 0), x[i])
        cuda.atomic.min(floats, (1, 1), x[i])
        cuda.atomic.nanmax(floats, (2, 0), x[i])
        cuda.atomic.nanmin(floats, (2, 1), x[i])
        olds[0, i] = cuda.atomic.compare_and_swap(ints, 0, 7)
        olds[1, i] = cuda.atomic.cas(ints, 1, 0, 8)
        olds[2, i] = cuda.atomic.exch(ints, 2, 9)
        cuda.atomic.or_(ints, 3, 1 << i)
        cuda.atomic.and_(ints, 4, ~(1 << i))
        cuda.atomic.xor(ints, 5, 3 << i)
        olds[3, i] = cuda.atomic.inc(counters, 0, 4)
        olds[4, i] = cuda.atomic.dec(counters, 1, 4)

    x = np.float32([np.nan, 3, -2, np.nan, 1, 0, 2])
    floats, ints = np.float32([[0, 0], [0, np.nan], [np.nan, np.nan]]), np.int32([0, 0, 0, 0, 255, 0])
    counters, olds = np.uint32([0, 9]), np.zeros((5, 7), int)
    update(x, floats, ints, counters, olds, global_work_size=7)
    np.testing.assert_array_equal(floats, [[21, -7], [3, np.nan], [3, -2]])
    assert (ints.tolist(), counters.tolist()) == ([7, 8, 9, 127, 128, 129], [2, 3])
    assert np.sort(olds).tolist() == [
        *([0] + [value] * 6 for value in (7, 8, 9)),
        [0, 0, 1, 1, 2, 3, 4],
        [0, 1, 2, 3, 4, 4, 9],
    ]


@cuda.jit(device=True)
def polar(x, y, scale=2):
    return math.hypot(x, y), math.log(y) / x * scale


@cuda.jit(device=True)
def tally(bins, a, counter):
    i, _ = cuda.grid(2)
    cuda.atomic.add(bins, int32((a[i] + a[i]) // 256), cuda.blockDim.x)
    cuda.atomic.inc(counter, 0, 100)


def test_device_functions_follow_numbas_rules():
    @kernel
    def call(x, a, out, bins, counter):
        i = cuda.grid(1)
        radius, other = polar(x[i], y=x[i])
        out[i] = radius.itemsize, other.itemsize, radius, other
        tally(bins, a, counter)

    out, bins, counter = np.zeros((2, 4)), np.zeros(2, np.int32), np.uint32([0])
    call(np.float32([0, 1]), np.uint8([200, 3]), out, bins, counter, global_work_size=2, local_work_size=2)
    np.testing.assert_allclose(out, [[4, 8, 0, -np.inf], [4, 8, 2**0.5, 0]], 1e-6)
    assert (bins.tolist(), counter[0]) == ([2, 2], 2)


@pytest.mark.parametrize(
    "use",
    [
        lambda: cuda.laneid + 1,
        lambda: cuda.threadfence(),
        lambda: cuda.shfl_down_sync(-1, 1, 1),
        lambda: cuda.syncthreads_count(True),
    ],
)
def test_what_opencl_lacks_is_refused(use):
    with pytest.raises(pk.CompileError, match=r"share values through cuda\.shared\.array"):
        kernel(lambda: use())(global_work_size=1)
