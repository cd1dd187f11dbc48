"""A GPU's steps of the blocked elimination in lu.py. A group takes a whole panel, or a few columns."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import clrt
from .._array import ndarray
from .._scratch import local_array, private_array
from .factoring import meet_over_memory, multiplier, real_type, weight
from .groups import meet
from .launching import GROUP, ceil_divide, exact_kernel, launch_groups

WIDTH = 32
_COLUMNS = GROUP // WIDTH  # Those that a group solves for.
_ROWS = 8  # An item loads so many at once, since one group alone must hide the memory's delay.
_SIDE = 16  # GROUP is its square.


def _update_column(panel: Any, k: int, upper: Any) -> tuple[Any, Any]:
    """Takes the earlier columns from this item's rows, and gives the weight and the row of their best."""
    height, held = panel.shape[1], private_array(_ROWS, panel.dtype)
    best, chosen = real_type(panel)(-1), np.uint32(k)
    for first in range(k + clrt.get_local_id(0), height, _ROWS * GROUP):
        for r in range(_ROWS):
            held[r] = panel[k, first + r * GROUP] if first + r * GROUP < height else panel.dtype.type(0)
        for j in range(k):
            factor = upper[j, k]
            for r in range(_ROWS):
                lower = panel[j, first + r * GROUP] if first + r * GROUP < height else panel.dtype.type(0)
                held[r] -= lower * factor
        for r in range(_ROWS):
            if first + r * GROUP < height:
                panel[k, first + r * GROUP] = held[r]
                if (size := weight(held[r])) > best:
                    best, chosen = size, np.uint32(first + r * GROUP)
    return best, chosen


def _best_of(weights: Any, rows: Any, first: int) -> tuple[Any, Any]:
    """Of equal weights, the first row wins."""
    best, chosen = weights[first], rows[first]
    for step in range(1, _SIDE):
        other, row = weights[first + step * _SIDE], rows[first + step * _SIDE]
        if (other > best) | ((other == best) & (row < chosen)):
            best, chosen = other, row
    return best, chosen


def _divide_column(column: Any, start: int, pivot: Any) -> None:
    held = private_array(_ROWS, column.dtype)
    for first in range(start + clrt.get_local_id(0), len(column), _ROWS * GROUP):
        for r in range(_ROWS):
            held[r] = column[first + r * GROUP] if first + r * GROUP < len(column) else column.dtype.type(0)
        for r in range(_ROWS):
            if first + r * GROUP < len(column):
                column[first + r * GROUP] = multiplier(held[r], pivot)


@exact_kernel
def _factor_panels(panels: Any, orders: Any, pivots: Any) -> None:
    """Crout's order, which reads the earlier columns but writes only one at each step."""
    matrix, lane = clrt.get_group_id(0), clrt.get_local_id(0)
    panel, order, width = panels[matrix], orders[matrix], panels.shape[1]
    upper, pivot_row = local_array((WIDTH, WIDTH), panel.dtype), local_array(WIDTH, panel.dtype)
    weights, rows = local_array(2 * GROUP, real_type(panel)), local_array(2 * GROUP, np.uint32)
    for i in range(lane, panel.shape[1], GROUP):
        order[i] = i
    for k in range(width):
        # Roles rotate, since PoCL miscompiles a test after a barrier if it is the same in each round.
        role = (lane + k) % GROUP
        weights[lane], rows[lane] = _update_column(panel, k, upper)
        meet_over_memory()
        if role < _SIDE:
            weights[GROUP + role * _SIDE], rows[GROUP + role * _SIDE] = _best_of(weights, rows, role)
        meet()
        if role <= width:
            chosen = _best_of(weights, rows, GROUP)[1]
            if role == width:
                order[k], order[chosen] = order[chosen], order[k]
            else:
                value, panel[role, chosen] = panel[role, chosen], panel[role, k]
                pivot_row[role] = panel[role, k] = value
                if role == k:
                    pivots[matrix, k] = value if chosen == k else -value
        meet_over_memory()
        _divide_column(panel[k], k + 1, pivot_row[k])
        if k < lane < width:
            value = pivot_row[lane]
            for j in range(k):
                value -= pivot_row[j] * upper[j, lane]
            upper[k, lane] = panel[lane, k] = value
        meet_over_memory()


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
    meet()
    for step in range(width):
        k = width - 1 - step if is_upper else step
        if row == k:
            known[across, k] = value = value / tile[k, k] if is_upper else value
        meet()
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
    meet_over_memory()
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
    launch_groups(_factor_panels, panels.device, len(panels), panels, order, pivots)


def solve_lower(panels: ndarray, order: ndarray, columns: ndarray) -> None:
    launch_groups(_solve_lower, panels.device, _groups_for(columns), panels, order, columns)


def solve_upper(triangles: ndarray, columns: ndarray) -> None:
    launch_groups(_solve_upper, triangles.device, _groups_for(columns), triangles, columns)
