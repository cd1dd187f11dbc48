"""The same work in Numba-CUDA, unchecked, with neighbouring threads on neighbouring elements."""

import math

import numpy as np
from numba import cuda

# Numba widens float32 to float64 beside a Python number.
ZERO, SOFTENING, QUARTER, TWO, THREE, FOUR, SIX = np.array([0, 0.01, 0.25, 2, 3, 4, 6], np.float32)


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


@cuda.jit
def transcendental(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] * b[i] + TWO * math.sin(a[i]) - b[i] / THREE


@cuda.jit(device=True)
def normal(x):
    return (1 + math.erf(x * math.sqrt(0.5))) / 2


@cuda.jit
def black_scholes(price, strike, years, out):
    i = cuda.grid(1)
    if i < out.size:
        spread = 0.3 * math.sqrt(years[i])
        d1 = (math.log(price[i] / strike[i]) + (0.02 + 0.3**2 / 2) * years[i]) / spread
        out[i] = price[i] * normal(d1) - strike[i] * math.exp(-0.02 * years[i]) * normal(d1 - spread)


@cuda.jit
def stencil(u, out):
    k, j, i = cuda.grid(3)
    if 0 < i < u.shape[0] - 1 and 0 < j < u.shape[1] - 1 and 0 < k < u.shape[2] - 1:
        across = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
        out[i, j, k] = across + u[i, j, k - 1] + u[i, j, k + 1] - SIX * u[i, j, k]


@cuda.jit
def convolution(image, weights, out):
    j, i = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        total = ZERO
        for p in range(weights.shape[0]):
            for q in range(weights.shape[1]):
                total += image[i + p, j + q] * weights[p, q]
        out[i, j] = total


@cuda.jit
def clear(counts):
    counts[cuda.threadIdx.x] = 0


@cuda.jit
def histogram(x, counts):
    own = cuda.shared.array(256, np.int32)
    own[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        cuda.atomic.add(own, int(x[i] * np.float32(counts.size)), 1)
    cuda.syncthreads()
    cuda.atomic.add(counts, cuda.threadIdx.x, own[cuda.threadIdx.x])


@cuda.jit
def flip(a, out):
    j, i = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        out[i, j] = a[j, i]


@cuda.jit
def nbody(position, mass, out):
    i = cuda.grid(1)
    if i < mass.size:
        ax = ay = az = ZERO
        for j in range(mass.size):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            squared = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = mass[j] / (squared * math.sqrt(squared))
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@cuda.jit
def sparse(starts, columns, values, x, out):
    i = cuda.grid(1)
    if i < out.size:
        total = ZERO
        for k in range(starts[i], starts[i + 1]):
            total += values[k] * x[columns[k]]
        out[i] = total


@cuda.jit
def matmul(a, b, out):
    j, i = cuda.grid(2)
    if i < out.shape[0] and j < out.shape[1]:
        total = ZERO
        for k in range(a.shape[1]):
            total += a[i, k] * b[k, j]
        out[i, j] = total
