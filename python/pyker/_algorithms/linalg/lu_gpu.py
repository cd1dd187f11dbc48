"""A GPU's steps of the blocked elimination in lu.py. A group takes a whole panel, or a few columns."""

import contextlib
from typing import Any

import numpy as np

from pyker import clrt
from pyker._annotations import const
from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import local_array, private_array
from ..collectives import local_barrier
from ..launching import GROUP, ceil_divide, exact_kernel, launch_groups
from .factorisation import fits_locally, full_barrier, launch_rows, multiplier, real_type, weight

WIDTH = 32
_COLUMNS = GROUP // WIDTH  # Those that a group solves for.
# One group alone must hide memory latency. So an item loads a few rows of these columns at once, and a
# tall panel gets a wide group. A group has the square of its side in items.
_STEPS = (0, 1, 2, 3)
_SIDE, _WIDE_SIDE = 16, 32
_ALL_COLUMNS = tuple(range(WIDTH))  # A loop over a tuple is unrolled.


def _rows_at_once(side: int) -> int:
    """An item of a wide group has fewer registers."""
    return 64 // side


def _fetch_rows(column: Any, first: int, group: int, held: Any) -> None:
    """Rows past the end repeat the first, since a load under a test would wait for the one before it."""
    for r in range(len(held)):
        held[r] = column[first + r * group if first + r * group < len(column) else first]


def _update_column(panel: Any, k: int, upper: Any, side: int) -> tuple[Any, Any]:
    """Takes the earlier columns from this item's rows, and gives the weight and the row of their best."""
    height, group, held = panel.shape[1], side * side, private_array(_rows_at_once(side), panel.dtype)
    lower = private_array((len(_STEPS), len(held)), panel.dtype)
    best, chosen = real_type(panel)(-1), np.uint32(k)
    for first in range(k + clrt.get_local_id(0), height, len(held) * group):
        _fetch_rows(panel[k], first, group, held)
        for j in range(0, k, len(_STEPS)):
            for step in _STEPS:
                _fetch_rows(panel[min(j + step, k - 1)], first, group, lower[step])
            for step in _STEPS:
                factor = upper[min(j + step, k - 1), k]
                for r in range(len(held)):
                    held[r] = held[r] - lower[step, r] * factor if j + step < k else held[r]
        for r in range(len(held)):
            if first + r * group < height:
                panel[k, first + r * group] = held[r]
                if (size := weight(held[r])) > best:
                    best, chosen = size, np.uint32(first + r * group)
    return best, chosen


def _best_of(weights: Any, rows: Any, first: int, side: int) -> tuple[Any, Any]:
    """Of equal weights, the first row wins."""
    best, chosen = weights[first], rows[first]
    for step in range(1, side):
        other, row = weights[first + step * side], rows[first + step * side]
        if (other > best) | ((other == best) & (row < chosen)):
            best, chosen = other, row
    return best, chosen


def _divide_column(column: Any, start: int, pivot: Any, side: int) -> None:
    group, held = side * side, private_array(_rows_at_once(side), column.dtype)
    for first in range(start + clrt.get_local_id(0), len(column), len(held) * group):
        _fetch_rows(column, first, group, held)
        for r in range(len(held)):
            if first + r * group < len(column):
                column[first + r * group] = multiplier(held[r], pivot)


@exact_kernel
def _factor_panels(panels: Any, orders: Any, side: const, pivots: Any) -> None:
    """Crout's order, which reads the earlier columns but writes only one at each step."""
    matrix, lid, group = clrt.get_group_id(0), clrt.get_local_id(0), side * side
    panel, order, width = panels[matrix], orders[matrix], panels.shape[1]
    upper, pivot_row = local_array((WIDTH, WIDTH), panel.dtype), local_array(WIDTH, panel.dtype)
    weights, rows = local_array(2 * group, real_type(panel)), local_array(2 * group, np.uint32)
    for i in range(lid, panel.shape[1], group):
        order[i] = i
    for k in range(width):
        # Roles rotate, since PoCL miscompiles a test after a barrier if it is the same in each iteration.
        role = (lid + k) % group
        weights[lid], rows[lid] = _update_column(panel, k, upper, side)
        full_barrier()
        if role < side:
            weights[group + role * side], rows[group + role * side] = _best_of(weights, rows, role, side)
        local_barrier()
        if role <= width:
            chosen = _best_of(weights, rows, group, side)[1]
            if role == width:
                order[k], order[chosen] = order[chosen], order[k]
            else:
                value, panel[role, chosen] = panel[role, chosen], panel[role, k]
                pivot_row[role] = panel[role, k] = value
                if role == k:
                    pivots[matrix, k] = value if chosen == k else -value
        full_barrier()
        _divide_column(panel[k], k + 1, pivot_row[k], side)
        if k < lid < width:
            value = pivot_row[lid]
            for j in range(k):
                value -= pivot_row[j] * upper[j, lid]
            upper[k, lid] = panel[lid, k] = value
        full_barrier()


@exact_kernel
def _factor_short_panels(panels: Any, orders: Any, pivots: Any) -> None:
    """An item keeps a row in registers, and rotates it so that the current column always comes first."""
    matrix, lid = clrt.get_group_id(0), clrt.get_local_id(0)
    panel, (width, height) = panels[matrix], panels.shape[1:]
    held, pivot_row = private_array(WIDTH, panel.dtype), local_array(WIDTH, panel.dtype)
    weights, rows = local_array(2 * GROUP, real_type(panel)), local_array(2 * GROUP, np.uint32)
    for j in _ALL_COLUMNS:
        held[j] = panel[min(j, width - 1), min(lid, height - 1)]
    place = np.uint32(lid)
    for k in range(width):
        weights[lid], rows[lid] = weight(held[0]) if k <= place < height else -1, place
        local_barrier()
        role = (lid + k) % GROUP
        if role < _SIDE:
            weights[GROUP + role * _SIDE], rows[GROUP + role * _SIDE] = _best_of(weights, rows, role, _SIDE)
        local_barrier()
        chosen = _best_of(weights, rows, GROUP, _SIDE)[1]
        if place == chosen:
            for j in _ALL_COLUMNS:
                pivot_row[j] = held[j]
            pivots[matrix, k] = held[0] if chosen == k else -held[0]
        local_barrier()
        place = np.uint32(k) if place == chosen else chosen if place == k else place
        factor = multiplier(held[0], pivot_row[0]) if place > k else held[0]
        for j in _ALL_COLUMNS[1:]:
            # Outside the choice, the columns' loads and products overlap.
            updated = held[j] - factor * pivot_row[j]
            held[j - 1] = updated if (place > k) & (j < WIDTH - k) else held[j]
        held[WIDTH - 1] = factor
    full_barrier()
    if lid < height:
        orders[matrix, place] = lid
        for j in _ALL_COLUMNS:
            if (j + width) % WIDTH < width:
                panel[(j + width) % WIDTH, place] = held[j]


def _own_element(columns: Any) -> tuple[int, int, int]:
    """This item's matrix, column and row."""
    matrix, block = divmod(clrt.get_group_id(0), ceil_divide(columns.shape[1], _COLUMNS))
    across, row = divmod(clrt.get_local_id(0), WIDTH)
    return matrix, block * _COLUMNS + across, row


def _substituted(triangle: Any, value: Any, is_upper: bool) -> Any:
    """This item's element of the solution. A lower triangle has ones on its diagonal."""
    width, (across, row) = len(triangle), divmod(clrt.get_local_id(0), WIDTH)
    tile, known = local_array((WIDTH, WIDTH), triangle.dtype), local_array((_COLUMNS, WIDTH), triangle.dtype)
    for part in range(WIDTH // _COLUMNS):
        k = part * _COLUMNS + across
        if k < width and row < width:
            tile[k, row] = triangle[k, row]
    local_barrier()
    for step in range(width):
        k = width - 1 - step if is_upper else step
        if row == k:
            known[across, k] = value = value / tile[k, k] if is_upper else value
        local_barrier()
        if row < k if is_upper else k < row < width:
            value -= tile[k, row] * known[across, k]
    return value


@exact_kernel
def _solve_lower(panels: Any, order: Any, columns: Any) -> None:
    (matrix, column, row), width = _own_element(columns), panels.shape[1]
    is_there, value = column < columns.shape[1] and row < width, columns.dtype.type(0)
    if is_there:
        source = order[matrix, row]
        value = columns[matrix, column, source]
        if source >= width:
            columns[matrix, column, source] = columns[matrix, column, order[matrix, source]]
    full_barrier()
    value = _substituted(panels[matrix], value, False)
    if is_there:
        columns[matrix, column, row] = value


@exact_kernel
def _solve_upper(triangles: Any, columns: Any) -> None:
    matrix, column, row = _own_element(columns)
    is_there = column < columns.shape[1] and row < columns.shape[2]
    value = columns[matrix, column, row] if is_there else columns.dtype.type(0)
    value = _substituted(triangles[matrix], value, True)
    if is_there:
        columns[matrix, column, row] = value


def _groups_for(columns: ndarray) -> int:
    return len(columns) * ceil_divide(columns.shape[1], _COLUMNS)


def factor_panels(panels: ndarray, order: ndarray, pivots: ndarray) -> None:
    device, (count, _, height), wide = panels.device, panels.shape, _WIDE_SIDE**2
    if height <= GROUP:
        return launch_groups(_factor_short_panels, device, count, panels, order, pivots)
    # The kernel's square and row of elements, and its weights and row numbers.
    local_bytes = (WIDTH + 1) * WIDTH * panels.itemsize + 2 * wide * (
        np.finfo(panels.dtype).dtype.itemsize + 4
    )
    if (
        height > wide
        and device._max_group_size >= wide
        and fits_locally(panels, local_bytes // panels.itemsize)
    ):
        # Only a launch tells whether the registers suffice. One that is refused has done nothing.
        with contextlib.suppress(ValueError):
            return launch_rows(_factor_panels, device, count, wide, panels, order, _WIDE_SIDE, pivots)
    return launch_groups(_factor_panels, device, count, panels, order, _SIDE, pivots)


def solve_lower(panels: ndarray, order: ndarray, columns: ndarray) -> None:
    launch_groups(_solve_lower, panels.device, _groups_for(columns), panels, order, columns)


def solve_upper(triangles: ndarray, columns: ndarray) -> None:
    launch_groups(_solve_upper, triangles.device, _groups_for(columns), triangles, columns)
