"""What the orthogonal decompositions share: who works on a small matrix, and how it is scaled.

One text serves three forms, since a team of work-items shares out its loops:

- "registers": one item, with sizes that are constants and loops that are unrolled;
- "item": one item, with private arrays;
- "group": a GPU's work-group, with local arrays.

The kernels work in double precision, as NumPy does, and round as they store.
"""

from typing import Any, Literal

import numpy as np

from pyker import clrt
from pyker._array.ndarray import ndarray
from pyker._kernel.decorators import Kernel, kernel
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import own_jobs, wants_gpu_form
from .factorisation import fits_locally, is_complex, launch_jobs, launch_rows

Form = Literal["registers", "item", "group"]

TEAM = 32
_STEPS = (0, 1, 2, 3)  # A loop over a tuple is unrolled.
# Elements are scaled to about 2 to this power: sums of squares then fit, and small elements have room.
_TOP_EXPONENT = 480
# Below this, underflow spoils a sum of squares. The elements are then under 1e-280 of the largest.
LEAST_SQUARE = 1e-280
_MOST_IN_ITEM = 1 << 13
_MOST_IN_GPU_ITEM = 128
_MANY_MATRICES = 1 << 13

team_kernel = kernel(
    fastmath={"contract", "wrap"}, boundscheck=False, exact_work_sizes=True, check_races=False
)


def form_for(a: ndarray, side: int, elements: int) -> Form | None:
    """The form whose work arrays have room for `elements` in all, and none a longer `side`; None if none."""
    if side <= len(_STEPS):
        return "registers"
    if not wants_gpu_form(a.device):
        return "item" if elements <= _MOST_IN_ITEM else None
    # Such a matrix would leave most of a group idle.
    if elements <= _MOST_IN_GPU_ITEM and len(a) >= _MANY_MATRICES:
        return "item"
    # The rest is for padding, and for a few numbers beside each column.
    room = (elements + 8 * min(side, elements // side) + TEAM) * np.dtype(double_type(a)).itemsize
    return "group" if fits_locally(a, room // a.itemsize) else None


def launch_teams(function: Kernel, form: Form, sizes: tuple[int, ...], a: ndarray, *arguments: Any) -> None:
    """Runs `function(form, *sizes, a, *arguments)`. The sizes are 0 unless they are to be constants."""
    fixed = sizes if form == "registers" else (0,) * len(sizes)
    if form == "group":
        launch_rows(function, a.device, len(a), TEAM, form, *fixed, a, *arguments)
    else:
        work = 16 * a.shape[1] * a.shape[2] * min(a.shape[1:])
        launch_jobs(function, a.device, len(a), work, form, *fixed, a, *arguments)


def own_matrices(form: Form, count: int) -> Any:
    if form == "group":
        return range(clrt.get_group_id(0), clrt.get_group_id(0) + 1)
    first, stop = own_jobs(count)
    return range(first, stop)


def shared_out(form: Form, start: int, stop: int) -> Any:
    """This item's share of a range."""
    if form == "group":
        return range(start + clrt.get_local_id(0), stop, TEAM)
    return in_order(form, start, stop)


def in_order(form: Form, start: int, stop: int) -> Any:
    """A range that each item goes through."""
    if form == "registers":
        return _STEPS[start:stop]
    return range(start, stop)


def synchronise(form: Form) -> None:
    if form == "group":
        local_barrier()


def team_vector(form: Form, length: int, dtype: Any) -> Any:
    if form == "group":
        return local_array(length, dtype)
    return private_array(length, dtype)


def team_matrix(form: Form, rows: int, length: int, dtype: Any) -> Any:
    if form == "group":
        # Rows of an odd length avoid bank conflicts.
        return local_array((rows, length | 1), dtype)[:, :length]
    return private_array((rows, length), dtype)


def team_max(form: Form, value: Any, votes: Any) -> Any:
    """The largest of the items' values. `votes` has a place for each."""
    if form == "group":
        votes[clrt.get_local_id(0)] = value
        local_barrier()
        largest = votes[0]
        for k in range(1, len(votes)):
            largest = max(largest, votes[k])
        local_barrier()
        return largest
    return value


def place_of(values: Any, k: int, sign: int) -> Any:
    """Where a stable sort by `sign * value` puts element `k`. Counting leaves the values in registers."""
    place = np.int32(0)
    for j in range(len(values)):
        place += np.int32(sign * values[j] < sign * values[k] or (values[j] == values[k] and j < k))
    return place


def double_type(a: Any) -> Any:
    return np.complex128 if a.dtype == np.complex64 or a.dtype == np.complex128 else np.float64


def squared(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if is_complex(x) else x * x


def times_real(x: Any, factor: Any) -> Any:
    return np.complex128(complex(x.real * factor, x.imag * factor)) if is_complex(x) else x * factor


def size_of(x: Any) -> Any:
    """The size of the larger part. That of a NaN is infinite."""
    size = max(abs(x.real), abs(x.imag)) if is_complex(x) else abs(x)
    return size if x == x else np.float64(np.inf)


def exponent_for(largest: Any) -> Any:
    """The power of two by which to scale elements up to this size."""
    return np.int32(_TOP_EXPONENT) - np.int32(clrt.ilogb(largest)) if 0 < largest < np.inf else np.int32(0)


def scaled(x: Any, exponent: Any) -> Any:
    if is_complex(x):
        return np.complex128(complex(np.ldexp(x.real, exponent), np.ldexp(x.imag, exponent)))
    return np.ldexp(x, exponent)
