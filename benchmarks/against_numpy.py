"""Everyday calls of pyker.numpy, as a ratio to NumPy's time for the same call.

python benchmarks/against_numpy.py --device native [--size N] [--all] [TEXT ...]
"""

import argparse
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyker as pk
import pyker.numpy as xp

HEADLINE = """
x ** 1.7; np.argmax(x); np.convolve(x, taps); np.partition(x, x.size // 2); np.sort(x); m @ m; m @ v
np.linalg.solve(m, v); np.linalg.eigh(s); np.fft.fft(x); np.fft.rfft2(m)
"""
OTHERS = """
np.argsort(x); np.argsort(k); np.sort(k); np.sort(m, axis=0); np.argpartition(x, 9); np.argmin(m, axis=0)
np.median(x); np.percentile(x, [5, 95]); np.unique(k); np.unique(k, return_counts=True); np.isin(k, k[:99])
np.searchsorted(grid, x); np.digitize(x, grid); np.interp(x, grid, grid); np.lexsort((k, k))
np.bincount(k); np.bincount(k, x); np.histogram(x, 50); np.histogram2d(x, x); np.add.at(x.copy(), k, 1.0)
x.sum(); x.max(); m.sum(axis=0); m.mean(axis=1); x.std(); np.nanmean(x); x.prod(); mask.any(); mask.all()
np.count_nonzero(mask); np.cumsum(x); np.cumsum(m, axis=0); np.cumprod(x); np.diff(x); np.gradient(x)
x[mask]; x[k]; np.nonzero(mask); np.where(mask, x, 0); np.clip(x, 0.2, 0.8); np.round(x, 2)
np.concatenate([x, x]); np.stack([x, x], axis=1); np.tile(v, v.size); np.repeat(x, 2); np.repeat(x, k % 3)
np.roll(x, 5); np.pad(m, 2); m.T.copy(); np.tril(m); np.outer(v, v); x.astype('f4'); np.delete(x, 5)
x @ x; np.einsum('ij,jk', m, m); np.einsum('ij,ij->i', m, m); np.cov(m); np.linalg.norm(x); tiny @ tiny
np.linalg.inv(m); np.linalg.slogdet(m); np.linalg.cholesky(s); np.linalg.inv(tiny); np.allclose(x, x)
np.exp(x); np.sin(x); k // 7; np.polyval(taps[:5], x); np.array_equal(x, x); np.linspace(0, 1, x.size)
"""


def operands(size: int) -> dict[str, np.ndarray]:
    random, side = np.random.default_rng(0), math.isqrt(size) // 2
    x, m = random.random(size), random.random((side, side))
    return {
        "x": x,
        "k": random.integers(0, size // 10, size),
        "mask": x < 0.5,
        "m": m,
        "s": m @ m.T + np.eye(side),
        "v": m[0].copy(),
        "taps": random.random(64),
        "grid": np.linspace(0, 1, 100),
        "tiny": random.random((size // 16, 3, 3)),
    }


def seconds(text: str, names: dict[str, Any], repeats: int, clock: Callable[[], float]) -> list[float]:
    code, times = compile(text, "<row>", "eval"), []
    for _ in range(repeats):
        start = clock()
        result = eval(code, names)
        pk.eval(*(r for r in (result if isinstance(result, tuple) else [result]) if type(r) is pk.ndarray))
        pk.synchronize()
        times.append(clock() - start)
        del result
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="expressions to time instead of the usual ones")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--size", type=int, default=1 << 22, help="the elements of a vector")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--all", action="store_true", help="survey many more calls")
    parser.add_argument("--cpu-time", action="store_true", help="add up all threads' time, on a busy machine")
    options = parser.parse_args()
    listed = (HEADLINE + OTHERS * options.all).replace("\n", ";").split(";")
    clock = time.process_time if options.cpu_time else time.perf_counter
    data = operands(options.size)
    print(f"{'call':40}{'first, ms':>10}{'pyker, ms':>11}{'NumPy, ms':>11}{'ratio':>7}")
    with pk.use(options.device):
        ours = {name: pk.asarray(array) for name, array in data.items()}
        for text in options.rows or filter(None, map(str.strip, listed)):
            first, *warm = seconds(text, {"np": xp, **ours}, options.repeats + 1, clock)
            best, theirs = min(warm), min(seconds(text, {"np": np, **data}, options.repeats, clock))
            print(f"{text:40}{first * 1e3:10.2f}{best * 1e3:11.3f}{theirs * 1e3:11.3f}{best / theirs:7.2f}")


if __name__ == "__main__":
    main()
