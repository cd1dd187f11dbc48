"""A plain copy, which shows how fast memory allows light work to be."""

from functools import partial

import numpy as np

from timing import Contender


def copy_moving(nbytes: int, kind: str) -> list[Contender]:
    """One that reads and writes so many bytes in all, unless the library for it is missing."""
    size = nbytes // 8
    try:
        if kind == "gpu":
            import cupy

            call = partial(cupy.copyto, cupy.ones(size, np.float32), cupy.ones(size, np.float32))
            return [Contender("a copy", False, call, cupy.cuda.runtime.deviceSynchronize)]
        from kernels_numba import copy
    except ImportError:
        return []
    return [Contender("a copy", False, partial(copy, *np.ones((2, size), np.float32)), lambda: None)]
