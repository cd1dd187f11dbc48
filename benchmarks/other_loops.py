"""The loops around those programs, in each library. Each takes the program, and gives what to call."""

from collections.abc import Callable
from typing import Any

import pyker as pk


def by_pyker(element: Callable[..., Any], rank: int) -> Callable[..., Any]:
    @pk.offload
    def line(a, b, out):
        for i in pk.prange(len(out)):
            out[i] = element(i, a, b)

    @pk.offload
    def grid(a, b, out):
        for i, j in pk.pndrange(out.shape):
            out[i, j] = element(i, j, a, b)

    loop: Callable[..., Any] = line if rank == 1 else grid
    return loop


def by_numba(program: Callable[..., Any], rank: int) -> Callable[..., Any]:
    from numba import njit, prange

    element = njit(program, inline="always")

    @njit(parallel=True)
    def line(a, b, out):
        for i in prange(len(out)):
            out[i] = element(i, a, b)

    @njit(parallel=True)
    def grid(a, b, out):
        for i in prange(out.shape[0]):
            for j in range(out.shape[1]):
                out[i, j] = element(i, j, a, b)

    loop: Callable[..., Any] = line if rank == 1 else grid
    return loop


def by_numba_cuda(program: Callable[..., Any], rank: int) -> Callable[..., Any]:
    from numba import cuda

    element = cuda.jit(program, device=True)

    @cuda.jit
    def line(a, b, out):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = element(i, a, b)

    @cuda.jit
    def grid(a, b, out):
        j, i = cuda.grid(2)
        if i < out.shape[0] and j < out.shape[1]:
            out[i, j] = element(i, j, a, b)

    kernel, block = (line, (256,)) if rank == 1 else (grid, (64, 4))

    def launch(a, b, out):
        blocks = tuple(-(-length // threads) for length, threads in zip(out.shape[::-1], block, strict=True))
        kernel[blocks, block](a, b, out)

    return launch


LOOPS = {"pyker": by_pyker, "Numba": by_numba, "Numba-CUDA": by_numba_cuda}
