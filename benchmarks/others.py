"""Whether the gains carry over: the data for other_programs.py, and their race."""

import math
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import other_programs as programs
from libraries import Library
from other_loops import LOOPS
from timing import Contender, print_table, race, ratios_of
from workloads import Array

SIZES = {"gpu": 2**24, "cpu": 2**20, "quick": 2**12}


# A program, its two operands, and the shape of its result.
Case = tuple[Callable[..., Any], Array, Array, tuple[int, ...]]


def cases(size: int) -> Iterator[Case]:
    random, side = np.random.default_rng(0).random, math.isqrt(size)
    yield programs.kepler, 6 * random(size), 0.7 * random(size), (size,)
    yield programs.nearest_centre, random((size // 4, 8)), random((32, 8)), (size // 4,)
    yield programs.look_up, random(size), np.sort(random(1000)), (size,)
    yield programs.density, random(size // 64), random(500), (size // 64,)
    yield programs.edges, random((2 * side + 2, 2 * side + 2)), np.array([1.0, 2, 1]), (2 * side, 2 * side)
    yield programs.distances, random((side, 32)), random((side, 32)), (side, side)
    padded = 2 * side + 2, 2 * side + 2
    yield programs.diffusion, random(padded), random(padded), (2 * side, 2 * side)
    yield programs.great_circle, 3 * random(size) - 1.5, 6 * random(size) - 3, (size,)
    yield programs.chebyshev, random(size), random(24), (size,)


def powers(size: int) -> Iterator[Case]:
    random, count = np.random.default_rng(0).random, 2 * math.isqrt(size)
    yield programs.lennard_jones, 10 * random((count, 3)), 0.1 + random(count) / 10, (count,)


def measure(libraries: list[Library], listed: Iterator[Case], repeats: int) -> None:
    ratios: list[float] = []
    for program, a, b, shape in listed:
        print(f"  {program.__name__}, {' x '.join(map('{:,}'.format, shape))} float64")
        sample = np.unravel_index(np.linspace(0, math.prod(shape) - 1, 101, dtype=int), shape)
        expected = [program(*index, a, b) for index in zip(*sample, strict=True)]
        contenders = []
        for library in (each for each in libraries if each.name in LOOPS):
            arguments = [library.upload(each) for each in (a, b, np.zeros(shape))]
            call = partial(LOOPS[library.name](program, len(shape)), *arguments)
            call()
            np.testing.assert_allclose(library.download(arguments[-1])[sample], expected, 1e-9, 1e-12)
            contenders.append(Contender(library.name, library.is_ours, call, library.wait))
        race(contenders, repeats, None)
        print_table(contenders)
        ratios += ratios_of(contenders).values()
    if ratios:
        print(f"  geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.2f}")
