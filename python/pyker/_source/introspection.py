"""Reading a function's parameters and closure, and a class's attributes, without running any code."""

from collections.abc import Iterator
from types import CellType, CodeType, FunctionType

_HAS_STAR_PARAMETERS = 0x04 | 0x08  # CO_VARARGS | CO_VARKEYWORDS


def parameter_names(function: FunctionType) -> tuple[str, ...]:
    """The positional parameters, then the keyword-only ones."""
    code = function.__code__
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def has_star_parameters(function: FunctionType) -> bool:
    return bool(function.__code__.co_flags & _HAS_STAR_PARAMETERS)


def closure_cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def class_attribute(kind: type, name: str) -> object:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """`code` and all that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)
