"""A GPU's sort: groups sort tiles in local memory, and then sorted runs are merged in pairs (merge path).

Every merge is shared out by its output. A binary search finds how many of the first so many results come
from the left run, so each group, and each item in it, makes an equal share without hearing from the others.
Indices are unsigned, so that none is tested for counting from the end.
"""

from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import GROUP, ceil_divide, exact_kernel, launch_groups, tuned_kernel
from .ordering import precedes


def _narrow(number: int) -> Any:
    """The way through int64 leaves out the test that it fits."""
    return np.uint32(np.int64(number))


def _wide(number: Any) -> Any:
    return np.uint64(np.int64(number))


def _left_after(keys: Any, start: Any, middle: Any, stop: Any, done: Any) -> Any:
    """Where the left run goes on after `done` results of merging `keys[start:middle]` with the next run."""
    low, high = start + done - min(done, stop - middle), min(start + done, middle)
    while low < high:
        probe = (low + high) >> 1
        if precedes(keys[middle + done - 1 - (probe - start)], keys[probe]):
            high = probe
        else:
            low = probe + 1
    return low


def _merge_share(tile: Any, start: Any, middle: Any, stop: Any, done: Any, mine: Any, sources: Any) -> None:
    """Fills `mine` with the merge's results from number `done` on, and `sources` with their places in `tile`.

    Past the end of the merge, both get values that mean nothing, though `sources` stay inside the tile.
    """
    last = np.uint32(len(tile) - 1)
    left = _left_after(tile, start, middle, stop, done)
    right = middle + done - (left - start)
    left_key, right_key = tile[min(left, last)], tile[min(right, last)]
    for j in range(len(mine)):
        takes_right = (left >= middle) | ((right < stop) & precedes(right_key, left_key))
        source = right if takes_right else left
        mine[j] = right_key if takes_right else left_key
        sources[j] = min(source, last)
        following = tile[min(source + 1, last)]
        if takes_right:
            right, right_key = source + 1, following
        else:
            left, left_key = source + 1, following


def _sort_share(count: Any, mine: Any, origins: Any) -> None:
    """Sorts the first `count` by swaps of neighbours, whose fixed places let them stay in registers."""
    for _ in range(ceil_divide(len(mine), 2)):
        for parity in (0, 1):
            for j in range(parity, len(mine) - 1, 2):
                if (j + 1 < count) & precedes(mine[j + 1], mine[j]):
                    mine[j], mine[j + 1] = mine[j + 1], mine[j]
                    origins[j], origins[j + 1] = origins[j + 1], origins[j]


@exact_kernel
def _sort_tiles(a: Any, team_bits: int, share: const, keys: Any, order: Any) -> None:
    """A team of `2 ** team_bits` items sorts a piece of a row. So a group may take several short rows."""
    rows, length = a.shape
    tile = local_array(GROUP * share, a.dtype)
    columns = local_array(1 if order is None else GROUP * share, np.uint16)
    mine, origins = private_array(share, a.dtype), private_array(share, np.uint32)
    lid, team = _narrow(clrt.get_local_id(0)), _narrow(1 << team_bits)
    member = lid & (team - 1)
    base, room = (lid - member) * share, int(team) * share
    row, tile_id = divmod(_wide(clrt.get_global_id(0) >> team_bits), _wide(ceil_divide(length, room)))
    first = tile_id * _wide(room)
    count = np.uint32(min(_wide(room), _wide(length) - first)) if row < _wide(rows) else np.uint32(0)

    for j in range(share):
        k = j * team + member
        tile[base + k] = a[row, first + k] if k < count else a.dtype.type(0)
    local_barrier()
    for j in range(share):
        mine[j], origins[j] = tile[lid * share + j], member * share + j
    _sort_share(count - min(count, member * share), mine, origins)
    for level in range(team_bits + 1):
        if level > 0:
            merged = _narrow(1 << level)
            start = min((member & ~(merged - 1)) * share, count)
            middle, stop = min(start + (merged >> 1) * share, count), min(start + merged * share, count)
            done = min(member * share, stop) - start
            _merge_share(tile, base + start, base + middle, base + stop, done, mine, origins)
            if order is not None:
                for j in range(share):
                    origins[j] = columns[origins[j]]
        local_barrier()
        for j in range(share):
            tile[lid * share + j] = mine[j]
            if order is not None:
                columns[lid * share + j] = np.uint16(origins[j])
        local_barrier()
    for j in range(share):
        k = j * team + member
        if k < count:
            keys[row, first + k] = tile[base + k]
            if order is not None:
                order[row, first + k] = np.int64(first + columns[base + k])


def _runs_around(position: int, run: int, length: int) -> tuple[int, int, int]:
    start = position - position % (2 * run)
    return start, min(start + run, length), min(start + 2 * run, length)


@tuned_kernel
def _find_splits(keys: Any, run: int, tile_length: int, splits: Any) -> None:
    """Where each tile of results starts in its left run. A group would wait long for this search."""
    row, tile_id = divmod(clrt.get_global_id(0), splits.shape[1])
    start, middle, stop = _runs_around(tile_id * tile_length, run, keys.shape[1])
    splits[row, tile_id] = _left_after(keys[row], start, middle, stop, tile_id * tile_length - start)


@exact_kernel
def _merge_tiles(
    keys: Any, order: Any, run: int, splits: Any, share: const, keys_to: Any, order_to: Any
) -> None:
    tile = local_array(GROUP * share, keys.dtype)
    places = local_array(1 if order is None else GROUP * share, np.uint16)
    mine, sources = private_array(share, keys.dtype), private_array(share, np.uint32)
    lid = clrt.get_local_id(0)
    row, tile_id = divmod(clrt.get_group_id(0), splits.shape[1])
    first = tile_id * len(tile)
    _, middle, stop = _runs_around(first, run, keys.shape[1])
    count = min(len(tile), stop - first)
    left = _wide(splits[row, tile_id])
    from_left = _wide(splits[row, tile_id + 1] if first + count < stop else np.int64(middle)) - left
    # The tile holds the left run's elements, then the right run's. Its place k is `left + k` or `right + k`.
    right = _wide(middle + first) - left - from_left

    for j in range(share):
        k = j * GROUP + lid
        source = (left if _wide(k) < from_left else right) + _wide(k)
        tile[k] = keys[row, source] if k < count else keys.dtype.type(0)
    local_barrier()
    done = _narrow(min(lid * share, count))
    _merge_share(tile, np.uint32(0), np.uint32(from_left), _narrow(count), done, mine, sources)
    local_barrier()
    for j in range(share):
        tile[lid * share + j] = mine[j]
        if order is not None:
            places[lid * share + j] = np.uint16(sources[j])
    local_barrier()
    for j in range(share):
        k = j * GROUP + lid
        if k < count:
            keys_to[row, first + k] = tile[k]
            if order is not None:
                place = np.uint64(places[k])
                order_to[row, first + k] = order[row, (left if place < from_left else right) + place]


def merge_sort(a: ndarray, keys: ndarray, order: ndarray | None) -> None:
    device, (rows, length) = a.device, a.shape
    # An odd share avoids bank conflicts in local memory.
    share = {16: 5, 8: 7}.get(a.itemsize, 11)
    tile_length = GROUP * share
    tiles = ceil_divide(length, tile_length)
    team_bits = (min(ceil_divide(length, share), GROUP) - 1).bit_length()
    groups = ceil_divide(rows * tiles << team_bits, GROUP)
    if tiles == 1:
        launch_groups(_sort_tiles, device, groups, a, team_bits, share, keys, order)
        return
    spare = [None if x is None else empty(x.shape, x.dtype, device=device) for x in (keys, order)]
    splits = empty((rows, tiles), np.int64, device=device)
    passes = (tiles - 1).bit_length()
    # The last pass must end in the results.
    source, target = (spare, [keys, order]) if passes % 2 else ([keys, order], spare)
    launch_groups(_sort_tiles, device, groups, a, team_bits, share, *source)
    for level in range(passes):
        run = tile_length << level
        _find_splits(source[0], run, tile_length, splits, global_work_size=groups, device=device)
        launch_groups(_merge_tiles, device, groups, *source, run, splits, share, *target)
        source, target = target, source
