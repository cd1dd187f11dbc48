"""What a call costs when there is next to nothing to do: warm, and when its expression is new."""

import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyker as pk

import loops_pyker
from timing import Contender, duration, print_table, race

SIZE = 100

# The first expression also loads the compiler.
NEW_EXPRESSIONS = """
import time
import pyker as pk, pyker.numpy as xp
a, b = xp.linspace(1, 2, 20_000), xp.ones(20_000)
pk.eval(a, b)
texts = "a * b + 2 * xp.sin(a) - b / 3", "xp.exp(-a * a) / b", "a[1:] - a[:-1]", "a ** 1.7"
for text in *texts, "(a * a + 1).sum()":
    start = time.perf_counter()
    pk.eval(eval(text))
    pk.synchronize()
    print(time.perf_counter() - start)
"""


def line(a: Any) -> float:
    return float((a * a + 1).sum())


def compare(title: str, repeats: int, ours: Callable[[], object], **peers: Callable[[], object]) -> None:
    print(f"  {title}")
    for peer in peers.values():
        if (result := ours()) is not None:
            np.testing.assert_allclose(result, peer())  # type: ignore[call-overload]
    contenders = [Contender("pyker", True, ours, pk.synchronize)]
    contenders += [Contender(name, False, call, lambda: None) for name, call in peers.items()]
    race(contenders, repeats, 20 if repeats == 1 else 2000)
    print_table(contenders)


def measure(scratch: Path, device: str, repeats: int) -> None:
    from numba import njit, prange

    def add(a: Any, b: Any, out: Any) -> None:
        for i in prange(len(out)):
            out[i] = a[i] + b[i]

    def dot(a: Any, b: Any) -> Any:
        total = 0.0
        for i in prange(len(a)):
            total += a[i] * b[i]
        return total

    a, b, out = np.random.default_rng(0).random((3, SIZE))
    for ours, theirs, arguments in (loops_pyker.add, add, (a, b, out)), (loops_pyker.dot, dot, (a, b)):
        compare(
            f"the loop `{theirs.__name__}`, on {SIZE} elements of NumPy's",
            repeats,
            partial(ours, *arguments),
            Numba=partial(njit(theirs, parallel=True), *arguments),
            serial=partial(njit(theirs), *arguments),
        )
    compare(
        f"float((a * a + 1).sum()), on {SIZE} elements",
        repeats,
        partial(line, pk.asarray(a)),
        NumPy=partial(line, a),
    )

    caches = {
        name: str(scratch / f"new_{name}")
        for name in ("PYKER_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
    }
    environment = {**os.environ, "PYKER_DEVICE": device, **caches}
    times = list(
        map(float, subprocess.check_output([sys.executable, "-c", NEW_EXPRESSIONS], env=environment).split())
    )
    print(
        f"  a new array expression: {duration(statistics.median(times))}, and at most {duration(max(times))}"
    )
