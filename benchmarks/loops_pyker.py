"""The workloads as offloaded loops, written as a user would, with all checks on."""

import math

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


@pk.offload
def transcendental(a, b, out):
    for i in prange(len(out)):
        out[i] = a[i] * b[i] + 2 * math.sin(a[i]) - b[i] / 3


def normal(x):
    return (1 + math.erf(x * math.sqrt(0.5))) / 2


@pk.offload
def black_scholes(price, strike, years, out):
    for i in prange(len(out)):
        spread = 0.3 * math.sqrt(years[i])
        d1 = (math.log(price[i] / strike[i]) + (0.02 + 0.3**2 / 2) * years[i]) / spread
        out[i] = price[i] * normal(d1) - strike[i] * math.exp(-0.02 * years[i]) * normal(d1 - spread)


@pk.offload
def stencil(u, out):
    for i in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            for k in range(1, u.shape[2] - 1):
                across = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                out[i, j, k] = across + u[i, j, k - 1] + u[i, j, k + 1] - 6 * u[i, j, k]


@pk.offload
def convolution(image, weights, out):
    for i, j in pk.pndrange(out.shape):
        total = 0.0
        for p in range(weights.shape[0]):
            for q in range(weights.shape[1]):
                total += image[i + p, j + q] * weights[p, q]
        out[i, j] = total


@pk.offload
def histogram(x, counts):
    for k in prange(len(counts)):
        counts[k] = 0
    for i in prange(len(x)):
        counts[int(x[i] * len(counts))] += 1


@pk.offload
def flip(a, out):
    for i, j in pk.pndrange(out.shape):
        out[i, j] = a[j, i]


@pk.offload
def nbody(position, mass, out):
    for i in prange(len(mass)):
        ax = ay = az = 0.0
        for j in range(len(mass)):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            squared = dx * dx + dy * dy + dz * dz + 0.01
            pull = mass[j] / (squared * math.sqrt(squared))
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        out[i, 0], out[i, 1], out[i, 2] = ax, ay, az


@pk.offload
def sparse(starts, columns, values, x, out):
    for i in prange(len(out)):
        total = 0.0
        for k in range(starts[i], starts[i + 1]):
            total += values[k] * x[columns[k]]
        out[i] = total


@pk.offload
def matmul(a, b, out):
    for i, j in pk.pndrange(out.shape):
        total = 0.0
        for k in range(a.shape[1]):
            total += a[i, k] * b[k, j]
        out[i, j] = total
