"""Runs many small formulas on edge values in one kernel, since a build costs far more than a launch."""

import functools
import itertools
import math
import re
from typing import NamedTuple

import numpy as np
import pyker as pk
from like_python import DTYPES, FLOATS, edge_values, module_of, on_device
from pyker import clrt

TYPES = (*DTYPES, bool, int, float)
REALS = (*FLOATS, float)
NAMES = "xyz"

# Besides a value or an exception's class, this may be expected.
ANYTHING = object()


class Formula(NamedTuple):
    """An expression of x, y and z, which have `types`."""

    text: str
    types: tuple
    ulps: float = 0

    def __str__(self):
        return f"{self.text} on {', '.join(map(spelling, self.types))}"

    def python(self, *operands):
        """What Python gives, or the class of what it raises."""
        try:
            with np.errstate(all="ignore"):
                return _function(self.text, len(operands))(*operands)
        except (ArithmeticError, TypeError, ValueError) as error:
            return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")

    def result_type(self):
        """None if Python refuses these types, or gives one that kernels lack."""
        for sample in (1, 0.5, 2, 0):
            result = type(self.python(*(type_(sample) for type_ in self.types)))
            if result in (*TYPES, np.float16):
                return result
        return None


@functools.cache
def _function(text, count):
    return eval(
        f"lambda {', '.join(NAMES[:count])}: {text}", {"math": math, "np": np, "pk": pk, "clrt": clrt}
    )


def spelling(type_):
    return type_.__name__ if type_ in (bool, int, float) else f"np.{type_.__name__}".replace("bool", "bool_")


@functools.cache
def edges(type_):
    dtype = {bool: np.bool_, int: np.int64, float: np.float64}.get(type_, type_)
    return [type_(value) for value in edge_values(dtype)]


def all_edges(formula):
    return itertools.product(*map(edges, formula.types))


@functools.cache
def _type_probe(text, count):
    return module_of(f"@kernel\ndef probe({', '.join(NAMES[:count])}):\n    len({text})\n").probe


def _type_in_kernel(text, types):
    """The compiler's words for the type, which it gives on refusing its len(). None if it refuses `text`."""
    try:
        _type_probe(text, len(types)).source(*(type_(1) for type_ in types), global_work_size=1)
    except pk.CompileError as error:
        found = re.search(r"error: (.*) has no len\(\)", str(error))
        return found and found[1]
    raise AssertionError("len() of a number was compiled")


@functools.cache
def type_in_words(type_):
    return _type_in_kernel("x", (type_,))


def wrong_types(formulas):
    """A line for each formula whose type is not Python's, or which is refused by only one of the two."""
    problems = []
    for formula in formulas:
        wanted = formula.result_type() and type_in_words(formula.result_type())
        got = _type_in_kernel(formula.text, formula.types)
        if got != wanted:
            problems.append(f"{formula} is {got or 'refused'}, not {wanted or 'refused'}")
    return problems


def _kernel_for(formulas):
    lines = ["@kernel", "def run(cases, wholes, reals, whole_results, real_results):"]
    lines += ["    i = clrt.get_global_id(0)", "    case = cases[i]"]
    numbered = enumerate(formulas)
    for types, group in itertools.groupby(numbered, lambda pair: pair[1].types):
        group = list(group)
        lines.append(f"    if {group[0][0]} <= case <= {group[-1][0]}:")
        for place, type_ in enumerate(types):
            source = "reals" if type_ in REALS else "wholes"
            lines.append(f"        {NAMES[place]} = {spelling(type_)}({source}[i, {place}])")
        for case, formula in group:
            is_real = formula.result_type() in REALS
            store = "real_results[i] = {}" if is_real else "whole_results[i] = np.int64({})"
            lines += [f"        if case == {case}:", f"            {store.format(formula.text)}"]
    return module_of("\n".join(lines) + "\n").run


def _wrapped(value):
    return (int(value) + 2**63) % 2**64 - 2**63


def _agrees(formula, result_type, got, expected):
    if result_type not in REALS:
        return got == _wrapped(expected)
    dtype = np.float32 if result_type is np.float32 else np.float64
    rounded = float(dtype(expected))
    if math.isnan(got) or math.isnan(rounded):
        return math.isnan(got) and math.isnan(rounded)
    if got == rounded:
        return math.copysign(1, got) == math.copysign(1, rounded)
    ulp = float(np.spacing(dtype(abs(rounded) / 2))) * 2
    return abs(got - rounded) <= formula.ulps * ulp


def wrong_values(formulas, expect=Formula.python, operands=all_edges):
    """A line for each formula that gives a wrong value, or a wrong exception, for some of its operands."""
    formulas = [formula for formula in formulas if formula.result_type()]
    rows, raising = [], {}
    for case, formula in enumerate(formulas):
        for values in operands(formula):
            expected = expect(formula, *values)
            if type(expected) is int and not -(2**63) <= expected < 2**63:
                expected = OverflowError
            if isinstance(expected, type):
                raising.setdefault((case, expected), []).append((case, values, expected))
            elif expected is not ANYTHING:
                rows.append((case, values, expected))
    assert rows
    run = _kernel_for(formulas)

    def launch(rows):
        # A launch of one item might be tuned apart, which would cost a build.
        rows = rows if len(rows) > 1 else rows * 2
        wholes, reals = np.zeros((len(rows), 3), np.int64), np.zeros((len(rows), 3))
        for row, (_, values, _) in enumerate(rows):
            for place, value in enumerate(values):
                if isinstance(value, REALS):
                    reals[row, place] = value
                else:
                    wholes[row, place] = _wrapped(value)
        results = np.zeros(len(rows), np.int64), np.zeros(len(rows))
        on_device(
            run, np.array([row[0] for row in rows]), wholes, reals, *results, global_work_size=len(rows)
        )
        return [result.tolist() for result in results]

    problems = {}
    result_types = [formula.result_type() for formula in formulas]
    with np.errstate(all="ignore"):
        for (case, values, expected), whole, real in zip(rows, *launch(rows), strict=False):
            got = real if result_types[case] in REALS else whole
            if not _agrees(formulas[case], result_types[case], got, expected):
                problems.setdefault(case, f"{formulas[case]}: {values} gives {got!r}, not {expected!r}")
    for group in raising.values():
        # An error spoils a whole launch, so only a few of each kind are tried.
        for case, values, expected in group[:: max(1, len(group) // 3)]:
            try:
                launch([(case, values, expected)])
                got = None
            except (ArithmeticError, ValueError) as error:
                got = type(error)
            if got is not expected:
                problems.setdefault(case, f"{formulas[case]}: {values} raises {got}, not {expected}")
    return list(problems.values())


def assert_none(problems):
    assert not problems, f"{len(problems)} wrong:\n" + "\n".join(problems[:40])
