"""Each of NumPy's element-wise ufuncs, under each of its names."""

from __future__ import annotations

import numpy as np

from .._machinery.device_ufunc import Ufunc
from .._machinery.dispatch import FUNCTIONS, OURS_FOR
from .._machinery.operands import choose_between as choose_between

for _name, _theirs in list(vars(np).items()):
    if isinstance(_theirs, np.ufunc) and _theirs.signature is None and _theirs is not np.isnat:
        FUNCTIONS[_name] = globals()[_name] = OURS_FOR.setdefault(_theirs, Ufunc(_theirs))


def __getattr__(name: str) -> Ufunc:
    """Tells type checkers what the names above are."""
    raise AttributeError(f"NumPy has no element-wise ufunc {name!r}")
