"""Filling an array from Philox's blocks, with the same bits on every device.

A block gives 4 or 2 values. Those of 256 blocks make a tile: value 0 of each block, then value 1, and so
on. So stores coalesce, with no need for vectors.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pyker import _native, clrt
from pyker._array.ndarray import ndarray
from pyker._prelude.philox import (
    Stream,
    _block,
    _double,
    _double_exponential,
    _is_unfair,
    _joined,
    _normal_pair,
    _single,
    _single_exponential,
    _up_to,
)
from .launching import ceil_divide, tuned_kernel

_BLOCKS = 256
_OWN_STREAMS = 1 << 63  # Far above the numbers of attempts at an integer.
_HOST_TILES = 64  # At a time, so that NumPy's temporaries stay in the cache.


class Recipe(NamedTuple):
    """How a block's four words become values."""

    convert: Callable[[Any, Any, Any, Any], tuple[Any, ...]]
    values: int


def _uniform_singles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _single(a), _single(b), _single(c), _single(d)


def _uniform_doubles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _double(_joined(a, b)), _double(_joined(c, d))


def _exponential_singles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _single_exponential(a), _single_exponential(b), _single_exponential(c), _single_exponential(d)


def _exponential_doubles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _double_exponential(_joined(a, b)), _double_exponential(_joined(c, d))


def _normal_singles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _normal_pair(_single_exponential(a), _single(b)) + _normal_pair(_single_exponential(c), _single(d))


def _normal_doubles(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _normal_pair(_double_exponential(_joined(a, b)), _double(_joined(c, d)))


def _bits(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, ...]:
    return _joined(a, b), _joined(c, d)


# By itemsize.
UNIFORM = {4: Recipe(_uniform_singles, 4), 8: Recipe(_uniform_doubles, 2)}
EXPONENTIAL = {4: Recipe(_exponential_singles, 4), 8: Recipe(_exponential_doubles, 2)}
NORMAL = {4: Recipe(_normal_singles, 4), 8: Recipe(_normal_doubles, 2)}
BITS = Recipe(_bits, 2)
SAMPLED = Recipe(_bits, 1)  # Each value takes the number of a block for a stream of its own.


def blocks_for(size: int, recipe: Recipe) -> int:
    return ceil_divide(size, recipe.values * _BLOCKS) * _BLOCKS


@tuned_kernel
def _draw_floats(out: Any, key: Any, start: Any, convert: Any) -> None:
    column, tile = clrt.get_global_id(0), clrt.get_global_id(1)
    a, b, c, d = _block(key, start + np.uint64(tile * _BLOCKS + column), np.uint64(0))
    values = convert(a, b, c, d)
    for row, value in enumerate(values):
        place = (tile * len(values) + row) * _BLOCKS + column
        if place < len(out):
            out[place] = value


def _at(bound: Any, place: int) -> Any:
    return bound[place] if isinstance(bound, np.ndarray) else bound


@tuned_kernel
def _draw_integers(out: Any, key: Any, start: Any, lows: Any, mosts: Any) -> None:
    column, tile = clrt.get_global_id(0), clrt.get_global_id(1)
    position = start + np.uint64(tile * _BLOCKS + column)
    for row, bits in enumerate(_bits(*_block(key, position, np.uint64(0)))):
        place = (tile * 2 + row) * _BLOCKS + column
        if place < len(out):
            most, attempt = _at(mosts, place), np.uint64(0)
            value, rest = _up_to(bits, most)
            while _is_unfair(rest, most):
                attempt += 1
                value, rest = _up_to(_bits(*_block(key, position, attempt))[row], most)
            out[place] = out.dtype.type(_at(lows, place) + value)


@tuned_kernel
def _draw_samples(out: Any, key: Any, start: Any, sampler: Any, first: Any, second: Any) -> None:
    place = clrt.get_global_id(0)
    rng = Stream(key, start + np.uint64(place), np.uint64(0), np.uint64(0))
    if second is None:
        out[place] = sampler(rng, _at(first, place))
    else:
        out[place] = sampler(rng, _at(first, place), _at(second, place))


class _HostStream(Stream):
    """Takes its words from Random123 itself, which is also far quicker than Python."""

    def _bits(self) -> Any:
        block, half = divmod(int(self._drawn), 2)
        self._drawn += 1
        return np.frombuffer(_native.philox(int(self._key), block, int(self._lane), 1), "<u8")[half]


def _launch(function: Any, out: ndarray, recipe: Recipe, key: int, start: int, *rest: Any) -> None:
    tiles = blocks_for(out.size, recipe) // _BLOCKS
    function(
        out, np.uint64(key), np.uint64(start), *rest, global_work_size=(_BLOCKS, tiles), device=out.device
    )


def _on_host(recipe: Recipe, key: int, start: int, size: int, attempt: int = 0) -> np.ndarray:
    """From Random123 itself, which thereby checks the devices in the tests."""
    words = np.frombuffer(_native.philox(key, start, attempt, blocks_for(size, recipe)), np.uint32)
    values = recipe.convert(*words.reshape(-1, _BLOCKS, 4).transpose(2, 0, 1))
    return np.stack(values, axis=1).ravel()[:size]


def _batches(size: int, recipe: Recipe) -> list[tuple[slice, int]]:
    """Slices, each with the number of blocks before it."""
    step = _HOST_TILES * _BLOCKS * recipe.values
    return [(slice(at, min(at + step, size)), at // recipe.values) for at in range(0, size, step)]


def fill_floats(out: ndarray, recipe: Recipe, key: int, start: int) -> None:
    """`out` is 1-D, and `start` is the number of the first block."""
    if out.device._runs_compiled_code:
        _launch(_draw_floats, out, recipe, key, start, recipe.convert)
        return
    for batch, before in _batches(out.size, recipe):
        out._host_view()[batch] = _on_host(recipe, key, start + before, batch.stop - batch.start)


def fill_integers(out: ndarray, lows: np.ndarray, mosts: np.ndarray, key: int, start: int) -> None:
    """From `lows` to `lows + mosts`. Those are uint64, and 0-d or as long as `out`."""
    if out.device._runs_compiled_code:
        bounds = [each[()] if each.ndim == 0 else each for each in (lows, mosts)]
        _launch(_draw_integers, out, BITS, key, start, *bounds)
        return
    for batch, before in _batches(out.size, BITS):
        low, most = (np.broadcast_to(each, out.shape)[batch] for each in (lows, mosts))
        least_fair = ~most % np.maximum(most + 1, 1)
        is_open, attempt = np.ones(len(low), bool), 0
        while is_open.any():
            value, rest = _up_to(_on_host(BITS, key, start + before, len(low), attempt), most)
            np.copyto(out._host_view()[batch], low + value, "unsafe", is_open)
            is_open &= rest < least_fair
            attempt += 1


def fill_samples(out: ndarray, sampler: Any, key: int, start: int, first: Any, second: Any = None) -> None:
    """By one of the streams' samplers. A parameter is a NumPy number, or a device array as long as `out`."""
    device, seed, index = out.device, np.uint64(key), np.uint64(_OWN_STREAMS + start)
    if device._runs_compiled_code:
        _draw_samples(out, seed, index, sampler, first, second, global_work_size=out.size, device=device)
        return
    parameters = [np.broadcast_to(each, out.shape) for each in (first, second) if each is not None]
    view, zero = out._host_view(), np.uint64(0)
    with np.errstate(all="ignore"):
        for place, own in enumerate(zip(*parameters, strict=True)):
            view[place] = sampler(_HostStream(seed, index + np.uint64(place), zero, zero), *own)
