"""Every operator, on every pair of types."""

import itertools

import numpy as np
import pyker as pk
import pytest
from formulas import (
    REALS,
    TYPES,
    Formula,
    assert_none,
    spelling,
    type_in_words,
    wrong_types,
    wrong_values,
)
from like_python import assert_like_python, assert_same, module_of, on_device

ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^")
COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")
BINARY = [f"x {operator} y" for operator in ARITHMETIC + COMPARISONS]
UNARY = ("-x", "+x", "~x", "not x")
POWER_ULPS = 16


def binary_formulas(left):
    return [
        Formula(text, (left, right), POWER_ULPS if "**" in text else 0) for right in TYPES for text in BINARY
    ]


def expect(formula, x, y):
    """Python's answer, or the error that stands for a power of another type."""
    operator = formula.text.split()[1]
    if isinstance(x, int) and isinstance(y, int):
        if operator == "**" and y < 0:
            return ValueError
        if operator in ("**", "<<") and y > 100:
            y = 100 + y % 2  # That overflows if any higher one does.
    is_python_power = operator == "**" and {type(x), type(y)} <= {bool, int, float}
    if is_python_power and x < 0 and y % 1 > 0 and np.isfinite(x):
        return ValueError
    return formula.python(x, y)


def test_the_compiler_has_other_words_for_each_type():
    assert len({type_in_words(type_) for type_ in TYPES} - {None}) == len(TYPES)


def unary_formulas():
    """Versions of NumPy disagree on whether a bool takes `+`."""
    return [Formula(text, (type_,)) for type_ in TYPES for text in UNARY if (text, type_) != ("+x", np.bool_)]


def test_a_numpy_bool_takes_no_plus():
    with pytest.raises(pk.CompileError, match="bool"):
        pk.task(lambda x: +x)(np.True_)


def test_positive_gives_a_bool_back():
    assert pk.task(lambda x, y: (np.positive(x), np.positive(y)))(np.True_, False) == (np.True_, np.False_)


def test_result_types_and_refusals():
    assert_none(
        wrong_types(unary_formulas() + [formula for left in TYPES for formula in binary_formulas(left)])
    )


@pytest.mark.slow
@pytest.mark.parametrize("left", TYPES, ids=spelling)
def test_binary_operators_on_edge_values(left):
    assert_none(wrong_values(binary_formulas(left), expect))


def test_unary_operators_on_edge_values():
    assert_none(wrong_values(unary_formulas()))


def test_constant_operands():
    """A constant takes other paths through the compiler: it is folded, or its check is left out."""
    texts = ["x // 4", "x // -1", "x % 8", "x % -3", "7 // x", "x / 3", "x << 7", "x >> 65", "x ** 2"]
    texts += ["x * 0", "x + 0", "x - 0.0", "0 - x", "x < 0", "x == 300", "x > -1", "x + 200", "x & -2"]
    types = (np.int8, np.uint32, np.int64, np.uint64, np.float32, int, float)
    formulas = [Formula(text, (type_,)) for type_ in types for text in texts]
    assert_none(wrong_values(formulas))


@pytest.mark.parametrize("passed", [False, True], ids=["folded", "on the host"])
def test_operators_outside_the_device(passed):
    """Constants are folded, and what is the same for all items is computed at the launch."""
    values = [7, -7, 2, -0.75, 2.5, True, np.int8(-128), np.int8(-1), np.uint8(200), np.uint64(2**63)]
    values += [np.int64(-(2**63)), np.float32(0.1), np.float32(-3), np.float64(0), np.True_]
    names = [f"v[{place}]" if passed else f"({value!r})" for place, value in enumerate(values)]
    names = [name.replace("np.True_", "np.bool_(True)") for name in names]
    lines = []
    for (left, x), (right, y) in itertools.product(zip(names, values, strict=True), repeat=2):
        for text in BINARY[:: 1 if not passed else 3] + BINARY[4:6] * passed:
            result = expect(Formula(text, ()), x, y) if "**" not in text else None
            if type(result) in TYPES:
                value = text.replace("x", left).replace("y", right)
                lines.append(
                    f"reals[{{}}] = {value}" if type(result) in REALS else f"wholes[{{}}] = np.int64({value})"
                )
    # A kernel can have only so many parameters.
    lines = [line for line in lines if "<< (np" not in line][:: 17 if passed else 3]
    body = "".join(f"    {line.format(place)}\n" for place, line in enumerate(lines))
    run = module_of(f"@kernel(boundscheck=False)\ndef run(v, wholes, reals):\n{body}").run
    arrays = np.zeros(len(lines), np.int64), np.zeros(len(lines))
    assert_like_python(run, tuple(values), *arrays, global_work_size=1)


@pytest.mark.parametrize("right", [np.int8, np.uint8])
@pytest.mark.parametrize("left", [np.int8, np.uint8])
def test_every_pair_of_bytes(left, right):
    # A negative exponent raises, and a float64 holds every result.
    texts = [text.replace("** y", "** (y & 127)") for text in BINARY]
    run = module_of(
        "@kernel\ndef run(a, b, out):\n    i, j = clrt.get_global_id(0), clrt.get_global_id(1)\n"
        "    x, y = a[i], b[j]\n"
        + "".join(f"    out[{place}, i, j] = {text}\n" for place, text in enumerate(texts))
    ).run
    a, b = np.arange(256).astype(left), np.arange(256).astype(right)
    out = np.zeros((len(texts), 256, 256))
    on_device(run, a, b, out, global_work_size=(256, 256))
    for got, text in zip(out, texts, strict=True):
        assert_same(got, Formula(text, ()).python(a[:, None], b).astype(np.float64), text)
