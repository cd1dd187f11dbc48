"""Checks that reach each loop of fused_kernels.py. PYKER_TUNE chooses those for a CPU or for a GPU."""

import numpy as np
import pyker as pk
from like_numpy import check


def numbers(shape, dtype):
    """Small and whole, so that their sums do not depend on the order."""
    real, imaginary = np.random.default_rng(1).integers(-3, 4, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def check_exactly(text, dtype, **shapes):
    check(text, exact=True, **{name: numbers(shape, dtype) for name, shape in shapes.items()})


def check_stencils(dtype):
    line = "v[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] * u[1:-1, :-2] + u[1:-1, 2:]"
    check_exactly(line, dtype, u=(39, 67), v=(39, 67))
    check_exactly("u[1:-1:2] += u[:-2:2] * u[2::2]", dtype, u=(4111,))


def check_high_rank(dtype):
    check_exactly("a[::2, ::-1, 1:, ::2] + b", dtype, a=(5, 7, 12, 21), b=(7, 1, 11))


def check_transposition(dtype):
    check_exactly("a.transpose(2, 1, 0).copy()", dtype, a=(67, 2, 131))
    a = pk.asarray(numbers((67, 2, 131), dtype))
    return pk.explain(a.T.copy())


def check_mixed_layouts(dtype):
    check_exactly("a += b.T[::-1]", dtype, a=(129, 131), b=(131, 129))


def check_several_results(dtype):
    check_exactly(
        "t = a * b; r = t + a, t > a, (t + b).T; xp.stack([r[0], r[1], r[2].T])", dtype, a=(67, 71), b=(71,)
    )
    check_exactly("v = a[:, 1:]; v[v != 0] += v[v != 0]", dtype, a=(131, 131))


def check_row_folds(dtype):
    check_exactly("a.sum(1)", dtype, a=(11, 803))


def check_long_fold(dtype):
    check_exactly("(a[1:] * a[:-1]).sum()", dtype, a=(33001,))


def check_column_folds(dtype):
    check_exactly("a.max(0)", dtype, a=(131, 67) if dtype != "int8" else (19, 531))
    check_exactly("a.max(0)", dtype, a=(300, 3500))


def check_small_folds_of_several_axes(dtype):
    check_exactly("(a[:, 1:6, 2:7, :, None] * b).sum((1, 2, 3))", dtype, a=(3, 9, 9, 4), b=(5, 5, 4, 6))
    check_exactly("a[1:, ::2, 1:].max()", dtype, a=(31, 40, 9))


def check_narrow_folds(dtype):
    check_exactly("a.sum((0, 2))", dtype, a=(3001, 50, 7))
    check_exactly("a.sum((0, 2))", dtype, a=(301, 5, 7))
