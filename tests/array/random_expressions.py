"""Deep random expressions of views, large enough to be tuned. Run as `random_expressions.py FIRST END`."""

import math
import random
import sys

import numpy as np
from like_numpy import check


def shifted(draw, length, room):
    start = draw.randint(0, room)
    return f"{start}:{start + length}"


def expression(draw, shape, depth, arrays):
    """Text whose value has this shape. It adds to `arrays`, and reads the same one again where it can."""

    def inner(other):
        return expression(draw, tuple(other), depth - 1, arrays)

    size, axis = math.prod(shape), draw.randrange(len(shape))
    before, length, after = shape[:axis], shape[axis], shape[axis + 1 :]
    choice = draw.randrange(11) if depth and size < 6000 else -1
    if choice < 0:
        name = "a" + "_".join(map(str, shape))
        arrays.setdefault(name, np.random.default_rng(size).integers(-99, 99, np.add(shape, 2), np.int32))
        return f"{name}[{', '.join(shifted(draw, n, 2) for n in shape)}]"
    if choice < 3:
        return f"({inner(shape)} {'-*^'[choice]} {inner(shape)})"
    if choice == 3:
        return f"({inner(shape)} - {inner([draw.choice([1, n]) for n in shape[axis:]])})"
    if choice == 4:
        order = draw.sample(range(len(shape)), len(shape))
        return f"({inner(shape[k] for k in order)} + 1).transpose({np.argsort(order).tolist()})"
    if choice == 5:
        rows = draw.choice([n for n in range(1, 50) if size % n == 0])
        return f"({inner((rows, size // rows))} + 1).reshape({shape})"
    if choice == 6:
        step = draw.choice([-1, 2, -2])
        return f"({inner((*before, length * abs(step), *after))} + 1)[{':, ' * axis}::{step}]"
    if choice == 7:
        first, second = (f"t[{':, ' * axis}{shifted(draw, length, 2)}]" for _ in range(2))
        return f"(lambda t: {first} - {second})({inner((*before, length + 2, *after))})"
    if choice == 8:
        return f"{inner((*before, 3, *after))}[{':, ' * axis}xp.arange({length}) * 2 % 3]"
    wider = inner((*before, 2, length, *after))
    return f"{wider}[{':, ' * axis}1]" if choice == 9 else f"{wider}.sum({axis}, 'int32')"


def check_seed(seed):
    draw, arrays = random.Random(seed), {}
    shape = draw.choice([(12,), (4, 6), (2, 3, 4), (2100,), (45, 48), (6, 10, 36), (700, 3)])
    value = expression(draw, shape, draw.randint(2, 4), arrays)
    target = expression(draw, shape, 0, arrays)
    endings = [value, f"{value}.max({draw.randrange(len(shape))})", f"{target} -= {value}"]
    check(draw.choice([*endings, f"{target}[::-1] = {value}"]), **arrays)


if __name__ == "__main__":
    for number in range(*map(int, sys.argv[1:])):
        try:
            check_seed(number)
        except Exception as error:
            raise AssertionError(f"seed {number}") from error
    print("all as in NumPy")
