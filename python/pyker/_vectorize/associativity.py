"""Recognises the functions of two numbers that a reduction may regroup."""

from __future__ import annotations

import ast
import builtins
import copy
import enum
import math
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from pyker._source.function_text import matching_text


class Form(enum.Enum):
    """The numbers for which a function is associative, apart from the rounding of floats."""

    ALWAYS = enum.auto()
    # A part of a product of floats may overflow where the whole does not.
    INTEGERS = enum.auto()
    FLOATS = enum.auto()
    # A comparison with a NaN is false, so which operand stays depends on where the NaN is.
    WITHOUT_NAN = enum.auto()


# Each also stands for its mirror image, with x and y exchanged.
_TEXTS = {
    Form.ALWAYS: "x + y; x & y; x | y; x ^ y; x and y; x or y; add(x, y); maximum(x, y); minimum(x, y); "
    "fmax(x, y); fmin(x, y); bitwise_and(x, y); bitwise_or(x, y); bitwise_xor(x, y); gcd(x, y)",
    Form.INTEGERS: "x * y; multiply(x, y)",
    Form.FLOATS: "hypot(x, y); logaddexp(x, y); sqrt(x * x + y * y); sqrt(x ** 2 + y ** 2)",
    Form.WITHOUT_NAN: "max(x, y); min(x, y); x if x > y else y; x if x >= y else y; x if x < y else y; "
    "x if x <= y else y; y if x > y else x; y if x >= y else x; y if x < y else x; y if x <= y else x",
}
_FORMS = {text: form for form, texts in _TEXTS.items() for text in texts.split("; ")}


def _returned(body: list[ast.stmt]) -> ast.expr | None:
    """The body as one expression."""
    match body:
        case [ast.Expr(ast.Constant()), *rest]:
            return _returned(rest)
        case [ast.Return(value), *_]:
            return value
        case [ast.If(test, if_true, if_false), *rest]:
            first, second = _returned(if_true), _returned(if_false + rest)
            return ast.IfExp(test, first, second) if first and second else None
    return None


def _resolved(function: FunctionType, node: ast.expr) -> object:
    """What a name from outside the function, or a module's attribute, is now."""
    if isinstance(node, ast.Attribute):
        module = _resolved(function, node.value)
        return vars(module).get(node.attr) if isinstance(module, ModuleType) else None
    code = function.__code__
    if not isinstance(node, ast.Name) or node.id in code.co_varnames:
        return None
    if node.id in code.co_freevars and function.__closure__:
        return function.__closure__[code.co_freevars.index(node.id)].cell_contents
    return function.__globals__.get(node.id, vars(builtins).get(node.id))


def _library_name(value: object) -> str:
    is_known = isinstance(value, np.ufunc) or any(
        value is each for each in (max, min, math.gcd, math.hypot, math.sqrt)
    )
    name: str = getattr(value, "__name__", "") if is_known else "unknown"
    return name if not isinstance(value, np.ufunc) or getattr(np, name, None) is value else "unknown"


class _Normaliser(ast.NodeTransformer):
    """Gives parameters and the library's functions the names that the table has."""

    def __init__(self, function: FunctionType, names: str) -> None:
        self._function = function
        self._names = dict(zip(function.__code__.co_varnames, names, strict=False))

    def visit_Name(self, node: ast.Name) -> ast.Name:
        return ast.Name(self._names.get(node.id, "unknown"))

    def visit_Call(self, node: ast.Call) -> ast.Call:
        callee = ast.Name(_library_name(_resolved(self._function, node.func)))
        return ast.Call(callee, [self.visit(each) for each in node.args], node.keywords)


def _form_of(function: FunctionType) -> Form | None:
    text = matching_text(function)
    definition = text.definition_of(function.__code__) if text else None
    if definition is None:
        return None
    result = definition.body if isinstance(definition, ast.Lambda) else _returned(definition.body)
    if result is None:
        return None
    spellings = (
        ast.unparse(_Normaliser(function, names).visit(copy.deepcopy(result))) for names in ("xy", "yx")
    )
    return next((_FORMS[each] for each in spellings if each in _FORMS), None)


def is_associative(function: FunctionType, dtype: np.dtype[Any], array: Any) -> bool:
    """Whether it can be shown to be so on the elements of `array`, each converted to `dtype`."""
    form = _form_of(function)
    if form is Form.WITHOUT_NAN:
        return dtype.kind in "biu" or not np.isnan(array).any()
    return form is Form.ALWAYS or dtype.kind in {Form.INTEGERS: "biu", Form.FLOATS: "f", None: ""}[form]
