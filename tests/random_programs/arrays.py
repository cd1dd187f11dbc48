"""Views, element-wise expressions and the arrays that an item makes.

`table` is only read, and `mine` is this item's three rows of `own`. All have one dtype and one row length.
"""

from dataclasses import dataclass

import numpy as np

from .indices import COMPARISONS
from .possible_types import INT, Expression, require, spelling
from .scope import integer, statement
from .sorts import Sort, of_element, sort

ELEMENTS = (
    np.uint8,
    np.int16,
    np.int32,
    np.int32,
    np.int64,
    np.float16,
    np.float32,
    np.float64,
    np.complex64,
)
WIDTH = "table.shape[1]"
ROW_HELPERS = {
    "doubled": "def doubled(x):\n    y = x + x\n    y[0] += 1\n    return y",
    "bumped": "def bumped(x):\n    x[-1] += 1\n    return x",
    "either": "def either(x, y, k):\n    if k % 2:\n        return x[::-1]\n    return x - y",
    "stepped": "def stepped(x, y, k):\n    for _ in range(k % 3):\n        x, y = y, x + y\n    return x",
}


def kind_of(scope):
    return np.dtype(scope.element).kind


def sum_type(scope):
    return type(np.zeros(1, scope.element).sum())


def bound(scope):
    forms = ["", "", str(scope.random.randint(-5, 6)), f"{integer(scope, 0)} % 9 - 4", integer(scope, 1)]
    return scope.pick(forms)


def any_slice(scope):
    step = scope.pick(["", "", "", "-1", "2", "-2", "3", f"{integer(scope, 0)} % 3 * 2 - 3"])
    return f"{bound(scope)}:{bound(scope)}:{step}"


def place(scope):
    return scope.pick(["0", "-1", f"{integer(scope, 1)} % {WIDTH}", f"-1 - {integer(scope, 0)} % {WIDTH}"])


def row_number(scope):
    return scope.pick(["0", "1", "-1", f"{integer(scope, 0)} % 3"])


def scalar(scope):
    return scope.pick(["1", "2", "3"]) if scope.chance(0.5) else of_element(scope.element).make(scope, 0)


def operator(scope):
    # NumPy fuses the products of complex arrays.
    return scope.pick({"c": "+-", "f": "++--**/"}.get(kind_of(scope), [*"++--**^&|%", "//"]))


def may_sum(scope):
    """A sum of floats in NumPy's order is much code, which takes a driver long to build."""
    return not scope.is_small or kind_of(scope) in "iu" or scope.chance(0.03)


def summary(scope, text, depth):
    """A number that depends on a 1-D array of any length."""
    forms = ["len"] + ["sum", "sum"] * may_sum(scope) + ["extreme", "any"] * (kind_of(scope) != "c")
    match scope.pick(forms):
        case "len":
            return Expression(f"len({text})", INT)
        case "any":
            return Expression(f"({text} > 2).{scope.pick(['any', 'all'])}()", frozenset({np.bool_}))
        case "extreme":  # Adding 0 hides which zero was taken.
            return of_element(scope.element).read(
                scope, f"({text}.{scope.pick(['min', 'max'])}() + 0)", depth
            )
    return of_element(sum_type(scope)).read(scope, scope.pick([f"{text}.sum()", f"np.sum({text})"]), depth)


@dataclass(frozen=True)
class Row(Sort):
    """Of the full length."""

    writable: bool

    def accepts(self, other):
        return isinstance(other, Row) and other.writable >= self.writable

    def fresh(self, scope, depth):
        dtype = spelling(scope.element)
        if depth <= 0:
            forms = [f"mine[{row_number(scope)}]"] * 4 + [f"(table[{row_number(scope)}] + 1)"] * 2
            forms += [f"table[{row_number(scope)}]"] * 4 * (not self.writable)
            return scope.pick([*forms, f"np.zeros({WIDTH}, {dtype})", f"np.arange({WIDTH}).astype({dtype})"])

        def other():
            return Row(False).make(scope, depth - 1)

        def same():
            return self.make(scope, depth - 1)

        forms = {
            lambda: f"({other()} {operator(scope)} {other()})": 8,
            lambda: f"({other()} {operator(scope)} {scalar(scope)})": 4,
            lambda: f"({scalar(scope)} - {other()})": 1,
            lambda: f"({other()} - {other()}[{place(scope)}])": 1,
            lambda: f"{same()}[::-1]": 4,
            lambda: f"{same()}[:]": 1,
            lambda: f"{other()}.copy()": 1,
            lambda: f"np.full({WIDTH}, {scalar(scope)}, {dtype})": 0.5,
            lambda: f"(mine + {other()})[{row_number(scope)}]": 0.5,
            lambda: f"np.where({other()}.real {scope.pick(COMPARISONS)} 2, {other()}, {other()})": 1,
            lambda: f"doubled({other()})": 1,
            lambda: f"bumped({Row(True).make(scope, depth - 1)})": 1.5,
            lambda: f"either({same()}, {other()}, {integer(scope, 0)})": 1,
            lambda: f"stepped({same()}, {same()}, {integer(scope, 0)})": 0.7,
        }
        return scope.random.choices(list(forms), list(forms.values()))[0]()

    def read(self, scope, text, depth):
        if (
            scope.chance(0.3) and kind_of(scope) != "c" and not scope.is_small
        ):  # Each place counts differently.
            weighted = f"({text} * np.arange(1, {WIDTH} + 1).astype({spelling(scope.element)})).sum()"
            return of_element(sum_type(scope)).read(scope, weighted, depth)
        if scope.chance(0.85 if scope.is_small else 0.4):
            return of_element(scope.element).read(scope, f"{text}[{place(scope)}]", depth)
        return summary(scope, f"{text}[{any_slice(scope)}]" if scope.chance(0.2) else text, depth)


@dataclass(frozen=True)
class Piece(Sort):
    """Writable, and of any length."""

    def fresh(self, scope, depth):
        view = f"{Row(True).make(scope, depth - 1)}[{any_slice(scope)}]"
        return f"({view} {operator(scope)} {scalar(scope)})" if scope.chance(0.3) else view

    def read(self, scope, text, depth):
        return summary(scope, text, depth)


@sort.kind(8, leaf=True)
def row(scope, depth):
    require(scope.element)
    return Row(scope.chance(0.75))


@sort.kind(1.5, leaf=True)
def piece(scope, depth):
    require(scope.element)
    return Piece()


def target_row(scope):
    require(scope.element)
    names = [name for name, each in scope.things.items() if each == Row(True)]
    return scope.pick([*names, f"mine[{row_number(scope)}]"])


def marks(scope):
    """A store through each name, which shows which of them share their elements."""
    names = [name for name, each in scope.things.items() if each == Row(True)]
    return [f"{name}[0] += {number}" for number, name in enumerate(names, 1)]


def store_sign(scope):
    return scope.pick(["=", f"{operator(scope)}="])


@statement.kind(4, leaf=True)
def store_element(scope, depth):
    return [f"{target_row(scope)}[{place(scope)}] {store_sign(scope)} {scalar(scope)}"]


@statement.kind(8, leaf=True)
def store_slice(scope, depth):
    """The sides often overlap. Their steps are of one size, or NumPy's answer would depend on its order."""
    target, shift, same = (
        target_row(scope),
        scope.pick(["1", "2", f"({integer(scope, 0)} % 3 + 1)"]),
        any_slice(scope),
    )
    pairs = [
        (":", ":"),
        (":", "::-1"),
        (f"{shift}:", f":-{shift}"),
        (f":-{shift}", f"{shift}:"),
        (same, same),
    ]
    left, right = scope.pick([*pairs, ("1::2", ":-1:2")])
    value = f"{Row(False).make(scope, scope.pick([0, 1, 2]))}[{right}]"
    if scope.chance(0.3):
        value += f" {operator(scope)} {target}[{scope.pick([left, right])}]"
    return [f"{target}[{left}] {store_sign(scope)} {value}"]


@statement.kind(2, leaf=True)
def store_block(scope, depth):
    require(scope.element)
    column = place(scope)
    forms = [
        lambda: ("mine[:]", Row(False).make(scope, 1)),
        lambda: ("mine[1:]", f"mine[:-1] {operator(scope)} {Row(False).make(scope, 0)}"),
        lambda: ("mine[::-1]", "mine[:, ::-1]"),
        lambda: (f"mine[:, {column}]", f"mine[::-1, {place(scope)}]"),
        lambda: ("mine[...]", f"mine[:, {column}, None] + table"),
        lambda: (f"mine[{row_number(scope)}]", Row(False).make(scope, 2)),
    ]
    left, right = scope.pick(forms)()
    return [f"{left} {store_sign(scope)} {right}"]


@statement.kind(6, leaf=True)
def update_in_place(scope, depth):
    name = scope.pick([name for name in scope.rebindable if scope.things[name] in (Row(True), Piece())])
    if scope.things[name] == Piece():
        return [f"{name} {operator(scope)}= {scope.pick([scalar(scope), f'{name}[::-1]'])}"]
    return [f"{name} {operator(scope)}= {Row(False).make(scope, 1)}"]


@statement.kind(1, leaf=True)
def private_array(scope, depth):
    require(scope.element)
    value = Row(False).make(scope, 1)
    name = Row(True).declare(scope)
    return [f"{name} = pk.private_array({WIDTH}, {spelling(scope.element)})", f"{name}[:] = {value}"]


@statement.kind(1.5, leaf=True)
def atomic(scope, depth):
    """Each row of `totals` has its own operation, so the items' order does not matter."""
    require(scope.element)
    number, name = scope.pick(list(enumerate(["add", "sub", "min", "max", "and_", "or_", "xor"])))
    return [f"pk.atomic.{name}(totals, ({number}, {integer(scope, 0)} % 3), {integer(scope, 1)} % 1000)"]


@statement.kind(1, leaf=True)
def atomic_on_own_row(scope, depth):
    require(scope.element in (np.int32, np.int64))
    name = scope.pick(["add", "max", "xor", "exchange"])
    call = f"pk.atomic.{name}({target_row(scope)}, {place(scope)}, {scalar(scope)})"
    return [f"{scope.declare({scope.element})} = {call}"]
