"""Finds the cells in a noisy, unevenly lit picture from a microscope, with SciPy's filters on a device."""

import argparse
from pathlib import Path
from typing import Any

import numpy
import pyker.numpy
import pyker.scipy.ndimage
from numpy.typing import NDArray
from PIL import Image

RADIUS = 9  # Of a cell, in pixels.
BULGE = 0.08  # How much too far out the lens sees at the middle of an edge.


def bulged(np: Any, side: int, bulge: float) -> Any:
    """The coordinates of each pixel, moved away from the centre."""
    centre = (side - 1) / 2
    offsets = np.mgrid[0:side, 0:side] - centre
    return centre + offsets * (1 + bulge * (offsets[0] ** 2 + offsets[1] ** 2) / centre**2)


def photograph(side: int) -> tuple[NDArray[numpy.uint8], int]:
    """A made-up picture, and how many cells it has."""
    random, pitch = numpy.random.default_rng(0), 5 * RADIUS
    y, x = bulged(numpy, side, BULGE)
    light = 30 + 90 * x / side + random.normal(0, 10, x.shape)
    grid = numpy.mgrid[pitch : side - RADIUS * 3 : pitch, pitch : side - RADIUS * 3 : pitch].reshape(2, -1).T
    cells = random.permutation(grid)[: (3 * len(grid) + 3) // 4]
    for row, column in cells + random.uniform(-RADIUS, RADIUS, cells.shape):
        light += random.uniform(60, 100) / (1 + ((y - row) ** 2 + (x - column) ** 2) ** 4 / RADIUS**8)
    faulty = random.random(x.shape) < 0.04
    light[faulty] = random.choice([0, 255], faulty.sum())
    return light.clip(0, 255).astype(numpy.uint8), len(cells)


def analyse(np: Any, ndimage: Any, picture: Any) -> tuple[Any, Any, Any]:
    """The cleaned picture, its edges, and the cells' centres. The modules are pyker's, or the originals."""
    despeckled = ndimage.median_filter(np.asarray(picture), size=3)
    straight = ndimage.map_coordinates(
        despeckled, bulged(np, len(picture), -BULGE), np.float32, mode="mirror"
    )
    smooth = ndimage.gaussian_filter(straight, 1.5)
    # No cell fills a box this large, so only the lighting is left.
    lighting = ndimage.maximum_filter(ndimage.minimum_filter(smooth, 4 * RADIUS), 4 * RADIUS)
    clean = smooth - ndimage.uniform_filter(lighting, 2 * RADIUS)
    edges = np.hypot(ndimage.sobel(clean, 0), ndimage.sobel(clean, 1))
    blobs = ndimage.gaussian_filter(clean, RADIUS / 2)
    return clean, edges, (blobs == ndimage.maximum_filter(blobs, 2 * RADIUS)) & (blobs > 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=512, help="pixels along each side")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if not 80 <= options.side <= 1024:
        parser.error("--side must be from 80 to 1024")

    picture, count = photograph(options.side)
    clean, edges, centres = analyse(pyker.numpy, pyker.scipy.ndimage, picture)

    marked = pyker.numpy.dstack([3 * edges, 2 * clean, 2 * clean]).clip(0, 255).astype(numpy.uint8)
    marked[pyker.scipy.ndimage.maximum_filter(centres, 3)] = 0
    pixels = numpy.hstack([numpy.dstack([picture] * 3), numpy.asarray(marked)])
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "image_pipeline.png"
    Image.fromarray(pixels).save(path)
    print(f"wrote {path}; found {int(centres.sum())} of {count} cells")


if __name__ == "__main__":
    main()
