"""The kernels that are timed, written as a user would, with all checks on."""

import pyker as pk
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "a.size")
@bind("local_work_size", 1)
def sum(a, b, ret):
    i = clrt.get_global_id(0)
    ret[i] = a[i] + b[i]


@kernel(exact_work_sizes=True)
@bind("global_work_size", "a.size")
@bind("local_work_size", 1)
def sum_as_bound(a, b, ret):
    i = clrt.get_global_id(0)
    ret[i] = a[i] + b[i]


@kernel
@bind("global_work_size", "u.shape")
def jacobi(u, out):
    i = clrt.get_global_id(0)
    j = clrt.get_global_id(1)
    n, m = u.shape
    if 0 < i < n - 1 and 0 < j < m - 1:
        out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@kernel
@bind("global_work_size", "(u.shape[0] - 2, u.shape[1] - 2)")
def jacobi_interior(u, out):
    i = clrt.get_global_id(0) + 1
    j = clrt.get_global_id(1) + 1
    out[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])


@kernel
@bind("global_work_size", "counts.shape")
def mandelbrot(xs, ys, limit: int, counts: pk.int32[:, :]):
    i = clrt.get_global_id(0)
    j = clrt.get_global_id(1)
    x = cx = xs[j]
    y = cy = ys[i]
    n = 0
    while n < limit and x * x + y * y <= 4:
        x, y = x * x - y * y + cx, 2 * x * y + cy
        n += 1
    counts[i, j] = n
