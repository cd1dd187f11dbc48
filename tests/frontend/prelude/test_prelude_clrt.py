"""The prelude's part of clrt: the device against the host, and the host against definitions."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pyker as pk
import pytest
from like_python import INTEGERS, assert_like_python, assert_raises_like_python
from prelude_cases import Case, Group, assert_group_is_like_python, cases, column, combinations, edges
from pyker import clrt, kernel

random = np.random.default_rng(4)

FAST = "cos sin tan exp exp2 exp10 log log2 log10 sqrt rsqrt recip"
RELATIONS = (
    "isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered"
)
SAME_SIZE = {1: "char uchar", 2: "short ushort half", 4: "int uint float", 8: "long ulong double"}


def of_floats(type_):
    values = (type_, [*edges(type_), 0.25, -0.75, 1.3, -20.7, -1e-7, 2])
    is_moderate = "0.2 < x < 1.4 and 0.2 < y < 4"
    found = cases("clrt.{}(x)", "fract frexp modf logb ilogb degrees radians sign isnormal")
    found += cases("clrt.{}(x)", "acospi asinpi atanpi cospi sinpi tanpi sincos", 10)
    found += cases(
        "clrt.{}(x, y)", f"fdim nextafter remquo step min max native_divide half_divide {RELATIONS}"
    )
    found += cases("clrt.{}(x, y)", "maxmag minmag", 0.1) + cases("clrt.{}(x, y)", "atan2pi powr", 18)
    found += [Case(f"clrt.{name}(x, {n})", 20) for name in ("pown", "rootn") for n in (-3, 2)]
    found += [
        Case("clrt.ldexp(x, -3)"),
        Case("clrt.mix(x, y, 0.25)"),
        Case("clrt.smoothstep(x, y, 1.25)", 0.1),
    ]
    found += [Case("clrt.select(x, y, x > 1)"), Case("clrt.lgamma_r(x)", 64, scale="1", when="abs(x) < 300")]
    found += [Case("clrt.signbit(x)", when="x == x"), Case("clrt.bitselect(x, y, -0.0)", when="y == y")]
    found += cases("clrt.as_{}(x)", SAME_SIZE[np.dtype(type_).itemsize], when="x == x")
    if type_ is np.float32:
        fast = [f"{kind}_{name}" for kind in ("half", "native") for name in FAST.split()]
        found += cases("clrt.{}(x)", " ".join(fast), 8192, scale="1", when=is_moderate)
        found += cases("clrt.{}_powr(x, y)", "half native", 8192, when=is_moderate)
    return Group(combinations(values, values), found)


def of_integers(type_):
    size = np.dtype(type_).itemsize
    found = cases("clrt.{}(x)", "abs clz popcount any all nan") + cases("clrt.as_{}(x)", SAME_SIZE[size])
    found += cases("clrt.{}(x, y)", "abs_diff add_sat sub_sat hadd rhadd mul24 mul_hi rotate min max")
    found += cases("clrt.{}(x, y, z)", "mad24 mad_hi mad_sat select bitselect")
    found += [Case("clrt.upsample(x, y)")] * (size < 8) + [Case("clrt.as_float(x)")] * (type_ is int)
    return Group(combinations(type_, type_, (type_, edges(type_)[::4])), found)


def of_vectors():
    values = random.normal(size=(2, 12, 4)) * np.array([1] * 8 + [1e30, 1e-30, 0, 1])[:, None]
    values[0, -1, 1] = -np.inf
    found = [*cases("clrt.{}(x)", "length normalize", 4), Case("clrt.distance(x, y)", 4)]
    found += [*cases("clrt.{}(x)", "fast_length fast_normalize", 4), Case("clrt.fast_distance(x, y)", 4)]
    texts = ["dot(x, y)", "cross(x, y)", "cross(x[:3], y[:3])", "any(x > 1)", "all(clrt.as_int(x))"]
    texts += ["select(x, y, x < y)", "select(x, 0, clrt.as_int(y))", "mix(x, y, 0.5)", "sqrt(x)", "isnan(x)"]
    texts += ["clamp(x, -1, 1)", "dot(x, y[:z])", "vload2(z - 3, x)"]
    found += [Case(f"clrt.{text}") for text in texts]
    return Group([*(column(np.float32, each) for each in values), column(int, [2, 5] + [4] * 10)], found)


GROUPS = {
    **{type_.__name__: of_floats(type_) for type_ in (np.float16, np.float32, float)},
    **{type_.__name__: of_integers(type_) for type_ in (np.int8, np.uint32, np.uint64, int)},
    "vectors": of_vectors(),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GROUPS)
def test_the_device_is_like_the_host(name):
    assert_group_is_like_python(GROUPS[name])


@kernel
def move_vectors(a, out, offset):
    clrt.vstore2(clrt.vload2(offset, a), 0, out)
    clrt.vstore3(clrt.vload3(1, a) * 2, 1, out)
    clrt.vstore4(clrt.vload4(2, a).wzyx, 2, out)
    clrt.vstore8(clrt.vload8(1, a), offset, out)
    clrt.vstore16(clrt.vload16(0, a), 2, out)


def test_vector_loads_and_stores():
    a, out = np.arange(16, dtype=np.float32), np.zeros(48, np.float32)
    moved = assert_like_python(move_vectors, a, out, 2, global_work_size=1)[1]
    assert moved[:12].tolist() == [4, 5, 0, 6, 8, 10, 0, 0, 11, 10, 9, 8]
    assert moved[16:].tolist() == [*range(8, 16), *[0] * 8, *range(16)]
    for offset in (-1, 6, 8):
        assert_raises_like_python(IndexError, move_vectors, a, out, offset, global_work_size=1)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_functions_against_unbounded_ints(dtype):
    info = np.iinfo(dtype)
    bits, span = info.bits, 2**info.bits

    def held(n):
        return min(max(n, info.min), info.max)

    def wrapped(n):
        return (n - info.min) % span + info.min

    for x, y in itertools.product(edges(dtype), repeat=2):
        a, b = int(x), int(y)
        assert (clrt.abs(x), clrt.abs_diff(x, y)) == (abs(a), abs(a - b))
        assert (clrt.add_sat(x, y), clrt.sub_sat(x, y)) == (held(a + b), held(a - b))
        assert (clrt.hadd(x, y), clrt.rhadd(x, y)) == ((a + b) // 2, (a + b + 1) // 2)
        assert clrt.rotate(x, y) == wrapped(a % span * (span + 1) << b % bits >> bits)
        assert bits == 64 or clrt.upsample(x, y) == a * span + b % span
        for z in edges(dtype)[::4]:
            assert clrt.mad_sat(x, y, z) == held(a * b + int(z))
            assert clrt.mad_hi(x, y, z) == wrapped(a * b // span + int(z))
            assert clrt.bitselect(x, y, z) == a & ~int(z) | b & int(z)


def test_maths_against_definitions():
    for x in random.uniform(-9, 9, 200).tolist():
        assert clrt.sinpi(x + 2**20) == pytest.approx(math.sin(math.pi * (x + 2**20 - 2**20)), abs=1e-14)
        assert clrt.cospi(x) == pytest.approx(math.cos(math.pi * x), abs=1e-14)
        assert clrt.tanpi(clrt.atanpi(x)) == pytest.approx(x, rel=1e-14)
        assert clrt.sinpi(clrt.asinpi(x / 9)) == pytest.approx(clrt.cospi(clrt.acospi(x / 9)), abs=1e-15)
        assert float(Fraction(clrt.rootn(x * 1e300, 7)) ** 7) == pytest.approx(x * 1e300, rel=4e-15)
        quotient = round(Fraction(x) / Fraction(0.01))
        assert clrt.remquo(x, 0.01) == (math.remainder(x, 0.01), math.fmod(quotient, 128))
        assert clrt.lgamma_r(x)[1] == math.copysign(1, math.gamma(x))
        assert (clrt.frexp(x), clrt.modf(x), clrt.fract(x)[::-1]) == (
            math.frexp(x),
            math.modf(x),
            divmod(x, 1),
        )
        assert clrt.logb(x) == math.floor(math.log2(abs(x)))


def test_bits_and_steps_of_float16():
    bits = np.arange(0, 2**16, 31, dtype=np.uint16)
    bits = bits[~np.isnan(bits.view(np.float16))]
    np.testing.assert_array_equal(clrt.as_half(bits).view(np.uint16), bits)
    np.testing.assert_array_equal(clrt.as_ushort(bits.view(np.float16)), bits)
    x, y = np.meshgrid(edges(np.float16), edges(np.float16))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(clrt.nextafter(x, y), np.nextafter(x, y), strict=True)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("sinpi(3), sinpi(-3), cospi(1.5), cospi(1e300)", "0.0, -0.0, 0.0, 1.0"),
        ("tanpi(1), tanpi(-2), tanpi(0.5), tanpi(1.5), tanpi(-0.5)", "-0.0, -0.0, inf, -inf, -inf"),
        ("fract(-1e-30), fract(-inf)", "(0.9999999999999999, -1.0), (-0.0, -inf)"),
        ("powr(0, 0), powr(-1, 2), powr(1, inf), powr(-0.0, -1), powr(2, 3)", "nan, nan, nan, inf, 8.0"),
        ("rootn(-8, 3), rootn(-4, 2), rootn(1, 0), rootn(-0.0, -3)", "-2.0, nan, nan, -inf"),
        ("pown(nan, 0), pown(-1, 2**60 + 1), pown(-2, -3), pow(-inf, 0.5)", "1.0, -1.0, -0.125, inf"),
        (
            "fdim(1, 3), fdim(3, 1), fdim(inf, inf), maxmag(-3, 2), minmag(-3, nan)",
            "0.0, 2.0, 0.0, -3.0, -3.0",
        ),
        ("sign(-0.0), sign(nan), sign(-7), step(1, 1), smoothstep(0, 4, 1)", "-0.0, 0.0, -1.0, 1.0, 0.15625"),
        ("mix(2, 6, 0.25), degrees(atan(1)), atan2pi(1, -1), native_recip(0)", "3.0, 45.0, 0.75, inf"),
        ("clz(1), popcount(-1), mul_hi(2**62, 8), float(as_float(0x3FC00000))", "63, 64, 2, 1.5"),
        ("any(1), any(-1), all(True), select(1, 2, 1), isnormal(1e-310)", "False, True, True, 2, False"),
    ],
)
def test_special_values_on_the_host(call, expected):
    names = {name: getattr(clrt, name) for name in clrt.__all__}
    assert repr(eval(call, {**names, "inf": math.inf, "nan": math.nan})) == f"({expected})"


def test_geometry_on_the_host():
    p, q = pk.float4(3, 0, 4, 0), pk.float4(0, 2, 0, 9)
    assert (clrt.length(p), clrt.length(p * 2.0**100), clrt.distance(p, -p)) == (5, 5 * 2.0**100, 10)
    assert (clrt.dot(p, p + q), clrt.cross(p, q).tolist()) == (25, [-8, 0, 6, 0])
    np.testing.assert_allclose(clrt.normalize(p * 2.0**-100), [0.6, 0, 0.8, 0], rtol=3e-7)
    for result in (
        clrt.normalize(p),
        clrt.cross(p, q),
        clrt.sqrt(p),
        clrt.mix(p, q, 0.5),
        clrt.clamp(p, 0, 1),
    ):
        assert type(result) is type(p)


def test_the_host_maps_over_arrays():
    rows, columns = np.ones((2, 1), np.float32), np.arange(3, dtype=np.float32)
    np.testing.assert_array_equal(clrt.mix(rows, columns, 0.5), (rows + columns) / 2, strict=True)
    np.testing.assert_array_equal(clrt.exp(columns[:0]), columns[:0], strict=True)
    np.testing.assert_array_equal(clrt.modf(columns / 2), np.modf(columns / 2), strict=True)
    with pytest.raises(TypeError, match="real numbers"):
        clrt.sinpi(1j)
