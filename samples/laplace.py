"""Solves Laplace's equation for the potential around two charged plates in an earthed box."""

import argparse
import math
from pathlib import Path

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from PIL import Image
from pyker import bind, clrt, kernel


@kernel
@bind("global_work_size", "(u.shape[0] - 2, u.shape[1] - 2)")
def relax(u, fixed: pk.bool_[:, :], omega: float, colour: int):
    """Updates one colour of a chessboard, in place: its squares read only those of the other colour."""
    i = clrt.get_global_id(0) + 1
    j = clrt.get_global_id(1) + 1
    if (i + j) % 2 == colour and not fixed[i, j]:
        mean = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
        u[i, j] += omega * (mean - u[i, j])


def solve(
    start: NDArray[np.float64], fixed: NDArray[np.bool_], tolerance: float = 1e-6
) -> NDArray[np.float64]:
    """Successive over-relaxation. The border and the `fixed` points keep their values."""
    side = max(start.shape)
    omega = 2 / (1 + math.sin(math.pi / side))
    u, mask = pk.asarray(start), pk.asarray(fixed)  # They stay on the device between sweeps.
    current, change = start, math.inf
    while change > tolerance:
        for _ in range(side // 2):
            relax(u, mask, omega, 0)
            relax(u, mask, omega, 1)
        previous, current = current, u.get()
        change = np.abs(current - previous).max()
    return current


def capacitor(side: int) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Plates at +1 and -1 volts, and a mask of where they are."""
    volts = np.zeros((side, side))
    plate = slice(side * 3 // 10, side * 7 // 10)
    volts[plate, side * 2 // 5] = 1
    volts[plate, side * 3 // 5] = -1
    return volts, volts != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, help="grid points along each side")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.side < 10:
        parser.error("--side must be at least 10")

    volts = solve(*capacitor(options.side))

    bands = np.round(volts * 12) / 12  # Their borders are the equipotentials.
    palette = np.array([(20, 60, 160), (250, 250, 250), (180, 20, 40)])
    pixels = np.dstack([np.interp(bands, (-1, 0, 1), band) for band in palette.T])
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "laplace.png"
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
