"""Counts values into bins: first in each group's local memory, where atomics are cheap, then globally."""

import argparse

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from pyker import bind, clrt, kernel

GROUP = 128
VALUES_PER_ITEM = 64


@kernel
@bind("global_work_size", "round_up(values.size // VALUES_PER_ITEM + 1, GROUP)")
@bind("local_work_size", "GROUP")
def count(values, low: float, high: float, counts: pk.uint32[:]):
    bins, me = len(counts), clrt.get_local_id(0)
    ours = pk.local_array(bins, np.uint32)
    for k in range(me, bins, GROUP):
        ours[k] = 0
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)

    scale = bins / (high - low)
    for i in range(clrt.get_global_id(0), len(values), clrt.get_global_size(0)):
        if low <= values[i] <= high:
            pk.atomic.add(ours, min(int((values[i] - low) * scale), bins - 1), 1)
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)

    for k in range(me, bins, GROUP):
        pk.atomic.add(counts, k, ours[k])


def histogram(values: NDArray[np.floating], bins: int, low: float, high: float) -> NDArray[np.uint32]:
    """Bins of equal width, the last of which includes `high`. Values outside them are not counted."""
    if bins < 1 or not low < high:
        raise ValueError("there must be at least one bin, and low must be less than high")
    counts = np.zeros(bins, np.uint32)
    count(values.ravel(), low, high, counts)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--values", type=int, default=10**7, help="how many to draw from a normal distribution"
    )
    parser.add_argument("--bins", type=int, default=16)
    options = parser.parse_args()
    if options.values < 1 or not 1 <= options.bins <= 4096:
        parser.error("--values must be at least 1, and --bins from 1 to 4096")

    values = np.random.default_rng(0).standard_normal(options.values, np.float32)
    counts = histogram(values, options.bins, -4, 4).tolist()
    for edge, number in zip(np.linspace(-4, 4, options.bins, endpoint=False), counts, strict=True):
        print(f"{edge:5.2f} {number:9} {'#' * (60 * number // max(1, *counts))}")


if __name__ == "__main__":
    main()
