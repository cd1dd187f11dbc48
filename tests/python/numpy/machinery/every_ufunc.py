"""Runs each ufunc, reduction and cast as a kernel on awkward values, and prints what differs."""

import contextlib
import itertools
import warnings

import numpy as np
import pyker as pk
import pyker.numpy as xp

DTYPES = [np.dtype(code) for code in "?bBhHiIlLefdFD"]
UFUNCS = sorted(
    {f.__name__ for f in vars(np).values() if isinstance(f, np.ufunc) and not f.signature} - {"isnat"}
)


def awkward(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return [0, 1, 2, 7, 65, *np.array([-1, -3]).astype(dtype).tolist(), limits.min, limits.max]
    if dtype.kind == "c":
        return [0, 1, 0.5j, -2 + 3j, 0.25 - 1.5j, complex(np.nan, 1)]
    return [0.0, -0.0, 1, -1, 0.5, 2.5, -3.75, 10, np.inf, -np.inf, np.nan]


def ufunc_cases():
    for name in UFUNCS:
        theirs = getattr(np, name)
        loops = [loop.partition("->")[0] for loop in theirs.types]
        for codes in dict.fromkeys(loop for loop in loops if set(loop) <= set("?bBhHiIlLqQefdFD")):
            if "q" not in codes.lower() or len(set(codes)) > 1:
                operands = [np.array(awkward(np.dtype(code)), code) for code in codes]
                if name == "power" and operands[1].dtype.kind == "i":
                    operands[1] = operands[1][operands[1] >= 0]
                if name == "reciprocal" and operands[0].dtype.kind in "iu":
                    operands[0] = operands[0][operands[0] != 0]  # NumPy leaves this to C.
                yield f"{name} {codes}", getattr(xp, name), theirs, np.meshgrid(*operands)


def reduction_cases():
    for name, dtype in itertools.product(UFUNCS, DTYPES):
        theirs, values = getattr(np, name), np.array(awkward(dtype), dtype)
        if theirs.identity is not None or name in ("minimum", "maximum", "fmin", "fmax"):
            rows = np.stack(np.meshgrid(values, values[::-1]))
            with contextlib.suppress(TypeError):
                theirs.reduce(rows)
                yield f"{name}.reduce {dtype}", getattr(xp, name).reduce, theirs.reduce, [rows]


def number_cases():
    """A number of each type must reach a kernel whole."""
    for dtype in DTYPES:
        for number in np.array(awkward(dtype), dtype):
            choose = lambda mask, number=number: np.where(mask, number, number.item())  # noqa: E731
            yield f"{number!r}", choose, choose, [np.array([True, False])]


def cast_cases():
    for source, target in itertools.permutations(DTYPES, 2):
        a = np.array(awkward(source), source)
        if source.kind in "fc" and target.kind in "iu":
            # C leaves the rest undefined.
            a = a[np.isfinite(a) & ((a.real >= 0) | (target.kind == "i"))]
        cast = lambda a, target=target: a.astype(target)  # noqa: E731
        yield f"{source} to {target}", cast, cast, [a]


def differences(name, got, want):
    if want.dtype.kind not in "fc":
        return got != want
    tolerance = 16 * np.finfo(want.dtype).eps
    wrong = ~np.isclose(got, want, tolerance, np.finfo(want.dtype).tiny, equal_nan=True)
    # Between two zeros, NumPy's own choice varies.
    if want.dtype.kind == "f" and not name.startswith(("max", "min", "fmax", "fmin", "nextafter ee")):
        wrong |= (want == 0) & (np.signbit(got) != np.signbit(want))
    return wrong


def main():
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", pk.FallbackWarning)
    cases = [*ufunc_cases(), *reduction_cases(), *cast_cases(), *number_cases()]
    for name, ours, theirs, operands in cases:
        results = ours(*map(pk.asarray, operands)), theirs(*operands)
        for got, want in zip(*(x if isinstance(x, tuple) else (x,) for x in results), strict=True):
            assert got.dtype == want.dtype, name
            if (wrong := differences(name, got.get(), want)).any():
                print(
                    name,
                    *(x[..., wrong][..., :4] for x in operands),
                    got.get()[wrong][:4],
                    "not",
                    want[wrong][:4],
                )
    print(len(cases), "cases")


if __name__ == "__main__":
    main()
