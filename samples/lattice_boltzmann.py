"""A fluid sheds vortices behind a cylinder, on a D2Q9 lattice. It is plain NumPy, on a device."""

import argparse
from pathlib import Path
from typing import Any

import numpy
import pyker.numpy
from PIL import Image

# The nine velocities as (down, right), their weights, and the opposite of each.
MOVES = [(0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)]
WEIGHTS = [4 / 9] + [1 / 9] * 4 + [1 / 36] * 4
OPPOSITE = [MOVES.index((-down, -right)) for down, right in MOVES]
INFLOW = 0.1
REYNOLDS = 100


def simulate(np: Any, height: int, width: int, steps: int) -> Any:
    """The vorticity after `steps`, with NaN in the cylinder. `np` is numpy or pyker.numpy."""
    down, right = np.array(MOVES, float).T[:, :, None, None]
    weights = np.array(WEIGHTS)[:, None, None]

    def equilibrium(density: Any, ux: Any, uy: Any) -> Any:
        along = 3 * (right * ux + down * uy)
        return density * weights * (1 + along + 0.5 * along**2 - 1.5 * (ux**2 + uy**2))

    radius = height / 9
    y, x = np.mgrid[0:height, 0:width]
    cylinder = (x - width / 5) ** 2 + (y - height / 2) ** 2 < radius**2
    viscosity = max(INFLOW * 2 * radius / REYNOLDS, 0.02)
    relaxation = 1 / (3 * viscosity + 0.5)

    ux = np.full((height, width), INFLOW)
    uy = (
        0.3 * INFLOW * np.sin(2 * np.pi * x / width)
    )  # It breaks the symmetry, so that shedding starts early.
    f = equilibrium(1.0, ux, uy)
    inlet = f[:, :, 0].copy()
    for _ in range(steps):
        density = f.sum(axis=0)
        ux = (right * f).sum(axis=0) / density
        uy = (down * f).sum(axis=0) / density
        collided = np.where(cylinder, f[OPPOSITE], f + relaxation * (equilibrium(density, ux, uy) - f))
        for k, move in enumerate(MOVES):
            f[k] = np.roll(collided[k], move, axis=(0, 1))
        f[:, :, 0] = inlet
        f[:, :, -1] = f[:, :, -2]
    return np.where(cylinder, np.nan, np.gradient(uy, axis=1) - np.gradient(ux, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--height", type=int, default=100, help="cells; the width is four times as many")
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--numpy", action="store_true", help="run the same code with NumPy itself")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.height < 10:
        parser.error("--height must be at least 10")

    library = numpy if options.numpy else pyker.numpy
    spin = numpy.asarray(simulate(library, options.height, 4 * options.height, options.steps))

    palette = numpy.array([(20, 60, 160), (250, 250, 250), (180, 20, 40)])
    scaled = spin * options.height / INFLOW / 15
    pixels = numpy.dstack([numpy.interp(scaled, (-1, 0, 1), band) for band in palette.T])
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "lattice_boltzmann.png"
    Image.fromarray(numpy.nan_to_num(pixels, nan=60).astype(numpy.uint8)).save(path)
    print(f"wrote {path}; the mean squared vorticity is {numpy.nanmean(spin**2):.9e}")


if __name__ == "__main__":
    main()
