"""Python kernels, compiled to tuned OpenCL C, with Python's own answers."""

# ruff: noqa: F405

import types as _types
import typing as _typing
from importlib import import_module as _import_module

from . import _native
from ._annotations import (
    bool_,
    complex64,
    complex128,
    const,
    float16,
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
from ._array.allocation import empty, zeros
from ._array.evaluation import eval as eval  # Not in __all__: a star import must not hide Python's.
from ._array.evaluation import explain
from ._array.ndarray import ndarray
from ._base import hooks as _hooks
from ._base.devices import devices, last_device, memory_limit, stats, synchronize, use
from ._base.errors import CompileError, FallbackWarning, PerformanceWarning
from ._base.options import config
from ._base.shutdown import watch_exit as _watch_exit
from ._creation import asarray, from_dlpack
from ._kernel.decorators import bind, kernel, task
from ._kernel.packages import load_package
from ._kernel.work_sizes import round_up
from ._language.parallel_ranges import pndrange, prange

__version__: str = _native.version

# fmt: off
__all__ = [
    "CompileError", "Event", "FallbackWarning", "LocalMemory", "PerformanceWarning", "Program", "Queue",
    "asarray", "atomic", "bind", "bool_", "char2", "char3", "char4", "char8", "char16", "clrt", "complex64",
    "complex128", "config", "const", "devices", "double2", "double3", "double4", "double8", "double16",
    "each_device", "empty", "explain", "extern", "float2", "float3", "float4", "float8", "float16", "float32",
    "float32x16", "float64", "from_dlpack", "from_pyopencl", "from_source", "get_cmake_dir", "guvectorize",
    "half2", "half3", "half4", "half8", "half16", "int2", "int3", "int4", "int8", "int16", "int32", "int32x8",
    "int32x16", "int64", "jit", "kernel", "last_device", "load_package", "local_array", "long2", "long3",
    "long4", "long8", "long16", "memory_limit", "ndarray", "offload", "pndrange", "prange", "private_array",
    "profile", "round_up", "short2", "short3", "short4", "short8", "short16", "stats", "synchronize",
    "task", "to_pyopencl", "uchar2", "uchar3", "uchar4", "uchar8", "uchar16", "uint2", "uint3", "uint4",
    "uint8", "uint16", "uint32", "uint32x8", "uint32x16", "uint64", "ulong2", "ulong3", "ulong4", "ulong8",
    "ulong16", "use", "ushort2", "ushort3", "ushort4", "ushort8", "ushort16", "vectorize", "zeros",
]
# fmt: on

if _typing.TYPE_CHECKING:
    from . import atomic, clrt
    from . import random as random
    from . import scipy as scipy
    from . import sparse as sparse
    from ._array.each_device import each_device
    from ._base.cmake_dir import get_cmake_dir
    from ._base.profiling import profile
    from ._interop.c_arguments import LocalMemory
    from ._interop.programs import Program
    from ._interop.pyopencl_conversions import from_pyopencl, to_pyopencl
    from ._interop.queues import Event, Queue
    from ._jit import jit
    from ._kernel.externs import extern
    from ._language.kernel_arrays import local_array, private_array
    from ._offload import offload
    from ._source.from_source import from_source
    from ._vectorize.decorator import vectorize
    from ._vectorize.generalised import guvectorize
    from ._vectors import *  # noqa: F403
    from .numpy import arange as arange
    from .numpy import empty_like as empty_like
    from .numpy import eye as eye
    from .numpy import full as full
    from .numpy import full_like as full_like
    from .numpy import linspace as linspace
    from .numpy import ones as ones
    from .numpy import ones_like as ones_like
    from .numpy import zeros_like as zeros_like
else:
    # Loaded at first use, so that importing pyker stays quick. The names not listed here are vector types.
    _HOMES = {
        "Event": "._interop.queues",
        "LocalMemory": "._interop.c_arguments",
        "Program": "._interop.programs",
        "Queue": "._interop.queues",
        "each_device": "._array.each_device",
        "extern": "._kernel.externs",
        "from_pyopencl": "._interop.pyopencl_conversions",
        "from_source": "._source.from_source",
        "get_cmake_dir": "._base.cmake_dir",
        "guvectorize": "._vectorize.generalised",
        "jit": "._jit",
        "local_array": "._language.kernel_arrays",
        "offload": "._offload",
        "private_array": "._language.kernel_arrays",
        "profile": "._base.profiling",
        "to_pyopencl": "._interop.pyopencl_conversions",
        "vectorize": "._vectorize.decorator",
        # These are not in __all__, nor are the modules: a star import would hide other libraries'.
        **dict.fromkeys(("arange", "eye", "full", "linspace", "ones"), ".numpy"),
        **dict.fromkeys(("empty_like", "full_like", "ones_like", "zeros_like"), ".numpy"),
    }
    _MODULES = {
        "atomic": ".atomic",
        "clrt": ".clrt",
        "random": ".random",
        "scipy": ".scipy",
        "sparse": ".sparse",
    }

    def __getattr__(name):
        if name in _MODULES:
            return _import_module(_MODULES[name], __name__)
        if name not in __all__ and name not in _HOMES:
            raise AttributeError(f"module 'pyker' has no attribute {name!r}")
        value = globals()[name] = getattr(_import_module(_HOMES.get(name, "._vectors"), __name__), name)
        _publish(value)
        return value

    def __dir__():
        return sorted({*globals(), *__all__, *_HOMES, *_MODULES})


def _publish(*values: object) -> None:
    """Pickles and `help` then name a function by its public path, which outlives the private one."""
    for value in values:
        if isinstance(value, _types.FunctionType) and value.__module__.startswith("pyker._"):
            value.__module__ = __name__


_publish(eval, *map(globals().get, __all__))
_hooks.array_operations.load = lambda: _import_module("pyker.numpy")
_hooks.reducers.load = lambda: _import_module("pyker._pickling")
_watch_exit()
