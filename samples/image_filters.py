"""Blurs a picture, and finds its edges."""

import argparse
import math
from pathlib import Path

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps
from pyker import bind, clrt, kernel


def nearest(index: int, length: int) -> int:
    """Beyond its border, a picture repeats its last pixel."""
    return min(max(index, 0), length - 1)


@kernel
@bind("global_work_size", "out.shape")
def blur_across(image: pk.uint8[:, :, :], weights: pk.float32[:], out: pk.float32[:, :, :]):
    y, x, colour = clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)
    radius = len(weights) // 2
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * image[y, nearest(x + k - radius, image.shape[1]), colour]
    out[y, x, colour] = total


@kernel
@bind("global_work_size", "out.shape")
def blur_down(image: pk.float32[:, :, :], weights: pk.float32[:], out: pk.uint8[:, :, :]):
    y, x, colour = clrt.get_global_id(0), clrt.get_global_id(1), clrt.get_global_id(2)
    radius = len(weights) // 2
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * image[nearest(y + k - radius, image.shape[0]), x, colour]
    out[y, x, colour] = np.uint8(min(total + 0.5, 255.0))


def brightness(image: NDArray[np.uint8], y: int, x: int) -> np.float32:
    y, x = nearest(y, image.shape[0]), nearest(x, image.shape[1])
    red, green, blue = np.float32(image[y, x, 0]), np.float32(image[y, x, 1]), np.float32(image[y, x, 2])
    return 0.299 * red + 0.587 * green + 0.114 * blue


@kernel
@bind("global_work_size", "out.shape")
def sobel(image: pk.uint8[:, :, :], out: pk.uint8[:, :]):
    y, x = clrt.get_global_id(0), clrt.get_global_id(1)
    across = down = np.float32(0)
    for k in range(-1, 2):
        weight = 2 - abs(k)
        across += weight * (brightness(image, y + k, x + 1) - brightness(image, y + k, x - 1))
        down += weight * (brightness(image, y + 1, x + k) - brightness(image, y - 1, x + k))
    out[y, x] = np.uint8(min(math.sqrt(across * across + down * down) + 0.5, 255.0))


def blur(image: NDArray[np.uint8], sigma: float) -> NDArray[np.uint8]:
    """A Gaussian blur of an RGB picture."""
    radius = int(4 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights = pk.asarray(bell / bell.sum(), np.float32)
    halfway, out = pk.empty(image.shape, np.float32), pk.empty(image.shape, np.uint8)
    blur_across(image, weights, halfway)
    blur_down(halfway, weights, out)
    return out.get()


def edges(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """How steeply the brightness of an RGB picture changes at each pixel."""
    out = np.empty(image.shape[:2], np.uint8)
    sobel(image, out)
    return out


def draw_picture() -> Image.Image:
    picture = Image.new("RGB", (800, 600), "lightskyblue")
    draw = ImageDraw.Draw(picture)
    draw.ellipse((580, 60, 720, 200), "gold")
    draw.polygon([(0, 460), (230, 150), (400, 370), (520, 260), (800, 460)], "slategray")
    draw.rectangle((0, 460, 800, 600), "seagreen")
    for x in range(20, 800, 40):
        draw.rectangle((x, 500, x + 8, 570), "white")
    draw.text((40, 30), "pyker", "midnightblue", font_size=90)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, help="an image file; by default, one is drawn")
    parser.add_argument("--sigma", type=float, default=4.0, help="the width of the blur, in pixels")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the results")
    options = parser.parse_args()
    if not 0 < options.sigma <= 1000:
        parser.error("--sigma must be above 0, and at most 1000")
    try:
        picture = ImageOps.exif_transpose(Image.open(options.picture)) if options.picture else draw_picture()
        image = np.asarray(picture.convert("RGB"))
    except OSError as error:
        parser.error(str(error))

    results = {"blurred": blur(image, options.sigma), "edges": edges(image)}
    if not options.picture:
        results["original"] = image
    options.out.mkdir(parents=True, exist_ok=True)
    for name, pixels in results.items():
        path = options.out / f"{options.picture.stem if options.picture else 'landscape'}-{name}.png"
        Image.fromarray(pixels).save(path)
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
