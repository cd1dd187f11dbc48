"""A CPU's steps of the blocked elimination in lu.py. An item takes whole panels, or whole columns."""

from typing import Any

import numpy as np

from pyker._array.ndarray import ndarray
from pyker._language.kernel_arrays import private_array
from ..launching import exact_kernel, own_jobs
from .factorisation import launch_jobs, multiplier, weight

WIDTH = 64


def _factor(panel: Any, order: Any, pivots: Any) -> None:
    width, height = panel.shape
    for i in range(height):
        order[i] = i
    for k in range(width):
        for j in range(k):
            factor = panel[k, j]
            for i in range(j + 1, height):
                panel[k, i] -= panel[j, i] * factor
        best, chosen = weight(panel[k, k]), np.uint32(k)
        for i in range(k + 1, height):
            if weight(panel[k, i]) > best:
                best, chosen = weight(panel[k, i]), np.uint32(i)
        order[k], order[chosen] = order[chosen], order[k]
        for j in range(width):
            panel[j, k], panel[j, chosen] = panel[j, chosen], panel[j, k]
        pivot = panel[k, k]
        pivots[k] = pivot if chosen == k else -pivot
        for i in range(k + 1, height):
            panel[k, i] = multiplier(panel[k, i], pivot)


@exact_kernel
def _factor_panels(panels: Any, order: Any, pivots: Any) -> None:
    first, stop = own_jobs(len(panels))
    for matrix in range(first, stop):
        _factor(panels[matrix], order[matrix], pivots[matrix])


@exact_kernel
def _solve_lower(panels: Any, order: Any, columns: Any) -> None:
    width, y = panels.shape[1], private_array(WIDTH, columns.dtype)
    first, stop = own_jobs(len(columns) * columns.shape[1])
    for job in range(first, stop):
        matrix, j = divmod(job, columns.shape[1])
        column = columns[matrix, j]
        for k in range(width):
            source = order[matrix, k]
            y[k] = column[source]
            if source >= width:
                column[source] = column[order[matrix, source]]
        for k in range(width):
            column[k] = known = y[k]
            for i in range(k + 1, width):
                y[i] -= panels[matrix, k, i] * known


@exact_kernel
def _solve_upper(triangles: Any, columns: Any) -> None:
    first, stop = own_jobs(len(columns) * columns.shape[1])
    for job in range(first, stop):
        matrix, j = divmod(job, columns.shape[1])
        column = columns[matrix, j]
        for k in range(len(column) - 1, -1, -1):
            column[k] = known = column[k] / triangles[matrix, k, k]
            for i in range(k):
                column[i] -= triangles[matrix, k, i] * known


def factor_panels(panels: ndarray, order: ndarray, pivots: ndarray) -> None:
    count, width, height = panels.shape
    launch_jobs(_factor_panels, panels.device, count, width**2 * height, panels, order, pivots)


def solve_lower(panels: ndarray, order: ndarray, columns: ndarray) -> None:
    count = len(columns) * columns.shape[1]
    launch_jobs(_solve_lower, panels.device, count, panels.shape[1] ** 2, panels, order, columns)


def solve_upper(triangles: ndarray, columns: ndarray) -> None:
    count = len(columns) * columns.shape[1]
    launch_jobs(_solve_upper, triangles.device, count, triangles.shape[1] ** 2, triangles, columns)
