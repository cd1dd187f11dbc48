"""Makes calls of every kind, and fails if the process grows. Its argument is their number, or a million."""

import contextlib
import gc
import os
import sys
import threading

import numpy as np
import pyker as pk
import pyker.numpy as xp
from pyker import bind, clrt, kernel

MOST_BYTES_A_CALL = 4  # Anything that is leaked takes at least 16.
NOISE_BYTES = 2 << 20

gain = 1.0


@kernel
@bind("global_work_size", "out.size")
def scale(a, out):
    i = clrt.get_global_id(0)
    out[i] = gain * a[i]


@pk.task
def extent(a):
    return a.min(), a.max()


@pk.offload
def total(a):
    result = 0.0
    for i in pk.prange(len(a)):
        result += a[i]
    return result


program = pk.Program("kernel void clear(global double* a) { a[get_global_id(0)] = 0; }")
rng, queue, kept = pk.random.default_rng(0), pk.Queue(), pk.zeros(64)


def one_of_each(iteration):
    """Gives the number of calls."""
    global gain, kept
    gain = float(iteration)
    host = np.ones(64 + iteration % 50)
    a = pk.asarray(host)
    out = xp.empty_like(a)
    for _ in range(10):
        scale(a, out)
    scale(host, host)
    assert total(out) == host.sum() and extent(out) == (iteration, iteration)
    kept = 0.5 * kept + rng.random(64)
    out[1:] = out[:-1] + xp.cumsum(a)[1:]
    program.clear(a, global_work_size=a.size)
    queue.copy(host, a).wait()
    with contextlib.suppress(IndexError):
        scale(a[:5], out)
        pk.synchronize()
    if iteration % 16 == 0:
        other = threading.Thread(target=lambda: scale(a, a))
        other.start()
        other.join()
    return 20


def resident_bytes():
    pk.synchronize()
    gc.collect()
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


if __name__ == "__main__":
    wanted = int(sys.argv[1]) if len(sys.argv) > 1 else 10**6
    iteration, sizes = 0, []
    for tenth in range(11):  # The first warms up.
        calls = 0
        while calls < max(wanted // 10, 0 if tenth else 4000):
            calls += one_of_each(iteration := iteration + 1)
        sizes.append(resident_bytes())
    print("MiB after each tenth:", *(f"{size / 2**20:.1f}" for size in sizes), f"\n{pk.stats()}")
    sys.exit(sizes[-1] - sizes[0] > NOISE_BYTES + MOST_BYTES_A_CALL * wanted)
