"""Arrays of random numbers, against the generators of CuPy or NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyker as pk

from timing import Contender, print_table, race, ratios_of

# Each with its mean and its standard deviation.
DRAWS = {"random": (0.5, 12**-0.5), "standard_normal": (0.0, 1.0)}


def generators(kind: str) -> dict[str, tuple[Any, Callable[[], object]]]:
    found: dict[str, Any] = {"pyker": (pk.random.default_rng(1), pk.synchronize)}
    if kind != "gpu":
        return {**found, "NumPy": (np.random.default_rng(1), lambda: None)}
    try:
        import cupy
    except ImportError:
        print("  cupy is left out: it is not installed")
        return found
    wait = cupy.cuda.runtime.deviceSynchronize
    # The module's own functions call cuRAND, and a Generator has kernels of its own.
    return {**found, "CuPy": (cupy.random, wait), "CuPy's rng": (cupy.random.default_rng(1), wait)}


def measure(kind: str, quick: bool, repeats: int, ratios: dict[str, float]) -> None:
    count = 10_007 if quick else 2**28 if kind == "gpu" else 2**24
    for method, (mean, deviation) in DRAWS.items():
        for dtype in "float32", "float64":
            print(f"  {method}: {count:,} {dtype}")
            contenders = []
            for name, (generator, wait) in generators(kind).items():
                call = partial(getattr(generator, method), count, dtype=dtype)
                sample = call()[-10_000:]
                if abs(float(sample.mean()) - mean) + abs(float(sample.std()) - deviation) > 0.1 * deviation:
                    raise ValueError(f"the numbers of {name} have another distribution")
                contenders.append(Contender(name, name == "pyker", call, wait))
            race(contenders, repeats, None)
            print_table(contenders)
            if not ratios:
                ratios.update(ratios_of(contenders))
