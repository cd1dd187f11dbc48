"""Moves a cluster of stars under their own gravity. The stars are NumPy records that stay on the device."""

import argparse

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from pyker import bind, clrt, kernel

STAR = np.dtype([("position", pk.float3), ("velocity", pk.float3), ("mass", np.float32)])
SOFTENING = 0.1  # It keeps the force finite when two stars meet.


@kernel
@bind("global_work_size", "len(stars)")
def kick(stars: NDArray[STAR], dt: float):
    star = stars[clrt.get_global_id(0)]
    here, acceleration = pk.float3(star["position"]), pk.float3()
    for other in stars:
        apart = other["position"] - here
        squared = np.dot(apart, apart) + SOFTENING**2
        acceleration += other["mass"] / (squared * np.sqrt(squared)) * apart
    star["velocity"] += acceleration * dt


@kernel
@bind("global_work_size", "len(stars)")
def drift(stars: NDArray[STAR], dt: float):
    star = stars[clrt.get_global_id(0)]
    star["position"] += star["velocity"] * dt


def simulate(start: NDArray[np.void], dt: float, steps: int) -> NDArray[np.void]:
    """Leapfrog. Drifts and kicks are separate launches, since every kick reads every position."""
    stars = pk.asarray(start)
    for _ in range(steps):
        drift(stars, dt / 2)
        kick(stars, dt)
        drift(stars, dt / 2)
    return stars.get()


def cluster(count: int) -> NDArray[np.void]:
    random = np.random.default_rng(0)
    stars = np.zeros(count, STAR)
    stars["position"] = random.normal(0, 1, (count, 3))
    stars["velocity"] = random.normal(0, 0.2, (count, 3))
    stars["mass"] = random.uniform(0.5, 1.5, count) / count
    return stars


def energy(stars: NDArray[np.void]) -> float:
    position, velocity, mass = (stars[name].astype(float) for name in ("position", "velocity", "mass"))
    total = mass @ (velocity**2).sum(axis=1) / 2
    for i in range(len(stars)):
        squared = ((position[:i] - position[i]) ** 2).sum(axis=1) + SOFTENING**2
        total -= mass[i] * (mass[:i] / np.sqrt(squared)).sum()
    return float(total)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stars", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    if options.stars < 1 or options.steps < 0:
        parser.error("--stars must be at least 1, and --steps at least 0")

    start = cluster(options.stars)
    end = simulate(start, 0.01, options.steps)
    for name, stars in ("start", start), ("end", end):
        radius = np.median(np.linalg.norm(stars["position"], axis=1))
        print(f"at the {name}, half the stars are within {radius:.2f}, and the energy is {energy(stars):.4f}")


if __name__ == "__main__":
    main()
