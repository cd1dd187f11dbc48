"""Values and sizes for one launch of a program."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from like_python import edge_values

LAYOUTS = ("C", "C", "C", "C", "F", "strided", "reversed", "part")
FAR_OFFSETS = (1000, 2**31 - 5, 2**31, 2**32 - 3, 2**40)
INTS = (0, 1, 2, 3, 5, 17, -1, -4, 100, 2**31 - 1, -(2**31), 2**33, 2**53 + 1, -(2**62))


class Launch(NamedTuple):
    arguments: dict
    size: tuple
    offset: tuple
    local: tuple | None

    def items(self):
        pairs = zip(self.offset, self.size, strict=True)
        return list(itertools.product(*(range(first, first + count) for first, count in pairs)))

    def __str__(self):
        lines = [
            f"global_work_size={self.size}, global_work_offset={self.offset}, local_work_size={self.local}"
        ]
        for name, value in self.arguments.items():
            is_array = isinstance(value, np.ndarray)
            text = f"{value.dtype}{list(value.shape)}, strides {value.strides}" if is_array else repr(value)
            lines.append(f"{name}: {text}")
        return "\n".join(lines)


def draw_size(random, rank, large):
    """A large launch holds whole GPU tiles: 1024 or 2048 items of a line, or 8 rows."""
    if rank == 1:
        return (random.choice([1031, 1301, 2053, 2311]) if large else random.choice([1, 2, 7, 13, 37, 67]),)
    lengths = ([9, 19, 35], [1, 2, 3, 5, 11]) if rank == 2 else ([3, 10, 11], [1, 2, 3, 5])
    return tuple(random.choice(lengths[0] if large else lengths[1]) for _ in range(rank))


def draw_offset(random, rank, far):
    choices = (0, 0, 1, 3, *FAR_OFFSETS) if far else (0, 0, 0, 0, 1, 2)
    return tuple(random.choice(choices) for _ in range(rank))


def draw_values(generator, dtype, count):
    """Mostly small numbers, which keep items from failing, among edge values."""
    if dtype is np.bool_:
        return generator.random(count) < 0.5
    if dtype is np.float16:
        with np.errstate(over="ignore"):
            return draw_values(generator, np.float32, count).astype(dtype)
    if dtype is np.complex64:
        return draw_values(generator, np.float32, 2 * count).view(dtype).copy()
    kind = np.dtype(dtype).kind
    small = (
        generator.normal(0, 4, count) if kind == "f" else generator.integers(-4 * (kind == "i"), 12, count)
    )
    edges = generator.choice(edge_values(dtype), count)
    return np.where(generator.random(count) < 0.12, edges, small.astype(dtype))


def draw_array(generator, dtype, shape, layout):
    padded = {"strided": [2 * length for length in shape], "part": [length + 2 for length in shape]}
    whole = padded.get(layout, shape)
    memory = draw_values(generator, dtype, math.prod(whole))
    array = memory.reshape(whole, order="F" if layout == "F" else "C")
    part = {"strided": slice(None, None, 2), "reversed": slice(None, None, -1), "part": slice(1, -1)}
    return array[(part.get(layout, slice(None)),) * len(shape)]


def draw_scalar(random, generator, type_):
    if type_ is int:
        return random.choice(INTS)
    return type_(draw_values(generator, {bool: np.bool_, float: np.float64}.get(type_, type_), 1)[0])
