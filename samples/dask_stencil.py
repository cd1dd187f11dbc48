"""Heat spreads through a plate, whose tiles the workers of a Dask cluster keep on their devices."""

import argparse
from typing import Any

import dask.array as da
import numpy as np
import pyker as pk
from distributed import Client
from pyker.dask import DevicePlugin

# A tile borrows this many cells from each neighbour, and can then take as many steps alone.
HALO = 8


@pk.offload
def diffuse(heat: Any, steps: int) -> Any:
    """Each step spoils one more ring of cells at the rim, which Dask then trims off."""
    heat, after = heat.copy(), heat.copy()  # A task may run twice, so it must leave its input alone.
    rows, columns = heat.shape
    for _ in range(steps):
        for i in pk.prange(1, rows - 1):
            for j in range(1, columns - 1):
                around = heat[i - 1, j] + heat[i + 1, j] + heat[i, j - 1] + heat[i, j + 1]
                after[i, j] = 0.2 * (heat[i, j] + around)
        heat, after = after, heat
    return heat


def simulate(start: Any, steps: int) -> Any:
    """A Dask array of device arrays: the temperatures after `steps`. No heat leaves the plate."""
    heat = start.map_blocks(pk.asarray)
    halo = min(HALO, *map(min, heat.chunks))
    for done in range(0, steps, halo):
        heat = heat.map_overlap(diffuse, halo, "reflect", meta=heat, steps=min(halo, steps - done))
    return heat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=2048, help="cells along each side of the plate")
    parser.add_argument("--tile", type=int, default=1024, help="cells along each side of a tile")
    parser.add_argument("--steps", type=int, default=64)
    parser.add_argument("--workers", type=int, default=2, help="processes; one for each GPU is best")
    options = parser.parse_args()
    if min(options.side, options.tile, options.workers) < 1:
        parser.error("--side, --tile and --workers must be at least 1")

    start = da.random.default_rng(0).random((options.side, options.side), np.float32, chunks=options.tile)
    with Client(
        n_workers=options.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        client.register_plugin(DevicePlugin())
        for address, device in client.run(lambda: pk.empty(0).device.name).items():
            print(f"{address} works on {device}")
        for name, heat in ("before", start), ("after", simulate(start, options.steps)):
            mean, spread = da.compute(heat.mean(), heat.std())
            print(f"{name}: the temperature is {mean:.4f}, give or take {spread:.4f}")


if __name__ == "__main__":
    main()
