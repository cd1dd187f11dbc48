import math

from pyker import bind, clrt, kernel


def length(x, y):
    return math.sqrt(x * x + y * y)


def direction(points, i, shortest=1e-6):
    x, y = points[i, 0], points[i, 1]
    size = length(x, y)
    if size < shortest:
        return x, y
    return x / size, y / size


@kernel
@bind("global_work_size", "len(points)")
def directions(points, out):
    i = clrt.get_global_id(0)
    out[i, 0], out[i, 1] = direction(points, i)
