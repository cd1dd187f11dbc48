"""The same work in Numba-CUDA, unchecked, with neighbouring threads on neighbouring elements."""

import numpy as np
from numba import cuda

# Numba widens float32 to float64 beside a Python number.
QUARTER, TWO, FOUR = np.float32(0.25), np.float32(2), np.float32(4)


@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]


@cuda.jit
def jacobi(u, out):
    j, i = cuda.grid(2)
    n, m = u.shape
    if 0 < i < n - 1 and 0 < j < m - 1:
        out[i, j] = QUARTER * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@cuda.jit
def mandelbrot(xs, ys, limit, counts):
    j, i = cuda.grid(2)
    if i < ys.size and j < xs.size:
        x = cx = xs[j]
        y = cy = ys[i]
        n = 0
        while n < limit and x * x + y * y <= FOUR:
            x, y = x * x - y * y + cx, TWO * x * y + cy
            n += 1
        counts[i, j] = n
