"""`pk.extern`: an OpenCL C function that kernels and loops can call."""

from __future__ import annotations

import dis
import functools
import os
from collections.abc import Callable, Collection
from types import FunctionType
from typing import Any, NamedTuple

from pyker._annotations import read_annotations
from pyker._interop.c_text import Origin, origin_of
from pyker._source.introspection import has_star_parameters, parameter_names
from .decorators import Picklable, require_function


def _is_stub(function: FunctionType) -> bool:
    """Whether its body is only `...`, `pass` or a docstring."""
    idle = "RESUME", "NOP", "COPY_FREE_VARS", "RETURN_VALUE"
    return all(
        each.opname in idle or (each.opname.endswith("_CONST") and each.argval is None)
        for each in dis.get_instructions(function)
    )


class Parameter(NamedTuple):
    name: str
    dtype: str
    length: int  # Of a vector; else 1.
    is_array: bool


class Declaration(NamedTuple):
    """What the extension reads as a frontend::ExternDeclaration."""

    name: str
    c_name: str
    result: Parameter | None
    parameters: tuple[Parameter, ...]
    writes: tuple[str, ...] | None
    file: str
    line: int
    text: str


def _parameters_of(function: FunctionType) -> dict[str, Parameter]:
    """By name, with "return" unless that is None."""
    names = parameter_names(function)
    if has_star_parameters(function) or function.__defaults__ or function.__code__.co_kwonlyargcount:
        raise TypeError(f"{function.__name__} stands for a C function, so it takes only plain parameters")
    if function.__annotations__.get("return", "") not in (None, "None"):
        names += ("return",)
    types = {}
    for name, annotation in zip(names, read_annotations(function, names), strict=True):
        if annotation is None or annotation.is_const:
            what = "its result" if name == "return" else repr(name)
            raise TypeError(
                f"@extern needs a type for {what} in {function.__name__}, such as pk.float32, pk.float4 or "
                f"{'None' if name == 'return' else 'pk.float32[:]'}"
            )
        is_array = annotation.rank is not None and annotation.rank > bool(annotation.lanes)
        types[name] = Parameter(name, annotation.dtype, annotation.lanes or 1, is_array)
    return types


def _declaration(
    function: FunctionType, text: str, origin: Origin, name: str, writes: Collection[str] | None
) -> Declaration:
    types = _parameters_of(function)
    result = types.pop("return", None)
    for each in writes or ():
        if each not in types or not types[each].is_array:
            raise ValueError(f"writes names {each!r}, which is no array parameter of {function.__name__}")
    written = None if writes is None else tuple(writes)
    file, text = (each.encode(errors="replace").decode() for each in (os.path.basename(origin.file), text))
    return Declaration(
        function.__name__, name, result, tuple(types.values()), written, file, origin.line, text
    )


class Extern(Picklable):
    """An OpenCL C function. On the host, the body of the Python function stands in for it."""

    __name__: str
    __qualname__: str

    def __init__(self, function: FunctionType, declaration: Declaration) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        self._declaration = declaration

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _is_stub(self._function):
            raise RuntimeError(
                f"{self.__name__} is OpenCL C, so only a kernel or a loop on an OpenCL device can call it. "
                "Give the Python function a body, and the host runs that"
            )
        return self._function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<extern {self.__module__}.{self.__qualname__}>"


def extern(
    text: str, /, *, name: str | None = None, writes: Collection[str] | None = None
) -> Callable[[Callable[..., Any]], Extern]:
    """Declare a function that `text`, which is OpenCL C, defines. The annotations give its types.

    `name` is its name in C, if that differs. `writes` names the arrays that it stores to; by default, those
    whose pointers are not `const`.
    """
    if not isinstance(text, str) or "\0" in text:
        raise TypeError('write @pk.extern("""...""") with the OpenCL C in a string that has no NUL')
    if isinstance(writes, str):
        writes = (writes,)
    origin = origin_of(text)

    def decorate(target: Callable[..., Any]) -> Extern:
        function = require_function(target, "extern")
        c_name = function.__name__ if name is None else name
        if not (isinstance(c_name, str) and c_name.isascii() and c_name.isidentifier()):
            raise ValueError(f"{c_name!r} is no name of a C function: give one with name=")
        return Extern(function, _declaration(function, text, origin, c_name, writes))

    return decorate
