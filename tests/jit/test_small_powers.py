"""Powers by small constants are products and roots, and as good as `pow`."""

import math

import numpy as np
import pyker as pk
import pytest
from helpers import import_text

EXPONENTS = [3, 7, 14, -1, -2, -3, -6, -13, -14, 0.5, 1.5, 13.5, -0.5, -1.5, -2.5, -13.5]
EDGES = [0.0, -0.0, 1, -1, -2, 10, np.inf, -np.inf, np.nan]


def bases_for(exponent, dtype):
    """Among them are those whose powers are subnormal, and those whose powers nearly overflow."""
    limits, random = np.finfo(dtype), np.random.default_rng(0)
    powers = np.log2([float(limits.smallest_subnormal), float(limits.max)])
    with np.errstate(over="ignore"):
        spread = np.exp2(random.uniform(powers[0] - 9, powers[1] + 9, 8000) / exponent)
        return np.concatenate([EDGES, spread, -spread[:99], random.uniform(0.5, 2, 2000)]).astype(dtype)


def assert_as_good_as_pow(got, x, exponent):
    with np.errstate(all="ignore"):
        want = np.power(x.astype(np.longdouble), np.full(x.size, exponent)).astype(x.dtype)
    np.testing.assert_array_equal(np.isnan(got), np.isnan(want))
    np.testing.assert_array_max_ulp(got[~np.isnan(want)], want[~np.isnan(want)], 16)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_in_a_loop(tmp_path, dtype):
    lines = "".join(f"\n        out[{row}, i] = x[{row}, i] ** {each}" for row, each in enumerate(EXPONENTS))
    text = f"import pyker as pk\n@pk.offload\ndef powers(x, out):\n    for i in pk.prange(x.shape[1]):{lines}"
    powers = import_text(tmp_path / "powers.py", text).powers
    x = np.array([bases_for(each, dtype) for each in EXPONENTS])
    out = np.empty_like(x)
    powers(x, out)
    assert "pow" not in powers.source(x, out).replace("powers", "")
    for exponent, bases, got in zip(EXPONENTS, x, out, strict=True):
        assert_as_good_as_pow(got, bases, exponent)


@pytest.mark.parametrize(
    "base", ["1 / r", "r - 3", "-r", "i + r * r", "float(r) + 1", "np.float32(r) * 2.0", "i / 2"]
)
def test_of_any_base(tmp_path, base):
    text = f"""import numpy as np, pyker as pk
@pk.offload
def cubes(x, out):
    for i in pk.prange(len(x)):
        r = x[i]
        out[i] = ({base}) ** 3"""
    cubes, x, out = import_text(tmp_path / "cubes.py", text).cubes, np.arange(1.0, 9), np.empty(8)
    cubes(x, out)
    assert "pow" not in cubes.source(x, out)
    np.testing.assert_allclose(
        out, [eval(base, {"np": np, "i": i, "r": r}) ** 3 for i, r in enumerate(x)], 1e-14
    )


@pytest.mark.parametrize("exponent", [3, -6, 2.5])
def test_of_an_array(exponent):
    x = bases_for(exponent, np.float64)
    result = pk.asarray(x) ** exponent
    assert "pow(" not in pk.explain(result)
    assert_as_good_as_pow(result.get(), x, exponent)


def test_pythons_floats_still_raise():
    @pk.offload
    def total(x):
        result = 0.0
        for i in pk.prange(len(x)):
            result += float(x[i]) ** -2.5 + math.pow(x[i], 9)
        return result

    assert total(np.array([4.0])) == 4.0**-2.5 + 4.0**9
    for wrong, error in (
        (0.0, ZeroDivisionError),
        (1e-200, OverflowError),
        (1e40, OverflowError),
        (-1.0, ValueError),
    ):
        with pytest.raises(error):
            total(np.array([1.0, wrong]))
