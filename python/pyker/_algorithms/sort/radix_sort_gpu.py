"""A GPU's sort of long rows: one stable pass for each byte, from the one that counts least.

In a pass, a group counts the digits of its tile, the counts are scanned, and the group moves its tile. It
first orders the tile in local memory, so that its stores to global memory coalesce. What it orders
are tags: an element's digit above its place in the tile. No group waits for another, since not every device
would let that end.
"""

from typing import Any

import numpy as np

from pyker import atomic, clrt
from pyker._annotations import const
from pyker._array.allocation import empty
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import exclusive_sum, local_barrier, prefetch_tile
from ..launching import GROUP, ceil_divide, exact_kernel, launch_groups
from ..scan.inclusive import scan
from .ordering import DIGITS, digit
from .radix_passes import radix_passes

_PLACE_BITS = 16
_PLACE_MASK = (1 << _PLACE_BITS) - 1
# A tile is ordered by half a digit at a time. An item counts its 16 values in 8 words, of two counts each.
_WORDS = 8


def _own_tile(keys: Any, tile_length: int) -> tuple[int, int, int, int]:
    """The group's row, the number of its tile, the tile's first column, and its number of elements."""
    row, tile_id = divmod(clrt.get_group_id(0), ceil_divide(keys.shape[1], tile_length))
    first = tile_id * tile_length
    return row, tile_id, first, min(tile_length, keys.shape[1] - first)


@exact_kernel
def _count_digits(keys: Any, place: int, share: const, counts: Any) -> None:
    bins, mine = local_array(DIGITS, np.uint32), private_array(share, keys.dtype)
    lid = clrt.get_local_id(0)
    row, tile_id, first, count = _own_tile(keys, GROUP * share)
    bins[lid] = 0
    prefetch_tile(keys[row], first, first + count, mine)
    local_barrier()
    for j in range(share):
        if j * GROUP + lid < count:
            atomic.add(bins, digit(mine[j], place, keys.itemsize), 1)
    local_barrier()
    counts[row, tile_id, lid] = bins[lid]


def _padded(index: Any) -> Any:
    """An index at which the items' runs of counts have no bank conflicts."""
    return index + (index >> 5)


def _order_tags(tags: Any, shift: int, share: int, totals: Any) -> None:
    """A stable sort by the four bits from `shift` up. Meanwhile the counts lie in the room of the tags."""
    lid = clrt.get_local_id(0)
    mine, ranks = private_array(share, np.uint32), private_array(share, np.uint32)
    words = private_array(_WORDS, np.uint32)
    seen = np.uint64(0)  # Four bits for each value, which is why a share is below 16.
    for j in range(share):
        mine[j] = tags[lid * share + j]
        bits = np.uint64((mine[j] >> shift - 2) & 60)
        ranks[j] = np.uint32(seen >> bits) & 15
        seen += np.uint64(1) << bits
    local_barrier()
    low, high = np.uint32(seen), np.uint32(seen >> 32)
    for w in range(_WORDS):
        tags[_padded(w * GROUP + lid)] = (low >> 4 * w & 15) | (high >> 4 * w & 15) << 16
    local_barrier()
    total = np.uint32(0)
    for w in range(_WORDS):
        words[w] = total
        total += tags[_padded(lid * _WORDS) + w]
    before, total = exclusive_sum(total, totals)
    before += total << 16  # The high values follow all the low ones.
    for w in range(_WORDS):
        tags[_padded(lid * _WORDS) + w] = before + words[w]
    local_barrier()
    for j in range(share):
        word = tags[(mine[j] >> shift & 7) * _padded(GROUP) + np.uint32(_padded(lid))]
        ranks[j] += word >> (mine[j] >> shift - 1 & 16) & _PLACE_MASK
    local_barrier()
    for j in range(share):
        tags[ranks[j]] = mine[j]
    local_barrier()


@exact_kernel
def _move_tiles(
    keys: Any, order: Any, place: int, ends: Any, share: const, keys_to: Any, order_to: Any
) -> None:
    """`ends` has, for each tile and digit, the count up to that tile's end."""
    tile = local_array(GROUP * share, keys.dtype)
    tags = local_array(max(GROUP * share, _padded(GROUP * _WORDS)), np.uint32)
    slots, totals = local_array(DIGITS, np.uint32), local_array(GROUP + 32, np.uint32)
    mine = private_array(share, keys.dtype)
    lid = clrt.get_local_id(0)
    row, tile_id, first, count = _own_tile(keys, GROUP * share)
    prefetch_tile(keys[row], first, first + count, mine)
    end = ends[row, tile_id, lid]
    here = end - ends[row, tile_id - 1, lid] if tile_id > 0 else end
    in_row = ends[row, ends.shape[1] - 1, lid]
    # With a tag's rank in the tile, this gives its element's new column. The arithmetic wraps.
    slots[lid] = exclusive_sum(in_row - here, totals)[0] + end - here
    for j in range(share):
        k = j * GROUP + lid
        tile[k] = mine[j]
        # Places past the end sort last.
        its_digit = np.uint32(digit(mine[j], place, keys.itemsize))
        tags[k] = (its_digit if k < count else np.uint32(DIGITS - 1)) << _PLACE_BITS | np.uint32(k)
    local_barrier()
    for shift in _PLACE_BITS, _PLACE_BITS + 4:
        _order_tags(tags, shift, share, totals)
    for j in range(share):
        k = j * GROUP + lid
        if k < count:
            column, origin = slots[tags[k] >> _PLACE_BITS] + np.uint32(k), tags[k] & _PLACE_MASK
            keys_to[row, column] = tile[origin]
            if order_to is not None:
                source = first + int(origin)
                order_to[row, column] = order[row, source] if place > 0 else np.int64(source)


def radix_sort(a: ndarray, keys: ndarray, order: ndarray | None) -> None:
    """Sorts rows of fewer than 2**32 elements."""
    device, (rows, length) = a.device, a.shape
    # An odd share avoids bank conflicts in local memory.
    share = {16: 5, 8: 9}.get(a.itemsize, 13)
    tiles = ceil_divide(length, GROUP * share)
    counts = empty((rows, tiles, DIGITS), np.uint32, device=device)
    for place, source, target in radix_passes(a, keys, order):
        launch_groups(_count_digits, device, rows * tiles, source[0], place, share, counts)
        launch_groups(_move_tiles, device, rows * tiles, *source, place, scan(np.add, counts), share, *target)
