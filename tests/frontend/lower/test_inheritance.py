"""What subclasses inherit from dataclasses and named tuples, and which class is asked first."""

import abc
import functools
from collections.abc import Sized
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python, refused


@dataclass(order=True)
class Base:
    x: int = 1
    rank: int = field(default=3, init=False)


class Undecorated(Base):
    x = 50
    rank = 4

    def __post_init__(self):
        self.x = 8


@dataclass(eq=False)
class Tagged(Base):
    tag: int = 0


@dataclass
class Labelled(Base):
    label: int = 0

    def __post_init__(self):
        self.x += 1


class Relabelled(Labelled):
    def __post_init__(self):
        self.x += 10


@dataclass(init=False)
class WithoutInit(Base):
    x: int = 7
    more: int = 9


@like_python((2, 2), (2, 3))
def test_each_comparison_uses_the_fields_that_it_was_written_for(m, n):
    tagged = Tagged(1, m) == Tagged(1, n), Tagged(1, m) != Tagged(1, n), Tagged(1, m) < Tagged(1, n)
    return tagged, Labelled(1, m) == Labelled(1, n), Labelled(1, m) >= Labelled(1, n), Base(m) == Tagged(m)


@like_python(5)
def test_an_inherited_init_keeps_its_defaults_and_its_call_of_post_init(n):
    plain, bare = Undecorated(), WithoutInit()
    return plain.x, plain.rank, Undecorated(n).x, Relabelled(n).x, bare.x, bare.more


@dataclass
class Left:
    def __add__(self, other):
        return 1

    def __sub__(self, other):
        return 2

    def __rsub__(self, other):
        return 3

    def __rmul__(self, other):
        return 4

    def __lt__(self, other):
        return 5

    def __gt__(self, other):
        return 6


class Right(Left):
    def __radd__(self, other):
        return 7


class Pair(NamedTuple):
    x: int
    y: int

    def __lt__(self, other):
        return 8


class Doubled(Pair):
    @property
    def x(self):
        return 2 * self[0]


class Unrelated(NamedTuple):
    x: int

    def __gt__(self, other):
        return 9


@like_python(1)
def test_a_subclass_is_asked_first(n):
    instances = Left() + Right(), Left() - Right(), Right() + Left(), Left() < Right(), Right() < Left()
    return (
        instances,
        (n, 2) > Pair(1, 2),
        Pair(n, 2) < Doubled(3, 4),
        Pair(n, 2) > Unrelated(0),
        Unrelated(n) > Pair(0, 0),
    )


@like_python(1)
def test_an_unrelated_tuple_is_not_asked_at_all(n):
    return Unrelated(n) <= Pair(0, 0), Unrelated(n) >= Pair(0, 0), Pair(n, 0) > Pair(0, 0)


@refused("cannot apply '\\*'")
def test_one_class_is_not_asked_twice():
    return Left() * Left()


@like_python(Doubled(3, 4))
def test_a_property_hides_a_field_of_a_named_tuple(given):
    return given.x, Doubled(5, 6).x, given[0]


class Clamped(Base):
    @property
    def x(self):
        return self._x

    @x.setter
    def x(self, value):
        self._x = min(value, 10)


@like_python(Clamped(20))
def test_a_property_hides_a_field_of_a_dataclass(given):
    return given.x


@refused("cannot assign to the property 'x'")
def test_init_does_not_pass_a_setter_by():
    return Clamped(20).x


@dataclass
class Odd:
    x: int

    def is_above(self, limit):
        return self.x > limit

    __bool__ = functools.partialmethod(is_above, 5)

    def __eq__(self, other):
        return NotImplemented if self.x > 0 else False


@refused("__bool__ of Odd is not a plain method")
def test_a_special_method_that_is_no_function():
    return 1 if Odd(1) else 0


@refused("NotImplemented depends on the data", np.arange(2))
def test_a_method_that_declines_some_values(a):
    return 1 if Odd(a[1]) == 3 else 0


class Backwards(Pair):
    def __iter__(self):
        return iter((self.y, self.x))


class Vector(tuple):
    def __add__(self, other):
        return Vector(x + y for x, y in zip(self, other, strict=True))


@pytest.mark.parametrize("value", [Backwards(1, 2), Vector((1, 2))], ids=["named", "plain"])
def test_a_tuple_that_behaves_otherwise(value):
    with pytest.raises(TypeError, match="does not behave as a plain tuple does"):
        pk.task(lambda t: t + t)(value)


def test_a_method_that_is_replaced_later():
    @dataclass(order=True)
    class Point:
        x: int

    compare = pk.task(lambda: (Point(1) == Point(2), Point(1) < Point(2), Point(1).x))
    assert compare() == (False, True, 1)
    Point.__eq__ = lambda self, other: True
    assert compare() == (True, True, 1)

    def start(self, x):
        self.x = -x

    Point.__init__ = start
    assert compare() == (True, False, -1)
    Point.__lt__ = Point.__gt__
    with pytest.raises(pk.CompileError, match="source of '__gt__' is not available"):
        compare()


def test_isinstance_sees_a_registration():
    class Shape(abc.ABC):  # noqa: B024
        pass

    test = pk.task(
        lambda: (isinstance(Tagged(), Shape), isinstance(None, Shape), isinstance(Pair(1, 2), Sized))
    )
    assert test() == (False, False, True)
    Shape.register(Base)
    assert test() == (True, False, True)


class Anything(type):
    def __instancecheck__(cls, instance):
        return instance.x > 0


class Positive(metaclass=Anything):
    pass


@refused("cannot tell whether a Base is an instance of 'Positive'")
def test_isinstance_with_a_rule_of_its_own():
    return isinstance(Base(), Positive)
