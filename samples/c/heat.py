"""The kernels and the solver that main.c runs: heat spreading through a plate."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator, valid-type, index, attr-defined"

import numpy as np
import pyker as pk
from pyker import bind, clrt, kernel, task


@kernel
@bind("global_work_size", "after.shape")
def spread(before: pk.float32[:, :], after: pk.float32[:, :], rate: pk.float32):
    """One step in time. `after` lacks the border that `before` has."""
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    around = before[i, j + 1] + before[i + 2, j + 1] + before[i + 1, j] + before[i + 1, j + 2]
    after[i, j] = before[i + 1, j + 1] + rate * (around - 4 * before[i + 1, j + 1])


@pk.jit
def settle(plate: pk.float32[:, :], tolerance: float):
    """Relaxes the plate until it hardly changes. Gives the number of sweeps and the last change."""
    sweeps, change = 0, np.float32(np.inf)
    while change > tolerance:
        mean = (plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]) / 4
        change = np.abs(mean - plate[1:-1, 1:-1]).max()
        plate[1:-1, 1:-1] = mean
        sweeps += 1
    return sweeps, change


@task
def hottest(line: pk.float32[:]):
    """The place and the temperature of the hottest point."""
    place = line.argmax()
    return place, line[place]
