"""Each of NumPy's element-wise ufuncs, under each of its names."""

from __future__ import annotations

import numpy as np

from pyker.numpy._machinery.device_ufunc import Ufunc, choose_between
from pyker.numpy._machinery.dispatch import FUNCTIONS

__all__ = ["OURS", "choose_between"]

OURS: dict[np.ufunc, Ufunc] = {}
_BY_NAME: dict[str, Ufunc] = {}

for _name, _theirs in list(vars(np).items()):
    if isinstance(_theirs, np.ufunc) and _theirs.signature is None and _theirs is not np.isnat:
        FUNCTIONS[_name] = _BY_NAME[_name] = OURS.setdefault(_theirs, Ufunc(_theirs))
globals().update(_BY_NAME)


def __getattr__(name: str) -> Ufunc:
    """It tells type checkers what the names above are."""
    raise AttributeError(f"NumPy has no element-wise ufunc {name!r}")
