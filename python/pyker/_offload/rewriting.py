"""Compiles a function again, with a step before each parallel loop that may run it elsewhere.

The loop itself stays, and goes through whatever is left. All keeps its lines, for tracebacks.
"""

from __future__ import annotations
import __future__

import ast
import builtins
import copy
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple, TypeAlias

from pyker import _native
from pyker._base.errors import CompileError
from pyker._source.function_text import find_source
from pyker._source.introspection import closure_cells, code_objects
from pyker._source.parsing import parse, recompile
from .iteration_space import reader_for

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef

# No name of the user's can start with a dot.
CALL = ".call"
# Among a loop's results: its counter, and the iterations that Python is still to run.
COUNTER, REST = ".counter", ".rest"
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


class Site(NamedTuple):
    """A loop that may be a parallel one."""

    line: int
    region: _native.Region
    inputs: list[str]
    carried: dict[str, bool]
    # Whether a start and a step are written as numbers: "c" if so, else " ".
    marks: str
    is_known_to_be_parallel: bool
    # Such as "self.total".
    assigned_attributes: list[str]
    assigned_globals: list[str]


def definition_of(function: FunctionType) -> Function:
    source = find_source(function)
    if source.problem or source.lambda_place:
        problem = source.problem or "a lambda has no loops to offload"
        message = f"{source.path}:{source.line}: error: {problem}\nnote: {source.advice or 'use def'}"
        raise CompileError(message, source.path, source.line)
    named = [
        node
        for node in ast.walk(parse(source.text))
        if isinstance(node, Function) and node.name == function.__code__.co_name
    ]
    return min(named, key=lambda node: abs([*node.decorator_list, node][0].lineno - source.line))


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All inside it, apart from what other functions and classes hold."""
    waiting = list(ast.iter_child_nodes(node))
    while waiting:
        child = waiting.pop()
        yield child
        if not isinstance(child, _SCOPES):
            waiting += ast.iter_child_nodes(child)


def looked_up(name: ast.expr, function: FunctionType) -> object:
    """What a global or a module's attribute is now; None if that is not known."""
    if isinstance(name, ast.Attribute):
        holder = looked_up(name.value, function)
        return vars(holder).get(name.attr) if isinstance(holder, ModuleType) else None
    code = function.__code__
    if not isinstance(name, ast.Name) or name.id in (*code.co_varnames, *code.co_cellvars):
        return None
    if name.id in code.co_freevars:
        try:
            value = closure_cells(function)[name.id].cell_contents
        except ValueError:
            return None
        # Another closure of the same code may hold a prange where this one does not.
        return value if reader_for(value) else None
    return function.__globals__.get(name.id, vars(builtins).get(name.id))


def _owner_of(function: FunctionType) -> str:
    """The innermost class around it, for which Python mangles the names that start with two underscores."""
    *outer, _ = function.__qualname__.split(".")
    classes = [
        name for name, after in zip(outer, [*outer[1:], ""], strict=False) if "<locals>" not in (name, after)
    ]
    return classes[-1] if classes else "_"


def _mangled(path: str, function: FunctionType) -> str:
    owner = _owner_of(function).lstrip("_")
    return ".".join(
        f"_{owner}{name}" if owner and name.startswith("__") and not name.endswith("__") else name
        for name in path.split(".")
    )


def _is_literal(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _marks_of(call: ast.Call) -> str:
    names = {keyword.arg for keyword in call.keywords}
    if names & {None, "start", "stop", "step"} or any(isinstance(each, ast.Starred) for each in call.args):
        return "  "
    given = [call.args[:1] if len(call.args) > 1 else [], call.args[2:3]]
    return "".join("c" if all(map(_is_literal, each)) else " " for each in given)


def placed(text: str, place: ast.stmt | ast.expr, **parts: ast.AST) -> list[ast.stmt]:
    """The statements in `text`, at `place`, with `parts` for the names that they are given under."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            part = parts.get(node.id, node)
            return (
                ast.copy_location(ast.Name(part.id, node.ctx), place) if isinstance(part, ast.Name) else part
            )

    statements = parse(text).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        ast.copy_location(node, place)
    return [Filler().visit(statement) for statement in statements]


class Transformer(ast.NodeTransformer):
    """A chain of `elif` is nested as deeply as it is long, so this follows one without recursion."""

    def visit_If(self, node: ast.If) -> ast.AST:
        link = node
        while len(rest := link.orelse) == 1 and isinstance(rest[0], ast.If):
            link.orelse = []
            self.generic_visit(link)
            link.orelse, link = rest, rest[0]
        self.generic_visit(link)
        return node


class LoopRewriter(Transformer):
    def __init__(self, function: FunctionType) -> None:
        self._function = function
        self.sites: list[Site] = []
        # Each loop that is known to be a parallel one, and the statements put before those that may be.
        self.loops: list[ast.For] = []
        self.steps: list[ast.stmt] = []

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        return node if isinstance(node, _SCOPES | ast.expr) else super().visit(node)

    def visit_For(self, loop: ast.For) -> ast.AST | list[ast.stmt]:
        call = loop.iter
        if not isinstance(call, ast.Call):
            return self.generic_visit(loop)
        callee = looked_up(call.func, self._function)
        is_parallel = reader_for(callee) is not None or getattr(call.func, "attr", "") in (
            "prange",
            "pndrange",
        )
        if not is_parallel and (callee is not None or not isinstance(call.func, ast.Name)):
            return self.generic_visit(loop)
        steps = self._steps_before(loop, call, is_parallel)
        body, loop.body = loop.body, []
        if is_parallel:
            self.loops.append(loop)
        self.generic_visit(loop)
        loop.body = body if is_parallel else self.generic_visit(ast.Module(body, [])).body  # type: ignore[attr-defined]
        return [*steps, loop]

    def _steps_before(self, loop: ast.For, call: ast.Call, is_parallel: bool) -> list[ast.stmt]:
        region = _native.Region(self._function, loop.lineno)
        code = self._function.__code__
        attributes = sorted({_mangled(name, self._function) for name in region.outputs if "." in name})
        own = {*code.co_varnames, *code.co_cellvars, *code.co_freevars}
        outside = sorted({name for name in region.outputs if "." not in name} - own)
        site = Site(
            loop.lineno,
            region,
            region.inputs,
            region.carried,
            _marks_of(call),
            is_parallel,
            attributes,
            outside,
        )
        names = {
            f"{name.upper()}_": ast.Name(f".{name}")
            for name in ("call", "request", "inputs", "holders", "results")
        }
        number = len(self.sites)
        holders = "".join(
            f"({holder}, {holder}), " for holder, _, _ in (path.rpartition(".") for path in attributes)
        )
        in_general = f"RESULTS_ = CALL_.run({number}, REQUEST_, INPUTS_, {'HOLDERS_' if holders else '()'})"
        usual = f"CALL_.original, CALL_.options, CALL_.kept, {site.marks!r}, REQUEST_, INPUTS_"
        may_be_usual = not (call.keywords or attributes or outside or region.is_conditional)
        text = [
            *(
                [f"try: HOLDERS_ = ({holders})", "except CALL_.UNSET_ERRORS: HOLDERS_ = ()"]
                if holders
                else []
            ),
            f"try: INPUTS_ = ({''.join(f'{name}, ' for name in site.inputs)})",
            f"except CALL_.UNSET_ERRORS: INPUTS_ = CALL_.collect_inputs({number})",
            "try:",
            f" RESULTS_ = CALL_.regions[{number}].run({usual})" if may_be_usual else " RESULTS_ = None",
            f" if RESULTS_ is None: {in_general}",
            "finally: REQUEST_ = INPUTS_ = HOLDERS_ = None",
            f"if {COUNTER!r} in RESULTS_: TARGET_ = RESULTS_.pop({COUNTER!r})",
            *(f"if {name!r} in RESULTS_: {name} = RESULTS_.pop({name!r})" for name in region.outputs),
            # Only the `for` holds them then, so they are closed as soon as an exception leaves the loop.
            f"RESULTS_.pop({REST!r}, ())",
        ]
        *steps, rest = placed("\n".join(text), call, TARGET_=copy.deepcopy(loop.target), **names)
        assert isinstance(rest, ast.Expr)
        arguments = ast.copy_location(ast.Tuple(call.args, ast.Load()), call)
        keywords = ast.Call(placed("CALL_.keywords", call, **names)[0].value, [], call.keywords)  # type: ignore[attr-defined]
        (begin,) = placed(
            f"REQUEST_ = CALLEE_, ARGUMENTS_, {'KEYWORDS_' if call.keywords else None}",
            call,
            CALLEE_=call.func,
            ARGUMENTS_=arguments,
            KEYWORDS_=ast.copy_location(keywords, call),
            **names,
        )
        loop.iter = rest.value
        self.sites.append(site)
        self.steps += steps
        return [begin, *steps]


def _with_original_functions(code: CodeType, original: CodeType) -> CodeType:
    """The functions inside keep their own code, which is what their source is matched against."""

    def key(part: CodeType) -> object:
        return part.co_name, part.co_firstlineno, part.co_freevars

    def functions_in(outer: CodeType, wanted: object) -> list[CodeType]:
        return [each for each in outer.co_consts if isinstance(each, CodeType) and key(each) == wanted]

    def restored(constant: object) -> object:
        if not isinstance(constant, CodeType) or constant.co_name.endswith(("comp>", "<genexpr>")):
            return constant
        ours, theirs = functions_in(code, key(constant)), functions_in(original, key(constant))
        return theirs[list(map(id, ours)).index(id(constant))] if len(ours) == len(theirs) else constant

    return code.replace(co_consts=tuple(map(restored, code.co_consts)))


def compiled(definition: Function, function: FunctionType) -> CodeType:
    """The rewritten code, whose free variables are among the function's own and CALL."""
    original = function.__code__
    definition.name, definition.decorator_list = ".offloaded", []
    (scope,) = placed("def scope():\n class Owner:\n  pass", definition)
    assert isinstance(scope, ast.FunctionDef)
    owner = scope.body[0]
    assert isinstance(owner, ast.ClassDef)
    owner.name, owner.body = _owner_of(function), [definition]
    scope.args.args = [ast.copy_location(ast.arg(name), definition) for name in (*original.co_freevars, CALL)]
    if owner.name not in original.co_freevars:
        scope.body.insert(0, ast.copy_location(ast.Global([owner.name]), definition))
    flags = original.co_flags & __future__.annotations.compiler_flag
    module = recompile(ast.Module([scope], []), original.co_filename, flags)
    inside = (part for part in code_objects(module) if part.co_name == ".offloaded")
    code = next(inside).replace(co_name=original.co_name)
    if sys.version_info >= (3, 11):
        code = code.replace(co_qualname=original.co_qualname)
    return _with_original_functions(code, original)
