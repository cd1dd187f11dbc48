"""The same work in parallel Numba."""

import math

import numpy as np
from numba import get_num_threads, njit, prange

# Numba widens float32 to float64 beside a Python number.
ZERO, SOFTENING, QUARTER, TWO, THREE, FOUR, SIX = np.array([0, 0.01, 0.25, 2, 3, 4, 6], np.float32)


@njit(parallel=True)
def copy(a, out):
    for i in prange(a.size):
        out[i] = a[i]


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


@njit(parallel=True)
def transcendental(a, b, out):
    for i in prange(out.size):
        out[i] = a[i] * b[i] + TWO * math.sin(a[i]) - b[i] / THREE


@njit
def normal(x):
    return (1 + math.erf(x * math.sqrt(0.5))) / 2


@njit(parallel=True)
def black_scholes(price, strike, years, out):
    for i in prange(out.size):
        spread = 0.3 * math.sqrt(years[i])
        d1 = (math.log(price[i] / strike[i]) + (0.02 + 0.3**2 / 2) * years[i]) / spread
        out[i] = price[i] * normal(d1) - strike[i] * math.exp(-0.02 * years[i]) * normal(d1 - spread)


@njit(parallel=True)
def stencil(u, out):
    for i in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            for k in range(1, u.shape[2] - 1):
                across = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                out[i, j, k] = across + u[i, j, k - 1] + u[i, j, k + 1] - SIX * u[i, j, k]


@njit(parallel=True)
def convolution(image, weights, out):
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            total = ZERO
            for p in range(weights.shape[0]):
                for q in range(weights.shape[1]):
                    total += image[i + p, j + q] * weights[p, q]
            out[i, j] = total


@njit(parallel=True)
def histogram(x, counts):
    threads = get_num_threads()
    own = np.zeros((threads, counts.size), np.int32)
    for part in prange(threads):
        for i in range(part * x.size // threads, (part + 1) * x.size // threads):
            own[part, int(x[i] * np.float32(counts.size))] += 1
    counts[:] = own.sum(axis=0)


@njit(parallel=True)
def flip(a, out):
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[j, i]


@njit(parallel=True)
def nbody(position, mass, out):
    for i in prange(mass.size):
        ax = ay = az = ZERO
        for j in range(mass.size):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            squared = dx * dx + dy * dy + dz * dz + SOFTENING
            pull = mass[j] / (squared * math.sqrt(squared))
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@njit(parallel=True)
def sparse(starts, columns, values, x, out):
    for i in prange(out.size):
        total = ZERO
        for k in range(starts[i], starts[i + 1]):
            total += values[k] * x[columns[k]]
        out[i] = total


@njit(parallel=True)
def matmul(a, b, out):
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            total = ZERO
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            out[i, j] = total
