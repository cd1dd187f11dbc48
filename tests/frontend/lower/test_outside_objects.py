"""What a kernel cannot tell of a library's name, or of an ordinary object, is refused and never guessed."""

import enum
import numbers
from abc import ABC
from collections.abc import Sized
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pyker as pk
import pytest
from like_python_tasks import like_python


class Plain:
    pass


class Empty:
    def __len__(self):
        return 0


class EqualToAll:
    def __eq__(self, other):
        return True


class Side(enum.Flag):
    NONE = 0
    LEFT = 1


class Shape(ABC):  # noqa: B024
    pass


@dataclass
class Pair:
    x: int

    def __len__(self):
        return 2


ONE, SAME = SimpleNamespace(x=1), SimpleNamespace(x=1)
PLAIN, EMPTY, EQUAL_TO_ALL = Plain(), Empty(), EqualToAll()
FLOATS = np.zeros(2, np.float32)


@like_python(FLOATS)
def test_what_can_be_told(a):
    return (
        (np.True_, np.False_, 1 if np.False_ else 2, np.dtype(np.long).itemsize, np.ulong(1)),
        (a.dtype == "float32", a.dtype == "f8", bool(PLAIN), PLAIN == PLAIN, EQUAL_TO_ALL is None),
        (isinstance(a, Plain), isinstance(None, numbers.Real), Side.LEFT == Side.NONE),
        (isinstance(Pair(1), Shape), isinstance(Pair(1), Sized), ONE == ONE, ONE in (None,), bool(ONE)),
    )


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: a.dtype == "f", "which dtype"),
        (lambda a: a.dtype in ("float", "double"), "which dtype"),
        (lambda a: a.dtype.char == "f", "no attribute 'char'"),
        (lambda a: a.dtype.names is None, "no attribute 'names'"),
        (lambda a: np.finfo(a.dtype).precision, "no attribute 'precision'"),
        (lambda a: type(len(a)).__name__ == "int", "no attribute '__name__'"),
        (lambda a: a[0] == np.infinity, "compare a number with 'numpy.infinity'"),
        (lambda a: pk.vector.float4(1), "cannot call 'pyker.vector.float4'"),
        (lambda a: pk.prelude.matched_field(), "no attribute 'prelude'"),
        (lambda a: pk.region.step(), "no attribute 'region'"),
        (lambda a: isinstance(a[0], numbers.Real), "cannot tell whether"),
        (lambda a: isinstance(PLAIN, Plain), "cannot tell whether"),
        (lambda a: ONE == SAME, "__eq__"),
        (lambda a: not EMPTY, "__len__"),
        (lambda a: not Side.NONE, "__bool__"),
        (lambda a: a[0] != EQUAL_TO_ALL, "__eq__"),
    ],
)
def test_what_cannot(function, message):
    with pytest.raises(pk.CompileError, match=message):
        pk.task(function).source(FLOATS)
