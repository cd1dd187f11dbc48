"""Python kernels, compiled to tuned OpenCL C, with Python's own answers."""

import atexit as _atexit

from . import _native, clrt
from ._annotations import (
    bool_,
    const,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from ._array import asarray, empty, ndarray, zeros
from ._binding import round_up
from ._devices import devices, last_device, stats, synchronize, use
from ._errors import CompileError, FallbackWarning, PerformanceWarning
from ._from_source import from_source
from ._kernel import bind, kernel
from ._options import config
from ._package import load_package

__version__: str = _native.version

__all__ = [
    "CompileError",
    "FallbackWarning",
    "PerformanceWarning",
    "asarray",
    "bind",
    "bool_",
    "clrt",
    "config",
    "const",
    "devices",
    "empty",
    "float32",
    "float64",
    "from_source",
    "int8",
    "int16",
    "int32",
    "int64",
    "kernel",
    "last_device",
    "load_package",
    "ndarray",
    "round_up",
    "stats",
    "synchronize",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "use",
    "zeros",
]

_atexit.register(_native.shut_down)
