"""Runs a program in CPython, item by item. It only watches: for ints beyond 64 bits, where a kernel may raise
OverflowError instead, and for results that NumPy leaves to the processor."""

import ast
import functools
import itertools
import math
import operator
import re
import types
from typing import NamedTuple

import numpy as np
import pyker as pk
from like_python import INTEGERS, copy_of
from pyker import clrt

ERRORS = (ArithmeticError, AssertionError, IndexError, NameError, RuntimeError, ValueError)
# The sums and products directly under one of these masks or moduli must be exact, however large they are.
MASKS = (0xFFFFFFFE, 2**48 - 1, 2**63 - 2)
MODULI = (2**40, 999999999989, 2**61 - 1, -(2**62) - 135)
RING = ast.Add | ast.Sub | ast.Mult
# CPython would take too long over more.
MOST_BITS = 10_000
COPY_SIGNS = (math.copysign, np.copysign, clrt.copysign)
EXTREMES = (np.minimum, np.maximum, np.fmin, np.fmax)
# An array is updated in place. No array is shifted or raised to a power.
IN_PLACE = {
    **{ast.Add: "iadd", ast.Sub: "isub", ast.Mult: "imul", ast.Div: "itruediv", ast.FloorDiv: "ifloordiv"},
    **{ast.Mod: "imod", ast.BitAnd: "iand", ast.BitOr: "ior", ast.BitXor: "ixor"},
}


class Unspecified(Exception):
    """The result depends on the processor, or is too large to compute."""


class Expected(NamedTuple):
    # As the items in `passing` leave them.
    arguments: dict
    passing: list
    # The exception's type for each item that raises one.
    failing: dict
    # The items in which an int passes 64 bits, each with the type of its exception or None.
    overflowing: dict
    set_aside: int


_overflows = []


def _in_range(value):
    if type(value) is tuple:
        return tuple(map(_in_range, value))
    if type(value) is int and not -(2**63) <= value < 2**63:
        _overflows.append(value)
        if value.bit_length() > MOST_BITS:
            raise Unspecified
    return value


def _are_python_ints(*values):
    return all(isinstance(value, int) for value in values)


def _power(base, exponent):
    if _are_python_ints(base, exponent) and exponent < 0:
        raise ValueError  # As a kernel does, since it would be a float.
    if _are_python_ints(base, exponent) and abs(base) > 1 and exponent > MOST_BITS:
        raise Unspecified
    return _in_range(base**exponent)


def _shift(value, count):
    if _are_python_ints(value, count) and count > MOST_BITS:
        raise Unspecified
    return _in_range(value << count)


def _call(function, *arguments):
    first, last = arguments[0], arguments[-1]
    if isinstance(first, np.ndarray) or isinstance(last, np.ndarray):
        return function(*arguments)
    if isinstance(first, np.floating) and function in INTEGERS:
        limits = np.iinfo(function)
        if not limits.min <= float(first) <= limits.max:
            raise Unspecified
    # The sign of a NaN, and which zero NumPy takes for the smaller, depend on the processor.
    if (last != last and function in COPY_SIGNS) or (function in EXTREMES and first == last == 0):
        raise Unspecified
    return _in_range(function(*arguments))


class _Watch(ast.NodeTransformer):
    """Routes whatever is watched through the functions above."""

    @staticmethod
    def _through(name, node, *arguments):
        function = ast.copy_location(ast.Name(name, ast.Load()), node)
        return ast.copy_location(ast.Call(function, list(arguments), []), node)

    def _inside_ring(self, node):
        if not (isinstance(node, ast.BinOp) and isinstance(node.op, RING)):
            return self.visit(node)
        node.left, node.right = self._inside_ring(node.left), self._inside_ring(node.right)
        return node

    def visit_BinOp(self, node):
        if isinstance(node.op, ast.BitAnd | ast.Mod) and ast.unparse(node.right) in map(str, MASKS + MODULI):
            node.left = self._inside_ring(node.left)
            return node
        self.generic_visit(node)
        if isinstance(node.op, ast.Pow | ast.LShift):
            return self._through(
                "_power" if isinstance(node.op, ast.Pow) else "_shift", node, node.left, node.right
            )
        return self._through("_in_range", node, node)

    def visit_MatchValue(self, node):
        return node

    def visit_UnaryOp(self, node):
        return self._through("_in_range", node, self.generic_visit(node))

    def visit_Constant(self, node):
        return (
            self._through("_in_range", node, node)
            if type(node.value) is int and node.value >= 2**63
            else node
        )

    def visit_AugAssign(self, node):
        if isinstance(node.target, ast.Subscript):  # An element is never a Python int.
            return self.generic_visit(node)
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        if type(node.op) in IN_PLACE:
            update = ast.Name(f"_{IN_PLACE[type(node.op)]}", ast.Load())
            value = self._through("_in_range", node, ast.Call(update, [old, self.visit(node.value)], []))
        else:
            value = self.visit(ast.BinOp(old, node.op, node.value))
        return ast.copy_location(ast.Assign([node.target], value), node)

    def visit_Call(self, node):
        name = ast.unparse(node.func)
        self.generic_visit(node)
        if name == "clrt.barrier":
            return ast.Yield()
        is_library = re.fullmatch(r"(np|math|clrt)\.(?!get_)\w+|abs|divmod|int|round|sum", name)
        return self._through("_call", node, node.func, *node.args) if is_library else node


class _NoItem:
    """A mask that lets no item do its own work."""

    def __getitem__(self, ids):
        return False


class Reference:
    def __init__(self, source):
        self._clrt = types.SimpleNamespace(**{name: getattr(clrt, name) for name in clrt.__all__})
        self._pk = types.SimpleNamespace(atomic=pk.atomic, private_array=np.zeros)
        updates = {f"_{name}": getattr(operator, name) for name in IN_PLACE.values()}
        names = {**globals(), **updates, "clrt": self._clrt, "pk": self._pk}
        tree = ast.fix_missing_locations(_Watch().visit(ast.parse(source)))
        exec(compile(tree, "<reference>", "exec"), names)
        self._main = names["main"]

    def _run_item(self, launch, item, arguments):
        """With barriers, the rest of its group goes along, and does only what all do together."""
        self._clrt.get_global_id = item.__getitem__
        if not launch.local:
            self._main(*arguments, None)
            return
        self._pk.local_array = functools.cache(np.zeros)
        corner = [id_ - self._clrt.get_local_id(axis) for axis, id_ in enumerate(item)]
        group = itertools.product(*(range(id_, id_ + n) for id_, n in zip(corner, launch.local, strict=True)))
        runs = {}
        for each in group:
            self._clrt.get_global_id = each.__getitem__
            # A program that drew no barrier has now run.
            runs[each] = self._main(*arguments, None if each == item else _NoItem()) or iter(())
        while runs:
            for each, run in list(runs.items()):
                self._clrt.get_global_id = each.__getitem__
                if next(run, "ended"):
                    del runs[each]

    def _run(self, launch, items):
        arguments = {name: copy_of(value) for name, value in launch.arguments.items()}

        def place(axis):
            """The group's id and the local id."""
            if axis >= len(launch.size):
                return 0, 0
            return divmod(self._clrt.get_global_id(axis) - launch.offset[axis], launch.local[axis])

        self._clrt.get_global_size = launch.size.__getitem__
        self._clrt.get_global_offset = launch.offset.__getitem__
        self._clrt.get_local_size = lambda axis: (*launch.local, 1)[axis]
        self._clrt.get_group_id = lambda axis: place(axis)[0]
        self._clrt.get_local_id = lambda axis: place(axis)[1]
        passing, failing, overflowing = [], {}, {}
        with np.errstate(all="ignore"):
            for item in items:
                _overflows.clear()
                try:
                    self._run_item(launch, item, arguments.values())
                    outcome = None
                except Unspecified:
                    continue
                except Exception as error:
                    # NumPy has errors of its own for an int that it holds as an object.
                    if not _overflows and not isinstance(error, ERRORS):
                        raise
                    outcome = type(error)
                if _overflows:
                    overflowing[item] = outcome
                elif outcome:
                    failing[item] = outcome
                else:
                    passing.append(item)
        return arguments, passing, failing, overflowing

    def arguments_after(self, launch, items):
        return self._run(launch, items)[0]

    def share_passing(self, launch):
        """An estimate, from a few items."""
        items = launch.items()
        sample = items[:: len(items) // 11 + 1]
        _, passing, _, overflowing = self._run(launch, sample)
        return (len(passing) + len(overflowing)) / len(sample)

    def expect(self, launch):
        items = launch.items()
        arguments, passing, failing, overflowing = self._run(launch, items)
        if len(passing) < len(items):
            arguments = self.arguments_after(launch, passing)  # Without what the others wrote.
        set_aside = len(items) - len(passing) - len(failing) - len(overflowing)
        return Expected(arguments, passing, failing, overflowing, set_aside)
