"""Instances of a dataclass: made, passed, returned and changed."""

from dataclasses import dataclass

from .expressions import operation
from .possible_types import require
from .scope import statement
from .sorts import Number, Sort, sort

DEFINITION = """
from dataclasses import dataclass, replace
@dataclass
class Pair:
    x: object
    y: object
    @property
    def first(self):
        return self.x
    def with_y(self, y):
        return Pair(self.x, y)
    def exchange_x(self, x):
        old = self.x
        self.x = x
        return old
"""


@dataclass(frozen=True)
class Pair(Sort):
    x: Sort
    y: Sort
    # Only an instance with one name can change, so these are seldom given a second.
    changes: bool

    def make(self, scope, depth):
        return self.fresh(scope, depth) if self.changes and scope.chance(0.9) else super().make(scope, depth)

    def fresh(self, scope, depth):
        x, y = self.x.make(scope, depth - 1), self.y.make(scope, depth - 1)
        forms = [f"Pair({x}, {y})", f"Pair(y={y}, x={x})"]
        for name in (name for name, other in scope.things.items() if other == self):
            forms += [f"{name}.with_y({y})", f"replace({name}, x={x})"]
        return scope.pick(forms)

    def read(self, scope, text, depth):
        field = scope.pick(["x", "first", "y", "y"])
        return (self.y if field == "y" else self.x).read(scope, f"{text}.{field}", depth)


@sort.kind(2, leaf=True)
def pair_of_numbers(scope, depth):
    return Pair(Number(int), Number(scope.pick(scope.inputs).dtype), changes=False)


@sort.kind(3)
def pair(scope, depth):
    return Pair(sort(scope, 0), sort(scope, 0), changes=True)


@statement.kind(14, leaf=True)
def change_field(scope, depth):
    name = scope.pick([name for name in scope.rebindable if getattr(scope.things[name], "changes", False)])
    field = scope.pick("xy")
    part = getattr(scope.things[name], field)
    if isinstance(part, Number) and scope.chance(0.4):
        target = part.read(scope, f"{name}.{field}", 0)
        operator, right, whole = operation(scope, target, 0)
        require(whole.types == target.types)
        return [f"{target} {operator}= {right}"]
    value = part.make(scope, 1)
    if field == "x" and scope.chance(0.4):
        return [f"{part.declare(scope)} = {name}.exchange_x({value})"]
    return [f"{name}.{field} = {value}"]
