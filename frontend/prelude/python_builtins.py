"""Python's built-in functions."""

import numpy as np

from ._intrinsics import Number, Value, exact_add, provides, refuse, undefined
from .number_types import is_complex, is_number, unsigned_bits, whole
from .rounding import rounded_as_numpy, rounded_float, rounded_int


def go_through(values: Value) -> None:
    """The compiler looks at this loop to learn what a generator does."""
    for _ in values:
        pass


@provides("builtins.sum")
def builtin_sum(values: Value, start: Value = 0) -> Value:
    total = start
    for value in values:
        total = exact_add(total, value)
    return total


@provides("builtins.any")
def builtin_any(values: Value) -> bool:
    for value in values:  # noqa: SIM110
        if value:
            return True
    return False


@provides("builtins.all")
def builtin_all(values: Value) -> bool:
    for value in values:  # noqa: SIM110
        if not value:
            return False
    return True


def builtin_extreme(arguments: Value, key: Value, default: Value, least: bool) -> Value:
    """An empty tuple stands for no default, as None is one."""
    has_default = not (isinstance(default, tuple) and len(default) == 0)
    if len(arguments) == 0 or (len(arguments) > 1 and has_default):
        refuse("min() and max() take one iterable, or several values and no default")
    best, best_rank, found = undefined(), undefined(), False
    for value in arguments[0] if len(arguments) == 1 else arguments:
        rank = value if key is None else key(value)
        if not found or (rank < best_rank if least else rank > best_rank):
            best, best_rank, found = value, rank, True
    if found:
        return best
    if has_default:
        return default
    if least:
        raise ValueError("min() of no values")
    raise ValueError("max() of no values")


@provides("builtins.min")
def builtin_min(*arguments: Value, key: Value = None, default: Value = ()) -> Value:
    return builtin_extreme(arguments, key, default, True)


@provides("builtins.max")
def builtin_max(*arguments: Value, key: Value = None, default: Value = ()) -> Value:
    return builtin_extreme(arguments, key, default, False)


@provides("builtins.round")
def builtin_round(number: Number, ndigits: Number = None) -> Number:
    if not is_number(number) or is_complex(number) or isinstance(number, np.bool_):
        refuse("round() takes an integer or a real float", "np.round takes arrays and complex numbers too")
    if ndigits is None:
        return round(number)
    if isinstance(number, np.generic):
        return rounded_as_numpy(number, whole(ndigits))
    if isinstance(number, float):
        return rounded_float(number, whole(ndigits))
    return rounded_int(int(number), whole(ndigits))


def product_modulo(x: Number, y: Number, modulus: Number) -> Number:
    """All are uint64. The modulus is at most 2**63, so the sum of two residues fits."""
    if modulus <= 1 << 32:
        return x * y % modulus
    product = np.uint64(0)
    while y != 0:
        if y & 1:
            product = product + x - modulus if product + x >= modulus else product + x
        x = x + x - modulus if x + x >= modulus else x + x
        y >>= 1
    return product


def inverse_modulo(x: Number, modulus: Number) -> Number:
    """Euclid's algorithm on uint64. The multipliers alternate in sign, so only their sizes are kept."""
    rest, next_rest = modulus, x
    multiplier, next_multiplier, is_negative = np.uint64(0), np.uint64(1), True
    while next_rest != 0:
        times = rest // next_rest
        rest, next_rest = next_rest, rest - times * next_rest
        multiplier, next_multiplier = next_multiplier, multiplier + times * next_multiplier
        is_negative = not is_negative
    if rest != 1:
        raise ValueError("the base has no inverse for this modulus")
    return (modulus - multiplier) % modulus if is_negative else multiplier


@provides("builtins.pow")
def builtin_pow(base: Value, exp: Value, mod: Value = None) -> Value:
    if mod is None:
        return base**exp
    if not (isinstance(base, int) and isinstance(exp, int) and isinstance(mod, int)):
        refuse("pow() with a modulus takes Python ints", "convert each argument with int(...)")
    if mod == 0:
        raise ValueError("the modulus of pow() is 0")
    modulus = unsigned_bits(abs(np.int64(mod)))
    square = unsigned_bits(abs(np.int64(base))) % modulus
    if base < 0:
        square = (modulus - square) % modulus
    if exp < 0:
        square = inverse_modulo(square, modulus)
    power, bits = 1 % modulus, unsigned_bits(abs(np.int64(exp)))
    while bits != 0:
        if bits & 1:
            power = product_modulo(power, square, modulus)
        square = product_modulo(square, square, modulus)
        bits >>= 1
    return int(np.int64(power)) + (mod if mod < 0 and power != 0 else 0)
