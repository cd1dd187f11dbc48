"""Runs one text with NumPy and with pyker.numpy, and compares all that a program could see."""

import ast
import contextlib
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp
import pytest

_TOLERANCES = {2: 4e-3, 4: 2e-5, 8: 1e-11}


def assert_same(got, want, what="the result", *, exact=False):
    if isinstance(want, tuple | list):
        assert isinstance(got, tuple | list) and len(got) == len(want), f"{what}: {got!r}, not {want!r}"
        for place, pair in enumerate(zip(got, want, strict=True)):
            assert_same(*pair, f"{what}[{place}]", exact=exact)
    elif isinstance(want, np.ndarray | np.generic):
        if isinstance(want, np.ndarray) and want.dtype.kind in "biufc" and type(want) is np.ndarray:
            assert isinstance(got, pk.ndarray), f"{what} is a {type(got).__name__}"
        got = got.get() if isinstance(got, pk.ndarray) else np.asarray(got)
        assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{what}: {got!r}, not {want!r}"
        if exact or want.dtype.kind not in "fc":
            np.testing.assert_array_equal(got, want, what)
        else:
            tolerance = _TOLERANCES[want.real.dtype.itemsize]
            scale = float(np.abs(np.asarray(want)[np.isfinite(want)]).max(initial=0))
            np.testing.assert_allclose(got, want, tolerance, tolerance * min(scale, 1e300) / 10, err_msg=what)
    else:
        assert got == want or (got != got and want != want), f"{what}: {got!r}, not {want!r}"


@contextlib.contextmanager
def left_to_numpy():
    """The block must warn of its copies on an OpenCL device, and must not on the native one."""
    if pk.empty(0).device._has_addressable_buffers:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pk.FallbackWarning)
            yield
    else:
        with pytest.warns(pk.FallbackWarning):
            yield


def _run(text, namespace):
    """The value of the last statement, if that is an expression; or the exception."""
    body = ast.parse(text).body
    last = body.pop().value if isinstance(body[-1], ast.Expr) else ast.Constant(None)
    try:
        exec(compile(ast.Module(body, []), "<case>", "exec"), namespace)
        return eval(compile(ast.fix_missing_locations(ast.Expression(last)), "<case>", "eval"), namespace)
    except Exception as error:
        return error


def check(text, device=None, /, *, exact=False, may_fall_back=False, **arrays):
    """`text` may have several statements. `device` None is PYKER_DEVICE's."""
    theirs = {name: a.copy(order="K") if isinstance(a, np.ndarray) else a for name, a in arrays.items()}
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        want = _run(text, {"xp": np, "np": np, **theirs})
        if not may_fall_back:
            warnings.simplefilter("error", pk.FallbackWarning)
        with pk.use(device or pk.empty(0).device):
            ours = {name: pk.asarray(a) if isinstance(a, np.ndarray) else a for name, a in arrays.items()}
            got = _run(text, {"xp": xp, "np": np, **ours})
            if isinstance(want, Exception):
                kind = next(
                    each for each in type(want).__mro__ if not each.__name__.startswith(("_", "UFunc"))
                )
                if isinstance(got, Exception) and not isinstance(got, kind):
                    raise got
                if not isinstance(got, kind):
                    pytest.fail(f"{text} gives {got!r}, and NumPy raises {want!r}")
            elif isinstance(got, Exception):
                raise got
            else:
                assert_same(got, want, text, exact=exact)
            for name, after in theirs.items():
                if isinstance(after, np.ndarray):
                    assert_same(ours[name], after, f"{name} after {text}", exact=exact)


def check_on_host(text, /, **arrays):
    check(text, "host", **arrays)
