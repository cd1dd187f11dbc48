"""The function that was vectorized: the types that it takes and gives, and its calls as Python."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from pyker import _native
from pyker._base.devices import DeviceName
from pyker._base.dtypes import dtype_name
from pyker._base.errors import CompileError
from pyker._base.float_traps import refuse_traps
from pyker._base.options import Options
from pyker._host.launch import run_on_host
from pyker._kernel.decorators import require_function
from pyker._language.work_item import Sizes, running
from pyker._source.function_text import record_of
from .signatures import Signature, choose_signature

_ANY_TYPES = Signature((), ())


class Typing(NamedTuple):
    casts: tuple[np.dtype[Any], ...]  # Of the inputs; empty if they stay as they are.
    dtypes: tuple[np.dtype[Any], ...]  # Of the results.
    is_tuple: bool
    call: _native.VectorizedCall | None = None  # None if it must run as Python.


class ScalarFunction:
    def __init__(self, function: FunctionType, signatures: list[Signature], options: Options) -> None:
        self.function = function
        self.name = function.__name__
        self._signatures = signatures
        self._options = options

    def signature_for(self, samples: Sequence[Any]) -> Signature:
        return choose_signature(self.name, self._signatures, samples) if self._signatures else _ANY_TYPES

    def typing_of_call(self, samples: Sequence[Any], place: DeviceName | None) -> Typing | None:
        """None for a function that only the host can run, such as one with a breakpoint in it."""
        casts, outputs = self.signature_for(samples)
        known, names = record_of(self.function).specialisations, list(map(dtype_name, casts))
        try:
            call = _native.VectorizedCall(self.function, known, self._options, samples, names)
        except CompileError:
            if running.item is None and _native.devices_for((), place)[0]._runs_compiled_code:
                raise
            return None
        names, is_tuple = call.results()
        dtypes = tuple(map(np.dtype, names))
        if outputs and len(outputs) != len(dtypes):
            raise TypeError(f"{self.name}() has {len(dtypes)} results, but its signature has {len(outputs)}")
        return Typing(casts, outputs or dtypes, is_tuple, call if running.item is None else None)

    def typing_of_fold(self, element: Any, initial: Any, place: DeviceName | None) -> Typing | None:
        """With a dtype that holds the total after any number of steps."""
        start, total = element if initial is None else initial, None
        while typing := self.typing_of_call([start, element], place):
            if typing.is_tuple:
                raise ValueError(f"reduce needs a function with one result, and {self.name}() has a tuple")
            wider = typing.dtypes[0] if total is None else np.result_type(total, *typing.dtypes)
            if total is not None and wider == total:
                return typing._replace(dtypes=(total,))
            start, total = wider.type(1), wider
        return None

    def call_as_python(self, casts: Sequence[np.dtype[Any]], values: Sequence[Any]) -> Any:
        if casts:
            values = [cast.type(value) for cast, value in zip(casts, values, strict=True)]
        return self.function(*values)

    def run_as_python(
        self, work: Callable[[], list[Any]], shape: Sizes, typing: Typing | None
    ) -> tuple[list[Any], Typing]:
        """An array for each result of the calls that `work` makes. Without `typing`, the values decide."""
        if not self._options.has_native_maths():
            refuse_traps(self.function)
        results: Any = (
            work() if running.item else run_on_host(require_function(work, "task"), [], (1,), None, None)
        )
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
        with np.errstate(all="ignore"):
            return [np.array(list(map(dtype.type, x)), dtype).reshape(shape) for x, dtype in pairs], typing
