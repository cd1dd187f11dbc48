"""A random function through the C API, against NumPy."""

import ctypes
import importlib
import re
from ctypes import byref, c_double, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pyker as pk
from random_functions.check import make_arguments, text_of

from .compiling import annotated, compile_text

DTYPES = {np.dtype(name): number for name, number in [("?", 1), ("i8", 5), ("f8", 12)]}
ARRAY, PYTHON, NUMPY = 1, 2, 3
UNSUPPORTED = 7


class Payload(ctypes.Union):
    _fields_ = (("array", c_void_p), ("integer", c_int64), ("real", c_double))


class Value(ctypes.Structure):
    _fields_ = (("kind", c_int32), ("dtype", c_int32), ("payload", Payload))


def _library():
    """The one that CMake would link."""
    folder = Path(pk.get_cmake_dir())
    settings = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.cmake"))
    (location,) = re.findall(r'IMPORTED_LOCATION\w* "(.+)"', settings)
    return ctypes.CDLL(location if Path(location).is_file() else str(folder.parents[1] / Path(location).name))


def _wrap(library, array):
    handle = c_void_p()
    shape = (c_int64 * array.ndim)(*array.shape)
    assert (
        library.pyker_array_wrap_host(
            c_void_p(array.ctypes.data), DTYPES[array.dtype], array.ndim, shape, byref(handle)
        )
        == 0
    )
    return handle


def _value_of(library, argument):
    if isinstance(argument, np.ndarray):
        return Value(ARRAY, 0, Payload(array=_wrap(library, argument)))
    if isinstance(argument, int):
        return Value(PYTHON, DTYPES[np.dtype("i8")], Payload(integer=argument))
    return Value(NUMPY, DTYPES[argument.dtype], Payload(real=argument))


def _read(library, value, like):
    if value.kind != ARRAY:
        return value.payload.real if value.dtype == DTYPES[np.dtype("f8")] else value.payload.integer
    copy = np.empty(like.shape, like.dtype)
    assert library.pyker_array_copy(_wrap(library, copy), c_void_p(value.payload.array)) == 0, (
        "a result's shape or type"
    )
    return copy


def _without_lists(text):
    """C takes no list, and a result has one type."""
    body, _, results = (
        re.sub(r"history\.append\(", "(", text).replace("history = []", "pass").rpartition("return ")
    )
    kept = (name for name in results.strip().split(", ") if name != "history")
    return (
        body
        + "return "
        + ", ".join(f"float({name})" if name in ("s", "top", "total", "seen") else name for name in kept)
        + "\n"
    )


def check(seed, folder):
    plain, compiled = (
        [each.copy() if isinstance(each, np.ndarray) else each for each in make_arguments(seed)] for _ in "12"
    )
    text = annotated(_without_lists(text_of(seed)), "function", "@pk.jit", plain)
    errors = compile_text(
        folder, f"function_{seed}", f"import numpy as np\nimport pyker as pk\n{text}", "--emit", "c"
    )
    assert not errors, errors
    package_folder = folder / f"function_{seed}_cl"
    if not (package_folder / "programs.json").exists():
        return "needs Python"
    try:
        wanted = importlib.import_module(f"function_{seed}").function.__wrapped__(*plain)
    except (IndexError, ValueError):
        return "raises in Python"
    library = _library()
    library.pyker_error_message.restype = ctypes.c_char_p
    package = c_void_p()
    assert library.pyker_package_load(bytes(package_folder), byref(package)) == 0
    values = (Value * len(compiled))(*(_value_of(library, each) for each in compiled))
    results = (Value * len(wanted))()
    status = library.pyker_run_function(
        package, b"function", values, c_size_t(len(values)), None, results, c_size_t(len(results))
    )
    if status == UNSUPPORTED:
        return "is refused at the call"
    assert status == 0, library.pyker_error_message()
    got = [_read(library, *pair) for pair in zip(results, wanted, strict=True)]
    for ours, theirs in zip([*got, *compiled], [*wanted, *plain], strict=True):
        np.testing.assert_array_equal(ours, theirs)
    return "agrees"
