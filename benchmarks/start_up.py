"""How long a new process takes to its first result, with NumPy already imported."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from timing import duration

SCRIPT = """
import time
import numpy as np

start = time.perf_counter()
{}
def add(a, b, out):
    for i in prange(len(out)):
        out[i] = a[i] + b[i]

out = np.zeros(1000)
add(np.ones(1000), np.ones(1000), out)
print(time.perf_counter() - start)
assert (out == 2).all()
"""
HEADINGS = {
    "pyker": "from pyker import offload, prange\n@offload",
    "Numba": "from numba import njit, prange\n@njit(parallel=True, cache=True)",
}


def measure(scratch: Path, device: str, repeats: int) -> None:
    caches = ("PYKER_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "NUMBA_CACHE_DIR")
    environment = {**os.environ, "PYKER_DEVICE": device, **{name: str(scratch / name) for name in caches}}
    times: dict[str, list[float]] = {name: [] for name in HEADINGS if device != "gpu" or name == "pyker"}
    for name in times:
        (scratch / f"start_{name}.py").write_text(SCRIPT.format(HEADINGS[name]))
    for _ in range(1 + repeats):
        for name, found in times.items():
            script = scratch / f"start_{name}.py"
            found.append(float(subprocess.check_output([sys.executable, script], env=environment)))
    for state, runs in ("empty caches", slice(1)), ("warm caches", slice(1, None)):
        ours, *peers = medians = [statistics.median(found[runs]) for found in times.values()]
        cells = [f"{name} {duration(median)}" for name, median in zip(times, medians, strict=True)]
        print(f"  {state}: {', '.join([*cells, *(f'a ratio of {ours / peer:.2f}' for peer in peers)])}")
