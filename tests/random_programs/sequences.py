"""Loops and generators over sequences, `in`, `:=`, `match` and nested functions."""

from .arrays import Piece, Row
from .expressions import condition, of_types
from .possible_types import INT, Expression, apply, joined, require, spelling
from .scope import expression, guard, integer, statement
from .sorts import Function, of_element, sort
from .statements import MOST_LOOPS, block, indented, loop_else


def sequence(scope, inner):
    """A target, which is declared in `inner`, and what it goes over."""
    match scope.pick(["range", "numbers", "things"] + ["array", "array", "rows"] * bool(scope.element)):
        case "range":
            inner.counters.append(inner.declare(INT, "c", assignable=False))
            return inner.counters[-1], f"range({integer(scope, 0)} % 4)"
        case "numbers":
            values = [expression(scope, 0) for _ in range(scope.pick([1, 2, 3]))]
            types = joined(*(value.types for value in values))
            return inner.declare(types), f"({', '.join(value.text for value in values)},)"
        case "things":
            drawn = sort(scope, 0)
            return drawn.declare(inner), f"({drawn.make(scope, 0)}, {drawn.make(scope, 1)})"
        case "rows":
            return Row(True).declare(inner), scope.pick(["mine", "mine[::-1]", "mine[1:]", "(mine + table)"])
    return of_element(scope.element).declare(inner), scope.pick([Row(False), Piece()]).make(scope, 1)


def iteration(scope, inner):
    target, source = sequence(scope, inner)
    if scope.chance(0.2):
        source = f"reversed({source})"
    if scope.chance(0.25):
        second, other = sequence(scope, inner)
        target, source = f"({target}, {second})", f"zip({source}, {other})"
    if scope.chance(0.25):
        inner.counters.append(inner.declare(INT, "c", assignable=False))
        target, source = f"({inner.counters[-1]}, {target})", f"enumerate({source}, {scope.pick([0, 1, -2])})"
    return f"for {target} in {source}"


@statement.kind(6)
def loop_over(scope, depth):
    require(scope.loops < MOST_LOOPS)
    inner = scope.inner(loops=scope.loops + 1)
    head = iteration(scope, inner)
    return [f"{head}:", *indented(block(inner, depth, 2)), *loop_else(scope, depth)]


@expression.kind(2.5)
def reduction(scope, depth):
    inner = scope.inner()
    clauses = iteration(scope, inner)
    if scope.chance(0.3):
        clauses += f" if {condition(inner, 0)}"
    name = scope.pick(["sum", "sum", "min", "max", "any", "all"])
    if name in ("any", "all"):
        return Expression(f"{name}({condition(inner, 1)} {clauses})", frozenset({bool}))
    value = expression(inner, 1)
    if name == "sum":
        require(len(value.types) == 1 and apply("{} + {}", value, value).types == value.types)
        start = f"{spelling(next(iter(value.types)))}(0)"
        return Expression(f"sum(({value} {clauses}), {start})", value.types)
    default = f", default={of_types(scope, 0, value.types)}" * scope.chance(0.6)
    return Expression(f"{name}(({value} {clauses}){default})", value.types)


@guard.kind(0.7)
def contains(scope, depth):
    forms = [
        lambda: f"({integer(scope, 0)}, {expression(scope, 0)}, 2)",
        lambda: f"range({integer(scope, 0)}, {integer(scope, 0)}, {scope.pick([1, 2, -1, -3])})",
    ] + [lambda: Row(False).make(scope, 0)] * bool(scope.element)
    return f"({integer(scope, 0)} % 7 {scope.pick(['in', 'not in'])} {scope.pick(forms)()})"


@statement.kind(2, leaf=True)
def named_expression(scope, depth):
    old = scope.variable(scope.pick(scope.assignable))
    new = Expression(f"({old} := {of_types(scope, 1, old.types)})", old.types)
    if scope.chance(0.5):
        new = Expression(f"({new} if {condition(scope, 0)} else {old})", old.types)
    whole = apply("{} + {} - {}", old, new, old)
    return [f"{scope.declare(whole.types)} = {whole}"]


@statement.kind(2)
def match_statement(scope, depth):
    is_pair = scope.chance(0.5)
    subject = ", ".join(f"{integer(scope, 1)} % 3" for _ in range(1 + is_pair))
    patterns = ["(0, {})", "({}, 1 | 2)", "({}, *_)"] if is_pair else ["0 as {}", "(1 | -1) as {}", "{}"]
    lines = []
    for pattern in scope.random.sample(patterns, 2):
        inner = scope.inner()
        inner.counters.append(inner.declare(INT, "m"))
        test = f" if {condition(inner, 0)}" * (pattern == "{}" or scope.chance(0.3))
        lines += [f"case {pattern.format(inner.counters[-1])}{test}:", *indented(block(inner, depth, 1))]
    if scope.chance(0.5):
        lines += ["case _:", *indented(block(scope.inner(), depth, 1))]
    return [f"match {subject}:", *indented(lines)]


@statement.kind(3)
def nested_function(scope, depth):
    require(not scope.in_function)
    function = Function(tuple(sort(scope, 0) for _ in range(scope.pick([0, 1, 2]))), sort(scope, 0))
    inner = function.body_scope(scope)
    parameters = [each.declare(inner) for each in function.parameters]
    body = block(inner, min(depth, 1), 2)
    if scope.chance(0.4):
        body += [f"if {condition(inner, 0)}:", f"    return {function.result.make(inner, 1)}"]
    body.append(f"return {function.result.make(inner, 1)}")
    name = f"nested{next(scope.numbers)}"
    call = function.call(scope, name, 1)
    scope.things[name] = function
    head = f"def {name}({', '.join(parameters)}):"
    return [head, *indented(body), f"{function.result.declare(scope)} = {call}"]
