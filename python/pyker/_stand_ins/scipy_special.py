"""`pyker.scipy.special`, in place of SciPy's functions of the same names."""

import functools
import sys
from importlib import import_module
from types import FunctionType
from typing import Any

import numpy as np

# Listed here, so that another of SciPy's functions does not cost the import.
NAMES = frozenset(
    [
        *("erf", "erfc", "erfcx", "erfinv", "erfcinv", "ndtr", "log_ndtr", "ndtri"),
        *("gamma", "gammaln", "gammasgn", "rgamma", "psi", "gammainc", "gammaincc"),
        *("beta", "betaln", "betainc", "expit", "log_expit", "logit", "xlogy", "xlog1py"),
        *("j0", "j1", "y0", "y1", "i0", "i1", "i0e", "i1e", "k0", "k1", "k0e", "k1e"),
        *("jv", "yv", "yn", "iv", "kv", "spherical_jn", "logsumexp", "softmax", "log_softmax"),
    ]
)


@functools.cache
def _ours(name: str) -> Any:
    return getattr(import_module("pyker.scipy.special"), name)


def stand_in(value: object) -> Any:
    if type(value) is not np.ufunc and type(value) is not FunctionType:
        return None
    name = value.__name__
    is_scipys = name in NAMES and getattr(sys.modules.get("scipy.special"), name, None) is value
    return _ours(name) if is_scipys else None


def call_on_device(theirs: np.ufunc, inputs: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """What a call of SciPy's ufunc with a device array gives. None leaves the call to SciPy."""
    ours = stand_in(theirs)
    return None if ours is None else ours._call_for_scipy(inputs, options)
