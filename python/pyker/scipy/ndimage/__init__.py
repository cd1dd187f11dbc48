"""SciPy's filters and interpolation for arrays of any rank, on a device."""

from ._convolution import convolve, convolve1d, correlate, correlate1d
from ._interpolation import map_coordinates
from ._ranks import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from ._smoothing import (
    gaussian_filter,
    gaussian_filter1d,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from ._splines import spline_filter, spline_filter1d

# fmt: off
__all__ = [
    "convolve", "convolve1d", "correlate", "correlate1d", "gaussian_filter", "gaussian_filter1d", "laplace",
    "map_coordinates", "maximum_filter", "maximum_filter1d", "median_filter", "minimum_filter",
    "minimum_filter1d", "percentile_filter", "prewitt", "rank_filter", "sobel", "spline_filter",
    "spline_filter1d", "uniform_filter", "uniform_filter1d",
]
# fmt: on
