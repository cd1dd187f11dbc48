"""Philox4x32-10 in the kernel language, and the numbers that are made from its words.

The compiler holds this text for `pyker compile`, so it imports only what a user's file could. The functions
that turn words into numbers also work on NumPy arrays, as the host needs.
Users store seeds, so no bit may change.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyker import clrt

_LOW = 0xFFFFFFFF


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


def stream(seed: Any, index: Any) -> Stream:
    """In a kernel or a loop: the generator numbered `index` of those for `seed`."""
    return Stream(np.uint64(_whole(seed)), np.uint64(_whole(index)), np.uint64(0), np.uint64(0))
