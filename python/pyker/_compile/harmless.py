"""Compiles a statement so that it can only compute: it reads no file, prints nothing and starts nothing."""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
from collections.abc import Container
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from pyker._jit.prediction import has_outside_effects
from pyker._source.parsing import recompile

CHECK = "__pyker_check__"
LIBRARIES = frozenset([
    "__future__", "abc", "builtins", "cmath", "collections", "cython", "dataclasses", "enum", "fractions",
    "functools", "itertools", "math", "numba", "numpy", "operator", "pyker", "typing",
])  # fmt: skip
_BUILTINS = frozenset([
    "abs", "all", "any", "bool", "bytes", "chr", "classmethod", "complex", "dict", "divmod", "enumerate",
    "filter", "float", "format", "frozenset", "getattr", "hasattr", "int", "isinstance", "issubclass",
    "iter", "len", "list", "map", "max", "min", "next", "object", "ord", "pow", "property", "range", "repr",
    "reversed", "round", "set", "slice", "sorted", "staticmethod", "str", "sum", "super", "tuple", "type",
    "zip",
])  # fmt: skip
_OURS = frozenset(["bind", "extern", "jit", "kernel", "offload", "round_up", "task", "vectorize"])
_OUR_TYPES = "pyker._annotations", "pyker._vectors"
_UNSURE_IN_NUMPY = "numpy.random", "numpy.ctypeslib", "numpy.testing", "numpy.f2py", "numpy.lib.format"
_MAY_CALL_ARGUMENTS = "builtins", "functools", "itertools", "numpy", "operator"
_NEVER_CALL_ARGUMENTS = "classmethod", "isinstance", "property", "staticmethod", "super", "type"


class NeedsRunningError(Exception):
    """Its text completes "line 3 of kernels.py ..."."""


class _CallChecker(ast.NodeTransformer):
    def __init__(self) -> None:
        self._depth = 0

    def _checked(self, callee: ast.expr) -> ast.expr:
        call = ast.Call(ast.Name(CHECK, ast.Load()), [callee, ast.Constant(self._depth > 0)], [])
        return ast.copy_location(call, callee)

    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.func = self._checked(node.func)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.ClassDef) -> ast.AST:
        body, node.body = node.body, []
        self.generic_visit(node)
        node.decorator_list = [self._checked(each) for each in node.decorator_list]
        self._depth += isinstance(node, ast.FunctionDef)
        node.body = [self.visit(each) for each in body]
        self._depth -= isinstance(node, ast.FunctionDef)
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.Lambda:
        """Its source is found by its code, which must stay as it is. So it is never called."""
        self.generic_visit(node.args)
        return node

    visit_ClassDef = visit_FunctionDef


def compile_harmless(statement: ast.stmt, path: str) -> CodeType:
    """Each call first gives its function to the built-in CHECK. Annotations wait until they are asked for."""
    module = ast.fix_missing_locations(ast.Module([_CallChecker().visit(copy.deepcopy(statement))], []))
    return recompile(module, path, __future__.annotations.compiler_flag)


def _is_librarys(callee: object) -> bool:
    owner = getattr(callee, "__self__", None)
    name = str(getattr(callee, "__name__", ""))
    is_method = owner is not None and not isinstance(owner, ModuleType)
    holder = (owner if isinstance(owner, type) else type(owner)) if is_method else callee
    module = "numpy" if isinstance(callee, np.ufunc) else str(getattr(holder, "__module__", "builtins"))
    library = module.partition(".")[0].lower()
    if library == "pyker":
        is_decorator = name in _OURS or name == "decorate"
        return is_decorator or (module.startswith(_OUR_TYPES) and not is_method)
    if library == "builtins":
        is_exception = isinstance(callee, type) and issubclass(callee, BaseException)
        return is_method or is_exception or (name in _BUILTINS and getattr(builtins, name) is callee)
    if library == "numpy":
        return not module.startswith(_UNSURE_IN_NUMPY) and not has_outside_effects(name)
    return library.lstrip("_") in LIBRARIES


def check_callee(own_modules: Container[str], callee: object, is_in_function: bool) -> object:
    """The user's classes can be used, but a top-level statement cannot call the user's functions."""
    function = callee.__func__ if isinstance(callee, MethodType) else callee
    if isinstance(function, FunctionType) and CHECK in function.__builtins__:
        is_allowed = (is_in_function or function is not callee) and function.__name__ != "<lambda>"
    else:
        is_allowed = (isinstance(callee, type) and callee.__module__ in own_modules) or _is_librarys(callee)
    if not is_allowed:
        raise NeedsRunningError(f"calls {getattr(callee, '__name__', type(callee).__name__)}")
    home = str(getattr(callee, "__module__", None) or "numpy").partition(".")[0].lstrip("_")
    if home not in _MAY_CALL_ARGUMENTS or getattr(callee, "__name__", "") in _NEVER_CALL_ARGUMENTS:
        return callee

    def call(*args: object, **kwargs: object) -> object:
        for argument in filter(callable, (*args, *kwargs.values())):
            check_callee(own_modules, argument, False)
        return callee(*args, **kwargs)  # type: ignore[operator]

    return call
