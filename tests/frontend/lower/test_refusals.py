"""What a kernel cannot do is refused, with the place, a plain message, and a way out."""

import re
import textwrap
from typing import NamedTuple

import numpy as np
import pyker as pk
import pytest
from like_python import IMPORTS, module_of

HEAD = "@kernel\ndef run(a, grid):\n    i = clrt.get_global_id(0)\n"
FIRST_LINE = (IMPORTS + HEAD).count("\n") + 1


class Error(NamedTuple):
    line: int  # Counted from 0 at the first line of the body.
    underlined: str
    message: str
    notes: list


def refusal(body, after=""):
    module = module_of(HEAD + textwrap.indent(body, "    ") + "\n" + after)
    with pytest.raises(pk.CompileError) as caught:
        module.run(np.zeros(4), np.zeros((4, 4)), global_work_size=4, local_work_size=2)
    assert caught.value.filename == module.__file__
    return caught.value


def errors_of(body, after=""):
    error = refusal(body, after)
    pattern = r".*\.py:(\d+):(\d+): error: (.*)\n *\1 \| (.*)\n *\| ( *)(\^+)((?:\nnote: .*)*)"
    assert not re.sub(pattern, "", str(error)).strip(), str(error)
    errors = []
    for line, column, message, code, indent, marks, notes in re.findall(pattern, str(error)):
        assert int(column) == len(indent) + 1
        underlined = code[len(indent) :][: len(marks)]
        errors.append(Error(int(line) - FIRST_LINE, underlined, message, notes.split("\nnote: ")[1:]))
    assert error.lineno == FIRST_LINE + errors[0].line
    return errors


def test_the_whole_text():
    error = refusal("a.append(i)")
    assert str(error) == (
        f"{error.filename}:8:7: error: a list cannot grow inside a kernel\n"
        "    8 |     a.append(i)\n"
        "      |       ^^^^^^\n"
        "note: pass an array and assign to it: out[i] = a[i]"
    )


# The body, what is underlined, words of the message, and words of the note.
REFUSALS = [
    ("x = [1, 2]", "[1, 2]", "cannot make a list", "use a tuple"),
    ("x = {1: 2}", "{1: 2}", "cannot make a dict", "pass an array"),
    ("x = {1, 2}", "{1, 2}", "cannot make a set", "use a tuple"),
    ("x = [k for k in range(3)]", "[k for k in range(3)]", "cannot use a comprehension", "for loop"),
    ("try:\n    pass\nfinally:\n    pass", "try:", "cannot use 'try'", "if statement"),
    ("with a:\n    pass", "with a:", "cannot use 'with'", None),
    ("class C:\n    pass", "class C:", "cannot define a class", None),
    ("import os", "import os", "cannot import", "top of the file"),
    ("global g", "global g", "cannot change a variable outside it", "store results in an array"),
    ("a.x = 1", "a.x", "only a vector has the component", "pk.float2[:]"),
    ("a.mass = 1", "a.mass", "cannot assign to an attribute", "in an array"),
    ("return i", "return i", "cannot return a value", "store the result"),
    ("x = open(i)", "open", "which a kernel cannot use", "plain Python functions"),
    ("raise KeyboardInterrupt", "raise KeyboardInterrupt", "only a common built-in exception", "ValueError"),
    ("a[i] = missing + 1", "missing", "name 'missing' is not defined", None),
    ("a[i] = x\nx = 1", "x", "'x' is read before it is given a value", "earlier line"),
    ("a[i, 0] = 1", "a[i, 0]", "the array has 1 dimension, but 2 are given", None),
    ("x = grid[i, 0, 0]", "grid[i, 0, 0]", "the array has 2 dimensions, but 3 are given", None),
    ("x = a[i][0]", "a[i][0]", "a float64 cannot be indexed", None),
    ("h, w = a.shape", "h, w", "cannot be unpacked into 2 names", None),
    ("x = a.shape[1]", "a.shape[1]", "out of range for a tuple of 1", None),
    ("a[i] = grid[i]", "a[i]", "must be given a number, not a 1-D array", "an index for each"),
    ("a[i / 2] = 1", "a[i / 2]", "must be an integer, not a float", "divide with //"),
    ("a[i > 0] = 1", "a[i > 0]", "must be an integer, not a bool", "int(...)"),
    ("for k in range(a[0]):\n    pass", "range(a[0])", "must be an integer, not a float64", "int(...)"),
    ("x = a[i] & 1", "a[i] & 1", "'&' does not work on a float64 and an int", "integers"),
    ("x = -(a[i] > 0)", "-(a[i] > 0)", "'-' does not work on a NumPy bool", "use ~"),
    ("x = i + 2**64", "i + 2**64", "does not fit in 64 bits", "may only meet a float"),
    ("x = np.uint64(i) % 2**64", "np.uint64(i) % 2**64", "does not fit", "wraps by itself"),
    (
        "x = 0xFFFFFFFFFFFFFFFF & np.int64(i)",
        "0xFFFFFFFFFFFFFFFF & np.int64(i)",
        "does not fit",
        "drop the % or the mask",
    ),
    ("x = a[i] ^ 2", "a[i] ^ 2", "'^' does not work", "write **"),
    ("x = np.insert(a, 0, 1)", "np.insert(a, 0, 1)", "cannot call 'numpy.insert'", "kernels lack it"),
    ("x = np.sqrtt(a)", "np.sqrtt(a)", "cannot call 'numpy.sqrtt'", "did you mean 'sqrt'"),
    ("x = a.tobytes()", "a.tobytes", "no attribute 'tobytes'", "kernels lack it"),
    ("x = np.array([v for v in a])", "np.array([v for v in a])", "must be a constant", "np.empty(n)"),
    ("x = math.sin(1, 2)", "math.sin(1, 2)", "sin() takes 1 argument, not 2", None),
    ("x = clrt.get_global_id(3)", "clrt.get_global_id(3)", "dimensions 0, 1 and 2, not 3", None),
    ("clrt.barrier(i)", "clrt.barrier(i)", "must be constant", "CLK_LOCAL_MEM_FENCE"),
]


@pytest.mark.parametrize(
    ("body", "underlined", "message", "note"), REFUSALS, ids=[row[0] for row in REFUSALS]
)
def test_place_message_and_note(body, underlined, message, note):
    [error] = errors_of(body)
    assert (error.line, error.underlined) == (0, underlined)
    assert message in error.message
    assert [note in each for each in error.notes] == [True] if note else not error.notes


@pytest.mark.parametrize(
    ("value", "note"),
    [
        ("itertools.product(range(2), range(2))", "write for loops"),
        ("sys.float_info.epsilon", "np.finfo(float)"),
        ("random.random()", "pk.random.stream"),
        ("random.gauss(0, 1)", "pk.random.stream"),
        ("generator.random()", "pk.random.stream"),
    ],
)
def test_other_modules(value, note):
    [error] = errors_of(
        f"x = {value}", "import itertools, random, sys\ngenerator = np.random.default_rng()\n"
    )
    assert note in error.notes[0]


@pytest.mark.parametrize("body", ["yield i", "return\nyield", "if False:\n    yield"])
def test_a_generator_is_refused_even_if_it_never_yields(body):
    """In Python, calling it runs none of its body."""
    [error] = errors_of("helper(a, i)", f"def helper(a, i):\n    a[i] = 1\n{textwrap.indent(body, '    ')}\n")
    assert error.message == "a kernel cannot use 'yield'"


def test_a_name_that_may_be_an_array_or_a_number():
    [error] = errors_of("x = a\nif i:\n    x = 1\na[i] = x")
    assert (error.line, error.underlined) == (3, "a[i]")
    assert "not a 1-D array" in error.message


@pytest.mark.parametrize(
    "helpers",
    [
        "def f(n):\n    return n and f(n - 1)\n",
        "def f(n):\n    return g(n)\ndef g(n):\n    return f(n - 1)\n",
    ],
    ids=["direct", "mutual"],
)
def test_recursion(helpers):
    [error] = errors_of("a[i] = f(i)", helpers)
    assert (error.underlined, error.message) == ("f(n - 1)", "'f' calls itself, and a kernel cannot recurse")
    assert error.notes[0] == "rewrite it as a loop"
    assert re.fullmatch(rf"in 'f', called from .*\.py:{FIRST_LINE}", error.notes[-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("f()", "f() is missing the argument 'x'"),
        ("f(1, 2, 3)", "f() takes 2 positional arguments, but is given 3"),
        ("f(1, z=2)", "f() takes no keyword argument 'z'"),
        ("f(1, x=2)", "f() is given 'x' twice"),
    ],
)
def test_wrong_calls(call, message):
    assert errors_of(f"a[i] = {call}", "def f(x, y=0):\n    return x\n") == [Error(0, call, message, [])]


def test_a_helper_that_returns_nothing():
    [error] = errors_of("a[i] = f(i) + 1", "def f(x):\n    pass\n")
    assert error.underlined == "f(i) + 1" and "None" in error.message


@pytest.mark.parametrize(
    "body",
    [
        "if i > 0:\n    clrt.barrier()",
        "if a[i]:\n    return\nclrt.barrier()",
        "for k in range(clrt.get_local_id(0)):\n    clrt.barrier()",
        "for k in range(3):\n    clrt.barrier()\n    if k == i:\n        break",
        "for k in range(3):\n    if k == i:\n        continue\n    clrt.barrier()",
        "n = 1\nif i:\n    n = 2\nwhile n:\n    n -= 1\n    clrt.barrier()",
        "for k in range(3):\n    if k == i:\n        break\nelse:\n    clrt.barrier()",
        "for k in range(3):\n    if k == i:\n        break\nif k:\n    clrt.barrier()",
        "if i:\n    wait()",
    ],
)
def test_divergent_barriers(body):
    [error] = errors_of(body, "def wait():\n    clrt.barrier()\n")
    assert error.underlined == "clrt.barrier()"
    assert error.message.startswith("only some items of a work-group may reach this barrier")


def test_all_errors_come_at_once_and_in_order():
    errors = errors_of("x = [1]\nif missing:\n    a[0.5] = 1\nfor k in range(3):\n    y = {}\nreturn 1")
    assert [(error.line, error.underlined) for error in errors] == [
        (0, "[1]"),
        (1, "missing"),
        (2, "a[0.5]"),
        (4, "{}"),
        (5, "return 1"),
    ]


def test_an_error_causes_no_others():
    assert len(errors_of("x = [1]\ny = x[0] + 1\nfor k in range(y):\n    a[k] = x")) == 1


def test_columns_count_characters():
    [error] = errors_of("größe = 1; größe += länge")
    assert error.underlined == "länge"
