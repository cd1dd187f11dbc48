"""Heat spreads from two hot pipes through a plate with an insulating ring. It is plain NumPy, on a device."""

import argparse
from pathlib import Path
from typing import Any

import numpy
import pyker.numpy
from PIL import Image


def simulate(np: Any, side: int, steps: int) -> Any:
    """The temperatures after `steps`. `np` is numpy or pyker.numpy."""
    y, x = np.mgrid[0:side, 0:side] / side
    ring = np.abs(np.hypot(x - 0.5, y - 0.5) - 0.3) < 0.02
    conductivity = np.where(ring & (x < 0.7), 0.002, 0.24)
    pipes = (np.hypot(x - 0.42, y - 0.4) < 0.05) | (np.hypot(x - 0.58, y - 0.62) < 0.03)
    # Heat crosses the face between two cells as well as the worse of them lets it.
    across = np.minimum(conductivity[:, 1:], conductivity[:, :-1])
    down = np.minimum(conductivity[1:], conductivity[:-1])

    heat, next_heat = np.zeros((side, side)), np.zeros((side, side))
    for _ in range(steps):
        centre = heat[1:-1, 1:-1]
        gain = (
            across[1:-1, 1:] * (heat[1:-1, 2:] - centre)
            + across[1:-1, :-1] * (heat[1:-1, :-2] - centre)
            + down[1:, 1:-1] * (heat[2:, 1:-1] - centre)
            + down[:-1, 1:-1] * (heat[:-2, 1:-1] - centre)
        )
        next_heat[1:-1, 1:-1] = np.where(pipes[1:-1, 1:-1], 1.0, centre + gain)
        heat, next_heat = next_heat, heat
    return heat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=384, help="cells along each side")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--numpy", action="store_true", help="run the same code with NumPy itself")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.side < 10:
        parser.error("--side must be at least 10")

    heat = numpy.asarray(simulate(numpy if options.numpy else pyker.numpy, options.side, options.steps))

    palette = numpy.array([(0, 0, 20), (110, 20, 110), (230, 90, 30), (255, 250, 190)])
    pixels = numpy.dstack([numpy.interp(heat, (0, 0.2, 0.6, 1), band) for band in palette.T])
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "heat_flow.png"
    Image.fromarray(pixels.astype(numpy.uint8)).save(path)
    print(f"wrote {path}; the mean temperature is {heat.mean():.12f}")


if __name__ == "__main__":
    main()
