"""Choosing between an algorithm's CPU form, its GPU form and NumPy, and launching a form."""

import functools
import os
from collections.abc import Callable
from typing import Any

from pyker import _native, clrt
from pyker._array.ndarray import ndarray
from pyker._kernel.decorators import Kernel, kernel
from pyker._native import Device

GROUP = 256  # The work-items in each work-group of a GPU form.
_FORCED_FORM = os.environ.get("PYKER_TUNE")

# For light items, which pyker groups as it likes.
tuned_kernel = kernel(fastmath={"wrap"}, boundscheck=False, exact_work_sizes=False, check_races=False)
# For `launch_items` and `launch_groups`.
exact_kernel = kernel(fastmath={"wrap"}, boundscheck=False, exact_work_sizes=True, check_races=False)


def wants_gpu_form(device: Device) -> bool:
    if device._max_group_size < GROUP:
        return False
    if _FORCED_FORM in ("cpu", "gpu"):
        return _FORCED_FORM == "gpu"
    return device._has_parallel_groups


def prefers_numpy(device: Device) -> bool:
    """Whether NumPy works in the device's memory, and may stand in for a form that is no quicker."""
    return not device._runs_compiled_code or (device._has_addressable_buffers and not _FORCED_FORM)


def by_numpy(name: str, device: Device, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Calls NumPy. In the native device's memory, statistics and profiles count that as a launch."""
    return _native.as_launch(name, device, functools.partial(function, *args, **kwargs))


def ceil_divide(n: int, divisor: int) -> int:
    return (n + divisor - 1) // divisor


def busy_groups(device: Device) -> int:
    """How many groups keep a device busy to the end. On a CPU, a group is one item."""
    return device.compute_units * (16 if wants_gpu_form(device) else 4)


def split_range(length: int, most_parts: int, unit: int) -> tuple[int, int]:
    """The number and the length of runs that cover `length`. A run is a multiple of `unit`; none is empty."""
    run = ceil_divide(length, max(most_parts, 1) * unit) * unit
    return ceil_divide(length, run), run


def own_jobs(count: int) -> tuple[int, int]:
    """In a kernel, the start and the end of this item's even share of `count` jobs."""
    share = ceil_divide(count, clrt.get_global_size(0))
    first = clrt.get_global_id(0) * share
    return first, min(first + share, count)


def launch_items(function: Kernel, device: Device, count: int, *arguments: Any) -> None:
    """Runs heavy items that do not cooperate, each as a group of its own."""
    function(*arguments, global_work_size=count, local_work_size=1, device=device)


def launch_groups(function: Kernel, device: Device, count: int, *arguments: Any) -> None:
    function(*arguments, global_work_size=count * GROUP, local_work_size=GROUP, device=device)


def reshaped(array: ndarray, *shape: int) -> ndarray:
    """A view of a C-ordered array."""
    strides = [array.itemsize] if shape else []
    for length in shape[:0:-1]:
        strides.append(strides[-1] * length)
    return array._view(shape, tuple(reversed(strides)), 0)
