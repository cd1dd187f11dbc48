"""Traces rays through a scene of shiny balls. All but the kernel itself is ordinary Python."""

from __future__ import annotations

import argparse
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pyker import bind, clrt, kernel

BOUNCES = 5
NEAREST = 1e-4  # A ray does not hit the surface that it has just left.


@dataclass(frozen=True)
class Vec:
    """A point, a direction or a colour."""

    x: float
    y: float
    z: float

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __rmul__(self, factor: float) -> Vec:
        return Vec(factor * self.x, factor * self.y, factor * self.z)

    def __matmul__(self, other: Vec) -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    @property
    def unit(self) -> Vec:
        return 1 / math.sqrt(self @ self) * self


@dataclass(frozen=True)
class Ray:
    origin: Vec
    direction: Vec  # Of length 1.

    def at(self, distance: float) -> Vec:
        return self.origin + distance * self.direction


@dataclass(frozen=True)
class Hit:
    distance: float
    normal: Vec
    colour: Vec
    shine: float


@dataclass(frozen=True)
class Ball:
    centre: Vec
    radius: float
    colour: Vec
    shine: float

    def hit(self, ray: Ray) -> Hit | None:
        to_centre = self.centre - ray.origin
        along = to_centre @ ray.direction
        inside = self.radius * self.radius - (to_centre @ to_centre - along * along)
        if inside < 0 or (distance := along - math.sqrt(inside)) < NEAREST:
            return None
        return Hit(distance, (ray.at(distance) - self.centre).unit, self.colour, self.shine)


@dataclass(frozen=True)
class Floor:
    """A chessboard at height 0."""

    dark: Vec
    light: Vec

    def hit(self, ray: Ray) -> Hit | None:
        if ray.direction.y >= 0:
            return None
        distance = -ray.origin.y / ray.direction.y
        point = ray.at(distance)
        is_dark = (point.x % 2 < 1) == (point.z % 2 < 1)
        return Hit(distance, Vec(0.0, 1.0, 0.0), self.dark if is_dark else self.light, 0.15)


@dataclass(frozen=True)
class Scene:
    things: tuple[Ball | Floor, ...]
    sun: Vec
    eye: Vec

    def first_hit(self, ray: Ray) -> Hit | None:
        first = None
        for thing in self.things:
            hit = thing.hit(ray)
            if hit is not None and (first is None or hit.distance < first.distance):
                first = hit
        return first

    def colour_along(self, ray: Ray) -> Vec:
        colour, weight = Vec(0.0, 0.0, 0.0), 1.0
        for _ in range(BOUNCES):
            sky = Vec(0.8, 0.87, 0.95) - max(ray.direction.y, 0.0) * Vec(0.75, 0.6, 0.2)
            hit = self.first_hit(ray)
            if hit is None:
                return colour + weight * sky
            clearness = 1 / (1 + (hit.distance / 30) ** 2)  # Haze hides the distance.
            colour, weight = colour + weight * (1 - clearness) * sky, weight * clearness

            point, light = ray.at(hit.distance), 0.15
            if self.first_hit(Ray(point, self.sun)) is None:
                light += 0.85 * max(hit.normal @ self.sun, 0.0)
            colour += weight * (1 - hit.shine) * light * hit.colour
            weight *= hit.shine
            ray = Ray(point, ray.direction - 2 * (ray.direction @ hit.normal) * hit.normal)
        return colour

    def pixel(self, row: int, column: int, height: int, width: int) -> Vec:
        """The mean of four rays, which smooths the edges."""
        total = Vec(0.0, 0.0, 0.0)
        for k in range(4):
            x, y = column + 0.25 + k % 2 / 2, row + 0.25 + k // 2 / 2
            towards = Vec((x - width / 2) / width, (height / 3 - y) / width, 1.0)
            total += self.colour_along(Ray(self.eye, towards.unit))
        return 0.25 * total


SCENE = Scene(
    things=(
        Floor(Vec(0.08, 0.09, 0.11), Vec(0.9, 0.88, 0.82)),
        Ball(Vec(0.0, 1.2, 1.5), 1.2, Vec(0.9, 0.9, 0.9), 0.85),
        Ball(Vec(-1.9, 0.75, 0.0), 0.75, Vec(0.9, 0.06, 0.04), 0.15),
        Ball(Vec(1.6, 0.6, -0.6), 0.6, Vec(0.03, 0.25, 0.9), 0.2),
        Ball(Vec(-0.2, 0.35, -1.5), 0.35, Vec(1.0, 0.65, 0.05), 0.3),
    ),
    sun=Vec(-0.6, 1.0, -0.5).unit,
    eye=Vec(0.0, 1.7, -6.5),
)


def to_byte(intensity: float) -> int:
    return round(255 * math.pow(min(intensity, 1.0), 1 / 2.2))


@kernel
@bind("global_work_size", "pixels.shape[:2]")
def trace(scene: Scene, pixels: NDArray[np.uint8]) -> None:
    row, column = clrt.get_global_id(0), clrt.get_global_id(1)
    colour = scene.pixel(row, column, pixels.shape[0], pixels.shape[1])
    pixels[row, column] = to_byte(colour.x), to_byte(colour.y), to_byte(colour.z)


def render(scene: Scene, height: int, width: int) -> NDArray[np.uint8]:
    pixels = np.empty((height, width, 3), np.uint8)
    trace(scene, pixels)
    return pixels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=1200, help="in pixels")
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the picture")
    options = parser.parse_args()
    if options.width < 2:
        parser.error("--width must be at least 2")

    options.out.mkdir(parents=True, exist_ok=True)
    path = options.out / "raytracer.png"
    Image.fromarray(render(SCENE, options.width * 5 // 8, options.width)).save(path)
    print(f"wrote {path}")


if __name__ == "__main__":
    main()
