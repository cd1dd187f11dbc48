"""Compares expressions that give numbers, tuples or arrays with CPython, many in one kernel."""

import builtins
import cmath
import functools
import importlib
import itertools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyker as pk
from like_python import edge_values, module_of, on_device
from pyker import clrt
from pyker._prelude import _intrinsics

ROOT = Path(__file__).parents[3]
NAMES = "xyz"
STORED_AS = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}
TYPES = (bool, int, float, complex, *(np.dtype(code).type for code in "?bBhHiIlLefdFD"))


class Case(NamedTuple):
    """An expression of x, y and z."""

    text: str
    # The error allowed, in units of the last place of the result's larger part, or of `scale` if more.
    ulps: float = 0
    scale: str = "0"
    # What the result should equal, if not the text itself.
    like: str | None = None
    when: str = "True"


class Group(NamedTuple):
    """Cases with their operands. A column is a type with an array that holds one operand for each row."""

    columns: list
    cases: list


def cases(template, names, *arguments, **keywords):
    return [Case(template.format(name), *arguments, **keywords) for name in names.split()]


def edges(type_):
    dtype = STORED_AS.get(type_, type_)
    if dtype is np.float16:
        sizes = np.array([0, 6e-8, 0.1, 0.5, 1, 1.5, 2.5, 3, 255, 65504, np.inf], dtype)
        return np.array([*sizes, *-sizes, np.nan], dtype)
    return edge_values(dtype)


def combinations(*choices):
    """Columns for every combination. A choice is a type, for its edge values, or a type with values."""
    choices = [choice if isinstance(choice, tuple) else (choice, edges(choice)) for choice in choices]
    rows = list(itertools.product(*(values for _, values in choices)))
    return [column(type_, [row[k] for row in rows]) for k, (type_, _) in enumerate(choices)]


def column(type_, values):
    with np.errstate(all="ignore"):
        return type_, np.array(values, STORED_AS.get(type_, type_))


@functools.cache
def table():
    """Every row of the prelude."""
    for path in (ROOT / "frontend" / "prelude").glob("[a-z]*.py"):
        importlib.import_module(f"pyker._prelude.{path.stem}")
    return _intrinsics.rows


@functools.cache
def _function(text):
    names = {"math": math, "cmath": cmath, "np": np, "pk": pk, "clrt": clrt}
    return eval(f"lambda x=None, y=None, z=None: {text}", names)


def class_of(error):
    modules = builtins.__name__, np.linalg.__name__
    return next(kind for kind in type(error).__mro__ if kind.__module__ in modules)


def outcome(text, operands):
    """What Python gives, or the class of what it raises."""
    try:
        with np.errstate(all="ignore"):
            result = _function(text)(*(np.copy(x) if isinstance(x, np.ndarray) else x for x in operands))
    except (ArithmeticError, IndexError, ValueError) as error:
        return class_of(error)
    return result


def parts(result):
    """The type, shape and values of each member of a result. A 0-d array counts as its element."""
    members = result if isinstance(result, tuple) else (result,)
    return [
        (x.dtype.type if isinstance(x, np.ndarray) else type(x), np.shape(x), np.ravel(x).tolist())
        for x in members
    ]


def spelling(type_):
    return type_.__name__ if type_ in STORED_AS else f"np.{type_.__name__}".replace("bool", "bool_")


# Each number takes two floats: its parts, or the halves of an integer.
RECORDING = f"""
import cmath

def type_code(type_):
    return {" else ".join(f"{k} if type_ is {spelling(t)}" for k, t in enumerate(TYPES))} else -1

def record_number(x, out, at):
    if isinstance(x, (complex, np.complexfloating)):
        out[at, 0], out[at, 1] = x.real, x.imag
    elif isinstance(x, (float, np.floating)):
        out[at, 0], out[at, 1] = x, 0
    else:
        wide = x if isinstance(x, np.uint64) else np.int64(x)
        out[at, 0], out[at, 1] = wide >> 32, wide & 0xFFFFFFFF

def record_member(x, out, at):
    if not isinstance(x, np.ndarray):
        out[at, 0], out[at, 1] = type_code(type(x)), 0
        record_number(x, out, at + 1)
        return at + 2
    out[at, 0], out[at, 1] = type_code(x.dtype.type), x.ndim
    for axis in range(x.ndim):
        out[at + 1 + axis, 0] = x.shape[axis]
    for k in range(x.size):
        record_number(x.flat[k], out, at + 1 + x.ndim + k)
    return at + 1 + x.ndim + x.size

def record(result, out):
    at = 0
    for member in result if isinstance(result, tuple) else (result,):
        at = record_member(member, out, at)
"""


def _recorded(out):
    members, pairs = [], iter(out.tolist())
    for code, rank in itertools.takewhile(lambda pair: not math.isnan(pair[0]), pairs):
        type_, shape = TYPES[int(code)], tuple(int(next(pairs)[0]) for _ in range(int(rank)))
        kind = np.dtype(type_).kind
        values = [
            complex(a, b) if kind == "c" else a if kind == "f" else (int(a) << 32) + int(b)
            for a, b in itertools.islice(pairs, math.prod(shape))
        ]
        members.append((type_, shape, values))
    return members


def _kernel_for(group):
    names = NAMES[: len(group.columns)]
    lines = ["@kernel(boundscheck=False)", f"def run(rows, out, {', '.join(f'{x}s' for x in names)}):"]
    lines += ["    i = clrt.get_global_id(0)", "    case, row = rows[i, 0], rows[i, 1]"]
    for name, (type_, _) in zip(names, group.columns, strict=True):
        lines.append(f"    {name} = {spelling(type_) if type_ in STORED_AS else ''}({name}s[row])")
    for number, case in enumerate(group.cases):
        lines += [f"    if case == {number}:", f"        record({case.text}, out[i])"]
    return module_of(RECORDING + "\n".join(lines) + "\n").run


def device_runner(group, room):
    """A function from (case, row) pairs to what the device gives for each."""
    kernel = _kernel_for(group)

    def run(rows):
        out = np.full((len(rows), room, 2), np.nan)
        operands = (values for _, values in group.columns)
        on_device(kernel, np.array(rows), out, *operands, global_work_size=len(rows))
        return [_recorded(each) for each in out]

    return run


def _is_same(got, wanted):
    return (got == wanted and math.copysign(1, got) == math.copysign(1, wanted)) or (
        math.isnan(got) and math.isnan(wanted)
    )


def _agrees(got, wanted, type_, ulps, scale):
    if isinstance(wanted, int):
        return got == wanted
    pairs = [(got.real, wanted.real), (got.imag, wanted.imag)]
    if not ulps:
        return all(_is_same(*pair) for pair in pairs)
    info = np.finfo(type_)
    size = max(scale, float(info.tiny), *(abs(part) for _, part in pairs if math.isfinite(part)))
    # Beside a NaN, C leaves the sign of the other part open.
    if cmath.isnan(wanted):
        pairs = [(abs(mine), abs(theirs)) for mine, theirs in pairs]
    return all(_is_same(a, b) or abs(a - b) <= ulps * float(info.eps) * size for a, b in pairs)


def _all_agree(got, wanted, case, operands):
    scale = float(outcome(case.scale, operands))
    return [member[:2] for member in got] == [member[:2] for member in wanted] and all(
        _agrees(a, b, type_, case.ulps, scale)
        for (type_, _, mine), (_, _, theirs) in zip(got, wanted, strict=True)
        for a, b in zip(mine, theirs, strict=True)
    )


def operand_rows(group):
    columns = [values.tolist() if type_ in STORED_AS else values for type_, values in group.columns]
    return list(zip(*columns, strict=True))


def assert_group_is_like_python(group):
    operands, expected, raising = operand_rows(group), {}, {}
    for number, case in enumerate(group.cases):
        for row, values in enumerate(operands):
            if not _function(case.when)(*values):
                continue
            result = outcome(case.like or case.text, values)
            if type(result) is int and not -(2**63) <= result < 2**63:
                result = OverflowError
            if not isinstance(result, type):
                expected[number, row] = parts(result)
            else:
                raising.setdefault((number, result), []).append((number, row))
    assert {number for number, _ in expected} == set(range(len(group.cases))), "a case has no operands"
    room = max(sum(len(shape) + len(values) + 1 for _, shape, values in each) for each in expected.values())
    run, problems = device_runner(group, room + 8), {}

    def note(place, got, wanted):
        problem = f"{group.cases[place[0]].text} of {operands[place[1]]} gives {got}, not {wanted}"
        problems.setdefault(place[0], []).append(problem)

    for (place, wanted), got in zip(expected.items(), run(list(expected)), strict=True):
        if not _all_agree(got, wanted, group.cases[place[0]], operands[place[1]]):
            note(place, got, wanted)
    for (_, wanted), places in raising.items():
        # An error spoils a whole launch, so only a few are tried. One item alone would be tuned apart.
        for place in places[:: max(1, len(places) // 3)]:
            try:
                got = run([place] * 2)[0]
            except (ArithmeticError, IndexError, ValueError) as error:
                got = class_of(error)
            if got is not wanted:
                note(place, got, wanted)
    assert not problems, "\n".join(f"{len(each)} such as {each[0]}" for each in problems.values())
