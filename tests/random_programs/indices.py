"""Ints made of ids, counters and sizes, tests on them, and indices: what range analysis works on."""

from .possible_types import WHOLE, Expression
from .reference import MASKS, MODULI
from .scope import expression, guard, integer

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
# Times a small id, these cross the limits of 32 bits.
LARGE = (65537, 2**24 + 1, 2**29, 2**30, 2**31 - 1, 2**31, 2**32 - 1, 2**32, -(2**30), -(2**31))

# And these cross the limits of 53 and 64 bits.
HUGE = (2**53 - 1, 25214903917, 2**62, 6364136223846793005, -(2**62) + 1, 2**63 - 1)


@integer.kind(6, leaf=True)
def global_id(scope, depth):
    return scope.pick(scope.ids)


@integer.kind(4, leaf=True)
def counter(scope, depth):
    return scope.pick(scope.counters)


@integer.kind(2, leaf=True)
def size(scope, depth):
    return scope.pick(scope.sizes)


@integer.kind(2, leaf=True)
def small(scope, depth):
    return f"({scope.random.randint(-3, 8)})"


@integer.kind(8)
def sum_or_product(scope, depth):
    return f"({integer(scope, depth)} {scope.pick('++--*')} {integer(scope, depth)})"


@integer.kind(7)
def with_constant(scope, depth):
    operator = scope.pick(["+", "-", "*", "//", "//", "%", "%", ">>", "<<", "&", "|", "^"])
    constant = scope.pick(
        [1, 2, 3, 4, 7, 31, 33] if operator in (">>", "<<") else [1, 2, 3, 4, 7, 16, -1, -3]
    )
    return f"({integer(scope, depth)} {operator} {constant})"


@integer.kind(2)
def large(scope, depth):
    return f"({integer(scope, depth)} {scope.pick('**+-')} {scope.pick(LARGE)})"


@integer.kind(2)
def huge(scope, depth):
    forms = [
        "({} * {huge})",
        "({} + {huge})",
        "({huge} - {})",
        "({} ** 3)",
        "({} ** 7)",
        "({} << 61)",
        "(3 ** ({} % 45))",
    ]
    return scope.pick(forms).format(integer(scope, depth), huge=scope.pick(HUGE))


@integer.kind(2)
def hashed(scope, depth):
    """A step of a hash or a generator, which is exact though its product overflows."""
    x, y = (f"int({integer(scope, depth - 1)})" for _ in range(2))
    mixed = f"({x} {scope.pick('*+')} {scope.pick(HUGE)}) * {scope.pick([y, *HUGE])} {scope.pick('+-')} {y}"
    word = f"(({mixed}) & {2**64 - 1})"
    forms = [f"({mixed}) & {scope.pick(MASKS)}", f"({mixed}) % {scope.pick(MODULI)}"] * 2
    forms += [f"({word} ^ {word} >> 31) % 1009", f"{word} * {0x9E3779B97F4A7C15} % 2**64 >> 40"]
    return f"(({scope.pick(forms)}){scope.pick(['', ' % 11', ' >> 35'])})"


@integer.kind(2)
def by_variable(scope, depth):
    operator = scope.pick(["//", "%", "&", "|", "^"])
    return f"({integer(scope, depth)} {operator} {integer(scope, depth)})"


@integer.kind(4)
def function_of(scope, depth):
    template = scope.pick(["min({}, {})", "max({}, {})", "abs({} - {})", "(-{})", "(~{})"])
    return template.format(integer(scope, depth), integer(scope, depth))


@integer.kind(2)
def by_guard(scope, depth):
    test = guard(scope, depth)
    return (
        f"int({test})" if scope.chance(0.2) else f"({integer(scope, depth)} if {test} else {small(scope, 0)})"
    )


@integer.kind(1)
def from_data(scope, depth):
    return f"int({whole_data(scope, depth)})"


@guard.kind(4, leaf=True)
def border(scope, depth):
    array = scope.pick(scope.inputs)
    axis = scope.random.randrange(len(array.axes))
    index, length = along(scope, array.axes[axis]), f"{array.name}.shape[{axis}]"
    near, far = scope.pick([0, 0, 1, 2]), scope.pick([0, 1, 1, 2])
    forms = [
        f"{near} < {index} < {length} - {far}",
        f"{index} >= {near} and {index} + {far} < {length}",
        f"{index} == {near} or {index} == {length} - {far}",
        f"{index} {scope.pick(COMPARISONS)} {length} - {far}",
        f"{index} {scope.pick(COMPARISONS)} {near}",
    ]
    return f"({scope.pick(forms)})"


@guard.kind(4, leaf=True)
def compared(scope, depth):
    parts = [integer(scope, depth + 1)]
    for _ in range(scope.pick([1, 1, 1, 2])):
        parts += [scope.pick(COMPARISONS), integer(scope, depth)]
    return f"({' '.join(parts)})"


@guard.kind(3)
def combined(scope, depth):
    template = scope.pick(["({} and {})", "({} or {})", "(not {})", "(not ({} or {}))", "({} & {})"])
    return template.format(guard(scope, depth), guard(scope, depth))


def whole_data(scope, depth):
    value = expression(scope, depth)
    return value.text if value.types <= WHOLE else integer(scope, depth)


def along(scope, dimension):
    """The id that goes with a dimension of the launch. A helper has only its own ints."""
    if dimension is not None and dimension < len(scope.ids):
        return scope.ids[dimension]
    return scope.pick([*scope.counters, "0", "1"])


def index(scope, array, axis, depth):
    """An index that is right for most items. Some forms fail at the borders, and a few anywhere."""
    own, length = along(scope, array.axes[axis]), f"{array.name}.shape[{axis}]"
    near = f"{own} {scope.pick('+-')} {scope.pick([1, 1, 2, *scope.counters])}"
    forms = {
        lambda: own: 12,
        lambda: near: 5,
        lambda: scope.pick([f"-{own}", f"-1 - {own}", f"{length} - 1 - {own}", f"{own} - {length}"]): 3,
        lambda: scope.pick([f"{own} // 2", f"{own} >> 1", f"{own} ^ 1", f"{own} & ~3", "0", "-1"]): 3,
        lambda: f"({near}) % {length}": 2,
        lambda: f"min(max({near}, 0), {length} - 1)": 2,
        lambda: f"{integer(scope, depth)} % {scope.pick(['', '-'])}{length}": 3,
        lambda: f"max(-{length}, min({integer(scope, depth)}, {length} - 1))": 1,
        lambda: f"int({whole_data(scope, depth)}) % {length}": 2,
        lambda: integer(scope, min(depth, 1)): 0.5,
        lambda: whole_data(scope, depth): 0.3,
    }
    return scope.random.choices(list(forms), list(forms.values()))[0]()


def element(scope, array, depth, **given):
    """An element of an input. `given` may hold one `axis` and its `index`."""
    indices = [
        given["index"] if given.get("axis") == axis else index(scope, array, axis, depth)
        for axis in range(len(array.axes))
    ]
    separator = "][" if scope.chance(0.15) else ", "
    return Expression(f"{array.name}[{separator.join(indices)}]", frozenset({array.dtype}))
