"""What compiled code uses in place of other libraries' objects, such as SciPy's ufuncs."""

import functools
import sys
from collections.abc import Callable
from importlib import import_module

# Each has a function `stand_in`, which gives None or else, for one value, an equal object at every call.
_PROVIDERS = {"ctypes": ".c_types", "numba": ".numba_objects", "scipy.special": ".scipy_special"}


@functools.cache
def _finder(provider: str) -> Callable[[object], object]:
    find: Callable[[object], object] = import_module(provider, __name__).stand_in
    return find


def stand_in(value: object) -> object:
    """None if there is none. Every launch that has met one asks again."""
    for library, provider in _PROVIDERS.items():
        if library in sys.modules and (found := _finder(provider)(value)) is not None:
            return found
    return None
