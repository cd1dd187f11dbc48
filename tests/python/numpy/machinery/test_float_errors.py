"""`errstate` and `seterr` raise and call as they do in NumPy."""

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest
from like_numpy import assert_same

ARRAYS = {
    "x": np.array([1.0, 2.0, 0.0]),
    "big": np.array([1e308, 1e308, 1.0]),
    "small": np.array([1e-200, 1e-200, 1.0]),
    "odd": np.array([np.inf, np.nan, 1.0]),
    "f": np.float32([1, 2, 3]),
    "i": np.int8([127, -128, 0]),
}
CASES = """
    1 / x | x / x | x + 1 | xp.log(x) | xp.sqrt(-x) | big * 10 | small * small | odd + 1 | odd - odd | odd > 0
    x ** -1 | np.divide(1, x) | xp.divide(1, x, out=x.copy(), where=x != 0)
    xp.divide(1, x, out=i, casting='unsafe') | f / 1e100 | xp.exp(big) | xp.exp(-big) | xp.divide(1.0, 0.0)
    xp.multiply.outer(big, x) | xp.add.at(big, [0], 1e308) | i // i | i % 5 | i // -1 | divmod(i, i) | i + i
    i[0] + i[0] | i[2] + 1 | xp.floor_divide.reduce(i) | big.sum() | big.cumsum() | small.prod() | big.mean()
    x[:0].mean() | big.std() | small.var() | x.var() | big @ big | odd.max() | odd.argmax() | xp.sinc(x)
    xp.isclose(odd, odd) | xp.nanmean(odd) | xp.linalg.norm(big) | xp.diff(odd) | big.astype('f4')
    small.astype('f4') | odd.astype(int) | x.astype('u1') | xp.array(big, 'f4') | f.__setitem__(..., big)
    x.__itruediv__(x) | x.__imul__(2) | xp.sort(odd) | xp.where(x > 0, odd, 0) | xp.round(big, 5)
    xp.median(big[:2])
"""


def outcome(text, library, mode, device):
    """The result or the exception, the calls, and the arrays afterwards."""
    arrays = {name: a.copy() if library is np else pk.asarray(a, device=device) for name, a in ARRAYS.items()}
    calls = []
    with library.errstate(all=mode, call=lambda kind, _: calls.append(kind)):
        try:
            result = eval(text, {"xp": library, "np": np, **arrays})
        except FloatingPointError as error:
            result = str(error)
    return result, calls, list(arrays.values())


def check(text, mode, device):
    with pk.use(device or pk.empty(0).device):
        ours, theirs = outcome(text, xp, mode, device), outcome(text, np, mode, device)
    assert ours[1] == theirs[1]
    if mode == "raise" or not ("unsafe" in text or "odd.astype" in text):  # Else the processor decides.
        assert_same(ours[0], theirs[0])
        assert_same(ours[2], list(ARRAYS.values()) if isinstance(theirs[0], str) else theirs[2])


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("mode", ["raise", "call"])
@pytest.mark.parametrize("text", [each.strip() for each in CASES.strip().replace("\n", "|").split("|")])
def test_errors_are_numpys(text, mode):
    check(text, mode, "host")


@pytest.mark.parametrize("text", ["1 / x", "x.__itruediv__(x)", "big.sum()", "odd.astype(int)"])
def test_on_a_device(text):
    check(text, "raise", None)


def test_the_setting_counts_where_the_line_is_written():
    x = pk.asarray(ARRAYS["x"])
    lazy = 1 / x
    old = xp.seterr(divide="raise")
    try:
        assert lazy.tolist() == [1, 0.5, np.inf]
        with pytest.raises(FloatingPointError, match="divide by zero"):
            1 / x
    finally:
        xp.seterr(**old)
    assert (1 / x).tolist() == [1, 0.5, np.inf]


def test_a_result_without_trace_of_an_error_stays_on_the_device():
    x = pk.asarray(np.ones(10_000))
    before = pk.stats().bytes_to_host
    with np.errstate(all="raise"):
        x / x
    assert pk.stats().bytes_to_host - before < 100
