"""A GPU's convolution of two vectors.

A work-group keeps a stretch of the signal in local memory. Each item slides a window along it in registers,
so that one load serves several products.
"""

from typing import Any

from pyker import clrt
from pyker._array.allocation import empty
from pyker._array.device_fallback import with_device_fallback
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from .launching import GROUP, ceil_divide, launch_groups, wants_gpu_form
from .linalg.matmul_parts import product_kernel, sum_type

_RUN = (0, 1, 2, 3, 4, 5, 6, 7, 8)  # An item's results. An odd number keeps items off each other's banks.
_TILE = GROUP * len(_RUN)
_DEPTH = 28 * len(_RUN)  # The weights in local memory at once: no more than a group has items.
_LEAST_RESULTS = 4 * _TILE  # Fewer leave so much of a GPU idle that it is better to split each sum.


def _add_runs(tile: Any, weights: Any, own: int, steps: int, sums: Any) -> None:
    """Adds the products with the first `steps` weights, which is a whole number of runs."""
    held = tuple(tile[own + j] for j in _RUN)
    for first in range(0, steps, len(_RUN)):
        fresh = tuple(tile[own + first + len(_RUN) + j] for j in _RUN)
        window = held + fresh
        for k in _RUN:
            weight = weights[first + k]
            for j in _RUN:
                sums[j] += window[k + j] * weight
        held = fresh


@product_kernel
def _correlate_tiles(signal: Any, taps: Any, shift: int, out: Any) -> None:
    """`out[i]` is the sum of `taps[k] * signal[shift + i + k]`, over the elements that exist."""
    number, item, left = sum_type(signal), clrt.get_local_id(0), clrt.get_group_id(0) * _TILE
    tile, weights = local_array(_TILE + _DEPTH, number), local_array(_DEPTH, number)
    totals, sums = private_array(len(_RUN), number), private_array(len(_RUN), number)
    own, stop = item * len(_RUN), min(len(taps), len(signal) - shift - left)
    for j in _RUN:
        totals[j] = 0
    for first in range(max(-shift - left - _TILE, 0), stop, _DEPTH):
        base, steps = shift + left + first, min(_DEPTH, stop - first)
        for j in (*_RUN, len(_RUN)):
            if item + j * GROUP < len(tile):
                tile[item + j * GROUP] = signal[min(max(base + item + j * GROUP, 0), len(signal) - 1)]
        if item < steps:
            weights[item] = taps[first + item]
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        for j in _RUN:
            sums[j] = 0
        # Products beyond the ends are left out. Padding with zeros would turn an infinite tap into NaN there.
        is_inside = base + own >= 0 and base + own + len(_RUN) + steps <= len(signal)
        whole = steps - steps % len(_RUN) if is_inside else 0
        _add_runs(tile, weights, own, whole, sums)
        for k in range(max(whole, -base - own - len(_RUN)), min(steps, len(signal) - base - own)):
            for j in _RUN:
                if 0 <= base + own + j + k < len(signal):
                    sums[j] += tile[own + j + k] * weights[k]
        for j in _RUN:
            totals[j] += sums[j]
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    # The results change hands, so that neighbouring items store neighbouring elements.
    for j in _RUN:
        tile[own + j] = totals[j]
    clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
    for j in _RUN:
        if left + item + j * GROUP < len(out):
            out[left + item + j * GROUP] = tile[item + j * GROUP]


def suits_tiles(signal: ndarray, width: int, length: int) -> bool:
    """Whether `correlate` is the way to get `length` results with `width` taps."""
    device, needed = signal.device, (_TILE + 2 * _DEPTH) * max(signal.itemsize, 4)
    is_large = width >= len(_RUN) and length >= _LEAST_RESULTS
    return (
        is_large
        and device._runs_compiled_code
        and wants_gpu_form(device)
        and needed <= device._local_memory_bytes
    )


@with_device_fallback
def correlate(signal: ndarray, taps: ndarray, shift: int, length: int) -> ndarray:
    """The operands have one dtype. The first result's first tap lies on the element `shift`."""
    out = empty(length, signal.dtype, device=signal.device)
    launch_groups(_correlate_tiles, signal.device, ceil_divide(length, _TILE), signal, taps, shift, out)
    return out
