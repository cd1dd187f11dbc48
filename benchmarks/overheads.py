"""What pyker costs apart from its kernels: importing, translating, and memory."""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyker as pk

import kernels_pyker
from timing import duration
from workloads import random_floats

TIME_IMPORTS = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import pyker
print(middle - start, time.perf_counter() - middle)
"""


def measure_import(repeats: int) -> None:
    runs = [subprocess.check_output([sys.executable, "-c", TIME_IMPORTS]).split() for _ in range(repeats)]
    numpy, pyker = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
    print(f"  import pyker adds {duration(pyker)} to NumPy's {duration(numpy)}")


def fresh_long_kernel(scratch: Path, number: int) -> Any:
    """The long kernel under a new name in a new file, so that no cache knows it."""
    name = f"shallow_water_{number}"
    path = scratch / f"{name}.py"
    path.write_text(Path(__file__).with_name("kernels_long.py").read_text().replace("shallow_water", name))
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)


def measure_translation(scratch: Path, repeats: int) -> None:
    inputs = (1 + random_floats(0, 3, 12, 16), random_floats(1, 12, 16) / 10, 1.0, 0.01, 0.03)
    result, expected = np.zeros((2, 3, 12, 16), np.float32)
    kernel = fresh_long_kernel(scratch, 0)
    kernel(*inputs, result)
    kernel(*inputs, expected, device="host")
    np.testing.assert_allclose(result, expected, rtol=1e-5)

    state, bed = pk.zeros((3, 1024, 1024), np.float32), pk.zeros((1024, 1024), np.float32)
    arguments = (state, bed, *inputs[2:], pk.zeros(state.shape, np.float32))
    times = []
    for number in range(1, repeats + 1):
        kernel = fresh_long_kernel(scratch, number)
        start = time.perf_counter()
        source = kernel.source(*arguments)
        times.append(time.perf_counter() - start)
    print(f"  {duration(statistics.median(times))}, for {len(source.splitlines())} lines of OpenCL C")


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def measure_memory(size: int, free_on_gpu: Callable[[], int] | None) -> None:
    def doubled(data: Any) -> pk.ndarray:
        array = pk.asarray(data)
        kernels_pyker.sum(array, array, array)
        pk.synchronize()
        return array

    meters = {"host memory": resident_bytes}
    if free_on_gpu:
        meters["GPU memory"] = lambda: -free_on_gpu()
    data = random_floats(0, size)
    # The first array pays for the build and the driver's own buffers. It stays, or the second would reuse it.
    arrays = [doubled(data)]
    before = {name: read() for name, read in meters.items()}
    arrays.append(doubled(data))
    for name, read in meters.items():
        grown, own = (read() - before[name]) / 2**20, data.nbytes / 2**20
        print(f"  {name}: {grown:.1f} MiB for an array of {own:.1f} MiB, a ratio of {grown / own:.3f}")
    if not np.array_equal(arrays[-1].get(), data + data):
        raise ValueError("the result is wrong")
