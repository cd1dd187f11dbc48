"""A function made with `numba.stencil`, as loops over the interior of its first array."""

from __future__ import annotations

import ast
import copy
import textwrap
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numpy as np

from pyker._reflection import NumbaFunction
from pyker._source.from_source import from_source
from pyker._source.function_text import matching_text, record_of
from pyker._source.introspection import closure_cells
from .numba_wrappers import UnmatchedError, Wrappers


def _body_of(function: FunctionType) -> ast.Module:
    """A copy, which may be changed."""
    text = matching_text(function)
    definition = text.definition_of(function.__code__) if text else None
    if definition is None:
        raise UnmatchedError
    statements: Any = [ast.Return(definition.body)] if isinstance(definition, ast.Lambda) else definition.body
    return ast.Module(copy.deepcopy(statements), [])


def _relative_subscripts(body: ast.Module, names: Sequence[str]) -> list[tuple[str, ast.Subscript]]:
    """Whether Numba offsets any other use of such an array depends on its optimisations."""
    nodes = list(ast.walk(body))
    found = [
        (node.value.id, node)
        for node in nodes
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name) and node.value.id in names
    ]
    arrays = {name for name, _ in found}
    plain = {node.value for _, node in found if isinstance(node.ctx, ast.Load)}
    plain |= {node.value for node in nodes if isinstance(node, ast.Attribute)}
    for node in nodes:
        is_stray = isinstance(node, ast.Name) and node.id in arrays and node not in plain
        if is_stray or isinstance(node, ast.Lambda | ast.FunctionDef | ast.comprehension):
            raise UnmatchedError
    return found


def _borders(reaches: Any, indices: Sequence[ast.expr]) -> list[tuple[int, int]]:
    """For each axis, how many elements at its start and at its end are not computed."""
    if reaches is None:
        try:
            offsets = np.array([np.atleast_1d(ast.literal_eval(index)) for index in indices])
        except ValueError:
            raise UnmatchedError from None
        reaches = zip(offsets.min(axis=0), offsets.max(axis=0), strict=True)
    return [(max(0, -int(low)), max(0, int(high))) for low, high in reaches]


def _moved(offset: ast.expr, counter: str) -> ast.expr:
    if not isinstance(offset, ast.Slice):
        return ast.BinOp(ast.Name(counter), ast.Add(), offset)
    if offset.lower is None or offset.upper is None or offset.step is not None:
        raise UnmatchedError
    return ast.Slice(_moved(offset.lower, counter), _moved(offset.upper, counter))


def _absolute(index: ast.expr, counters: Sequence[str]) -> ast.expr:
    if len(counters) == 1:
        return _moved(index, counters[0])
    parts = [ast.Subscript(index, ast.Constant(axis)) for axis in range(len(counters))]
    offsets = index.elts if isinstance(index, ast.Tuple) else parts
    if len(offsets) != len(counters):
        raise UnmatchedError
    return ast.Tuple(list(map(_moved, offsets, counters)))


def _with_body(
    function: FunctionType, body: ast.Module, name: str, parameters: Sequence[str]
) -> FunctionType:
    """A function with the same globals and closure."""
    cells = closure_cells(function)
    lines = f"def {name}({', '.join(parameters)}):\n{textwrap.indent(ast.unparse(body), '    ')}"
    text = f"def enclosing({', '.join(cells)}):\n{textwrap.indent(lines, '    ')}\n    return {name}"
    made = from_source(text, name=f"stencil {function.__name__}").enclosing(*cells)
    record_of(made)  # The text goes with its module.
    closure = tuple(cells[each] for each in made.__code__.co_freevars)
    return FunctionType(made.__code__, function.__globals__, closure=closure)


def for_stencil(stencil: Any) -> NumbaFunction:
    function, options = stencil.kernel_ir.func_id.func, stencil.options
    text, body = Wrappers(function), _body_of(function)
    standard = options.get("standard_indexing", ())
    subscripts = _relative_subscripts(body, [name for name in text.parameters if name not in standard])
    relative = dict(subscripts)
    if not relative or text.parameters[0] in standard or "out" in text.parameters:
        raise UnmatchedError
    first = text.parameters[0]
    borders = _borders(options.get("neighborhood"), [node.slice for _, node in subscripts])

    counters = [text.fresh(f"i{axis}") for axis in range(len(borders))]
    for _, node in subscripts:
        node.slice = _absolute(node.slice, counters)
    at_index = _with_body(function, body, text.fresh("stencil"), [*text.parameters, *counters])
    element = text.name("element", at_index)

    def call_at(centre: list[str]) -> str:
        return f"{element}({text.arguments}, {', '.join(centre)})"

    numpy = text.name("np", np)
    sample, returns, never = map(text.fresh, ("sample", "returns", "never"))
    cval = options.get("cval", 0)
    fill = text.name("cval", float(str(cval)) if isinstance(cval, np.floating) else cval)  # As Numba's text.
    lines = []
    for name in relative:
        tests = [f"{name}.shape[{axis}] < {first}.shape[{axis}]" for axis in range(len(borders))]
        lines += [
            f"if {name}.ndim != {len(borders)}:",
            f"    raise ValueError('the stencil needs {len(borders)} dimensions in {name}')",
            f"if {' or '.join(tests)}:",
            f"    raise ValueError('{name} is smaller than the first array of the stencil')",
        ]
    lines += [
        "if out is None:",
        # A branch that never runs gives `sample` the type of the result, unless the call is sure to raise.
        f"    {sample} = {returns} = {never} = False",
        f"    if {never}:",
        f"        {sample} = {call_at([str(start) for start, _ in borders])}",
        f"        {returns} = 1",
        f"    if {numpy}.asarray({returns}).itemsize == 1:",
        "        raise ValueError('the stencil fails at the first element: is the array too small for it?')",
        f"    out = {numpy}.full({first}.shape, {fill}, {numpy}.asarray({sample}).dtype)",
        *(["else:", f"    out[:] = {fill}"] if "cval" in options else []),
    ]
    for axis, (start, end) in enumerate(borders):
        interior = f"{text.name('range', range)}({start}, {first}.shape[{axis}] - {end})"
        lines.append(f"{'    ' * axis}for {counters[axis]} in {interior}:")
    lines += [f"{'    ' * len(borders)}out[{', '.join(counters)}] = {call_at(counters)}", "return out"]
    return NumbaFunction(text.function(*lines, more_parameters="out=None"), {})
