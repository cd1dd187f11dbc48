"""A launcher gives what importing the same file gives."""

import importlib.util
import subprocess
import sys

import numpy as np
import pyker as pk
import pytest

SOURCE = '''
import cmath, collections, dataclasses
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, NamedTuple
import numpy as np, pyker as pk
from numpy.linalg import norm
from parts import Pair, centred
from pyker import atomic, bind, clrt, kernel, task

GREETING = "item"
TURN = cmath.rect(1, 0.0) * 1j + 0.5
double = lambda x, by=2: x * by
STEPS = (lambda x: x + 1, double)

@pk.vectorize
def floor_at_two(x):
    return x if x > 2 else 2

class Span(NamedTuple):
    low: float
    high: float = 10.0

    def width(self):
        return self.high - self.low

@dataclass(frozen=True, order=True)
class Point:
    """A place."""
    DIMENSIONS: ClassVar[int] = 2
    x: float
    y: float = DIMENSIONS * 0.25
    _: KW_ONLY
    tag: int = field(default=7, compare=False)

    def __add__(self, other):
        return Point(self.x + other.x, self.y + other.y)

    @property
    def total(self):
        return self.x + self.y

    @classmethod
    def diagonal(cls, x):
        return cls(x, x)

    @staticmethod
    def half(x):
        return x / 2

@dataclasses.dataclass(frozen=True)
class Body(Point):
    span: Span = field(default_factory=lambda: Span(4.0))

@dataclass
class Counter:
    count: int = 0

    def __post_init__(self):
        self.twice = 2 * self.count

ORIGIN = Point(1.0) + Point(2.0, tag=3)
LIMITS = Span(1.0)
START = Counter(4)

@task
def classes(x: float):
    p = Point(x, tag=1) + ORIGIN
    body = Body.diagonal(x)
    low, high = LIMITS._replace(low=x)
    match p:
        case Point(first, second):
            gap = first - second
    return (p.total, p.tag, Point(x, tag=1) == Point(x), p < ORIGIN, body.span.width(),
            isinstance(body, Point), Point.half(x), p.DIMENSIONS, high - low, gap, START.twice,
            dataclasses.replace(p, y=x).total)

@dataclass(eq=False)
class Tagged(Counter):
    tag: int = 0

@dataclass
class Bare:
    x: int = 1

class Undecorated(Bare):
    def __post_init__(self):
        self.x = 8

@pk.vectorize(["f8(f8, f8)", "ii->i"])
def distance(x, y):
    return abs(x - y)

MODULUS = 1 << 64

@task
def inherited(n: int):
    signed = distance(np.uint8(n), np.uint8(20))
    return Tagged(1, n) == Tagged(1, 0), Undecorated().x, signed, MODULUS % 1000

@task
def other_globals(a: pk.float64[:]):
    return STEPS[0](STEPS[1](a[1])), floor_at_two(a).sum(), norm(a), cmath.sqrt(TURN * a[1]), a * 2

class Size(collections.namedtuple("Size", "rows columns", defaults=(4,))):
    def area(self):
        return self.rows * self.columns

@task
def other_modules(a, mask, out):
    for i, (row, is_kept) in enumerate(zip(a, mask)):
        if is_kept:
            out[i] = centred(row)
    first, second = Pair(Size(3).area(), second=Size(1, 2)._replace(rows=5)[0])
    return out.copy(), first, second

@task
def rounded(x: pk.float32):
    return x

@task
def scaled(a: pk.int64[:], x, on):
    return a[0] * x if on else None

@task
def converted(n: int, x: float, on: bool):
    return n, x, on

@task
def narrow(h: pk.float16[:], z: pk.complex64[:], x: pk.float16):
    return h * x, z[0] * z[1]

@kernel
@bind("global_work_size", "a.size // parts")
def show(a: pk.int32[:], parts):
    i = clrt.get_global_id(0)
    print(GREETING, i, f"{a[i]:03}")
    assert a[i] < 9

@kernel
@bind("global_work_size", "bins.size")
@bind("local_work_size", "width")
def tally(bins, counts: pk.int64[:], width):
    tile = pk.local_array(width, np.int64)
    tile[clrt.get_local_id(0)] = clrt.get_global_id(0)
    clrt.barrier()
    atomic.add(counts, bins[clrt.get_global_id(0)], tile[width - 1 - clrt.get_local_id(0)])
'''

PARTS = """
from collections import namedtuple

Pair = namedtuple("Pair", ["first", "second"])

def centred(row):
    return row - row.mean()
"""


def load(path):
    spec = importlib.util.spec_from_file_location("compared_" + path.stem, path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compared")
    (folder / "k.py").write_text(SOURCE)
    (folder / "parts.py").write_text(PARTS)
    command = [sys.executable, "-m", "pyker", "compile", folder / "k.py", "--dtype", "float32"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def package(folder):
    return load(folder / "k_cl" / "__init__.py")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("classes", [1.5]),
        ("inherited", [3]),
        ("other_globals", [np.array([0.0, 3.0, 4.0])]),
        ("scaled", [np.array([2**53 + 1]), 1, True]),
        ("scaled", [np.array([3]), 0.5, 1]),
        ("scaled", [np.array([3]), np.float32(0.5), False]),
        (
            "other_modules",
            [np.eye(2, dtype=np.float32), np.array([False, True]), np.ones((2, 2), np.float32)],
        ),
        ("rounded", [np.int64(2**60 + 2**36 + 1)]),  # By way of a double, it would round down.
        ("converted", [np.uint8(3), 2, np.True_]),
        ("narrow", [np.array([0.1, 3], np.float16), np.array([1 + 2j, 3j], np.complex64), 0.3]),
    ],
)
def test_a_task_returns_the_same_values_and_types(folder, package, name, arguments, monkeypatch):
    monkeypatch.setitem(sys.modules, "parts", load(folder / "parts.py"))
    imported = getattr(load(folder / "k.py"), name)
    assert repr(getattr(package, name)(*arguments)) == repr(imported(*arguments))


def test_a_task_takes_no_work_sizes(package):
    with pytest.raises(TypeError, match="global_work_size"):
        package.classes(1.0, global_work_size=2)


def test_other_types_are_refused_without_naming_the_log(package):
    with pytest.raises(TypeError, match=r"show\(a: int32\[:\], parts: int\)"):
        package.show(np.zeros(1, np.int32), 1.0)


def test_print_comes_out_even_before_an_exception(package, capsys):
    package.show(np.array([4, 5, 6, 7], np.int32), 2)
    assert capsys.readouterr().out == "item 0 004\nitem 1 005\n"
    with pytest.raises(AssertionError):
        package.show(np.array([9], np.int32), 1)
    assert capsys.readouterr().out == "item 0 009\n"


def test_a_work_size_that_would_raise_is_refused(package):
    with pytest.raises(ValueError, match="global_work_size is negative or raises"):
        package.show(np.zeros(4, np.int32), 0)


def test_local_arrays_and_atomics(package):
    counts = np.zeros(2, np.int64)
    package.tally(np.array([0, 1, 1, 1, 0, 0]), counts, 3)
    assert counts.tolist() == [2 + 4 + 3, 1 + 0 + 5]


def test_a_device_scalar_is_converted_but_an_array_of_rank_0_is_not(package):
    three = pk.ones(3, np.int32).sum()
    assert repr(package.converted(three, three, three > 0)) == "(3, 3.0, True)"
    with pytest.raises(TypeError, match=r"float64\[\(\)\]"):
        package.converted(1, pk.zeros(()), True)
