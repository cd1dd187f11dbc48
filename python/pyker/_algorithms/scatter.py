"""Writing to places that an array of indices names. The indices are in range, and may repeat."""

from typing import Any

import numpy as np

from pyker import atomic, clrt
from pyker._array.allocation import empty, zeros
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._creation import asarray
from pyker._language.kernel_arrays import local_array, private_array
from .collectives import local_barrier
from .launching import (
    GROUP,
    busy_groups,
    by_numpy,
    ceil_divide,
    exact_kernel,
    launch_groups,
    launch_items,
    prefers_numpy,
    reshaped,
    split_range,
    tuned_kernel,
    wants_gpu_form,
)
from .sort.row_sort import sort_into

_FEW_ON_GPU = 128  # One item takes up to this many places.
_CPU_RUN = 1 << 16  # The least number of places that is worth a thread.
_CACHED_BYTES = 1 << 22  # One thread updates a target up to this size as quickly as several.
_BATCH = 512  # The places that a CPU's item sifts at a time.
_AHEAD = 8  # The loads that a GPU's item has in flight.
_LOCAL_BINS = 4096
_LOCAL_SUMS = 4000  # As many doubles as any device's local memory holds.
_ATOMICS: dict[np.ufunc, Any] = {
    np.add: atomic.add,
    np.subtract: atomic.sub,
    np.minimum: atomic.min,
    np.maximum: atomic.max,
    np.fmin: atomic.min,
    np.fmax: atomic.max,
    np.bitwise_and: atomic.and_,
    np.bitwise_or: atomic.or_,
    np.bitwise_xor: atomic.xor,
}


def _updated(function: Any, old: Any, value: Any) -> Any:
    """What an element becomes. With no function, that is the value."""
    if function is None:
        return value
    result = function(old, value)
    if isinstance(old, (np.complexfloating, np.bool_)) or not isinstance(result, np.complexfloating):
        return type(old)(result)
    return type(old)(result.real)


@tuned_kernel
def _store(target: Any, places: Any, values: Any) -> None:
    k = clrt.get_global_id(0)
    target[places[k]] = values[k]


@exact_kernel
def _update_own_range(function: Any, target: Any, places: Any, values: Any, width: int) -> None:
    """Each item reads all the places, in order, and updates those among its `width` elements."""
    if width >= len(target):
        for k in range(len(places)):
            place = places[k]
            target[place] = _updated(function, target[place], values[k])
        return
    low = clrt.get_global_id(0) * width
    own = private_array(_BATCH, np.int64)
    for start in range(0, len(places), _BATCH):
        # Sifting first, with no branch, lets the updates' cache misses overlap.
        found = 0
        for k in range(start, min(start + _BATCH, len(places))):
            own[found] = k
            found += int(np.uint64(places[k] - low) < np.uint64(width))
        for j in range(found):
            place = places[own[j]]
            target[place] = _updated(function, target[place], values[own[j]])


def _end_of_equals(rising: Any, start: int) -> int:
    """A galloping search, which takes few steps where few are equal, which is usual."""
    last, step = start, 1
    while last + step < len(rising) and rising[last + step] == rising[start]:
        last, step = last + step, 2 * step
    while step > 1:
        step >>= 1
        if last + step < len(rising) and rising[last + step] == rising[start]:
            last += step
    return last + 1


@tuned_kernel
def _update_sorted(function: Any, target: Any, places: Any, order: Any, values: Any) -> None:
    """`places` are sorted stably, and `order` leads to their values. One item takes all that are equal."""
    k = clrt.get_global_id(0)
    place = places[k]
    if function is None:
        if k + 1 == len(places) or places[k + 1] != place:
            target[place] = values[order[k]]
    elif k == 0 or places[k - 1] != place:
        stop = _end_of_equals(places, k)
        total = target[place]
        batch = private_array(_AHEAD, values.dtype)
        for start in range(k, stop, _AHEAD):
            for j in range(_AHEAD):
                batch[j] = values[order[min(start + j, stop - 1)]]
            for j in range(_AHEAD):
                if start + j < stop:
                    total = _updated(function, total, batch[j])
        target[place] = total


@tuned_kernel
def _store_last(target: Any, places: Any, values: Any, claims: Any, stores: bool) -> None:
    """A first launch leaves in `claims`, which starts as zeros, the last position that names each place."""
    k = clrt.get_global_id(0)
    place = places[k]
    if not stores:
        atomic.max(claims, place, np.uint32(k))
    elif claims[place] == np.uint32(k):
        target[place] = values[k]


@tuned_kernel
def _update_atomically(operation: Any, target: Any, places: Any, values: Any) -> None:
    k = clrt.get_global_id(0)
    operation(target, places[k], target.dtype.type(values[k]))


@exact_kernel
def _count_runs(places: Any, run: int, bins: Any) -> None:
    part = clrt.get_global_id(0)
    for k in range(part * run, min((part + 1) * run, len(places))):
        bins[part, places[k]] += 1


@tuned_kernel
def _add_rows(bins: Any, out: Any) -> None:
    k = clrt.get_global_id(0)
    for part in range(len(bins)):
        out[k] += bins[part, k]


@tuned_kernel
def _count_atomically(places: Any, out: Any) -> None:
    atomic.add(out, places[clrt.get_global_id(0)], 1)


@exact_kernel
def _count_locally(places: Any, run: int, copies: int, out: Any) -> None:
    """A group counts a run. It privatises several copies of each bin, so that atomics seldom collide."""
    bins = local_array(_LOCAL_BINS, np.uint32)
    part, lid = clrt.get_group_id(0), clrt.get_local_id(0)
    for k in range(lid, len(out) * copies, GROUP):
        bins[k] = 0
    local_barrier()
    copy = lid % copies
    for k in range(part * run + lid, min((part + 1) * run, len(places)), GROUP):
        atomic.add(bins, places[k] * copies + copy, 1)
    local_barrier()
    for k in range(lid, len(out), GROUP):
        total = np.uint32(0)
        for copy in range(copies):
            total += bins[k * copies + copy]
        if total:
            atomic.add(out, k, np.int64(total))


@exact_kernel
def _weigh_locally(places: Any, weights: Any, run: int, copies: int, out: Any) -> None:
    """As `_count_locally`, but each group has a row of `out`, since atomic sums of floats queue up."""
    bins = local_array(_LOCAL_SUMS, np.float64)
    part, lid, length = clrt.get_group_id(0), clrt.get_local_id(0), out.shape[1]
    for k in range(lid, length * copies, GROUP):
        bins[k] = 0
    local_barrier()
    copy = lid % copies
    for k in range(part * run + lid, min((part + 1) * run, len(places)), GROUP):
        atomic.add(bins, places[k] * copies + copy, weights[k])
    local_barrier()
    for k in range(lid, length, GROUP):
        out[part, k] = bins[k * copies : (k + 1) * copies].sum()


def _is_serial(target: ndarray, places: ndarray) -> bool:
    """Whether one item should do all. Where the target has no stride, even different places are one."""
    if target.strides[0] == 0:
        return True
    if wants_gpu_form(target.device):
        return places.size <= _FEW_ON_GPU
    return places.size < _CPU_RUN or target.nbytes <= _CACHED_BYTES


def _update_in_order(function: np.ufunc | None, target: ndarray, places: ndarray, values: ndarray) -> None:
    device, size = target.device, places.size
    if _is_serial(target, places):
        launch_items(_update_own_range, device, 1, function, target, places, values, target.size)
    elif not wants_gpu_form(device):
        owners, width = split_range(target.size, device.compute_units, 64)
        launch_items(_update_own_range, device, owners, function, target, places, values, width)
    else:
        rising, order = (empty(size, np.int64, device=device) for _ in range(2))
        row = places._view((1, size), (0, *places.strides), 0)
        sort_into(row, reshaped(rising, 1, size), reshaped(order, 1, size))
        _update_sorted(function, target, rising, order, values, global_work_size=size, device=device)


@with_device_fallback
def scatter(target: ndarray, places: ndarray, values: ndarray, unique: bool) -> None:
    """`target[places[k]] = values[k]`. The last of equal places wins, unless they are `unique`."""
    device, size = target.device, places.size
    if size == 0:
        return
    if not device._runs_compiled_code:
        # NumPy may go backwards through places whose stride is negative.
        target._host_view()[np.ascontiguousarray(places._host_view())] = values._host_view()
    elif unique and target.strides[0] != 0:
        _store(target, places, values, global_work_size=size, device=device)
    elif wants_gpu_form(device) and not _is_serial(target, places) and target.size // 8 <= size < 2**32:
        # The claims take no more memory than sorting the places would.
        claims = zeros(target.size, np.uint32, device=device)
        for stores in False, True:
            _store_last(target, places, values, claims, stores, global_work_size=size, device=device)
    else:
        _update_in_order(None, target, places, values)


def _is_exact_in_any_order(ufunc: np.ufunc, target: np.dtype[Any], values: np.dtype[Any]) -> bool:
    """Whether casting the values first, and applying them by atomics, gives what `ufunc.at` does."""
    if ufunc not in _ATOMICS or target.kind not in "iu" or target.itemsize < 4:
        return False
    if _ATOMICS[ufunc] in (atomic.min, atomic.max):
        return np.can_cast(values, target)
    return np.promote_types(target, values).kind in "iu"


@with_device_fallback
def scatter_with(ufunc: np.ufunc, target: ndarray, places: ndarray, values: ndarray) -> None:
    """As `ufunc.at(target, places, values)`, bit for bit: each element meets its values in their order."""
    device = target.device
    if places.size == 0:
        return
    if prefers_numpy(device):
        with np.errstate(all="ignore"):
            by_numpy("at", device, ufunc.at, target._host_view(), places._host_view(), values._host_view())
    elif wants_gpu_form(device) and _is_exact_in_any_order(ufunc, target.dtype, values.dtype):
        operation = _ATOMICS[ufunc]
        _update_atomically(operation, target, places, values, global_work_size=places.size, device=device)
    else:
        _update_in_order(ufunc, target, places, values)


@with_device_fallback
def count(places: ndarray, length: int) -> ndarray:
    """How often each of `range(length)` is among the places, as int64."""
    device, size = places.device, places.size
    if size and not device._runs_compiled_code:
        return asarray(np.bincount(places._host_view(), minlength=length), np.int64, device=device)
    out = zeros(length, np.int64, device=device)
    if size == 0:
        return out
    if not wants_gpu_form(device):
        # The bins are privatised for each thread, so long as they take less memory than the places.
        parts, run = split_range(size, min(device.compute_units, size // max(length, _CPU_RUN)), 1)
        # The padding avoids false sharing.
        bins = zeros((parts, length + 16), np.int64, device=device) if parts > 1 else reshaped(out, 1, length)
        launch_items(_count_runs, device, parts, places, run, bins)
        if parts > 1:
            _add_rows(bins, out, global_work_size=length, device=device)
    elif length <= _LOCAL_BINS:
        # No run may overflow a local bin.
        parts, run = split_range(size, max(busy_groups(device), ceil_divide(size, 2**31)), 16 * GROUP)
        launch_groups(_count_locally, device, parts, places, run, min(_LOCAL_BINS // length, 32), out)
    else:
        _count_atomically(places, out, global_work_size=size, device=device)
    return out


@with_device_fallback
def weigh_in_parts(places: ndarray, weights: ndarray, length: int) -> ndarray:
    """Rows of float64 that add up to the total weight at each of `range(length)`."""
    device = places.device
    if places.size == 0 or length > _LOCAL_SUMS or not wants_gpu_form(device):
        out = zeros((1, length), np.float64, device=device)
        scatter_with(np.add, out[0], places, weights)
        return out
    parts, run = split_range(places.size, busy_groups(device) // 2, 16 * GROUP)
    out = empty((parts, length), np.float64, device=device)
    launch_groups(_weigh_locally, device, parts, places, weights, run, min(_LOCAL_SUMS // length, 32), out)
    return out
