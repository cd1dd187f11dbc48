"""The prelude's functions of complex numbers, on the device."""

import numpy as np
import pytest
from prelude_cases import STORED_AS, Case, Group, assert_group_is_like_python, cases, column, combinations

random = np.random.default_rng(2)

ELEMENTARY = "sqrt exp log log10 sin cos tan sinh cosh tanh"
INVERSES = "sin cos tan sinh cosh tanh"
FINITE = "cmath.isfinite(x)"


def scattered(count):
    return (random.normal(size=count) + 1j * random.normal(size=count)) * 10 ** random.uniform(-2, 1, count)


def plane(type_):
    """Points on and beside the branch cuts, at the ends of the range, and on the unit circle."""
    info = np.finfo(STORED_AS.get(type_, type_))
    sizes = [
        0,
        info.smallest_subnormal,
        1e-20,
        1e-4,
        0.5,
        1 - info.eps,
        1,
        2,
        15,
        np.log(info.max) + 0.3,
        1e10,
    ]
    parts = [sign * float(size) for size in [*sizes, info.max, np.inf] for sign in (1, -1)] + [np.nan]
    return [complex(a, b) for a in parts for b in parts] + [*scattered(200), *np.exp(1j * np.arange(50))]


def of_numpy(type_):
    found = cases("np.{}(x)", ELEMENTARY + " log2", 12) + cases("np.arc{}(x)", INVERSES, 12)
    found += [*cases("np.{}(x)", "absolute angle sign", 8), Case("abs(x)", 4)]
    found += cases("np.{}(x)", "exp2 expm1 log1p sinc", 12, scale="1", when="abs(x) < 3")
    found += cases("np.{}(x)", "rint isnan isinf isfinite conjugate real imag nan_to_num logical_not")
    # At 0, versions of NumPy disagree.
    found += [
        Case("np.reciprocal(x)", like="np.reciprocal(x) if x != 0 else type(x)(complex(np.nan, np.nan))")
    ]
    found += [Case("np.round(x, 1)"), Case("np.square(x)", like="x * x")]
    return Group([column(type_, plane(type_))], found)


def of_cmath(type_):
    names = [*ELEMENTARY.split(), *(f"a{name}" for name in INVERSES.split())]
    texts = [f"cmath.{name}(x)" for name in names] + ["cmath.rect(x.real, x.imag)", "cmath.exp(x.real)"]
    if type_ is np.complex64:
        texts = ["cmath.exp(x)", *texts[-2:]]
    # At these points CPython has C99's values, and NumPy and pyker have C17's.
    is_agreed = "not (cmath.isnan(x) and 0 in (x.real, x.imag))"
    found = [Case(text, 12, when=is_agreed) for text in texts]
    found += [
        Case("cmath.log(x, 3)", 12, when=f"{FINITE} and x != 0"),
        # CPython raises OverflowError where the angle underflows.
        Case("cmath.phase(x)", 8, like="math.atan2(x.imag, x.real)"),
        Case("cmath.polar(x)", 8),
        Case("abs(x)", 4),
        Case("cmath.isclose(x, 1 + 1j, rel_tol=0.6)", when="abs(np.complex128(x)) < 1e30"),
        *cases("cmath.{}(x)", "isnan isinf isfinite"),
    ]
    return Group([column(type_, plane(type_))], found)


def of_two(type_):
    parts = [0, -0.0, 1, -2, 1e30, np.inf, np.nan]
    values = [complex(a, b) for a in parts for b in parts] + [*scattered(12), 2, 3, 5, 0.5, 37, -9]
    is_whole = "y.imag == 0 and abs(y.real) < 50 and y.real % 1 == 0"
    is_moderate = "abs(x) < 30 and abs(y) < 6"
    found = [
        Case("x / y"),
        Case("x ** y", when=is_whole),
        Case("x ** 2"),
    ]
    found += [Case("x ** y", 128, when=is_moderate), Case("1 / x")]
    if type_ is not complex:
        found += cases(
            "np.{}(x, y)", "less less_equal greater greater_equal minimum maximum fmin fmax isclose"
        )
        found += [Case("np.float_power(x, y)", 128, when=is_moderate)]
    return Group(combinations((type_, values), (type_, values)), found)


GROUPS = {
    **{f"numpy-{type_.__name__}": of_numpy(type_) for type_ in (np.complex64, np.complex128)},
    **{f"cmath-{type_.__name__}": of_cmath(type_) for type_ in (complex, np.complex64)},
    **{f"pairs-{type_.__name__}": of_two(type_) for type_ in (complex, np.complex64, np.complex128)},
}


@pytest.mark.slow
@pytest.mark.parametrize("name", GROUPS)
def test_like_python(name):
    assert_group_is_like_python(GROUPS[name])
