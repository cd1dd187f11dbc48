"""A pickle holds a function's own lines, and nothing else of its file."""

import pickle

import numpy as np
import pyker as pk
import pytest
from helpers import import_text

SOURCE = """
import dataclasses, math
import pyker as pk
TOKEN = "not for the worker"

def make(step):
    note = "not for the worker"

    class Holder:
        @staticmethod
        @pk.task
        def method(x):
            '''Größe,
at the margin.'''
            return math.floor(x) + step

    @pk.offload
    def nested(a):
        double, shift = lambda x: 2 * x, lambda x: math.floor(x) + step
        for i in pk.prange(len(a)):
            a[i] = shift(double(a[i]))
        return a.tolist()

    @pk.task
    def failing(a):
        return a[
            9
        ]

    functions = ("é, not for the worker", pk.task(lambda x: x
        + step), "not for the worker")
    return Holder.method, nested, failing, functions[1]

@dataclasses.dataclass
class Database:
    def __post_init__(self):
        self.password = "not for the worker"
"""


@pytest.fixture(scope="module")
def pickles(tmp_path_factory):
    path = tmp_path_factory.mktemp("sender") / "sender.py"
    return list(map(pickle.dumps, import_text(path, SOURCE).make(3)))


def test_no_other_line_goes_along(pickles):
    assert [b"not for the worker" in each for each in pickles] == [False] * 4


def test_the_functions_run_even_if_they_are_passed_on(pickles):
    method, nested, failing, in_a_tuple = (pickle.loads(pickle.dumps(pickle.loads(each))) for each in pickles)
    with pk.use(pk.devices()[0]):
        assert (method(1.5), nested(np.arange(3.0)), in_a_tuple(1)) == (4, [3, 5, 7], 4)
    with pytest.raises(IndexError, match=r"sender\.py:26: return a\["):
        failing(np.zeros(1))
