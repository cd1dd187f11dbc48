"""A serial loop around small parallel ones is compiled whole, as `@pk.jit` would, so no Python runs in it.

That is done only where it cannot be told from running the lines between the parallel loops as Python.
"""

from __future__ import annotations

import ast
import builtins
import math
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.errors import CompileError
from pyker._base.options import Options
from pyker._source.function_text import adopt, find_source, record_of
from pyker._source.introspection import closure_cells, code_objects
from pyker._source.matching import Text
from pyker._source.parsing import recompile
from .rewriting import CALL, Function, Site, Transformer, definition_of, looked_up, own_nodes, placed

# Fewer launches do not repay the copies of NumPy's arrays, and beside more work a launch costs nothing.
_FEWEST_STEPS = 16
_MOST_WORK_IN_A_STEP = 1 << 18
_PLAIN_BUILTINS = abs, float, int, len, max, min, range
_OPERATIONS = ast.BinOp | ast.UnaryOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Tuple


class Survey(NamedTuple):
    """Of a compiled function, for one call."""

    steps: float  # The `prange` loops that start.
    parallel_work: float
    # Whether its `prange` loops all run in parallel, and Python is left nothing to do but print.
    is_self_contained: bool
    makes_device_arrays: bool
    lines_that_may_overflow: list[int]


class TimeLoop(NamedTuple):
    """The loop as a function of the locals that it reads, which returns those that are read afterwards."""

    line: int
    code: CodeType
    outputs: list[str]
    # An int of Python's may outgrow 64 bits on these, and go on.
    unbounded_lines: frozenset[int]
    # The types of arguments for which it did not compile.
    refused: set[tuple[type, ...]]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.code.co_varnames[: self.code.co_argcount]

    def compiled(self, function: FunctionType, options: Options, values: list[Any]) -> _native.Jit | None:
        """None unless it suits these values of the inputs."""
        types = tuple(map(type, values))
        has_device_scalars = any(isinstance(value, ndarray) and value.ndim == 0 for value in values)
        if types in self.refused or has_device_scalars or not options.are_exact():
            return None
        cells = closure_cells(function)
        closure = tuple(cells[name] for name in self.code.co_freevars)
        whole = FunctionType(self.code, function.__globals__, None, None, closure)
        program = _native.Jit(whole, record_of(whole).specialisations, (None,) * len(values), *options)
        try:
            found = program._survey(*values)
        except (CompileError, OverflowError, TypeError, ValueError):
            # If the fault is the user's, Python or the parallel loop comes to it in its turn.
            self.refused.add(types)
            return None
        if found is None:
            return None
        survey = Survey(*found)
        is_alike = (
            survey.is_self_contained
            and not survey.makes_device_arrays
            and self.unbounded_lines.isdisjoint(survey.lines_that_may_overflow)
        )
        pays = survey.steps >= _FEWEST_STEPS and survey.parallel_work <= survey.steps * _MOST_WORK_IN_A_STEP
        return program if is_alike and pays else None


def _is_counter(statement: ast.AST) -> bool:
    """No run is long enough for `steps += 1` to overflow."""
    match statement:
        case ast.AugAssign(op=ast.Add() | ast.Sub(), value=ast.Constant(value=int(step))):
            return step < 1 << 16
    return False


def _may_change_type(node: ast.AST) -> bool:
    """Python gives a float for `2 ** -1`, and a complex for a negative base's root. Compiled code raises."""
    match node:
        case ast.BinOp(op=ast.Pow(), right=exponent) | ast.AugAssign(op=ast.Pow(), value=exponent):
            return not (isinstance(exponent, ast.Constant) and isinstance(exponent.value, int))
    return False


class _Finder:
    def __init__(self, function: FunctionType, sites: list[Site]) -> None:
        self._function = function
        self._definition = definition_of(function)
        self._sites = {site.line: site for site in sites if site.is_known_to_be_parallel}
        code = function.__code__
        self._locals = {*code.co_varnames, *code.co_cellvars}

    def _site_of(self, node: ast.AST) -> Site | None:
        return self._sites.get(node.lineno) if isinstance(node, ast.For) else None

    def _serial_nodes(self, node: ast.AST, but: ast.AST | None = None) -> Iterator[ast.AST]:
        """Of a parallel loop, only itself and its heading."""
        waiting = [node]
        while waiting:
            if (each := waiting.pop()) is not but:
                yield each
                if isinstance(each, ast.For) and self._site_of(each):
                    waiting += [each.target, each.iter, *each.orelse]
                else:
                    waiting += ast.iter_child_nodes(each)

    def _names(self, nodes: Iterator[ast.AST]) -> tuple[set[str], set[str]]:
        """Those that are read, and those that are set."""
        read: set[str] = set()
        assigned: set[str] = set()
        for node in nodes:
            if isinstance(node, ast.Name):
                (assigned if isinstance(node.ctx, ast.Store) else read).add(node.id)
            elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                read.add(node.target.id)
            elif site := self._site_of(node):
                read.update(path.partition(".")[0] for path in site.inputs)
                assigned.update(site.region.outputs)
        return read, assigned

    def _is_plain_callee(self, callee: ast.expr) -> bool:
        value = looked_up(callee, self._function)
        is_maths = isinstance(value, np.ufunc) or getattr(value, "__self__", None) is math
        return is_maths or any(value is each for each in _PLAIN_BUILTINS)

    def _is_private(self, node: ast.AST) -> bool:
        """Whether no other thread or signal handler could mean to change it, as it may a flag to stop."""
        match node:
            case ast.Name(id=name):
                return name in self._locals or name.isupper()
            case ast.Attribute(attr="shape" | "size") | ast.Subscript(value=ast.Attribute(attr="shape")):
                return self._is_private(node.value)
            case ast.Call(keywords=[]):
                return self._is_plain_callee(node.func) and all(map(self._is_private, node.args))
            case ast.Constant(value=value):
                return isinstance(value, int | float | complex)
        if _may_change_type(node):
            return False
        operands = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        return isinstance(node, _OPERATIONS) and all(map(self._is_private, operands))

    def _has_plain_operations(self, *parts: ast.AST) -> bool:
        nodes = [node for part in parts for node in ast.walk(part)]
        callees = (node.func for node in nodes if isinstance(node, ast.Call))
        return all(map(self._is_plain_callee, callees)) and not any(map(_may_change_type, nodes))

    def _is_plain(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.For(iter=ast.Call(keywords=[]) as call, orelse=[]) if site := self._site_of(statement):
                sets_only_locals = not (site.assigned_attributes or site.assigned_globals)
                return (
                    sets_only_locals
                    and not site.region.is_conditional
                    and self._has_plain_operations(*call.args)
                )
            case ast.For(target=ast.Name(), iter=ast.Call() as call):
                is_plain = self._has_plain_operations(call)
            case ast.While(test=test) | ast.If(test=test):
                is_plain = self._is_private(test)
            case ast.Assign(targets=[ast.Subscript()]) | ast.AugAssign(target=ast.Subscript()):
                return self._has_plain_operations(statement)
            case ast.Assign(targets=targets, value=value):
                return all(map(self._is_private, [*targets, value]))
            case ast.AugAssign(target=target, value=value):
                return (
                    not _may_change_type(statement) and self._is_private(target) and self._is_private(value)
                )
            case ast.Expr(value=ast.Call(func=callee, args=args, keywords=[])):
                return looked_up(callee, self._function) is builtins.print and self._has_plain_operations(
                    *args
                )
            case _:
                return isinstance(statement, ast.Break | ast.Continue | ast.Pass)
        return is_plain and all(map(self._is_plain, [*statement.body, *statement.orelse]))

    def _outlined(self, loop: ast.For | ast.While, is_repeated: bool) -> TimeLoop | None:
        code = self._function.__code__
        read, assigned = self._names(self._serial_nodes(loop))
        words = (getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(loop))
        has_mangled_names = any(word.startswith("__") for word in words)
        if has_mangled_names or not assigned <= set(code.co_varnames) - set(code.co_cellvars):
            return None
        read_later, _ = self._names(self._serial_nodes(self._definition, None if is_repeated else loop))
        outputs = sorted(assigned & read_later)
        # The loop keeps its lines and columns, for errors.
        lines = find_source(self._function).text.split("\n")[loop.lineno - 1 : loop.end_lineno]
        indent = lines[0][: loop.col_offset]
        headings = [f"def {code.co_name}({', '.join(sorted(read & self._locals | {*outputs}))}):"]
        if code.co_freevars:
            headings = [f"def scope({', '.join(code.co_freevars)}):", indent[0] + headings[0]]
        ending = f"{indent}return ({''.join(f'{name}, ' for name in outputs)})\n"
        text = "\n".join([*[""] * (loop.lineno - 1 - len(headings)), *headings, *lines, ending])
        parts = code_objects(recompile(text, code.co_filename, 0))
        whole = next(
            part for part in parts if (part.co_name, part.co_firstlineno) == (code.co_name, loop.lineno - 1)
        )
        adopt(whole, Text(text))
        serial = (node for node in self._serial_nodes(loop) if isinstance(node, ast.stmt | ast.expr))
        counters = {part for node in ast.walk(loop) if _is_counter(node) for part in ast.walk(node)}
        unbounded = frozenset(node.lineno for node in serial if node not in counters)
        return TimeLoop(loop.lineno, whole, outputs, unbounded, set())

    def time_loops(self) -> Iterator[TimeLoop]:
        waiting = [(statement, False) for statement in self._definition.body]
        while waiting:
            statement, is_repeated = waiting.pop()
            # After an exception, a `try` or a `with` could go on to read the loop's names.
            if not isinstance(statement, ast.For | ast.While | ast.If) or self._site_of(statement):
                continue
            is_loop = not isinstance(statement, ast.If)
            if (
                not isinstance(statement, ast.If)
                and any(map(self._site_of, own_nodes(statement)))
                and self._is_plain(statement)
                and (outlined := self._outlined(statement, is_repeated))
            ):
                yield outlined
                continue
            waiting += [(inner, is_repeated or is_loop) for inner in (*statement.body, *statement.orelse)]


class _Bypasser(Transformer):
    def __init__(self, time_loops: list[TimeLoop]) -> None:
        self._by_line = {each.line: (number, each) for number, each in enumerate(time_loops)}

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.For | ast.While) or node.lineno not in self._by_line:
            return node if isinstance(node, ast.expr) else super().visit(node)
        number, time_loop = self._by_line[node.lineno]
        text = [
            "LOCALS_ = {}",
            *(
                f"try: LOCALS_[{name!r}] = {name}\nexcept CALL_.UNSET_ERRORS: pass"
                for name in time_loop.inputs
            ),
            f"try: RESULTS_ = CALL_.run_whole({number}, LOCALS_)",
            "finally: LOCALS_ = None",
            "if RESULTS_ is not None:\n pass",
            *(f" if {name!r} in RESULTS_: {name} = RESULTS_.pop({name!r})" for name in time_loop.outputs),
        ]
        names = {"LOCALS_": ast.Name(".locals"), "RESULTS_": ast.Name(".results"), "CALL_": ast.Name(CALL)}
        *steps, choice = placed(
            "\n".join(text), node.iter if isinstance(node, ast.For) else node.test, **names
        )
        assert isinstance(choice, ast.If)
        choice.orelse = [node]
        return [*steps, choice]


def bypass_time_loops(definition: Function, function: FunctionType, sites: list[Site]) -> list[TimeLoop]:
    """Puts a step before each, which may run it whole."""
    time_loops = list(_Finder(function, sites).time_loops())
    _Bypasser(time_loops).generic_visit(definition)
    return time_loops
