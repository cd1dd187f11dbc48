"""pyker's number types, and what the annotations of a kernel's parameters mean."""

from __future__ import annotations

import sys
from types import FrameType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from ._scopes import closure_cells


class AnnotationError(TypeError):
    """One of pyker's own annotations is misspelt."""


class Annotation(NamedTuple):
    dtype: str = ""
    rank: int | None = None  # None for a scalar.
    weak: bool = False
    scalar_class: type | None = None
    is_const: bool = False

    def __repr__(self) -> str:
        if self.is_const:
            return "pyker.const"
        name = "bool_" if self.dtype == "bool" else self.dtype
        return f"pyker.{name}" + ("" if self.rank is None else f"[{', '.join(':' * self.rank) or '()'}]")


class ScalarType:
    """A dtype, a cast and an annotation in one. `float32[:, :]` annotates an array of rank 2."""

    def __init__(self, name: str) -> None:
        self.dtype = np.dtype(name)
        self._name = name
        self._annotation = Annotation(self.dtype.name, scalar_class=self.dtype.type)

    def __call__(self, value: Any = 0, /) -> Any:
        return self.dtype.type(value)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> Any:
        slices = axes if isinstance(axes, tuple) else (axes,)
        if not all(isinstance(axis, slice) and axis == slice(None) for axis in slices):
            raise AnnotationError(f"write one ':' for each axis, as in {self}[:, :], or {self}[()] for none")
        return Annotation(self._annotation.dtype, len(slices))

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
float32 = ScalarType("float32")
float64 = ScalarType("float64")

const: Any = Annotation(is_const=True)

SCALAR_TYPES = {
    kind.dtype.name: kind
    for kind in (bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64)
}
_NUMPY_CLASSES: dict[type, ScalarType] = {
    np.dtype(code).type: SCALAR_TYPES[np.dtype(code).name] for code in "?bhilqBHILQfd"
}
_PYTHON_CLASSES: dict[type, str] = {bool: "bool", int: "int64", float: "float64"}


def scalar_type_of(value: object) -> ScalarType | None:
    """For one of pyker's types, or NumPy's class for one."""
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


def _evaluate(text: str, function: FunctionType) -> object:
    names = _enclosing_locals(function)
    for name, cell in closure_cells(function).items():
        try:
            names[name] = cell.cell_contents
        except ValueError:  # Not assigned yet.
            continue
    package = sys.modules[__package__]
    try:
        return eval(text, {"pk": package, "pyker": package, "np": np, **function.__globals__}, names)
    except Exception as error:
        # Other annotations are for other tools, and need not make sense at run time.
        if isinstance(error, AnnotationError) or getattr(error, "obj", None) is package:
            raise
        return None


def _interpret(annotation: object, function: FunctionType) -> Annotation | None:
    for _ in range(2):  # A quoted annotation that is postponed too is a string in a string.
        if isinstance(annotation, str):
            annotation = _evaluate(annotation, function)
    if isinstance(annotation, Annotation):
        return annotation
    if isinstance(annotation, type) and annotation in _PYTHON_CLASSES:
        return Annotation(_PYTHON_CLASSES[annotation], weak=True, scalar_class=annotation)
    kind = scalar_type_of(annotation)
    return None if kind is None else kind._annotation


def read_annotations(function: FunctionType, parameters: tuple[str, ...]) -> tuple[Annotation | None, ...]:
    """For each parameter, its annotation if that is one of pyker's."""
    written = function.__annotations__
    return tuple(_interpret(written.get(name), function) for name in parameters)
