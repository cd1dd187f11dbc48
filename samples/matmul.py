"""Multiplies two matrices, a tile at a time."""

import argparse

import numpy as np
import pyker as pk
from numpy.typing import NDArray
from pyker import bind, clrt, kernel

TILE = 16


def element_or_zero(matrix, row: int, column: int):
    """Tiles hang over the edges of a matrix whose sides are not multiples of theirs."""
    if row < matrix.shape[0] and column < matrix.shape[1]:
        return matrix[row, column]
    return matrix.dtype.type(0)


@kernel
@bind("global_work_size", "(round_up(out.shape[1], TILE), round_up(out.shape[0], TILE))")
@bind("local_work_size", "(TILE, TILE)")
def multiply(a, b, out):
    """A group makes one tile of `out`. Each element that it loads is used by TILE of its items."""
    # Dimension 0 varies fastest on a GPU, so it runs along a row, where elements are neighbours in memory.
    column, row = clrt.get_global_id(0), clrt.get_global_id(1)
    x, y = clrt.get_local_id(0), clrt.get_local_id(1)
    a_tile = pk.local_array((TILE, TILE), a.dtype)
    b_tile = pk.local_array((TILE, TILE), b.dtype)

    total = out.dtype.type(0)
    for start in range(0, a.shape[1], TILE):
        a_tile[y, x] = element_or_zero(a, row, start + x)
        b_tile[y, x] = element_or_zero(b, start + y, column)
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        clrt.barrier(clrt.CLK_LOCAL_MEM_FENCE)

    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = total


def matmul(a: NDArray[np.number], b: NDArray[np.number]) -> NDArray[np.number]:
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[0]:
        raise ValueError(f"cannot multiply matrices of shapes {a.shape} and {b.shape}")
    out = np.empty((a.shape[0], b.shape[1]), np.result_type(a, b))
    multiply(a, b, out)
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=500, help="rows and columns of each matrix")
    options = parser.parse_args()
    if options.side < 1:
        parser.error("--side must be at least 1")

    a, b = np.random.default_rng(0).random((2, options.side, options.side), np.float32)
    error = np.abs(matmul(a, b) / (a @ b) - 1).max()
    print(f"multiplied two matrices of side {options.side}; relative error {error:.1e} against NumPy")


if __name__ == "__main__":
    main()
