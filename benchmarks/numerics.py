"""A Fourier transform and linear systems, against CuPy on a GPU and NumPy on a CPU."""

from collections.abc import Callable
from functools import partial

import numpy as np

from array_lines import Line, ours, peers_for
from timing import Contender, print_table, race, ratios_of
from workloads import Array, random_floats


def image(side: int) -> list[Array]:
    return [random_floats(0, side, side) - 0.5 + 1j * (random_floats(1, side, side) - 0.5)]


def systems(*shape: int) -> list[Array]:
    """They are well conditioned, and their rows are shuffled so that the pivots must be sought."""
    n = shape[-1]
    a = random_floats(0, *shape, n) - 0.5 + n * np.eye(n, dtype=np.float32)
    return [a.take(np.random.default_rng(2).permutation(n), -2), random_floats(1, *shape, 1)]


_SOLVE = partial(Line, "xp.linalg.solve(a, b)", lambda xp, a, b: xp.linalg.solve(a, b))
# Each line has a function that makes its operands from one of its `sides`.
CASES: dict[str, tuple[Line, Callable[[int], list[Array]]]] = {
    "fft": (Line("xp.fft.fft2(a)", lambda xp, a: xp.fft.fft2(a), (4096, 4096, 36)), image),
    "solve": (_SOLVE((4096, 2048, 70)), systems),
    "solve many": (_SOLVE((10**6, 10**6, 101)), lambda count: systems(count, 4)),
}


def check(result: Array, expected: Array) -> None:
    if result.shape != expected.shape or not np.abs(result - expected).max() <= 1e-4 * np.abs(expected).max():
        raise ValueError("the result is wrong")


def measure(kind: str, quick: bool, repeats: int, ratios: dict[str, dict[str, float]]) -> None:
    """Adds a row to `ratios` for each case."""
    for name, (line, make) in CASES.items():
        operands = make(line.sides[2 if quick else 0 if kind == "gpu" else 1])
        shape = " x ".join(map("{:,}".format, operands[0].shape))
        print(f"  {line.title}, {shape} {operands[0].dtype}")
        expected = line.function(np, *operands)
        contenders = []
        for library in [ours(), *peers_for(kind)]:
            if (function := library.prepare(line)) is not None:
                call = partial(function, *map(library.upload, operands))
                check(library.download(call()), expected)
                contenders.append(Contender(library.name, library.name == "pyker", call, library.wait))
        race(contenders, repeats, None)
        print_table(contenders)
        ratios[name] = ratios_of(contenders)
