"""Reading the log that carries `print` and a task's result."""

import dataclasses
import json
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from pyker._native import read_log

INT = ["number", "int64", True]


class Span(NamedTuple):
    start: int


@dataclasses.dataclass(frozen=True, slots=True)
class Doubled:
    n: int

    def __post_init__(self):
        object.__setattr__(self, "n", 2 * self.n)


def read(sites, words, lost=0):
    bits = [np.float64(word).view(np.int64) if isinstance(word, float) else word for word in words]
    log = [len(words) + lost, *bits, 0]
    return read_log(log, [json.dumps(site) for site in sites], [Span, Doubled])


@pytest.mark.parametrize(
    ("value", "words", "want"),
    [
        (["none"], [], None),
        (["number", "bool", True], [1], True),
        (["number", "int8", False], [-3], np.int8(-3)),
        (["number", "uint64", False], [-1], np.uint64(2**64 - 1)),
        (["number", "float16", False], [0.5], np.float16(0.5)),
        (["number", "float64", True], [-0.0], -0.0),
        (["number", "complex64", False], [1.0, -2.0], np.complex64(1 - 2j)),
        (["tuple", [INT, ["text", "é"], INT]], [0, 4], (0, "é", 4)),
        (["instance", 0, ["start"], [INT]], [3], Span(3)),
        (["instance", 1, ["n"], [INT]], [6], Doubled(3)),
        (["array", "complex128", 2, False], [2, 1, 1.0, 2.0, 3.0, 4.0], np.array([[1 + 2j], [3 + 4j]])),
        (["array", "uint8", 1, True], [2, 5, 6], pk.uchar2(5, 6)),
        (["array", "bool", 0, False], [1], np.array(True)),
        (["tuple", [["choice", [INT, ["none"]]], INT]], [1, 9], (None, 9)),
        (["format", INT, "", ["join", [["text", "0"], ["format", INT, "", ["text", ""]]]]], [7, 3], "007"),
        (["format", ["number", "int8", False], "r", ["text", ">11"]], [1], " np.int8(1)"),
    ],
)
def test_values(value, words, want):
    assert repr(read([["return", value]], [1, 0, *words])) == repr(want)


def test_messages_are_printed_in_order_of_item(capsys):
    sites = [["print", [INT, ["text", "a"]], "-", ";"], ["print", [], " ", "\n"]]
    assert read(sites, [1, 5, 9, 2, 0, 1, 5, 8, 1, 0, 7]) is None
    assert capsys.readouterr() == ("\n7-a;9-a;8-a;", "")


def test_a_full_log(capsys):
    assert read([["print", [INT], " ", "\n"]], [1, 0, 7], lost=3) is None
    assert capsys.readouterr() == ("7\n", "")
    with pytest.raises(RuntimeError, match="result was lost"):
        read([["return", INT]], [], lost=3)
