"""Work sizes as `@bind` takes them."""

from __future__ import annotations

import functools
import operator
import sys
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

from pyker._source.introspection import closure_cells, code_objects, has_star_parameters, parameter_names

SIZE_NAMES = ("global_work_size", "local_work_size", "global_work_offset")


def round_up(n: int, m: int, /) -> int:
    """The smallest multiple of `m` that is at least `n`."""
    count, multiple = operator.index(n), operator.index(m)
    return count + -count % multiple


class Binding(NamedTuple):
    """A tuple of sizes, or a function that gives them from the kernel's parameters at `positions`."""

    value: Any
    positions: tuple[int, ...] = ()
    # "size" or "shape", if the function only reads that from its parameter.
    attribute: str = ""


def _fixed_sizes(name: str, value: Any) -> tuple[int, ...]:
    items = value if isinstance(value, tuple | list) else (value,)
    try:
        if any(isinstance(item, bool) for item in items):
            raise TypeError
        sizes = tuple(operator.index(item) for item in items)
    except TypeError:
        raise TypeError(
            f"{name} must be an integer, a tuple of integers, an expression in a string or a lambda, "
            f"not {value!r}"
        ) from None
    if not 1 <= len(sizes) <= 3:
        raise ValueError(f"{name} must have 1 to 3 dimensions, not {len(sizes)}")
    least = 1 if name == "local_work_size" else 0
    if min(sizes) < least or max(sizes) >= 2**48:
        raise ValueError(f"{name} must be at least {least} and below 2**48, not {value!r}")
    return sizes


@functools.lru_cache(maxsize=1024)
def _names_in(name: str, expression: str) -> frozenset[str]:
    try:
        code = compile(expression.strip(), f"<{name}>", "eval", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise ValueError(f"{name} {expression!r} is not a Python expression: {error.args[0]}") from None
    return frozenset(used for part in code_objects(code) for used in part.co_names)


@functools.lru_cache(maxsize=1024)
def _compile(name: str, expression: str, parameters: tuple[str, ...], cells: tuple[str, ...]) -> CodeType:
    text = f"lambda {', '.join(cells)}: lambda {', '.join(parameters)}: ({expression.strip()}\n)"
    _, _, inner, *_ = code_objects(compile(text, f"<{name} {expression!r}>", "eval", dont_inherit=True))
    return inner


def _function_for(kernel: FunctionType, name: str, expression: str) -> FunctionType:
    """A lambda that is written, in effect, inside the kernel."""
    used = _names_in(name, expression)
    parameters = tuple(parameter for parameter in parameter_names(kernel) if parameter in used)
    offered = {"round_up": round_up, "pk": sys.modules["pyker"]}
    cells = {key: CellType(value) for key, value in offered.items() if key not in kernel.__globals__}
    cells.update(closure_cells(kernel))
    code = _compile(name, expression, parameters, tuple(cells))
    return FunctionType(code, kernel.__globals__, closure=tuple(cells[free] for free in code.co_freevars))


def check_binding(name: object, value: object) -> None:
    """All that can be checked without the kernel."""
    if not isinstance(name, str) or name not in SIZE_NAMES:
        raise ValueError(f"cannot bind {name!r}: the names are {', '.join(SIZE_NAMES)}")
    if isinstance(value, str):
        _names_in(name, value)
    elif not isinstance(value, FunctionType):
        _fixed_sizes(name, value)


def make_binding(kernel: FunctionType, name: str, value: object) -> Binding:
    if isinstance(value, str):
        holder, _, attribute = value.partition(".")
        value = _function_for(kernel, name, value)
        if attribute in ("size", "shape") and holder in parameter_names(kernel) and name == SIZE_NAMES[0]:
            return Binding(value, (parameter_names(kernel).index(holder),), attribute)
    if not isinstance(value, FunctionType):
        return Binding(_fixed_sizes(name, value))

    if has_star_parameters(value) or value.__code__.co_kwonlyargcount:
        raise TypeError(f"the function for {name} must have only plain parameters, named as the kernel's are")
    parameters = parameter_names(kernel)
    wanted = list(parameter_names(value))
    # `lambda a, n=n: ...` keeps a value for later, and asks nothing of the kernel.
    required = len(wanted) - len(value.__defaults__ or ())
    while len(wanted) > required and wanted[-1] not in parameters:
        wanted.pop()
    for parameter in wanted:
        if parameter not in parameters:
            raise TypeError(
                f"the function for {name} takes {parameter!r}, which is not a parameter of "
                f"{kernel.__name__}({', '.join(parameters)})"
            )
    return Binding(value, tuple(parameters.index(parameter) for parameter in wanted))


def make_bindings(kernel: FunctionType, values: dict[str, object]) -> tuple[Binding | None, ...]:
    """One for each of SIZE_NAMES. Those that are fixed must agree in rank."""
    bindings = {name: make_binding(kernel, name, value) for name, value in values.items()}
    fixed = {name: binding.value for name, binding in bindings.items() if isinstance(binding.value, tuple)}
    if len({len(sizes) for sizes in fixed.values()}) > 1:
        listed = " and ".join(f"{name} {sizes}" for name, sizes in fixed.items())
        raise ValueError(f"{listed} must have the same number of dimensions")
    return tuple(bindings.get(name) for name in SIZE_NAMES)
