"""Dataclasses, named tuples and NumPy's records."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python, refused
from pyker import bind, clrt, kernel


@dataclass
class Vec:
    x: float
    y: float = 0.0
    AXES = 2

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y)

    def __mul__(self, k):
        return Vec(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __neg__(self):
        return self * -1

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y

    def __abs__(self):
        return math.sqrt(self @ self)

    @property
    def swapped(self):
        return Vec(y=self.x, x=self.y)

    @staticmethod
    def zero():
        return Vec(0.0)

    @classmethod
    def diagonal(cls, size):
        return cls(size, size)

    def move(self, by):
        self.x += by
        return self.x


@dataclass(frozen=True, order=True, slots=True)
class Key:
    rank: int
    note: int = field(default=0, compare=False)


@dataclass
class Body:
    place: Vec
    speed: Vec = field(default_factory=Vec.zero)
    mass: float = field(default=2.0, kw_only=True)
    inverse: float = field(init=False)

    def __post_init__(self):
        self.inverse = 1 / self.mass


class Span(NamedTuple):
    low: int
    high: int = 10

    def width(self):
        return self.high - self.low


@dataclass
class Table:
    values: np.ndarray
    span: Span
    label: list

    def __getitem__(self, k):
        return self.values[self.span.low + k]

    def __setitem__(self, k, value):
        self.values[self.span.low + k] = value

    def __len__(self):
        return self.span.width()

    def __call__(self, k):
        return 2 * self[k]


class Shape:
    def double_area(self):
        return 2 * self.area()


@dataclass
class Square(Shape):
    side: float

    def area(self):
        return self.side**2


@dataclass
class Box(Shape):
    w: float
    h: float

    def area(self):
        return self.w * self.h


SHAPES = Square(2.0), Box(1.5, 3.0), Square(0.5)


@like_python(Vec(3.0, 4.0), Vec(np.float32(0.1), 2))
def test_methods_and_operators(v):
    w = -(2 * v + v.swapped * 0.5)
    return w, v @ w, abs(Vec(3.0, 4.0)), v.zero(), Vec.diagonal(v.AXES), v == w, v != Vec(3.0, 4.0), Vec.AXES


@like_python(1, 2, 3)
def test_generated_comparisons(n):
    return Key(n, 5) == Key(2), Key(n) < Key(2), max(Key(n, 1), Key(2, 7))


@like_python(4.0, 0.0)
def test_defaults_and_post_init(mass):
    body = Body(Vec(1.0), mass=mass)
    return body, dataclasses.replace(body, mass=8.0)


@like_python(0, 3)
def test_an_instance_with_one_name_can_change(n):
    body = Body(Vec(1.0, 2.0))
    for k in range(n):
        body.place.x += k * 0.5 + body.place @ body.place
        body.speed = body.speed + body.place
        if k:
            body.speed.y = body.speed.x + body.speed.move(1.5)
    return body


@like_python(Span(2), Span(1, 3))
def test_named_tuples(span):
    low, high = span
    return (
        span._replace(high=low),
        Span(high, high=20).width(),
        span[-1],
        span == (2, 10),
        isinstance(span, tuple),
    )


@like_python(Table(np.arange(6.0), Span(1, 4), ["unused"]), Table(np.arange(2.0), Span(1, 4), []))
def test_an_instance_holds_arrays(table):
    for k in range(len(table)):
        table[k] += table(0)
    table.values[0] = -1


@like_python(0.0, 1.0, 4.2, 100.0)
def test_different_classes_on_different_paths(least):
    best = None
    for shape in SHAPES:
        if shape.area() > least:
            best = shape
    if not best:
        return None
    match best:
        case Box(w, h=height):
            return w + height
    return best.double_area(), isinstance(best, Shape), best.side


@like_python(0, 1, 2, 3)
def test_an_attribute_that_one_class_lacks(n):
    return SHAPES[n].side


def test_fields_are_read_at_each_call_and_compiled_once():
    task = pk.task(lambda v: v.x * 10 + v.y)
    before = pk.stats().compiles
    assert [task(Vec(float(k), 0.5)) for k in range(4)] == [0.5, 10.5, 20.5, 30.5]
    assert pk.stats().compiles - before <= 1


def test_a_changed_method_is_noticed(monkeypatch):
    task = pk.task(lambda shape: shape.double_area())
    assert task(Square(3.0)) == 18
    monkeypatch.setattr(Square, "area", lambda self: self.side)
    assert task(Square(3.0)) == 6
    square = Square(3.0)
    square.area = lambda: 50.0
    assert task(square) == 100


@refused("only one name", Vec(1.0))
def test_an_argument_cannot_change(v):
    v.x = 2.0


@refused("only one name", 1.0)
def test_a_shared_instance_cannot_change(x):
    first = Vec(x)
    second = first
    first.x = 2.0
    return second


@refused("only one name", 1.0)
def test_a_method_cannot_change_a_shared_instance(x):
    body = Body(Vec(x))
    place = body.place
    body.place.move(1.0)
    return place


@refused("dataclasses.replace", 1)
def test_a_frozen_instance_cannot_change(n):
    key = Key(n)
    key.rank = 2


@refused("did you mean 'swapped'", Vec(1.0))
def test_a_misspelt_attribute(v):
    return v.swaped


@refused("'label' is a set", Table(np.arange(6.0), Span(1), set()))
def test_an_unusable_field_is_refused_when_it_is_read(table):
    return table.label


FIELDS = [
    ("id", "u1"),
    ("place", "f8", 3),
    ("inner", [("z", "c8"), ("half", "f2")]),
    ("tag", "U2"),
    ("n", "i4"),
]


def records(align):
    array = np.zeros(4, np.dtype(FIELDS, align=align))
    array["id"], array["n"], array["tag"] = [1, 2, 3, 4], [10, 20, 30, 40], "ab"
    array["place"] = np.arange(12).reshape(4, 3)
    array["inner"]["z"] = 1 + 2j
    return array


@pytest.mark.slow
@like_python(records(False), records(True), records(False)[::-1])
def test_records(r):
    first = r[0]
    r[0]["id"] += 250
    r["n"][1:] += r[-1]["n"]
    r[1]["place"][:] = r[2]["place"] * 0.5
    r[2]["inner"] = r[3]["inner"]["z"] * 1j, 0.1
    r[3]["inner"] = r[2]["inner"]
    z, half = r[3]["inner"]
    return first["id"], first[0], z, half, r.shape, len(r), sum(each["place"][1] for each in r)


@like_python(records(True).view(np.recarray))
def test_a_recarray_has_attributes(r):
    r[1].n = r[0].id + r.n[2]
    return r[1].place.sum()


def test_records_on_the_device():
    @kernel
    @bind("global_work_size", "len(r)")
    def step(r):
        body = r[clrt.get_global_id(0)]
        body["place"] += body["n"]

    expected = np.zeros(3, [("n", "i2"), ("place", "f4", 2)])
    expected["n"] = 1, 2, 3
    on_device = pk.asarray(expected)
    step(on_device)
    assert on_device.get()["place"].tolist() == [[1, 1], [2, 2], [3, 3]]
    with pytest.raises(IndexError, match="'r' with size 3"):
        step(expected, global_work_size=4)


@refused("did you mean 'place'", records(True))
def test_a_misspelt_field(r):
    return r[0]["plaec"]


@refused("the field 'tag'", records(True))
def test_a_field_of_text(r):
    return r[0]["tag"]
