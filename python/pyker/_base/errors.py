"""pyker's exceptions and warnings."""

import builtins
import sys
import warnings
from types import FrameType

import numpy as np


class CompileError(Exception):
    """A kernel cannot be compiled. `filename` and `lineno` give the place of the first error."""

    __module__ = "pyker"

    def __init__(self, message: str, filename: str | None = None, lineno: int | None = None) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


class DeviceUnableError(RuntimeError):
    """The work has not started: the device lacks something that it needs, or could not build it."""


class Unsure:
    """Stands for a global that `pyker compile` would have to run the file to know."""

    def __init__(self, reason: str) -> None:
        self.reason = reason


class FallbackWarning(RuntimeWarning):
    """Work ran on another device than the first choice."""

    __module__ = "pyker"


class PerformanceWarning(RuntimeWarning):
    """The answer is right, but there is a much faster way to get it."""

    __module__ = "pyker"


def users_frame() -> tuple[FrameType, int]:
    """The innermost frame outside pyker, and its level as `warnings` counts from the caller."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and frame.f_globals.get("__name__", "").partition(".")[0] == "pyker":
        level, frame = level + 1, frame.f_back
    return frame, level


def warn_at_caller(message: str, category: type[Warning]) -> None:
    warnings.warn(message, category, stacklevel=users_frame()[1])


def check_pickle_format(what: str, number: int, known: int = 1) -> None:
    if number > known:
        raise ValueError(f"this {what} was pickled by a later pyker, in format {number}: upgrade pyker")


def kernel_exception(name: str, message: str) -> Exception:
    """The built-in exception `name`, or NumPy's, as raised on a device."""
    kind = np.linalg.LinAlgError if name == "LinAlgError" else getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception):
        try:
            return kind(message)
        except TypeError:  # A few, such as UnicodeDecodeError, need more than a message.
            pass
    return RuntimeError(f"{name}: {message}")
