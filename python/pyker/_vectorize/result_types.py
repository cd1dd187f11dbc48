"""The types that a vectorized function is given, and those that it gives."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pyker._base.options import Options
from pyker._kernel.decorators import Task, require_function
from pyker._kernel.device_log import parse_site

from .kernels import apply
from .signatures import Signature, choose_signature


class Typing(NamedTuple):
    casts: tuple[Any, ...]  # For each input, a NumPy number type or None.
    dtypes: tuple[np.dtype[Any], ...]  # Of the results.
    is_tuple: bool


def _alternatives(value: list[Any]) -> Iterator[list[Any]]:
    if value[0] == "choice":
        for alternative in value[1]:
            yield from _alternatives(alternative)
    else:
        yield value


def _promoted(name: str, values: Sequence[list[Any]]) -> np.dtype[Any]:
    samples = []
    for kind, *details in _alternatives(["choice", values]):
        if kind != "number":
            what = "None on some path" if kind == "none" else f"a value of kind {kind!r}"
            raise TypeError(f"a vectorized function must return numbers, but {name}() returns {what}")
        dtype, is_weak = details
        samples.append(np.ones((), dtype).item() if is_weak else np.dtype(dtype))
    return np.result_type(*samples)


@functools.lru_cache(maxsize=1024)
def _returned(name: str, sites: tuple[str, ...]) -> tuple[tuple[np.dtype[Any], ...], bool]:
    returns = [site[1] for site in map(parse_site, sites) if site[0] == "return"] or [["none"]]
    values = list(_alternatives(["choice", returns]))
    counts = {len(value[1]) if value[0] == "tuple" else None for value in values}
    if counts == {None}:
        return (_promoted(name, values),), False
    if len(counts) > 1 or counts == {0}:
        raise TypeError(f"{name}() must return the same number of results on every path, and at least one")
    return tuple(
        _promoted(name, column) for column in zip(*(value[1] for value in values), strict=True)
    ), True


class ResultTypes:
    """Asks the compiler at each call, since a global that has changed may change the answer."""

    def __init__(self, function: FunctionType, signatures: list[Signature], options: Options) -> None:
        self._function = function
        self._signatures = signatures
        self._probe = Task(require_function(apply, "task"), options)

    def _signature_for(self, samples: Sequence[Any]) -> Signature | None:
        return (
            choose_signature(self._function.__name__, self._signatures, samples) if self._signatures else None
        )

    def casts_for(self, samples: Sequence[Any]) -> tuple[Any, ...]:
        signature = self._signature_for(samples)
        return tuple(dtype.type for dtype in signature.inputs) if signature else (None,) * len(samples)

    def of_call(self, samples: Sequence[Any]) -> Typing:
        name, casts = self._function.__name__, self.casts_for(samples)
        sites = self._probe._result_sites(self._function, casts, tuple(samples))
        dtypes, is_tuple = _returned(name, tuple(sites))
        signature = self._signature_for(samples)
        if signature is None or not signature.outputs:
            return Typing(casts, dtypes, is_tuple)
        if len(signature.outputs) != len(dtypes):
            raise TypeError(
                f"{name}() has {len(dtypes)} results, but its signature has {len(signature.outputs)}"
            )
        return Typing(casts, signature.outputs, is_tuple)

    def of_fold(self, element: Any, initial: Any) -> Typing:
        """With a dtype that holds the total after any number of steps."""
        typing = self.of_call([element if initial is None else initial, element])
        while not typing.is_tuple:
            total = typing.dtypes[0]
            typing = self.of_call([total.type(1), element])
            wider = np.result_type(total, *typing.dtypes)
            if wider == total and not typing.is_tuple:
                return typing._replace(dtypes=(total,))
            typing = typing._replace(dtypes=(wider,))
        raise ValueError(
            f"reduce needs a function with one result, and {self._function.__name__}() has a tuple"
        )


def stack(results: list[Any], shape: tuple[int, ...], typing: Typing | None) -> tuple[list[Any], Typing]:
    """An array for each result of a function that ran as Python. Without `typing`, the values decide."""
    is_tuple = typing.is_tuple if typing else bool(results) and isinstance(results[0], tuple)
    columns = list(zip(*results, strict=True)) if is_tuple else [tuple(results)]
    if typing is None:
        samples = [{type(value): value for value in column}.values() or [0.0] for column in columns]
        if not all(
            isinstance(x, int | float | complex | np.number | np.bool_) for each in samples for x in each
        ):
            raise TypeError("a vectorized function must return numbers")
        typing = Typing((), tuple(np.result_type(*each) for each in samples), is_tuple)
    pairs = zip(columns or [()] * len(typing.dtypes), typing.dtypes, strict=True)
    return [np.array(list(map(dtype.type, column)), dtype).reshape(shape) for column, dtype in pairs], typing
