"""Instruments the Python between loops to tell `Resident` of each value before it uses it.

Giving a value another name is no use of it, but dropping one may run a finaliser.
Nothing is called while no array is resident.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any

from .rewriting import CALL, Function, LoopRewriter, Transformer, own_nodes, placed

_RESIDENT = ".resident"
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_FORMULAS = (
    ast.BinOp | ast.BoolOp | ast.UnaryOp | ast.Compare | ast.IfExp | ast.Call | ast.Attribute | ast.Subscript
)
# Instrumenting a deeper expression could take more of the stack than Python has.
_DEEPEST = 50


def may_run_twice(definition: Function, rewriter: LoopRewriter) -> bool:
    """Whether one call can come to more than one parallel loop."""
    outer_loops = (node for node in own_nodes(definition) if isinstance(node, ast.For | ast.While))
    is_repeated = any(step in rewriter.steps for loop in outer_loops for step in own_nodes(loop))
    return len(rewriter.sites) > 1 or is_repeated


def _hooked(method: str, node: ast.expr, arguments: str = "VALUE_") -> ast.expr:
    # A name is read twice, so that the usual case needs no call. Anything else is evaluated once.
    call = f"RESIDENT_.{method}({arguments})"
    text = f"{call} if RESIDENT_ else VALUE_" if isinstance(node, ast.Name) else call
    (statement,) = placed(text, node, RESIDENT_=ast.Name(_RESIDENT), VALUE_=node)
    assert isinstance(statement, ast.Expr)
    return statement.value


def _releasing(place: ast.stmt) -> list[ast.stmt]:
    return placed("if RESIDENT_: RESIDENT_.release_all()", place, RESIDENT_=ast.Name(_RESIDENT))


def _dropping(names: Iterable[str], place: ast.stmt) -> list[ast.stmt]:
    text = "if RESIDENT_:\n try: RESIDENT_.drop(VALUE_)\n except RESIDENT_.UNSET_ERROR: pass"
    return [
        statement
        for name in sorted(set(names))
        if not name.startswith(".")
        for statement in placed(text, place, RESIDENT_=ast.Name(_RESIDENT), VALUE_=ast.Name(name))
    ]


def _names_set(nodes: Iterable[ast.AST]) -> Iterator[str]:
    return (node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load))


def _heading(statement: ast.stmt) -> Iterator[ast.AST]:
    """A statement's nodes, apart from the statements inside it."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr | ast.withitem):
            yield from ast.walk(child)


def _is_left_alone(node: ast.AST) -> bool:
    if not isinstance(node, _FORMULAS) or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
        return isinstance(node, ast.Lambda | _COMPREHENSIONS)
    level: list[ast.AST] = [node]
    for _ in range(_DEEPEST):
        level = [child for each in level for child in ast.iter_child_nodes(each)]
    return bool(level)


class _Instrumenter(Transformer):
    """`visit` is for an expression whose value is used, and `passed` for one that is only handed on."""

    def __init__(self, rewriter: LoopRewriter) -> None:
        self._rewriter = rewriter

    def passed(self, node: ast.expr) -> ast.expr:
        if _is_left_alone(node):
            # All comes back first. Whatever calls a function or a generator later has to name it.
            (both,) = placed(
                "(RESIDENT_.release_all(), VALUE_)[1]", node, RESIDENT_=ast.Name(_RESIDENT), VALUE_=node
            )
            node = both.value  # type: ignore[attr-defined]
        elif isinstance(node, ast.Attribute):
            method = "look_in" if isinstance(node.ctx, ast.Load) else "set_in"
            node.value = _hooked(method, self.passed(node.value), f"VALUE_, {node.attr!r}")
        elif isinstance(node, ast.Subscript):
            method = "open" if isinstance(node.ctx, ast.Load) else "change"
            node.value, node.slice = _hooked(method, self.passed(node.value)), self.visit(node.slice)
        elif isinstance(node, ast.Tuple | ast.List):
            node.elts = [self.passed(each) for each in node.elts]
        elif isinstance(node, ast.IfExp):
            node.test, node.body, node.orelse = (
                self.visit(node.test),
                self.passed(node.body),
                self.passed(node.orelse),
            )
        elif not isinstance(node, ast.Name):
            node = self.visit(node)
        return node

    def visit(self, node: ast.AST) -> Any:
        if node in self._rewriter.steps:
            return node
        if _is_left_alone(node):
            return self.passed(node)  # type: ignore[arg-type]
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            is_own = isinstance(node, ast.Name) and node.id.startswith(".")
            return (
                _hooked("touch", self.passed(node))
                if isinstance(node.ctx, ast.Load) and not is_own
                else self.passed(node)
            )
        if isinstance(
            node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom
        ):
            return [*_releasing(node), node]
        if not isinstance(node, ast.stmt) or isinstance(node, ast.AugAssign):
            return node if isinstance(node, ast.pattern) else super().visit(node)
        return [*_dropping(_names_set(_heading(node)), node), super().visit(node)]

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        def unpacks(target: ast.expr, value: ast.expr) -> bool:
            if not isinstance(target, ast.Tuple | ast.List):
                return not isinstance(target, ast.Name | ast.Attribute)
            return (
                not isinstance(value, ast.Tuple)
                or len(value.elts) != len(target.elts)
                or any(map(unpacks, target.elts, value.elts))
            )

        is_used = any(unpacks(target, node.value) for target in node.targets)
        node.value = self.visit(node.value) if is_used else self.passed(node.value)
        node.targets = [self.visit(target) for target in node.targets]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.target, node.value = self.visit(node.target), node.value and self.visit(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        target, names = node.target, {"RESIDENT_": ast.Name(_RESIDENT)}
        if isinstance(target, ast.Name):
            before = placed("if RESIDENT_: RESIDENT_.touch(VALUE_)", node, VALUE_=target, **names)
        elif isinstance(target, ast.Attribute) and isinstance(target.value, ast.Name):
            text = f"if RESIDENT_: RESIDENT_.touch_attribute(VALUE_, {target.attr!r})"
            before = placed(text, node, VALUE_=target.value, **names)
        else:
            before = _releasing(node)
        node.value = self.visit(node.value)
        return [*before, node]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        callee = node.func
        if (
            isinstance(callee, ast.Attribute)
            and isinstance(callee.value, ast.Name)
            and callee.value.id.startswith(".")
        ):
            node.keywords = [self.visit(each) for each in node.keywords]
            return node
        if (
            isinstance(callee, ast.Name)
            and callee.id == "len"
            and len(node.args) == 1
            and not isinstance(node.args[0], ast.Starred)
        ):
            node.func, node.args = (
                self.visit(callee),
                [_hooked("measure", self.passed(node.args[0]), "len, VALUE_")],
            )
            return node
        if isinstance(callee, ast.Attribute) and callee.attr == "append":
            callee.value = _hooked("append_to", self.passed(callee.value))
        else:
            node.func = self.visit(callee)
        node.args = [self.visit(each) for each in node.args]
        node.keywords = [self.visit(each) for each in node.keywords]
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        node.value = node.value and self.passed(node.value)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        if node in self._rewriter.loops:
            body, node.body = node.body, []
            self.generic_visit(node)
            node.body = body
            return node
        self.generic_visit(node)
        if any(inner in self._rewriter.steps for inner in own_nodes(node)):
            node.iter = _hooked("each", node.iter)
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        self.generic_visit(node)
        node.body = [ast.copy_location(ast.Try(node.body, [], [], _releasing(node)), node)]
        return node


def instrument(definition: Function, rewriter: LoopRewriter) -> None:
    # The function's names are dropped as it ends. Its caller holds the arguments.
    last = _dropping(_names_set(own_nodes(definition)), definition.body[-1])
    body = _Instrumenter(rewriter).generic_visit(ast.Module(definition.body, [])).body  # type: ignore[attr-defined]
    first = placed(
        "RESIDENT_ = CALL_.resident", definition.body[0], RESIDENT_=ast.Name(_RESIDENT), CALL_=ast.Name(CALL)
    )
    definition.body = [*first, ast.copy_location(ast.Try(body, [], [], last), body[0])]
