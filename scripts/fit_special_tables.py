"""Prints pyker/scipy/special/_tables.py. It needs mpmath; format its output with ruff."""

# ruff: noqa: B023 - fit() calls its function at once.

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

import mpmath as mp

Real: TypeAlias = Any
Function: TypeAlias = Callable[[Real], Real]

mp.mp.dps = 60
HALF = mp.mpf(1) / 2
HEADING = '''"""Coefficients, with the highest power first. scripts/fit_special_tables.py prints this file.

A `Fit` is a Chebyshev series, cut off below a double's precision and written in powers of `v - centre`.
"""

Fit = tuple[float, tuple[float, ...]]  # The centre, and the coefficients.

# fmt: off'''


def numbers(values: Sequence[Real], indent: int) -> str:
    texts = [repr(float(each)) for each in values]
    return "\n".join(" " * indent + ", ".join(texts[k : k + 4]) + "," for k in range(0, len(texts), 4))


def fit(name: str, comment: str, function: Function, low: Real, high: Real, count: int = 48) -> None:
    centre = mp.mpf(float((low + high) / 2))
    radius = mp.mpf(high) - centre
    angles = [mp.pi * (k + HALF) / count for k in range(count)]
    values = [function(centre + radius * mp.cos(angle)) for angle in angles]
    series = [2 * mp.fdot(values, [mp.cos(n * angle) for angle in angles]) / count for n in range(count)]
    series[0] /= 2
    while abs(series[-1]) < 2e-17 * max(map(abs, values)):
        series.pop()
    assert len(series) <= 32, (name, len(series))  # A longer loop is not unrolled.
    powers, before, chebyshev = [0] * len(series), [0, 1], [1]
    for weight in series:
        for k, each in enumerate(chebyshev[: len(series)]):
            powers[k] += weight * each / radius**k
        padded = before + [0] * (len(chebyshev) + 1 - len(before))
        before, chebyshev = chebyshev, [2 * a - b for a, b in zip([0, *chebyshev], padded, strict=True)]
    print(f"# {comment}, for v from {float(low):g} to {float(high):g}")
    print(f"{name}: Fit = {float(centre)!r}, (\n{numbers(powers[::-1], 4)}\n)")


def rows(name: str, comment: str, table: Sequence[Sequence[Real]]) -> None:
    print(f"# {comment}\n{name} = (")
    for row in table[::-1]:
        print(f"    (\n{numbers(row[::-1], 8)}\n    ),")
    print(")")


def scaled_erfcx(v: Real) -> Real:
    x = 4 * (1 + v) / (1 - v)
    return (x + HALF) * mp.exp(x * x) * mp.erfc(x)


def erfinv_ratio(w: Real) -> Real:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.findroot(lambda z: mp.log(mp.erfc(z) * (1 + x)) + w, mp.sqrt(w)) / x


def hankel(n: int, v: Real) -> Real:
    x = 1 / v
    return mp.hankel1(n, x) * mp.sqrt(mp.pi * x / 2) * mp.expj((2 * n + 1) * mp.pi / 4 - x)


def of_root(function: Function) -> Function:
    return lambda v: function(mp.sqrt(v))


def of_reciprocal(function: Function) -> Function:
    return lambda v: function(1 / v)


def incomplete_gamma_rows(count: int, length: int) -> Sequence[Sequence[Real]]:
    """Temme's c_k: with mu - log(1 + mu) = eta**2 / 2, c_0 = 1 / mu - 1 / eta."""
    size = length + 2 * count + 2
    mu = [Fraction(0), Fraction(1)]
    for n in range(2, size + 2):  # From mu mu' = eta (1 + mu).
        mu.append((mu[n - 1] - sum(k * mu[k] * mu[n + 1 - k] for k in range(2, n))) / (n + 1))
    inverse = [Fraction(1)]
    for n in range(1, size):
        inverse.append(-Fraction(sum(mu[k + 1] * inverse[n - k] for k in range(1, n + 1))))
    table = [inverse[1:]]
    for _ in range(count - 1):
        last = table[-1]
        table.append([(n + 2) * last[n + 2] - last[1] * table[0][n] for n in range(len(last) - 2)])
    return [row[: length - 2 * k] for k, row in enumerate(table)]


def debye_rows(count: int) -> Sequence[Sequence[Real]]:
    table = [[Fraction(1)]]
    for k in range(count - 1):
        row = [Fraction(0)] * (k + 2)
        for j, each in enumerate(table[-1]):
            power = k + 2 * j
            row[j] += each * (Fraction(power, 2) + Fraction(1, 8 * (power + 1)))
            row[j + 1] -= each * (Fraction(power, 2) + Fraction(5, 8 * (power + 3)))
        table.append(row)
    return table


print(HEADING)
fit("ERFCX", "(x + 1/2) erfcx(x), with v = (x - 4) / (x + 4)", scaled_erfcx, -1, 1)
fit("ERFINV_CENTRE", "erfinv(x) / x, with v = -log(1 - x**2)", erfinv_ratio, 0, 6.25)
for name, low, high in ("ERFINV_TAIL", 1.8, 3.2), ("ERFINV_FAR_TAIL", 3.2, 6.65):
    comment = "erfinv(x) / (x sqrt(w)), with w = -log(1 - x**2) and v = log(w)"
    fit(name, comment, lambda v: erfinv_ratio(mp.exp(v)) / mp.exp(v / 2), low, high)
fit("RGAMMA", "(1 / gamma(1 + v) - 1) / v", lambda v: (mp.rgamma(1 + v) - 1) / v, -0.5, 0.5)
root = mp.findroot(mp.digamma, 1.5)
print(
    f"# The positive zero of digamma, as a sum\nDIGAMMA_ZERO = {float(root)!r}, {float(root - float(root))!r}"
)
fit("DIGAMMA", "v digamma(v) / (v - its zero)", lambda v: v * mp.digamma(v) / (v - root), 1, 2)
J, Y, I, K, log = mp.besselj, mp.bessely, mp.besseli, mp.besselk, mp.log  # noqa: E741
for name, comment, function, high in (
    ("J0", "(j0(x) - 1) / v", lambda x: (J(0, x) - 1) / x**2, 16),
    ("J1", "(j1(x) / x - 1/2) / v", lambda x: (J(1, x) / x - HALF) / x**2, 16),
    ("Y0", "y0(x) - 2 log(x) j0(x) / pi", lambda x: Y(0, x) - 2 * log(x) * J(0, x) / mp.pi, 16),
    (
        "Y1",
        "(y1(x) - 2 (log(x) j1(x) - 1 / x) / pi) / x",
        lambda x: (Y(1, x) - 2 * (log(x) * J(1, x) - 1 / x) / mp.pi) / x,
        16,
    ),
    ("I0", "(i0(x) - 1) / v", lambda x: (I(0, x) - 1) / x**2, 64),
    ("I1", "(i1(x) / x - 1/2) / v", lambda x: (I(1, x) / x - HALF) / x**2, 64),
    ("K0", "k0(x) + log(x / 2) i0(x)", lambda x: K(0, x) + log(x / 2) * I(0, x), 4),
    (
        "K1",
        "(k1(x) - log(x / 2) i1(x) - 1 / x) / x",
        lambda x: (K(1, x) - log(x / 2) * I(1, x) - 1 / x) / x,
        4,
    ),
):
    fit(name, f"{comment}, with v = x**2", of_root(function), 0, high)
for n in 0, 1:
    fit(f"P{n}", f"Hankel's P of order {n}, with v = 1 / x", lambda v: hankel(n, v).real, 0, 0.25)
    fit(
        f"Q{n}",
        f"x times Hankel's Q of order {n}, with v = 1 / x",
        lambda v: hankel(n, v).imag / v,
        0,
        0.25,
    )
    for letter, function, high in (
        ("I", lambda x, n=n: I(n, x) * mp.exp(-x) * mp.sqrt(x), 0.125),
        ("K", lambda x, n=n: K(n, x) * mp.exp(x) * mp.sqrt(x), 0.5),
    ):
        comment = f"sqrt(x) {letter.lower()}{n}e(x), with v = 1 / x"
        fit(f"{letter}{n}_TAIL", comment, of_reciprocal(function), 0, high)
rows("INCOMPLETE_GAMMA", "Temme's c_k(eta), the last k first", incomplete_gamma_rows(7, 16))
rows("DEBYE", "Debye's u_k(p) / p**k in powers of p**2, the last k first", debye_rows(14))
print("# fmt: on")
