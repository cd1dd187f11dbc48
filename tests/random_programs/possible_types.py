"""The types that an expression may have. NumPy itself is asked what each operation gives."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from like_python import DTYPES, FLOATS, INTEGERS
from pyker import clrt

ALL = (*DTYPES, bool, int, float)
WHOLE = frozenset({*INTEGERS, int})
REAL = frozenset({*FLOATS, float})
INT = frozenset({int})
MOST_TYPES = 4


class Unsuitable(Exception):
    """What was drawn would be refused, or would not be exact. The caller draws again."""


class Expression(NamedTuple):
    text: str
    types: frozenset

    def __str__(self):
        return self.text


def require(condition):
    if not condition:
        raise Unsuitable


def in_order(types):
    """A set of classes has another order in each process, and a seed must not."""
    return sorted(types, key=ALL.index)


def spelling(type_):
    return type_.__name__ if type_ in (bool, int, float) else f"np.{type_.__name__}".replace("bool", "bool_")


def joined(*sets):
    """The types where paths meet."""
    types = frozenset().union(*sets)
    require(len(types) <= MOST_TYPES and types <= set(ALL))
    return types


@functools.cache
def _result_type(template, types):
    names = "xyz"[: len(types)]
    values = {name: type_(1) for name, type_ in zip(names, types, strict=True)}
    try:
        with np.errstate(all="ignore"):
            return type(eval(template.format(*names), {"np": np, "math": math, "clrt": clrt}, values))
    except TypeError:
        return None


def apply(template, *operands):
    """The operands put into a template such as `{} + {}`, whose type depends only on theirs."""
    choices = itertools.product(*(operand.types for operand in operands))
    types = joined({_result_type(template, choice) for choice in choices})
    return Expression(f"({template.format(*operands)})", types)
