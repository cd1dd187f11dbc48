"""The functions of math, clrt, NumPy and Python itself, on edge values."""

import itertools
import math
import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from formulas import (
    ANYTHING,
    REALS,
    TYPES,
    Formula,
    assert_none,
    edges,
    spelling,
    wrong_types,
    wrong_values,
)
from like_python import DTYPES, FLOATS, INTEGERS, assert_like_python, on_device
from pyker import _native, bind, clrt, kernel
from pyker._prelude import _intrinsics

# The OpenCL C specification sets no limit for lgamma, mad and the native functions.
ULPS_OF = {row.spelling: row.ulps if row.ulps >= 0 else 8192 for row in _native.builtins}
# The reference is rounded too.
SLACK = 2

# For the rows that neither math nor NumPy has.
OTHER_REFERENCES = {
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    **dict.fromkeys(("fma", "mad"), lambda x, y, z: Fraction(x) * Fraction(y) + Fraction(z)),
}

# The rows that no Python name stands for, with what reaches each.
INDIRECT = {
    "test_operators": "floor_divide modulo power shift_left shift_right wrapping_add wrapping_subtract"
    " wrapping_multiply",
    "test_statements": "as_double as_long wrap_index",
    "test_arrays": "broadcast_index",
    "test_number_types": "round_to_half",
    "test_prelude_clrt": "as_float as_int clz ilogb mul_hi popcount",
    "test_prelude_numbers": "times_power_of_two",
    "test_python_ints": "product_modulo true_divide",
    "this file": "absolute gcd isqrt maximum minimum native_divide",
}


def table_rows():
    """Each row's spelling, arity, and the names that kernels call it by."""
    for row in _native.builtins:
        calls = [f"math.{row.math_name}"] * hasattr(math, row.math_name)
        calls += [f"np.{row.numpy_name}"] * bool(row.numpy_name)
        yield row.spelling, row.arity, calls + [f"clrt.{name}" for name in row.clrt_names]


def call_of(function, arity):
    return f"{function}({', '.join('xyz'[:arity])})"


def formula_for(name, function, types):
    ulps = ULPS_OF[name] and ULPS_OF[name] + SLACK
    return Formula(call_of(function, len(types)), types, ulps)


def table_formulas(type_):
    return [
        formula_for(name, function, (type_,) * arity)
        for name, arity, functions in sorted(table_rows(), key=lambda row: row[1])
        for function in functions
    ]


def float_operands(formula):
    if "native" in formula.text or "mad" in formula.text:
        values = [formula.types[0](value) for value in (0.25, 1, 1.25, 2.5)]
    elif len(formula.types) == 3:
        values = edges(formula.types[0])[::2]
    else:
        values = edges(formula.types[0]) + [
            formula.types[0](value) for value in (1e-5, 0.999, 10.3, -20.7, 80)
        ]
    return itertools.product(values, repeat=len(formula.types))


def expect_of_floats(formula, *operands):
    if re.search("fmin|fmax|minimum|maximum", formula.text) and operands[0] == operands[1] == 0:
        return ANYTHING  # Either zero will do.
    if formula.text == "math.fma(x, y, z)":
        return clrt.fma(*operands)
    # In float64, the reference's own error does not count against float32.
    return formula.python(*(map(float, operands) if formula.ulps else operands))


def test_every_row_of_the_table_is_tested():
    indirect = " ".join(INDIRECT.values()).split()
    assert {name for name, _, functions in table_rows() if not functions} == set(indirect)


@pytest.mark.parametrize(
    "row", [row for row in _native.builtins if row.clrt_names], ids=lambda row: row.spelling
)
def test_the_evaluator_of_a_row(row):
    """Constants are folded, and the host computes, with the row's evaluator. Python's is the reference."""
    references = [getattr(math, row.math_name, None), getattr(np, row.numpy_name, None)]
    references += [OTHER_REFERENCES.get(row.spelling.removeprefix("native_"))]
    references += [getattr(np, row.spelling.removeprefix("native_"), None)] * (not any(references))
    assert any(references)
    for reference in filter(None, references):
        for operands in itertools.product((-20.7, -1.0, -0.5, 0.0, 0.3, 1.0, 2.5, 800.0), repeat=row.arity):
            try:
                with np.errstate(all="ignore"):
                    expected = reference(*operands)
            except (ValueError, OverflowError):
                assert not math.isfinite(row(*operands)), operands
            else:
                assert row(*operands) == pytest.approx(float(expected), rel=1e-14, abs=0, nan_ok=True), (
                    operands
                )


def test_every_function_of_clrt_is_tested():
    in_table = {function for _, _, functions in table_rows() for function in functions}
    elsewhere = {row.name.removeprefix("pyker.clrt.") for row in _intrinsics.rows}
    elsewhere |= {"clz", "ilogb", "mul_hi", "popcount"}  # test_prelude_clrt.py has these.
    others = {name for name in clrt.__all__ if f"clrt.{name}" not in in_table} - elsewhere
    assert others == set(re.findall(r"clrt\.(\w+)", Path(__file__).read_text(encoding="utf-8"))) & others


@pytest.mark.slow
@pytest.mark.parametrize("type_", REALS, ids=spelling)
def test_the_table_on_edge_values(type_):
    assert_none(wrong_values(table_formulas(type_), expect_of_floats, float_operands))


def test_the_tables_result_types():
    formulas = [formula for type_ in TYPES for formula in table_formulas(type_)]
    for types in itertools.product(TYPES, repeat=2):
        formulas += [formula_for("atan2", function, types) for function in ("np.arctan2", "clrt.atan2")]
    assert_none(wrong_types(formulas))


def test_the_table_on_integers():
    texts = ["math.sqrt(x)", "np.sqrt(x)", "clrt.sqrt(x)", "np.floor(x)", "np.isnan(x)", "np.isfinite(x)"]
    formulas = [Formula(text, (type_,)) for type_ in (np.int16, np.uint32, np.int64, int) for text in texts]
    assert_none(wrong_values(formulas, expect_of_floats))


def test_other_functions_of_floats():
    ulps = {"math.log(x)": 5, "math.degrees(x)": 1, "math.radians(x)": 1, "math.log(x, y)": 12}
    ulps["math.hypot(x, y)"] = 6
    formulas = [
        Formula(text, (type_,) * (1 + text.count(",")), limit)
        for type_ in REALS
        for text, limit in ulps.items()
    ]
    assert_none(wrong_values(formulas, expect_of_floats))


ON_ONE = ["abs(x)", "np.abs(x)", "int(x)", "float(x)", "bool(x)", "round(x)", "math.floor(x)", "math.ceil(x)"]
ON_ONE += ["math.trunc(x)"]
CASTS = [f"{spelling(dtype)}(x)" for dtype in DTYPES]
ON_TWO = ["np.minimum(x, y)", "np.maximum(x, y)", "np.fmin(x, y)", "np.fmax(x, y)"]
ON_TWO += ["divmod(x, y)[0]", "divmod(x, y)[1]"]


def expect_exactly(formula, *operands):
    result, x = formula.python(*operands), operands[0]
    if formula.text in CASTS and isinstance(x, FLOATS) and formula.result_type() in INTEGERS:
        limits = np.iinfo(formula.result_type())
        return result if limits.min <= float(x) <= limits.max else ANYTHING
    if "np." in formula.text and len(operands) == 2 and not any(operands):
        return ANYTHING  # Either zero will do.
    return result


def test_functions_of_one_number():
    formulas = [Formula(text, (type_,)) for type_ in TYPES for text in ON_ONE + CASTS]
    assert_none(wrong_values(formulas, expect_exactly))
    assert_none(wrong_types(formulas))


def test_functions_of_two_numbers():
    pairs = [(type_, type_) for type_ in TYPES]
    pairs += [(np.uint8, int), (np.int8, np.uint8), (np.float32, float), (np.int32, np.float32)]
    assert_none(wrong_values([Formula(text, types) for types in pairs for text in ON_TWO], expect_exactly))
    assert_none(
        wrong_types(Formula(text, types) for types in itertools.product(TYPES, repeat=2) for text in ON_TWO)
    )


def test_min_max_and_clamp_give_one_of_their_arguments():
    pairs = [(type_, type_) for type_ in TYPES]
    pairs += [(np.uint8, int), (np.int8, np.uint64), (np.float32, np.float64), (np.int64, np.float32)]
    # Converted, so that the result has one type whichever was chosen.
    texts = ["float(min(x, y))", "float(max(x, y))", "float(max((y, x, y)))", "float(clrt.clamp(x, y, y))"]
    formulas = [Formula(text, types) for types in pairs for text in texts]
    formulas += [Formula("clrt.clamp(x, y, z)", (type_,) * 3) for type_ in (np.int8, np.float32)]
    assert_none(wrong_values(formulas))


def test_functions_of_integers():
    texts = ["math.gcd(x, y)", "math.lcm(x, y)", "math.isqrt(x)", "pow(x, y & 3)"]
    formulas = [Formula(text, (type_, type_)) for type_ in (int, np.int8, np.uint32) for text in texts]
    assert_none(wrong_values(formulas, expect_exactly))


def test_round_up():
    def operands(formula):
        return itertools.product(map(formula.types[0], (0, 1, 3, 7, 64)), map(formula.types[1], (1, 3, 50)))

    formulas = [Formula("pk.round_up(x, y)", (type_, type_)) for type_ in (int, np.int8, np.uint32)]
    assert_none(wrong_values(formulas, operands=operands))


@pytest.mark.parametrize("dtype", FLOATS)
def test_sines_of_large_and_small_neighbours(dtype):
    """A driver's vector sine may spoil every lane when one is large."""

    @kernel
    @bind("global_work_size", "a.size")
    def waves(a, sines, cosines):
        i = clrt.get_global_id(0)
        sines[i] = np.sin(a[i])
        cosines[i] = np.cos(a[i])

    a = np.linspace(0.001, 3, 4099).astype(dtype)
    a[5::37] = np.resize([2.0**23, -1e10, 1e30, np.inf], a[5::37].size)
    sines, cosines = np.zeros_like(a), np.zeros_like(a)
    on_device(waves, a, sines, cosines)
    with np.errstate(invalid="ignore"):
        for got, function in [(sines, np.sin), (cosines, np.cos)]:
            np.testing.assert_allclose(got, function(a.astype(np.float64)), rtol=6 * np.finfo(dtype).eps)


def test_native_division_is_near():
    @kernel(fastmath={"native"})
    @bind("global_work_size", "a.size")
    def thirds(a, out):
        i = clrt.get_global_id(0)
        out[i] = 3 / a[i]

    a, out = np.arange(1, 50, dtype=np.float32), np.zeros(49, np.float32)
    on_device(thirds, a, out)
    assert "native_divide" in thirds.source(a, out)
    np.testing.assert_allclose(out, 3 / a, rtol=1e-3)


@kernel
def where_am_i(out):
    i = clrt.get_global_id(0) - clrt.get_global_offset(0)
    j = clrt.get_global_id(1) - clrt.get_global_offset(1)
    for axis in range(3):
        row = out[i, j, axis]
        row[0], row[1] = clrt.get_global_id(axis), clrt.get_global_size(axis)
        row[2], row[3] = clrt.get_local_id(axis), clrt.get_local_size(axis)
        row[4], row[5] = clrt.get_group_id(axis), clrt.get_num_groups(axis)
        row[6], row[7] = clrt.get_global_offset(axis), clrt.get_work_dim()
    clrt.mem_fence(clrt.CLK_GLOBAL_MEM_FENCE)
    clrt.read_mem_fence(clrt.CLK_LOCAL_MEM_FENCE)
    clrt.write_mem_fence()
    clrt.barrier()


@pytest.mark.parametrize(("size", "local", "offset"), [((6,), (3,), (5,)), ((6, 4), (2, 4), (1, 7))])
def test_work_item_functions(size, local, offset):
    sizes = {"global_work_size": size, "local_work_size": local, "global_work_offset": offset}
    assert_like_python(where_am_i, np.zeros((6, 4, 3, 8), np.int64), **sizes)


def test_constants_and_attributes():
    @kernel
    def facts(a, out):
        out[0], out[1], out[2], out[3], out[4] = math.pi, math.e, math.tau, -math.inf, math.nan
        out[5], out[6], out[7] = np.pi, np.euler_gamma, a.dtype.type(0.1)
        out[8], out[9], out[10], out[11], out[12] = len(a), a.size, a.ndim, a.itemsize, a.shape[-1]
        out[13], out[14], out[15] = len(a[0]), a[1].size, len(a.shape)

    assert_like_python(facts, np.zeros((2, 3, 5), np.float32), np.zeros(16), global_work_size=1)
