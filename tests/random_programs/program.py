"""A seed's program: helpers, a kernel, and launches of it.

Inputs are only read, and each item has its own cells of the outputs, so there are no races.
"""

import ast
import itertools
import random
from typing import NamedTuple

import numpy as np
from like_python import DTYPES

from . import instances, sequences  # noqa: F401 (importing them adds their kinds)
from .arguments import LAYOUTS, Launch, draw_array, draw_offset, draw_scalar, draw_size
from .arrays import ELEMENTS, ROW_HELPERS, Row, marks
from .expressions import CONSTANTS
from .groups import group_block, group_setup, own_work
from .possible_types import ALL, INT, REAL, Unsuitable
from .reference import Reference
from .scope import Array, Cell, Helper, Scope, expression
from .sorts import ONE_OF, first_thing
from .statements import block, indented, record_things, return_line

IDS = ("i", "j", "k")
FOR_ROWS = ("table", "own", "totals")
FLOW = ("rebind", "rotate", "for_loop", "while_loop", "branch", "jump")
THEMES = (
    *[()] * 3,
    ("new_integer", "from_ids", "huge", "hashed", "scalar_branch"),
    ("running_value", "choice", "function", "variable_by_path"),
    (*FLOW, "row", "update_in_place", "store_element"),
    (*FLOW, "row", "new_thing", "nested_function", "loop_over"),
    (*FLOW, "new_thing", "tuple_of", "optional", "unpack_tuple", "part_of_name"),
    ("for_loop", "branch", "pair", "new_thing", "change_field", "rebind", "nested_function", "part_of_name"),
    ("function", "nested_function", "new_thing", "rebind", "assign", "loop_over", "part_of_name"),
    ("row", "piece", "store_slice", "store_block", "update_in_place", "reduction", "part_of_value"),
)
MOST_DRAFTS = 3
SIZES = ("full", "small")
# So many small programs in a row have the same parameters and launch, and so can share a build.
FAMILY = 10
LEAST_SLOTS = 48
# In the body of a small kernel.
MOST_CHARACTERS = 650
# An index that differs for each id, and the length that it needs for so many ids.
OWN_INDICES = (
    *[("{id}", lambda count: count)] * 5,
    ("{id} + 1", lambda count: count + 2),
    ("-1 - {id}", lambda count: count),
    ("2 * {id} + 1", lambda count: 2 * count),
    ("{length} - 1 - {id}", lambda count: count + 1),
)


class Program(NamedTuple):
    # It defines `main`, whose last parameter is None or a mask of the items that are to run.
    source: str
    launches: list
    # Whether the mask, like the arrays, is indexed from the offset.
    relative: bool


class Output(NamedTuple):
    array: Array
    forms: list

    def indices(self):
        name = self.array.name
        return ", ".join(
            form.format(id=IDS[dimension], length=f"{name}.shape[{axis}]")
            for axis, (dimension, (form, _)) in enumerate(zip(self.array.axes, self.forms, strict=True))
        )


def family_of(seed, size):
    return seed // FAMILY if size == "small" else seed


def has_barriers(seed, size):
    return random.Random(f"barriers {family_of(seed, size)}").random() < 0.12


class _Writer:
    def __init__(self, seed, draft, size):
        self.is_small = size == "small"
        self.own_seed = str([seed, draft])
        self.shared_seed = [family_of(seed, size), 0 if self.is_small else draft]
        self.random = draw = random.Random(f"parameters {self.shared_seed}")
        self.generator = np.random.default_rng([seed, draft])
        self.rank = draw.choice([1, 1, 1, 2, 2, 3])
        # If so, `i` counts from the offset, which may then be far beyond any array.
        self.relative = draw.random() < 0.25
        local = (draw.choice([2, 4, 5]), draw.choice([1, 2]), 1)[: self.rank]
        self.local = local if has_barriers(seed, size) else None
        self.inputs = [Array(name, draw.choice(DTYPES), self.input_axes()) for name in "abc"]
        self.scalars = {"n": int, "p": draw.choice(ALL), "q": draw.choice(ALL)}
        self.outputs = {
            name: self.output(name, dtype)
            for name, dtype in [("out", draw.choice(DTYPES)), ("ints", np.int64), ("reals", np.float64)]
        }
        self.element = draw.choice(ELEMENTS)
        self.width = draw.choice([1, 2, 3, 4, 4, 5, 7, 9, 20])
        self.total_dtype = draw.choice([np.int32, np.uint32, np.int64])
        self.slots = {"ints": 0, "reals": 0}
        self.layouts = {name: draw.choice(LAYOUTS) for name in [*"abc", *self.outputs, *FOR_ROWS]}

    def launch_axes(self):
        axes = list(range(self.rank))
        return self.random.sample(axes, self.rank) if self.random.random() < 0.3 else axes

    def input_axes(self):
        axes = self.launch_axes()
        return tuple(self.random.choice([axes, axes, axes, axes[:1], [*axes[:2], None]]))

    def output(self, name, dtype):
        forms = [self.random.choice(OWN_INDICES) for _ in range(self.rank)]
        return Output(Array(name, dtype, tuple(self.launch_axes())), forms)

    def record(self, value):
        name = "reals" if value.types & REAL else "ints"
        self.slots[name] += 1
        text = f"np.int64({value})" if name == "ints" and np.uint64 in value.types else value.text
        return f"{name}[{self.slots[name] - 1}, {self.outputs[name].indices()}] = {text}".replace(
            f"{name}.shape[", f"{name}.shape[1 + "
        )

    def helper(self, earlier):
        arrays = self.random.sample(self.inputs, self.random.choice([1, 1, 2]))
        callable_ = [helper for helper in earlier if set(helper.arrays) <= set(arrays)]
        scope = Scope(self.random, inputs=arrays, helpers=callable_, sizes=[f"len({arrays[0].name})"])
        scope.ids = [scope.declare(INT, "at", assignable=False) for _ in range(self.rank)]
        parameters = [(name, INT, False) for name in scope.ids]
        written = [array.name for array in arrays] + scope.ids
        for has_default in [False] * self.random.randint(0, 2) + [True] * self.random.randint(0, 2):
            type_ = scope.pick(CONSTANTS if has_default else ALL)
            name = scope.declare({type_}, "x")
            parameters.append((name, frozenset({type_}), has_default))
            written.append(f"{name}={scope.pick(CONSTANTS[type_])!r}" if has_default else name)
        scope.results = [expression(scope, 1).types for _ in range(scope.pick([1, 1, 2]))]
        name = f"helper{len(earlier)}"
        body = [*(block(scope, 0, 1) if self.is_small else block(scope, 1, 2)), return_line(scope)]
        lines = [f"def {name}({', '.join(written)}):", *indented(body)]
        return Helper(name, arrays, parameters, scope.results), lines

    def rows(self, scope):
        """Lines that cannot fail, and give names to some arrays."""
        scope.element = self.element
        lines = [f"mine = own[{', '.join(scope.ids)}]"]
        for _ in range(scope.pick([0, 1, 2] if self.is_small else [0, 1, 2, 2, 3])):
            value = scope.pick(["mine[0]", "mine[1, ::-1]", "mine[2] + table[0]", "table[1].copy()"])
            lines.append(f"{Row(True).declare(scope)} = {value}")
        return lines

    def kernel(self, helpers):
        out = self.outputs["out"]
        scope = Scope(self.random, inputs=self.inputs, helpers=helpers, record=self.record)
        scope.ids = list(IDS[: self.rank])
        scope.cells = [Cell(f"out[{out.indices()}]", out.array.dtype)]
        scope.variables = {name: frozenset({type_}) for name, type_ in self.scalars.items()}
        scope.assignable = ["p", "q"]
        scope.sizes = ["n", "n", "len(a)", "b.shape[-1]", "c.size", "clrt.get_global_size(0)"]
        body = []
        for dimension, name in enumerate(scope.ids):
            offset = f" - clrt.get_global_offset({dimension})" if self.relative else ""
            body.append(f"{name} = clrt.get_global_id({dimension}){offset}")
            scope.sizes += [f"clrt.get_global_id({dimension})"] * self.relative
        scope.theme, scope.is_small = frozenset(scope.pick(THEMES)), self.is_small
        if "row" in scope.theme or scope.chance(0.2 if self.is_small else 0.5):
            body += self.rows(scope)
        if self.local:
            body += [*group_setup(scope), *group_block(scope, 1 if self.is_small else 2), *own_work(scope, 0)]
        else:
            body += [f"if active is not None and not active[{', '.join(scope.ids)}]:", "    return"]
            body += [
                line for _ in range((2 - self.is_small) * bool(scope.theme)) for line in first_thing(scope)
            ]
            body += block(scope, 1, 2) if self.is_small else block(scope, 2, 4) + block(scope, 1, 3)
            body += [self.record(scope.variable(name)) for name in scope.assignable]
            body += marks(scope) + record_things(scope, scope.things)
        parameters = [*"abc", *self.scalars, *self.outputs, *FOR_ROWS, "active"]
        return [f"def main({', '.join(parameters)}):", *indented(body)]

    def launch(self, large):
        draw = self.random
        size, offset = draw_size(draw, self.rank, large), draw_offset(draw, self.rank, self.relative)
        if self.local:
            size = tuple(length * draw.randint(1, 4) for length in self.local)
        counts = size if self.relative else [sum(pair) for pair in zip(size, offset, strict=True)]
        arguments = {}

        def add(array, shape):
            layout = self.layouts[array.name] if draw.random() < 0.95 else draw.choice(LAYOUTS)
            arguments[array.name] = draw_array(self.generator, array.dtype, shape, layout)

        for array in self.inputs:
            spare = draw.choice([0, 0, 0, 1, 2, 2, 3, -1])
            add(array, [4 if axis is None else max(1, counts[axis] + spare) for axis in array.axes])
        for name, type_ in self.scalars.items():
            arguments[name] = draw_scalar(draw, self.generator, type_)
        for name, (array, forms) in self.outputs.items():
            shape = [length(counts[axis]) for axis, (_, length) in zip(array.axes, forms, strict=True)]
            add(array, [max(LEAST_SLOTS, self.slots[name]), *shape] if name in self.slots else shape)
        add(Array("table", self.element, ()), [3, self.width])
        add(Array("own", self.element, ()), [*counts, 3, self.width])
        add(Array("totals", self.total_dtype, ()), [7, 3])
        return Launch(arguments, size, offset, self.local)

    def program(self):
        self.random = random.Random(self.own_seed)
        helpers, lines = [], []
        for _ in range(self.random.choice([0, 0, 1] if self.is_small else [0, 0, 1, 1, 2])):
            try:
                helper, written = self.helper(helpers)
            except Unsuitable:
                continue
            helpers.append(helper)
            lines += written
        lines += self.kernel(helpers)
        text = "\n".join(lines)
        definitions = {**ROW_HELPERS, "one_of": ONE_OF, "Pair": instances.DEFINITION}
        lines[:0] = [definition for name, definition in definitions.items() if f"{name}(" in text]
        self.random = random.Random(f"launches {self.shared_seed}")
        # A second launch meets the guards of the code that was tuned for the first.
        share_large = (0.15 if self.rank == 1 else 0.4) / (3 if self.is_small else 1)
        launches = [self.launch(self.random.random() < share_large)]
        launches += [self.launch(False) for _ in range(self.random.random() < 0.5 and not self.is_small)]
        # Without needless brackets, precedence is tested too.
        return Program(ast.unparse(ast.parse("\n".join(lines))) + "\n", launches, self.relative)


def generate(seed, size="full"):
    """Of a few drafts, the first in which most items get to the end. One that fails at once tests little."""
    drafts = (_Writer(seed, draft, size).program() for draft in itertools.count())
    if size == "small":
        most = MOST_CHARACTERS * (2 if has_barriers(seed, size) else 1)
        drafts = (each for each in drafts if len(each.source.partition("active):")[2]) <= most)
    for program in itertools.islice(drafts, MOST_DRAFTS):
        if Reference(program.source).share_passing(program.launches[0]) >= 0.5:
            break
    return program
