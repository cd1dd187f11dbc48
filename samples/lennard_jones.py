"""Molecular dynamics of a Lennard-Jones fluid. The atoms stay on the device; a step gives two numbers."""

# mypy: disable-error-code="valid-type, index, assignment"

import argparse

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from pyker import prange

CUTOFF = 2.5


def pair_terms(squared: float) -> tuple[float, float]:
    """The energy of two atoms at that squared distance, and their force divided by the distance."""
    sixth = 1 / squared**3
    return 4 * sixth * (sixth - 1) - 4 * (CUTOFF**-12 - CUTOFF**-6), 24 * sixth * (2 * sixth - 1) / squared


class Evaluator:
    # `pyker compile` takes the types of its .cl file from these.
    position: pk.float64[:, :]
    velocity: pk.float64[:, :]
    box: float
    dt: float

    def __init__(
        self, position: NDArray[np.float64], velocity: NDArray[np.float64], box: float, dt: float
    ) -> None:
        self.position, self.velocity = pk.asarray(position), pk.asarray(velocity)
        self.box, self.dt = box, dt

    @pk.offload
    def step(self) -> tuple[float, float]:
        """One leapfrog step. Gives the potential and the kinetic energy at its middle."""
        count = len(self.position)
        for i in prange(count):
            self.position[i] += self.velocity[i] * (self.dt / 2)

        potential = kinetic = 0.0
        for i in prange(count):
            force = np.zeros(3)
            for j in range(count):
                apart = self.position[i] - self.position[j]
                apart -= self.box * np.rint(apart / self.box)
                squared = np.dot(apart, apart)
                if j != i and squared < CUTOFF**2:
                    energy, strength = pair_terms(squared)
                    potential += energy / 2
                    force += strength * apart
            midway = self.velocity[i] + force * (self.dt / 2)
            kinetic += np.dot(midway, midway) / 2
            self.velocity[i] += force * self.dt

        for i in prange(count):
            self.position[i] += self.velocity[i] * (self.dt / 2)
        return potential, kinetic


def lattice(side: int) -> Evaluator:
    spacing = 1.2
    position = spacing * np.indices((side, side, side), float).reshape(3, -1).T.copy()
    velocity = np.random.default_rng(0).normal(0, 1, position.shape)
    return Evaluator(position, velocity - velocity.mean(axis=0), spacing * side, 0.004)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=8, help="atoms along each edge of the box")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    if options.side < 1 or options.steps < 1:
        parser.error("--side and --steps must be at least 1")

    evaluator = lattice(options.side)
    before = pk.stats()
    energies = [evaluator.step() for _ in range(options.steps)]
    after = pk.stats()
    for name, (potential, kinetic) in ("first", energies[0]), ("last", energies[-1]):
        print(f"{name} step: potential {potential:.1f} + kinetic {kinetic:.1f} = {potential + kinetic:.1f}")
    moved = after.bytes_to_device + after.bytes_to_host - before.bytes_to_device - before.bytes_to_host
    print(f"{moved // options.steps} bytes moved in each step")


if __name__ == "__main__":
    main()
