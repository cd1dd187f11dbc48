"""NumPy on an OpenCL device: `import pyker.numpy as np`.

Every name of NumPy's is here. A function that has no form for a device runs on the host, with a warning.
"""

# ruff: noqa: E402

import sys as _sys
import typing as _typing
from typing import Any as _Any

# Editors take names and signatures from NumPy. The types are not NumPy's, and mypy takes MYPY to be true.
MYPY = False
if _typing.TYPE_CHECKING and not MYPY:
    from ._editor_names import *  # noqa: F403
del MYPY

from pyker._array.ndarray import ndarray as ndarray
from pyker._base.hooks import array_operations as _array_operations
from . import _functions, _methods
from ._machinery.dispatch import FUNCTIONS as _FUNCTIONS
from ._namespaces import IMPORTABLE as _IMPORTABLE
from ._namespaces import Submodule as _Submodule
from ._namespaces import look_up as _look_up
from ._namespaces import names_in as _names_in
from ._namespaces import starred_in as _starred_in

__array_api_version__ = _functions.array_api.VERSIONS[-1]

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


# Last, since other threads use it from here on without waiting for this import.
_array_operations.update(_methods.OPERATIONS)
