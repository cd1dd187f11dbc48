"""NumPy's functions on a device. Each module enters its own in the table as it is imported."""

# ruff: noqa: F401

from . import array_api as array_api
from . import (
    assignment,
    axes,
    calculus,
    creation,
    creation_like,
    elementwise,
    grids,
    joining,
    matrices,
    products,
    ranges,
    rearranging,
    reductions,
    selecting,
    sets,
    signals,
    sorting,
    strides,
    ufuncs,
)
from .fft import transforms
from .linalg import decompositions, einsum, least_squares, norms, solvers
from .statistics import histograms, moments, nan_reductions, quantiles
