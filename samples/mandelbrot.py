"""Draws the Mandelbrot set."""

import argparse
from pathlib import Path

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from PIL import Image
from pyker import bind, clrt, kernel


def steps_to_escape(cx: float, cy: float, limit: int) -> int:
    """Plain Python: the kernel that calls it compiles it too."""
    x, y = cx, cy
    for step in range(limit):
        if x * x + y * y > 4:
            return step
        x, y = x * x - y * y + cx, 2 * x * y + cy
    return limit


@kernel
@bind("global_work_size", "steps.shape")
def escape(xs, ys, limit: int, steps: pk.int32[:, :]):
    row, column = clrt.get_global_id(0), clrt.get_global_id(1)
    steps[row, column] = steps_to_escape(xs[column], ys[row], limit)


def mandelbrot(xs: NDArray[np.floating], ys: NDArray[np.floating], limit: int) -> NDArray[np.int32]:
    """The steps that each point x + iy takes to escape, computed in the precision of `xs` and `ys`."""
    steps = np.empty((len(ys), len(xs)), np.int32)
    escape(xs, ys, limit, steps)
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=1200, help="in pixels")
    parser.add_argument("--limit", type=int, default=500, help="the most steps for one point")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.width < 2 or options.limit < 1:
        parser.error("--width must be at least 2, and --limit at least 1")

    xs = np.linspace(-2.3, 0.9, options.width, dtype=np.float32)
    ys = np.linspace(1.2, -1.2, options.width * 3 // 4, dtype=np.float32)
    steps = mandelbrot(xs, ys, options.limit)

    shade = np.log1p(steps) / np.log1p(options.limit)
    palette = np.array([(0, 5, 30), (20, 70, 160), (235, 245, 255), (255, 170, 0), (120, 20, 0)])
    pixels = np.dstack([np.interp(shade, np.linspace(0.1, 1, len(palette)), band) for band in palette.T])
    pixels[steps == options.limit] = 0
    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "mandelbrot.png"
    Image.fromarray(pixels.astype(np.uint8)).save(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
