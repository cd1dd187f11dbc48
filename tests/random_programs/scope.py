"""What a line of a program may use, and the tables from which its parts are drawn."""

import dataclasses
import itertools
import random
from typing import NamedTuple

from .possible_types import Expression, Unsuitable


class Array(NamedTuple):
    name: str
    dtype: type
    # For each axis, the dimension of the launch that its length follows, or None for a short one.
    axes: tuple


class Cell(NamedTuple):
    """An element that only this item touches."""

    text: str
    dtype: type


class Helper(NamedTuple):
    name: str
    arrays: list
    # Name, types, and whether it has a default.
    parameters: list
    # The types of each value returned; more than one make a tuple.
    results: list


@dataclasses.dataclass
class Scope:
    random: random.Random
    # Each keeps to its types for life, so that no loop has to be gone over twice.
    variables: dict = dataclasses.field(default_factory=dict)
    assignable: list = dataclasses.field(default_factory=list)
    # Python ints that the compiler can reason about.
    ids: list = dataclasses.field(default_factory=list)
    counters: list = dataclasses.field(default_factory=list)
    sizes: list = dataclasses.field(default_factory=list)
    inputs: list = dataclasses.field(default_factory=list)
    cells: list = dataclasses.field(default_factory=list)
    helpers: list = dataclasses.field(default_factory=list)
    # In a kernel, gives a line that stores an expression where it will be compared.
    record: object = None
    # In a helper, the types of each value that it returns.
    results: list | None = None
    # The sort of each name that is not a plain number, and those that a line may bind again.
    things: dict = dataclasses.field(default_factory=dict)
    rebindable: list = dataclasses.field(default_factory=list)
    # The dtype of `table` and `mine`, where they may be used.
    element: type | None = None
    # The names of kinds that this program draws far more often, so that they meet each other.
    theme: frozenset = frozenset()
    in_function: bool = False
    in_value: bool = False
    is_small: bool = False
    loops: int = 0
    may_return: bool = True
    numbers: itertools.count = dataclasses.field(default_factory=itertools.count)

    def inner(self, **changes):
        """For a block, whose new names are not seen after it."""
        names = ("variables", "assignable", "counters", "things", "rebindable")
        return dataclasses.replace(self, **{name: getattr(self, name).copy() for name in names}, **changes)

    def declare(self, types, prefix="v", assignable=True):
        name = f"{prefix}{next(self.numbers)}"
        self.variables[name] = frozenset(types)
        if assignable:
            self.assignable.append(name)
        return name

    def variable(self, name):
        return Expression(name, self.variables[name])

    def pick(self, choices):
        if not choices:
            raise Unsuitable
        return self.random.choice(list(choices))

    def chance(self, probability):
        return self.random.random() < probability


class Kinds:
    """Functions that each make one kind of thing from a scope and a depth, or raise Unsuitable."""

    def __init__(self):
        self._nested, self._leaves = {}, {}

    def kind(self, weight, leaf=False):
        """Adds a function. Only leaves are drawn once the depth is used up."""

        def add(function):
            self._nested[function] = weight
            if leaf:
                self._leaves[function] = weight
            return function

        return add

    def __call__(self, scope, depth):
        usual = self._nested if depth > 0 else self._leaves
        weights = {
            kind: weight * (8 if kind.__name__ in scope.theme else 1) for kind, weight in usual.items()
        }
        while True:
            [function] = scope.random.choices(list(weights), list(weights.values()))
            try:
                return function(scope, depth - 1)
            except Unsuitable:
                continue


# Any number; a Python int made of ids and sizes; a test on such ints; the lines of a statement.
expression, integer, guard, statement = Kinds(), Kinds(), Kinds(), Kinds()
