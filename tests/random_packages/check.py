"""One seed's verdict."""

import tempfile
import time
from pathlib import Path

from . import functions, kernels

CHECKS = {
    "kernels": kernels.check,
    "plain": lambda seed, folder: kernels.check(seed, folder, "--plain"),
    "functions": functions.check,
}


def report(kind, deadline, seed):
    if time.time() > deadline:
        return "is left out"
    with tempfile.TemporaryDirectory() as folder:
        try:
            return CHECKS[kind](seed, Path(folder))
        except Exception as error:
            print(f"seed {seed}: {type(error).__name__}: {str(error).strip()[:600]}", flush=True)
            return "fails"
