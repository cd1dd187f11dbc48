"""Values other than plain numbers. A name keeps to one sort for life, as a number keeps to its types."""

import contextlib
from dataclasses import dataclass

import numpy as np

from .expressions import condition, of_types
from .possible_types import ALL, Expression, Unsuitable, require, spelling
from .scope import Kinds, expression, integer, statement

# Gives a Sort. No leaf holds a function, so that none can come to call itself.
sort = Kinds()
ONE_OF = "def one_of(x, y, k):\n    if k % 2:\n        return x\n    return y"


class Sort:
    def fresh(self, scope, depth):
        """The text of a value that is not just a name."""
        raise NotImplementedError

    def read(self, scope, text, depth):
        """A plain number that depends on the value `text`."""
        raise NotImplementedError

    def accepts(self, other):
        return self == other

    def declare(self, scope, rebindable=True):
        name = f"u{next(scope.numbers)}"
        scope.things[name] = self
        scope.rebindable += [name] * rebindable
        return name

    def make(self, scope, depth):
        names = [name for name, other in scope.things.items() if self.accepts(other)]
        if names and scope.chance(0.4 if depth > 0 else 0.8):
            return scope.pick(names)
        if depth > 0 and scope.chance(0.15):
            first, second = self.make(scope, depth - 1), self.make(scope, depth - 1)
            return f"({first} if {condition(scope, 0)} else {second})"
        if depth > 0 and scope.chance(0.08):
            first, second = self.make(scope, depth - 1), self.make(scope, depth - 1)
            return f"one_of({first}, {second}, {integer(scope, 0)})"
        calls = [
            name
            for name, other in scope.things.items()
            if isinstance(other, Function) and self.accepts(other.result)
        ]
        if calls and depth > 0 and scope.chance(0.5):
            name = scope.pick(calls)
            return scope.things[name].call(scope, name, depth - 1)
        return self.fresh(scope, depth)


@dataclass(frozen=True)
class Number(Sort):
    type_: type

    def fresh(self, scope, depth):
        return of_types(scope, depth, frozenset({self.type_})).text

    def read(self, scope, text, depth):
        return Expression(text, frozenset({self.type_}))

    def declare(self, scope, rebindable=True):
        return scope.declare({self.type_}, assignable=rebindable)


@dataclass(frozen=True)
class Tuple(Sort):
    parts: tuple

    def fresh(self, scope, depth):
        texts = [part.make(scope, depth - 1) for part in self.parts]
        head, tail = texts[0], ", ".join(texts[1:])
        forms = [f"({head}, {tail})", f"({head}, *({tail},))", f"(({head},) + ({tail},))"]
        return scope.pick([*forms, forms[0], f"({', '.join(reversed(texts))})[::-1]"])

    def read(self, scope, text, depth):
        place = scope.random.randrange(len(self.parts))
        is_uniform = len(set(self.parts)) == 1
        index = (
            f"{integer(scope, 0)} % {len(self.parts)}"
            if is_uniform
            else place - scope.pick([0, len(self.parts)])
        )
        return self.parts[place].read(scope, f"{text}[{index}]", depth)


@dataclass(frozen=True)
class Optional(Sort):
    inner: Sort

    def accepts(self, other):
        return other == self or self.inner.accepts(other)

    def fresh(self, scope, depth):
        value = self.inner.make(scope, depth - 1)
        return scope.pick(["None", value, f"({value} if {condition(scope, 0)} else None)"])

    def read(self, scope, text, depth):
        require(text.isidentifier())
        value = self.inner.read(scope, text, depth)
        other = of_types(scope, -1, value.types)
        forms = [f"({other} if {text} is None else {value})", f"({value} if {text} is not None else {other})"]
        return Expression(scope.pick(forms), value.types)


@dataclass(frozen=True)
class Function(Sort):
    parameters: tuple
    result: Sort

    def body_scope(self, scope):
        """It binds only its own names, and calls no function by a name that can change."""
        inner = scope.inner(record=None, loops=0, may_return=False, in_function=True)
        inner.assignable, inner.rebindable = [], []
        inner.things = {
            name: each
            for name, each in scope.things.items()
            if not isinstance(each, Function) or name.startswith("nested")
        }
        return inner

    def fresh(self, scope, depth):
        inner = self.body_scope(scope)
        names = [each.declare(inner) for each in self.parameters]
        if scope.chance(0.3):
            early = Number(scope.pick(ALL))
            names.append(f"{early.declare(inner)}={early.make(scope, 0)}")
        return f"(lambda {', '.join(names)}: {self.result.make(inner, max(depth, 1))})"

    def call(self, scope, text, depth):
        return f"{text}({', '.join(each.make(scope, depth) for each in self.parameters)})"

    def read(self, scope, text, depth):
        return self.result.read(scope, self.call(scope, text, depth), depth)


@dataclass(frozen=True)
class Unusual(Sort):
    """A float16 or a complex number."""

    type_: type

    def fresh(self, scope, depth):
        if depth > 0:
            left, right = self.make(scope, depth - 1), self.make(scope, depth - 1)
            if self.type_ is not complex and scope.chance(0.3):
                right = scope.pick(["3", "0.1", "True", "np.int8(-7)"])
            operator = scope.pick("+-*/" if self.type_ is np.float16 else "+-*")
            return f"({scope.pick(['', '', '-'])}{left} {operator} {right})"
        if self.type_ is np.float16:
            return f"np.float16({expression(scope, 0)})"
        parts = ", ".join(Number(float).make(scope, -1) for _ in range(2))
        return f"complex({parts})" if self.type_ is complex else f"{spelling(self.type_)}(complex({parts}))"

    def read(self, scope, text, depth):
        if self.type_ is np.float16:
            return Expression(f"np.float32({text})", frozenset({np.float32}))
        part = {complex: float, np.complex64: np.float32, np.complex128: np.float64}[self.type_]
        return Expression(f"{text}.{scope.pick(['real', 'imag'])}", frozenset({part}))


def of_element(dtype):
    return Number(dtype) if dtype in ALL else Unusual(dtype)


def any_sort(scope, depth):
    """Often one that is in use, so that values of one sort meet."""
    used = list(scope.things.values())
    return scope.pick(used) if used and scope.chance(0.5) else sort(scope, depth)


@sort.kind(4, leaf=True)
def number(scope, depth):
    return Number(scope.pick([*ALL, int, int]))


@sort.kind(2, leaf=True)
def unusual(scope, depth):
    return Unusual(scope.pick([np.float16, np.float16, complex, np.complex64, np.complex128]))


@sort.kind(2)
def tuple_of(scope, depth):
    length = scope.pick([2, 2, 3])
    parts = [sort(scope, 0)] * length if scope.chance(0.5) else [sort(scope, 0) for _ in range(length)]
    return Tuple(tuple(parts))


@sort.kind(2)
def optional(scope, depth):
    return Optional(sort(scope, 0))


@sort.kind(2)
def function(scope, depth):
    return Function(tuple(sort(scope, 0) for _ in range(scope.pick([0, 1, 1]))), sort(scope, 0))


@expression.kind(6, leaf=True)
def part_of_name(scope, depth):
    require(depth > -3)
    name = scope.pick(scope.things)
    # The indices and arguments in it use only plain numbers, or there would be no end.
    inner = scope.inner()
    inner.things = {}
    return scope.things[name].read(inner, name, min(depth, 0))


@expression.kind(2)
def part_of_value(scope, depth):
    require(not scope.in_value)
    drawn, inner = any_sort(scope, 1), scope.inner(in_value=True)
    return drawn.read(inner, drawn.make(inner, 1), 0)


@statement.kind(8, leaf=True)
def new_thing(scope, depth):
    drawn = any_sort(scope, 1)
    value = drawn.make(scope, 2)
    return [f"{drawn.declare(scope)} = {value}"]


def first_thing(scope):
    """So that the statements on such names have something to work on."""
    while True:
        with contextlib.suppress(Unsuitable):
            return new_thing(scope, 0)


@statement.kind(14, leaf=True)
def rebind(scope, depth):
    name = scope.pick(scope.rebindable)
    return [f"{name} = {scope.things[name].make(scope, 2)}"]


@statement.kind(6, leaf=True)
def rotate(scope, depth):
    drawn = scope.things[scope.pick(scope.rebindable)]
    names = [name for name in scope.rebindable if scope.things[name] == drawn]
    require(len(names) > 1)
    names = scope.random.sample(names, scope.random.randint(2, min(3, len(names))))
    values = [*names[1:], names[0] if scope.chance(0.5) else drawn.make(scope, 1)]
    return [f"{', '.join(names)} = {', '.join(values)}"]


@statement.kind(2, leaf=True)
def unpack_tuple(scope, depth):
    name = scope.pick([name for name, each in scope.things.items() if isinstance(each, Tuple)])
    return [f"{', '.join(part.declare(scope) for part in scope.things[name].parts)} = {name}"]
