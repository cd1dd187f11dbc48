"""Products of floats, which overflow and underflow where a product from left to right does.

A row is cut into runs. In each, the factors that grow a product and those that shrink it are multiplied
apart, in any order, which bounds the product all through the run. One item then takes a row's runs in order.
Where the bounds cannot tell what becomes of the running product, it takes the run's elements one by one.
"""

import math
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._base.devices import use
from pyker._creation import asarray
from ..launching import ceil_divide, exact_kernel, own_jobs, wants_gpu_form
from ..linalg.factorisation import is_complex, launch_jobs

_MARGIN = 4  # For rounding, and for the roughness of a complex number's size.
_LEAST_RUN = 1024
# Up to these, the bounds would take longer than the elements do.
_SHORT_ON_GPU = 256
_FEW_ON_CPU = 1 << 15


def _size(x: Any) -> Any:
    return abs(x.real) + abs(x.imag) if is_complex(x) else abs(x)


def _after_run(total: Any, growth: Any, shrinkage: Any, tiny: Any, huge: Any) -> tuple[bool, Any]:
    """Whether the bounds tell the running product at the end of a run, and if so, what it is."""
    size, low, high = _size(total), _size(shrinkage), _size(growth)
    if np.isnan(total.real) and (not is_complex(total) or np.isnan(total.imag)):
        return True, total
    if not np.isfinite(low):
        return False, total
    if high > 0 and low >= tiny and size * low >= tiny and size * high <= huge:
        return True, total * (growth * shrinkage)
    if not is_complex(total) and high > 0 and (size == 0 or np.isinf(size)):
        return True, -total if np.signbit(growth) != np.signbit(shrinkage) else total
    return bool(size == 0), total


@exact_kernel
def _chain_runs(
    a: Any, run: int, bounded: int, growth: Any, shrinkage: Any, tiny: Any, huge: Any, out: Any
) -> None:
    """The first `bounded` runs have bounds."""
    outer, parts, inner = out.shape
    first, stop = own_jobs(outer * inner)
    for job in range(first, stop):
        row, column = divmod(job, inner)
        total = a.dtype.type(1)
        for part in range(parts):
            place, is_known = (row, part, column), False
            if part < bounded:
                is_known, total = _after_run(total, growth[place], shrinkage[place], tiny, huge)
            if not is_known:
                for k in range(part * run, min((part + 1) * run, a.shape[1])):
                    total *= a[row, k, column]
            out[place] = total


def _bounds(a: ndarray, run: int) -> list[ndarray]:
    """Each whole run's. Zeros count as growing, and infinities and NaNs as shrinking, so that they show."""
    (outer, length, inner), one = a.shape, a.dtype.type(1)
    runs = a[:, : length // run * run].reshape(outer, length // run, run, inner)
    bounds = []
    with use(a.device):
        for wants_growth in True, False:
            size = abs(runs)
            grows = ((size > 1) & np.isfinite(runs)) | (size == 0)
            factors: Any = np.where(grows, runs, one) if wants_growth else np.where(grows, one, runs)
            bound = _native.fold("numpy.multiply", factors, one, (2,))
            assert bound is not None
            bounds.append(bound[:, :, 0])
    return bounds


def running_products(a: ndarray, run: int, is_bounded: bool = True) -> ndarray:
    """The product along axis 1 of a 3-D array, up to the end of each run."""
    (outer, length, inner), limits = a.shape, np.finfo(a.dtype)
    out = empty((outer, ceil_divide(length, run), inner), a.dtype, device=a.device)
    bounds = (length // run, *_bounds(a, run)) if is_bounded else (0, a, a)
    tiny, huge = limits.tiny * _MARGIN, limits.max / _MARGIN
    launch_jobs(_chain_runs, a.device, outer * inner, length, a, run, *bounds, tiny, huge, out)
    return out


@with_device_fallback
def product(a: ndarray) -> ndarray:
    """Along axis 1 of a 3-D array that is not empty. That axis stays, with length 1."""
    if not a.device._runs_compiled_code:
        with np.errstate(all="ignore"):
            return asarray(np.multiply.reduce(a._host_view(), axis=1, keepdims=True), device=a.device)
    length = a.shape[1]
    is_short = length <= _SHORT_ON_GPU if wants_gpu_form(a.device) else a.size <= _FEW_ON_CPU
    parts = max(min(math.isqrt(length), length // _LEAST_RUN), 1)
    last: ndarray = running_products(a, length // parts, not is_short)[:, -1:]
    return last.copy() if parts > 1 else last
