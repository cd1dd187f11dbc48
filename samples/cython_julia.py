"""A Julia set, written for Cython's pure Python mode. Only `@pk.offload` and its import were added."""

import argparse

import cython
import numpy as np
import pyker as pk
from cython.cimports.libc.math import log2
from cython.parallel import prange


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def escape_time(x: cython.double, y: cython.double, limit: cython.int) -> cython.double:
    count: cython.int
    for count in range(limit):
        if x * x + y * y > 256:
            return count + 1 - log2(log2(x * x + y * y) / 2)
        x, y = x * x - y * y - 0.8, 2 * x * y + 0.156
    return limit


@pk.offload
@cython.boundscheck(False)
@cython.wraparound(False)
def julia(times: cython.double[:, ::1], limit: cython.int) -> cython.Py_ssize_t:
    """Fills `times`, and counts the points that never escape."""
    rows: cython.Py_ssize_t = times.shape[0]
    columns: cython.Py_ssize_t = times.shape[1]
    trapped: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for i in prange(rows, nogil=True, schedule="dynamic", chunksize=4):
        for j in range(columns):
            time: cython.double = escape_time(
                3.2 * j / columns - 1.6, 1 - 2 * cython.cast(cython.double, i) / rows, limit
            )
            times[i, j] = time
            if time == limit:
                trapped += 1
    return trapped


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=96)
    width = parser.parse_args().width
    if width < 4:
        parser.error("--width must be at least 4")

    times = np.empty((width // 3, width))
    trapped = julia(times, 300)
    shades = np.array(list(" .:-=+*#%@"))[np.sqrt(times.clip(0) / 300 * 81).astype(int)]
    print("\n".join(map("".join, shades)))
    print(f"{trapped} of {times.size} points are trapped")


if __name__ == "__main__":
    main()
