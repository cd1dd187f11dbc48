"""NumPy's ufuncs on a device. NumPy chooses the types, and the call becomes a lazy array."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from pyker import _native
from pyker._array.ndarray import ndarray
from pyker._base.dtypes import NAME_OF
from pyker._base.float_traps import is_trapping
from . import ufunc_methods
from .float_errors import call_trapping
from .numpy_fallback import on_host
from .operands import as_numbers_of, as_operands, choose_between
from .primitives import (
    NotOnDevice,
    as_array,
    as_mask,
    assign_all,
    check_out,
    converted,
    device_dtype,
    filled,
    is_python_number,
    strided,
)
from .selections import map_selections, selection_of, update_selection
from .views import broadcast_to, order_letter

_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)


def _type_of(operand: Any) -> Any:
    return np.dtype(bool) if type(operand) is bool else getattr(operand, "dtype", type(operand))


def _checked_exponents(bases: Any, exponents: Any, mask: Any) -> Any:
    """The exponents of a power of integers. It waits, to raise from this line."""
    if exponents.dtype.kind != "i" or bases.size == 0:
        return exponents
    if mask is not True:
        exponents = choose_between(mask, exponents, 0)
    if (exponents < 0).any():
        raise ValueError("integers to negative integer powers are not allowed")
    return exponents


class Ufunc:
    """A NumPy ufunc that runs on a device."""

    def __init__(self, theirs: np.ufunc) -> None:
        self._theirs = theirs
        self.__module__, self.__name__ = "pyker.numpy", theirs.__name__
        self.__doc__ = f"`numpy.{self.__name__}`, on a device."
        self._known = _native.KnownTypes.of(self.__name__)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._theirs, name)

    def __repr__(self) -> str:
        return f"<pyker ufunc '{self.__name__}'>"

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, /, *operands: Any, **options: Any) -> Any:
        if not options and (result := self._known.apply(operands)) is not None:
            return result
        if (result := self._known.apply_into(operands, options)) is not None:
            return result
        if is_trapping():
            return call_trapping(self, self._theirs, operands, options)
        if (result := self._on_selections(operands, options)) is not None:
            return result
        try:
            return self._call(operands, dict(options))
        except NotOnDevice as refusal:
            return on_host(self.__name__, self._theirs, operands, options, str(refusal))

    def _on_selections(self, operands: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if len(operands) != self._theirs.nin or not any(map(selection_of, operands)):
            return None
        if not options:
            return map_selections(self, operands)
        out = options.get("out") if len(options) == 1 else None
        out = out[0] if isinstance(out, tuple) and len(out) == 1 else out
        return out if update_selection(self, operands, out) else None

    def _call(self, given: tuple[Any, ...], options: dict[str, Any]) -> Any:
        theirs = self._theirs
        if not theirs.nin <= len(given) <= theirs.nargs or (len(given) > theirs.nin and "out" in options):
            raise TypeError(
                f"{self.__name__}() takes {theirs.nin} inputs, and then at most {theirs.nout} outputs"
            )
        out = options.pop("out", given[theirs.nin :] + (None,) * (theirs.nargs - len(given)))
        wants_array = out is ...
        outs = (
            out if isinstance(out, tuple) else (None,) * theirs.nout if out is None or wants_array else (out,)
        )
        if len(outs) != theirs.nout:
            kind = ValueError if isinstance(out, tuple) else TypeError
            raise kind(f"{self.__name__}() has {theirs.nout} outputs, so `out` must be a tuple of as many")
        is_plain = not options
        mask, casting = options.pop("where", True), options.pop("casting", "same_kind")
        dtype, order = options.pop("dtype", None), order_letter(options.pop("order", None), "KACF")
        options.pop("subok", None)
        if options or order == "A":
            raise NotOnDevice("pyker lacks this form of it")
        operands = as_operands(given[: theirs.nin], outs[0])
        if ndarray not in map(type, (*operands, *outs, mask)):
            result = theirs(*operands, out=outs, where=mask, casting=casting, dtype=dtype)
            is_zero_rank = any(isinstance(each, np.ndarray) for each in given[: theirs.nin])
            return (
                as_array(result)
                if wants_array or (is_zero_rank and theirs.nout == 1 and out is None)
                else result
            )

        signature: dict[str, Any] = (
            {} if dtype is None else {"signature": (None,) * theirs.nin + (np.dtype(dtype),) * theirs.nout}
        )
        types = (*map(_type_of, operands), *(None,) * theirs.nout)
        dtypes = tuple(map(device_dtype, theirs.resolve_dtypes(types, casting=casting, **signature)))
        inputs, outputs = tuple(NAME_OF[each] for each in dtypes[: theirs.nin]), dtypes[theirs.nin :]
        loops = [
            _native.Loop(f"numpy.{self.__name__}", k if theirs.nout > 1 else -1, inputs, NAME_OF[each])
            for k, each in enumerate(outputs)
        ]
        is_known = is_plain and theirs.nout == 1
        try:
            numbers = as_numbers_of(operands, dtypes)
        except OverflowError:
            if theirs not in _COMPARISONS or dtypes[0].kind not in "iu":
                raise
            return self._deliver([self._compare_with_huge(operands)], outs, mask, casting)
        if theirs is np.power and dtypes[1].kind == "i":
            is_known = False
            if outs[0] is not None:
                check_out(outs[0], getattr(outs[0], "shape", ()), outputs[0], casting)
            numbers = numbers[0], _checked_exponents(numbers[0], numbers[1], mask)
        # A cast of complex to real has its warning, and goes by way of a view.
        numbers = tuple(
            converted(x, to) if isinstance(x, ndarray) and x.dtype.kind == "c" and to.kind not in "cb" else x
            for x, to in zip(numbers, dtypes, strict=False)
        )

        (first, *_), is_direct = outs, theirs.nout == 1 and mask is True
        if is_direct and type(first) is ndarray and (first.dtype.kind == "c" or outputs[0].kind != "c"):
            check_out(first, first.shape, outputs[0], casting)
            if is_known:
                self._known.remember(operands, loops[0], first is operands[0])
            return _native.apply_into(loops[0], numbers, first)
        if is_known:
            self._known.remember(operands, loops[0], False)
        results: list[Any] = [_native.apply(loop, numbers) for loop in loops]
        if order != "K" or wants_array:
            results = [each.copy(order) if each.ndim else each[...] for each in results]
        return self._deliver(results, outs, mask, casting)

    def _compare_with_huge(self, operands: tuple[Any, ...]) -> ndarray:
        """A Python int beyond the array's type is on one side of all its elements."""
        array = next((each for each in operands if isinstance(each, ndarray)), None)
        if array is None:
            return as_array(self._theirs(*operands))
        answer = self._theirs(*(array.dtype.type(0) if each is array else each for each in operands))
        result = filled(array.shape, answer, None, array._devices)
        result._is_scalar = array.ndim == 0
        return result

    def _deliver(self, results: list[Any], outs: tuple[Any, ...], mask: Any, casting: Any) -> Any:
        if mask is not True:
            mask = as_mask(mask, results[0])
        delivered, stores = [], []
        for result, out in zip(results, outs, strict=True):
            if out is None:
                delivered.append(result if mask is True else choose_between(mask, result, result))
                continue
            check_out(out, getattr(out, "shape", ()), result.dtype, casting)
            value = broadcast_to(result, out.shape)
            if not out.flags.writeable:
                raise ValueError("assignment destination is read-only")
            delivered.append(out)
            stores.append((out, value, None if mask is True else broadcast_to(mask, out.shape)))
        assign_all(stores)
        return tuple(delivered) if len(delivered) > 1 else delivered[0]

    def _method(self, function: Any, theirs: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        ours = functools.partial(function, self._theirs)
        try:
            return call_trapping(ours, theirs, args, kwargs) if is_trapping() else ours(*args, **kwargs)
        except NotOnDevice as refusal:
            return on_host(f"{self.__name__}.{theirs.__name__}", theirs, args, kwargs, str(refusal))

    def reduce(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._method(ufunc_methods.reduce, self._theirs.reduce, args, kwargs)

    def accumulate(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._method(ufunc_methods.accumulate, self._theirs.accumulate, args, kwargs)

    def at(self, /, *args: Any) -> Any:
        return self._method(ufunc_methods.at, self._theirs.at, args, {})

    def reduceat(self, /, *args: Any, **kwargs: Any) -> Any:
        return on_host(f"{self.__name__}.reduceat", self._theirs.reduceat, args, kwargs, "pyker lacks it")

    def outer(self, a: Any, b: Any, /, **options: Any) -> Any:
        if self._theirs.nin != 2:
            raise ValueError("only a function of two inputs has an outer product")
        # Older versions of NumPy give a Python number its default type here.
        if (is_python_number(a) or is_python_number(b)) and np.add.outer(np.int8(0), 0).dtype == np.int8:
            return self(a, b, **options)
        try:
            first, second = (
                as_array(a, b if type(b) is ndarray else None),
                as_array(b, a if type(a) is ndarray else None),
            )
        except NotOnDevice as refusal:
            return on_host(f"{self.__name__}.outer", self._theirs.outer, (a, b), options, str(refusal))
        column = strided(first, first.shape + (1,) * second.ndim, first.strides + (0,) * second.ndim)
        return self(column, second, **options)
