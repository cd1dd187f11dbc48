"""The settings of the process, which importing a file may change and importing its package does not."""

from __future__ import annotations

import decimal
import os
import pickle
import random
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pyker._base.float_traps import is_trapping
from .errors import IMPORT_ADVICE, Refusal
from .harmless import LIBRARIES
from .sources import SourceFile

_GLOBAL_GENERATOR = r"^(?!pk\.|pyker\.)([\w. ]*[. ])?random(\.(?!default_rng|Generator|RandomState)|$)"
# Another library may draw, as SciPy's `rvs` does.
_OTHER_LIBRARY = rf"^import (?!({'|'.join(LIBRARIES | sys.stdlib_module_names)})\b)"


class Setting(NamedTuple):
    """The patterns are for `Statement.dotted_names`, and err on the side of a match."""

    what: str
    read: Callable[[], object]
    setters: str
    users: str = ""
    alternative: str = ""

    def is_set_by(self, names: Iterable[str]) -> bool:
        return any(re.search(self.setters, name) for name in names)

    def is_used_by(self, names: Iterable[str]) -> bool:
        return any(re.search(self.users, name) for name in names)

    def refusal(self, file: SourceFile, line: int, is_sure: bool) -> Refusal:
        message = (
            f"importing the file {'changes' if is_sure else 'may change'} {self.what}, "
            "on which the package's functions may depend"
        )
        note = (
            'a package does not repeat that: move it under `if __name__ == "__main__":`, '
            f"and to the program that uses the package{self.alternative}"
        )
        if not is_sure:
            note += f". If it changes nothing, running shows that; {IMPORT_ADVICE}"
        return Refusal(message, note, file.shown, line, file.text)


def _generator_states() -> object:
    return random.getstate(), pickle.dumps(np.random.get_state(legacy=False))


def _warnings_that_raise() -> object:
    """Libraries add filters for their own categories."""
    raising = (each for each in warnings.filters if each[0] == "error")
    return [each for each in raising if each[2].__module__.partition(".")[0] in LIBRARIES]


def _decimal_context() -> object:
    context = decimal.getcontext().copy()
    context.clear_flags()
    return repr(context)


SETTINGS = (
    # Their state is not copied, since a seed may come from the clock.
    Setting(
        "the global generators of random numbers",
        _generator_states,
        rf"seed\w*(\(|$)|{_GLOBAL_GENERATOR}",
        f"{_GLOBAL_GENERATOR}|{_OTHER_LIBRARY}",
        "; or draw from a global np.random.default_rng(seed), with --import",
    ),
    Setting(
        "NumPy's handling of floating-point errors",
        lambda: is_trapping() and np.geterr(),
        r"\bseterr\b(?!\(('ignore'|'warn'|,)*\))|errstate.*__enter__",
        alternative="; or use `with np.errstate(...)` in the function",
    ),
    Setting(
        "which warnings raise", _warnings_that_raise, r"\b(simplefilter|filterwarnings)\b(?!\('(?!error))"
    ),
    Setting(
        "NumPy's print options",
        np.get_printoptions,
        "set_printoptions",
        r"\b(print|str|repr|format|array2string|array_str|array_repr|get_printoptions)\b",
    ),
    Setting("the decimal context", _decimal_context, r"\b[gs]etcontext\b", r"\bdecimal\b"),
    Setting("the environment", lambda: dict(os.environ), "environ|load_dotenv", "environ|getenv|expandvars"),
)
