"""The same work in parallel Numba."""

import numpy as np
from numba import njit, prange

# Numba widens float32 to float64 beside a Python number.
QUARTER, TWO, FOUR = np.float32(0.25), np.float32(2), np.float32(4)


@njit(parallel=True)
def add(a, b, out):
    for i in prange(a.size):
        out[i] = a[i] + b[i]


@njit(parallel=True)
def jacobi(u, out):
    n, m = u.shape
    for i in prange(1, n - 1):
        for j in range(1, m - 1):
            out[i, j] = QUARTER * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@njit(parallel=True)
def mandelbrot(xs, ys, limit, counts):
    for i in prange(ys.size):
        for j in range(xs.size):
            x = cx = xs[j]
            y = cy = ys[i]
            n = 0
            while n < limit and x * x + y * y <= FOUR:
                x, y = x * x - y * y + cx, TWO * x * y + cy
                n += 1
            counts[i, j] = n
