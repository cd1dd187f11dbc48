"""OpenCL's built-in functions, under their OpenCL names.

In a kernel they compile to OpenCL's own. The Python here is what they mean, and what the `host` device runs.
"""

# ruff: noqa: F822 (__getattr__ defines the rest of __all__)

import builtins as _builtins
import importlib as _importlib
import math as _math
import operator as _operator
import typing as _typing

import numpy as _np

from . import _intrinsics
from ._language import host_math as _host_math
from ._language import work_item as _work_item
from ._language.host_math import public as _public
from ._language.host_math import typed as _typed

# fmt: off
__all__ = [
    "CLK_GLOBAL_MEM_FENCE", "CLK_LOCAL_MEM_FENCE", "abs", "abs_diff", "acos", "acosh", "acospi", "add_sat",
    "all", "any", "as_char", "as_double", "as_float", "as_half", "as_int", "as_long", "as_short", "as_uchar",
    "as_uint", "as_ulong", "as_ushort", "asin", "asinh", "asinpi", "atan", "atan2", "atan2pi", "atanh",
    "atanpi", "barrier", "bitselect", "cbrt", "ceil", "clamp", "clz", "copysign", "cos", "cosh", "cospi",
    "cross", "degrees", "distance", "dot", "erf", "erfc", "exp", "exp2", "exp10", "expm1", "fabs",
    "fast_distance", "fast_length", "fast_normalize", "fdim", "floor", "fma", "fmax", "fmin", "fmod", "fract",
    "frexp", "get_global_id", "get_global_offset", "get_global_size", "get_group_id", "get_local_id",
    "get_local_size", "get_num_groups", "get_work_dim", "hadd", "half_cos", "half_divide", "half_exp",
    "half_exp2", "half_exp10", "half_log", "half_log2", "half_log10", "half_powr", "half_recip", "half_rsqrt",
    "half_sin", "half_sqrt", "half_tan", "hypot", "ilogb", "isequal", "isfinite", "isgreater",
    "isgreaterequal", "isinf", "isless", "islessequal", "islessgreater", "isnan", "isnormal", "isnotequal",
    "isordered", "isunordered", "ldexp", "length", "lgamma", "lgamma_r", "log", "log1p", "log2", "log10",
    "logb", "mad", "mad24", "mad_hi", "mad_sat", "max", "maxmag", "mem_fence", "min", "minmag", "mix", "modf",
    "mul24", "mul_hi", "nan", "native_cos", "native_divide", "native_exp", "native_exp2", "native_exp10",
    "native_log", "native_log2", "native_log10", "native_powr", "native_recip", "native_rsqrt", "native_sin",
    "native_sqrt", "native_tan", "nextafter", "normalize", "popcount", "pow", "pown", "powr", "radians",
    "read_mem_fence", "remainder", "remquo", "rhadd", "rint", "rootn", "rotate", "round", "rsqrt", "select",
    "sign", "signbit", "sin", "sincos", "sinh", "sinpi", "smoothstep", "sqrt", "step", "sub_sat", "tan",
    "tanh", "tanpi", "tgamma", "trunc", "upsample", "vload2", "vload3", "vload4", "vload8", "vload16",
    "vstore2", "vstore3", "vstore4", "vstore8", "vstore16", "write_mem_fence",
]
# fmt: on

CLK_LOCAL_MEM_FENCE = 1
CLK_GLOBAL_MEM_FENCE = 2


def _item() -> _work_item.WorkItem:
    item = _work_item.running.item
    if item is None:
        raise RuntimeError("work-item functions can be called only while a kernel runs: is @kernel missing?")
    return item


def _item_in_group() -> _work_item.WorkItem:
    item = _item()
    if item.grid.group_problem:
        raise ValueError(item.grid.group_problem)
    return item


def _along(values: tuple[int, ...], dimension: int, beyond: int) -> int:
    return values[dimension] if 0 <= _operator.index(dimension) < len(values) else beyond


def get_work_dim() -> int:
    """The number of dimensions of the launch."""
    return len(_item().grid.global_size)


def get_global_id(dimension: int, /) -> int:
    """This item's index in the launch, with the offset added."""
    grid, group, local, _ = _item()
    if not 0 <= _operator.index(dimension) < len(group):
        return 0
    return grid.offset[dimension] + group[dimension] * grid.local_size[dimension] + local[dimension]


def get_global_size(dimension: int, /) -> int:
    """The number of items in the launch."""
    return _along(_item().grid.global_size, dimension, 1)


def get_global_offset(dimension: int, /) -> int:
    """The first item's global id."""
    return _along(_item().grid.offset, dimension, 0)


def get_local_id(dimension: int, /) -> int:
    """This item's index in its group."""
    return _along(_item_in_group().local_id, dimension, 0)


def get_local_size(dimension: int, /) -> int:
    """The number of items in a group."""
    return _along(_item_in_group().grid.local_size, dimension, 1)


def get_group_id(dimension: int, /) -> int:
    """The index of this item's group."""
    return _along(_item_in_group().group_id, dimension, 0)


def get_num_groups(dimension: int, /) -> int:
    """The number of groups in the launch."""
    return get_global_size(dimension) // get_local_size(dimension)


def barrier(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """Wait for every item of the group, and see what they wrote to the memory that `flags` names."""
    _item_in_group().barrier()


def mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """Finish this item's earlier loads and stores before its later ones. Python always does."""
    _item()


def read_mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """`mem_fence` for loads only."""
    _item()


def write_mem_fence(flags: int = CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, /) -> None:
    """`mem_fence` for stores only."""
    _item()


def _clamp(x: _typing.Any, low: _typing.Any, high: _typing.Any, /) -> _typing.Any:
    """`min(max(x, low), high)`."""
    if not _builtins.any(isinstance(argument, _np.ndarray) for argument in (x, low, high)):
        return _builtins.min(_builtins.max(x, low), high)
    raised = _np.where(low > x, low, x)
    return _np.where(high < raised, high, raised)


clamp = _public("clamp", _clamp, on_numbers=False)
clz = _public("clz", _host_math.clz)
ilogb = _public("ilogb", _host_math.ilogb)
isfinite = _public("isfinite", _math.isfinite)
isinf = _public("isinf", _math.isinf)
isnan = _public("isnan", _math.isnan)
mul_hi = _public("mul_hi", _host_math.mul_hi)
popcount = _public("popcount", _host_math.popcount)

acos = _typed("acos", _np.arccos)
acosh = _typed("acosh", _np.arccosh)
asin = _typed("asin", _np.arcsin)
asinh = _typed("asinh", _np.arcsinh)
atan = _typed("atan", _np.arctan)
atan2 = _typed("atan2", _np.arctan2, 2)
atanh = _typed("atanh", _np.arctanh)
cbrt = _typed("cbrt", _np.cbrt)
ceil = _typed("ceil", _np.ceil)
copysign = _typed("copysign", _np.copysign, 2)
cos = _typed("cos", _np.cos)
cosh = _typed("cosh", _np.cosh)
erf = _typed("erf", _math.erf)
erfc = _typed("erfc", _math.erfc)
exp = _typed("exp", _np.exp)
exp10 = _typed("exp10", _host_math.exp10)
exp2 = _typed("exp2", _np.exp2)
expm1 = _typed("expm1", _np.expm1)
fabs = _typed("fabs", _np.fabs)
floor = _typed("floor", _np.floor)
fma = _typed("fma", _host_math.fma, 3)
fmax = _typed("fmax", _np.fmax, 2)
fmin = _typed("fmin", _np.fmin, 2)
fmod = _typed("fmod", _np.fmod, 2)
hypot = _typed("hypot", _np.hypot, 2)
lgamma = _typed("lgamma", _host_math.lgamma)
log = _typed("log", _np.log)
log10 = _typed("log10", _np.log10)
log1p = _typed("log1p", _np.log1p)
log2 = _typed("log2", _np.log2)
mad = _typed("mad", _host_math.fma, 3)
native_cos = _typed("native_cos", _np.cos)
native_exp = _typed("native_exp", _np.exp)
native_log = _typed("native_log", _np.log)
native_rsqrt = _typed("native_rsqrt", _host_math.rsqrt)
native_sin = _typed("native_sin", _np.sin)
native_sqrt = _typed("native_sqrt", _np.sqrt)
pow = _typed("pow", _host_math.power, 2)
remainder = _typed("remainder", _host_math.remainder, 2)
rint = _typed("rint", _np.rint)
round = _typed("round", _host_math.round_half_away)
rsqrt = _typed("rsqrt", _host_math.rsqrt)
sin = _typed("sin", _np.sin)
sinh = _typed("sinh", _np.sinh)
sqrt = _typed("sqrt", _np.sqrt)
tan = _typed("tan", _np.tan)
tanh = _typed("tanh", _np.tanh)
tgamma = _typed("tgamma", _host_math.tgamma)
trunc = _typed("trunc", _np.trunc)


def __getattr__(name: str) -> _typing.Callable[..., _typing.Any]:
    """Loads the functions that are written in the kernel language, when one is first wanted."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    for part in ("common", "fast", "geometry", "integers", "maths", "relational", "storage"):
        _importlib.import_module(f"._prelude.opencl.{part}", __package__)
    row = next(row for row in _intrinsics.rows if row.name == f"{__name__}.{name}")
    function = _public(name, row.function, on_numbers=row.decorator == "ufunc")
    # The compiler knows functions by their identity, so racing threads must get the same one.
    return _typing.cast(_typing.Callable[..., _typing.Any], globals().setdefault(name, function))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
