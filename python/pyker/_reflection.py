"""Which objects the compiler knows by name, and what to say of those that a kernel cannot use."""

from __future__ import annotations

import builtins
import cmath
import dataclasses
import enum
import math
import sys
from collections.abc import Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

import numpy as np

from . import atomic, clrt
from ._annotations import SCALAR_TYPES, scalar_type_of
from ._array.records import RecordArray
from ._base.dtypes import is_masked
from ._base.errors import Unsure
from ._interop.foreign import ForeignArrayError, is_foreign
from ._jit import Jitted
from ._kernel.externs import Extern
from ._offload import Offloaded
from ._source.classes import has_fields, own_special_methods
from ._vectorize.decorator import Vectorized
from ._vectors import Vector

DTYPES = "bool, the integer types, float16 to float64, complex64 and complex128"
# No kernel can call these, so a first compilation need not wait for their modules.
_SLOW_TO_LOAD = "LocalMemory", "Program", "from_pyopencl", "get_cmake_dir", "guvectorize", "to_pyopencl"

_CUDA_ADVICE = (
    "OpenCL has no warps, and no fence or barrier beyond a block: share values through cuda.shared.array and "
    "cuda.syncthreads(), or launch a second kernel. For arithmetic, use math or clrt, as in clrt.popcount"
)
_UFUNC_ADVICE = (
    "a kernel can call math, clrt and plain Python functions; "
    "if numba.vectorize made this one, remove its target=, or use pk.vectorize"
)
_SIGNATURE_ADVICE = (
    "remove its locals= or forceobj=, or a signature with more than numbers, arrays and tuples; "
    "convert with np.float32(x) and the like"
)
# By the name of the object's class.
_NUMBA_ADVICE = {
    "CPUDispatcher": ("a Numba function that pyker cannot match", _SIGNATURE_ADVICE),
    "CUDADispatcher": ("a Numba function that pyker cannot match", "remove its decorator"),
    "DUFunc": ("a Numba function that pyker cannot match", "decorate it with pk.vectorize"),
    "GUFunc": ("a generalised ufunc of Numba's", "remove its decorator, and call it on each row"),
    "StencilFunc": (
        "a Numba stencil that pyker cannot match",
        "use its arrays only as in a[-1, 0], and give it a neighborhood= if the offsets are not constants",
    ),
}


def library_objects() -> Iterator[tuple[object, str]]:
    """Each module, function and type that the frontend resolves itself, with its dotted name.

    An object that comes twice keeps its first name.
    """
    package = sys.modules["pyker"]
    for module in (builtins, math, cmath, dataclasses, np, np.linalg, package, clrt, atomic):
        yield module, module.__name__
    # Programs add to and patch these modules, so an entry counts only if it says that it belongs there.
    yield dataclasses.replace, "dataclasses.replace"
    for module in (builtins, math, cmath):
        for value in list(vars(module).values()):
            if isinstance(value, BuiltinFunctionType | type) and value.__module__ == module.__name__:
                yield value, f"{module.__name__}.{value.__name__}"
    for value in (*SCALAR_TYPES.values(), *vars(np).values()):
        if kind := scalar_type_of(value):
            yield value, f"numpy.{kind._name}"
    for name, value in list(vars(np).items()):
        if isinstance(value, np.ufunc):
            yield value, f"numpy.{value.__name__}"
        elif callable(value) and str(getattr(value, "__module__", "")).startswith("numpy") and name[0] != "_":
            yield value, f"numpy.{name}"
    for module in (np.linalg, package, clrt, atomic):
        for name in module.__all__:
            if name not in _SLOW_TO_LOAD and callable(value := getattr(module, name)):
                yield value, f"{module.__name__}.{name}"


def indexes_as_ndarray(kind: type) -> bool:
    """Whether the elements of this subclass of np.ndarray are just what its memory holds."""
    owners = [base for base in kind.__mro__ if "__getitem__" in vars(base) or "__setitem__" in vars(base)]
    return all(base in (np.ndarray, np.memmap, np.recarray) for base in owners)


class Sort(enum.IntEnum):
    """What a kernel makes of the instances of a class. The extension has the same numbers."""

    OTHER = 0
    INSTANCE = 1
    DEVICE_RECORDS = 2
    VECTORIZED = 3
    ARRAY = 4
    NAMED_ARRAY = 5
    OFFLOADED = 6
    MADE_IN_KERNELS = 7  # All items would share one from outside.
    TUPLE = 8


def sort_of(kind: type) -> int:
    if issubclass(kind, np.ndarray):
        if not indexes_as_ndarray(kind):
            return Sort.OTHER
        return Sort.NAMED_ARRAY if issubclass(kind, Vector | np.recarray) else Sort.ARRAY
    if issubclass(kind, RecordArray):
        return Sort.DEVICE_RECORDS
    if issubclass(kind, Vectorized):
        return Sort.VECTORIZED
    if issubclass(kind, Offloaded | Jitted):
        return Sort.OFFLOADED
    if kind.__module__ == "pyker._prelude.philox":
        return Sort.MADE_IN_KERNELS
    if issubclass(kind, tuple):
        own = own_special_methods(kind)
        if has_fields(kind):
            return Sort.OTHER if own & {"__iter__", "__reversed__"} else Sort.INSTANCE
        return Sort.OTHER if own else Sort.TUPLE
    return Sort.INSTANCE if has_fields(kind) else Sort.OTHER


def names_in(holder: object) -> list[str]:
    """The names that a function can see, or the attributes of anything else."""
    if isinstance(holder, FunctionType):
        names = [*holder.__code__.co_freevars, *holder.__globals__, *vars(builtins)]
    else:
        names = dir(holder)
    return [name for name in names if isinstance(name, str) and not name.startswith("__")]


def is_namespace(value: object, is_for_program: bool) -> bool:
    """Whether a kernel may read attributes of it. A whole function also takes dicts and callables."""
    if is_for_program and type(value) is dict:
        return True
    if _library_advice(value):
        return False
    if isinstance(value, ModuleType | type):
        return True
    is_data = isinstance(
        value, int | float | complex | str | list | tuple | dict | set | np.ndarray | np.generic
    )
    library = type(value).__module__.partition(".")[0]
    is_builtin = library in ("builtins", "numpy", "pyker")
    is_function = callable(value) and not (is_for_program and isinstance(type(value).__call__, FunctionType))
    return not (is_function or is_data or is_builtin or is_foreign(value))


def mangled(holder: object, name: str) -> str:
    """What the private attribute is stored as, if only one of the holder's classes has it."""
    classes = (holder if isinstance(holder, type) else type(holder)).__mro__
    found = {f"_{each.__name__.lstrip('_')}{name}" for each in classes} & set(object.__dir__(holder))
    return found.pop() if len(found) == 1 else name


def is_extern(value: object) -> bool:
    return type(value) is Extern


class NumbaFunction:
    """A function that is compiled by Numba's rules. The extension reads these names, which are Numba's."""

    def __init__(self, function: FunctionType, options: dict[str, object]) -> None:
        self.py_func = function
        self.targetoptions = options


def is_numba_function(value: object) -> bool:
    return type(value) is NumbaFunction


def enum_parts(member: object) -> tuple[bool, bool]:
    """Whether `member.value` and `int(member)` give just the number or string in an enum's member."""
    if not isinstance(member, enum.Enum) or type(member._value_) not in (bool, int, float, str):
        return False, False
    owners = [base for base in type(member).__mro__ if "value" in vars(base)]
    is_int = type(member._value_) is int and getattr(type(member), "__int__", None) is int.__int__
    return owners == [enum.Enum], is_int and isinstance(member, int) and int(member) == member._value_


def _draws_numbers(value: object) -> bool:
    """Whether it is a generator of random numbers, or a method of one."""
    module = type(getattr(value, "__self__", value) if callable(value) else value).__module__
    return module in ("random", "pyker._generator", "pyker._prelude.philox") or module.startswith(
        "numpy.random"
    )


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiouAEIOU' else 'a'} {noun}"


def _describe_array(array: np.ndarray) -> tuple[str, str]:
    if is_masked(array):
        return "a masked array", "pass its filled() values, or its data and its mask as two arrays"
    if not indexes_as_ndarray(type(array)):
        name = _with_article(type(array).__name__)
        return f"{name}, which is not indexed as a plain array is", "convert it with np.asarray"
    return f"an array of {array.dtype}", f"kernels have {DTYPES}: convert it with astype"


def _library_advice(value: object) -> tuple[str, str] | None:
    """For the objects of Numba and ctypes that have no stand-in."""
    kind = value if isinstance(value, type) else type(value)
    homes = [str(base.__module__) for base in kind.__mro__]
    if "_ctypes" in homes and "__call__" in dir(kind):
        return "a C function", "write it in Python, or in OpenCL C under @pk.extern"
    if "_ctypes" in homes and kind is value:
        return f"ctypes' class {kind.__name__}", "a kernel can make a dataclass or a tuple in its place"
    if "_ctypes" in homes:
        advice = "a kernel takes ctypes' integers, c_bool, c_float and c_double, and structures of those"
        return f"ctypes' {kind.__name__}", f"{advice}; for an array, pass np.ctypeslib.as_array of it"
    if not homes[0].startswith(("numba.", "numba_cuda.")):
        return None
    if kind.__name__ in _NUMBA_ADVICE:
        return _NUMBA_ADVICE[kind.__name__]
    if ".types" in homes[0]:
        return "a Numba type that is no number", "use a number's type, such as np.float64"
    if ".cuda" in homes[0] or ".cuda" in str(getattr(value, "__module__", "")):
        return "a part of numba.cuda that pyker lacks", _CUDA_ADVICE
    return None


def describe_unusable(value: object) -> tuple[str, str]:
    """What it is, with its article, and what to do instead."""
    kind = type(value)
    name = _with_article(kind.__name__)
    if value is NotImplemented:
        return "an attribute that takes code to compute", "read it before the call, and pass its value"
    if isinstance(value, Unsure):
        return "a global that only running the file would determine", value.reason
    if isinstance(value, np.ndarray):
        return _describe_array(value)
    if described := _library_advice(value):
        return described
    if is_foreign(value):
        return f"{name} of another library", "convert it with pk.asarray, or pass it to the call itself"
    if isinstance(value, np.void):
        return "a NumPy record", "pass the array that holds it, and its index"
    if isinstance(value, np.generic):
        return f"a NumPy {value.dtype}", f"kernels have {DTYPES}"
    if kind is int:
        advice = "np.uint64 holds values up to 2**64 - 1, and a global or a pk.const argument up to 2**126"
        return "an int that does not fit in 64 bits", advice
    if isinstance(value, enum.Enum):
        return f"a member of the enum {kind.__name__}", "write .value after its name"
    if _draws_numbers(value):
        advice = (
            "give each item a generator of its own: rng = pk.random.stream(seed, i); "
            "@pk.jit takes random and np.random"
        )
        return "a source of random numbers", advice
    if isinstance(value, int | float):
        return name, f"convert it with {'int' if isinstance(value, int) else 'float'}()"
    if isinstance(value, tuple):
        return f"{name}, which does not behave as a plain tuple does", "convert it with tuple()"
    if isinstance(value, list | range):
        return name, "make it an array with np.asarray, or a tuple"
    if isinstance(value, MethodType):
        return "a method", "use a plain function, and pass it the values that it needs"
    if callable(value):
        if hasattr(kind, "py_func") or kind.__module__.startswith("numba"):
            return "a Numba function", "write it as a plain function"
        if kind.__module__ == "pyker._vectorize.generalised":
            return "a guvectorized function", "call its __wrapped__ function on each row, with its outputs"
        if isinstance(value, np.ufunc):
            return "a compiled function", _UFUNC_ADVICE
        if isinstance(value, BuiltinFunctionType):
            return "a compiled function", "a kernel can call math, clrt and plain Python functions"
        return f"{name} object", "a kernel can call only plain functions and lambdas"
    return name, "a kernel takes numbers, arrays, None, functions, and tuples and dataclasses of those"


def argument_error(kernel: str, parameter: str, value: object) -> Exception:
    what, advice = describe_unusable(value)
    kind = ForeignArrayError if is_foreign(value) else OverflowError if type(value) is int else TypeError
    return kind(f"{kernel}(): the argument '{parameter}' is {what}; {advice}")
