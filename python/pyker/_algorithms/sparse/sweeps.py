"""The steps of an iterative solver: a fused pass over its vectors, then scalar work on the pass's two sums.

The scalars and the decision to stop stay on the device. Once a step has stopped the solver, later ones do
nothing, so the host may run ahead without changing the answer.

`visit(i, factors, *vectors)` updates element `i` and gives its two terms; on the host, `i` is a slice.
`conclude(first, second, scalars, status, *rest)` is given their sums.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyker import clrt
from pyker._array.allocation import empty, zeros
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker._language.kernel_arrays import local_array
from pyker._native import Device
from ..collectives import local_barrier
from ..launching import GROUP, ceil_divide, exact_kernel, own_jobs, wants_gpu_form

# Places in `scalars`. The first three are the factors that `visit` is given.
ALPHA, BETA, OMEGA, RHO, NORM, TOLERANCE, TINY = range(7)
# Places in `status`.
IS_STOPPED, INFO, ITERATIONS = range(3)

_MOST_PARTS = 1024
_CPU_PART = 1 << 15  # Fewer elements are not worth a thread.
_GPU_PART = 8 * GROUP
_RUN = 128  # A CPU adds runs apart, to keep the rounding error of a long sum small.


def _group_sums(first: Any, second: Any) -> tuple[Any, Any]:
    """The sums over a work-group. Only its first item gets them."""
    lid, side = clrt.get_local_id(0), 16
    terms, rows = local_array((2, GROUP), type(first)), local_array((2, side), type(first))
    terms[0, lid], terms[1, lid] = first, second
    # The global fence puts every item's reads of the scalars before the first item's writes.
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE | clrt.CLK_GLOBAL_MEM_FENCE)
    if lid < side:
        for k in range(1, GROUP // side):
            first, second = first + terms[0, k * side + lid], second + terms[1, k * side + lid]
        rows[0, lid], rows[1, lid] = first, second
    local_barrier()
    if lid == 0:
        for k in range(1, side):
            first, second = first + rows[0, k], second + rows[1, k]
    return first, second


@exact_kernel
def _sweep(
    form: str, visit: Any, conclude: Any, vectors: Any, rest: Any, scalars: Any, status: Any, partials: Any
) -> None:
    is_running, zero = status[IS_STOPPED] == 0, scalars.dtype.type(0)
    length = len(vectors[0]) if is_running else 0
    factors, first, second = (scalars[ALPHA], scalars[BETA], scalars[OMEGA]), zero, zero
    if form == "gpu":
        for i in range(clrt.get_global_id(0), length, clrt.get_global_size(0)):
            terms = visit(np.uint64(i), factors, *vectors)
            if conclude is not None:
                first, second = first + terms[0], second + terms[1]
        if conclude is not None:
            first, second = _group_sums(first, second)
    else:
        start, stop = own_jobs(length)
        for run in range(start, stop, _RUN):
            one, other = zero, zero
            for i in range(np.uint64(run), np.uint64(min(run + _RUN, stop))):
                terms = visit(i, factors, *vectors)
                if conclude is not None:
                    one, other = one + terms[0], other + terms[1]
            first, second = first + one, second + other
    if conclude is not None and is_running and clrt.get_local_id(0) == 0:
        if clrt.get_num_groups(0) == 1:
            conclude(first, second, scalars, status, *rest)
        else:
            partials[0, clrt.get_group_id(0)], partials[1, clrt.get_group_id(0)] = first, second


@exact_kernel
def _conclude(form: str, conclude: Any, rest: Any, scalars: Any, status: Any, partials: Any) -> None:
    first = second = scalars.dtype.type(0)
    for k in range(clrt.get_local_id(0), partials.shape[1], clrt.get_local_size(0)):
        first, second = first + partials[0, k], second + partials[1, k]
    if form == "gpu":
        first, second = _group_sums(first, second)
    if clrt.get_local_id(0) == 0 and status[IS_STOPPED] == 0:
        conclude(first, second, scalars, status, *rest)


class Sweeper:
    """Runs steps on vectors of one length and dtype, and holds the scalars between them."""

    def __init__(self, length: int, dtype: np.dtype[Any], device: Device) -> None:
        self.device = device
        self.scalars, self.status = zeros(TINY + 1, dtype, device=device), zeros(3, np.int64, device=device)
        is_gpu = device._runs_compiled_code and wants_gpu_form(device)
        self._form, self._group = ("gpu", GROUP) if is_gpu else ("cpu", 1)
        self._parts = min(max(ceil_divide(length, _GPU_PART if is_gpu else _CPU_PART), 1), _MOST_PARTS)
        self._partials = empty((2, self._parts), dtype, device=device)

    def start(self, tolerance: float, iterations: int = 0) -> None:
        """Clears the factors, and lets steps run again."""
        scalars = np.zeros(self.scalars.shape, self.scalars.dtype)
        with np.errstate(all="ignore"):
            scalars[TOLERANCE], scalars[TINY] = tolerance, np.finfo(scalars.dtype).eps ** 2
        self.scalars = asarray(scalars, device=self.device)
        self.status = asarray([0, 0, iterations], np.int64, device=self.device)

    def step(
        self, visit: Callable[..., Any], vectors: tuple[ndarray, ...], conclude: Any = None, *rest: Any
    ) -> None:
        """Does not wait. With no `conclude`, nothing is summed."""
        if not self.device._runs_compiled_code:
            self._step_on_host(visit, vectors, conclude, rest)
            return
        state = rest, self.scalars, self.status, self._partials
        launch: dict[str, Any] = {"local_work_size": self._group, "device": self.device}
        items = self._parts * self._group
        _sweep(self._form, visit, conclude, vectors, *state, global_work_size=items, **launch)
        if conclude is not None and self._parts > 1:
            _conclude(self._form, conclude, *state, global_work_size=self._group, **launch)

    def _step_on_host(self, visit: Any, vectors: tuple[ndarray, ...], conclude: Any, rest: Any) -> None:
        scalars, status = self.scalars._host_view(), self.status._host_view()
        if status[IS_STOPPED]:
            return
        with np.errstate(all="ignore"):
            terms = visit(slice(None), tuple(scalars[:RHO]), *(each._host_view() for each in vectors))
            if conclude is not None:
                rest = [each._host_view() if isinstance(each, ndarray) else each for each in rest]
                conclude(np.sum(terms[0]), np.sum(terms[1]), scalars, status, *rest)
