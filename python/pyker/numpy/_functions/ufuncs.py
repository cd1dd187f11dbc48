"""Each of NumPy's element-wise ufuncs, under each of its names."""

from __future__ import annotations

import numpy as np

from pyker.numpy._machinery.device_ufunc import Ufunc
from pyker.numpy._machinery.dispatch import FUNCTIONS, OURS_FOR
from pyker.numpy._machinery.operands import choose_between

__all__ = ["choose_between"]

for _name, _theirs in list(vars(np).items()):
    if isinstance(_theirs, np.ufunc) and _theirs.signature is None and _theirs is not np.isnat:
        FUNCTIONS[_name] = globals()[_name] = OURS_FOR.setdefault(_theirs, Ufunc(_theirs))


def __getattr__(name: str) -> Ufunc:
    """It tells type checkers what the names above are."""
    raise AttributeError(f"NumPy has no element-wise ufunc {name!r}")
