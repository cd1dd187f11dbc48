"""The kinds of expression. Each gives an Expression, and only exact operations are used."""

from .indices import COMPARISONS, element
from .possible_types import ALL, INT, REAL, WHOLE, Expression, apply, in_order, joined, require, spelling
from .scope import expression, guard, integer

CONSTANTS = {
    bool: (False, True),
    int: (0, 1, 1, 2, 2, 3, 5, 7, 8, 31, 64, 100, 127, -1, -2),
    float: (0.0, -0.0, 0.1, 0.5, 1.0, 2.0, -1.5, 3.0, 1e-3, 1e10, 16777217.0, 1e100),
}
FUNCTIONS = (
    *("abs({})", "round({})", "int({})", "float({})", "bool({})", "np.abs({})"),
    *("math.floor({})", "math.ceil({})", "math.isnan({})", "math.isinf({})", "np.isfinite({})"),
    *("np.sqrt({})", "np.rint({})", "np.copysign({}, {})", "np.fabs({})", "np.minimum({}, {})"),
    *("np.maximum({}, {})", "np.fmin({}, {})", "clrt.sqrt({})", "clrt.floor({})", "clrt.round({})"),
    *("clrt.trunc({})", "clrt.copysign({}, {})", "clrt.fma({}, {}, {})"),
    *("divmod({}, {})[0]", "divmod({}, {})[1]"),
    *("math.sqrt({})", "math.sqrt(abs({}))", "math.fabs({})", "math.copysign({}, {})", "math.fmod({}, {})"),
)


def of_types(scope, depth, types):
    """An expression that has none but these types."""
    value = expression(scope, depth)
    if value.types <= types:
        return value
    wanted = scope.pick(in_order(types))
    if wanted in WHOLE and value.types & REAL and scope.chance(0.8):
        value = Expression(integer(scope, depth), INT)
    if wanted in WHOLE - INT and int in value.types and scope.chance(0.9):
        # A NumPy int wraps where a Python int would raise.
        return Expression(f"{spelling(wanted)}(np.int64({value}))", frozenset({wanted}))
    return Expression(f"{spelling(wanted)}({value})", frozenset({wanted}))


def condition(scope, depth):
    if scope.chance(0.5):
        return guard(scope, min(depth, 2))
    return (comparison if scope.chance(0.7) else expression)(scope, depth).text


def operation(scope, left, depth):
    """An operator, a right operand, and the whole."""
    operator = scope.pick([*"+++---***//%%&|^", "//", "//", "<<", ">>", "**"])
    right = expression(scope, depth)
    if operator in ("<<", ">>", "**") and scope.chance(0.8):
        right = apply("{} & " + ("3" if operator == "**" else scope.pick(["7", "63"])), right)
    whole = apply(f"{{}} {operator} {{}}", left, right)
    require(operator != "**" or not whole.types & REAL)  # A float power is not exact.
    return operator, right, whole


def call_of(scope, helper, depth):
    arguments, by_keyword = [array.name for array in helper.arrays], []
    named = False
    for name, types, has_default in helper.parameters:
        left_out = has_default and scope.chance(0.5)
        named = named or left_out or scope.chance(0.2)
        if not left_out:
            value = integer(scope, depth) if types == INT else of_types(scope, depth, types).text
            by_keyword.append(f"{name}={value}") if named else arguments.append(value)
    scope.random.shuffle(by_keyword)
    return f"{helper.name}({', '.join(arguments + by_keyword)})"


@expression.kind(8, leaf=True)
def variable(scope, depth):
    return scope.variable(scope.pick(scope.variables))


@expression.kind(3, leaf=True)
def constant(scope, depth):
    type_ = scope.pick([bool, int, int, int, float, float])
    return Expression(f"({scope.pick(CONSTANTS[type_])!r})", frozenset({type_}))


@expression.kind(7, leaf=True)
def load(scope, depth):
    require(depth > -3)
    return element(scope, scope.pick(scope.inputs), depth)


@expression.kind(1, leaf=True)
def own_cell(scope, depth):
    cell = scope.pick(scope.cells)
    return Expression(cell.text, frozenset({cell.dtype}))


@expression.kind(2, leaf=True)
def from_ids(scope, depth):
    return Expression(integer(scope, depth + 1), INT)


@expression.kind(20)
def binary(scope, depth):
    return operation(scope, expression(scope, depth), depth)[2]


@expression.kind(3)
def unary(scope, depth):
    return apply(scope.pick(["-{}", "-{}", "+{}", "~{}", "not {}"]), expression(scope, depth))


@expression.kind(3)
def comparison(scope, depth):
    operands = [expression(scope, depth) for _ in range(scope.pick([2, 2, 2, 3]))]
    text = operands[0].text + "".join(f" {scope.pick(COMPARISONS)} {each}" for each in operands[1:])
    links = [apply("{} < {}", *operands[first : first + 2]) for first in range(len(operands) - 1)]
    return Expression(f"({text})", joined(*(link.types for link in links)))


@expression.kind(8)
def choice(scope, depth):
    """Forms that give one of their operands."""
    operands = [expression(scope, depth) for _ in range(scope.pick([2, 2, 3]))]
    types = joined(*(operand.types for operand in operands))
    texts = [operand.text for operand in operands]
    listed = ", ".join(texts)
    forms = [
        lambda: f" {scope.pick(['and', 'or'])} ".join(texts),
        lambda: "".join(f"{text} if {condition(scope, depth)} else " for text in texts[:-1]) + texts[-1],
        lambda: f"{scope.pick(['min', 'max'])}({listed})",
        lambda: f"({listed})[{integer(scope, depth)} % {len(texts)} - {scope.pick([0, 1, 2])}]",
    ]
    return Expression(f"({scope.random.choices(forms, [2, 4, 3, 1])[0]()})", types)


@expression.kind(4)
def cast(scope, depth):
    return of_types(scope, depth, frozenset({scope.pick(ALL)}))


@expression.kind(7)
def function(scope, depth):
    template = scope.pick(FUNCTIONS)
    operands = [expression(scope, depth) for _ in range(template.count("{}"))]
    return apply(template, *operands)


@expression.kind(4)
def helper_call(scope, depth):
    helper = scope.pick(scope.helpers)
    place = scope.random.randrange(len(helper.results))
    suffix = f"[{place}]" if len(helper.results) > 1 else ""
    return Expression(call_of(scope, helper, depth) + suffix, helper.results[place])
