"""Of the lambdas on a line, the right one is compiled."""

import ast
import sys

import numpy as np
import pyker as pk
import pytest
from helpers import import_text
from pyker._source.function_text import find_source

# Each appends functions of one number to `found`.
LAYOUTS = [
    "found += [lambda x: x + 1, lambda x: x + 2, lambda x: x * 2, lambda y: y + 3, lambda x: x + 1]",
    "found += [lambda x: x * 0.0, lambda x: x * -0.0, lambda x: x // 2, lambda x: x // 2.0]",
    "found += ['é变', lambda x: x + 1, 'lambda x: x', lambda é: é - 1][1::2]  # lambda x: 0",
    "found += [(lambda a: lambda x: x + a)(1), (lambda a: lambda x: x - a)(2), lambda x: x + 7]",
    "a = 5; found += [(lambda a: lambda x: x + a)(1), lambda x: x + a]",
    "found += [lambda x: (x +\n 1), lambda x: (x +  # a comment\n\n 2), lambda \\\n x: x if x\n else 9]",
    "found += [lambda x: x + 1, lambda x: x\n + 2]; found.append(lambda x: x + \\\n 3)",
    "@(lambda f: found.append(f) or (lambda g: g))(lambda x: x + 1)\ndef f(x): return x",
    "def f(x, g=lambda x: x + 1, *, h=lambda x: x + 2): found.extend([g, h, lambda x: x + 3])\nf(0)",
    "found += (lambda g=lambda x: x + 1: [g, lambda x: x + 2])()",
    "found += [lambda x, k=k: x * k for k in (2, 3)] + [lambda x: x - k for k in (4, 5)]",
    "found += [*{k: lambda x: x + 1 for k in [1]}.values(), *(lambda x: x + 2 for k in [1])]",
    "class C:\n\tf, g = lambda x: x + 1, lambda x: x + 2\nfound += [C.f, C.g]",
    "import math\nfound += [lambda x: math.floor(x / 2), lambda x: math.ceil(x / 2)]",
    "try: pass\nfinally: found += [lambda x: x + 1, lambda x: x + 2]",
    "f'{found.append(lambda x: x + 1)}{found.append(lambda x: x + 2)}'",
    'f"""\n{found.extend([lambda x: x + 1,\n  lambda x: x + 2])} {found.append(lambda x: x + 3)}"""',
]


def text_of(function):
    source = find_source(function)
    assert not source.problem
    first, column, last, end = source.lambda_place
    lines = source.text.encode().split(b"\n")[first - 1 : last]
    lines[-1] = lines[-1][:end]
    return b"\n".join(lines)[column:].decode()


@pytest.fixture(autouse=True)
def no_bytecode(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("origin", ["file", "text"])
def test_the_text_that_is_found_does_what_the_lambda_does(tmp_path, layout, origin):
    text = "found = []\n" + layout
    module = import_text(tmp_path / "layout.py", text) if origin == "file" else pk.from_source(text)
    assert len(module.found) > 0
    for function in module.found:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = {**vars(module), "k": 0} | {name: cell.cell_contents for name, cell in cells}
        rebuilt = eval(f"({text_of(function)})", scope)
        rebuilt.__defaults__ = function.__defaults__
        assert repr([rebuilt(3), rebuilt(0)]) == repr([function(3), function(0)])


def test_lambdas_that_differ_only_in_how_they_are_called():
    lambdas = [
        lambda *a: a,
        lambda **a: a,
        lambda a: a,
        lambda *, a: a,
        lambda a, /: a,
        lambda a: lambda a: a,
    ]
    starts = [ast.unparse(ast.parse(text_of(function)).body[0].value.args) for function in lambdas]
    assert starts == ["*a", "**a", "a", "*, a", "a, /", "a"]
    assert text_of(lambdas[-1]) == "lambda a: lambda a: a"
    assert text_of(lambdas[-1](0)) == "lambda a: a"


@pk.kernel
@pk.bind("global_work_size", 1)
def apply(function, out):
    out[0] = function(out[0])


def applied(function):
    out = np.array([5.0])
    apply(function, out)
    return out[0]


def test_lambdas_run_on_the_device():
    assert (applied(lambda x: x + 1), applied(lambda x: x * 2)) == (6, 10)
    assert applied(
        (lambda a: lambda x, b=2: x  # A comment.
         * a + b)(3)
    ) == 17  # fmt: skip


def test_a_lambda_can_be_a_kernel():
    def store(out, value):
        out[pk.clrt.get_global_id(0)] = value

    one, two = pk.kernel(lambda out: store(out, 1)), pk.kernel(lambda out: store(out, 2))
    out = np.zeros(3)
    two(out, global_work_size=3)
    one(out, global_work_size=1)
    assert out.tolist() == [1, 2, 2]


def test_an_error_points_into_the_lambda():
    module = pk.from_source("\npair = lambda x: x, lambda x: x + missing")
    with pytest.raises(pk.CompileError, match=r":2:35: error: .*missing(.|\n)*pair = lambda x: x, lambda"):
        applied(module.pair[1])


def test_a_lambda_is_not_taken_for_one_that_replaced_it(tmp_path):
    module = import_text(tmp_path / "edited.py", "f = lambda x: x + 1\n")
    (tmp_path / "edited.py").write_text("f = lambda x: x + 2\n")
    with pytest.raises(pk.CompileError, match="no longer matches"):
        applied(module.f)
