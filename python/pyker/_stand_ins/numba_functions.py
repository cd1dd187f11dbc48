"""Helpers made with `njit`, `vectorize` and `cuda.jit`, which convert their values as Numba does."""

from __future__ import annotations

from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numba.np.numpy_support import as_dtype

from pyker._reflection import NumbaFunction
from pyker._vectorize.decorator import vectorize
from .numba_wrappers import (
    NUMBER_TYPES,
    Typed,
    UnmatchedError,
    Wrappers,
    call_as_ufunc,
    follows_numba,
    type_number,
)

# By Numba's Conversion: one unsafe conversion is worse than any number of safe ones, and so on.
_COSTS = {"exact": 0, "promote": 1, "safe": 2**10, "unsafe": 2**20}
_NO_CONVERSION = 2**30
_NO_ZERO_CHECKS = {"error_model": "numpy"}


def _is_number(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean) and as_dtype(kind).type in NUMBER_TYPES


def _converted(text: Wrappers, value: str, kind: Any) -> str:
    """An expression for `value` as Numba's type `kind`."""
    if _is_number(kind):
        return f"{text.name(kind.name, as_dtype(kind).type)}({value})"
    if isinstance(kind, types.BaseAnonymousTuple):
        parts = [_converted(text, f"{value}[{place}]", each) for place, each in enumerate(kind)]
        return f"({''.join(f'{part}, ' for part in parts)})"
    if isinstance(kind, types.Optional):
        return f"(None if {value} is None else {_converted(text, value, kind.type)})"
    if isinstance(kind, types.Array | types.NoneType | types.UnicodeType | types.Record):
        return value
    raise UnmatchedError


def _cost(text: Wrappers, value: str, kind: Any) -> str:
    """An expression, which is a constant, for how ill `value` suits Numba's type `kind`."""
    if isinstance(kind, types.BaseAnonymousTuple):
        parts = [_cost(text, f"{value}[{place}]", each) for place, each in enumerate(kind)]
        length = f"{_NO_CONVERSION} * int(len({value}) != {len(kind)})"
        return f"max({', '.join([length, '0', *parts])})"
    if _is_number(kind):
        sources = [numba.from_dtype(np.dtype(each)) for each in NUMBER_TYPES]
        ways = [cpu_target.typing_context.can_convert(source, kind) for source in sources]
        costs, rank = tuple(_COSTS[way.name] if way else _NO_CONVERSION for way in ways), 0
    elif isinstance(kind, types.Array) and _is_number(kind.dtype):
        costs = tuple(_NO_CONVERSION * (as_dtype(kind.dtype) != each) for each in NUMBER_TYPES)
        rank = kind.ndim
    else:
        return "0"
    by_type = f"{text.name('costs', costs)}[{text.name('type_number', type_number)}({value})]"
    return f"{by_type} + {_NO_CONVERSION} * int({text.name('np', np)}.asarray({value}).ndim != {rank})"


def _is_rated(kind: Any) -> bool:
    if isinstance(kind, types.BaseAnonymousTuple):
        return all(map(_is_rated, kind))
    return _is_number(kind.dtype if isinstance(kind, types.Array) else kind)


def _overload(text: Wrappers, function: FunctionType, signature: Any) -> FunctionType:
    if len(signature.args) != len(text.parameters):
        raise UnmatchedError
    arguments = [_converted(text, *pair) for pair in zip(text.parameters, signature.args, strict=True)]
    result = text.fresh("result")
    return text.function(
        f"{result} = {text.name('function', function)}({', '.join(arguments)})",
        f"return {_converted(text, result, signature.return_type)}",
    )


def _cheapest(
    text: Wrappers, function: FunctionType, signatures: Sequence[Any], costs: Sequence[str], *first: str
) -> FunctionType:
    """Calls the first of the overloads that cost least."""
    wanted = " or ".join(f"({', '.join(map(str, each.args))})" for each in signatures)
    problem = f"{function.__name__}() has no signature for these arguments: it takes {wanted}"
    overloads = [_overload(text, function, each) for each in signatures]
    choices = (text.function(f"raise TypeError({problem!r})"), *overloads)
    count = len(choices)
    keys = [f"({cost}) * {count} + {place}" for place, cost in enumerate([str(_NO_CONVERSION), *costs])]
    chosen = f"{text.name('overloads', choices)}[min({', '.join(keys)}) % {count}]"
    return text.function(*first, f"return {chosen}({text.arguments})")


def _with_signatures(function: FunctionType, signatures: Sequence[Any]) -> FunctionType:
    text = Wrappers(function)
    if not signatures or {"int", "len", "max", "min"} & {function.__name__, *text.parameters}:
        raise UnmatchedError
    for kinds in zip(*(each.args for each in signatures), strict=False):
        if len(set(kinds)) > 1 and not all(map(_is_rated, kinds)):
            raise UnmatchedError
    costs = [
        " + ".join(_cost(text, *pair) for pair in zip(text.parameters, each.args, strict=False)) or "0"
        for each in signatures
    ]
    return _cheapest(text, function, signatures, costs)


def _keeping_types(function: FunctionType, options: dict[str, Any]) -> FunctionType:
    """Follows Numba's rules, but gives NumPy's numbers rather than Python's."""
    text = Wrappers(function)
    call = f"{text.name('function', function)}({text.arguments})"
    inner = NumbaFunction(text.function(f"return {text.name('Typed', Typed)}({call})"), options)
    return text.function(f"return {text.name('typed', inner)}({text.arguments}).value")


def _function_of(dispatcher: Any) -> FunctionType:
    function = dispatcher.py_func
    if dispatcher.locals or dispatcher.targetoptions.get("forceobj") or type(function) is not FunctionType:
        raise UnmatchedError
    return function


def for_jit(dispatcher: Any) -> NumbaFunction:
    function = _function_of(dispatcher)
    if not dispatcher._can_compile:
        function = _with_signatures(function, dispatcher.nopython_signatures)
    return NumbaFunction(function, dispatcher.targetoptions)


def for_device_function(dispatcher: Any) -> FunctionType:
    """Only compiled code can call one, so its result never becomes a Python number."""
    function, options = _function_of(dispatcher), dispatcher.targetoptions
    if not dispatcher._can_compile:
        if not options.get("device"):
            raise UnmatchedError
        function = _with_signatures(function, dispatcher.nopython_signatures)
    return _keeping_types(function, {} if options.get("debug") else _NO_ZERO_CHECKS)


def _first_loop(function: FunctionType, signatures: Sequence[Any]) -> FunctionType:
    """As compiled code chooses a ufunc's loop: beside a float, any integer suits any float."""
    text = Wrappers(function)
    if {"max", "min"} & {function.__name__, *text.parameters}:
        raise UnmatchedError
    numbers = [f"{text.name('type_number', type_number)}({each})" for each in text.parameters]

    def any_is(kinds: str) -> str:
        table = text.name("is_kind", tuple(int(np.dtype(each).kind in kinds) for each in NUMBER_TYPES))
        return f"max(0, {', '.join(f'{table}[{number}]' for number in numbers)})"

    def table_for(kind: Any) -> str:
        wanted = as_dtype(kind)
        table = tuple(
            tuple(
                0
                if np.can_cast(each, wanted) or (mixes and each.kind in "iu" and wanted.kind in "fc")
                else _NO_CONVERSION
                for each in map(np.dtype, NUMBER_TYPES)
            )
            for mixes in (False, True)
        )
        return text.name("costs", table)

    mixes = text.fresh("mixes")
    costs = [
        " + ".join(f"{table_for(kind)}[{mixes}][{n}]" for kind, n in zip(each.args, numbers, strict=True))
        for each in signatures
    ]
    return _cheapest(text, function, signatures, costs, f"{mixes} = {any_is('iu')} * {any_is('fc')}")


def for_ufunc(ufunc: Any) -> object:
    function = _function_of(ufunc._dispatcher)
    if not ufunc._frozen:
        return vectorize(_keeping_types(function, _NO_ZERO_CHECKS))
    signatures = [each.signature for each in ufunc._dispatcher.overloads.values()]
    if not all(_is_number(kind) for each in signatures for kind in (*each.args, each.return_type)):
        raise UnmatchedError
    # NumPy chooses the loop for a call from Python, and Numba for one from a helper.
    scalar = _keeping_types(_first_loop(function, signatures), _NO_ZERO_CHECKS)
    text = Wrappers(function)
    typed = text.name("typed", vectorize(signatures)(scalar))
    from_python = text.function(f"return {text.name('as_ufunc', call_as_ufunc)}({typed}, {text.arguments})")
    by_caller = from_python, vectorize(scalar)
    chosen = f"{text.name('by_caller', by_caller)}[{text.name('follows_numba', follows_numba)}()]"
    return text.function(f"return {chosen}({text.arguments})")
