"""Philox4x32-10 in the kernel language, and the numbers that are made from its words.

The compiler holds this text for `pyker compile`, so it imports only what a user's file could. The functions
that turn words into numbers also work on NumPy arrays, as the host needs. The samplers, which draw from a
stream as often as they need, take np.float64 parameters that have been checked, and never raise.
Users store seeds, so no bit may change.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyker import clrt

_LOW = 0xFFFFFFFF
_MOST_LAM = 9.223372006484771e18  # NumPy's limit: ten standard deviations below 2**63.


def _halves(x: Any) -> tuple[Any, Any]:
    return np.uint32(x & _LOW), np.uint32(x >> 32)


def _product(word: Any, factor: int) -> tuple[Any, Any]:
    # NVIDIA's compiler makes quicker code of this than of a 64-bit product. In Python, `*` would warn.
    return np.multiply(word, np.uint32(factor)), clrt.mul_hi(word, np.uint32(factor))


def _block(key: Any, position: Any, subsequence: Any) -> tuple[Any, Any, Any, Any]:
    """Random123's four words for the counter (position, subsequence). All three are np.uint64."""
    (a, b), (c, d) = _halves(position), _halves(subsequence)
    for round_ in (0, 1, 2, 3, 4, 5, 6, 7, 8, 9):
        first_key = np.uint32((key & _LOW) + round_ * 0x9E3779B9 & _LOW)
        second_key = np.uint32((key >> 32) + round_ * 0xBB67AE85 & _LOW)
        first_low, first_high = _product(a, 0xD2511F53)
        second_low, second_high = _product(c, 0xCD9E8D57)
        a, b, c, d = second_high ^ b ^ first_key, second_low, first_high ^ d ^ second_key, first_low
    return a, b, c, d


def _joined(low: Any, high: Any) -> Any:
    return np.uint64(high) << 32 | np.uint64(low)


def _single(word: Any) -> Any:
    return np.float32(word >> 8) * 2.0**-24


def _double(bits: Any) -> Any:
    return np.float64(bits >> 11) * 2.0**-53


def _single_exponential(word: Any) -> Any:
    # All 32 bits count near 0, which is where the tail comes from. abs() keeps log(1) from giving -0.
    return abs(np.log((np.float32(word) + 0.5) * 2.0**-32))


def _double_exponential(bits: Any) -> Any:
    return abs(np.log(_double(bits) + 2.0**-54))


def _normal_pair(exponential: Any, uniform: Any) -> tuple[Any, Any]:
    """By Box and Muller's transform."""
    radius, angle = np.sqrt(2 * exponential), (uniform - 0.5) * math.tau
    return radius * np.cos(angle), radius * np.sin(angle)


def _up_to(bits: Any, most: Any) -> tuple[Any, Any]:
    """By Lemire's method: a np.uint64 from 0 to `most`, and the rest, for `_is_unfair`."""
    # The two halves of bits * (most + 1), from parts that cannot overflow.
    a, b, c, d = bits & _LOW, bits >> 32, (most & _LOW) + 1, most >> 32
    middle = b * c + (a * c >> 32)
    other_middle = a * d + (middle & _LOW)
    return b * d + (middle >> 32) + (other_middle >> 32), other_middle << 32 | a * c & _LOW


def _is_unfair(low: Any, most: Any) -> Any:
    # The division is needed only rarely.
    return low <= most and ~most != 0 and low < ~most % (most + 1)


def _is_single(dtype: Any) -> Any:
    if np.dtype(dtype) != np.float32 and np.dtype(dtype) != np.float64:
        raise TypeError("random floats are float32 or float64")
    return np.dtype(dtype) == np.float32


def _whole(x: Any) -> Any:
    return x | 0  # A stream's seed and index, and the bounds of integers(), must be integers.


def _require_numbers(first: Any, second: Any) -> None:
    if isinstance(first, (np.ndarray, tuple)) or isinstance(second, (np.ndarray, tuple)):
        raise TypeError("a stream draws one number at a time: loop over the array's elements")


def _open_uniform(rng: Any) -> Any:
    """Neither 0 nor 1."""
    return (np.float64(rng._bits() >> 12) + 0.5) * 2.0**-52


def _log_poisson(count: Any, mean: Any, excess: Any) -> Any:
    """The log of a Poisson probability, where `excess` is `count - mean`. No large terms cancel."""
    if count < 16:
        factorial, factor = np.float64(1), count
        while factor > 1:
            factorial, factor = factorial * factor, factor - 1
        return count * np.log(mean) - mean - np.log(factorial)
    s = 1 / (count * count)
    stirling = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / count
    log_ratio = np.log1p(excess / mean) if 2 * count > mean else np.log(count / mean)
    return excess - count * log_ratio - 0.5 * np.log(math.tau * count) - stirling


def _by_inversion(rng: Any, first: Any, size: Any, odds: Any) -> Any:
    """A count that is 0 with probability `first`: binomial in `size` trials, or with no `odds`, Poisson."""
    while True:
        rest, term, count = _open_uniform(rng), first, np.float64(0)
        while rest > term and term > 0:
            rest -= term
            term *= (size if odds is None else (size - count) * odds) / (count + 1)
            count += 1
        # Rounding may leave the probabilities' sum short of the uniform number.
        if term > 0:
            return np.int64(count)


def _poisson(rng: Any, lam: Any) -> Any:
    """From 10 up, by Hoermann's transformed rejection, PTRS (1993)."""
    if lam < 10:
        return _by_inversion(rng, np.exp(-lam), lam, None)
    b = 0.931 + 2.53 * np.sqrt(lam)
    a, hat, squeeze = 0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2)
    # Counts are taken from `base`, so that those above 2**53 keep their low bits.
    base = np.floor(lam)
    while True:
        u, v = _open_uniform(rng) - 0.5, _open_uniform(rng)
        edge = 0.5 - abs(u)
        offset = np.floor((2 * a / edge + b) * u + (lam - base) + 0.43)
        is_accepted = edge >= 0.07 and v <= squeeze
        if not is_accepted and offset >= -base and offset < 2.0**63 - base and (edge >= 0.013 or v <= edge):
            height = np.log(v * hat / (a / (edge * edge) + b))
            is_accepted = height <= _log_poisson(base + offset, lam, offset - (lam - base))
        if is_accepted:
            return np.int64(base) + np.int64(offset)


def _log_binomial(n: Any, count: Any, mean: Any, excess: Any) -> Any:
    """Up to a constant: the successes and the failures are Poisson counts with a given sum."""
    failures = _log_poisson(np.float64(n - count), np.float64(n) - mean, -excess)
    return _log_poisson(np.float64(count), mean, excess) + failures


def _rarer_outcomes(rng: Any, n: Any, p: Any) -> Any:
    """A binomial count for p up to 1/2. From a mean of 10 up, by Hoermann's BTRS (1993)."""
    trials = np.float64(n)
    mean = trials * p
    if mean < 10:
        return _by_inversion(rng, np.exp(trials * np.log1p(-p)), trials, p / (1 - p))
    deviation = np.sqrt(mean * (1 - p))
    b = 1.15 + 2.53 * deviation
    a, hat, squeeze = 0.0248 * b + 0.01 * p - 0.0873, (2.83 + 5.1 / b) * deviation, 0.92 - 4.2 / b
    base = np.floor(mean)
    part = mean - base
    while True:
        u, v = _open_uniform(rng) - 0.5, _open_uniform(rng)
        edge = 0.5 - abs(u)
        offset = np.floor((2 * a / edge + b) * u + part + 0.5)
        if offset >= -base and offset <= trials - base and offset < 2.0**62:
            count = np.int64(base) + np.int64(offset)
            if edge >= 0.07 and v <= squeeze:
                return count
            if count <= n:
                to_mode = np.floor(part + p)
                peak = _log_binomial(n, np.int64(base) + np.int64(to_mode), mean, to_mode - part)
                height = np.log(v * hat / (a / (edge * edge) + b))
                if height <= _log_binomial(n, count, mean, offset - part) - peak:
                    return count


def _binomial(rng: Any, n: Any, p: Any) -> Any:
    """`n` is an np.int64."""
    count = _rarer_outcomes(rng, n, 1 - p if p > 0.5 else p)
    return n - count if p > 0.5 else count


def _log1p_tail(t: Any) -> Any:
    """What `log1p(t)` has beyond its cubic."""
    if abs(t) > 0.01:
        return np.log1p(t) - t * (1 - t * (1 / 2 - t / 3))
    series = 1 / 4 - t * (1 / 5 - t * (1 / 6 - t * (1 / 7 - t * (1 / 8 - t * (1 / 9 - t / 10)))))
    return -(t * t) * (t * t) * series


def _raised_gamma(rng: Any, shape: Any) -> Any:
    """By Marsaglia and Tsang's method (2000). A shape below 1 is raised by 1."""
    d = (shape + 1 if shape < 1 else shape) - 1 / 3
    c = 1 / (3 * np.sqrt(d))
    while True:
        x = rng.standard_normal()
        t = c * x
        # An infinite or NaN shape gives itself.
        if not t <= -1:
            u = _open_uniform(rng)
            if u < 1 - 0.0331 * (x * x) * (x * x) or not np.log(u) >= 3 * (d * _log1p_tail(t)):
                # Expanded near 1, so that a large shape's spread is not rounded away.
                return d * (1 + t * (3 + t * (3 + t)) if abs(t) < 0.01 else (1 + t) * (1 + t) * (1 + t))


def _standard_gamma(rng: Any, shape: Any) -> Any:
    if shape == 0:
        return np.float64(0)
    value = _raised_gamma(rng, shape)
    return value * np.exp(np.log(_open_uniform(rng)) / shape) if shape < 1 else value


def _beta(rng: Any, a: Any, b: Any) -> Any:
    """The first of two gamma numbers over their sum. For small shapes, logs keep both from underflowing."""
    x, y = _raised_gamma(rng, a), _raised_gamma(rng, b)
    if not (a < 1 or b < 1):
        return 0.5 * x / (0.5 * x + 0.5 * y)
    least = a if a < b else b
    of_x = np.log(_open_uniform(rng)) * (least / a) if a < 1 else np.float64(0)
    of_y = np.log(_open_uniform(rng)) * (least / b) if b < 1 else np.float64(0)
    log_odds = np.log(x) - np.log(y) + (of_x - of_y) / least
    odds = np.exp(-abs(log_odds))
    return odds / (1 + odds) if log_odds < 0 else 1 / (1 + odds)


def _is_negative(x: Any) -> Any:
    """As in NumPy's checks, -0.0 is, and no NaN is."""
    return np.signbit(x) and not np.isnan(x)


def _weighted_index(rng: Any, count: int, p: Any) -> Any:
    if len(p) != count:
        raise ValueError("the a and p of choice() differ in size")
    total, tolerance = np.float64(0), 2.0**-11.5 if isinstance(p[0], np.float32) else 2.0**-26
    for weight in p:
        if not weight >= 0:
            raise ValueError("a probability of choice() is negative or NaN")
        total += np.float64(weight)
    if abs(total - 1) > tolerance:
        raise ValueError("the probabilities of choice() do not sum to 1")
    goal, below, index = rng.random() * total, np.float64(0), 0
    for weight in p:
        below += np.float64(weight)
        if below > goal:
            break
        index += 1
    return index


@dataclass
class Stream:
    """One work-item's own random numbers. `pk.random.stream` makes it."""

    _key: np.uint64
    _lane: np.uint64
    _drawn: np.uint64
    _spare: np.uint64

    def _bits(self) -> Any:
        bits = self._spare
        if self._drawn & 1 == 0:
            a, b, c, d = _block(self._key, self._drawn >> 1, self._lane)
            bits, self._spare = _joined(a, b), _joined(c, d)
        self._drawn += 1
        return bits

    def random(self, *, dtype: Any = np.float64) -> Any:
        """A float from 0 up to, but not including, 1."""
        bits = self._bits()
        return _single(_halves(bits)[1]) if _is_single(dtype) else _double(bits)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, *, dtype: Any = np.float64) -> Any:
        """`low + (high - low) * random()`."""
        _require_numbers(low, high)
        return low + (high - low) * self.random(dtype=dtype)

    def standard_exponential(self, *, dtype: Any = np.float64) -> Any:
        """An exponential float with mean 1."""
        bits = self._bits()
        return _single_exponential(_halves(bits)[1]) if _is_single(dtype) else _double_exponential(bits)

    def exponential(self, scale: Any = 1.0, *, dtype: Any = np.float64) -> Any:
        """An exponential float with mean `scale`."""
        _require_numbers(0, scale)
        if scale < 0:
            raise ValueError("the scale of exponential() is negative")
        return scale * self.standard_exponential(dtype=dtype)

    def standard_normal(self, *, dtype: Any = np.float64) -> Any:
        """A normal float with mean 0 and standard deviation 1."""
        bits = self._bits()
        if _is_single(dtype):
            low, high = _halves(bits)
            return _normal_pair(_single_exponential(low), _single(high))[0]
        return _normal_pair(_double_exponential(bits), _double(self._bits()))[0]

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, *, dtype: Any = np.float64) -> Any:
        """A normal float with mean `loc` and standard deviation `scale`."""
        _require_numbers(loc, scale)
        if scale < 0:
            raise ValueError("the scale of normal() is negative")
        return loc + scale * self.standard_normal(dtype=dtype)

    def integers(self, low: Any, high: Any = None, *, endpoint: bool = False) -> Any:
        """An np.int64 from `low` up to `high`, or from 0 up to `low`."""
        first, end = (0, int(_whole(low))) if high is None else (int(_whole(low)), int(_whole(high)))
        if first > end or (first == end and not endpoint):
            raise ValueError("integers() has low >= high")
        sign = np.uint64(1) << 63  # Flipping it maps int64 onto uint64, in order.
        start = np.uint64(np.int64(first)) ^ sign
        most = (np.uint64(np.int64(end if endpoint else end - 1)) ^ sign) - start
        while True:
            value, rest = _up_to(self._bits(), most)
            if not _is_unfair(rest, most):
                return np.int64((start + value) ^ sign)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, *, dtype: Any = np.float64) -> Any:
        """The exponential of a normal float with this mean and standard deviation."""
        _require_numbers(mean, sigma)
        if _is_negative(np.float64(sigma)):
            raise ValueError("the sigma of lognormal() is negative")
        return np.exp(mean + sigma * self.standard_normal(dtype=dtype))

    def standard_gamma(self, shape: Any, *, dtype: Any = np.float64) -> Any:
        """A gamma float with scale 1. It is computed in float64."""
        _require_numbers(0, shape)
        if _is_negative(np.float64(shape)):
            raise ValueError("the shape of a gamma distribution is negative")
        value = _standard_gamma(self, np.float64(shape))
        return np.float32(value) if _is_single(dtype) else value

    def gamma(self, shape: Any, scale: Any = 1.0) -> Any:
        """A gamma float with mean `shape * scale`."""
        _require_numbers(shape, scale)
        if _is_negative(np.float64(scale)):
            raise ValueError("the scale of gamma() is negative")
        return np.float64(scale) * self.standard_gamma(shape)

    def beta(self, a: Any, b: Any) -> Any:
        """A beta float with mean `a / (a + b)`."""
        _require_numbers(a, b)
        if a <= 0 or b <= 0:
            raise ValueError("the a and b of beta() must be positive")
        return _beta(self, np.float64(a), np.float64(b))

    def poisson(self, lam: Any = 1.0) -> Any:
        """A Poisson np.int64 with mean `lam`."""
        _require_numbers(0, lam)
        if not (lam >= 0 and np.float64(lam) <= _MOST_LAM):
            raise ValueError("the lam of poisson() is negative, NaN or too large")
        return _poisson(self, np.float64(lam))

    def binomial(self, n: Any, p: Any) -> Any:
        """The np.int64 number of successes in `n` trials, each with probability `p`."""
        _require_numbers(n, p)
        trials = np.int64(int(n))
        if trials < 0:
            raise ValueError("the n of binomial() is negative")
        if not (p >= 0 and p <= 1):
            raise ValueError("the p of binomial() is not from 0 to 1")
        return _binomial(self, trials, np.float64(p))

    def choice(self, a: Any, *, p: Any = None) -> Any:
        """An item of an array or a tuple, or an np.int64 below `a`. Each draw reads all probabilities `p`."""
        count = len(a) if isinstance(a, (np.ndarray, tuple, list)) else int(_whole(a))
        if count <= 0:
            raise ValueError("choice() has nothing to choose from")
        index = self.integers(count) if p is None else np.int64(_weighted_index(self, count, p))
        return a[index] if isinstance(a, (np.ndarray, tuple, list)) else index


def stream(seed: Any, index: Any) -> Stream:
    """In a kernel or a loop: the generator numbered `index` of those for `seed`."""
    return Stream(np.uint64(_whole(seed)), np.uint64(_whole(index)), np.uint64(0), np.uint64(0))
