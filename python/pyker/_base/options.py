"""The switches that change what a kernel means, and their defaults."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator
from contextvars import ContextVar
from typing import NamedTuple

# python/native/specialisations.cpp reads these bits. All are clear by default.
_FASTMATH = {"contract": 1, "reassociate": 2, "native": 4, "single": 8, "wrap": 2048}
_ALL_FASTMATH = sum(_FASTMATH.values())
_NO_BOUNDSCHECK = 16
_EXACT_WORK_SIZES = 32
_TASK = 64
_CHECK_RACES = 128
_ASSUME_NO_RACES = 4096

configured_options: ContextVar[int] = ContextVar("pyker.config")


class Options(NamedTuple):
    """`mask` marks the options that were given, and `bits` holds their values."""

    mask: int
    bits: int

    def _in_force(self) -> int:
        """With the calling thread's defaults."""
        return configured_options.get(0) & ~self.mask | self.bits

    def has_native_maths(self) -> bool:
        return bool(self._in_force() & _FASTMATH["native"])

    def are_exact(self) -> bool:
        """Whether code keeps Python's arithmetic and checks."""
        return not self._in_force() & (_ALL_FASTMATH | _NO_BOUNDSCHECK)

    def as_keywords(self) -> dict[str, object]:
        """Those of `jit` and `offload` that were given."""
        given = {
            "fastmath": (_ALL_FASTMATH, [flag for flag, bit in _FASTMATH.items() if self.bits & bit]),
            "boundscheck": (_NO_BOUNDSCHECK, not self.bits & _NO_BOUNDSCHECK),
            "check_races": (_CHECK_RACES, bool(self.bits & _CHECK_RACES)),
        }
        return {name: value for name, (bits, value) in given.items() if self.mask & bits}

    def for_task(self) -> Options:
        return Options(self.mask | _TASK, self.bits | _TASK)


def _fastmath_bits(fastmath: object) -> int:
    if isinstance(fastmath, bool):
        return _ALL_FASTMATH if fastmath else 0
    if not isinstance(fastmath, set | frozenset | list | tuple):
        raise TypeError(f"fastmath must be True, False or a set such as {{'contract'}}, not {fastmath!r}")
    for flag in fastmath:
        if flag not in _FASTMATH:
            raise ValueError(f"fastmath has no flag {flag!r}; its flags are {', '.join(_FASTMATH)}")
    return sum(_FASTMATH[flag] for flag in set(fastmath))


def parse_options(
    fastmath: object, boundscheck: object, exact_work_sizes: object = None, check_races: object = None
) -> Options:
    """None stands for an option that is not given."""
    mask, bits = (0, 0) if fastmath is None else (_ALL_FASTMATH, _fastmath_bits(fastmath))
    for name, value, bit, set_by in (
        ("boundscheck", boundscheck, _NO_BOUNDSCHECK, False),
        ("exact_work_sizes", exact_work_sizes, _EXACT_WORK_SIZES, True),
        ("check_races", check_races, _CHECK_RACES, True),
        ("check_races", check_races, _ASSUME_NO_RACES, False),
    ):
        if value is None:
            continue
        if not isinstance(value, bool):
            raise TypeError(f"{name} must be True or False, not {value!r}")
        mask |= bit
        bits |= bit if value is set_by else 0
    return Options(mask, bits)


@contextlib.contextmanager
def _configured(options: Options) -> Iterator[None]:
    token = configured_options.set(configured_options.get(0) & ~options.mask | options.bits)
    try:
        yield
    finally:
        configured_options.reset(token)


def config(
    *,
    fastmath: bool | Collection[str] | None = None,
    boundscheck: bool | None = None,
    check_races: bool | None = None,
) -> contextlib.AbstractContextManager[None]:
    """Set the options of kernels that this thread calls in a `with` block. A kernel's own options win."""
    return _configured(parse_options(fastmath, boundscheck, check_races=check_races))
