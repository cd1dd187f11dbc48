"""The prelude as a whole: every row is tested and documented, and bad calls are refused."""

import ast
import builtins
import cmath
import collections
import inspect
import linecache
import math
import re

import numpy as np
import pyker as pk
import pytest
import test_prelude_arrays
import test_prelude_clrt
import test_prelude_complex
import test_prelude_numbers
from like_python import module_of
from prelude_cases import ROOT, table
from pyker import clrt

SOURCES = [path for path in (ROOT / "frontend" / "prelude").rglob("[a-z]*.py") if path.stem != "philox"]
PREFIXES = {"Python": "", "math": "math.", "cmath": "cmath.", "numpy": "np.", "Array methods": "a."}
PREFIXES |= {"clrt": "clrt.", "pyker": "pk."}


def as_written(dotted_name):
    for module, prefix in {"builtins.": "", "numpy.": "np.", "ndarray.": "a.", "pyker.": ""}.items():
        if dotted_name.startswith(module):
            return prefix + dotted_name.removeprefix(module)
    return dotted_name


def called_in(text):
    """The functions and operators that `text` uses, as `as_written` spells them."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call):
            name = ast.unparse(node.func)
            is_method = "." in name and not name.startswith(("math.", "cmath.", "np.", "clrt."))
            yield f"a.{node.func.attr}" if is_method else name
        elif isinstance(node, ast.BinOp):
            yield {ast.Div: "operator./", ast.Pow: "operator.**"}.get(type(node.op))


def called_by_cases(*modules):
    texts = {case.text for module in modules for group in module.GROUPS.values() for case in group.cases}
    return {name for text in texts for name in called_in(text)}


def test_every_row_is_tested():
    on_reals = called_by_cases(test_prelude_numbers, test_prelude_arrays, test_prelude_clrt)
    on_complex = called_by_cases(test_prelude_complex)
    for kernel in (test_prelude_arrays.write_in_place, test_prelude_clrt.move_vectors):
        on_reals |= set(called_in(inspect.getsource(kernel)))
    untested = [
        row.name
        for row in table()
        if as_written(row.name)
        not in (on_complex if row.decorator == "on_complex" or row.name.startswith("cmath.") else on_reals)
    ]
    assert not untested


def test_no_name_is_defined_twice():
    """The compiler puts all the functions in one namespace, with Python's built-in ones."""
    modules = [ast.parse(path.read_text(encoding="utf-8")) for path in SOURCES]
    names = [node.name for module in modules for node in module.body if isinstance(node, ast.FunctionDef)]
    rows = [(row.name, row.decorator == "on_complex") for row in table()]
    counts = collections.Counter([*names, *dir(builtins), *rows])
    assert not [name for name, count in counts.items() if count > 1]


def documented():
    names = set()
    for section in (ROOT / "docs/reference/builtins.md").read_text(encoding="utf-8").split("\n## ")[1:]:
        title, *lines = section.splitlines()
        column = 0
        for cells in (line.split("|") for line in lines if line.startswith("|")):
            if cells[1].strip() in ("group", "function", "functions"):
                column = 2 if cells[1].strip() == "group" else 1
            names |= {PREFIXES[title] + name for name in re.findall(r"`([\w.]+)[(`]", cells[column])}
    return names


def test_the_manual_lists_every_row():
    names = {as_written(row.name) for row in table()} | {f"clrt.{name}" for name in clrt.__all__}
    names |= {f"np.{value.__name__}" for value in vars(np).values() if isinstance(value, np.ufunc)}
    assert names - documented() == {"operator./", "operator.**", "np.isnat"}
    assert {name for name in documented() if name.startswith("clrt.")} <= names


def compiles(kernel):
    try:
        kernel.source(np.ones(3, np.float32), 1, global_work_size=1)
    except pk.CompileError:
        return False
    return True


def test_the_compiler_has_no_function_that_the_manual_lacks():
    owners = {
        "": builtins,
        "math.": math,
        "cmath.": cmath,
        "np.": np,
        "np.linalg.": np.linalg,
        "a.": np.ndarray,
    }
    known = documented()
    others = [
        prefix + name
        for prefix, owner in owners.items()
        for name, value in vars(owner).items()
        if callable(value) and name[0].islower() and name.isidentifier()
        if not (isinstance(value, type) and issubclass(value, np.generic))
        if not {prefix + name, prefix + getattr(value, "__name__", name)} & known
    ]
    calls = [f"{name}({arguments})" for name in others for arguments in ("", "n", "a", "a, n")]
    text = "".join(f"@kernel\ndef call_{k}(a, n):\n    {call}\n" for k, call in enumerate(calls))
    module = module_of(f"import cmath\n{text}")
    assert not [call for k, call in enumerate(calls) if compiles(getattr(module, f"call_{k}"))]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("min(n, 1, default=0)", "several values and no default"),
        ("round(1j, 2)", "real float"),
        ("round(a[0, 0], 1.5)", "must be an integer"),
        ("pow(a[0, 0], 2, 5)", "Python ints"),
        ("math.factorial(a[0, 0])", "must be an integer"),
        ("math.frexp(1j)", "real numbers"),
        ("math.dist(a, a)", "1-D array"),
        ("cmath.exp(a)", "single numbers"),
        ("np.sign(n > 1)", "no bool"),
        ("np.gcd(a, n)", "take integers"),
        ("np.heaviside(1j, 0)", "real numbers"),
        ("np.clip(a, 0, min=1)", "given twice"),
        ("a.sum(axis=2)", "within the array's rank"),
        ("a.sum(axis=n)", "must be a constant"),
        ("a.sum(axis=(0, 1))", "one constant integer"),
        ("a.fill(a)", "one number"),
        ("np.matmul(a, n)", "not single numbers"),
        ("np.cross(a, a)", "1-D arrays"),
        ("np.trace(a[0])", "2-D array"),
        ("np.linalg.norm(a, 2)", "Frobenius"),
        ("clrt.add_sat(a, n)", "takes integers"),
        ("clrt.as_long(a[0, 0])", "same size"),
        ("clrt.any(a)", "bools or integers"),
        ("clrt.length(a)", "1-D arrays"),
        ("clrt.vload4(0, a)", "1-D arrays"),
    ],
)
def test_a_bad_call_is_refused_at_the_users_line(call, words):
    module = module_of(f"import cmath\n@kernel\ndef bad(a, n):\n    {call}\n")
    with pytest.raises(pk.CompileError, match=words) as caught:
        module.bad.source(np.ones((3, 3), np.float32), 1, global_work_size=1)
    assert caught.value.filename == module.__file__
    assert call in linecache.getline(module.__file__, caught.value.lineno)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_single_precision_needs_no_double(dtype):
    calls = "np.sqrt np.exp np.log np.tanh np.arcsin np.arctanh np.sign np.sinc np.round np.angle abs"
    calls += " np.frexp clrt.sinpi clrt.fract np.degrees np.spacing" * (dtype is np.float32)
    terms = [f"{name}(a[0])" + "[0]" * name.endswith(("frexp", "fract")) for name in calls.split()]
    terms += ["a.mean()", "a.std()", "np.median(a)", "np.linalg.norm(a)", "a[0] / a[1]", "a[0] ** a[1]"]
    terms += ["np.round(a[0], 3)", "np.isclose(a[0], a[1])", "sum(a)"]
    module = module_of(f"@kernel\ndef single(a):\n    a[0] = abs({' + '.join(terms)})\n")
    assert "double" not in module.single.source(np.ones(5, dtype), global_work_size=1)
