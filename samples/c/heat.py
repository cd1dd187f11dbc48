"""The kernels that main.c runs: heat spreading through a plate."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator, valid-type, index, attr-defined"

import pyker as pk
from pyker import bind, clrt, kernel, task


@kernel
@bind("global_work_size", "after.shape")
def spread(before: pk.float32[:, :], after: pk.float32[:, :], rate: pk.float32):
    """One step in time. `after` lacks the border that `before` has."""
    i, j = clrt.get_global_id(0), clrt.get_global_id(1)
    around = before[i, j + 1] + before[i + 2, j + 1] + before[i + 1, j] + before[i + 1, j + 2]
    after[i, j] = before[i + 1, j + 1] + rate * (around - 4 * before[i + 1, j + 1])


@task
def hottest(line: pk.float32[:]):
    """The place and the temperature of the hottest point."""
    place = line.argmax()
    return place, line[place]
