"""The kernels of kernels_pyker.py as offloaded loops, and a reduction."""

import pyker as pk
from pyker import prange


@pk.offload
def add(a, b, out):
    for i in prange(len(out)):
        out[i] = a[i] + b[i]


@pk.offload
def jacobi(u, out):
    for i in prange(1, u.shape[0] - 1):
        for j in prange(1, u.shape[1] - 1):
            out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@pk.offload
def mandelbrot(xs, ys, limit, counts):
    for i, j in pk.pndrange(counts.shape):
        x = cx = xs[j]
        y = cy = ys[i]
        n = 0
        while n < limit and x * x + y * y <= 4:
            x, y = x * x - y * y + cx, 2 * x * y + cy
            n += 1
        counts[i, j] = n


@pk.offload
def dot(a, b):
    total = 0.0
    for i in prange(len(a)):
        total += a[i] * b[i]
    return total
