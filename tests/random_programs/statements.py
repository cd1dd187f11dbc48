"""The kinds of statement. Each gives a list of lines, and changes the scope only once it cannot fail."""

import contextlib

import numpy as np
from like_python import FLOATS

from .expressions import call_of, condition, of_types, operation
from .indices import COMPARISONS, along, element
from .possible_types import ALL, INT, MOST_TYPES, Expression, Unsuitable, apply, joined, require
from .scope import expression, guard, integer, statement

DEPTH = 2
MOST_LOOPS = 2


def indented(lines):
    return [f"    {line}" for line in lines]


def block(scope, depth, most=3):
    """Statements in `scope`, which gains their names. In a kernel, most of their values are recorded."""
    known = {*scope.variables, *scope.things}
    lines = [line for _ in range(scope.random.randint(1, most)) for line in statement(scope, depth)]
    if scope.record:
        lines += [scope.record(scope.variable(name)) for name in scope.variables if name not in known]
        lines += record_things(scope, [name for name in scope.things if name not in known])
    return lines


def record_things(scope, names):
    lines = []
    for name in names:
        with contextlib.suppress(Unsuitable):
            lines.append(scope.record(scope.things[name].read(scope, name, -1)))
    return lines


def return_line(scope):
    values = [of_types(scope, DEPTH, types).text for types in scope.results or []]
    return f"return {', '.join(values)}"


def can_store(types, dtype):
    """A NumPy float goes into an unsigned array by a cast, which is unspecified out of range."""
    return np.dtype(dtype).kind != "u" or not types & set(FLOATS)


@statement.kind(6, leaf=True)
def new_variable(scope, depth):
    value = expression(scope, DEPTH + scope.chance(0.3))
    types = joined(value.types, {scope.pick(ALL)}) if scope.chance(0.4) else value.types
    return [f"{scope.declare(types)} = {value}"]


@statement.kind(3, leaf=True)
def new_integer(scope, depth):
    value = integer(scope, 3)
    scope.counters.append(scope.declare(INT, "t"))
    return [f"{scope.counters[-1]} = {value}"]


@statement.kind(6, leaf=True)
def assign(scope, depth):
    name = scope.pick(scope.assignable)
    if name in scope.counters:
        return [f"{name} {scope.pick(['=', '+=', '-=', '*='])} {integer(scope, 1)}"]
    return [f"{name} = {of_types(scope, DEPTH, scope.variables[name])}"]


@statement.kind(8, leaf=True)
def update(scope, depth):
    target = scope.variable(scope.pick(scope.assignable))
    operator, right, whole = operation(scope, target, 1)
    require(whole.types <= target.types)
    return [f"{target} {operator}= {right}"]


@statement.kind(2, leaf=True)
def unpack(scope, depth):
    names = [scope.pick(scope.assignable) for _ in range(scope.pick([2, 2, 3]))]
    require(len(set(names)) == len(names))  # Before 3.11.4, CPython itself gets `x, x = 1, 2` wrong.
    values = []
    for name in names:
        types = scope.variables[name]
        others = [other for other in names if other != name and scope.variables[other] <= types]
        values.append(others[0] if others else of_types(scope, 1, types).text)
    return [f"{', '.join(names)} = {', '.join(values)}"]


@statement.kind(2, leaf=True)
def unpack_call(scope, depth):
    helper = scope.pick(scope.helpers)
    call = call_of(scope, helper, 1)
    return [f"{', '.join(scope.declare(types) for types in helper.results)} = {call}"]


@statement.kind(3, leaf=True)
def store(scope, depth):
    cell = scope.pick(scope.cells)
    if scope.chance(0.4):
        operator, right, whole = operation(scope, Expression(cell.text, frozenset({cell.dtype})), 1)
        require(can_store(whole.types, cell.dtype))
        return [f"{cell.text} {operator}= {right}"]
    value = of_types(scope, DEPTH, frozenset({cell.dtype} if scope.chance(0.5) else ALL))
    require(can_store(value.types, cell.dtype))
    return [f"{cell.text} = {value}"]


@statement.kind(3, leaf=True)
def guarded_load(scope, depth):
    """A test that keeps an index in range, or just fails to."""
    require(scope.record)
    array = scope.pick(scope.inputs)
    axis = scope.random.randrange(len(array.axes))
    own, length = along(scope, array.axes[axis]), f"{array.name}.shape[{axis}]"
    shifted = f"({scope.pick([1, 1, 1, 2, -1])} * {own} + {integer(scope, 0)})"
    index = shifted if scope.chance(0.6) else integer(scope, 2)
    low = scope.pick(["0 <=", "0 <=", "0 <", "-1 <=", f"-{length} <=", f"-{length} - 1 <="])
    test = f"{low} {index} {scope.pick(['<', '<', '<', '<='])} {length}"
    return [f"if {test}:", *indented([scope.record(element(scope, array, 0, axis=axis, index=index))])]


@statement.kind(3, leaf=True)
def jump(scope, depth):
    line = scope.pick(["break", "continue"]) if scope.loops and scope.chance(0.85) else return_line(scope)
    require(scope.may_return or not line.startswith("return"))
    # Most items should get to the end of the kernel.
    test = f"{condition(scope, 1)} and {guard(scope, 0)}" if line == "return " else condition(scope, 1)
    return [f"if {test}:", f"    {line}"]


@statement.kind(0.6, leaf=True)
def fail(scope, depth):
    test = f"{condition(scope, 1)} or {integer(scope, 1)} % 7 != 3"
    return scope.pick([[f"assert {test}"], [f"if not ({test}):", "    raise RuntimeError('unlucky')"]])


@statement.kind(8)
def branch(scope, depth):
    heads = [f"if {condition(scope, DEPTH)}:"]
    heads += [f"elif {condition(scope, 1)}:"] * scope.chance(0.2) + ["else:"] * scope.chance(0.5)
    return [line for head in heads for line in (head, *indented(block(scope.inner(), depth, 2)))]


@statement.kind(3, leaf=True)
def scalar_branch(scope, depth):
    """What holds of a quotient or a remainder of sizes on one side of a test need not hold after it."""
    size, other = scope.pick(scope.sizes), scope.pick(scope.sizes)

    def divided():
        divisor = scope.pick([2, 3, -2, f"({other} or 1)"])
        return f"({size} - {scope.pick([0, 1, 3])}) {scope.pick(['%', '//'])} {divisor}"

    tested = scope.pick([size, other, divided()])
    test = f"{tested} {scope.pick(COMPARISONS)} {scope.pick([0, 1, 2, other])}"
    first, second = divided(), scope.pick([divided(), integer(scope, 0)])
    scope.counters.append(name := scope.declare(INT, "t"))
    return [f"if {test}:", f"    {name} = {first}", "else:", f"    {name} = {second}"]


@statement.kind(2)
def variable_by_path(scope, depth):
    test, first, second = condition(scope, 1), expression(scope, DEPTH), expression(scope, DEPTH)
    name = scope.declare(joined(first.types, second.types))
    lines = [f"if {test}:", f"    {name} = {first}", "else:", f"    {name} = {second}"]
    if scope.chance(0.1):
        lines[2] = f"elif {guard(scope, 0)}:"  # It may stay unbound.
    return lines


@statement.kind(2, leaf=True)
def running_value(scope, depth):
    """A sum or an extreme that starts as a Python number, and may meet no NumPy one."""
    require(scope.loops < MOST_LOOPS)
    start = scope.pick([0, 0.0, 0.0, 1.0, 0.1, 1e100])
    term, count = element(scope, scope.pick(scope.inputs), 0), f"{integer(scope, 0)} % 3"
    step = scope.pick(["{0} + {1}", "{0} + {1}", "{0} * 0.5 + {1}", "{0} * {0} - {1}", "min({0}, {1})"])
    types = frozenset({type(start)})
    for _ in range(MOST_TYPES):
        after = apply(step, Expression("", types), term).types if "min" not in step else term.types
        types = joined(types, after)
    name = scope.declare(types, assignable=False)
    return [f"{name} = {start!r}", f"for _ in range({count}):", f"    {name} = {step.format(name, term)}"]


def loop_else(scope, depth):
    return ["else:", *indented(block(scope.inner(), depth, 1))] if scope.chance(0.3) else []


@statement.kind(6)
def for_loop(scope, depth):
    require(scope.loops < MOST_LOOPS)
    start, few = integer(scope, 1), f"{integer(scope, 1)} % 4"
    ranges = [
        *("3", "-1, 2", "2, -1, -1", few, f"min({start}, 3)", f"{start}, {start} + {few}"),
        f"{start} + 4, {start}, -{scope.pick([1, 2, 3])}",
        f"max({start} - 1, 0), min({start} + 2, {scope.pick(scope.sizes)})",
        f"{start}, {start} + {scope.pick([4, -4])}, {integer(scope, 0)} % 5 - {scope.pick([2, -1, 5])}",
    ]
    inner = scope.inner(loops=scope.loops + 1)
    name = inner.declare(INT, "c", assignable=scope.chance(0.2))
    inner.counters.append(name)
    lines = [f"for {name} in range({scope.pick(ranges)}):", *indented(block(inner, depth))]
    lines += loop_else(scope, depth)
    if scope.chance(0.3):
        lines.insert(0, f"{name} = {integer(scope, 0)}")
        scope.variables[name] = INT
        scope.counters.append(name)
    return lines


@statement.kind(3)
def while_loop(scope, depth):
    require(scope.loops < MOST_LOOPS)
    start, step = integer(scope, 1), scope.pick([1, 1, 2, -1])
    extra = f" and {condition(scope, 1)}" if scope.chance(0.4) else ""
    name = scope.declare(INT, "w", assignable=False)
    scope.counters.append(name)
    test = f"{name} < {name}_end{extra}" if step > 0 else f"{name} > {name}_end{extra}"
    head = scope.pick([[f"while {test}:"], ["while True:", f"    if not ({test}):", "        break"]])
    # The counter moves first, so that `continue` cannot skip it.
    body = [f"{name} += {step}", *block(scope.inner(loops=scope.loops + 1), depth)]
    setup = [f"{name} = {start}", f"{name}_end = {name} + {step * scope.pick([1, 2, 3])}"]
    return [*setup, *head, *indented(body), *loop_else(scope, depth)]
