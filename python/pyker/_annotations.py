"""pyker's number types, and what the annotations of a kernel's parameters mean."""

from __future__ import annotations

import sys
from types import FrameType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ._source.introspection import closure_cells


class AnnotationError(TypeError):
    """One of pyker's own annotations is misspelt."""


class Alternatives(tuple[Any, ...]):
    """What `|` makes of our types. It asks nothing of a call, and tells `pyker compile` what to expect."""

    def __or__(self, other: object) -> Alternatives:
        return Alternatives((*self, other))


def _either(one: object, other: object) -> Alternatives:
    return Alternatives((one, other))


class Annotation(NamedTuple):
    """What an annotation asks of an argument. `pk.const` asks that its value be compiled in."""

    dtype: str = ""
    rank: int | None = None  # None for a scalar.
    weak: bool = False
    scalar_class: type | None = None
    is_const: bool = False
    lanes: int = 0  # If the last axis is a vector, its length.

    def __or__(self, other: object) -> Alternatives:
        return _either(self, other)

    def __repr__(self) -> str:
        if self.is_const:
            return "pyker.const"
        if self.lanes and self.rank:
            axes = ", ".join(":" * (self.rank - 1))
            return f"pyker.{vector_name(self.dtype, self.lanes)}" + (axes and f"[{axes}]")
        name = "bool_" if self.dtype == "bool" else self.dtype
        return f"pyker.{name}" + ("" if self.rank is None else f"[{', '.join(':' * self.rank) or '()'}]")


def count_axes(kind: object, axes: slice | tuple[slice, ...]) -> int:
    """The rank that `kind[axes]` names."""
    slices = axes if isinstance(axes, tuple) else (axes,)
    if not all(isinstance(axis, slice) and axis == slice(None) for axis in slices):
        raise AnnotationError(f"write one ':' for each axis, as in {kind}[:, :], or {kind}[()] for none")
    return len(slices)


class ScalarType:
    """A dtype, a cast and an annotation in one. `float32[:, :]` annotates an array of rank 2."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)
        self._name = name
        self._annotation = Annotation(self.dtype.name, scalar_class=self.dtype.type)

    def __call__(self, *value_or_parts: Any) -> Any:
        return self.dtype.type(*value_or_parts)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Any:
        return Annotation(self._annotation.dtype, count_axes(self, axes))

    __or__ = __ror__ = _either

    def __repr__(self) -> str:
        return f"pyker.{self._name}"

    def __reduce__(self) -> str:
        return self._name


bool_ = ScalarType("bool_")
int8 = ScalarType("int8")
int16 = ScalarType("int16")
int32 = ScalarType("int32")
int64 = ScalarType("int64")
uint8 = ScalarType("uint8")
uint16 = ScalarType("uint16")
uint32 = ScalarType("uint32")
uint64 = ScalarType("uint64")
float16 = ScalarType("float16")
float32 = ScalarType("float32")
float64 = ScalarType("float64")
complex64 = ScalarType("complex64")
complex128 = ScalarType("complex128")

const: Any = Annotation(is_const=True)

_INTEGERS = int8, int16, int32, int64, uint8, uint16, uint32, uint64
SCALAR_TYPES = {
    kind.dtype.name: kind for kind in (bool_, *_INTEGERS, float16, float32, float64, complex64, complex128)
}
_NUMPY_CLASSES: dict[type, ScalarType] = {
    np.dtype(code).type: SCALAR_TYPES[np.dtype(code).name] for code in "?bhilqBHILQefdFD"
}
_PYTHON_CLASSES: dict[type, str] = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
# fmt: off
OPENCL_NAMES = {
    "int8": "char", "uint8": "uchar", "int16": "short", "uint16": "ushort", "int32": "int", "uint32": "uint",
    "int64": "long", "uint64": "ulong", "float16": "half", "float32": "float", "float64": "double",
}
# fmt: on

# The parameters that the host must view as vectors. Annotations cannot always be read again later.
vector_parameters: WeakKeyDictionary[FunctionType, list[str]] = WeakKeyDictionary()


def vector_name(element: str, lanes: int) -> str:
    """OpenCL's name, unless that is NumPy's for a number: `float16` is one, so 16 floats are `float32x16`."""
    name = f"{OPENCL_NAMES[element]}{lanes}"
    return f"{element}x{lanes}" if name in SCALAR_TYPES else name


def scalar_type_of(value: object) -> ScalarType | None:
    """pyker's type, given that or NumPy's class for it."""
    if isinstance(value, ScalarType):
        return value
    return _NUMPY_CLASSES.get(value) if isinstance(value, type) else None


def _enclosing_locals(function: FunctionType) -> dict[str, Any]:
    """Names that only an annotation uses are in no closure, but the frame that ran `def` has them."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if any(constant is function.__code__ for constant in frame.f_code.co_consts):
            return {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)
        frame = frame.f_back
    return {}


def enclosing_names(function: FunctionType) -> dict[str, Any]:
    """All that the function's annotations can name."""
    names = _enclosing_locals(function)
    for name, cell in closure_cells(function).items():
        try:
            names[name] = cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    package = sys.modules["pyker"]
    return {"pk": package, "pyker": package, "np": np, **function.__globals__, **names}


def _evaluate(text: str, function: FunctionType) -> object:
    try:
        return eval(text, enclosing_names(function))
    except Exception as error:
        # Other annotations are for other tools, and need not make sense at run time.
        if isinstance(error, AnnotationError) or getattr(error, "obj", None) is sys.modules["pyker"]:
            raise
        return None


def interpret_annotation(annotation: object, function: FunctionType) -> Annotation | None:
    for _ in range(2):  # A quoted annotation that is postponed too is a string in a string.
        if isinstance(annotation, str):
            annotation = _evaluate(annotation, function)
    if isinstance(annotation, Annotation):
        return annotation
    if isinstance(annotation, type) and annotation in _PYTHON_CLASSES:
        return Annotation(_PYTHON_CLASSES[annotation], weak=True, scalar_class=annotation)
    # Our scalar and vector types carry their own.
    carried = getattr(scalar_type_of(annotation) or annotation, "_annotation", None)
    return carried if isinstance(carried, Annotation) else None


def read_annotations(function: FunctionType, parameters: tuple[str, ...]) -> tuple[Annotation | None, ...]:
    """Each parameter's annotation, if that is one of pyker's."""
    written = function.__annotations__
    found = {name: interpret_annotation(written.get(name), function) for name in parameters}
    if vectors := [name for name, annotation in found.items() if annotation and annotation.lanes]:
        vector_parameters[function] = vectors
    return tuple(found.values())
