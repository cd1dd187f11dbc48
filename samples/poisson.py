"""Solves Poisson's equation by conjugate gradients, for a ring of charges in an earthed box."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyker.sparse import csr_array
from pyker.sparse.linalg import cg


def minus_laplacian(rows: int, columns: int) -> csr_array:
    """The five-point stencil as a matrix, for a grid with zeros around it."""
    point = np.arange(rows * columns).reshape(rows, columns)
    here = np.concatenate([point[:-1].ravel(), point[:, :-1].ravel()])
    neighbour = np.concatenate([point[1:].ravel(), point[:, 1:].ravel()])
    shape = point.size, point.size
    links = csr_array((np.ones(len(here)), (here, neighbour)), shape)
    centres = csr_array((np.full(point.size, 4.0), (point.ravel(), point.ravel())), shape)
    matrix: csr_array = centres - links - links.T
    return matrix


def solve(density: NDArray[np.float64], spacing: float, tolerance: float = 1e-8) -> NDArray[np.float64]:
    """The potential whose Laplacian is `-density`. The vectors stay on the device until it is found."""
    potential, info = cg(minus_laplacian(*density.shape), density.ravel() * spacing**2, rtol=tolerance)
    if info != 0:
        raise RuntimeError(f"no convergence in {info} iterations")
    return potential.get().reshape(density.shape)


def ring_of_charges(side: int, count: int = 6) -> NDArray[np.float64]:
    """Gaussian clouds of alternating sign, in the unit square."""
    y, x = (np.mgrid[:side, :side] + 1) / (side + 1) - 0.5
    density = np.zeros((side, side))
    for k, angle in enumerate(np.linspace(0, 2 * np.pi, count, endpoint=False)):
        distance = np.hypot(x - 0.27 * np.cos(angle), y - 0.27 * np.sin(angle))
        density += (-1) ** k * np.exp(-((distance / 0.05) ** 2))
    return density


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, help="grid points along each side")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.side < 10:
        parser.error("--side must be at least 10")

    volts = solve(ring_of_charges(options.side), 1 / (options.side + 1))

    bands = np.round(volts / np.abs(volts).max() * 12) / 12  # Their borders are the equipotentials.
    palette = np.array([(20, 60, 160), (250, 250, 250), (180, 20, 40)])
    pixels = np.dstack([np.interp(bands, (-1, 0, 1), band) for band in palette.T])
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "poisson.png"
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
