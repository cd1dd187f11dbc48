"""Runs one seed's function as Python and under `pk.jit`."""

import importlib.util
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pyker as pk

from .statements import Function


def make_arguments(seed):
    """The same ones each time, with the same memory in common."""
    random = np.random.default_rng(seed)
    rows, columns = (130, 90) if random.random() < 0.25 else random.integers(4, 20, 2)

    def array(*shape, dtype=np.float64):
        layout = random.choice(["dense"] * 6 + ["transposed", "strided"])
        if layout == "transposed":
            return random.integers(-9, 10, shape[::-1]).astype(dtype).T
        wide = random.integers(-9, 10, (*shape[:-1], 2 * shape[-1])).astype(dtype)
        return wide[..., ::2] if layout == "strided" else wide[..., ::2].copy()

    longer, c, p, r = array(rows + 1), array(columns), array(rows, columns), array(rows, rows)
    a = longer[:-1]
    others = [array(rows)] * 10 + [a, longer[1:], a[::-1], p[:, 0], r[1]]
    b = others[random.integers(len(others))]
    q = p.T if random.random() < 0.1 else array(columns, rows)
    places = random.permutation(rows) if random.random() < 0.5 else random.integers(-rows, rows, rows)
    k, w = array(rows, dtype=np.int64), array(rows, columns, dtype=np.int64)
    return a, b, c, k, p, q, r, w, places, int(random.integers(0, 5)), np.float64(random.integers(-3, 4))


def _load(text, folder):
    path = Path(folder) / "random_function.py"
    path.write_text(f"import numpy as np\n\n\n{text}", encoding="utf-8")
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module.function


def _outcome(function, arguments):
    try:
        return function(*arguments), None
    except (IndexError, ValueError) as error:
        return None, error


def _compare(function, seed):
    plain, compiled = make_arguments(seed), make_arguments(seed)
    want, wanted_error = _outcome(function, plain)
    got, error = _outcome(pk.jit(function), compiled)
    if wanted_error is not None or error is not None:
        # An error in an element that nothing uses need not be raised.
        assert error is None or wanted_error is not None, f"{error!r}, where Python raises nothing"
        return "raises" if error is not None else "drops an error"
    for place, (ours, theirs) in enumerate(zip((*got, *compiled), (*want, *plain), strict=True)):
        assert type(ours) is type(theirs), f"value {place} is a {type(ours)}, not a {type(theirs)}"
        np.testing.assert_array_equal(ours, theirs, f"value {place}", strict=True)
    for ours, theirs in zip(got, want, strict=True):
        if isinstance(theirs, np.ndarray):
            shared = [
                [np.shares_memory(one, each) for each in given[:9]]
                for one, given in ((ours, compiled), (theirs, plain))
            ]
            assert shared[0] == shared[1], "a result shares other memory than in Python"
    return "agrees"


def text_of(seed):
    return Function(seed).text("function")


def check(seed):
    """Says how the two agreed, and raises if they did not."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", pk.FallbackWarning)
        return _compare(_load(text_of(seed), folder), seed)


def report(seed, deadline):
    if time.time() > deadline:
        return "is left out", ""
    try:
        return check(seed), ""
    except Exception as error:
        return "fails", f"{type(error).__name__}: {str(error).strip()[:400]}"
