"""What a loop leaves in its names, from the totals of its reductions.

Each result is described as [KIND, NAMES, ...]:
["fold", [NAME], ROW, LAYOUT, OPERATION, FLAG_ROW, NUMBER], ["choice", NAMES, ROW, TUPLE], ["last", NAMES],
["alias", [NAME], OTHER] or ["replaced", [NAME], FLAG_ROW]. A name has a fold for each type of its terms.
"""

from __future__ import annotations

import functools
import itertools
import json
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

_NO_RANK = -(2**63)
# Room for the rounding of a product's limits.
_MARGIN = 4

# What is done with the value before the loop and a total.
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "multiply": operator.mul,
    "and_": operator.and_,
    "or_": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "minimum": np.minimum,
    "maximum": np.maximum,
}


class OrderMatters(Exception):
    """A product of floats may overflow or underflow midway, so only a run in order can give it."""


class _Ranged(NamedTuple):
    """A product of floats. That of any of its factors has a size between `least` and `greatest`."""

    total: Any
    greatest: float
    least: float


class _Checked(NamedTuple):
    """A product of integers."""

    wrapped: int
    rounded: float

    def fits(self) -> bool:
        return abs(self.rounded - self.wrapped) < 2**62

    def ranged(self) -> _Ranged:
        # A zero hides the other factors.
        return _Ranged(self.rounded, abs(self.rounded) or math.inf, min(abs(self.rounded), 1))


class _Bounded(NamedTuple):
    """A sum of Python's ints that may meet one of NumPy's narrower ones."""

    total: int
    size: int
    least: int

    def always_fits(self, start: int, limits: np.iinfo[Any]) -> bool:
        lowest, highest = start + (self.total - self.size) // 2, start + (self.total + self.size) // 2
        return limits.min <= min(lowest, self.least) and max(highest, self.size) <= limits.max


class _Share(NamedTuple):
    """The total of the terms of one type."""

    total: Any
    kind: type


_parsed = functools.lru_cache(maxsize=1024)(json.loads)


def _read_number(words: Iterator[int], dtype: np.dtype[Any]) -> Any:
    """A float of less than 64 bits is the bits of a float32, so that a device needs no float64."""
    bits = np.array([next(words) for _ in range(2 if dtype.kind == "c" else 1)], np.int64)
    if dtype in (np.float16, np.float32, np.complex64):
        return bits.astype(np.int32).view(np.result_type(dtype, np.float32)).astype(dtype)[0]
    return (bits.view(dtype) if dtype.kind in "fc" else bits.astype(dtype))[0]


def _read_wide(words: Iterator[int]) -> int:
    return next(words) % 2**64 + next(words) * 2**64


def _read_total(words: Iterator[int], layout: list[Any]) -> Any:
    match layout:
        case ["number", dtype, is_weak]:
            number = _read_number(words, np.dtype(dtype))
            return number.item() if is_weak else number
        case ["tuple", items]:
            return tuple([_read_total(words, item) for item in items])
        case ["padded", width, ["choice", alternatives]]:
            chosen, *own = itertools.islice(words, width)
            return _read_total(iter(own), alternatives[chosen])
        case ["wide"]:
            return _read_wide(words)
        case ["bounded"]:
            return _Bounded(_read_wide(words), _read_wide(words), next(words))
        case ["ranged", number, size]:
            total = _read_total(words, number)
            power = 0.5 if np.iscomplexobj(total) else 1
            return _Ranged(total, *(float(_read_total(words, size)) ** power for _ in range(2)))
        case ["checked", number]:
            wrapped, rounded = next(words), float(_read_total(words, number))
            # A NaN comes from a zero and a part that has overflowed.
            return _Checked(wrapped, 0.0 if math.isnan(rounded) else rounded)
    return None


@functools.cache
def _kind_of(dtype: str, is_weak: bool) -> type:
    zero = np.dtype(dtype).type(0)
    return type(zero.item() if is_weak else zero)


def _integer(name: str, start: Any, share: _Share, kind: type) -> Any:
    """The total in its own type: NumPy's integers wrap, and Python's are exact."""
    total = share.total
    if isinstance(total, _Checked):
        if share.kind is int and start != 0 and not total.fits():
            raise OverflowError(
                f"the product '{name}' does not fit in 64 bits: start it from 1.0, or use math.prod"
            )
        total = total.wrapped
    elif isinstance(total, _Bounded):
        if kind is not int and not total.always_fits(start, np.iinfo(kind)):
            raise OverflowError(
                f"the Python ints that are added to '{name}' may be out of bounds for {kind.__name__}"
            )
        total = total.total
    return total if share.kind is int else np.uint64(int(total) % 2**64).astype(share.kind)


def _refuse_wrapping(name: str, start: Any, operation: str, share: _Share) -> None:
    """In order, the name would be one of NumPy's integers until the first float came."""
    total, limits = share.total, np.iinfo(share.kind)
    if isinstance(total, _Checked):
        total = total.rounded
    if not limits.min <= _OPERATIONS[operation](int(start), total) <= limits.max:
        raise OverflowError(
            f"'{name}' may wrap as {limits.dtype} before it becomes a float: start it as a float"
        )


def _is_free_of_order(start: Any, shares: list[_Share], factors: list[_Ranged]) -> bool:
    """Whether the product is the same in any order, but for rounding."""
    size = math.hypot(start.real, start.imag)
    greatest = math.prod((each.greatest for each in factors), start=max(size, 1))
    least = math.prod((each.least for each in factors), start=min(size, 1))
    kinds: list[Any] = [
        share.kind for share in shares if issubclass(share.kind, float | complex | np.inexact)
    ]
    limits = min(map(np.finfo, kinds), key=lambda each: each.bits)
    if float(limits.tiny) * _MARGIN <= least and greatest <= float(limits.max) / _MARGIN:
        return True
    # One that never grows, or never shrinks, leaves the range for good. A complex infinity turns into NaNs.
    return len(shares) == 1 and (greatest == 1 or (least == 1 and not np.iscomplexobj(factors[0].total)))


def _product(start: Any, shares: list[_Share], kind: type) -> Any:
    totals = [total.ranged() if isinstance(total, _Checked) else total for total, _ in shares]
    if any(isinstance(total, _Ranged) for total, _ in shares) and not _is_free_of_order(
        start, shares, totals
    ):
        raise OrderMatters
    factors = (kind(total.total if isinstance(total, _Ranged) else total) for total in totals)
    return functools.reduce(operator.mul, factors, kind(start))


def _combined(name: str, start: Any, operation: str, shares: list[_Share]) -> Any:
    combine = _OPERATIONS[operation]
    if len(shares) == 1 and type(shares[0].total) is shares[0].kind:
        return combine(start, shares[0].total)
    # Python's numbers take the type of NumPy's, so they go first.
    shares = sorted(shares, key=lambda share: issubclass(share.kind, np.generic))
    if operation not in ("add", "multiply"):
        return functools.reduce(combine, (share.kind(share.total) for share in shares), start)
    kind = type(functools.reduce(combine, (share.kind(0) for share in shares), type(start)(0)))
    if not issubclass(kind, float | complex | np.inexact):
        return functools.reduce(combine, (_integer(name, start, share, kind) for share in shares), start)
    for share in shares:
        if issubclass(share.kind, np.integer):
            _refuse_wrapping(name, start, operation, share)
    if operation == "add":
        return functools.reduce(
            combine, (kind(total) if issubclass(own, np.generic) else total for total, own in shares), start
        )
    return _product(start, shares, kind)


@functools.lru_cache
def may_need_order(described: str) -> bool:
    """Whether reading the results can raise OrderMatters."""
    return any(result[0] == "fold" and result[3][0] == "ranged" for result in _parsed(described))


class PlainFold(NamedTuple):
    """A name's only total, which is one real number of its own type. The extension reads such results."""

    name: str
    row: int
    flag_row: int
    # None for a wide sum of Python's ints.
    dtype: str | None
    is_weak: bool
    combine: Callable[[Any, Any], Any]


def plain_folds(described: str) -> list[PlainFold] | None:
    """None unless all the results are such."""
    folds: dict[str, PlainFold] = {}
    for kind, names, *details in _parsed(described):
        if kind != "fold" or names[0] in folds:
            return None
        row, layout, operation, flag_row, number = details
        _, dtype, is_weak = number
        is_wide = layout == ["wide"] and _kind_of(dtype, is_weak) is int
        if not is_wide and (layout != number or dtype == "float16" or dtype.startswith("complex")):
            return None
        folds[names[0]] = PlainFold(
            names[0], row, flag_row, None if is_wide else dtype, is_weak, _OPERATIONS[operation]
        )
    return list(folds.values())


def read_results(described: str, totals: bytes, last: Any, starts: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if described == "[]":
        return values
    words = memoryview(totals).cast("q")
    folds: dict[tuple[str, str], list[_Share]] = {}
    with np.errstate(all="ignore"):
        for kind, names, *details in _parsed(described):
            if kind == "last":
                values.update(zip(names, last, strict=True))
            elif kind == "alias":
                values[names[0]] = values[details[0]]
            elif kind == "replaced":
                if not words[details[0]]:
                    values[names[0]] = starts[names[0]]
            elif kind == "fold":
                row, layout, operation, flag_row, (_, *number) = details
                if flag_row == 0 or words[flag_row]:
                    share = _Share(_read_total(iter(words[row:]), layout), _kind_of(*number))
                    folds.setdefault((names[0], operation), []).append(share)
            elif words[details[0]] != _NO_RANK:
                chosen = _read_total(iter(words[details[0] + 2 :]), details[1])
                values.update(zip(names, chosen, strict=True))
        for (name, operation), shares in folds.items():
            values[name] = _combined(name, starts[name], operation, shares)
    return values


def stand_in_results(described: str, starts: Mapping[str, Any]) -> dict[str, Any]:
    """A dry run's results: each reduction keeps its first value, in the type that it would get."""
    values = {}
    with np.errstate(all="ignore"):
        for kind, names, *details in _parsed(described):
            if kind == "fold" and not details[-1][2]:
                values[names[0]] = np.asarray(starts[names[0]]).astype(details[-1][1])[()]
    return values
