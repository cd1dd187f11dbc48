"""Kernels with barriers. All items of a group take one path, along which each does its own work.

What crosses to other items, in `tile`, comes from `carried`, which no work that can fail changes.
"""

from .possible_types import INT
from .scope import Kinds, guard
from .statements import block, indented, record_things

together = Kinds()


def shared_number(scope):
    """An int from 0 to 3 that is the same for a whole group."""
    turns = [name for name in scope.counters if name.startswith("turn")]
    source = scope.pick(["n", "len(a)", "clrt.get_group_id(0)", "clrt.get_group_id(0) + n", *turns])
    return f"({source}) % {scope.pick([2, 3, 4])}"


def group_setup(scope):
    lines = [
        "me = clrt.get_local_id(0) + clrt.get_local_size(0) * clrt.get_local_id(1)",
        "members = clrt.get_local_size(0) * clrt.get_local_size(1)",
        f"tile = pk.local_array({scope.pick(['members', '10'])}, np.{scope.pick(['int16', 'int64'])})",
        "carried = (i + n) % 100",
    ]
    scope.variables["carried"] = INT
    scope.counters.append("carried")
    return lines


def group_block(scope, depth):
    return [line for _ in range(scope.random.randint(2, 3)) for line in together(scope, depth)]


@together.kind(5, leaf=True)
def own_work(scope, depth):
    # An early return would leave the others waiting, so the mask is tested each time.
    test = f"(active is None or active[{', '.join(scope.ids)}])"
    if scope.chance(0.4):
        test += " and " + scope.pick(
            ["clrt.get_local_id(0) == 0", "clrt.get_local_id(0) > 0", guard(scope, 0)]
        )
    inner = scope.inner(loops=0, may_return=False)
    body = [*block(inner, 1, 2), scope.record(scope.variable(scope.pick(["p", "q", "carried"])))]
    return [f"if {test}:", *indented(body + record_things(scope, scope.things))]


@together.kind(3, leaf=True)
def exchange(scope, depth):
    other = scope.pick(["0", "members - 1 - me", f"(me + {shared_number(scope)}) % members"])
    value = scope.pick([f"tile[{other}]", "tile[:members].sum()", "tile[me:members].max()"])
    lines = [f"tile[me] = carried + {shared_number(scope)}", "clrt.barrier()"]
    if scope.chance(0.3):
        lines += [f"if me == {other}:", "    tile[me] *= 2", "clrt.barrier()"]
    return [*lines, f"carried = (carried * 3 + int({value})) % 100", "clrt.barrier()"]


@together.kind(4, leaf=True)
def barrier(scope, depth):
    return ["clrt.barrier()"]


@together.kind(1, leaf=True)
def jump(scope, depth):
    line = scope.pick(["break", "continue", "return"]) if scope.loops else "return"
    return [f"if {shared_number(scope)} == 1:", f"    {line}"]


@together.kind(2)
def branch(scope, depth):
    heads = [f"if {shared_number(scope)}:"] + ["else:"] * scope.chance(0.4)
    return [line for head in heads for line in (head, *indented(group_block(scope, depth)))]


@together.kind(4)
def loop(scope, depth):
    count, inner = f"{shared_number(scope)} + {scope.pick([0, 1])}", scope.inner(loops=scope.loops + 1)
    name = inner.declare({int}, "turn", assignable=False)
    inner.counters.append(name)
    by_while = [f"{name} = {count}", f"while {name} > 0:", f"    {name} -= 1"]
    head = scope.pick([[f"for {name} in range({count}):"], by_while])
    return [*head, *indented(group_block(inner, depth))]
