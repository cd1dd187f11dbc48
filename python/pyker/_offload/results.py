"""What a loop leaves in its names, from the totals of its reductions.

Each result is described as [KIND, NAMES, ...], with the types of pyker._messages:
["fold", [NAME], ROW, LAYOUT, OPERATION, FLAG_ROW, NUMBER], ["choice", NAMES, ROW, TUPLE], ["last", NAMES],
["alias", [NAME], OTHER] or ["replaced", [NAME], FLAG_ROW]. A name has a fold for each type of its terms.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._messages import Reader, parse_site

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NO_RANK = -(2**63)
# A power of two that takes any double out of range.
_BEYOND_DOUBLES = 4096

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


class _Scaled(NamedTuple):
    """`fraction * 2**exponent`, which need not fit in a float."""

    fraction: Any
    exponent: int

    def times(self, other: _Scaled) -> _Scaled:
        first, second = self._normalised(), other._normalised()
        return _Scaled(first.fraction * second.fraction, first.exponent + second.exponent)

    def _normalised(self) -> _Scaled:
        _, shift = math.frexp(max(abs(self.fraction.real), abs(self.fraction.imag)))
        return _Scaled(_Scaled(self.fraction, -shift).value(), self.exponent + shift)

    def value(self) -> Any:
        exponent = min(max(self.exponent, -_BEYOND_DOUBLES), _BEYOND_DOUBLES)
        real, imaginary = np.ldexp([self.fraction.real, self.fraction.imag], exponent).tolist()
        return complex(real, imaginary) if isinstance(self.fraction, complex) else real


class _Checked(NamedTuple):
    """A product of integers."""

    wrapped: int
    scaled: _Scaled

    def fits(self) -> bool:
        return bool(abs(self.scaled.value() - self.wrapped) < 2**62)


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


class _TotalsReader(Reader):
    """A float of less than 64 bits is the bits of a float32, so that a device needs no float64."""

    def _numbers(self, dtype: str, count: int) -> NDArray[Any]:
        if dtype not in ("float16", "float32", "complex64"):
            return super()._numbers(dtype, count)
        parts = super()._numbers("int32", 2 if dtype == "complex64" else 1)
        return parts.view(np.complex64 if dtype == "complex64" else np.float32).astype(dtype)

    def _read_padded(self, width: int, description: list[Any]) -> Any:
        end = self._position + width
        value = self.value(description)
        self._position = end
        return value

    def _read_wide(self) -> int:
        low, high = self.word(), self.word()
        return high * 2**64 + low % 2**64

    def _read_bounded(self) -> _Bounded:
        return _Bounded(self._read_wide(), self._read_wide(), self.word())

    def _read_scaled(self, number: list[Any]) -> _Scaled:
        return _Scaled(np.asarray(self.value(number)).item(), self.word())

    def _read_checked(self, scaled: list[Any]) -> _Checked:
        return _Checked(self.word(), self.value(scaled))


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
        total = total.scaled.value()
    if not limits.min <= _OPERATIONS[operation](int(start), total) <= limits.max:
        raise OverflowError(
            f"'{name}' may wrap as {limits.dtype} before it becomes a float: start it as a float"
        )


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
    first = _Scaled(np.asarray(kind(start)).item(), 0)
    factors = (total.scaled if isinstance(total, _Checked) else total for total, _ in shares)
    return kind(functools.reduce(_Scaled.times, factors, first).value())


def read_results(described: str, totals: bytes, last: Any, starts: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if described == "[]":
        return values
    words = np.frombuffer(totals, np.int64)
    folds: dict[tuple[str, str], list[_Share]] = {}
    with np.errstate(all="ignore"):
        for kind, names, *details in parse_site(described):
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
                    share = _Share(_TotalsReader(words[row:], {}).value(layout), _kind_of(*number))
                    folds.setdefault((names[0], operation), []).append(share)
            elif words[details[0]] != _NO_RANK:
                chosen = _TotalsReader(words[details[0] + 2 :], {}).value(details[1])
                values.update(zip(names, chosen, strict=True))
        for (name, operation), shares in folds.items():
            values[name] = _combined(name, starts[name], operation, shares)
    return values


def stand_in_results(described: str, starts: Mapping[str, Any]) -> dict[str, Any]:
    """For a loop that is not run: each reduction keeps its first value, in the type that it would get."""
    values = {}
    with np.errstate(all="ignore"):
        for kind, names, *details in parse_site(described):
            if kind == "fold" and not details[-1][2]:
                values[names[0]] = np.asarray(starts[names[0]]).astype(details[-1][1])[()]
    return values
