"""NumPy on an OpenCL device: `import pyker.numpy as np`.

Every name of NumPy's is here. A function that has no form for a device runs on the host, with a warning.
"""

import sys as _sys
from typing import Any as _Any

from .._array import ndarray as ndarray

# Each of these enters its functions in the table.
from . import (  # noqa: F401
    _alike,
    _axes,
    _calculus,
    _creation,
    _einsum,
    _elementwise,
    _fft,
    _grids,
    _histograms,
    _joining,
    _linalg,
    _matrices,
    _nan_reductions,
    _norms,
    _products,
    _putting,
    _quantiles,
    _ranges,
    _rearranging,
    _selecting,
    _sets,
    _signals,
    _sorting,
    _standard,
    _statistics,
    _strides,
    _sums,
    _ufuncs,
    _views,
)
from ._dispatch import FUNCTIONS as _FUNCTIONS
from ._namespaces import IMPORTABLE as _IMPORTABLE
from ._namespaces import Submodule as _Submodule
from ._namespaces import look_up as _look_up
from ._namespaces import names_in as _names_in
from ._namespaces import starred_in as _starred_in

__array_api_version__ = _standard.VERSIONS[-1]

globals().update({name: function for name, function in _FUNCTIONS.items() if "." not in name})

# So that `import pyker.numpy.linalg` and `from pyker.numpy.random import rand` work.
for _name in _IMPORTABLE:
    _sys.modules[f"{__name__}.{_name}"] = _Submodule(_name)


def __getattr__(name: str) -> _Any:
    if name == "__all__":
        return _starred_in("")
    found = globals()[name] = _look_up(name)
    return found


def __dir__() -> list[str]:
    return _names_in("")
