"""What the factorisations share.

Their kernels divide, and do not fuse multiplies with adds, so that a small matrix with dependent rows gets
the exact zero that it gets in LAPACK.
"""

from typing import Any

import numpy as np

from pyker import atomic, clrt
from pyker._array.allocation import zeros
from pyker._array.ndarray import ndarray
from pyker._kernel.decorators import Kernel
from pyker._native import Device
from ..launching import ceil_divide, launch_items, prefers_numpy, tuned_kernel, wants_gpu_form

_WARP = 32  # A smaller group would leave a GPU's SIMD lanes idle.
_JOBS_IN_GROUP = 64  # Each takes many registers.
_LEAST_WORK = 1 << 15  # Fewer operations are not worth a thread.
_RESERVED_BYTES = 256  # Drivers align local arrays, and keep a little for themselves.
_MANY_MATRICES = 1 << 12


def goes_to_lapack(a: ndarray) -> bool:
    """LAPACK takes a stack one call at a time, so a kernel beats it on many tiny matrices."""
    is_many_tiny = a.device._runs_compiled_code and len(a) >= _MANY_MATRICES and register_size(a) > 0
    return prefers_numpy(a.device) and not is_many_tiny


def register_size(a: ndarray) -> int:
    """The side of the square of registers that holds one of these matrices; 0 if they are too large."""
    n = a.shape[1]
    if n <= 4:
        return 4
    return 8 if n <= 8 and a.dtype.kind == "f" and wants_gpu_form(a.device) else 0


def fits_locally(a: ndarray, elements: int) -> bool:
    return elements * a.itemsize + _RESERVED_BYTES <= a.device._local_memory_bytes


def launch_rows(function: Kernel, device: Device, count: int, rows: int, *arguments: Any) -> None:
    """Runs `count` groups that have an item for each of `rows`, and perhaps a few more."""
    size = ceil_divide(rows, _WARP) * _WARP
    function(*arguments, global_work_size=count * size, local_work_size=size, device=device)


def launch_jobs(function: Kernel, device: Device, count: int, work: int, *arguments: Any) -> None:
    """Runs a kernel that takes its `own_jobs` of `count`, each of about `work` operations."""
    if wants_gpu_form(device):
        launch_rows(function, device, ceil_divide(count, _JOBS_IN_GROUP), _JOBS_IN_GROUP, *arguments)
    else:
        items = min(count, ceil_divide(count * work, _LEAST_WORK), 16 * device.compute_units)
        launch_items(function, device, items, *arguments)


@tuned_kernel
def _find_zero(pivots: Any, found: Any) -> None:
    matrix, k = divmod(clrt.get_global_id(0), pivots.shape[1])
    if pivots[matrix, k] == 0:
        atomic.or_(found, 0, 1)


def has_zero(pivots: ndarray) -> bool:
    """Waits for the answer. Unlike a reduction, it takes one launch, and one build for all sizes."""
    found = zeros(1, np.int32, device=pivots.device)
    _find_zero(pivots, found, global_work_size=pivots.size, device=pivots.device)
    return bool(found.get()[0])


def full_barrier() -> None:
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE | clrt.CLK_GLOBAL_MEM_FENCE)


def is_complex(x: Any) -> bool:
    return isinstance(x, (np.complex64, np.complex128))


def real_type(a: Any) -> Any:
    return np.float32 if a.dtype == np.float32 or a.dtype == np.complex64 else np.float64


def weight(x: Any) -> Any:
    """How good a pivot is. A NaN is the best, so that it spreads and is not taken for a zero."""
    size = abs(x.real) + abs(x.imag) if is_complex(x) else abs(x)
    return size if size == size else np.inf


def multiplier(x: Any, pivot: Any) -> Any:
    """A zero needs no elimination, and there is nothing else below a zero pivot."""
    return x if x == 0 else x / pivot


def over_real(x: Any, divisor: Any) -> Any:
    return type(x)(complex(x.real / divisor, x.imag / divisor)) if is_complex(x) else x / divisor
